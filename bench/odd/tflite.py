"""Writes TFLite files that no converter would."""

from collections.abc import Iterable
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import DTypeLike, NDArray


def made(kind: str, **fields: Any) -> Any:
    table = getattr(schema, kind + "T")()
    assert set(fields) <= set(vars(table))
    vars(table).update(fields)
    return table


def packed(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


class TfliteFile:
    """One graph, in which tensors are numbers."""

    def __init__(self) -> None:
        self.graph = made("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.model = made(
            "Model", version=3, operatorCodes=[], subgraphs=[self.graph], buffers=[made("Buffer")]
        )

    def tensor(
        self,
        shape: Iterable[int],
        dtype: DTypeLike = "float32",
        scale: float | None = None,
        zero: int = 0,
        **fields: Any,
    ) -> int:
        kind = getattr(schema.TensorType, np.dtype(dtype).name.upper())
        codes = scale and made("QuantizationParameters", scale=[scale], zeroPoint=[zero])
        number = len(self.graph.tensors)
        fields = {"name": f"t{number}", "type": kind, "quantization": codes} | fields
        self.graph.tensors.append(made("Tensor", shape=list(shape), **fields))
        return number

    def input(self, *arguments: Any, **fields: Any) -> int:
        number = self.tensor(*arguments, **fields)
        self.graph.inputs.append(number)
        return number

    def constant(self, values: NDArray[Any], *arguments: Any) -> int:
        self.model.buffers.append(made("Buffer", data=np.frombuffer(values.tobytes(), "u1")))
        buffer = len(self.model.buffers) - 1
        return self.tensor(values.shape, values.dtype, *arguments, buffer=buffer)

    def add(
        self,
        kind: str,
        inputs: list[int],
        outputs: list[int],
        options: str | None = None,
        custom: object = None,
        **fields: Any,
    ) -> None:
        """Its outputs are among the graph's."""
        number = getattr(schema.BuiltinOperator, kind, schema.BuiltinOperator.CUSTOM)
        code = made("OperatorCode", builtinCode=number, deprecatedBuiltinCode=min(number, 127))
        code.customCode = kind if number == schema.BuiltinOperator.CUSTOM else None
        operator = made("Operator", inputs=inputs, outputs=outputs, customOptions=custom)
        operator.opcodeIndex = len(self.model.operatorCodes)
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options + "Options")
            operator.builtinOptions = made(options + "Options", **fields)
        self.model.operatorCodes.append(code)
        self.graph.operators.append(operator)
        self.graph.outputs += outputs

    def __bytes__(self) -> bytes:
        return packed(self.model)
