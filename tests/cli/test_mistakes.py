"""What people type, or name as a model, before they have read the manual."""

import io
import re
import shlex
import tarfile
import zipfile

import onnx
import pytest
from tiny_language_models import write_checkpoint


@pytest.fixture(autouse=True)
def network(tmp_path):
    text = "g (float[2] x) => (float[2] y) { y = Abs(x) }"
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> {text}')
    onnx.save(model, tmp_path / "net.onnx")
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "name a command"),
        ("'Alice Smith'", "unknown command: expected redact, detect,"),
        ("redcat Alice", 'did you mean "redact"?'),
        ("version", "did you mean --version?"),
        ("redact Alice Smith", "quote the text"),
        ("redact '--Alice Smith'", "put -- before it"),
        ("redact --precison=fast", "unknown option --precison: did you mean --precision?"),
        ("redact --input_format csv Alice", "did you mean --input-format?"),
        ("serve --port 80", "unknown option --port; `tamis serve --help`"),
        ("chat -m Alice", "unknown option -m"),
        ("redact -output Alice", "write --output, with two dashes"),
        ("--threads 2 redact Alice", "--threads goes after the command"),
        ("detect --map m Alice", "--map is not for detect, but for redact and restore"),
        ("redact Alice --preset", "--preset needs a value: loose|standard|strict"),
        ("redact --threads 1 --threads 2", "--threads is given more than once"),
        ("redact --threads 0", "--threads: expected a whole number"),
        ("redact --n-ctx Alice", "--n-ctx: expected a whole number"),
        ("redact --precision fats", 'did you mean "fast"?'),
        ("redact --format csv", "expected text or json"),
        (
            "redact --action masked",
            'tamis: --action: unknown action "masked": did you mean "mask"?',
        ),
        ("redact --skip private_preson", 'did you mean "private_person"?'),
        ("redact --skip everything", "CREDIT_CARD, "),
        ("redact -f a.txt Alice", "excludes"),
        ("redact --raw --skip secret", "excludes"),
        ("redact --review Alice", "needs a terminal"),
        ("redact --map - Alice", "--map takes a path"),
        ("restore Alice", "--map"),
        ("pull a/b Alice", "too many arguments; `tamis pull --help`"),
        ("kernels benhc", 'did you mean "bench"?'),
        ("completions tcsh", 'unknown shell "tcsh"'),
        ("run net.onnx", "the model comes first: tamis MODEL run"),
        ("net.onnx dupm", 'did you mean "dump"?'),
        ("net.onnx dump run", "one model, and then one command"),
        ("net.onnx dump --profil", "did you mean --profile?"),
        ("net.onnx run --save-outputs -", "--save-outputs takes a path"),
        ("net.onnx --nnef-dir -", "--nnef-dir takes a path"),
        ("net.onnx --nnef - --profile", "both the archive and a report"),
    ],
)
def test_wrong_usage_is_named_without_repeating_the_text(tamis, line, message):
    error = tamis.error(*shlex.split(line), status=2)
    assert message in error
    assert "Alice" not in error


def test_every_command_has_a_help_that_can_be_read(tamis):
    assert tamis("help") == tamis("-h")
    assert tamis("-V") == tamis("--version")
    commands = re.findall(r"^  ([a-z-]+)  ", tamis("--help"), re.MULTILINE)
    assert "redact" in commands
    for command in [*commands, "dump"]:
        text = tamis("help", command)
        assert text == tamis(command, "--help")
        assert not re.search(r"\{false\}|\b(U?INT|FLOAT)\b", text), "the parser's own words"


def test_a_dash_is_a_standard_stream(tamis, tmp_path):
    assert tamis("redact", "-f", "-", "-o", "-", stdin="a@b.org") == "<PRIVATE_EMAIL>"
    for flag in ("--nnef", "--nnef-tar"):
        with tarfile.open(fileobj=io.BytesIO(tamis.raw_bytes("net.onnx", flag, "-"))) as archive:
            assert "graph.nnef" in archive.getnames()
    assert not (tmp_path / "-").exists()


def test_files_as_a_glob_gives_them(tamis, tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(f"{name}@mail.example\n")
    assert tamis("redact", "-f", "a", "b", "c", "--threads", "1") == "<PRIVATE_EMAIL>\n" * 3
    output, note = tamis.run("redact", "a")
    assert output == b"a\n"
    assert "write -f before it" in note


def test_a_map_that_never_comes_is_an_error(tamis):
    assert "cannot open typo.map" in tamis.error("restore", "--map", "typo.map", "<SECRET_1>")


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.zip", zipped("net.onnx", "x"), "a ZIP archive: unpack it"),
        ("model.pt", zipped("model/data.pkl", "x"), "torch.onnx.export"),
        ("model.safetensors", bytes(8), "name its folder"),
        ("io.npz", zipped("x.npy", "x"), "--input-from-bundle"),
        ("model.ort", b"\x14\0\0\0ORTM\0", "name the .onnx file"),
        ("model.onnx", b"<!DOCTYPE html>", "a web page"),
        ("mail.txt", b"Dear Alice,", "tamis redact -f"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_named(tamis, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    for line in (name, f"generate --model {name} x", f"redact --model {name} x"):
        assert message in tamis.error(*line.split())


def test_the_model_within_a_folder_is_named(tamis, tmp_path, network):
    (tmp_path / "top/inner").mkdir(parents=True)
    lines = ["top", "generate --model top x", "redact --model top x"]
    assert all("top holds no model" in tamis.error(*line.split()) for line in lines)
    (tmp_path / "top/inner/net.onnx").write_bytes(network)
    assert all("mean top/inner/net.onnx?" in tamis.error(*line.split()) for line in lines)
    write_checkpoint(tmp_path / "top/checkpoint")
    assert "holds 2 models: name one, such as top/checkpoint" in tamis.error("top")


def test_a_model_for_another_job_is_named(tamis, tmp_path):
    model = write_checkpoint(tmp_path / "tiny")
    assert "no model that labels text" in tamis.error("redact", "--model", model, "x")
    (model / "config.json").write_text('{"model_type": "openai_privacy_filter"}')
    assert "generates no text" in tamis.error("generate", "--model", model, "x")
    assert "tamis pull owner/name" in tamis.error("owner/name", "dump")
    assert "cannot open typo.tflite" in tamis.error("typo.tflite")
