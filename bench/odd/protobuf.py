"""Writes messages of protobuf, and the parts of a TensorFlow graph, without their schemas."""

from collections.abc import Iterable


def varint(value: int) -> bytes:
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def node(name: str, kind: str, *inputs: str, within: int = 1, **attributes: bytes) -> bytes:
    entries = (field(5, field(1, key) + field(2, value)) for key, value in attributes.items())
    wires = (field(3, source) for source in inputs)
    return field(within, b"".join([field(1, name), field(2, kind), *wires, *entries]))


def shape_message(sizes: Iterable[int]) -> bytes:
    return b"".join(field(2, field(1, size)) for size in sizes)


def placeholder(name: str, *sizes: int) -> bytes:
    return node(name, "Placeholder", dtype=field(6, 1), shape=field(7, shape_message(sizes)))
