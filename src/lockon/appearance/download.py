"""Getting the backbone's published weights: once from the hub, or from a folder on a machine with no network."""

import hashlib
import os
from pathlib import Path

from lockon.errors import LockonError, SourceError
from lockon.media.outputs import staged, writing

FOLDER_VARIABLE = "LOCKON_MODELS"
FILE_NAME = "mobilenetv4_conv_small.safetensors"  # in that folder
_REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_HUB_FILE = "model.safetensors"
_ANSWER_WITHIN = 10.0  # seconds
_REVISION = "331fb803779522b685cf942e15f914fb6741c1eb"
_SHA256 = "7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4"


class BackboneUnavailableError(LockonError):
    """The weights are not on this machine, and cannot be brought to it."""


def backbone_bytes() -> bytes:
    """The checked contents of the weights' file. With LOCKON_MODELS set, it never turns to the network."""
    if not (folder := os.environ.get(FOLDER_VARIABLE)):
        return _from_hub()
    path = Path(folder).expanduser() / FILE_NAME
    if not path.exists():
        raise BackboneUnavailableError(f"{FOLDER_VARIABLE} names {folder}, which has no {FILE_NAME}")
    return _checked(path, "make it again with `lockon models DIR`")


def copy_backbone(folder: Path) -> Path:
    """Put the weights in `folder`, for LOCKON_MODELS to name."""
    try:
        content = backbone_bytes()
    except LockonError:
        if not os.environ.get(FOLDER_VARIABLE):
            raise
        content = _from_hub()  # the folder that is to be filled or mended may be the one in use
    with staged(folder / FILE_NAME) as partial, writing(folder / FILE_NAME):
        partial.write_bytes(content)
    return folder / FILE_NAME


def _from_hub() -> bytes:
    """The hub's client locks its cache, so workers that start together download once, and it draws the progress bar."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub
    from huggingface_hub.constants import HF_HUB_CACHE

    try:
        # The cache's documented layout, since the client's own look-up takes a tenth of a second to import.
        folder = f"models--{_REPOSITORY.replace('/', '--')}"
        path: Path | str = Path(HF_HUB_CACHE, folder, "snapshots", _REVISION, _HUB_FILE)
        if not Path(path).is_file():
            # One short try first: with no network, the download itself would retry aloud for half a minute.
            address = hub.hf_hub_url(_REPOSITORY, _HUB_FILE, revision=_REVISION)
            hub.get_hf_file_metadata(address, token=False, timeout=_ANSWER_WITHIN)
            path = hub.hf_hub_download(_REPOSITORY, _HUB_FILE, revision=_REVISION, token=False)
    except Exception as error:  # the client raises its own errors, its HTTP library's and the file system's
        reason = getattr(error, "strerror", None) or "huggingface.co did not deliver it"
        raise BackboneUnavailableError(f"the backbone cannot be downloaded ({reason})") from None
    return _checked(Path(path).resolve(), "delete it, and it will be downloaded again")


def _checked(path: Path, remedy: str) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from None
    if hashlib.sha256(content).hexdigest() != _SHA256:
        raise SourceError(f"the backbone {path} is damaged, since its checksum is wrong: {remedy}")
    return content
