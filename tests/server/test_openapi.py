"""The service beside its OpenAPI document, on requests that schemathesis makes up."""

import json
import re
from pathlib import Path

import hypothesis
import pytest
import schemathesis
from schemathesis.core.errors import UnsupportedSchema
from schemathesis.specs.openapi import checks

SOURCE = Path(__file__).resolve().parents[2] / "src/server"
DOCUMENT = json.loads((SOURCE / "assets/openapi.json").read_text())
OPERATIONS = [(path, method) for path, item in DOCUMENT["paths"].items() for method in item]

CONFORMANCE = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def operations(server, language_server):
    """Each path's, on a service whose model can answer it."""

    def schema_of(each):
        each.wait_until(lambda: each.get("/ready").status == 200)
        return schemathesis.openapi.from_url(f"{each.url}/openapi.json")

    redacting, generating = schema_of(server), schema_of(language_server)
    redacting.validate()
    return {
        path: (generating if "Generation" in item[method]["tags"] else redacting)[path][method]
        for path, item in DOCUMENT["paths"].items()
        for method in item
    }


def test_a_service_lists_the_routes_of_its_own_model(operations, server, language_server):
    redacting, generating = (each.get("/openapi.json").json for each in (server, language_server))
    assert redacting | {"paths": redacting["paths"] | generating["paths"]} == DOCUMENT
    assert not {"/v1/anonymize", "/analyze"} & set(generating["paths"])
    assert "/v1/completions" not in redacting["paths"]
    assert "/health" in set(redacting["paths"]) & set(generating["paths"])


def test_every_route_is_described():
    code = "".join(file.read_text() for file in SOURCE.rglob("*.cpp"))
    routes = re.findall(r'(?:"GET",|"POST",|asset\(|listing\()\s*"(/[^"]*)"', code)
    assert set(routes) - {"/page.css", "/page.js", "/chat.js"} == set(DOCUMENT["paths"])


@pytest.mark.parametrize(("path", "method"), OPERATIONS)
def test_the_example_works(operations, path, method):
    content = DOCUMENT["paths"][path][method].get("requestBody", {}).get("content", {})
    body = {"path_parameters": {"id": "tiny"}} if "{id}" in path else {}
    for media_type, entry in content.items():
        body = {"media_type": media_type, "body": entry["example"]}
    assert operations[path].Case(**body).call_and_validate(checks=CONFORMANCE).status_code == 200


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
@pytest.mark.parametrize("path", [path for path, method in OPERATIONS if method == "post"])
def test_made_up_requests_get_described_replies(operations, path, mode):
    @hypothesis.seed(1)
    @hypothesis.settings(
        max_examples=40,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(hypothesis.strategies.data())
    def check(data):
        try:
            case = data.draw(operations[path].as_strategy(generation_mode=mode))
        except UnsupportedSchema:  # It has negated a part of the schema that it cannot draw from.
            hypothesis.reject()
        status = case.call_and_validate(checks=CONFORMANCE).status_code
        if path != "/analyze":
            assert status < 500
        elif mode == schemathesis.GenerationMode.POSITIVE:
            assert status == 200  # A client might pass its text on after any error.

    check()
