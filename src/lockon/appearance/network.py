"""The one network of a process: a frozen backbone and our heads. Nothing else holds it, so everything still pickles."""

import logging
import os
import re
import threading
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from lockon.appearance.download import FOLDER_VARIABLE, BackboneUnavailableError, backbone_bytes
from lockon.arrays import Array

# The backbone's layers, without their weights. Only the object head needs the top, which is a third of the work.
TRUNK_GRAPH, TOP_GRAPH = Path(__file__).with_name("trunk.onnx"), Path(__file__).with_name("top.onnx")
OBJECT_HEAD = Path(__file__).with_name("objects.onnx")
BOX_HEAD = Path(__file__).with_name("box.onnx")
STRIDES = (8, 16, 32)  # of the backbone's maps, and of the object head's
_UNUSED = re.compile(r"^blocks\.4|head|classifier|num_batches")  # the weights that only name ImageNet's classes

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read as it loads; else it stores an id and calls its maker
_log = logging.getLogger(__name__)
_loading = threading.Lock()


class Graph:
    """An ONNX model. It runs on the caller's thread: these are too small to gain from more."""

    def __init__(self, model: bytes, weights: Mapping[str, Array] | None = None) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        if weights:
            self._weights = [onnxruntime.OrtValue.ortvalue_from_numpy(value) for value in weights.values()]
            options.add_external_initializers(list(weights), self._weights)
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, *inputs: Array) -> list[Array]:
        return list(self._session.run(None, dict(zip(self._inputs, inputs, strict=True))))


class Backbone:
    def __init__(self) -> None:
        content = backbone_bytes()
        from safetensors.numpy import load

        used = {name: value for name, value in load(content).items() if not _UNUSED.search(name)}
        top = {name: used.pop(name) for name in list(used) if name.startswith("blocks.3")}
        self.trunk = Graph(TRUNK_GRAPH.read_bytes(), used)
        """From (n, H, W, 3) pictures to their maps at strides 8 and 16."""
        self.top = Graph(TOP_GRAPH.read_bytes(), top)
        """From the latter to that at 32."""


class Network:
    def __init__(self) -> None:
        self.backbone = Backbone()
        self.object_head = Graph(OBJECT_HEAD.read_bytes())
        self.box_head = Graph(BOX_HEAD.read_bytes())


def shared_network() -> Network | None:
    """`None`, after one warning, if the backbone cannot be had."""
    with _loading:
        return _loaded()


@cache
def _loaded() -> Network | None:
    try:
        return Network()
    except BackboneUnavailableError as error:
        _log.warning(
            "%s, so locking and tracking go by motion, edges and colour, and are less sure. "
            "On a connected machine run `lockon models DIR`, bring DIR here and set %s to it",
            error,
            FOLDER_VARIABLE,
        )
        return None
