"""Whole models as ONNX Runtime's quantiser writes them: they stay in bytes, and agree with it."""

import re
from collections import Counter

import numpy as np
import onnxruntime
import pytest
from quantized_models import write_quantized
from tamis import load

NETWORK = """
network (float[n, 3, h, w] x) => (float[n, ?] y) {
    a = Conv <pads = [1, 1, 1, 1], strides = [2, 2]> (x, stem, bias)
    b = Relu(a)
    c = MaxPool <kernel_shape = [2, 2]> (b)
    d = Conv <pads = [1, 1, 1, 1], group = 24> (c, depthwise, bias)
    gate = Sigmoid(d)
    e = Mul(d, gate)
    f = Conv(e, pointwise, bias)
    g = Add(f, c)
    i = GlobalAveragePool(g)
    j = Flatten(i)
    y = Gemm <transB = 1> (j, head)
}"""
ENCODER = """
encoder (float[n, s, 24] x) => (float[n, s, ?] y) {
    a = MatMul(x, mix)
    b = Add(a, bias)
    c = Transpose <perm = [0, 2, 1]> (x)
    d = MatMul(b, c)
    e = Softmax(d)
    f = MatMul(e, b)
    g = Add(f, x)
    y = MatMul(g, last)
}"""
WEIGHTS = {
    "stem": (24, 3, 3, 3),
    "depthwise": (24, 1, 3, 3),
    "pointwise": (24, 24, 1, 1),
    "head": (70, 24),
    "mix": (24, 24),
    "last": (24, 70),
    "bias": (24,),
}
# Without VNNI, ONNX Runtime's products of u8 and i8 saturate, unless the weights have seven bits.
# Its quantiser signs all weights that have a scale for each channel. Unoptimised, QDQ is in floats.
FORMS = [
    ("qdq", {}),
    ("qdq", {"signed_activations": True, "per_channel": False}),
    ("qlinear", {"seven_bit_weights": True}),
    ("qlinear", {"signed_weights": False, "per_channel": False}),
    ("dynamic", {"signed_weights": False, "per_channel": False}),
]


@pytest.fixture
def operators_after_checking(tamis, tmp_path, parse, random):
    def check(text, shapes, form, options):
        weights = {
            name: random.standard_normal(shape, np.float32) / 5
            for name, shape in WEIGHTS.items()
            if name in text
        }
        feeds = [{"x": random.standard_normal(shape, np.float32)} for shape in shapes]
        path = tmp_path / "model.onnx"
        write_quantized(parse(text, 17, **weights), path, form, feeds, **options)
        plain = onnxruntime.SessionOptions()
        plain.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        peer, ours = onnxruntime.InferenceSession(path, plain), load(path)
        for feed in feeds:
            expected = peer.run(None, feed)[0]
            steps = abs(ours.run(feed)["y"] - expected) / (np.ptp(expected) / 255)
            # A last bit may tip a code.
            assert steps.max() < 3
            assert steps.mean() < 0.1
        return Counter(re.findall(r" = (\w+)\(", tamis(path, "dump")))

    return check


@pytest.mark.parametrize(("form", "options"), FORMS)
def test_a_convolutional_network(operators_after_checking, form, options):
    counts = operators_after_checking(NETWORK, [(2, 3, 20, 37), (1, 3, 9, 8)], form, options)
    assert (counts["IntegerConvolution"], counts["IntegerMatMul"], counts["Transpose"]) == (3, 1, 1)
    assert not counts.keys() & {"Add", "Convolution", "MatMul", "Recenter"}
    if form != "dynamic":
        assert counts["MapBytes"] == 1


@pytest.mark.parametrize(("form", "options"), FORMS)
def test_an_encoder(operators_after_checking, form, options):
    counts = operators_after_checking(ENCODER, [(2, 19, 24), (1, 3, 24)], form, options)
    assert counts["IntegerMatMul"] == (2 if form == "dynamic" else 4)
