"""Turn a trained network into an ONNX graph of 8-bit steps.

Sums of whole numbers do not depend on their order, so all processors agree. Each channel's unit
is folded into the weights on either side of it, which leaves every scale in the graph at 1.
"""

from typing import NamedTuple

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from irislib.segmentation.auto.network import LOGIT_STEP
from training.batches import Batches
from training.unet import INPUT_SCALE, Layer, UNet

# Without VNNI, x86 adds two products in 16 bits and saturates. 2 × 255 × 63 fits.
_LARGEST_WEIGHT = 63


class _Flow(NamedTuple):
    """A tensor of the graph: its name, each channel's unit, and each channel's mean in units."""

    name: str
    unit: Tensor
    mean: Tensor


@torch.no_grad()
def export(network: UNet, calibration: Batches) -> bytes:
    """The graph from uint8 `planes` to uint8 `levels`. The batches show how large values get."""
    inputs = torch.cat([torch.from_numpy(calibration[n][0]) for n in range(len(calibration))])
    peaks, means = _statistics(network, inputs)
    graph = _Graph()
    # The two terms of a sum, and the sum, need the same unit.
    sums = list(zip(network.narrow, network.up, reversed(network.down[:-1]), strict=True))
    for narrow, block, skip in sums:
        peaks[narrow] = peaks[skip[-1]] = peaks[block]

    def through(flow: _Flow, layers: list[Layer]) -> _Flow:
        for layer in layers:
            unit = peaks[layer] / 255
            name = graph.convolve(flow, fuse_conv_bn_eval(layer[0], layer[1]), unit, "zero")
            flow = _Flow(name, unit, means[layer] / unit)
        return flow

    flow = _Flow("planes", torch.full((2,), INPUT_SCALE), inputs.float().mean(dim=(0, 2, 3)))
    skips = {}
    for block in network.down:
        flow = skips[block] = through(flow, list(block))
    for narrow, block, skip in sums:
        flow = through(graph.enlarge_and_add(through(flow, [narrow]), skips[skip]), list(block))
    graph.convolve(flow, network.head, torch.full((3,), LOGIT_STEP), "middle")
    return graph.serialised()


def _statistics(network: UNet, inputs: Tensor) -> tuple[dict, dict]:
    """Each channel's peak and mean: of every layer's output, and of every sum."""
    peaks, means = {}, {}

    def record(module: nn.Module, arguments: tuple[Tensor], output: Tensor) -> None:
        values = output if isinstance(module, Layer) else arguments[0]
        peaks[module] = values.amax(dim=(2, 3)).quantile(0.995, dim=0).clamp(min=1e-2)
        means[module] = values.mean(dim=(0, 2, 3))

    layers = [module for module in network.modules() if isinstance(module, Layer)]
    hooks = [module.register_forward_hook(record) for module in (*layers, *network.up)]
    network(inputs)
    for hook in hooks:
        hook.remove()
    return peaks, means


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants = {
            "one": np.float32(1),
            "zero": np.uint8(0),
            "middle": np.uint8(128),
            "signed zero": np.int8(0),
            "twice": np.array([1, 1, 2, 2], np.float32),
        }

    def convolve(self, flow: _Flow, layer: nn.Conv2d, unit: Tensor, origin: str) -> str:
        """Clipping the result to 8 bits about an origin of zero is also the ReLU."""
        exact = layer.weight * flow.unit[:, None, None] / unit[:, None, None, None]
        step = exact.abs().amax(dim=(1, 2, 3)).clamp(min=1e-6) / _LARGEST_WEIGHT
        exact = exact / step[:, None, None, None]
        whole = exact.round()
        bias = layer.bias / unit / step - (whole - exact).sum(dim=(2, 3)) @ flow.mean
        arrays = whole.to(torch.int8), step, bias.round().to(torch.int32)
        names = [f"{part} {len(self.nodes)}" for part in ("kernel", "step", "bias")]
        self.constants |= {name: array.numpy() for name, array in zip(names, arrays, strict=True)}
        inputs = [flow.name, "one", "zero", *names[:2], "signed zero", "one", origin, names[2]]
        return self._node("QLinearConv", inputs, strides=layer.stride, pads=layer.padding * 2)

    def enlarge_and_add(self, coarse: _Flow, fine: _Flow) -> _Flow:
        nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        large = self._node("Resize", [coarse.name, "", "twice"], **nearest)
        inputs = [large, "one", "zero", fine.name, "one", "zero", "one", "zero"]
        total = self._node("QLinearAdd", inputs, domain="com.microsoft")
        return _Flow(total, fine.unit, coarse.mean + fine.mean)

    def serialised(self) -> bytes:
        self.nodes[-1].output[0] = "levels"
        planes, levels = (
            helper.make_tensor_value_info(name, onnx.TensorProto.UINT8, ["n", depth, None, None])
            for name, depth in (("planes", 2), ("levels", 3))
        )
        constants = [numpy_helper.from_array(np.asarray(v), k) for k, v in self.constants.items()]
        graph = helper.make_graph(self.nodes, "auto", [planes], [levels], constants)
        versions = [helper.make_opsetid("", 13), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()

    def _node(self, kind: str, inputs: list[str], **attributes: object) -> str:
        output = f"{kind} {len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output
