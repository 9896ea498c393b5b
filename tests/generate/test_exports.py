"""Decoders that were exported with inputs for their past, beside the same model's checkpoint."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import onnx
import pytest
import tamis
from numpy.testing import assert_allclose, assert_array_equal
from tiny_exports import ATTENTIONS, PARTS, export
from tiny_language_models import (
    SAMPLES,
    tokenizer_json,
    write_checkpoint,
)


@pytest.fixture(params=ATTENTIONS)
def path(request, tmp_path):
    """As on the hub, the export lies in a folder below the tokenizer."""
    folder = write_checkpoint(tmp_path / "repository") / "onnx"
    folder.mkdir()
    onnx.save(export(request.param), folder / "model.onnx")
    return folder / "model.onnx"


@pytest.mark.parametrize("saved_as", [None, "model.nnef.tar", "folder"])
def test_an_export_writes_what_its_checkpoint_does(path, model, saved_as, tmp_path):
    if saved_as:
        tamis.load(path).save(path := tmp_path / saved_as)
        shutil.rmtree(tmp_path / "repository")
    exported = tamis.LanguageModel(path, threads=1, max_batch_tokens=16)
    assert exported.context_length == model.context_length
    assert_allclose(
        exported.state(SAMPLES[0]).logits(), model.state(SAMPLES[0]).logits(), atol=1e-4
    )
    options = {"max_tokens": 30, "ignore_eos": True}
    expected = [reply.tokens for reply in model.generate(SAMPLES[:3], **options)]
    assert [reply.tokens for reply in exported.generate(SAMPLES[:3], **options)] == expected


def test_its_states_fork_truncate_and_resume_with_the_same_bits(path):
    exported = tamis.LanguageModel(path, threads=1, max_batch_tokens=16)
    ids = list(range(10, 90))
    expected = exported.state(ids).logits()
    state = exported.state(ids[:70])
    fork = state.fork()
    fork.truncate(33)
    for branch in (fork, state, exported.resume(state.save())):
        branch.append(ids[len(branch) :])
        assert_array_equal(branch.logits(), expected)


def test_an_export_from_the_hub_comes_with_the_files_beside_it(tmp_path, monkeypatch, model):
    files = {
        "cpu/model.onnx": export("fused").SerializeToString(),
        "cpu/tokenizer.json": json.dumps(tokenizer_json()).encode(),
        "cpu/genai_config.json": b'{"model": {"context_length": 99, "decoder": {"head_size": 32}}}',
    }

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            content = files.get(self.path.split("/", 5)[-1], b"")
            self.send_response(200 if content else 404)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("X-Error-Code", "" if content else "EntryNotFound")
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

        def do_HEAD(self):
            self.do_GET()

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        try:
            exported = tamis.LanguageModel("owner/name/cpu/model.onnx", threads=1)
        finally:
            hub.shutdown()
    assert exported.context_length == 99
    assert exported.generate("Zoë", max_tokens=5) == model.generate("Zoë", max_tokens=5)


def test_an_export_that_cannot_generate_is_refused(path):
    with pytest.raises(tamis.Error, match="runs with the weights that it has"):
        tamis.LanguageModel(path, bits=8)
    model = onnx.load(path)
    model.graph.input.append(
        onnx.helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [3])
    )
    onnx.save(model, path)
    with pytest.raises(tamis.Error, match='no use for the input "image"'):
        tamis.LanguageModel(path)
    plain = """<ir_version: 10, opset_import: ["": 24]>
        plain (int64[1, n] ids) => (float[1, n, 2] logits) <float[1, 2] table = {1, 2}> {
            logits = Gather (table, ids)
        }"""
    onnx.save(onnx.parser.parse_model(plain), path)
    with pytest.raises(tamis.Error, match="export it with its cache"):
        tamis.LanguageModel(path)


def test_a_cache_that_is_asserted_to_grow_refuses_to_be_overwritten():
    model = tamis.load(
        export("fused").SerializeToString(), symbols={"batch": 1}, assertions=["total==past+length"]
    )
    feed = {f"past_key_values.{part}": np.ones((1, 2, 3, 32), np.float32) for part in PARTS}
    feed |= {"input_ids": np.array([[5]]), "position_ids": np.array([[3]])}
    present = model.run(feed | {"attention_mask": np.array([[1, 1, 1, 1]])})["present.0.key"]
    assert_array_equal(present[:, :, :3], 1)
    with pytest.raises(tamis.Error, match=r"mixed0.*an index lies outside"):
        model.run(feed | {"attention_mask": np.array([[1, 1, 0, 1]])})
