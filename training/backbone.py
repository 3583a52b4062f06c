"""Write MobileNetV4-Conv-S (Qin et al., 2024) as two ONNX graphs that name their weights, and hold none of them.

The trunk maps `pictures`, (n, H, W, 3) `uint8` RGB, to (n, channels, H/s, W/s) features at strides s of 8 and 16.
The top goes on to 32.
"""

from collections.abc import Mapping

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper
from safetensors.numpy import load

from lockon.appearance.download import backbone_bytes
from lockon.appearance.network import TOP_GRAPH, TRUNK_GRAPH
from lockon.arrays import Array

_MEAN, _SPREAD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)  # ImageNet's, in grey levels
_BLOCKS = (2, 2, 6, 6)  # in each stage
_OPSET, _IR_VERSION = 17, 8


class _Graph:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.shapes = {name: value.shape for name, value in weights.items()}
        self.nodes, self.constants = [], []

    def node(self, kind: str, *inputs: str, **attributes: object) -> str:
        """Add an operation, and return the name of its result."""
        self.nodes.append(helper.make_node(kind, inputs, [str(len(self.nodes))], **attributes))
        return str(len(self.nodes) - 1)

    def channels(self, name: str, values: Array) -> str:
        self.constants.append(numpy_helper.from_array(np.float32(values).reshape(3, 1, 1), name))
        return name

    def weight(self, name: str) -> str:
        """One that is supplied when the graph is loaded."""
        tensor = TensorProto(name=name, dims=self.shapes[name], data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="supplied")
        self.constants.append(tensor)
        return name

    def convolve(self, x: str, conv: str, norm: str, *, stride: int = 1, relu: bool = True) -> str:
        outputs, inputs, size, _ = self.shapes[f"{conv}.weight"]
        layout = {"strides": [stride] * 2, "pads": [size // 2] * 4, "group": outputs if inputs == 1 else 1}
        x = self.node("Conv", x, self.weight(f"{conv}.weight"), **layout)
        terms = (self.weight(f"{norm}.{term}") for term in ("weight", "bias", "running_mean", "running_var"))
        x = self.node("BatchNormalization", x, *terms)
        return self.node("Relu", x) if relu else x

    def block(self, x: str, name: str, *, first: bool) -> str:
        """A plain convolution, or an inverted bottleneck. The first of a stage halves the picture."""
        if f"{name}.conv.weight" in self.shapes:
            return self.convolve(x, f"{name}.conv", f"{name}.bn1", stride=1 + first)
        y = x
        for part, relu in (("dw_start", False), ("pw_exp", True), ("dw_mid", True), ("pw_proj", False)):
            if f"{name}.{part}.conv.weight" in self.shapes:
                stride = 1 + (first and part == "dw_mid")
                y = self.convolve(y, f"{name}.{part}.conv", f"{name}.{part}.bn", stride=stride, relu=relu)
        return y if first else self.node("Add", x, y)

    def stage(self, x: str, number: int) -> str:
        for block in range(_BLOCKS[number]):
            x = self.block(x, f"blocks.{number}.{block}", first=block == 0)
        return x

    def model(self, given: ValueInfoProto, *results: str) -> bytes:
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in results]
        whole = helper.make_graph(self.nodes, "backbone", [given], outputs, self.constants)
        model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)
        return model.SerializeToString()


def trunk(graph: _Graph) -> bytes:
    x = graph.node("Cast", graph.node("Transpose", "pictures", perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
    x = graph.node("Sub", x, graph.channels("mean", _MEAN))
    x = graph.node("Mul", x, graph.channels("gain", np.reciprocal(_SPREAD)))
    fine = graph.stage(graph.stage(graph.convolve(x, "conv_stem", "bn1", stride=2), 0), 1)
    pictures = helper.make_tensor_value_info("pictures", TensorProto.UINT8, ["n", "height", "width", 3])
    return graph.model(pictures, fine, graph.stage(fine, 2))


def top(graph: _Graph) -> bytes:
    middle = helper.make_tensor_value_info("middle", TensorProto.FLOAT, ["n", 96, "rows", "columns"])
    return graph.model(middle, graph.stage("middle", 3))


if __name__ == "__main__":
    weights = load(backbone_bytes())
    TRUNK_GRAPH.write_bytes(trunk(_Graph(weights)))
    TOP_GRAPH.write_bytes(top(_Graph(weights)))
