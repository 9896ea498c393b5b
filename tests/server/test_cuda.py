"""`--device cuda` through the command and the service, on a GPU in host memory.

With TAMIS_TEST_CUDA it is the real one, but for the faults.
"""

import json
import os

import numpy as np
import onnx
import pytest
from tiny_exports import export
from tiny_language_models import SAMPLES, write_checkpoint
from tiny_redactor import write_redactor

TEXTS = [*SAMPLES[:4], " ".join(SAMPLES[:4]) * 9]


@pytest.fixture
def host_gpu(root, tmp_path):
    return {
        "LD_LIBRARY_PATH": str(root / "build/release/host_gpu"),
        "TAMIS_CACHE_DIR": str(tmp_path / "cache"),
    }


@pytest.fixture
def gpu(host_gpu):
    return {} if os.environ.get("TAMIS_TEST_CUDA") else host_gpu


@pytest.fixture
def faulty_gpu(host_gpu):
    return host_gpu | {"TAMIS_TEST_FAULTY_GPU": "1"}


@pytest.fixture
def redactor(tmp_path):
    return write_redactor(tmp_path / "redactor", experts=4, finds_at_random=True)


def places(spans):
    return [[(span["start"], span["end"]) for span in each] for each in spans]


def test_the_command_and_the_service_find_what_the_cpu_does(tamis, start_server, redactor, gpu):
    flags = ("--model", redactor, "--precision", "exact", "--max-batch-tokens", "64")
    lines = "".join(json.dumps({"text": text}) + "\n" for text in TEXTS)
    expected = places(tamis.spans(*flags, "--raw", "--jsonl", stdin=lines, env=gpu))
    assert sum(map(len, expected)) > 10
    flags += ("--device", "cuda")
    assert places(tamis.spans(*flags, "--raw", "--jsonl", stdin=lines, env=gpu)) == expected

    server = start_server(*flags, env=gpu)
    server.wait_until(lambda: server.get("/ready").status == 200)
    reply = server.post("/v1/detect", {"texts": TEXTS, "raw": True})
    assert places(reply["detected_spans"]) == expected


def test_a_faulty_gpu_redacts_and_serves_nothing(tamis, start_server, redactor, faulty_gpu):
    flags = ("--model", redactor, "--device", "cuda")
    assert "the GPU disagrees with the CPU" in tamis.error("redact", *flags, "x", env=faulty_gpu)
    server = start_server("--model", redactor, env=faulty_gpu | {"PF_DEVICE": "cuda"})
    assert server.process.wait(120) == 1
    server.stop()
    assert "the GPU disagrees with the CPU" in server.log[-1]


def test_the_service_ends_when_its_gpu_is_lost(start_server, redactor, host_gpu, tmp_path):
    loss = {"TAMIS_TEST_LOSS_FILE": str(tmp_path / "lost")}
    server = start_server("--model", redactor, "--device", "cuda", env=host_gpu | loss)
    server.post("/v1/detect", {"text": TEXTS[0]})
    (tmp_path / "lost").touch()
    reply = server.post("/v1/anonymize", {"text": TEXTS[1]}, 500)
    assert "must be restarted" in reply["error"]
    assert server.process.wait(60) == 1


@pytest.mark.parametrize("kind", ["checkpoint", "8 bits", "standard", "fused"])
def test_a_language_model_writes_what_it_does_on_the_cpu(tamis, tmp_path, gpu, faulty_gpu, kind):
    model = write_checkpoint(tmp_path / "model")
    flags = ["--bits", "8"] if kind == "8 bits" else []
    if kind in ("standard", "fused"):
        onnx.save(export(kind), model := model / "model.onnx")
    command = ("generate", "--model", model, SAMPLES[0], "--max-tokens=70", "--ignore-eos", *flags)
    on_cpu, on_gpu = (
        json.loads(tamis(*command, "--format=json", f"--device={device}", env=gpu))
        for device in ("cpu", "cuda")
    )
    # At 8 bits the CPU rounds its rows further, and random weights soon tip a choice.
    alike = 3 if flags else 70
    assert len(on_gpu["tokens"]) == 70
    assert on_gpu["tokens"][:alike] == on_cpu["tokens"][:alike]
    assert "disagrees" in tamis.error(*command, "--device=cuda", env=faulty_gpu)


def test_dump_shows_the_split_and_compare_checks_each_node(tamis, tmp_path, gpu):
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 22]>
        net (float[n, 3, 8, 8] image) => (float[n, 4, 8, 8] result) <int64 axis = {1}> {
            [filters] filtered = Conv <pads = [1, 1, 1, 1]> (image, weights)
            [running] result = CumSum (filtered, axis)
        }
    """)
    weights = np.random.default_rng(0).random((4, 3, 3, 3), np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    onnx.save(model, tmp_path / "net.onnx")
    command = ("net.onnx", "--device", "cuda")

    nodes = json.loads(tamis(*command, "dump", "--json", env=gpu))["nodes"]
    devices = {node["operator"]: node["device"] for node in nodes}
    assert (devices["Convolution"], devices["Cumulate"]) == ("cuda", "cpu")
    listing = tamis(*command, "dump", "--profile", "--allow-random-input", env=gpu)
    assert "# filters, on cuda" in listing
    assert "Cumulate on cpu" in listing
    assert "nodes agree" in tamis(*command, "compare", "--allow-random-input", env=gpu)


def test_all_the_arithmetic_of_a_real_encoder_runs_there(tamis, gpu):
    model = tamis("pull", "Xenova/all-MiniLM-L6-v2/onnx/model.onnx").strip()
    listing = tamis(model, "--device=cuda", "--precision=balanced", "dump", "--json", env=gpu)
    left = {node["operator"] for node in json.loads(listing)["nodes"] if node["device"] == "cpu"}
    assert left == {"Reshape", "Slice"}
