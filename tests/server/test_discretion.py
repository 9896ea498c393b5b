"""A marker in users' text reaches no log, metric, error or file, through any interface."""

import gzip
import json
import socket

import numpy as np
import tamis as package
from onnx import parser
from tiny_language_models import oracle, write_checkpoint
from tiny_redactor import write_redactor

MARKER = "Zanzibarqx"
TEXT = f"Mail {MARKER} at {MARKER}@mail.example"
MAP = {"format": "tamis-map", "version": 1, "entries": [{"placeholder": "<A_1>", "text": TEXT}]}
MESSAGES = [
    {"role": "user", "content": [{"type": "text", "text": TEXT}]},
    {"role": "assistant", "content": TEXT},
]
RESULT = {"entity_type": "PERSON", "start": 0, "end": 4, "score": 1}
FORMATS = ["text", "json", "jsonl", "csv", "tsv", "chat"]
DOCUMENTS = [
    each.replace("#", MARKER).encode("latin-1")
    for each in (
        *('{"#": "#"}', '{"#": #}', '{"#": "#\\x"}', '{"#": "#', "#{", '{"#" "#"}', '{"#": "#\n"}'),
        *('{"text": ["#"]}', '{"#": 1#}', '{"#":' * 1001, '{"text": "#", "spans": {"#": "#"}}'),
        *('{"messages": [{"#": "#", "role": "#"}]}', '{"messages": "#"}', '[{"type": "#"}]'),
        *(
            '#,#\n#,"#',
            '#,#\n"#\n"#,#',
            '#\t#\n"#"=#',
            "%PDF-#",
            "\xff\xfe#\x00\xd8#!",
            "\x1f\x8b#",
        ),
        *("<#:e1:#> <A:e1:#>", '{"format": "tamis-map", "version": 1}\n{"#": "#"}\n'),
    )
] + [gzip.compress(TEXT.encode(), 0)[:-9], TEXT.encode("utf-16-le")]
REQUESTS = [
    ("/v1/anonymize", {"texts": [TEXT], "map": MAP}),
    ("/v1/detect", {"json": {MARKER: TEXT}}),
    ("/v1/anonymize", {"messages": MESSAGES}),
    ("/v1/restore", {"text": TEXT, "map": MAP}),
    ("/analyze", {"text": TEXT, "language": "en", "context": [TEXT], "allow_list": [TEXT]}),
    ("/anonymize", {"text": TEXT, "analyzer_results": [RESULT]}),
    (
        "/deanonymize",
        {
            "text": TEXT,
            "anonymizer_results": [RESULT | {"end": 16}],
            "deanonymizers": {"DEFAULT": {"type": "decrypt", "key": "k" * 16}},
        },
    ),
]
PROMPTS = [
    ("/v1/completions", {"prompt": [TEXT], "stop": [TEXT], "user": TEXT, "max_tokens": 1}),
    ("/v1/chat/completions", {"messages": MESSAGES, "max_tokens": 1}),
]


def spoiled(value):
    """With users' text in each wrong place in turn, as a value, as a key and within a list."""
    yield from (TEXT, [TEXT], {TEXT: TEXT})
    if isinstance(value, dict):
        yield value | {TEXT: TEXT}
        for key, member in value.items():
            yield from (value | {key: other} for other in spoiled(member))
    elif isinstance(value, list):
        for place, item in enumerate(value):
            yield from ([*value[:place], other, *value[place + 1 :]] for other in spoiled(item))


def from_the_command(tamis):
    folder = tamis.folder / "in"
    folder.mkdir()
    for number, content in enumerate(DOCUMENTS):
        (folder / str(number)).write_bytes(content)

    def errors_of(*arguments):
        return tamis.start(*arguments).communicate(timeout=60)[1].decode(errors="replace")

    for name in FORMATS:
        yield errors_of("detect", "-f", "in", "--input-format", name, "--stats")
        yield errors_of("redact", "-f", *folder.iterdir(), "--input-format", name, "--field=x")
    yield errors_of("detect", "-f", "in", "--jsonl")
    yield errors_of("restore", "-f", *folder.iterdir())
    for path in folder.iterdir():
        yield errors_of("restore", "--map", path, "<A_1>")
        yield errors_of("eval", path)
    for command in (["redact"], ["restore"], ["generate", "--model=language"], []):
        for words in ([TEXT], TEXT.split(), [f"-{TEXT}"], [f"--{TEXT}"], [TEXT * 200]):
            yield errors_of(*command, *words)


def from_a_service(server, requests):
    def said(reply):
        return f"{reply.headers}{reply.body if reply.status != 200 else ''}"

    headers = dict.fromkeys(["User-Agent", "X-Request-Id", "Cookie", "Referer", MARKER], TEXT)
    for path, body in requests:
        assert server.request("POST", path, body, headers).status == 200 or path == "/deanonymize"
        whole = json.dumps(body).encode()
        # A key of one word would be the name of an option, which an error gives back.
        others = [each.replace(MARKER.encode(), TEXT.encode()) for each in DOCUMENTS]
        for other in [*spoiled(body), *others, whole[:-9], whole + TEXT.encode()]:
            yield said(server.request("POST", path, other))
    for name in FORMATS:
        for content in DOCUMENTS:
            yield said(server.request("POST", f"/v1/stream?input_format={name}", content))
    for target in ("/#?#", "/v1/models/#", "/v1/stream?#+Smith", "/v1/stream?text=#", "/health?#"):
        for method in ("GET", "POST", MARKER.upper()):
            yield said(server.request(method, target.replace("#", MARKER)))
    for header in (
        "Origin",
        "Host",
        "Authorization",
        "Content-Encoding",
        "Content-Length",
        "Expect",
    ):
        yield said(server.request("POST", requests[0][0], b"", {header: MARKER}))
    chunked = f"POST {requests[0][0]} HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n"
    for broken in (TEXT, f"GET / HTTP/1.1\r\n{TEXT}", f"{chunked}\r\n{TEXT}"):
        with socket.create_connection(("127.0.0.1", server.port), 60) as connection:
            connection.sendall(f"{broken}\r\n\r\n".encode())
            yield connection.recv(1 << 16).decode()
    yield server.get("/metrics").body.decode()
    assert server.stop() == 0
    yield from server.log


def from_the_library(folder):
    """Python's messages are those of the C API, but for its own checks of types."""

    def raised_by(function, *arguments, **options):
        try:
            function(*arguments, **options)
        except (package.Error, TypeError, ValueError) as error:
            while error:
                yield repr(error)
                error = error.__cause__ or error.__context__

    redactor = package.Redactor(model=folder / "model", threads=1)
    for content in [*DOCUMENTS, *spoiled([TEXT]), f"{TEXT}\ud800", [TEXT, 1], {TEXT}]:
        for name in FORMATS:
            yield from raised_by(redactor.redact, content, input_format=name)
        yield from raised_by(redactor.detect, content)
        yield from raised_by(lambda piece: list(redactor.stream([piece])), content)
        yield from raised_by(package.restore, content, package.PlaceholderMap())
    for content in [*DOCUMENTS, *map(json.dumps, spoiled(MAP))]:
        yield from raised_by(package.PlaceholderMap.from_json, content)
    yield repr([redactor, package.PlaceholderMap.from_json(json.dumps(MAP))])

    language = package.LanguageModel(folder / "language", threads=1)
    for prompt in [*spoiled([{"role": "user", "content": TEXT}]), TEXT * 200, f"{TEXT}\ud800"]:
        for function in (language.generate, language.chat):
            yield from raised_by(function, prompt, max_tokens=1)

    header = '<ir_version: 10, opset_import: ["": 21]>'
    cast = parser.parse_model(header + "g (string[1] x) => (float[1] y) { y = Cast<to=1>(x) }")
    model = package.load(cast.SerializeToString(), threads=1)
    for values in ([TEXT], [TEXT, TEXT], [f"{TEXT}\ud800"]):
        yield from raised_by(model.run, np.array(values))


def test_users_text_reaches_no_log_metric_error_or_file(tamis, start_server, tmp_path, monkeypatch):
    kept = tmp_path / "kept"
    kept.mkdir()
    variables = {
        **dict.fromkeys(["TAMIS_CACHE_DIR", "HOME", "TMPDIR", "XDG_CACHE_HOME"], str(kept)),
        "PF_MODEL_DIR": str(write_redactor(tmp_path / "model")),
        "PF_THREADS": "1",
        "TAMIS_KEY": "0123456789abcdef" * 4,
    }
    tamis.environment |= variables
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    language = write_checkpoint(tmp_path / "language")

    for said in map(
        list,
        (
            from_the_command(tamis),
            from_a_service(start_server("--model", tmp_path / "model"), REQUESTS),
            from_a_service(start_server("--model", language), PROMPTS),
            from_the_library(tmp_path),
        ),
    ):
        assert len(set(said)) > 20
        assert [each for each in said if MARKER.lower() in each.lower()] == []

    files = [path.read_bytes() for path in kept.rglob("*") if path.is_file()]
    assert files
    for trace in (MARKER.encode(), np.int32(oracle().encode(TEXT).ids).tobytes()):
        assert not any(trace in content for content in files)


def test_the_real_models_service_refuses_without_repeating_the_text(start_server):
    server = start_server()
    text = f"Mail {MARKER} Smith at {MARKER}@mail.example"
    server.post("/v1/anonymize", {"text": text, "deny": {MARKER: [MARKER]}, "reversible": True})
    server.post("/v1/detect", {"json": {MARKER: text}}, headers={"X-Request-Id": MARKER})
    server.request("POST", "/v1/stream", text.encode(), {"User-Agent": MARKER})
    refusals = [
        server.request(MARKER.upper(), "/v1/detect"),
        server.get(f"/{MARKER}?{MARKER}"),
        server.request("POST", f"/v1/stream?{MARKER}+Smith", b""),
        server.request(
            "POST", "/v1/stream?input_format=json", f'{{"{MARKER}": {MARKER}}}'.encode()
        ),
        server.request("POST", "/v1/detect", {"text": text}, {"Origin": MARKER}),
    ]
    for body in (
        text.encode(),
        f'{{"text": "{text}'.encode(),
        f'{{"text": "{MARKER}\\x"}}'.encode(),
        {"text": [text]},
        {"text": text, text: 1},
        {"text": text, "action": text},
        {"text": text, "pattern": "("},
        {"text": text, "policy": text},
        {"text": text, "map": {"format": "tamis-map", "version": 1, "entries": [{"text": text}]}},
        {"text": f'a,b\n{MARKER},"{text}', "input_format": "csv"},
        {"text": f"{{{text}", "input_format": "jsonl"},
    ):
        refusals.append(server.request("POST", "/v1/anonymize", body))
    assert all(400 <= reply.status < 500 for reply in refusals)
    said = [f"{reply.headers}{reply.body}" for reply in [*refusals, server.get("/metrics")]]
    assert server.stop() == 0
    assert [line for line in said + server.log if MARKER.lower() in line.lower()] == []
