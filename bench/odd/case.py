from collections.abc import Callable, Mapping
from typing import NamedTuple

Files = Mapping[str, str | bytes]


class Case(NamedTuple):
    """`command` runs among the `files` of a size.

    It is the program's arguments; or `POST` and a route, which is sent the file `body`; or `python`
    and statements; or `C` and an expression for the texts to redact.
    """

    name: str
    size: int
    command: str
    files: Callable[[int], Files]
