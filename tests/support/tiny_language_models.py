"""Language models that are written in milliseconds, with each family's kind of tokenizer."""

import json
from functools import cache

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

SAMPLES = [
    "The miller's daughter didn't know that they'd sieve 1234567 grains, or 3.14% of them.",
    "  two spaces before, three   between, and one after ",
    "def sift(flour):\n\tif flour:\r\n        return [f for f in flour]  # fine\n\n\n",
    "Zo\u00eb and Zoe\u0308 ate cr\u00e8me br\u00fbl\u00e9e at \u212bngstro\u0308m's",
    "小麦粉をふるう \u1112\u1161\u11ab 한 Мука ٣٤٥ दाल",
    "😀👩‍👩‍👧 I'LL SAY IT'S CamelCase/path/to\n/file ▁mark \u00a0\u2003 ½²",
]
WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
CASED_WORDS = (
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
TEMPLATE = (
    "{% for message in messages %}<s>{{ message.role }}\n{{ message.content }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
SPECIAL = ["<unk>", "<s>", "</s>"]
BEGIN, END = 1, 2
VOCABULARY = 704
WIDTH = 64


def step(kind, **fields):
    return {"type": kind, **fields}


def byte_level(use_regex=False):
    return step("ByteLevel", add_prefix_space=False, trim_offsets=False, use_regex=use_regex)


def split_by(pattern):
    split = step("Split", pattern={"Regex": pattern}, behavior="Isolated", invert=False)
    return step("Sequence", pretokenizers=[split, byte_level()])


def replace(old, new):
    return step("Replace", pattern={"String": old}, content=new)


def metaspace(scheme, split):
    return step("Metaspace", replacement="▁", prepend_scheme=scheme, split=split)


SINGLE = [{"SpecialToken": {"id": "<s>", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}]
BEGINS = step(
    "TemplateProcessing",
    single=SINGLE,
    pair=[*SINGLE, {"Sequence": {"id": "B", "type_id": 1}}],
    special_tokens={"<s>": {"id": "<s>", "ids": [BEGIN], "tokens": ["<s>"]}},
)
STRIP = step("Strip", content=" ", start=1, stop=0)
PIECES = {
    "post_processor": BEGINS,
    "decoder": step(
        "Sequence", decoders=[replace("▁", " "), step("ByteFallback"), step("Fuse"), STRIP]
    ),
}
FAMILIES = {
    "smollm": {
        "pre_tokenizer": step(
            "Sequence", pretokenizers=[step("Digits", individual_digits=True), byte_level(True)]
        )
    },
    "llama-bpe": {
        "pre_tokenizer": split_by(WORDS.replace("DIGITS", r"\p{N}{1,3}")),
        "post_processor": step("Sequence", processors=[byte_level(), BEGINS]),
    },
    "tekken": {"pre_tokenizer": split_by(CASED_WORDS), "post_processor": BEGINS},
    "qwen2": {
        "normalizer": step("NFC"),
        "pre_tokenizer": split_by(WORDS.replace("DIGITS", r"\p{N}")),
        "post_processor": byte_level(),
    },
    "llama-2": PIECES
    | {
        "normalizer": step(
            "Sequence", normalizers=[step("Prepend", prepend="▁"), replace(" ", "▁")]
        )
    },
    "mistral": PIECES | {"pre_tokenizer": metaspace("first", False)},
    "split-pieces": PIECES | {"pre_tokenizer": metaspace("always", True)},
}


@cache
def learned(is_byte_level):
    """A vocabulary and merges. They span words, so that a wrong cut gives other tokens."""
    tokenizer = Tokenizer(models.BPE())
    if is_byte_level:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        first, alphabet = [], pre_tokenizers.ByteLevel.alphabet()
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(split=False)
        first, alphabet = [f"<0x{byte:02X}>" for byte in range(256)], []
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY - 8,
        special_tokens=SPECIAL + first,
        initial_alphabet=alphabet,
        max_token_length=5,
        show_progress=False,
    )
    tokenizer.train_from_iterator(SAMPLES if is_byte_level else SAMPLES[:4], trainer)
    model = json.loads(tokenizer.to_str())["model"]
    ids = model["vocab"]
    if is_byte_level:
        return ids, model["merges"]
    # SentencePiece joins any two neighbours that make a token.
    cuts = [(name[:cut], name[cut:]) for name in ids for cut in range(len(name) - 1, 0, -1)]
    return ids, [cut for cut in cuts if cut[0] in ids and cut[1] in ids]


def tokenizer_json(family="smollm"):
    is_byte_level = "decoder" not in FAMILIES[family]
    ids, merges = learned(is_byte_level)
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    added = [(ids[name], name, True) for name in SPECIAL]
    if family == "qwen2":
        added += [(len(ids), "<think>", False), (len(ids) + 1, "</think>", False)]
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": id, "content": name, "special": special, **flags} for id, name, special in added
        ],
        "decoder": byte_level(),
        "model": step(
            "BPE",
            vocab=dict(ids),
            merges=list(merges),
            byte_fallback=not is_byte_level,
            ignore_merges=family in ("llama-bpe", "tekken"),
        ),
        **FAMILIES[family],
    }


def oracle(family="smollm"):
    return Tokenizer.from_str(json.dumps(tokenizer_json(family)))


def random_weights(seed=0, layers=2):
    """Under GGUF's names."""
    random = np.random.default_rng(seed)

    def matrix(rows, columns, gain=1.0):
        return (random.normal(size=(rows, columns)) * gain / columns**0.5).astype(np.float32)

    ones = np.ones(WIDTH, np.float32)
    weights = {"token_embd": matrix(VOCABULARY, WIDTH, 8), "output_norm": ones}
    weights["output"] = matrix(VOCABULARY, WIDTH, 3)
    for layer in range(layers):
        parts = {"attn_norm": ones, "ffn_norm": ones, "ffn_down": matrix(WIDTH, 256, 0.5)}
        parts |= {f"attn_{part}": matrix(WIDTH, WIDTH) for part in ("q", "k", "v", "output")}
        parts |= {f"ffn_{part}": matrix(256, WIDTH) for part in ("gate", "up")}
        weights |= {f"blk.{layer}.{name}": part for name, part in parts.items()}
    return weights


def chain_weights(chances, layers=1):
    """The next id depends on the last alone: `chances[last][next]`, or else `chances[None]`."""
    weights = random_weights(layers=layers)
    for name, values in weights.items():
        if not name.endswith("norm"):
            values[:] = 0
    weights["output"][:] = -60 / WIDTH**0.5
    for column, (last, row) in enumerate(sorted(chances.items(), key=lambda x: x[0] is not None)):
        weights["token_embd"][slice(None) if last is None else last] = 1e3 * np.eye(WIDTH)[column]
        for following, chance in row.items():
            weights["output"][following, column] = np.log(chance) / WIDTH**0.5
    return weights


def reciting_weights(ids):
    """After any other id it says these, which must all differ, and ends."""
    pairs = zip([None, *ids], [*ids, END], strict=True)
    return chain_weights({last: {following: 1} for last, following in pairs})


CHECKPOINT_NAMES = {
    "token_embd": "model.embed_tokens",
    "output_norm": "model.norm",
    "output": "lm_head",
    "attn_norm": "input_layernorm",
    "ffn_norm": "post_attention_layernorm",
    **{f"attn_{part}": f"self_attn.{part[0]}_proj" for part in ("q", "k", "v", "output")},
    **{f"ffn_{part}": f"mlp.{part}_proj" for part in ("gate", "up", "down")},
}


def safetensors_of(tensors):
    header, offset = {}, 0
    for name, values in tensors.items():
        header[name] = {
            "dtype": "F32",
            "shape": values.shape,
            "data_offsets": [offset, offset := offset + values.nbytes],
        }
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    parts = [len(text).to_bytes(8, "little"), text, *(part.tobytes() for part in tensors.values())]
    return b"".join(parts)


def write_checkpoint(folder, weights=None, tokenizer=None, context=512, **files):
    """`files` replace or add JSON files, by their stems. Returns the folder."""
    weights = weights or random_weights()
    tensors = {}
    for name, values in weights.items():
        layer, _, part = name.replace("blk", "model.layers").rpartition(".")
        tensors[f"{layer}.{CHECKPOINT_NAMES[part]}.weight".lstrip(".")] = values
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.safetensors").write_bytes(safetensors_of(tensors))
    config = {
        "model_type": "llama",
        "vocab_size": len(weights["output"]),
        "hidden_size": WIDTH,
        "intermediate_size": 256,
        "num_attention_heads": 2,
        "num_hidden_layers": sum(name.endswith("attn_q") for name in weights),
        "max_position_embeddings": context,
    }
    defaults = {
        "config": config,
        "tokenizer": tokenizer or tokenizer_json(),
        "tokenizer_config": {"bos_token": "<s>", "eos_token": "</s>", "chat_template": TEMPLATE},
    }
    for stem, content in (defaults | files).items():
        (folder / f"{stem}.json").write_text(json.dumps(content))
    return folder


def write_gguf(path, family, weights=None, **changes):
    """With the family's tokenizer as llama.cpp's converter lists it, under `tokenizer.ggml`."""
    import gguf

    weights = weights or random_weights(layers=1)
    tokenizer = tokenizer_json(family)
    names = list(tokenizer["model"]["vocab"])
    types = [6 if name.startswith("<0x") else 3 if name in SPECIAL else 1 for name in names]
    for token in tokenizer["added_tokens"][len(SPECIAL) :]:
        names, types = [*names, token["content"]], [*types, 4]
    padding = range(len(names), VOCABULARY)
    entries = {
        "tokens": names + [f"[PAD{id}]" for id in padding],
        "token_type": types + [5] * len(padding),
        "bos_token_id": BEGIN,
        "eos_token_id": END,
    }
    if family in ("llama-2", "mistral"):
        entries |= {"model": "llama", "scores": [-float(id) for id in range(VOCABULARY)]}
    else:
        merges = [" ".join(merge) for merge in tokenizer["model"]["merges"]]
        entries |= {"model": "gpt2", "pre": family, "merges": merges}

    writer = gguf.GGUFWriter(path, "llama")
    for name, value in (entries | changes).items():
        writer.add_key_value(f"tokenizer.ggml.{name}", value, gguf.GGUFValueType.get_type(value))
    writer.add_chat_template(TEMPLATE)
    writer.add_context_length(512)
    writer.add_embedding_length(weights["output"].shape[1])
    writer.add_feed_forward_length(len(weights["blk.0.ffn_up"]))
    writer.add_head_count(2)
    writer.add_block_count(1)
    writer.add_layer_norm_rms_eps(1e-6)
    for name, values in weights.items():
        writer.add_tensor(f"{name}.weight", values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
