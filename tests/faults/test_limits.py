"""The limits of docs/limits.md, each reached and passed under caps on memory and time.

Those that take seconds or gigabytes run only with TAMIS_HEAVY_TESTS=1.
"""

import gzip
import io
import itertools
import json
import os
import re
import resource
import struct
import tarfile

import numpy as np
import onnx
import pytest
from odd.protobuf import field, node, placeholder
from odd.tflite import TfliteFile
from onnx import helper
from tiny_language_models import write_checkpoint
from tiny_redactor import write_redactor

MIB = 1 << 20
KEY = "0123456789abcdef" * 4
MAP = '{"format":"tamis-map","version":1}\n'
CASES = []


def limit(most, refusal, heavy=False, reached=None):
    """The function gives the files for a size, and the command that reads them.

    `reached` is said where the input is within this limit, but of no use.
    """

    def add(make):
        marks = pytest.mark.skipif(heavy and not os.getenv("TAMIS_HEAVY_TESTS"), reason="heavy")
        CASES.append(
            pytest.param(make, most, refusal, reached, heavy, id=make.__name__, marks=marks)
        )

    return add


def document(name, content, *flags):
    return {name: content}, ["redact", "-f", name, *flags]


def with_policy(content):
    return {"policy.json": content}, ["redact", "--policy=policy.json", "a"]


def model(name, content):
    return {name: content}, [name, "dump"]


def onnx_of(text):
    return onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 21]> g ' + text)


def graph(text):
    return model("m.onnx", onnx_of(text).SerializeToString())


def nnef_of(value):
    return f"version 1.0; graph g(x) -> (y) {{ x = external(shape = [1]); y = {value}; }}"


def nnef(value, size=0):
    return model("graph.nnef", nnef_of(value).ljust(size))


def gguf(values=b"", tensors=0):
    """With one entry of metadata, and tensors without elements."""
    entries = (struct.pack("<Q8sIQIQ", 8, b"%08d" % each, 1, 0, 0, 0) for each in range(tensors))
    header = struct.pack("<4sIQQQc", b"GGUF", 3, tensors, 1, 1, b"k")
    return model("m.gguf", header + (values or bytes(5)) + b"".join(entries) + bytes(32))


def tar_of(*members):
    text = nnef_of("x")
    return b"".join([tar_header("graph.nnef", len(text)), text.encode().ljust(512), *members])


def tar_header(name, size=0):
    info = tarfile.TarInfo(name)
    info.size = size
    return info.tobuf()


@limit(1000, "deeper than the limit")
def json_depth(size):
    return document("a.json", "[" * size + "]" * size)


@limit(4096, "number")
def json_number(size):
    return document("a.json", "1" * size)


@limit(MIB, "too long")
def cell_that_gains_quotes(size):
    entry = {"placeholder": "<A_1>", "text": "Smith, Ann"}
    content = "a,b\n1," + "<A_1>".ljust(size, ".")
    files = {"a.csv": content, "map": MAP + json.dumps(entry)}
    return files, ["restore", "-f", "a.csv", "--map=map"]


@limit(64 * MIB, "64 MiB", heavy=True)
def policy_file(size):
    return with_policy('{"version": 1}'.ljust(size))


@limit(1000, "1000")
def names_in_a_setting(size):
    return with_policy(json.dumps({"version": 1, "deny": {f"a{n}": ["b"] for n in range(size)}}))


@limit(64, "label")
def own_label(size):
    return with_policy(json.dumps({"version": 1, "deny": {"a" * size: ["b"]}}))


@limit(3 * MIB - 100, "too long to encrypt", heavy=True)
def encrypted_value(size):
    size += 100 * (size > 3 * MIB - 100)
    return document("a.txt", "Q" * size, "--pattern=Q+", "--action=encrypt")


@limit(256 * MIB, "256 MiB", heavy=True)
def line_of_a_map(size):
    line = '{"placeholder":"<A_1>","text":"'.ljust(size - 2, "a") + '"}'
    return {"map": MAP + line}, ["restore", "--map=map", "<A_2>"]


@limit(16 * MIB, "16 MiB", heavy=True)
def labelled_record(size):
    return {"a.jsonl": '{"text": "a", "spans": {}'.ljust(size - 1) + "}"}, ["eval", "a.jsonl"]


@limit(1_000_000, "more than 1000000 nodes", heavy=True)
def onnx_nodes(size):
    made = onnx_of(f"(float[1] v0) => (float[1] v{size}) {{}}")
    for place in range(size):
        made.graph.node.add(op_type="Identity", input=[f"v{place}"], output=[f"v{place + 1}"])
    return model("m.onnx", made.SerializeToString())


@limit(32, "nested more than 32")
def onnx_nesting(size):
    inner = helper.make_graph([], "g", [], [onnx.ValueInfoProto(name="x")])
    content = plain = inner.SerializeToString()

    # Python's protobuf nests less deeply.
    for level in range(size):
        branches = [(b"then_branch", content), (b"else_branch", plain)]
        choice = field(1, b"c") + field(2, name := b"y%d" % level) + field(4, b"If")
        choice += b"".join(field(5, field(1, key) + field(6, body)) for key, body in branches)
        content = field(1, choice) + field(12, field(1, name))
    made = onnx_of("(float x, bool c) => () {}")
    inputs = made.graph.SerializeToString()
    made.ClearField("graph")
    return model("m.onnx", made.SerializeToString() + field(7, inputs + content))


@limit(1_000_000, "more than 1000000 nodes", heavy=True)
def tensorflow_nodes(size):
    chain = (node(f"v{place}", "Identity", f"v{place - 1}") for place in range(1, size))
    return model("m.pb", placeholder("v0", 1) + b"".join(chain))


@limit(32, "32")
def tensorflow_nesting(size):
    def call(level, within):
        function = field(10, field(1, f"f{level}"))
        return node("y", "PartitionedCall", "x", within=within, f=function)

    library = b""
    for level in range(size):
        signature = field(1, f"f{level}") + field(2, field(1, "x")) + field(3, field(1, "y"))
        body = call(level + 1, 3) if level + 1 < size else node("y", "Neg", "x", within=3)
        result = field(1, "y") + field(2, "y:output:0")
        library += field(1, field(1, signature) + body + field(4, result))
    return model("m.pb", placeholder("x", 1) + call(0, 1) + field(2, library))


@limit(1_000_000, "more than 1000000 nodes", heavy=True)
def tflite_nodes(size):
    file = TfliteFile()
    values = [file.input([1]), *(file.tensor([1]) for _ in range(size - 1))]
    for source, target in itertools.pairwise(values):
        file.add("SQUEEZE", [source], [target])
    file.graph.outputs = values[-1:]
    return model("m.tflite", bytes(file))


@limit(64, "axes")
def axes(size):
    return graph(f"(float[{','.join('1' * size)}] x) => (float y) {{ y = Neg(x) }}")


@limit(2**31 - 1, "cannot be 2147483648")
def symbolic_size(size):
    files, _ = graph("(float[N, 0] x) => (float y) { y = Neg(x) }")
    np.savez(bundle := io.BytesIO(), x=np.zeros((size, 0), np.float32))
    return files | {"x.npz": bundle.getvalue()}, ["m.onnx", "run", "--input-from-bundle=x.npz"]


@limit(2**22, "from 1 to 4194304")
def window(size):
    pool = f"MaxPool<kernel_shape = [1], strides = [{size}]>"
    return graph(f"(float[1, 1, 9] x) => (float y) {{ y = {pool}(x) }}")


@limit(256, "256")
def einsum_inputs(size):
    einsum = f'Einsum<equation = "{",".join("i" * size)}">({",".join("x" * size)})'
    return graph(f"(float[2] x) => (float y) {{ y = {einsum} }}")


@limit(2**40, "larger than the limit")
def bytes_of_a_value(size):
    return graph(f"(int8[{size}] x) => (int8 y) {{ y = Neg(x) }}")


@limit(256 * MIB, "256 MiB", heavy=True)
def nnef_text(size):
    return nnef("x", size)


@limit(200, "nested more than 200")
def nnef_expression(size):
    return nnef("(" * (size - 1) + "x" + ")" * (size - 1))


@limit(64, "deep")
def nnef_array_depth(size):
    return nnef(f"x; z = {'[' * size}1{']' * size}")


@limit(2**22 - 1, "items", heavy=True)
def nnef_array_items(size):
    return nnef(f"x; z = [1] * {size}", 100_000)


@limit(1_000_000, "1000000", heavy=True)
def files_of_a_tar(size):
    # The same letters in another order keep the header's checksum.
    rest = tar_header("0123456789")[10:]
    names = itertools.islice(itertools.permutations(b"0123456789"), size - 1)
    return model("m.tar", tar_of(*(bytes(name) + rest for name in names), bytes(1024)))


@limit(1024, "decompresses to more", heavy=True)
def mebibytes_decompressed(size):
    size += 30 * (size > 1024)  # The file itself takes one.
    start = gzip.compress(tar_of(tar_header("zeros", size * MIB)))
    return model("m.tgz", start + gzip.compress(bytes(MIB)) * size + gzip.compress(bytes(1024)))


@limit(2**16, "more than 65536 tensors", reached="architecture")
def gguf_tensors(size):
    return gguf(tensors=size)


@limit(2**23, "values", heavy=True, reached="architecture")
def gguf_values(size):
    return gguf(struct.pack("<IIQ", 9, 0, size - 1) + bytes(size - 1))


@limit(8, "deep", reached="architecture")
def gguf_nesting(size):
    return gguf(struct.pack("<I", 9) + struct.pack("<IQ", 9, 1) * (size - 1) + bytes(12))


@limit(256 << 10, "longer than 262144")
def chat_template(size):
    command = ["chat", "--model=language", "--max-tokens=1"]
    return {
        "language/chat_template.jinja": "{{ messages[0].content }}{#".ljust(size - 2) + "#}"
    }, command


@limit(32, "32")
def stop_strings(size):
    return {}, ["generate", "--model=language", "--max-tokens=1", *["--stop=x"] * size, "a"]


@limit(1024, "1024|1 KiB")
def stop_string(size):
    return {}, ["generate", "--model=language", "--max-tokens=1", "--stop=" + "x" * size, "a"]


@pytest.fixture
def capped(tamis, tmp_path):
    """Gives the status and the errors."""
    tamis.environment |= {
        "PF_MODEL_DIR": str(write_redactor(tmp_path / "model")),
        "PF_THREADS": "1",
        "TAMIS_CACHE_DIR": str(tmp_path / "cache"),
        "TAMIS_KEY": KEY,
    }
    write_checkpoint(tmp_path / "language")

    def run(files, command, heavy=False):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, [(2048 if heavy else 256) * MIB] * 2)
            resource.setrlimit(resource.RLIMIT_CPU, [60 if heavy else 10] * 2)

        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        process = tamis.start(*command, preexec_fn=cap)
        errors = process.communicate(b"Hello\n")[1].decode()
        for name in files:
            (tmp_path / name).unlink()
        return process.returncode, errors

    return run


@pytest.mark.parametrize(("make", "most", "refusal", "reached", "heavy"), CASES)
def test_a_limit_can_be_reached_but_not_passed(capped, make, most, refusal, reached, heavy):
    status, errors = capped(*make(most), heavy)
    assert reached in errors if reached else status == 0, errors
    status, errors = capped(*make(most + 1), heavy)
    assert status in (1, 2), errors
    assert re.search(refusal, errors), errors


def test_too_little_memory_is_said_in_one_line(capped):
    files, _ = graph("(float[16384, 16384] x) => (float y) { y = Neg(x) }")
    status, errors = capped(files, ["m.onnx", "run"])
    assert status == 1
    assert "out of memory" in errors.splitlines()[-1]
