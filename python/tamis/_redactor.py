# A str is an iterable of str too, and the first overload takes it.
# mypy: disable-error-code="overload-overlap"

import json
import os
import pathlib
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import AnyStr, Literal, NamedTuple, TypedDict, Unpack, overload

from tamis import _core
from tamis._arguments import (
    Device,
    Format,
    Names,
    Path,
    Precision,
    Settings,
    is_one,
    pass_through,
    settings_of,
    texts_of,
)
from tamis._errors import FileError, UsageError
from tamis._map import PlaceholderMap, native_map
from tamis._restore import RestoreOptions, restore_with

Offsets = Literal["codepoint", "byte", "utf16"]


class Span(NamedTuple):
    """A piece of personal data, at `text[start:end]`."""

    start: int
    end: int
    label: str
    """Such as `account_number`."""
    type: str | None
    """Such as `CREDIT_CARD`, if a rule knows it."""
    score: float


class ReadOptions(TypedDict, total=False):
    input_format: Format
    field: Names
    skip_field: Names
    context: str


class Configuration(NamedTuple):
    """All that another process needs to make the same redactor."""

    settings: tuple[tuple[str, str | bytes], ...]
    key_id: str

    def __repr__(self) -> str:
        return "<a redactor's configuration>"


class Redactor:
    """Finds and replaces personal data.

    Threads may share one: their calls release the GIL and are batched together. It works after a
    fork, and pickles as its configuration.

    Args:
        model: A folder or a hub id. By default `PF_MODEL_DIR`, or else `openai/privacy-filter`,
            which is downloaded the first time.
        precision: `balanced` by default.
        device: `cpu` by default, or `cuda`.
        threads: By default, the CPUs that the process may use.
        policy: The contents of a policy file, or its path.
        key: The secret for `hash` and `encrypt`. Or give `key_file`, or set `TAMIS_KEY`.
        raw: Only the model's own spans, with no rules and no policy.
        cache_mb: For the spans of texts seen before; 64 by default, and 0 for none.
        **settings: Keys of a policy, laid over `policy`, such as `only=["secret"]` or
            `action="mask"`. A `str` is read as the flag of that name is.
    """

    def __init__(
        self,
        model: Path | None = None,
        *,
        precision: Precision | None = None,
        device: Device | None = None,
        threads: int | None = None,
        decode_mode: Literal["viterbi", "argmax"] | None = None,
        max_batch_tokens: int | None = None,
        policy: Mapping[str, object] | Path | None = None,
        key: str | bytes | None = None,
        key_file: Path | None = None,
        raw: bool = False,
        cache_mb: float | None = None,
        **settings: object,
    ) -> None:
        if not isinstance(key, str | bytes | None):
            raise TypeError(f"key must be str or bytes, not {type(key).__name__}")
        chosen = settings_of(
            model=_from_anywhere(model) if model else None,
            precision=precision,
            device=device,
            threads=threads,
            decode_mode=decode_mode,
            max_batch_tokens=max_batch_tokens,
            key=key,
            key_file=None if key_file is None else pathlib.Path(key_file).absolute(),
            raw=raw,
            cache_mb=cache_mb,
        ) + _policy_settings(policy, settings)
        self._native = _core.Redactor.create(chosen)
        # What decides the results must not follow another process's variables.
        inherited = settings_of(
            model=_from_anywhere(os.environ.get("PF_MODEL_DIR") or "openai/privacy-filter"),
            precision=os.environ.get("PF_PRECISION") or "balanced",
            device=os.environ.get("PF_DEVICE") or "cpu",
            decode_mode=os.environ.get("PF_DECODE_MODE") or "viterbi",
        )
        given = dict(chosen)
        self._settings = (*(each for each in inherited if each[0] not in given), *chosen)

    @property
    def labels(self) -> list[str]:
        """Each label and type that a span can have."""
        return self._native.labels

    @overload
    def redact(
        self, text: AnyStr, map: PlaceholderMap | None = None, **options: Unpack[ReadOptions]
    ) -> AnyStr: ...
    @overload
    def redact(
        self,
        text: Iterable[AnyStr],
        map: PlaceholderMap | None = None,
        **options: Unpack[ReadOptions],
    ) -> list[AnyStr]: ...
    def redact(
        self, text: object, map: PlaceholderMap | None = None, **options: Unpack[ReadOptions]
    ) -> object:
        """Rewrites one text, or gives a list for any iterable of them, which is much faster.

        Args:
            text: Each is a `str`, or UTF-8 as `bytes`, and comes back as it went in.
            map: Records what each placeholder stands for, so that `restore` can undo it.
            input_format: Keeps the structure of JSON, CSV and the like.
            field: Redacts only these fields of it; `skip_field` leaves some out.
            context: What a plain text is called, such as its column's name. It helps the model.
        """
        redacted = self._native.redact(texts_of(text), native_map(map), settings_of(**options))
        return redacted[0] if is_one(text) else redacted

    @overload
    def detect(
        self,
        text: str | bytes,
        *,
        offsets: Offsets | None = None,
        **options: Unpack[ReadOptions],
    ) -> list[Span]: ...
    @overload
    def detect(
        self,
        text: Iterable[str] | Iterable[bytes],
        *,
        offsets: Offsets | None = None,
        **options: Unpack[ReadOptions],
    ) -> list[list[Span]]: ...
    def detect(
        self, text: object, *, offsets: Offsets | None = None, **options: Unpack[ReadOptions]
    ) -> object:
        """The spans of one text, or a list for each of several. Options are as for `redact`.

        Unless `offsets` names a unit, they are indices into the `str` or the `bytes`.
        """
        checked = texts_of(text)
        if offsets is None and any(isinstance(text, bytes) for text in checked):
            if any(isinstance(text, str) for text in checked):
                raise TypeError("for a mix of str and bytes, name the unit of offsets")
            offsets = "byte"
        found = self._native.detect(checked, settings_of(offsets=offsets, **options))
        spans = [[Span(*span) for span in each] for each in found]
        return spans[0] if is_one(text) else spans

    @overload
    def restore(
        self, text: AnyStr, map: PlaceholderMap | None = None, **options: Unpack[RestoreOptions]
    ) -> AnyStr: ...
    @overload
    def restore(
        self,
        text: Iterable[AnyStr],
        map: PlaceholderMap | None = None,
        **options: Unpack[RestoreOptions],
    ) -> list[AnyStr]: ...
    def restore(
        self, text: object, map: PlaceholderMap | None = None, **options: Unpack[RestoreOptions]
    ) -> object:
        """As `tamis.restore`, with this redactor's key."""
        return restore_with(self._native, text, map, options)

    def stream(
        self,
        chunks: Iterable[AnyStr],
        /,
        map: PlaceholderMap | None = None,
        *,
        follow: bool = False,
        encoding: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> Iterator[AnyStr]:
        """Redacts one document of any length, cut anywhere, and yields it as it becomes final.

        `bytes` are taken as a file holds them, so they may be gzip, UTF-16 or in `encoding`, and
        come back the same way. With `follow`, each complete line comes out at once, without
        waiting for the text after it. Other options are as for `redact`.
        """
        settings = settings_of(follow=follow, encoding=encoding, **options)
        stream = self._native.stream(native_map(map), settings)
        return pass_through(stream, chunks, takes_str=encoding is None)

    def __reduce__(self) -> tuple[object, tuple[Configuration]]:
        return rebuild, (configuration_of(self),)


def configuration_of(redactor: Redactor) -> Configuration:
    return Configuration(redactor._settings, redactor._native.key_id)


# A pool of processes unpickles its function for every task, and should load the model once.
@lru_cache(maxsize=4)
def rebuild(configuration: Configuration, threads: int | None = None) -> Redactor:
    redactor = Redactor.__new__(Redactor)
    redactor._settings = (*configuration.settings, *settings_of(threads=threads))
    redactor._native = _core.Redactor.create(redactor._settings)
    if redactor._native.key_id != configuration.key_id:
        raise UsageError("the key here is not the one that the redactor was made with")
    return redactor


def _from_anywhere(model: Path) -> Path:
    """Another process may have another working folder."""
    return pathlib.Path(model).absolute() if pathlib.Path(model).exists() else model


def _policy_settings(
    policy: Mapping[str, object] | Path | None, keys: Mapping[str, object]
) -> Settings:
    """Files are given by content, since they may change, or be missing on another machine."""
    settings: Settings = []
    if isinstance(policy, str | os.PathLike):
        settings.append(("policy", _read("policy", policy)))
    elif policy is not None:
        settings.append(("policy", _as_json(policy)))
    for name, value in keys.items():
        if name in ("policy_file", "allow_file", "deny_file"):
            for _, path in settings_of(path=value):
                settings.append(("policy", _policy_in_file(name, os.fsdecode(path))))
        elif isinstance(value, str | os.PathLike):
            settings += settings_of(**{name: value})
        elif value is not None:
            settings.append(("policy", _as_json({name: value})))
    return settings


def _policy_in_file(name: str, path: str) -> str:
    if name == "policy_file":
        return _read(name, path)
    label = "custom"
    if name == "deny_file" and "=" in path:
        label, path = path.split("=", 1)
    entries = [line for line in _read(name, path).split("\n") if line.strip()]
    return _as_json({"allow": entries} if name == "allow_file" else {"deny": {label: entries}})


def _read(name: str, path: Path) -> str:
    try:
        return pathlib.Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FileError(f"{name}: cannot read the file: {error.strerror}") from None
    except UnicodeDecodeError:
        pass  # Raised below, since this error holds the file's contents.
    raise FileError(f"{name}: the file is not UTF-8")


def _as_json(value: object) -> str:
    def plain(other: object) -> object:
        if isinstance(other, Mapping):
            return dict(other)
        if isinstance(other, Iterable):
            return list(other)
        raise TypeError(f"a policy cannot hold {type(other).__name__}")

    return json.dumps(value, default=plain)
