import json
import subprocess
from base64 import b64decode, b64encode
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

HERE = Path(__file__).resolve().parent
PACKAGE = HERE.parents[1] / "build/wasm/package"

NAMES = {
    "bool": "bool",
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"i{bits}": f"int{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"f8{form}": f"float8_{form}" for form in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")},
    "bf16": "bfloat16",
    "f8e8m0": "float8_e8m0fnu",
    "f6e2m3": "float6_e2m3fn",
    "f6e3m2": "float6_e3m2fn",
    "f4e2m1": "float4_e2m1fn",
}
DTYPES = {kind: np.dtype(getattr(ml_dtypes, name, name)) for kind, name in NAMES.items()}
KINDS = {dtype: kind for kind, dtype in DTYPES.items()}
# The engine fills the whole byte, and ml_dtypes only the low bits.
HELD_AS = DTYPES | {"i2": np.int8, "i4": np.int8, "u2": np.uint8, "u4": np.uint8}


def encode(value, wanted=None):
    if wanted == "optional":
        return {"type": wanted, "parts": [] if value is None else [encode(value)]}
    if isinstance(value, list):
        return {"type": "sequence", "parts": [encode(part) for part in value]}
    value = np.asarray(value)
    if value.dtype.kind in "OU":
        return {"type": "string", "shape": value.shape, "data": value.ravel().tolist()}
    kind = KINDS[value.dtype]
    data = b64encode(value.astype(HELD_AS[kind]).tobytes()).decode()
    return {"type": kind, "shape": value.shape, "data": data}


def decode(value):
    kind = value["type"]
    if "parts" in value:
        parts = [decode(part) for part in value["parts"]]
        return next(iter(parts), None) if kind == "optional" else parts
    if kind == "string":
        return np.array(value["data"], object).reshape(value["shape"])
    elements = np.frombuffer(b64decode(value["data"]), HELD_AS[kind])
    return elements.astype(DTYPES[kind]).reshape(value["shape"])


class Node:
    """The package in Node, with one model at a time. Its errors become `Node.Error`."""

    class Error(Exception):
        pass

    def __init__(self, process):
        self.process = process

    def ask(self, command, *arguments):
        print(json.dumps([command, *arguments]), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        if "error" in reply:
            raise Node.Error(reply["error"])
        return reply["result"]

    def load(self, source, **options):
        """Takes bytes, or bytes by name."""
        if isinstance(source, dict):
            source = {name: b64encode(content).decode() for name, content in source.items()}
        else:
            source = b64encode(source).decode()
        ports = self.ask("load", source, options)
        self.inputs, self.outputs = ({port["name"]: port for port in side} for side in ports)

    def encode(self, inputs):
        return {name: encode(value, self.inputs[name]["type"]) for name, value in inputs.items()}

    def run(self, inputs):
        outputs = self.ask("run", self.encode(inputs))
        return {name: decode(value) for name, value in outputs.items()}

    def stream(self, chunks):
        replies = self.ask("stream", [self.encode(chunk) for chunk in chunks])
        return [{name: decode(value) for name, value in reply.items()} for reply in replies]


@pytest.fixture(scope="session")
def package():
    return PACKAGE


@pytest.fixture(scope="session")
def node():
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(["node", HERE / "runner.mjs"], text=True, **pipes) as process:
        yield Node(process)
