"""What each target starts from: the tests' own models, fixtures and strings."""

import ast
import contextlib
import gzip
import io
import json
import re
import subprocess
import tarfile
import tempfile
import warnings
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import onnx.backend.test.loader
import tiny_language_models as tiny
from tiny_redactor import redactor_files

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
MARKER = b"Zanzibar"
LITERAL = re.compile(r'R"(\w*)\((.*?)\)\1"|"((?:[^"\\\n]|\\.)*)"', re.DOTALL)


def strings_in(*patterns):
    """The string literals of those C++ and Python files."""
    for path in sorted(path for pattern in patterns for path in ROOT.glob(pattern)):
        if path.suffix == ".py":
            values = [
                getattr(node, "value", None) for node in ast.walk(ast.parse(path.read_text()))
            ]
            yield from (each.encode(errors="replace") for each in values if isinstance(each, str))
            continue
        for _, raw, escaped in LITERAL.findall(path.read_text()):
            with contextlib.suppress(UnicodeError), warnings.catch_warnings(action="ignore"):
                yield raw.encode() or escaped.encode().decode("unicode_escape").encode("latin-1")


def joined(first, files):
    """As `files_of` takes them apart."""
    rest = (f"\n=== {name}\n".encode() + part for name, part in files.items() if name != first)
    return files[first] + b"".join(rest)


def marked(texts):
    for text in texts:
        yield text
        yield re.sub(rb"Al\w*|Bob|Ada|Jos\w*", MARKER, text)


@cache
def node_tests():
    """A few small ones for each operator."""
    by_operator = defaultdict(list)
    with warnings.catch_warnings(action="ignore"):
        cases = onnx.backend.test.loader.load_model_tests(kind="node")
    for case in cases:
        if case.model.ByteSize() < 4000 and "expanded" not in case.name:
            by_operator[case.model.graph.node[0].op_type].append(case)
    models = []
    for case in (case for each in by_operator.values() for case in each[:: 1 + len(each) // 4]):
        # With all inputs but the first as constants, most sizes are known as it loads.
        graph = case.model.graph
        for port, value in list(zip(graph.input, case.data_sets[0][0], strict=False))[1:]:
            if isinstance(value, np.ndarray | np.generic) and value.nbytes < 1000:
                graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), port.name))
                graph.input.remove(port)
        models.append(case.model.SerializeToString())
    return models


def files_in(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def nnef():
    yield joined("graph.nnef", files_in(FIXTURES / "model-v1.nnef"))
    for body in strings_in("tests/nnef/test_*.py"):
        if b"version 1" in body:
            yield body
        elif b"(" in body and b" " in body:
            yield b"version 1.0;\ngraph g(x) -> (y) {\nx = external(shape = [2, 3, 4]);\n%s}" % (
                body if body.rstrip().endswith(b";") else b"y = %s;" % body
            )
    for model in node_tests():
        with tempfile.TemporaryDirectory() as name:
            (Path(name) / "m.onnx").write_bytes(model)
            command = [ROOT / "build/release/bin/tamis", "m.onnx", "dump", "--nnef-dir=saved"]
            if subprocess.run(command, cwd=name, capture_output=True).returncode == 0:
                yield joined("graph.nnef", files_in(Path(name) / "saved"))


def tar():
    for form in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w", format=form) as archive:
            archive.add(FIXTURES / "model-v1.nnef/tamis.json", "long/" * 25 + "graph.nnef")
        yield (content := packed.getvalue()[:3584])
        yield gzip.compress(content)


def tensorflow_cases(is_tflite):
    for path in sorted(FIXTURES.glob("tensorflow_cases/*.npz")):
        forms = [form.tobytes() for name, form in np.load(path).items() if "/" not in name]
        yield from (form for form in forms if (form[4:8] == b"TFL3") == is_tflite)


def npz():
    yield (FIXTURES / "model-v1.npz").read_bytes()
    for kind in ("<f4", ">f8", "<f2", "i1", ">u2", "<i8", "?", "<U3", "S2"):
        for order in "CF":
            np.save(saved := io.BytesIO(), np.ones((2, 3), kind, order))
            yield saved.getvalue()


def gguf():
    """Without the vocabulary, most changes meet a size or a type."""
    weights = tiny.random_weights(layers=1)
    few = {name: np.ones([4] * values.ndim, np.float32) for name, values in weights.items()}
    lists = {"tokens": ["a", "b"], "token_type": [1, 1], "merges": ["a b"]}
    with tempfile.TemporaryDirectory() as name:
        yield tiny.write_gguf(Path(name) / "a.gguf", "qwen2", few, **lists).read_bytes()


def checkpoint():
    files = redactor_files(width=2, vocabulary=2)
    del files["tokenizer.json"]
    yield joined("config.json", files)


def tokenizer():
    files = [json.dumps(tiny.tokenizer_json(family)).encode() for family in tiny.FAMILIES]
    for content in [*files, redactor_files()["tokenizer.json"]]:
        yield joined("json", {"json": content, "text": " ".join(tiny.SAMPLES).encode()})


def policy():
    yield (FIXTURES / "policy-v1.json").read_bytes()
    yield from strings_in("tests/privacy/policy/settings_test.cpp")
    yield from (b"only secret,IPV4", b"threshold secret=0.2", b"action mask,secret=keep")
    yield from (b"deny project=Bluebird", rb"patterns id=EMP-\d+", b"allow_patterns .*@mail.*")


def storage():
    for text in ("Zoë 😀 Zanzibar\r\n" * 20, "\ufeffZoë,b\n"):
        for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
            yield text.encode(encoding)
            yield gzip.compress(text.encode(encoding)) * 2


def literals(*patterns):
    return lambda: marked(strings_in(*patterns))


# Each target's seeds, and the sources whose strings make its dictionary.
TARGETS = {
    "safetensors": (
        lambda: [tiny.safetensors_of({"a": np.ones((2, 3), "f"), "b": np.ones((), "f")})],
        "formats/safetensors/*",
    ),
    "checkpoint": (checkpoint, "models/privacy_filter/*"),
    "gguf": (gguf, "models/llama/*"),
    "onnx": (node_tests, "formats/onnx/**/*.cpp"),
    "nnef": (nnef, "formats/nnef/**/*.cpp"),
    "tar": (tar, "formats/nnef/archive/tar*"),
    "tensorflow": (lambda: tensorflow_cases(False), "formats/tensorflow/**/*.cpp"),
    "tflite": (lambda: tensorflow_cases(True), "formats/tflite/*"),
    "npz": (npz, "formats/npz/*"),
    "facts": (
        lambda: [b"ids:B,2*S+K,i64\nS>=1\nB<=S", b"2,f32=1,2", *strings_in("tests/graph/dim*")],
        "graph/symbol_table.cpp",
    ),
    "tokenizer": (tokenizer, "text/tokenizer_json.cpp"),
    "chat_template": (literals("tests/generate/*chat_template*"), "text/chat/*"),
    "policy": (policy, "privacy/policy/settings.cpp"),
    "map": (
        lambda: marked(
            [(FIXTURES / "map-v1.jsonl").read_bytes(), *strings_in("tests/privacy/policy/*map*")]
        ),
        "privacy/policy/placeholder*",
    ),
    "json": (
        literals("tests/privacy/documents/json*", "tests/privacy/documents/chat*"),
        "privacy/documents/*",
    ),
    "csv": (literals("tests/privacy/documents/csv*"), "privacy/documents/csv*"),
    "storage": (storage, "privacy/documents/signatures.cpp"),
    "rules": (literals("tests/privacy/find/*"), "privacy/find/*"),
}
