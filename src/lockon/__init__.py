"""Follow someone with the camera; lockon works out who you mean, locks on and stays on."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lockon.adapters.opencv import OpenCVTracker as OpenCVTracker
    from lockon.box import Box as Box
    from lockon.editing.editor import Editor as Editor
    from lockon.editing.export import export as export
    from lockon.editing.reframing import reframe as reframe
    from lockon.errors import LockonError as LockonError
    from lockon.features.covariance import log_covariance as log_covariance
    from lockon.media.drawing import draw as draw
    from lockon.models.active_basis.template import Template as Template
    from lockon.models.mil_estimator import SoftmaxMIL as SoftmaxMIL
    from lockon.pipeline import localize as localize
    from lockon.pipeline import track as track
    from lockon.result import Candidate as Candidate
    from lockon.result import Result as Result
    from lockon.result import State as State
    from lockon.session import Session as Session
    from lockon.threads import set_threads as set_threads
    from lockon.trackers import create_tracker as create_tracker
    from lockon.tracks.target import Target as Target

# Names load on first use, so that `import lockon` does not pay for Numba, OpenCV or scikit-learn.
_HOMES = {
    "Box": "box",
    "Candidate": "result",
    "Editor": "editing.editor",
    "LockonError": "errors",
    "OpenCVTracker": "adapters.opencv",
    "Result": "result",
    "Session": "session",
    "SoftmaxMIL": "models.mil_estimator",
    "State": "result",
    "Target": "tracks.target",
    "Template": "models.active_basis.template",
    "create_tracker": "trackers",
    "draw": "media.drawing",
    "export": "editing.export",
    "localize": "pipeline",
    "log_covariance": "features.covariance",
    "reframe": "editing.reframing",
    "set_threads": "threads",
    "track": "pipeline",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lockon' has no attribute {name!r}")
    return getattr(import_module(f"lockon.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
