"""`tamis generate` and `tamis chat`."""

import json

import pytest
from tiny_language_models import (
    chain_weights,
    oracle,
    reciting_weights,
    tokenizer_json,
    write_checkpoint,
)

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def tiny(tamis, tmp_path):
    tamis.environment["TAMIS_CACHE_DIR"] = str(tmp_path / "cache")
    return ["--model", write_checkpoint(tmp_path / "tiny"), "--threads=1", "--max-tokens=12"]


def test_only_the_continuation_is_printed(tamis, tiny, tmp_path):
    weights = reciting_weights([3 + byte for byte in " é\n😀".encode()])
    write_checkpoint(tmp_path / "tiny", weights, tokenizer_json("mistral"))
    assert tamis.run("generate", *tiny, "x") == (" é\n😀".encode(), "")
    assert tamis("generate", *tiny, "--stop", "z", "--stop", "\n", "x") == " é"


def test_the_prompt_is_an_argument_a_file_or_the_input(tamis, tiny, tmp_path):
    (tmp_path / "prompt.txt").write_text("\ufeffZoë sifts")
    given = json.loads(tamis("generate", *tiny, "--logprobs=2", "Zoë sifts"))
    assert given["prompt_tokens"] == len(oracle().encode("Zoë sifts").ids)
    assert [row["top"][0]["token"] for row in given["logprobs"]] == given["tokens"]
    assert tamis("generate", *tiny, "-f", "prompt.txt") == given["text"]
    assert tamis("generate", *tiny, stdin="Zoë sifts") == given["text"]


def test_stats_give_the_acceptance_rate(tamis, tiny, tmp_path):
    write_checkpoint(tmp_path / "tiny", chain_weights({None: {80: 1}}))
    assert "acceptance rate: 100%" in tamis.run("generate", *tiny, "--stats", "x")[1]
    assert "acceptance" not in tamis.run("generate", *tiny, "--stats", "--draft=none", "x")[1]


def test_a_chat_keeps_its_turns_and_computes_them_once(tamis, tiny):
    flags = [*tiny, "--format=json", "--system", "Be brief."]
    lines = tamis("chat", *flags, stdin="\ufeffHello \r\n\nMore\n").split("\n")
    first, second = map(json.loads, lines[:-1])
    assert json.loads(tamis("chat", *flags, "Hello")) == first
    assert second["reused_tokens"] >= first["prompt_tokens"]
    turns = ["system\nBe brief.", "user\nHello", f"assistant\n{first['text']}", "user\nMore"]
    prompt = "".join(f"<s>{turn}</s>\n" for turn in turns) + "<s>assistant\n"
    assert tamis("generate", *tiny, stdin=prompt) == second["text"]


def test_errors_name_their_cause(tamis, tiny, tmp_path):
    assert "--model" in tamis.error("generate", "x", status=2)
    assert "--top-p" in tamis.error("generate", *tiny, "--top-p=2", "x", status=2)
    assert "./missing" in tamis.error("generate", "--model", "./missing", "x")
    assert "tiny?" in tamis.error("generate", "--model", tmp_path, "x")
    assert "no model that labels text" in tamis.error("redact", *tiny[:2], "x")
    assert "draft model" in tamis.error("generate", *tiny, "--draft", "./missing", "x")
    assert "model id" in tamis.error("pull", b"owner/name\xc2")
    assert "empty" in tamis.error("generate", *tiny)
    too_long = tamis.error("generate", *tiny, "Alice " * 500)
    assert "context holds 512" in too_long
    assert "Alice" not in too_long
    write_checkpoint(tmp_path / "tiny", tokenizer_config={})
    assert "no chat template" in tamis.error("chat", *tiny, "x")


def test_smollm2_answers_as_transformers_does(tamis):
    """The expected values are those of `transformers` 5.27, greedy in f32."""
    asked = [
        "--model",
        SMOL,
        "--format=json",
        "--max-tokens=40",
        "Repeat: Zoë sifts 125 g of flour.",
    ]
    reply = json.loads(tamis("chat", *asked))
    assert (reply["prompt_tokens"], reply["text"]) == (44, "Zoë sifts 125 grams of flour.")
