"""Calls the shared library as a C program does."""

import ctypes
from collections.abc import Callable

from common import ROOT


class Text(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t))


def call_of_c_api(texts: list[str]) -> Callable[[], None]:
    """`tamis_redact` of the shared library, on arguments that are made beforehand."""
    library = ctypes.CDLL(f"{ROOT}/build/release/lib/libtamis.so")
    options, redactor, results = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    assert library.tamis_options_create(ctypes.byref(options)) == 0
    assert library.tamis_options_add(options, b"cache_mb", b"0") == 0
    assert library.tamis_redactor_create(options, ctypes.byref(redactor)) == 0
    array = (Text * len(texts))(*(Text(text, len(text)) for text in map(str.encode, texts)))
    count = ctypes.c_size_t(len(texts))

    def call() -> None:
        assert library.tamis_redact(redactor, array, count, None, None, ctypes.byref(results)) == 0
        library.tamis_results_free(results)

    return call
