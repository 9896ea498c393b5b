"""Indexing and Einsum, on axes of any size."""

import numpy as np
import pytest
import tamis


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("reduction", ["none", "add", "mul", "min", "max"])
def test_elements(parse, agree, random, axis, reduction):
    model = parse(f"""g (float[A, B, C] x, int32[D, E, F] i) => (float[] picked, float[] y) {{
        picked = GatherElements<axis = {axis}>(x, i)
        updates = Neg(picked)
        y = ScatterElements<axis = {axis}, reduction = "{reduction}">(x, i, updates) }}""")
    agree(
        model,
        *(
            {"x": random.random(table, "f"), "i": random.integers(-3, 3, indices, np.int32)}
            for table, indices in [((3, 4, 5), (2, 4, 3)), ((4, 3, 3), (4, 1, 2))]
        ),
    )


@pytest.mark.parametrize(("batch", "length"), [(0, 1), (0, 3), (1, 1), (1, 2), (2, 1)])
def test_tuples(parse, agree, random, batch, length):
    model = parse(f"""g (int64[A, B, C] x, int64[D, E, {length}] i) => (int64[] y) {{
        y = GatherND<batch_dims = {batch}>(x, i) }}""")
    agree(
        model,
        *(
            {
                "x": random.integers(99, size=shape),
                "i": random.integers(-2, 2, (*shape[:2], length)),
            }
            for shape in [(2, 3, 4), (5, 2, 2)]
        ),
    )


@pytest.mark.parametrize(
    "operator", ["GatherElements(x, i)", "GatherND(x, i)", "ScatterND(x, i, x)"]
)
@pytest.mark.parametrize("index", [1, -2, 2**62, -(2**63)])
def test_an_index_outside_is_an_error(parse, operator, index):
    model = parse(f"g (float[A, B] x, int64[1, 1] i) => (float[] y) {{ y = {operator} }}")
    with pytest.raises(tamis.Error, match="outside an axis of 1"):
        tamis.load(model.SerializeToString()).run({"x": np.ones((1, 3), "f"), "i": [[index]]})


def test_masked_assignment(parse, agree, random):
    model = parse(
        """g (float[A, B] x) => (float[] y, float[] kept, int64[] count) {
        mask = Greater(x, half)
        found = NonZero(mask)
        places = Transpose(found)
        values = GatherND(x, places)
        squares = Mul(values, values)
        y = ScatterND(x, places, squares)
        flags = Reshape(mask, flat)
        kept = Compress(x, flags)
        count = Shape(kept) }""",
        half=np.float32(0.5),
        flat=[-1],
    )
    agree(model, {"x": random.random((4, 5), "f")}, {"x": np.zeros((2, 1), "f")})


@pytest.mark.parametrize("attributes", ["sorted = 0", "axis = 1", "axis = 0, sorted = 0"])
@pytest.mark.parametrize("kind", ["float", "string"])
def test_unique(parse, agree, random, attributes, kind):
    model = parse(f"""g ({kind}[A, B] x) => ({kind}[] y, int64[] a, int64[] b, int64[] c) {{
        y, a, b, c = Unique<{attributes}>(x) }}""")
    values = np.array(["b", ""], object) if kind == "string" else np.array([2, -1], "f")
    agree(model, *({"x": random.choice(values, shape)} for shape in [(9, 2), (2, 9), (1, 1)]))


def test_one_hot_and_reverse_sequence(parse, agree, random):
    model = parse(
        """g (int64[T, B] x, int64 depth, int64[B] lengths) => (float[] y) {
        hot = OneHot<axis = 2>(x, depth, values)
        y = ReverseSequence(hot, lengths) }""",
        values=np.array([-1, 3], "f"),
    )
    agree(
        model,
        *(
            {
                "x": random.integers(-7, 7, (steps, batch)),
                "depth": np.array(depth),
                "lengths": random.integers(1, steps + 1, batch),
            }
            for steps, batch, depth in [(5, 3, 4), (2, 6, 7)]
        ),
    )


def test_einsum_agrees_with_numpy(parse, random):
    for _ in range(150):
        terms = [
            "".join(random.choice(list("abcD"), random.integers(4)))
            for _ in range(random.integers(1, 4))
        ]
        letters = sorted(set("".join(terms)))
        dots = "..." if random.random() < 0.3 else ""
        equation = ", ".join(dots + term for term in terms)
        if random.random() < 0.7:
            kept = random.permutation(letters)[: random.integers(len(letters) + 1)]
            equation += " -> " + dots + "".join(kept)
        axes = [(["E"] if dots else []) + list(term) for term in terms]
        ports = [
            f"float[{', '.join(f'{axis}{index}' for axis in own)}] x{index}".replace("[]", "")
            for index, own in enumerate(axes)
        ]
        names = [f"x{index}" for index in range(len(terms))]
        text = f"""g ({", ".join(ports)}) => (float[] y) {{
            y = Einsum<equation = "{equation}">({", ".join(names)}) }}"""
        model = tamis.load(parse(text).SerializeToString())
        for _ in range(2):
            sizes = {letter: random.integers(1, 4) for letter in "abcDE"}
            inputs = []
            for own in axes:
                repeated = random.choice(list("abcDE"))  # This one is broadcast.
                shape = [1 if axis == repeated else sizes[axis] for axis in own]
                inputs.append(np.asarray(random.random(shape, "f")))
            found = model.run(dict(zip(names, inputs, strict=True)))["y"]
            expected = np.einsum(equation, *inputs)
            np.testing.assert_allclose(found, expected, 1e-5, err_msg=equation, strict=True)


@pytest.mark.parametrize("equation", ["ab,bc", "abc", "a1", "ab->aa", "ab->c", "a..b", "......"])
def test_a_wrong_equation_is_an_error(parse, equation):
    model = parse(f'g (float[2, 3] x) => (float[] y) {{ y = Einsum<equation = "{equation}">(x) }}')
    with pytest.raises(tamis.Error, match=r"term|letter"):
        tamis.load(model.SerializeToString())


def test_determinants(parse, agree, random):
    model = parse("g (float[B, N, N] x) => (float[] y) { y = Det(x) }")
    swapped = np.eye(3, dtype="f")[None, [1, 0, 2]]
    agree(model, {"x": random.random((4, 6, 6), "f")}, {"x": swapped}, {"x": swapped * 0})


def test_inverses(parse, agree, random, tmp_path):
    model = parse("g (float[B, N, N] x) => (float[] y) { y = com.microsoft.Inverse(x) }")
    shuffled = (random.random((4, 6, 6), "f") + 4 * np.eye(6, dtype="f"))[:, [2, 0, 5, 1, 3, 4]]
    found = agree(model, {"x": np.eye(3, dtype="f")[None, [1, 2, 0]]}, {"x": shuffled})
    tamis.load(model.SerializeToString()).save(tmp_path / "saved")
    saved = tamis.load(tmp_path / "saved")
    np.testing.assert_array_equal(saved.run(shuffled)["y"], found["y"])
    assert not np.isfinite(saved.run(np.ones((1, 2, 2), "f"))["y"]).any()
