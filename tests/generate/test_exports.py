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
from tiny_language_models import (
    SAMPLES,
    VOCABULARY,
    random_weights,
    tokenizer_json,
    write_checkpoint,
)

# As Optimum has it, and as ONNX Runtime's model builder has.
ATTENTIONS = {
    "standard": """
        turned_q# = RotaryEmbedding <num_heads = 2> (q#, cosines, sines, position_ids)
        turned_k# = RotaryEmbedding <num_heads = 2> (k#, cosines, sines, position_ids)
        mixed#, "present.#.key", "present.#.value" =
            Attention <q_num_heads = 2, kv_num_heads = 2, is_causal = 1>
            (turned_q#, turned_k#, v#, "", "past_key_values.#.key", "past_key_values.#.value")
    """,
    "fused": """
        mixed#, "present.#.key", "present.#.value" =
            com.microsoft.GroupQueryAttention <num_heads = 2, kv_num_heads = 2, do_rotary = 1>
            (q#, k#, v#, "past_key_values.#.key", "past_key_values.#.value", last, count,
             cosines, sines)
    """,
}
LAYER = """
    normed# = RMSNormalization <epsilon = 1e-6> (stream#, "blk.#.attn_norm")
    q# = MatMul (normed#, "blk.#.attn_q")
    k# = MatMul (normed#, "blk.#.attn_k")
    v# = MatMul (normed#, "blk.#.attn_v")
    ATTENTION
    heard# = MatMul (mixed#, "blk.#.attn_output")
    middle# = Add (stream#, heard#)
    again# = RMSNormalization <epsilon = 1e-6> (middle#, "blk.#.ffn_norm")
    gate# = MatMul (again#, "blk.#.ffn_gate")
    up# = MatMul (again#, "blk.#.ffn_up")
    opening# = Swish (gate#)
    hidden# = Mul (opening#, up#)
    down# = MatMul (hidden#, "blk.#.ffn_down")
    streamNEXT = Add (middle#, down#)
"""
PARTS = [f"{layer}.{kind}" for layer in (0, 1) for kind in ("key", "value")]


def export(attention):
    size = 32 if attention == "standard" else "kv_cache_dim"
    layers = (
        LAYER.replace("ATTENTION", ATTENTIONS[attention])
        .replace("#", str(layer))
        .replace("NEXT", str(layer + 1))
        for layer in (0, 1)
    )
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 24, "com.microsoft": 1]>
        decoder (
            int64[batch, length] input_ids, int64[batch, total] attention_mask,
            int64[batch, length] position_ids,
            {", ".join(f'float[batch, 2, past, {size}] "past_key_values.{part}"' for part in PARTS)}
        ) => (
            float[batch, length, {VOCABULARY}] logits,
            {", ".join(f'float[batch, 2, total, 32] "present.{part}"' for part in PARTS[::-1])}
        ) <int64[1] axes = {{1}}, int32 one = {{1}}> {{
            seen = ReduceSum <keepdims = 0> (attention_mask, axes)
            counts = Cast <to = 6> (seen)
            last = Sub (counts, one)
            sizes = Shape (attention_mask)
            size = Gather (sizes, one)
            count = Cast <to = 6> (size)
            stream0 = Gather (token_embd, input_ids)
            {"".join(layers)}
            final = RMSNormalization <epsilon = 1e-6> (stream2, output_norm)
            logits = MatMul (final, output)
        }}
    """)
    angles = np.outer(np.arange(512), 1e4 ** -(np.arange(16) / 16))
    weights = {name: w if name == "token_embd" else w.T for name, w in random_weights().items()}
    for name, values in (weights | {"cosines": np.cos(angles), "sines": np.sin(angles)}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(values), name))
    return model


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
