"""The tiny language model, as exporters write it with inputs for its past."""

import numpy as np
import onnx
from tiny_language_models import VOCABULARY, random_weights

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
