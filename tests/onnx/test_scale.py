"""Graphs of odd proportions. At the large sizes, quadratic work would take hours or all memory."""

import numpy as np
import pytest
import tamis


def loaded(model):
    return tamis.load(model.SerializeToString())


def open_inputs(count):
    return ", ".join(f"float[N{index}, 2] x{index}" for index in range(count))


def names(prefix, count):
    return ", ".join(f"{prefix}{index}" for index in range(count))


def test_a_sum_of_inputs_with_sizes_of_their_own(parse, random):
    count = 2000
    model = loaded(
        parse(f"g ({open_inputs(count)}) => (float y) {{ y = Sum({names('x', count)}) }}")
    )
    inputs = [random.integers(0, 9, (rows, 2)).astype("f") for rows in random.choice([1, 3], count)]
    np.testing.assert_array_equal(model.run(inputs)["y"], sum(inputs))
    with pytest.raises(tamis.Error, match="do not broadcast"):
        model.run([*inputs[:-1], np.ones((2, 2), "f")])


@pytest.mark.parametrize("in_turn", [False, True])
def test_joined_inputs_leave_a_short_size(parse, random, in_turn):
    count = 700
    steps = " ".join(f"v{i + 1} = Concat<axis = 0>(v{i}, x{i + 1})" for i in range(count - 1))
    body = f"v0 = Identity(x0) {steps} y = Identity(v{count - 1})"
    if not in_turn:
        body = f"y = Concat<axis = 0>({names('x', count)})"
    model = loaded(parse(f"g ({open_inputs(count)}) => (float y) {{ {body} }}"))
    assert model.outputs[0].shape[0].count("+") < 16
    inputs = [random.standard_normal((rows, 2), "f") for rows in random.integers(0, 3, count)]
    np.testing.assert_array_equal(model.run(inputs)["y"], np.concatenate(inputs))


def test_many_lengths_that_arrive_at_run_time(parse, agree, random):
    count = 40
    outputs = ", ".join(f"float[] y{index}" for index in range(count))
    model = parse(
        f"g (float[N] x, int64[{count}] n) => ({outputs}) {{ {names('y', count)} = Split(x, n) }}"
    )
    lengths = random.integers(0, 3, (2, count))
    agree(model, *({"x": random.standard_normal(n.sum(), "f"), "n": n} for n in lengths))


@pytest.mark.parametrize("count", [3, 256, 10_000])
def test_each_part_of_a_split(parse, random, count):
    body = " ".join(
        f"p{i} = Constant<value_int = {i}>() y{i} = SequenceAt(s, p{i})" for i in range(count)
    )
    outputs = ", ".join(f"float y{index}" for index in range(count))
    lengths = random.integers(0, 3, count)
    text = f"g (float[N] x) => ({outputs}) {{ s = SplitToSequence(x, lengths) {body} }}"
    model = loaded(parse(text, lengths=lengths))
    values = random.standard_normal(lengths.sum(), "f")
    parts = list(model.run(values).values())
    assert [len(part) for part in parts] == list(lengths)
    np.testing.assert_array_equal(np.concatenate(parts), values)
    with pytest.raises(tamis.Error):
        model.run(np.append(values, values))


def growing_loop(parse, step, first="SequenceEmpty()", other="Identity(item)"):
    """Carries `before` to `after`, and stacks `other`."""
    kind = "seq(float[])" if "Sequence" in first else "float[]"
    return parse(
        f"""g (float[A, 2] x, int64 turns) => ({kind} y, float[] others) {{
        first = {first}
        y, others = Loop(turns, , first) <body = b (int64 turn, bool go, {kind} before)
            => (bool on, {kind} after, float[] other) {{
            on = Identity(go)
            number = Cast<to = 1>(turn)
            item = Add(x, number)
            {step}
            other = {other} }}> }}""",
        zero=np.int64(0),
        one=np.int64(1),
    )


INSERT = "after = SequenceInsert(before, item)"
JOIN = "after = Concat<axis = 0>(before, item)"


@pytest.mark.parametrize(
    "arguments",
    [
        (INSERT,),
        (INSERT, "SequenceConstruct(x)"),
        ("after = SequenceInsert(before, item, zero)",),
        (INSERT, "SequenceEmpty()", "SequenceAt(after, zero)"),
        (f"{INSERT} size = SequenceLength(before)", "SequenceEmpty()", "Cast<to = 1>(size)"),
        ("part = Range(zero, turn, one) f = Cast<to = 1>(part) after = SequenceInsert(before, f)",),
        (JOIN, "Neg(x)"),
        ("after = Concat<axis = 1>(before, item)", "Neg(x)"),
        ("after = Concat<axis = 0>(item, before)", "Neg(x)"),
        ("after = Concat<axis = 0>(before, before)", "Neg(x)"),
        (JOIN, "Neg(x)", "ReduceSum(after)"),
        (f"{JOIN} size = Size(before)", "Neg(x)", "Cast<to = 1>(size)"),
        (f"{JOIN} size = Shape(after)", "Neg(x)", "Cast<to = 1>(size)"),
    ],
)
def test_what_a_loop_appends_to(parse, agree, random, arguments):
    model = growing_loop(parse, *arguments)
    values = random.standard_normal((3, 2), "f")
    feeds = [(values, 1), (values, 4), (values[:1], 3), (values[:0], 2)]
    agree(model, *({"x": x, "turns": np.array(turns)} for x, turns in feeds))
    untouched = loaded(model).run({"x": values, "turns": np.array(0)})["y"]
    expected = {"Neg(x)": -values, "SequenceConstruct(x)": [values]}.get([*arguments, ""][1], [])
    np.testing.assert_array_equal(untouched, expected)


@pytest.mark.parametrize(("arguments", "rows"), [((INSERT,), 1), ((JOIN, "Neg(x)"), 16)])
def test_a_long_loop_that_appends(parse, arguments, rows):
    turns = 200_000
    model = loaded(growing_loop(parse, *arguments))
    found = model.run({"x": np.zeros((rows, 2), "f"), "turns": np.array(turns)})["y"]
    np.testing.assert_array_equal(np.reshape(found, (-1, rows, 2))[-turns:, 0, 0], range(turns))


def test_many_ports_in_any_order(parse):
    count = 300
    inputs = ", ".join(f"float[2] x{index}" for index in range(count))
    outputs = ", ".join(f"float[2] y{index}" for index in range(count))
    body = " ".join(f"y{index} = Neg(x{index})" for index in range(count))
    model = loaded(parse(f"g ({inputs}) => ({outputs}) {{ {body} }}"))
    memory = np.arange(4 * count, dtype="f").reshape(count, 2, 2)
    given = {f"x{index}": memory[index, 0] for index in reversed(range(count))}
    written = {f"y{index}": memory[index, 1] for index in reversed(range(count))}
    model.run(given, list(written), out=written)
    np.testing.assert_array_equal(memory[:, 1], -memory[:, 0])
    for overlapping in (memory.ravel()[1:3], memory.ravel()[3:5], written["y7"]):
        with pytest.raises(tamis.Error, match="overlaps"):
            model.run(given, out=written | {"y0": overlapping})
