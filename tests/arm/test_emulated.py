"""The program on emulated ARM CPUs. `./dev test arm` builds it, and runs these."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

ROOT = Path(__file__).parents[2]
EMULATORS = {"arm64": "qemu-aarch64", "armhf": "qemu-arm"}


class Emulated:
    def __init__(self, processor, folder):
        architecture, name = processor.split(":")
        build = ROOT / f"build/{architecture}-test"
        sysroot = re.search("TAMIS_SYSROOT:.*=(.*)", (build / "CMakeCache.txt").read_text())[1]
        self.command = [EMULATORS[architecture], "-L", sysroot, "-cpu", name, build / "bin/tamis"]
        self.folder = folder

    def __call__(self, *arguments, status=0):
        process = subprocess.run(
            [*self.command, *arguments],
            cwd=self.folder,
            env=os.environ | {"TAMIS_CACHE_DIR": str(self.folder)},
            capture_output=True,
            text=True,
        )
        assert process.returncode == status, process.stderr
        return process.stdout + process.stderr

    def outputs(self, model, inputs):
        np.savez(self.folder / "in.npz", **inputs)
        self(model, "run", "-q", "--input-from-bundle=in.npz", "--save-outputs=out.npz")
        return np.load(self.folder / "out.npz")


@pytest.fixture(params=["arm64:cortex-a53", "arm64:max", "armhf:cortex-a7"])
def arm(request, tmp_path):
    return Emulated(request.param, tmp_path)


def assert_close(found, expected, tolerance=2e-5):
    """Floats within a share of the largest, and codes within one step."""
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    limit = tolerance * np.abs(expected).max() if found.dtype.kind == "f" else 1
    assert np.abs(found.astype(float) - expected).max() <= limit


@pytest.mark.parametrize(
    ("processor", "expected"),
    [
        ("arm64:cortex-a53", "neon"),
        ("arm64:neoverse-n1", "neon_dot"),
        ("arm64:max", "neon_bf16"),
        ("armhf:cortex-a7", "neon"),
        ("armhf:cortex-a8", "neon"),
        ("armhf:cortex-a7,neon=off", "generic"),
    ],
)
def test_each_processor_picks_its_set_and_runs_it(processor, expected, data, tmp_path):
    tamis = Emulated(processor, tmp_path)
    assert re.findall(r"(\w+) +in use", tamis("kernels")) == [expected]
    tamis(data / "models/kws_ref_model.tflite", "run")


def test_nnef_cases_give_their_outputs(arm, data):
    cases = json.loads((data / "nnef/cases.json").read_text())
    del cases["parallel-ops"]  # It has no outputs.
    assert len(cases) == 41
    for name, case in cases.items():
        bundle = data / "nnef" / name / "io.npz"
        flags = ["--input-from-bundle", bundle, "--assert-output-bundle", bundle]
        flags += ["--approx", case.get("approx", "close")]
        flags += ["--allow-float-casts"] * case.get("allow_float_casts", False)
        arm(bundle.parent / case["model"], "run", "-q", *flags)


@pytest.mark.parametrize(
    "name",
    ["dtln_1", "pretrainedResnet", "pretrainedResnet_quant", "vww_96_float", "vww_96_int8"],
)
def test_tflite_models_agree_with_litert(arm, data, name):
    path, random = data / f"models/{name}.tflite", np.random.default_rng(0)
    oracle = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    oracle.allocate_tensors()
    inputs = {}
    for port in oracle.get_input_details():
        spread = 1 if port["dtype"] == np.float32 else 30
        inputs[port["name"]] = random.normal(0, spread, port["shape"]).astype(port["dtype"])
        oracle.set_tensor(port["index"], inputs[port["name"]])
    oracle.invoke()
    found = arm.outputs(path, inputs)
    for port in oracle.get_output_details():
        assert_close(found[port["name"]], oracle.get_tensor(port["index"]))


@pytest.mark.parametrize(
    ("name", "shapes", "constants"),
    [
        ("dtln_1", {"input_2": (1, 1, 257), "input_3": (1, 2, 128, 2)}, {}),
        ("silero_vad", {"input": (3, 576), "state": (2, 3, 128)}, {"sr": np.array(16000)}),
    ],
)
def test_onnx_models_agree_with_onnx_runtime(arm, data, name, shapes, constants):
    path, random = data / f"models/{name}.onnx", np.random.default_rng(0)
    inputs = {port: random.random(shape, np.float32) for port, shape in shapes.items()} | constants
    oracle = onnxruntime.InferenceSession(path)
    found = arm.outputs(path, inputs)
    for port, expected in zip(oracle.get_outputs(), oracle.run(None, inputs), strict=True):
        assert_close(found[port.name], expected)


def test_a_keyword_spotter_agrees_with_tensorflow(arm, data):
    expected = np.load(ROOT / "tests/fixtures/keyword_spotters.npz")
    found = arm.outputs(data / "models/kws_DS_CNN_S.pb", {"wav_data": expected["sound"]})
    np.testing.assert_allclose(found["labels_softmax"], expected["kws_DS_CNN_S"], rtol=2e-4)


def test_sizes_that_would_wrap_in_32_bits_are_refused(tmp_path):
    tamis = Emulated("armhf:cortex-a7", tmp_path)
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 21]>
        wide (float[1] x) => (float[n] y) <int64[1] size = {{{2**30 + 4}}}> {{
            y = Expand(x, size)
        }}""")
    onnx.save(model, path := tmp_path / "model.onnx")
    assert "than a 32-bit program can hold" in tamis(path, "run", status=1)
    os.truncate(path, 2**32 + path.stat().st_size)
    assert "model.onnx: out of memory" in tamis(path, "run", status=1)


def test_the_inner_loops_keep_the_multiply_pipes_busy():
    tool = ROOT / "tools/judge_arm_loops.py"
    subprocess.run([sys.executable, tool, ROOT / "build/arm64-test"], check=True)
