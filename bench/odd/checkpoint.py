"""A checkpoint whose arithmetic costs next to nothing, so that the code around it shows."""

import json
import re
import shutil
from pathlib import Path

import numpy as np

WIDTH = 8


def layer_shapes(width: int, experts: int) -> dict[str, list[int]]:
    """Of a Privacy Filter with one layer and one head."""
    layer = {
        "input_layernorm.weight": [width],
        **{f"self_attn.{part}_proj.weight": [width, width] for part in "qkvo"},
        **{f"self_attn.{part}_proj.bias": [width] for part in "qkvo"},
        "self_attn.sinks": [1],
        "post_attention_layernorm.weight": [width],
        "mlp.router.weight": [experts, width],
        "mlp.router.bias": [experts],
        "mlp.experts.gate_up_proj": [experts, width, 2 * width],
        "mlp.experts.gate_up_proj_bias": [experts, 2 * width],
        "mlp.experts.down_proj": [experts, width, width],
        "mlp.experts.down_proj_bias": [experts, width],
    }
    return {f"model.layers.0.{name}": shape for name, shape in layer.items()}


def write_checkpoint(folder: Path, real: Path) -> None:
    """With the real one's tokenizer and labels. Each run of capitalised words is a name."""
    config = json.loads((real / "config.json").read_text())
    config |= dict.fromkeys(["hidden_size", "intermediate_size", "head_dim"], WIDTH)
    config |= dict.fromkeys(["num_attention_heads", "num_key_value_heads", "num_hidden_layers"], 1)
    config |= {"num_local_experts": 2, "num_experts_per_tok": 1, "sliding_window": 2}
    vocabulary = json.loads((real / "tokenizer.json").read_text())["model"]["vocab"]
    is_name = np.zeros(config["vocab_size"], int)
    is_name[[id for token, id in vocabulary.items() if re.match("Ġ?[A-Z][a-z]{2}", token)]] = 1
    scores = np.zeros((len(config["id2label"]), WIDTH))
    for label, id in config["label2id"].items():
        scores[id, :2] = label == "O", label.endswith("person")
    tensors = {
        "model.embed_tokens.weight": np.eye(WIDTH)[is_name],
        "model.norm.weight": np.ones(WIDTH),
        "score.weight": 10 * scores,
        **{name: np.zeros(shape) for name, shape in layer_shapes(WIDTH, 2).items()},
    }
    header, data = {}, b""
    for name, values in tensors.items():
        start, data = len(data), data + values.astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": values.shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    folder.mkdir()
    (folder / "model.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + data)
    (folder / "config.json").write_text(json.dumps(config))
    shutil.copy(real / "tokenizer.json", folder)
