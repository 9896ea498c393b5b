"""The int8 benchmark models, made from float ones by ONNX Runtime's own quantiser."""

import tempfile
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import onnx

Form = Literal["dynamic", "qdq", "qlinear"]


class Samples:
    """Inputs to calibrate on, as the quantiser reads them."""

    def __init__(self, feeds: Sequence[Mapping[str, Any]]) -> None:
        self.feeds = iter(feeds)

    def get_next(self) -> Mapping[str, Any] | None:
        return next(self.feeds, None)


def write_quantized(
    model: onnx.ModelProto,
    target: Path,
    form: Form,
    feeds: Sequence[Mapping[str, Any]],
    *,
    per_channel: bool = True,
    signed_activations: bool = False,
    signed_weights: bool = True,
    seven_bit_weights: bool = False,
) -> None:
    """The defaults are those at which ONNX Runtime is fastest on x86, but for `ConvInteger`."""
    tools = import_module("onnxruntime.quantization")
    codes = {False: tools.QuantType.QUInt8, True: tools.QuantType.QInt8}
    options = {
        "per_channel": per_channel,
        "weight_type": codes[signed_weights],
        "reduce_range": seven_bit_weights,
    }
    # Scales for each channel came with opset 13.
    if any(entry.domain == "" and entry.version < 13 for entry in model.opset_import):
        model = onnx.version_converter.convert_version(model, 13)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        prepared, made = Path(folder, "prepared.onnx"), Path(folder, "made.onnx")
        tools.quant_pre_process(model, prepared, skip_symbolic_shape=True)
        if form == "dynamic":
            tools.quantize_dynamic(prepared, made, **options)
        else:
            formats = {"qdq": tools.QuantFormat.QDQ, "qlinear": tools.QuantFormat.QOperator}
            tools.quantize_static(
                prepared,
                made,
                Samples(feeds),
                quant_format=formats[form],
                activation_type=codes[signed_activations],
                **options,
            )
        made.rename(target)
