"""Fixtures, and LiteRT as an oracle."""

import os
from pathlib import Path

import numpy as np
import tamis
from ai_edge_litert.interpreter import Interpreter, OpResolverType

FIXTURES = Path(__file__).parents[2] / "fixtures"
CASES = {path.stem: np.load(path) for path in sorted(FIXTURES.glob("tensorflow_cases/*.npz"))}
KERAS_MODELS = sorted(Path(os.environ.get("TAMIS_KERAS_MODELS", "none")).glob("*.pb"))


def cases_in(*forms):
    return [(name, form) for name, case in CASES.items() for form in forms if form in case]


def turns_of(name):
    """Each is the inputs, and TensorFlow's outputs."""
    case = CASES[name]

    def side(prefix):
        return [case[key] for key in case if key.startswith(prefix)]

    turns = [(side(f"{turn}/inputs/"), side(f"{turn}/outputs/")) for turn in (0, 1)]
    return [turn for turn in turns if turn[0]]


def run(model, inputs):
    return list(model.run(list(inputs)).values())


def assert_close(found, expected, tolerance=2e-5, steps=0):
    """Floats within a share of the tensor's largest, and integers within so many steps."""
    kinds = [[(each.dtype, each.shape) for each in side] for side in (found, expected)]
    assert kinds[0] == kinds[1], kinds
    errors = {}
    for place, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        is_float = ours.dtype.kind == "f"
        limit = tolerance * np.abs(theirs).max(initial=0) if is_float else steps
        error = np.abs(ours.astype(float) - theirs).max(initial=0)
        if not error <= limit:
            errors[place] = (float(error), float(np.mean(ours != theirs)))
    assert not errors, f"by output, the largest error and the share that differs: {errors}"


class Oracle:
    """LiteRT's reference kernels."""

    def __init__(self, content, kernels="BUILTIN_REF"):
        self.interpreter = Interpreter(
            model_content=content, experimental_op_resolver_type=OpResolverType[kernels]
        )
        self.ports = self.interpreter.get_input_details()

    def random_inputs(self, seed):
        random = np.random.default_rng(seed)
        return self.coded(
            random.normal(size=port["shape"])
            if port["dtype"] == np.float32
            else random.integers(0, 256, port["shape"]).astype(port["dtype"])
            for port in self.ports
        )

    def coded(self, inputs):
        def code(values, port):
            scale, zero = port["quantization"]
            if scale and values.dtype.kind == "f":
                limits = np.iinfo(port["dtype"])
                values = np.clip(np.round(values / scale) + zero, limits.min, limits.max)
            return values.astype(port["dtype"])

        return [code(values, port) for values, port in zip(inputs, self.ports, strict=True)]

    def run(self, inputs):
        for values, port in zip(inputs, self.ports, strict=True):
            self.interpreter.resize_tensor_input(port["index"], values.shape)
        self.interpreter.allocate_tensors()
        self.interpreter.reset_all_variables()
        for values, port in zip(inputs, self.ports, strict=True):
            self.interpreter.set_tensor(port["index"], values)
        self.interpreter.invoke()
        outputs = self.interpreter.get_output_details()
        return [self.interpreter.get_tensor(port["index"]) for port in outputs]


def assert_as_litert(content, seeds=3, kernels="BUILTIN_REF", **limits):
    model, oracle = tamis.load(content), Oracle(content, kernels)
    for inputs in map(oracle.random_inputs, range(seeds)):
        assert_close(run(model, inputs), oracle.run(inputs), **limits)
