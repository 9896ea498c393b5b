"""The service's limits in docs/limits.md, each reached and passed under caps on memory and time."""

import resource

import pytest
from tiny_redactor import write_redactor

MIB = 1 << 20


@pytest.fixture
def capped(start_server, tmp_path):
    model = write_redactor(tmp_path / "model")
    server = start_server("--model", model, "--threads=1", env={"TAMIS_CACHE_DIR": str(tmp_path)})
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, [1024 * MIB] * 2)
    resource.prlimit(server.process.pid, resource.RLIMIT_CPU, [30] * 2)
    return server


def body(size):
    return "/v1/detect", b'{"text": "a"}'.ljust(size)


def texts(size):
    return "/v1/detect", {"texts": ["a"] * size}


def named_fields(size):
    names = [f"k{number}" for number in range(size)]
    return "/v1/anonymize", {"json": dict.fromkeys(names, "a"), "field": names}


def patterns(size):
    return "/v1/detect", {"text": "a", "patterns": [f"a{number}" for number in range(size)]}


def presidio_texts(size):
    return "/analyze", {"text": ["a"] * size, "language": "en"}


def anonymizing(results, kind="A", operator=None):
    found = [{"entity_type": kind, "start": n, "end": n + 1, "score": 1} for n in range(results)]
    operators = {"DEFAULT": operator or {"type": "redact"}}
    return "/anonymize", {
        "text": "a" * results,
        "analyzer_results": found,
        "anonymizers": operators,
    }


def entity_name(size):
    return anonymizing(1, "A" * size)


def salt(size):
    return anonymizing(1, operator={"type": "hash", "salt": "s" * size})


@pytest.mark.parametrize(
    ("make", "most"),
    [
        (body, 32 * MIB),
        (texts, 100_000),
        (named_fields, 1000),
        (patterns, 100),
        (presidio_texts, 100_000),
        (anonymizing, 100_000),
        (entity_name, 256),
        (salt, 4096),
    ],
)
def test_a_limit_can_be_reached_but_not_passed(capped, make, most):
    capped.post(*make(most))
    reply = capped.request("POST", *make(most + 1))
    assert reply.status in (400, 413, 422)
    assert str(most) in reply.json["error"]


def test_the_size_of_a_header(capped):
    assert capped.get("/health", headers={"Padding": "a" * 32_000}).status == 200
    assert capped.get("/health", headers={"Padding": "a" * (32 << 10)}).status == 431
