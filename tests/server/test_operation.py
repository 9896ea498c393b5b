"""Settings, keys, TLS, signals, metrics and logs."""

import http.client
import json
import os
import re
import signal
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

REQUEST = {"text": "My name is Alice Smith"}
BAD_VALUES = {
    "PF_BIND": ("--bind", "10123", "localhost:70000"),
    "PF_API_KEYS": ("--api-keys", "a b", "a,,b", ""),
    "PF_API_KEYS_FILE": ("--api-keys-file", "missing", "/dev/null", ""),
    "PF_TLS_CERTIFICATE": ("--tls-certificate", "missing", "/dev/null"),
    "PF_TLS_KEY": ("--tls-key", "missing", "/dev/null"),
    "PF_MAX_BODY_MB": ("--max-body-mb", "0", "1GB", "257"),
    "PF_MAX_CONNECTIONS": ("--max-connections", "0"),
    "PF_TIMEOUT": ("--timeout", "0", "nan"),
    "PF_IDLE_TIMEOUT": ("--idle-timeout", "5m"),
    "PF_LOG_LEVEL": ("--log-level", "debug"),
    "PF_COALESCE_QUEUE": ("--coalesce-queue", "0", "1.5"),
    "PF_QUEUE_MB": ("--queue-mb", "-1", "1"),
    "PF_COALESCE_WAIT_MS": ("--coalesce-wait-ms", "-1"),
    "PF_BUCKET_RATIO": ("--bucket-ratio", "wide"),
    "PF_COALESCE_DISABLE": ("--coalesce-disable", "maybe"),
    "PF_CACHE_MB": ("--cache-mb", "-1"),
    "PF_DRAFT": ("--draft", " "),
    "PF_BITS": ("--bits", "5"),
    "PF_MAX_SEQUENCES": ("--max-sequences", "0"),
    "PF_PRECISION": ("--precision", "int4"),
    "PF_DEVICE": ("--device", "tpu"),
    "PF_THREADS": ("--threads", "0"),
    "PF_MAX_BATCH_TOKENS": ("--max-batch-tokens", "0"),
    "PF_DECODE_MODE": ("--decode-mode", "greedy"),
}


def events(server, name):
    return [line for line in map(json.loads, list(server.log)) if line["event"] == name]


def failure_of(tamis, *flags, **variables):
    errors = tamis.run("serve", *flags, env={"PF_BIND": "127.0.0.1:0"} | variables, status=1)[1]
    return errors.splitlines()[-1]


@pytest.mark.parametrize("variable", BAD_VALUES)
def test_a_bad_value_stops_the_start_by_name(tamis, variable):
    flag, *values = BAD_VALUES[variable]
    for value in values:
        assert variable in tamis.error("serve", env={variable: value}, status=2)
    assert flag in tamis.error("serve", f"{flag}={values[0]}", status=2)


def test_every_variable_is_tested_and_documented(tamis, root):
    variables = set(re.findall(r"PF_\w+", tamis("serve", "--help")))
    assert variables == {*BAD_VALUES, "PF_MODEL_DIR"}
    assert variables <= set(re.findall(r"PF_\w+", (root / "docs/service.md").read_text()))


def test_what_fails_later_is_named_too(tamis, server):
    assert "PF_BIND" in failure_of(tamis, PF_BIND=f"127.0.0.1:{server.port}")
    assert "PF_MODEL_DIR" in failure_of(tamis, PF_MODEL_DIR="./missing")
    assert "language model" in failure_of(tamis, "--bits", "8")
    assert "private_person" in failure_of(tamis, "--only", "person")


def test_variables_take_effect_and_flags_outrank_them(start_server, tamis):
    model = {"PF_PRECISION": "fast", "PF_DECODE_MODE": "argmax", "PF_THREADS": "1"}
    limits = {"PF_MAX_BATCH_TOKENS": "4", "PF_CACHE_MB": "0", "PF_MAX_BODY_MB": "1"}
    limits |= {"PF_COALESCE_DISABLE": "true", "PF_TIMEOUT": "1", "PF_BUCKET_RATIO": ""}
    server = start_server("--max-body-mb", "0.001", env=model | limits)
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda _: server.post("/v1/detect", REQUEST), range(3)))
    (spans,) = tamis.spans(REQUEST["text"], env=model)
    assert replies == [{"detected_spans": spans}] * 3
    assert server.metric("tokens_total") == 3 * 5
    assert server.metric("batch_tokens_count") == server.metric("batch_requests_sum") == 3 * 2
    assert "1049 bytes" in server.post("/v1/detect", {"text": "a" * 2000}, 413)["error"]
    with socket.create_connection(("127.0.0.1", server.port), 20) as silent:
        assert silent.recv(100).startswith(b"HTTP/1.1 408")
    assert events(server, "ready")[0]["precision"] == "fast"


def test_the_folder_model_is_used_only_by_the_service(start_server, tamis, tmp_path):
    folder = os.environ.get("PF_TEST_MODEL_DIR") or tamis("pull").strip()
    (tmp_path / "model").symlink_to(os.path.realpath(folder))
    server = start_server(cwd=tmp_path, env={"PF_MODEL_DIR": ""})
    server.wait_until(lambda: events(server, "ready"))
    assert events(server, "ready")[0]["model"] == "./model"
    assert "./model" in events(server, "model")[0]["message"]
    (tmp_path / "model").unlink()
    (tmp_path / "model").mkdir()
    assert tamis("redact", REQUEST["text"]) == "My name is <PRIVATE_PERSON>\n"


def test_api_keys(start_server, tmp_path):
    (tmp_path / "keys").write_text("second-key\r\n\r\n")
    server = start_server("--api-keys-file", tmp_path / "keys", env={"PF_API_KEYS": "first-key, b"})
    for given in ("Bearer first-key", "bearer second-key", "Basic dXNlcjpi"):
        server.post("/v1/detect", REQUEST, headers={"Authorization": given})
    server.post("/v1/detect", REQUEST, headers={"X-API-Key": "b", "Origin": "http://a.example"})

    for headers in ({}, {"Authorization": "Bearer first"}, {"Authorization": "Bearer"}):
        for path in ("/v1/anonymize", "/v1/detect", "/v1/restore", "/v1/stream", "/analyze"):
            assert "API key" in server.post(path, REQUEST, 401, headers=headers)["error"]
    assert server.get("/metrics").headers["WWW-Authenticate"] == "Bearer"
    for path in ("/health", "/ready", "/", "/openapi.json"):
        assert server.get(path).status == 200
    assert server.stop() == 0
    assert "-key" not in "".join(server.log)


def test_tls(start_server, tamis, tmp_path):
    for name in ("own", "other"):
        command = (
            "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -days 1 "
            f"-addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
        )
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    for pair, culprit in (("own.pem", "other.key"), "KEY"), (("own.key",) * 2, "CERTIFICATE"):
        message = failure_of(tamis, PF_TLS_CERTIFICATE=pair[0], PF_TLS_KEY=pair[1])
        assert f"PF_TLS_{culprit}" in message

    server = start_server("--tls-certificate", "own.pem", "--tls-key", "own.key", cwd=tmp_path)
    assert server.url.startswith("https://")
    with pytest.raises((OSError, http.client.HTTPException)):
        server.get("/health")
    trust = ssl.create_default_context(cafile=tmp_path / "own.pem")
    connection = http.client.HTTPSConnection("127.0.0.1", server.port, context=trust, timeout=120)
    connection.request("POST", "/v1/anonymize", " " * 300_000 + json.dumps(REQUEST))
    assert json.load(connection.getresponse())["text"] == "My name is <PRIVATE_PERSON>"

    connection.putrequest("POST", "/v1/stream?follow")
    connection.putheader("Content-Length", "30")
    connection.endheaders(b"a@mail.example\n")
    response = connection.getresponse()
    assert response.readline() == b"<PRIVATE_EMAIL>\n"
    connection.send(b"b@mail.example\n")
    assert response.read() == b"<PRIVATE_EMAIL>\n"
    connection.close()


def open_stream(server):
    """A request that is accepted, and lacks its last byte."""
    connection = server.connect()
    connection.request("POST", "/v1/stream", b"a@mail.example", {"Content-Length": "15"})
    server.wait_until(lambda: server.metric("queue_requests") == 1)
    return connection


def signal_and_await_closing(server, number):
    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) != 0

    server.process.send_signal(number)
    server.wait_until(is_closed)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_finishes_what_was_accepted(start_server, number):
    server = start_server()
    connection = open_stream(server)
    signal_and_await_closing(server, number)
    connection.send(b"\n")
    assert connection.getresponse().read() == b"<PRIVATE_EMAIL>\n"
    connection.close()
    assert server.process.wait(120) == 0
    server.stop()
    assert [json.loads(line).get("route") for line in server.log[-2:]] == ["/v1/stream", None]
    assert events(server, "stopped")


def test_a_second_signal_ends_it_at_once(start_server):
    server = start_server()
    connection = open_stream(server)
    signal_and_await_closing(server, signal.SIGTERM)
    assert server.stop() == 1
    connection.close()


def test_a_signal_while_the_model_loads_loses_no_line_of_the_log(start_server, tmp_path):
    # The download never gets an answer.
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        endpoint = f"http://127.0.0.1:{silent_hub.getsockname()[1]}"
        variables = {"HF_ENDPOINT": endpoint, "HF_HUB_CACHE": str(tmp_path), "no_proxy": "*"}
        server = start_server("--model", "owner/name", env=variables | {"HF_HUB_OFFLINE": "0"})
        assert server.get("/health").status == 200
        for _ in range(20):
            assert server.get("/ready").status == 503
        assert server.stop() == 0
    assert len(events(server, "request")) == 21
    assert json.loads(server.log[-1])["event"] == "stopped"


def test_metrics(start_server):
    server = start_server()
    server.post("/v1/anonymize", REQUEST)
    server.post("/v1/detect", REQUEST | {"deny": "mine=name"})
    server.post("/v1/detect", {}, 400)
    server.wait_until(lambda: len(events(server, "request")) == 3)
    families = list(text_string_to_metric_families(server.get("/metrics").body.decode()))
    assert {family.type for family in families} == {"counter", "gauge", "histogram"}
    values = {
        (sample.name.removeprefix("tamis_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }
    expected = {
        ("ready",): 1,
        ("queue_requests",): 0,
        ("requests_total", "/v1/detect", "200"): 1,
        ("requests_total", "/v1/detect", "400"): 1,
        ("request_duration_seconds_bucket", "/v1/detect", "+Inf"): 2,
        ("tokens_total",): 5,
        ("batch_tokens_bucket", "16"): 1,
        ("batch_requests_sum",): 1,
        ("spans_total", "private_person"): 2,
        ("spans_total", "other"): 1,
        ("cache_hits_total",): 1,
        ("cache_misses_total",): 1,
    }
    assert {name: values.get(name) for name in expected} == expected


def test_each_request_has_a_line_with_its_id(server):
    own = "123e4567-e89b-12d3-a456-426614174000"
    assert server.get("/health", headers={"X-Request-Id": own}).headers["X-Request-Id"] == own
    given = server.request("POST", "/v1/detect", {}).headers["X-Request-Id"]

    def lines():
        return [line for line in events(server, "request") if line["request_id"] in (own, given)]

    server.wait_until(lambda: len(lines()) == 2)
    assert {(line["method"], line["route"], line["status"]) for line in lines()} == {
        ("GET", "/health", 200),
        ("POST", "/v1/detect", 400),
    }
