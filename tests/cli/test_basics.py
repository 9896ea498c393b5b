import json
import re
import subprocess

import pytest

SENTENCE = "My name is Alice Smith"
NO_CACHE = {"TAMIS_CACHE_DIR": "/dev/null/cache"}


def test_the_readme_example(tamis):
    assert tamis.run("redact", SENTENCE) == (b"My name is <PRIVATE_PERSON>\n", "")


@pytest.mark.parametrize("flags", [[], ["--raw"]])
def test_every_byte_outside_a_span_is_kept(tamis, flags):
    text = b"\xef\xbb\xbfHello\r\n\r\n\nMy name is Alice Smith and\r\n\xff\xfe bad \xc3\n\tend"
    expected = text.replace(b"Alice Smith", b"<PRIVATE_PERSON>")
    assert tamis.raw_bytes("redact", *flags, stdin=text) == expected


def test_stats_count_the_models_tokens(tamis):
    assert tamis.run("redact", "--stats", SENTENCE)[1].startswith("5 tokens in ")


def test_empty_input(tamis):
    assert tamis("redact") == ""
    assert tamis("redact", "") == "\n"
    assert tamis.spans() == [[]]


@pytest.mark.parametrize(("unit", "start"), [("codepoint", 15), ("utf16", 16), ("byte", 19)])
def test_offsets(tamis, unit, start):
    [[span]] = tamis.spans(f"😀 é {SENTENCE}", "--offsets", unit)
    assert (span["label"], span["start"], span["end"]) == ("private_person", start, start + 11)
    assert 0.9 < span["score"] <= 1


def test_raw_spans_equal_the_references(tamis, data):
    path = data / "privacy-filter/reference.jsonl"
    records = [json.loads(line) for line in path.read_bytes().splitlines()]
    found = tamis.spans("--raw", "--precision=exact", "--jsonl", "-f", path, env=NO_CACHE)

    def keys(texts):
        return {
            (n, s["label"], s["start"], s["end"]) for n, spans in enumerate(texts) for s in spans
        }

    assert len(found) == len(records)
    assert keys(found) == keys(record["detected_spans"] for record in records)


def test_jsonl_rewrites_only_the_text_and_keeps_records_apart(tamis):
    lines = (
        '{"id": 1.0,  "text": "My name is Alice\\u0020Smith\\n"}\r\n\n{"text":"","to":"a@b.org"}'
    )
    expected = lines.replace("Alice\\u0020Smith", "<PRIVATE_PERSON>")
    assert tamis("redact", "--jsonl", stdin=lines) == expected
    assert [len(spans) for spans in tamis.spans("--jsonl", stdin=lines)] == [1, 0]
    assert "line 1" in tamis.error("detect", "--jsonl", stdin='{"body": "Alice Smith"}')


def test_jsonl_answers_each_line_before_the_next_one_comes(tamis):
    with tamis.start("detect", "--jsonl") as process:
        for _ in range(2):
            process.stdin.write(json.dumps({"text": SENTENCE}).encode() + b"\n")
            process.stdin.flush()
            assert b"private_person" in process.stdout.readline()
        process.stdin.close()
    assert process.returncode == 0


def test_windows_differ_from_one_pass_only_if_they_cut_the_text(tamis):
    whole = tamis.spans("--raw", SENTENCE)
    assert tamis.spans("--raw", "--n-ctx", "5", SENTENCE) == whole
    assert tamis.spans("--raw", "--n-ctx", "4", SENTENCE) != whole


def test_a_calibration_file_moves_the_spans(tamis, tmp_path):
    steps = ["background_to_start", "inside_to_continue", "inside_to_end", "end_to_background"]
    biases = dict.fromkeys([*steps, "end_to_start"], 0) | {"background_stay": 1000}
    biases = {f"transition_bias_{step}": bias for step, bias in biases.items()}
    (tmp_path / "c.json").write_text(
        json.dumps({"operating_points": {"default": {"biases": biases}}})
    )
    flags = ["--raw", "--viterbi-calibration-path", "c.json", SENTENCE]
    assert tamis.spans(*flags) == [[]]
    assert len(tamis.spans(*flags, "--decode-mode", "argmax")[0]) == 1


def test_opf_json_holds_the_original_only_on_request(tamis):
    flags = ["--format", "json", "--device", "cpu", "--no-print-color-coded-text", SENTENCE]
    span = {"label": "private_person", "start": 11, "end": 22}
    summary = {"output_mode": "typed", "span_count": 1, "by_label": {"private_person": 1}}
    assert json.loads(tamis("redact", *flags, "--include-original")) == {
        "schema_version": 1,
        "summary": summary | {"decoded_mismatch": False},
        "text": SENTENCE,
        "detected_spans": [span | {"text": "Alice Smith", "placeholder": "<PRIVATE_PERSON>"}],
        "redacted_text": "My name is <PRIVATE_PERSON>",
    }
    assert "Alice" not in tamis("redact", *flags)
    generic = json.loads(tamis("redact", *flags, "--output-mode", "redacted"))
    assert generic["summary"]["by_label"] == {"redacted": 1}
    assert generic["redacted_text"] == "My name is <REDACTED>"
    untrimmed = tamis("redact", "--raw", "--no-trim-whitespace", SENTENCE)
    assert untrimmed == "My name is<PRIVATE_PERSON>\n"


def test_failures_get_one_line(tamis, tmp_path):
    assert "missing.txt" in tamis.error("redact", "-f", "missing.txt")
    assert "config.json" in tamis.error("redact", "x", "--model", tmp_path)
    assert "CUDA" in tamis.error(
        "redact", "x", "--device", "cuda", env={"CUDA_VISIBLE_DEVICES": ""}
    )
    assert "No space left" in tamis.error("redact", "x", "-o", "/dev/full")
    offline = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1", "PF_MODEL_DIR": ""}
    assert "HF_HUB_OFFLINE" in tamis.error("redact", "x", env=offline)


def test_it_works_without_a_writable_cache(tamis):
    assert tamis("redact", SENTENCE, env=NO_CACHE) == "My name is <PRIVATE_PERSON>\n"


def test_kernels_follows_the_cap(tamis):
    assert re.match(r"generic +in use", tamis("kernels", env={"TAMIS_ISA": "generic"}))


def test_an_instruction_set_exports_nothing_but_its_table(root):
    objects = list(root.glob("build/release/src/CMakeFiles/kernels_*.dir/**/*.o"))
    assert objects
    for path in objects:
        symbols = subprocess.check_output(["nm", "-gCj", "--defined-only", path], text=True)
        assert re.fullmatch(r"tamis::kernels::\w+_kernels\n", symbols)
