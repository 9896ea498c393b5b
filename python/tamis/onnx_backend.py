"""Tamis as a back end of `onnx.backend`, such as for `onnx.backend.test.BackendTest`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper

from tamis._errors import UsageError
from tamis._model import Model, load


class Prepared:
    def __init__(self, model: Model) -> None:
        self.model = model

    def run(self, inputs: Any, **options: Any) -> tuple[Any, ...]:
        """Takes the inputs as `Model.run` does, and gives the outputs in order."""
        if isinstance(inputs, list | tuple):
            inputs = [_plain(value) for value in inputs]
        outputs = self.model.run(inputs)
        return tuple(outputs[port.name] for port in self.model.outputs)


def _plain(value: object) -> object:
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def supports_device(device: str) -> bool:
    return device.partition(":")[0] == "CPU"


def is_compatible(model: onnx.ModelProto, device: str = "CPU", **options: Any) -> bool:
    return supports_device(device)


def prepare(model: onnx.ModelProto, device: str = "CPU", **options: Any) -> Prepared:
    """The options are those of `tamis.load`, beside the tolerances that ONNX's tests pass on."""
    if not supports_device(device):
        raise UsageError(f"this interface runs on the CPU, not on {device}: use tamis.load")
    options = {name: value for name, value in options.items() if name not in ("atol", "rtol")}
    return Prepared(load(model.SerializeToString(), **options))


def run_model(
    model: onnx.ModelProto, inputs: Any, device: str = "CPU", **options: Any
) -> tuple[Any, ...]:
    return prepare(model, device, **options).run(inputs)


def run_node(
    node: onnx.NodeProto,
    inputs: Sequence[Any] | Mapping[str, Any],
    device: str = "CPU",
    outputs_info: object = None,
    opset_version: int | None = None,
    **options: Any,
) -> tuple[Any, ...]:
    """Runs one node, on a value for each of its inputs that has a name."""
    if not isinstance(inputs, Mapping):
        inputs = dict(zip(filter(None, node.input), inputs, strict=True))
    graph = helper.make_graph(
        [node],
        node.op_type,
        [helper.make_value_info(name, _type_of(value)) for name, value in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in node.output if name],
    )
    newest = {"": onnx.defs.onnx_opset_version(), "ai.onnx.ml": onnx.defs.onnx_ml_opset_version()}
    versions = newest | {node.domain: opset_version or newest.get(node.domain, 1)}
    imports = [helper.make_opsetid(*version) for version in versions.items()]
    return run_model(helper.make_model(graph, opset_imports=imports), inputs, device, **options)


def _type_of(value: Any, has_sizes: bool = True) -> onnx.TypeProto:
    # An empty container does not tell what it would hold.
    nothing = np.zeros(0, np.float32)
    if value is None:
        return helper.make_optional_type_proto(_type_of(nothing, False))
    if isinstance(value, list):
        return helper.make_sequence_type_proto(_type_of(value[0] if value else nothing, False))
    array = np.asarray(value)
    shape = array.shape if has_sizes else [None] * array.ndim
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(array.dtype), shape)
