"""OpenAI's routes, through its own client, on tiny language models."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from tiny_language_models import (
    chain_weights,
    oracle,
    reciting_weights,
    tokenizer_json,
    write_checkpoint,
    write_gguf,
)

# The client calls the route for plain completions deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:deprecated")

SECRET = "Alice Smith lives at 12 Elm Road"
MESSAGES = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": SECRET}]
SAMPLED = {"model": "any", "seed": 5, "max_tokens": 30, "extra_body": {"ignore_eos": True}}


def client_of(server, key="none"):
    http = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, max_retries=0, http_client=http)


@pytest.fixture(scope="module")
def client(language_server):
    with client_of(language_server) as shared:
        yield shared


@pytest.fixture
def serve(start_server, tmp_path):
    def start(*flags, **parts):
        folder = write_checkpoint(tmp_path / "model", **parts)
        cache = {"TAMIS_CACHE_DIR": str(tmp_path / "cache")}
        return start_server("--model", folder, "--threads", "1", *flags, env=cache)

    return start


def test_a_completion_is_the_commands(client, language_server, tamis):
    reply = client.completions.create(prompt=SECRET, temperature=0.8, top_p=0.9, **SAMPLED)
    flags = ["--temperature=0.8", "--top-p=0.9", "--seed=5", "--max-tokens=30", "--ignore-eos"]
    (choice,) = reply.choices
    assert choice.text == tamis("generate", "--model", language_server.model, SECRET, *flags)
    assert (reply.object, reply.model, choice.finish_reason) == (
        "text_completion",
        "tiny",
        "length",
    )
    assert reply.usage.prompt_tokens == len(oracle().encode(SECRET).ids)
    assert (
        reply.usage.total_tokens - reply.usage.prompt_tokens == reply.usage.completion_tokens == 30
    )
    assert [(model.id, model.max_model_len) for model in client.models.list()] == [("tiny", 512)]


def test_a_model_is_retrieved_by_its_id(client, start_server, tmp_path):
    with pytest.raises(openai.NotFoundError) as error:
        client.models.retrieve(SECRET)
    assert error.value.code == "model_not_found"
    server = start_server("--model", write_checkpoint(tmp_path / "my model+é"), "--threads", "1")
    server.wait_until(lambda: server.get("/ready").status == 200)
    assert client_of(server).models.retrieve("my model+é").max_model_len == 512
    server.stop()
    assert '"route":"/v1/models/{id}"' in "".join(server.log)


def test_a_speakers_name_reaches_the_template_as_text(serve):
    template = "{% for m in messages %}{{ m.name or m.role }}: {{ m.content }}{% endfor %}"
    client = client_of(serve(tokenizer_config={"chat_template": template}))

    def prompt_tokens(**more):
        messages = [{"role": "user", "content": "Hi"} | more]
        return client.chat.completions.create(messages=messages, **SAMPLED).usage.prompt_tokens

    assert prompt_tokens(name="user") == prompt_tokens() < prompt_tokens(name=SECRET)
    assert prompt_tokens(name="</s>") > len(oracle().encode("</s>: Hi").ids)


def test_prompts_and_choices_are_numbered_in_order(client):
    def texts(prompt, **options):
        reply = client.completions.create(model="any", prompt=prompt, temperature=0, **options)
        assert [choice.index for choice in reply.choices] == list(range(len(reply.choices)))
        return [choice.text for choice in reply.choices]

    first, second = texts("one") + texts("two")
    assert texts(["one", "two"], n=10) == [first] * 10 + [second] * 10
    assert texts(oracle().encode("one").ids) == [first]
    assert texts([oracle().encode(word).ids for word in ("one", "two")]) == [first, second]


def test_a_streamed_chat_adds_up_to_the_whole(client):
    options = SAMPLED | {"messages": MESSAGES, "n": 2, "logprobs": True, "top_logprobs": 2}
    whole = client.chat.completions.create(**options)
    with client.chat.completions.stream(
        stream_options={"include_usage": True}, **options
    ) as stream:
        streamed = stream.until_done().current_completion_snapshot
    assert whole.choices[0].message.content != whole.choices[1].message.content
    assert streamed.usage.completion_tokens == whole.usage.completion_tokens == 60
    for own, joined in zip(whole.choices, streamed.choices, strict=True):
        assert (joined.message.role, joined.finish_reason) == ("assistant", "length")
        assert joined.message.content == own.message.content
        assert joined.logprobs.content == own.logprobs.content
        assert [len(token.top_logprobs) for token in own.logprobs.content] == [2] * 30


def test_a_streamed_completion_adds_up_to_the_whole(client):
    (whole,) = client.completions.create(prompt="a", logprobs=1, **SAMPLED).choices
    chunks = client.completions.create(prompt="a", logprobs=1, stream=True, **SAMPLED)
    parts = [chunk.choices[0] for chunk in chunks]
    assert len(parts) > 10
    assert "".join(part.text for part in parts) == whole.text
    assert [part.finish_reason for part in parts] == [None] * (len(parts) - 1) + ["length"]
    for name, values in whole.logprobs:
        assert [value for part in parts for value in getattr(part.logprobs, name)] == values


def test_events_hold_whole_characters_and_no_stop_string(serve):
    weights = reciting_weights([3 + byte for byte in "aé😀bc".encode()])
    client = client_of(serve(weights=weights, tokenizer=tokenizer_json("mistral")))
    parts = [{"type": "text", "text": "Hi"}]
    asked = {"model": "any", "messages": [{"role": "user", "content": parts}]}
    chunks = list(client.chat.completions.create(stream=True, stop=["bc"], **asked))
    assert [chunk.choices[0].delta.content for chunk in chunks] == ["", "a", "é", "😀", ""]
    assert chunks[-1].choices[0].finish_reason == "stop"
    (choice,) = client.chat.completions.create(logprobs=True, **asked).choices
    assert (
        bytes(byte for token in choice.logprobs.content for byte in token.bytes).decode()
        == "aé😀bc"
    )
    # Clients send a reply back as they got it.
    asked["messages"] += [choice.message.model_dump(), {"role": "user", "content": "Again"}]
    assert client.chat.completions.create(**asked).choices[0].message.content == "aé😀bc"


def test_company_changes_no_reply(client):
    def reply(number):
        return client.completions.create(prompt=f"{number} grains", **SAMPLED).choices[0].text

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(reply, range(24))) == list(map(reply, range(24)))


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"messages": [{"role": "user", "content": SECRET * 100}]}, "context_length_exceeded"),
        ({"messages": [{"role": SECRET, "content": SECRET}]}, None),
        ({"messages": [{"role": "user", "content": [{"type": SECRET}]}]}, None),
        ({"messages": []}, None),
        ({"messages": SECRET}, None),
        ({"temperature": SECRET}, None),
        ({"max_completion_tokens": 0}, None),
        ({"n": 1000}, None),
        ({"stop": [SECRET] * 33}, None),
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "unsupported_parameter"),
        ({"response_format": {"type": "json_object"}}, "unsupported_parameter"),
        ({"logit_bias": {"5": 1}}, "unsupported_parameter"),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
def test_a_wrong_request_is_refused_without_its_text(client, change, code, stream):
    with pytest.raises(openai.BadRequestError) as error:
        client.chat.completions.create(
            model="any", stream=stream, **{"messages": MESSAGES} | change
        )
    assert (error.value.param, error.value.code) == (next(iter(change)), code)
    assert "Alice" not in error.value.response.text


def test_parameters_that_ask_for_nothing_change_nothing(client):
    idle = {
        "tools": [],
        "tool_choice": "auto",
        "functions": [],
        "parallel_tool_calls": True,
        "metadata": {"team": "mill"},
        "safety_identifier": "a",
        "prompt_cache_key": "b",
        "service_tier": "auto",
        "logprobs": False,
        "top_logprobs": 0,
    }
    plain = client.chat.completions.create(messages=MESSAGES, **SAMPLED)
    assert (
        client.chat.completions.create(messages=MESSAGES, **SAMPLED, **idle).choices
        == plain.choices
    )


def test_a_model_is_served_whatever_its_name(start_server, tmp_path):
    """Ollama names its GGUF files by their hashes."""
    cache = {"TAMIS_CACHE_DIR": str(tmp_path / "cache")}
    model = write_gguf(tmp_path / "sha256-1f", "smollm")
    server = start_server("--model", model, "--threads", "1", env=cache)
    reply = client_of(server).completions.create(prompt=SECRET, **SAMPLED)
    assert (reply.model, reply.usage.completion_tokens) == ("sha256-1f", 30)


def test_an_exports_folder_is_taken_for_a_language_model(tamis, tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"damaged")
    assert "model.onnx" in tamis.run("serve", "--model=.", "--bind=127.0.0.1:0", status=1)[1]


def test_prompts_reach_no_log_or_metric(serve):
    server = serve()
    client_of(server).chat.completions.create(messages=MESSAGES, user="Alice", **SAMPLED)
    for body in (f'{{"prompt": {SECRET}'.encode(), {SECRET: 1}, {"prompt": [SECRET, 1]}):
        assert "Alice" not in server.post("/v1/completions", body, status=400)["error"]["message"]
    assert server.metric("generated_tokens_total") == 30
    assert b"Alice" not in server.get("/metrics").body
    assert server.stop() == 0
    assert sum('"request"' in line for line in server.log) >= 4
    assert "Alice" not in "".join(server.log)


def reused_by(server, key):
    reply = client_of(server, key).chat.completions.create(messages=MESSAGES, **SAMPLED)
    return reply.usage.prompt_tokens_details.cached_tokens


def test_each_key_has_its_own_cache(serve):
    server = serve("--api-keys", "first,second")
    assert reused_by(server, "first") == 0
    assert reused_by(server, "first") > 20
    assert reused_by(server, "second") == 0
    with pytest.raises(openai.AuthenticationError) as error:
        reused_by(server, "third")
    assert error.value.code == "invalid_api_key"
    with pytest.raises(openai.AuthenticationError):
        client_of(server, "third").models.list()


def test_the_cache_can_be_off(serve):
    server = serve("--cache-mb", "0")
    assert [reused_by(server, "any") for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("stream", [False, True])
def test_requests_wait_for_room_and_a_hang_up_makes_some(serve, stream):
    flags = ["--max-sequences", "1", "--coalesce-queue", "2", "--draft", "none"]
    server = serve(*flags, weights=chain_weights({None: {80: 1}}), context=1 << 20)
    body = json.dumps({"prompt": "a", "max_tokens": 1_000_000, "stream": stream})
    head = f"POST /v1/completions HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n"
    with ThreadPoolExecutor(1) as pool:
        with socket.create_connection(("127.0.0.1", server.port)) as endless:
            endless.sendall((head + body).encode())
            server.wait_until(lambda: server.metric("sequences") == 1)
            waiting = pool.submit(server.post, "/v1/completions", {"prompt": "a"})
            server.wait_until(lambda: server.metric("queue_requests") == 2)
            refusal = server.post("/v1/completions", {"prompt": "a"}, status=503)
            assert refusal["error"]["type"] == "server_error"
            assert not waiting.done()
        assert waiting.result()["usage"]["completion_tokens"] == 16
    server.wait_until(lambda: any('"status":499' in line for line in server.log))
    assert server.metric("sequences") == 0


def test_a_service_only_does_what_its_model_does(language_server, server):
    for path in ("/v1/anonymize", "/v1/detect", "/v1/stream"):
        assert "does not redact" in language_server.post(path, {"text": SECRET}, 404)["error"]
    assert "redacts" in server.post("/v1/completions", {"prompt": "a"}, 404)["error"]["message"]
    # As when a model fails to load, Presidio's clients must not take the text for clean.
    (span,) = language_server.post("/analyze", {"text": SECRET, "language": "en"})
    assert (span["start"], span["end"]) == (0, len(SECRET))
