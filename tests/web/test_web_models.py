"""Models in Node, against their recorded outputs and ONNX Runtime's."""

import json
import re

import numpy as np
import onnx.backend.test.loader
import onnxruntime
import pytest
from onnx.backend.test.runner import Runner

# Absolute and relative, at tract's levels.
LEVELS = {"close": (1e-7, 1e-7), "approximate": (1e-4, 5e-4), "very": (5e-2, 1e-2)}
# These need RE2 or utf8proc, and the others fail natively too: docs/onnx.md says why.
LEFT_OUT = "regex_full_match|string_split|strnorm|image_decoder"
UNMATCHED = "bernoulli|dft_inverse|loop16_seq_none"


def plain(values):
    is_proto = onnx.TensorProto.__instancecheck__
    return [onnx.numpy_helper.to_array(value) if is_proto(value) else value for value in values]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_onnx_node_tests_pass(node, root):
    cases = onnx.backend.test.loader.load_model_tests(kind="node")
    failures = {}
    for case in cases:
        inputs, expected = map(plain, case.data_sets[0])
        try:
            node.load(case.model.SerializeToString())
            found = node.run(dict(zip(node.inputs, inputs, strict=True)))
            found = [found[port.name] for port in case.model.graph.output]
            Runner.assert_similar_outputs(expected, found, case.rtol, case.atol)
        except (node.Error, AssertionError, TypeError) as error:
            failures[case.name] = error
    for name, error in failures.items():
        is_refused = re.search(LEFT_OUT, name) and "support" in str(error)
        assert is_refused or re.search(UNMATCHED, name), failures
    count = f"{len(cases) - len(failures):,} of ONNX's {len(cases):,}"
    assert count in (root / "docs/web.md").read_text()


def files_of(path):
    if path.is_file():
        return path.read_bytes()
    files = (file for file in path.rglob("*") if file.is_file())
    return {str(file.relative_to(path)): file.read_bytes() for file in files}


def assert_within(found, expected, level, name):
    atol, rtol = LEVELS[level]
    if found.dtype == np.float16:
        atol, rtol = max(atol, 1e-3), max(rtol, 5e-3 if level != "close" else 1e-3)
    assert found.shape == expected.shape, name
    np.testing.assert_allclose(
        found.astype(float), expected.astype(float), rtol, atol, err_msg=name
    )


def test_nnef_cases_give_their_outputs_whole_and_streamed(node, data):
    cases = json.loads((data / "nnef/cases.json").read_text())
    assert len(cases) == 42
    del cases["parallel-ops"]  # It is about threads, and has no outputs.
    for name, case in cases.items():
        source, level = files_of(data / "nnef" / name / case["model"]), case.get("approx", "close")
        bundle = dict(np.load(data / "nnef" / name / "io.npz"))
        node.load(source)
        inputs = {
            key: bundle[key].astype(np.float16) if port["type"] == "f16" else bundle[key]
            for key, port in node.inputs.items()
        }
        for key, found in node.run(inputs).items():
            assert_within(found, bundle[key], level, name)
        if "pulse" not in case:
            continue

        node.load(source, pulse=case["pulse"])
        axes = {key: port.get("timeAxis") for key, port in (node.inputs | node.outputs).items()}
        chunks = [
            {
                key: value if axes[key] is None else np.split(value, [1, 3], axes[key])[index]
                for key, value in inputs.items()
            }
            for index in range(3)
        ]
        replies = node.stream(chunks)
        for key in node.outputs:
            found = np.concatenate([reply[key] for reply in replies], axes[key])
            assert_within(found, bundle[key], level, name)


def test_audio_models_agree_with_onnx_runtime(node, data):
    def normal(*shape):
        return np.random.default_rng(1).standard_normal(shape, np.float32) / 4

    feeds = {
        "silero_vad": [
            {"input": normal(batch, size), "state": normal(2, batch, 128), "sr": np.array(rate)}
            for batch, size, rate in [(1, 576, 16000), (3, 288, 8000)]
        ],
        "dtln_1": [{"input_2": abs(normal(1, 1, 257)), "input_3": normal(1, 2, 128, 2)}],
    }
    for name, inputs in feeds.items():
        model = (data / f"models/{name}.onnx").read_bytes()
        peer = onnxruntime.InferenceSession(model)
        node.load(model)
        for feed in inputs:
            for found, expected in zip(node.run(feed).values(), peer.run(None, feed), strict=True):
                np.testing.assert_allclose(found, expected, 1e-4, 1e-5)


@pytest.mark.parametrize(
    ("precision", "least", "most"), [("exact", 0, 1e-6), ("balanced", 1e-6, 1e-3)]
)
def test_external_data_and_precisions(node, tmp_path, precision, least, most):
    random = np.random.default_rng(1)
    x, w = random.standard_normal((64, 512), np.float32), random.standard_normal((512, 256), "f")
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
        product (float[N, 512] x) => (float[N, 256] y) { y = MatMul(x, w) }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(w, "w"))
    onnx.save(model, tmp_path / "net.onnx", save_as_external_data=True, location="net.onnx.data")
    node.load(files_of(tmp_path), precision=precision)
    expected = x.astype(float) @ w
    assert (
        least < np.linalg.norm(node.run({"x": x})["y"] - expected) / np.linalg.norm(expected) < most
    )

    with pytest.raises(node.Error, match=r"^net\.onnx: .*external data, net\.onnx\.data"):
        node.load({"net.onnx": (tmp_path / "net.onnx").read_bytes()})
