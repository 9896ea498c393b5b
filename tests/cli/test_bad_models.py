"""A model that is damaged, absurd or hostile gets one clear line."""

import random

import numpy as np
import onnx
import pytest
from odd.protobuf import field
from onnx import TensorProto, helper


def parsed(text, opset=21):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1, "other": 1]>'
    return onnx.parser.parse_model(header + text)


@pytest.fixture
def error_of(tamis, tmp_path):
    def attempt(model, *arguments):
        content = model if isinstance(model, bytes) else model.SerializeToString()
        (tmp_path / "bad.onnx").write_bytes(content)
        return tamis.run("bad.onnx", *arguments, status=1)[1].splitlines()[-1]

    return attempt


def with_weights(tensor):
    model = parsed("g (float[2] x) => (float[2] y) { y = Add(x, w) }")
    model.graph.initializer.append(tensor)
    return model


def external(location, **entries):
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[2], data_location="EXTERNAL")
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    return with_weights(tensor)


def test_what_is_no_model(error_of):
    whole = with_weights(onnx.numpy_helper.from_array(np.float32([1, 2]), "w")).SerializeToString()
    for content in (b"", whole[:-3], whole[: len(whole) // 2]):
        assert "truncated" in error_of(content)
    assert "git lfs pull" in error_of(b"version https://git-lfs.github.com/spec/v1\n")


def test_all_unsupported_operators_are_listed_at_once(error_of):
    model = parsed("""g (float x, bool c) => (float y) {
      a = other.First(x)
      y = If(c) <then_branch = t () => (float r) { r = Second(a) },
                 else_branch = e () => (float r) { r = local.Inner(a) }>
    }
    <domain: "local", opset_import: ["other": 1]> Inner (x) => (y) { y = other.Third(x) }""")
    assert error_of(model).endswith("not supported: Second, other.First, other.Third")
    assert "newest" in error_of(parsed("g (float x) => (float y) { y = Abs(x) }", opset=99))


def test_broken_graphs(error_of):
    def graph(nodes):
        return parsed(f"g (float[2] x, float[3] z) => (float[2] y) {{ {nodes} }}")

    assert "cycle" in error_of(graph("a = Add(x, y) y = Abs(a)"))
    assert "nothing makes the value 'lost'" in error_of(graph("y = Add(x, lost)"))
    assert "two nodes make the value 'y'" in error_of(graph("y = Abs(x) y = Neg(x)"))
    assert "'y' (Add): the shapes do not broadcast; its inputs are f32[2], f32[3]" in error_of(
        graph("y = Add(x, z)")
    )


def test_functions_that_never_end(error_of):
    def functions(count, callee):
        definitions = "".join(
            f'<domain: "local", opset_import: ["": 21, "local": 1]> F{n} (x) => (y)'
            f"{{ a = {callee(n)}(x) y = {callee(n)}(a) }}"
            for n in range(count)
        )
        return parsed("g (float x) => (float y) { y = local.F0(x) }" + definitions)

    assert "call themselves" in error_of(functions(2, lambda n: f"local.F{1 - n}"))
    doubling = functions(30, lambda n: f"local.F{n + 1}" if n < 29 else "Abs")
    assert "more than 1000000 nodes" in error_of(doubling)


def test_absurd_sizes(error_of):
    def filled(*shape):
        sizes = ", ".join(map(str, shape))
        return parsed(f"""g () => (float y) <int64[{len(shape)}] s = {{{sizes}}}> {{
          a = ConstantOfShape(s) y = ReduceSum(a) }}""")

    assert "larger than the limit" in error_of(filled(2**30, 2**30, 2**30))
    assert "more than this machine has" in error_of(filled(2**19, 2**19), "run")
    assert "-5 is not from 0" in error_of(filled(-5))
    empty = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[2**40], raw_data=b"1234")
    assert "but 4 are stored" in error_of(with_weights(empty))


def test_graphs_nested_without_end(error_of):
    graph = helper.make_graph([], "g", [], [onnx.ValueInfoProto(name="x")])
    content = graph.SerializeToString()
    for _ in range(3000):
        content = field(1, field(4, b"If") + field(5, field(6, content)))
    assert "nested more than 32" in error_of(field(7, content))


def test_external_data_stays_in_the_folder(tamis, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    for place in (tmp_path / "secret", folder / "data"):
        place.write_bytes(np.float32([7, 8, 9]).tobytes())
    (folder / "link").symlink_to(tmp_path / "secret")

    def attempt(model, status):
        (folder / "m.onnx").write_bytes(model.SerializeToString())
        return tamis.run("model/m.onnx", "run", "--random-range=x=0..0", status=status)

    assert attempt(external("data", offset=4), 0)[0] == b"y: f32[2]{8, 9}\n"
    for location in ("../secret", tmp_path / "secret", "a/../../secret", "link"):
        assert "model's folder" in attempt(external(location), 1)[1]
    assert "truncated" in attempt(external("data", offset=8), 1)[1]
    assert "truncated" in attempt(external("data", offset=2**64 - 4), 1)[1]
    assert "No such file" in attempt(external("missing"), 1)[1]


def test_external_data_in_the_hub_cache(tamis, tmp_path):
    blobs = tmp_path / "models--a--b/blobs"
    snapshot = tmp_path / "models--a--b/snapshots/0123/onnx"
    contents = {"m.onnx": external("m.data").SerializeToString(), "m.data": np.float32([1, 2]).data}
    for folder in (blobs, snapshot):
        folder.mkdir(parents=True)
    for number, (name, content) in enumerate(contents.items()):
        (blobs / str(number)).write_bytes(content)
        (snapshot / name).symlink_to(f"../../../blobs/{number}")
    assert tamis(snapshot / "m.onnx", "run", "--random-range=x=0..0") == "y: f32[2]{1, 2}\n"


def test_damage_anywhere_never_crashes(tamis, tmp_path):
    whole = parsed("""g (float[N, 6] x) => (float y)
      <int64[2] shape = {-1, 3}, int64[1] one = {1}, int64[1] end = {3}, int64 turns = {2},
       int64[4] pads = {1, 0, 0, 1}, float[3, 2] w = {1, 2, 3, 4, 5, 6}> {
      a = Reshape(x, shape) b = Slice(a, one, end) c = Pad <mode = "edge"> (b, pads)
      d, e = Split <axis = 1, num_outputs = 2> (c) f = Gemm <transB = 1> (d, w)
      y = Loop(turns, , f) <body = b (int64 i, bool go, float[] p) => (bool go, float[] q) {
        r = Transpose <perm = [0, 1]> (p) q = Concat <axis = 0> (p, r) }>
    }""").SerializeToString()
    generator = random.Random(1)
    statuses = set()
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[generator.randrange(len(whole))] ^= 1 << generator.randrange(3)
        (tmp_path / "bad.onnx").write_bytes(damaged)
        process = tamis.start("bad.onnx", "run", "--threads=1")
        process.communicate(timeout=60)
        statuses.add(process.returncode)
    assert statuses == {0, 1}
