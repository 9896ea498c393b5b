import os
import pathlib
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tamis import _core
from tamis._arguments import Device, Names, Path, Precision, settings_of
from tamis._errors import UsageError
from tamis._tensors import as_array, from_tensor, plain_arrays, to_destination, to_tensor

Inputs: TypeAlias = Mapping[str, Any] | Sequence[Any] | ArrayLike
Destinations: TypeAlias = Mapping[str, NDArray[Any]]
_Bindings: TypeAlias = list[tuple[str, _core.Tensor | None]]
_Described: TypeAlias = Iterable[tuple[str, str, tuple[int | str, ...], int, int]]
_Settings: TypeAlias = tuple[tuple[str, str | bytes], ...]


class Port(NamedTuple):
    """An input or an output of a model."""

    name: str
    type: str | None
    """Such as `f32`. It and the shape are None if only a run can tell."""
    shape: tuple[int | str, ...] | None
    """A size that depends on symbols is an expression, such as `2*S+1`."""


class Timing(NamedTuple):
    """How an input or an output of a pulsed model streams."""

    axis: int
    delay: int
    """How many of its own frames an output holds back until the stream ends."""


class Model:
    """A compiled model, as `tamis.load` gives it.

    Threads may run it at once, without the GIL. It works after a fork, and pickles as what it was
    loaded from.
    """

    def __init__(self, source: bytes, is_path: bool, loading: _Settings, compiling: _Settings):
        self._arguments = (source, is_path, loading, compiling)
        self._loaded = loaded = _core.Model.load(source, is_path, loading)
        self._plan = loaded.compile(compiling)
        self._input_types = {name: kind for name, kind, *_ in loaded.inputs()}
        self.inputs = _ports(loaded.inputs())
        self.outputs = _ports(loaded.outputs())
        self._arrays = plain_arrays(
            self._input_types.values(), [(name, kind) for name, kind, *_ in loaded.outputs()]
        )
        self.input_timing = _timings(loaded.inputs())
        self.output_timing = _timings(loaded.outputs())
        """By name, for the ports of a model with a `pulse` that have a time axis."""
        self.class_names = loaded.class_names()
        """For a classifier's checkpoint, the name of each column of its output."""

    def run(
        self, inputs: Inputs, outputs: Names | None = None, *, out: Destinations | None = None
    ) -> dict[str, Any]:
        """Runs one pass, and gives the outputs by name. Contiguous arrays are not copied.

        Args:
            inputs: A mapping by name, a list or a tuple by position, or one array. A sequence is a
                list, a map is a dict, and an absent optional is None.
            outputs: The names of those that are wanted; by default all.
            out: Arrays of your own, by output name, to be written instead of new ones.
        """
        if self._arrays and outputs is None and out is None:
            results = self._arrays.run(self._plan, inputs)
            if results is not None:
                return results
        wanted = self._bind_outputs(outputs, out)
        return _by_name(wanted, self._plan.run(self._bind_inputs(inputs), wanted), out)

    def start(self) -> "State":
        """Begins a sequence that is given in chunks."""
        return State(self, self._plan.start())

    def stream(self, chunks: Iterable[Inputs]) -> Iterator[dict[str, Any]]:
        """Gives the outputs of each chunk as it comes, and then the frames that were held back."""
        if not self.input_timing:
            raise UsageError("the model has no time axis: load it with a pulse")
        state = self.start()
        latest: Any = None
        for latest in chunks:
            yield state.run(latest)
        if latest is None:
            return
        if not isinstance(latest, Mapping):
            values = latest if isinstance(latest, list | tuple) else [latest]
            latest = dict(zip(self._input_types, values, strict=False))
        nothing = {
            name: np.take(as_array(latest[name], self._input_types[name]), [], timing.axis)
            for name, timing in self.input_timing.items()
        }
        yield state.run({**latest, **nothing}, last=True)

    def save(self, path: Path) -> None:
        """Saves it as NNEF, whole or not at all.

        Args:
            path: A name that ends in `.tar`, `.tgz` or `.tar.gz`, or else a new or empty folder.
        """
        self._loaded.save(os.fsencode(path))

    def _bind_inputs(self, inputs: Inputs) -> _Bindings:
        types = self._input_types
        if isinstance(inputs, dict | Mapping):
            return [(name, to_tensor(value, types.get(name, ""))) for name, value in inputs.items()]
        kinds = iter(types.values())
        values = inputs if isinstance(inputs, list | tuple) else [inputs]
        return [("", to_tensor(value, next(kinds, ""))) for value in values]

    def _bind_outputs(self, outputs: Names | None, out: Destinations | None) -> _Bindings:
        if outputs is None:
            outputs = [port.name for port in self.outputs]
        wanted: dict[str, _core.Tensor | None]
        wanted = dict.fromkeys([outputs] if isinstance(outputs, str) else outputs)
        if out:
            wanted |= {name: to_destination(array) for name, array in out.items()}
        return list(wanted.items())

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return _reload, self._arguments


class State:
    """All that one sequence carries from a pass to the next."""

    def __init__(self, model: Model, native: _core.State) -> None:
        self._model = model
        self._native = native
        self._lock = threading.Lock()

    def run(
        self,
        inputs: Inputs,
        outputs: Names | None = None,
        *,
        out: Destinations | None = None,
        last: bool = False,
    ) -> dict[str, Any]:
        """As `Model.run`, on the next chunk. A model that looks ahead holds rows until `last`."""
        if self._model._arrays and outputs is None and out is None:
            with self._lock:
                if (results := self._model._arrays.advance(self._native, inputs, last)) is not None:
                    return results
        given, wanted = self._model._bind_inputs(inputs), self._model._bind_outputs(outputs, out)
        with self._lock:
            return _by_name(wanted, self._native.run(given, wanted, last), out)

    def copy(self) -> Self:
        """A fork, which goes on by itself."""
        with self._lock:
            return type(self)(self._model, self._native.copy())

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()


def load(
    source: Path | bytes,
    *,
    inputs: Names | Mapping[str, str] | None = None,
    symbols: Mapping[str, int] | None = None,
    assertions: Names | None = None,
    input_nodes: Names | None = None,
    output_nodes: Names | None = None,
    pulse: int | str | None = None,
    config: str | bytes | None = None,
    precision: Precision | None = None,
    device: Device | None = None,
    bf16: bool = False,
    threads: int | None = None,
) -> Model:
    """Loads and compiles a model.

    Args:
        source: A model's file or its `bytes`, a checkpoint's folder, or a hub id.
        inputs: Their shapes and types, in order or by name, such as `"1,3,S,S,f32"`.
        symbols: Fixed values for them, such as `{"S": 224}`.
        assertions: What holds for the rest, such as `"S>=32"`.
        input_nodes: Names of values or nodes to take the place of the model's own inputs.
        output_nodes: The same for its outputs.
        pulse: Makes it take a stream in chunks, such as `8`, or `"T=8"` to name the time.
        config: The text of a checkpoint's `config.json`, if `source` is its safetensors' bytes.
        precision: `exact` by default.
        bf16: Lets products round their operands to bf16, on a CPU that multiplies those.
        device: `cpu` by default, or `cuda`.
        threads: By default, the CPUs that the process may use.
    """
    if isinstance(inputs, Mapping):
        inputs = [f"{name}:{fact}" for name, fact in inputs.items()]
    loading = settings_of(
        input=inputs,
        set=[f"{name}={value}" for name, value in (symbols or {}).items()],
        input_node=input_nodes,
        output_node=output_nodes,
        pulse=pulse,
        config=config,
        **{"assert": assertions},
    )
    is_path = not isinstance(source, bytes)
    if not isinstance(source, bytes):
        # Another process may have another working folder.
        path = pathlib.Path(source)
        source = os.fsencode(path.absolute() if source and path.exists() else source)
    compiling = settings_of(precision=precision, device=device, bf16=bf16, threads=threads)
    return Model(source, is_path, tuple(loading), tuple(compiling))


# A pool of processes unpickles its function for every task, and should compile the model once.
@lru_cache(maxsize=4)
def _reload(*arguments: Any) -> Model:
    return Model(*arguments)


def _ports(ports: _Described) -> list[Port]:
    return [Port(name, kind or None, shape if kind else None) for name, kind, shape, *_ in ports]


def _timings(ports: _Described) -> dict[str, Timing]:
    return {name: Timing(axis, delay) for name, _, _, axis, delay in ports if axis >= 0}


def _by_name(
    wanted: _Bindings, results: list[_core.Tensor], out: Destinations | None
) -> dict[str, Any]:
    return {
        name: out[name] if out and name in out else from_tensor(result)
        for (name, _), result in zip(wanted, results, strict=False)
    }
