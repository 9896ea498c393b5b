"""Turns Python's arguments into the library's settings and texts."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import AnyStr, Literal, TypeAlias, cast

from tamis import _core

Path: TypeAlias = str | os.PathLike[str]
Device: TypeAlias = Literal["cpu", "cuda"]
Precision: TypeAlias = Literal["exact", "balanced", "fast"]
Format: TypeAlias = Literal["text", "json", "jsonl", "csv", "tsv", "chat"]
Names: TypeAlias = str | Iterable[str]
Settings: TypeAlias = list[tuple[str, str | bytes]]


def settings_of(**values: object) -> Settings:
    """One for each value that is not None, and for each item of a list."""
    settings: Settings = []
    for name, value in values.items():
        if isinstance(value, str | bytes):
            settings.append((name, value))
        elif isinstance(value, os.PathLike):
            settings.append((name, os.fsencode(value)))
        elif isinstance(value, Iterable):
            for item in value:
                settings += settings_of(**{name: item})
        elif value is not None:
            settings.append((name, str(value)))
    return settings


def is_one(texts: object) -> bool:
    return isinstance(texts, str | bytes)


def _iterate(texts: object) -> Iterable[object]:
    # A mapping or a table would give its keys, and a buffer its numbers.
    is_misleading = isinstance(texts, Mapping | bytearray | memoryview)
    if is_misleading or not isinstance(texts, Iterable) or getattr(texts, "ndim", 1) != 1:
        kind = type(texts).__name__
        raise TypeError(f"expected str, bytes or a flat iterable of them, not {kind}")
    return texts


def texts_of(texts: object) -> tuple[str | bytes, ...]:
    if isinstance(texts, str | bytes):
        return (texts,)
    checked = []
    for index, text in enumerate(_iterate(texts)):
        if not isinstance(text, str | bytes):
            raise TypeError(f"item {index} is {type(text).__name__}, not str or bytes")
        checked.append(text)
    return tuple(checked)


def pass_through(
    stream: _core.Stream, chunks: Iterable[AnyStr], takes_str: bool = True
) -> Iterator[AnyStr]:
    """The stream's output for the chunks, as it comes."""
    last = None
    for chunk in [chunks] if is_one(chunks) else _iterate(chunks):
        if not is_one(chunk):
            raise TypeError(f"a chunk is {type(chunk).__name__}, not str or bytes")
        if isinstance(chunk, str) and not takes_str:
            raise TypeError("encoding is for bytes: a str is already decoded")
        if last is not None and isinstance(chunk, str) != isinstance(last, str):
            raise TypeError("the chunks must be all str or all bytes")
        last = cast(AnyStr, chunk)
        if output := stream.write(last):
            yield output
    if last is not None and (output := stream.finish(last)):
        yield output
