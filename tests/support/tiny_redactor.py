"""A Privacy Filter that loads at once and finds nothing, which leaves the finding to the rules."""

import json

import numpy as np
from odd.checkpoint import layer_shapes
from tiny_language_models import VOCABULARY, safetensors_of, tokenizer_json


def redactor_files(width=16, experts=2, vocabulary=VOCABULARY, finds_at_random=False):
    """By name."""
    classes = ["O", *(f"{tag}-private_person" for tag in "BIES")]
    config = {
        "model_type": "openai_privacy_filter",
        "vocab_size": vocabulary,
        "num_hidden_layers": 1,
        "hidden_size": width,
        "intermediate_size": width,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "head_dim": width,
        "sliding_window": 3,
        "num_local_experts": experts,
        "num_experts_per_tok": 1,
        "rope_parameters": {
            "rope_type": "yarn",
            "factor": 4,
            "original_max_position_embeddings": 64,
        },
        "id2label": dict(enumerate(classes)),
    }
    shapes = layer_shapes(width, experts) | {
        "model.embed_tokens.weight": [vocabulary, width],
        "model.norm.weight": [width],
        "score.weight": [len(classes), width],
    }
    random = np.random.default_rng(0)
    tensors = {name: random.random(shape, np.float32) / 8 for name, shape in shapes.items()}
    tensors["score.bias"] = np.float32([0 if finds_at_random else 100, 0, 0, 0, 0])
    if finds_at_random:
        tensors |= {
            name: random.standard_normal(shape, np.float32) / 2 for name, shape in shapes.items()
        }
    return {
        "config.json": json.dumps(config).encode(),
        "model.safetensors": safetensors_of(tensors),
        "tokenizer.json": json.dumps(tokenizer_json("tekken") | {"post_processor": None}).encode(),
    }


def write_redactor(folder, **sizes):
    folder.mkdir(parents=True)
    for name, content in redactor_files(**sizes).items():
        (folder / name).write_bytes(content)
    return folder
