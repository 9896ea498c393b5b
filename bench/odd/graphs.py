"""Graphs of odd proportions, in each format. A size counts nodes, or else what the name does."""

from collections.abc import Callable, Iterable

import numpy as np
import onnx.parser

from odd.case import Case, Files
from odd.protobuf import field, node, placeholder, shape_message
from odd.tflite import TfliteFile

NODES = 5000
# An operator as ONNX names it, its result, and its operands. Those that no step makes are inputs,
# or weights if they begin with `w`. All but a concatenation are 4 by 4.
Steps = list[tuple[str, str, list[str]]]


def chain(count: int, *operators: str, second: str = "") -> Steps:
    def operands(index: int) -> list[str]:
        return [f"v{index}", second.format(index)] if second else [f"v{index}"]

    return [(operators[i % len(operators)], f"v{i + 1}", operands(i)) for i in range(count)]


def fan(count: int) -> Steps:
    return [("Add", f"v{index}", ["x", f"w{index}"]) for index in range(count)]


def joined(count: int, operator: str) -> Steps:
    return [*fan(count), (operator, "y", [f"v{index}" for index in range(count)])]


SHAPES: dict[str, Callable[[int], Steps]] = {
    "a chain": lambda count: chain(count, "Tanh", "Neg"),
    "weights": lambda count: chain(count, "MatMul", "Add", second="w{}"),
    "one product's additions": lambda count: [
        ("MatMul", "v0", ["x", "w"]),
        *chain(count, "Add", "Mul", second="w{}"),
    ],
    "transposes": lambda count: chain(count, "Transpose", "Tanh"),
    "inputs": lambda count: chain(count, "Add", second="x{}"),
    "outputs": fan,
    "a concatenation": lambda count: joined(count, "Concat"),
    "a sum": lambda count: joined(count, "Sum"),
}


def ends(steps: Steps) -> tuple[list[str], list[str], list[str]]:
    """The inputs, the weights and the outputs."""
    made = dict.fromkeys(result for _, result, _ in steps)
    read = dict.fromkeys(name for *_, operands in steps for name in operands)
    given = [name for name in read if name not in made]
    inputs = [name for name in given if name[0] != "w"]
    return inputs, [name for name in given if name[0] == "w"], [n for n in made if n not in read]


def onnx_text(
    inputs: Iterable[str], outputs: Iterable[str], body: Iterable[str], weights: Iterable[str] = ()
) -> Files:
    text = f"""<ir_version: 10, opset_import: ["" : 21]>
        g ({",".join(inputs)}) => ({",".join(outputs)}) <{",".join(weights)}>
        {{{" ".join(body)}}}"""
    return {"m.onnx": onnx.parser.parse_model(text).SerializeToString()}


def as_onnx(steps: Steps, rows: str = "4") -> Files:
    inputs, weights, outputs = ends(steps)
    attributes = {"Concat": "<axis = 0>"}
    return onnx_text(
        (f"float[{rows.format(name)}, 4] {name}" for name in inputs),
        (f"float[?, 4] {name}" for name in outputs),
        (f"{to} = {kind}{attributes.get(kind, '')}({','.join(of)})" for kind, to, of in steps),
        (f"float[4, 4] {name} = {{{i}{', 0' * 15}}}" for i, name in enumerate(weights)),
    )


def as_nnef(steps: Steps) -> Files:
    inputs, weights, outputs = ends(steps)
    forms = {"Concat": "([{}], axis = 0)", "Sum": "([{}])", "Transpose": "({}, axes = [1, 0])"}
    body = [f"{name} = external(shape = [4, 4]);" for name in inputs]
    body += [f"{w} = constant(shape = [4, 4], value = [{i}.0]);" for i, w in enumerate(weights)]
    for kind, result, operands in steps:
        name = "add_n" if kind == "Sum" else kind.lower()
        body.append(f"{result} = {name}{forms.get(kind, '({})').format(', '.join(operands))};")
    header = f"version 1.0; graph g({', '.join(inputs)}) -> ({', '.join(outputs)})"
    return {"m.nnef/graph.nnef": "\n".join([header, "{", *body, "}"])}


def as_tensorflow(steps: Steps) -> Files:
    def constant(name: str, kind: int, sizes: list[int], *words: int) -> bytes:
        data = b"".join(word.to_bytes(4, "little") for word in words)
        tensor = field(1, kind) + field(2, shape_message(sizes)) + field(4, data)
        return node(name, "Const", value=field(8, tensor))

    inputs, weights, _ = ends(steps)
    nodes = [placeholder(name, 4, 4) for name in inputs]
    nodes += [constant(w, 1, [4, 4], (1 << 30) + i, *[0] * 15) for i, w in enumerate(weights)]
    nodes += [constant("axis", 3, [], 0), constant("order", 3, [2], 1, 0)]
    names = {"Concat": "ConcatV2", "Sum": "AddN"}
    further = {"Concat": ["axis"], "Transpose": ["order"]}
    nodes += [
        node(to, names.get(kind, kind), *of, *further.get(kind, [])) for kind, to, of in steps
    ]
    return {"m.pb": b"".join(nodes)}


def as_tflite(steps: Steps) -> Files:
    inputs, weights, outputs = ends(steps)
    file = TfliteFile()
    values = {name: file.input([4, 4]) for name in inputs}
    values |= {w: file.constant(np.full((4, 4), i, "f4")) for i, w in enumerate(weights)}
    further = {"Transpose": [file.constant(np.array([1, 0], "i4"))]}
    names = {"Concat": "CONCATENATION", "MatMul": "FULLY_CONNECTED", "Sum": "ADD_N"}
    for kind, result, operands in steps:
        values[result] = file.tensor([4 * len(operands) if kind == "Concat" else 4, 4])
        given = [values[name] for name in operands] + further.get(kind, [])
        file.add(names.get(kind, kind.upper()), given, [values[result]])
    file.graph.outputs = [values[name] for name in outputs]
    return {"m.tflite": bytes(file)}


def each_shape(command: str, write: Callable[[Steps], Files]) -> list[Case]:
    def case(name: str, steps: Callable[[int], Steps]) -> Case:
        return Case(f"{command}: {name}", NODES, command, lambda count: write(steps(count)))

    return [case(*shape) for shape in SHAPES.items()]


def repeating(
    name: str, body: str, weights: str = "", shape: str = "N,4", command: str = "run"
) -> Case:
    """The body leads from `v#` to `v+`, where `#` is its number."""

    def files(count: int) -> Files:
        count //= body.count(" = ")
        steps = (body.replace("#", str(i)).replace("+", str(i + 1)) for i in range(count))
        return onnx_text([f"float[{shape}] v0"], [f"float v{count}"], steps, [weights])

    return Case(name, NODES, f"m.onnx {command}", files)


def open_sizes(name: str, steps: Callable[[int], Steps]) -> Case:
    return Case(name, NODES, "m.onnx run", lambda count: as_onnx(steps(count), "N{}"))


def parts(count: int) -> Files:
    body = ["s = SplitToSequence(x, lengths)"]
    body += [f"p{i} = Constant<value_int={i}>() y{i} = SequenceAt(s, p{i})" for i in range(count)]
    lengths = f"int64[{count}] lengths = {{{','.join('1' * count)}}}"
    return onnx_text([f"float[{count}] x"], (f"float y{i}" for i in range(count)), body, [lengths])


def editing(name: str, edit: str) -> Case:
    """A loop, each of whose turns makes the sequence `t` of `s`."""
    turn = f"""g (int64 i, bool c, seq(float[?]) s) => (bool d, seq(float[?]) t)
        {{d = Identity(c) {edit}}}"""
    body = f"""e = SequenceConstruct(x) l = Loop<body={turn}>(n, "", e)
        y = ConcatFromSequence<axis=0>(l)"""

    def files(count: int) -> Files:
        return onnx_text(
            ["float[4] x"], ["float y"], [body], [f"int64 n = {{{count}}}, int64 zero = {{0}}"]
        )

    return Case(name, NODES, "m.onnx run", files)


def script(name: str, statements: str, steps: Callable[[int], Steps]) -> Case:
    command = f"python import numpy; m = tamis.load('m.onnx'); {statements}"
    return Case(name, NODES, command, lambda count: as_onnx(steps(count)))


IS_SET = "m# = ReduceMax<keepdims=0>(v#) c# = Cast<to=9>(m#)"
BRANCHES = "then_branch=g()=>(float a#){a#=Neg(v#)}, else_branch=g()=>(float b#){b#=Abs(v#)}"
CHOSEN = "m# = ReduceMax<keepdims=0>(v#, a) c# = Cast<to=9>(m#) v+ = Compress<axis=0>(v#, c#)"
GROWN = "int64[4] p = {1,0,0,0}, int64[1] a = {1}, int64[1] b = {100}"
ARRAY = "numpy.ones((4, 4), 'f4')"
GRAPHS = [
    *each_shape("m.onnx run", as_onnx),
    *each_shape("m.nnef run", as_nnef),
    *each_shape("m.pb run", as_tensorflow),
    *each_shape("m.tflite run", as_tflite),
    *each_shape("m.onnx dump --cost --nnef-tar m.tar", as_onnx),
    repeating("Views", "v+ = Reshape(v#, s)", "int64[2] s = {-1, 4}"),
    repeating("Shapes read", "s# = Shape(v#) t# = Neg(v#) v+ = Reshape(t#, s#)"),
    repeating("Padded and cut", "t# = Pad(v#, p) v+ = Slice(t#, a, b)", GROWN),
    repeating("Sizes from data", CHOSEN, "int64[1] a = {1}"),
    repeating("Sizes from data, compared", CHOSEN, "int64[1] a = {1}", command="compare"),
    repeating("Scales", "v+ = Mul(v#, s)", "float s = {1}"),
    repeating("Convolutions", "t# = Conv(v#, w) v+ = Relu(t#)", "float[1,1,1] w = {1}", "N,1,T"),
    repeating(
        "Convolutions, pulsed",
        "t# = Conv(v#, w) v+ = Relu(t#)",
        "float[1,1,1] w = {1}",
        "1,1,T",
        "run --pulse T=4",
    ),
    repeating("Diamonds", "a# = Tanh(v#) b# = Mul(v#, v#) v+ = Add(a#, b#)"),
    repeating("Branches", f"{IS_SET} v+ = If<{BRANCHES}>(c#)"),
    repeating("Codes", "q# = QuantizeLinear(v#, s) v+ = DequantizeLinear(q#, s)", "float s = {1}"),
    repeating(
        "Attention", "k# = Transpose(v#) l# = MatMul(v#, k#) p# = Softmax(l#) v+ = MatMul(p#, v#)"
    ),
    open_sizes("Symbols, broadcast", SHAPES["inputs"]),
    open_sizes("Symbols, summed", lambda n: [("Concat", "y", [f"x{i}" for i in range(n)])]),
    open_sizes("Symbols, summed in turn", lambda n: chain(n, "Concat", second="x{}")),
    Case("Parts of a split", NODES, "m.onnx run", parts),
    editing("Turns that append", "t = SequenceInsert(s, x)"),
    editing("Turns that read and prepend", "a = SequenceAt(s, i) t = SequenceInsert(s, a, zero)"),
    script(
        "Inputs by name",
        f"m.run({{p.name: {ARRAY} for p in m.inputs}}, m.outputs[0].name)",
        SHAPES["inputs"],
    ),
    script("Outputs by name", f"m.run({ARRAY}, [p.name for p in m.outputs])", fan),
]
