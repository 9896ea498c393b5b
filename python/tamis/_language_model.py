# A str is a sequence of str too, and the first overload takes it.
# mypy: disable-error-code="overload-overlap"

import os
import threading
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal, Unpack, overload

from tamis import _core
from tamis._arguments import Device, Path, Precision, settings_of
from tamis._errors import UsageError
from tamis._generation import (
    Completion,
    GenerateOptions,
    Messages,
    Prompt,
    completion_of,
    ids_of,
    is_batch,
    native_prompt,
    parts_of,
)

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class TextState:
    """A text that a model has read, and can go on from. A call that fails leaves it as it was."""

    def __init__(self, model: _core.LanguageModel, native: _core.TextState) -> None:
        self._model = model
        self._native = native
        self._lock = threading.Lock()

    @property
    def tokens(self) -> list[int]:
        with self._lock:
            return self._native.tokens()

    @property
    def text(self) -> str:
        """Without special tokens."""
        return self._model.detokenize(self.tokens)

    def __len__(self) -> int:
        return len(self.tokens)

    def append(self, prompt: Prompt, *, special_tokens: bool = True) -> None:
        """Reads a text, which is tokenized by itself, or ids; or if it is empty, messages."""
        with self._lock:
            self._native.append(native_prompt(prompt), settings_of(special_tokens=special_tokens))

    def step(self, **options: Unpack[GenerateOptions]) -> int | None:
        """Appends one token and returns it, unless the model ends the text."""
        with self._lock:
            return self._native.step(settings_of(**options))

    def generate(self, **options: Unpack[GenerateOptions]) -> Completion:
        """Appends a whole completion."""
        with self._lock:
            return completion_of(self._native.generate(settings_of(**options)))

    def logits(self) -> "NDArray[np.float32]":
        """Of the next token."""
        import numpy as np

        with self._lock:
            return np.frombuffer(self._native.logits(), np.float32).copy()

    def truncate(self, size: int) -> None:
        """Keeps the first `size` tokens."""
        if size < 0:
            raise UsageError("the size must not be negative")
        with self._lock:
            self._native.truncate(size)

    def fork(self) -> "TextState":
        """A copy, which shares what was computed."""
        with self._lock:
            return TextState(self._model, self._native.fork())

    __copy__ = fork

    def save(self) -> bytes:
        """For `LanguageModel.resume`. The bytes hold the text: keep them as private as that."""
        with self._lock:
            return self._native.save()


class TextStream(Iterator[str]):
    """Pieces of text as they come. Nothing is computed until the next one is asked for."""

    def __init__(self, native: _core.Generation) -> None:
        self._native = native
        self._lock = threading.Lock()

    def __next__(self) -> str:
        with self._lock:
            while not self._native.is_done:
                if piece := self._native.step():
                    return piece
        raise StopIteration

    @property
    def completion(self) -> Completion:
        """All that has come so far."""
        with self._lock:
            return completion_of(self._native)


class LanguageModel:
    """Generates text.

    Threads may share one: their calls release the GIL and are batched together. They also share
    its cache of prompts, so a reply's speed tells whether its prompt's start was seen before.

    Args:
        model: A folder, a GGUF, ONNX or NNEF file, a hub id, or `owner/name/file.gguf`.
        draft: What guesses ahead: `none`, `ngram` (the default), or a smaller model.
        bits: Quantises the weights as they are loaded.
        device: `cpu` by default, or `cuda`.
        threads: By default, the CPUs that the process may use.
        cache_mb: For what was computed of recent prompts; 1024 by default, and 0 for none.
    """

    def __init__(
        self,
        model: Path,
        *,
        draft: Path | None = None,
        bits: Literal[4, 8] | None = None,
        precision: Precision | None = None,
        device: Device | None = None,
        threads: int | None = None,
        max_batch_tokens: int | None = None,
        cache_mb: float | None = None,
    ) -> None:
        settings = settings_of(
            draft=draft,
            bits=bits,
            precision=precision,
            device=device,
            threads=threads,
            max_batch_tokens=max_batch_tokens,
            cache_mb=cache_mb,
        )
        self._native = _core.LanguageModel.create(os.fsencode(model), settings)

    @property
    def context_length(self) -> int:
        """The most tokens of a prompt and its completion together."""
        return self._native.context_length

    @property
    def vocabulary_size(self) -> int:
        return self._native.vocabulary_size

    @overload
    def generate(self, prompt: Prompt, **options: Unpack[GenerateOptions]) -> Completion: ...
    @overload
    def generate(
        self, prompt: Iterable[Prompt], **options: Unpack[GenerateOptions]
    ) -> list[Completion]: ...
    def generate(self, prompt: object, **options: Unpack[GenerateOptions]) -> object:
        """Continues a text or ids, or replies to messages; or a list of those, in shared passes."""
        parts = parts_of(prompt)
        prompts = [native_prompt(each) for each in (parts if is_batch(parts) else [parts])]
        generation = self._native.start(prompts, settings_of(**options))
        generation.finish()
        completions = [completion_of(generation, index) for index in range(len(prompts))]
        return completions if is_batch(parts) else completions[0]

    def chat(self, messages: str | Messages, **options: Unpack[GenerateOptions]) -> Completion:
        """The assistant's next message. A `str` is one message from the user."""
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        prompt = native_prompt(messages)
        if not isinstance(prompt, tuple):
            raise UsageError("expected a str, or at least one message")
        generation = self._native.start([prompt], settings_of(**options))
        generation.finish()
        return completion_of(generation)

    def stream(self, prompt: Prompt, **options: Unpack[GenerateOptions]) -> TextStream:
        """As `generate`, in pieces that never split a character."""
        return TextStream(self._native.start([native_prompt(prompt)], settings_of(**options)))

    def tokenize(
        self, prompt: str | Messages, *, special_tokens: bool = True, thinking: bool | None = None
    ) -> list[int]:
        """The ids that the model would read."""
        settings = settings_of(special_tokens=special_tokens, thinking=thinking)
        return self._native.tokenize(native_prompt(prompt), settings)

    def detokenize(self, tokens: Iterable[int]) -> str:
        """Their text, without special tokens."""
        return self._native.detokenize(ids_of(tokens))

    def state(self, prompt: Prompt | None = None) -> TextState:
        """A text to build up step by step, which begins with `prompt`."""
        state = TextState(self._native, self._native.state())
        if prompt is not None:
            state.append(prompt)
        return state

    def resume(self, saved: bytes | bytearray | memoryview) -> TextState:
        """From what `TextState.save` gave, for this model."""
        if not isinstance(saved, bytes):
            saved = memoryview(saved).tobytes()
        return TextState(self._native, self._native.resume(saved))
