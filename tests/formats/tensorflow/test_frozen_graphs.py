import numpy as np
import pytest
import tamis
from odd.protobuf import field, node, placeholder, shape_message
from tensorflow_support import (
    CASES,
    FIXTURES,
    KERAS_MODELS,
    assert_close,
    cases_in,
    run,
    turns_of,
)


@pytest.mark.parametrize(("name", "form"), cases_in("graph", "functions", "flex"))
def test_operators_agree_with_tensorflow(name, form):
    model = tamis.load(CASES[name][form].tobytes())
    numbered = [port.name for port in model.outputs]
    if form != "flex":  # A graph holds them in any order.
        numbered.sort(key=lambda text: (len(text), text))
    for inputs, expected in turns_of(name):
        assert_close(list(model.run(inputs, numbered).values()), expected)


@pytest.mark.parametrize("name", ["kws_CNN_M", "kws_DS_CNN_S", "kws_GRU_S", "kws_LSTM_S"])
def test_keyword_spotters_agree_with_tensorflow(data, name):
    expected = np.load(FIXTURES / "keyword_spotters.npz")
    found = tamis.load(data / f"models/{name}.pb").run({"wav_data": expected["sound"].item()})
    np.testing.assert_allclose(found["labels_softmax"], expected[name], rtol=2e-4, strict=True)


@pytest.mark.parametrize("path", KERAS_MODELS, ids=lambda path: path.stem)
def test_keras_networks_agree_with_tensorflow(path):
    expected = np.load(path.with_suffix(".npz"))
    assert_close(run(tamis.load(path), [expected["image"]]), [expected["Identity"]], 1e-3)


def test_a_graph_can_be_cut(data):
    path, sound = data / "models/kws_LSTM_S.pb", np.load(FIXTURES / "keyword_spotters.npz")["sound"]
    features = run(tamis.load(path, output_nodes="Mfcc:0"), [sound.item()])
    rest = tamis.load(path, input_nodes="Mfcc")
    assert rest.inputs == [("Mfcc", "f32", (1, 25, 10))]
    assert_close(run(rest, features), run(tamis.load(path), [sound.item()]))


def test_a_sound_that_ends_in_silence_is_whole(data, tmp_path, request):
    path, sound = data / "models/kws_GRU_S.pb", np.load(FIXTURES / "keyword_spotters.npz")["sound"]
    quiet = sound.tobytes()[:-9] + bytes(9)
    expected = run(tamis.load(path), [quiet])
    assert_close(run(tamis.load(path), [np.array(quiet)]), expected)
    np.savez(tmp_path / "io.npz", wav_data=quiet, labels_softmax=expected[0])
    command = request.getfixturevalue("tamis")
    command(path, "run", "--input-from-bundle=io.npz", "--assert-output-bundle=io.npz")
    assert {"tensorflow.Mfcc", "tflite.CONV_2D"} <= set(command("list-ops").split())


def test_a_random_input_for_a_sound_is_one(data, request):
    command = request.getfixturevalue("tamis")
    assert "labels_softmax: f32[1, 12]" in command(data / "models/kws_GRU_S.pb", "run")


def test_an_input_without_a_shape_takes_any():
    graph = node("x", "Placeholder", dtype=field(6, 1)) + node("y", "Neg", "x")
    assert tamis.load(graph, inputs="2,N,f32").outputs == [("y", "f32", (2, "N"))]
    for values in (np.ones(3, "f4"), np.ones((2, 2), "f4")):
        assert_close(run(tamis.load(graph), [values]), [-values])


def test_all_unsupported_operators_are_named_and_can_be_cut_off():
    graph = placeholder("x", 2) + node("a", "Abs", "x") + node("b", "Zeta", "a")
    graph += node("c", "Lgamma", "b")
    with pytest.raises(tamis.Error, match=r"not supported: Lgamma, Zeta$"):
        tamis.load(graph)
    assert tamis.load(graph, output_nodes="a").outputs == [("a", "f32", (2,))]


@pytest.mark.parametrize("name", ["export", "export/saved_model.pb", "network.keras"])
def test_what_is_not_frozen_gets_the_recipe(tmp_path, name):
    (tmp_path / "export").mkdir()
    (tmp_path / "export/saved_model.pb").write_bytes(field(1, 1) + field(2, b""))
    (tmp_path / "network.keras").write_bytes(b"PK")
    with pytest.raises(tamis.Error, match=r"freeze it first.*convert_variables_to_constants_v2"):
        tamis.load(tmp_path / name)


def test_a_graph_in_text_form_is_named(tmp_path):
    (tmp_path / "graph.pb").write_text('node {\n  name: "x"\n}\n')
    with pytest.raises(tamis.Error, match="as_text=False"):
        tamis.load(tmp_path / "graph.pb")


def constant(*sizes, content=b""):
    tensor = field(1, 1) + field(2, shape_message(sizes)) + field(4, content)
    return node("c", "Const", value=field(8, tensor)) + node("y", "Neg", "c")


def calls(*names):
    """Each function calls the next twice."""

    def call(name, source, function, within):
        return node(name, "PartitionedCall", source, within=within, f=field(10, field(1, function)))

    library = b""
    for name, inner in zip(names, [*names[1:], None], strict=True):
        signature = field(1, name) + field(2, field(1, "x")) + field(3, field(1, "y"))
        body = call("a", "x", inner, 3) + call("b", "a:output:0", inner, 3) if inner else b""
        result = field(4, field(1, "y") + field(2, "b:output:0" if inner else "x"))
        if field(1, signature) not in library:
            library += field(1, field(1, signature) + body + result)
    return call("y", "x", names[0], 1) + field(2, library)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        (node("y", "Abs", "z"), "node 'y' .* there is no value 'z'"),
        (node("a", "Abs", "x") + node("y", "Abs", "a:1"), "its output 1 is not supported"),
        (node("y", "Add", "x"), "node 'y' .* input 1 is missing"),
        (node("x", "Abs", "x"), "two nodes are named 'x'"),
        (node("a", "Abs", "b") + node("b", "Abs", "a") + node("y", "Abs", "b"), "has a cycle"),
        (node("v", "VariableV2") + node("y", "Add", "x", "v"), "freeze it first"),
        (node("y", "Merge", "x", "x"), "not supported: Merge"),
        (node("y", "Abs", "x")[:-2], "truncated"),
        (constant(3, content=b"1234"), "takes 12 bytes"),
        (constant(-1), "negative"),
        (constant(1 << 30, 1 << 30), "too large|larger than|more than"),
        (calls("f", "f"), "call themselves"),
        (calls(*(f"f{level}" for level in range(30))), "more than 1000000 nodes"),
        (b"", "no outputs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_graph_is_refused(nodes, message):
    with pytest.raises(tamis.Error, match=message):
        tamis.load(placeholder("x", 2) + nodes)


def test_a_long_chain_needs_no_deep_stack():
    chain = b"".join(node(f"n{step + 1}", "Identity", f"n{step}") for step in range(20_000))
    assert_close(
        run(tamis.load(placeholder("n0", 1) + chain), [np.ones(1, "f4")]), [np.ones(1, "f4")]
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sound: sound[:30], "truncated"),
        (lambda sound: sound[:-9], "truncated"),
        (lambda sound: b"OggS" + sound[4:], "no WAV file"),
        (lambda sound: sound[:34] + b"\x08" + sound[35:], "16-bit PCM"),
    ],
)
def test_a_bad_wav_file_is_refused(change, message):
    model = tamis.load(CASES["audio"]["graph"].tobytes())
    with pytest.raises(tamis.Error, match=message):
        model.run([change(turns_of("audio")[0][0][0].item())])
