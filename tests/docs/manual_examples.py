"""The files and variables that the manual's examples take for granted."""

import gzip
import json
import re
import wave
from pathlib import Path

import numpy as np
import onnx
import openai
import pandas as pd
import tamis
from tiny_language_models import write_checkpoint

MAIL = "Dear Alice Smith, the Bluebird files are at alice@mail.example\n"
TABLE = "Order number,name,total\n1,Alice Smith,20\n"
TEXTS = {
    **dict.fromkeys(["mail.eml", "mail.txt", "app.log", "prompt.txt", "exports/a.txt"], MAIL),
    **dict.fromkeys(["mail.txt.gz", "reply.txt"], "Hello, <PRIVATE_PERSON_1>\n"),
    **dict.fromkeys(["orders.csv", "big.csv.gz"], TABLE),
    "chat.json": json.dumps([{"role": "user", "content": MAIL}]),
    "users.json": json.dumps({"email": "a@b.org", "profile": {"address": "12 Elm Road"}}),
}
IMAGES = """(float[batch, 3, 224, 224] x) => (float[] y) <int64[2] size = {3, 1000}> {
    pooled = GlobalAveragePool(x) row = Flatten(pooled) w = ConstantOfShape(size) y = MatMul(row, w)
}"""
NETWORKS = {
    **dict.fromkeys(["net", "mobilenetv2", "resnet50"], IMAGES),
    "model": "(float[sequence] x) => (float[] y) { y = Neg(x) }",
    "denoiser": """(float[1, T, 40] x) => (float[] mask) {
        turned = Transpose <perm = [0, 2, 1]> (x)
        smooth = AveragePool <kernel_shape = [5], pads = [2, 2]> (turned)
        mask = Transpose <perm = [0, 2, 1]> (smooth)
    }""",
    "tagger": """(float[T, 1, 1] x) => (float[] y) <float[2, 4, 1] w = {1, 2, 3, 4, 5, 6, 7, 8}> {
        [rnn] y = LSTM <direction = "bidirectional", hidden_size = 1> (x, w, w)
    }""",
}
# A GraphDef of one Placeholder of floats, and its Relu.
FROZEN = b"\n\x1d\n\x01x\x12\x0bPlaceholder*\x0b\n\x05dtype\x12\x020\x01"
FROZEN += b"\n\x0c\n\x01y\x12\x04Relu\x1a\x01x"

CPP_NAMES = """
const std::string reply = "Hello, <PRIVATE_PERSON_1>";
std::vector<float> pixels(3 * 224 * 224), scores(1000), frames(8 * 40), masks(6 * 40);
const tamis::Bindings inputs = {tamis::Tensor::view({1, 8, 40}, frames)};
const tamis::Bindings outputs = {tamis::Tensor::view({1, 6, 40}, masks)};
"""


def python_names():
    frames = np.zeros((1, 8, 40), "f")
    return {
        "Path": Path,
        "openai": openai,
        "tamis": tamis,
        "frame": pd.DataFrame({"note": [MAIL, None]}),
        "body": TEXTS["users.json"],
        "ask": str.upper,
        "play": len,
        "reply_pieces": ["Hello, <PRIVATE_", "PERSON_1>"],
        "pixels": np.zeros((1, 3, 224, 224), "f"),
        "scores": np.zeros((1, 1000), "f"),
        "ids": np.arange(9, dtype="i"),
        "chunks": [frames, frames],
        "chunk": frames,
        "rest": frames,
    }


def write_files(folder, root, data):
    def shown_in(page):
        return re.search(r"```json\n(.*?)```", (root / page).read_text(), re.DOTALL)[1]

    shown = dict.fromkeys(["labelled.jsonl", "shards/1.jsonl.gz"], shown_in("docs/scoring.md"))
    for name, text in (TEXTS | shown | {"policy.json": shown_in("docs/policy.md")}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(
            (gzip.compress if name.endswith(".gz") else bytes)(text.encode())
        )
    for name, graph in NETWORKS.items():
        model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> g {graph}')
        onnx.save(model, folder / f"{name}.onnx")
    np.savez(folder / "io.npz", x=np.float32([1, 2]), y=np.float32([-1, -2]))
    tamis.load(folder / "model.onnx").save(folder / "model.nnef.tgz")
    write_checkpoint(folder / "tiny")
    (folder / "frozen.pb").write_bytes(FROZEN)
    (folder / "model.tflite").symlink_to(data / "models/kws_ref_model.tflite")
    (folder / "kws.pb").symlink_to(data / "models/kws_DS_CNN_S.pb")
    with wave.open(str(folder / "yes.wav"), "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(bytes(32000))
