"""No link in a model's folder makes Tamis read what lies outside it."""

import json
import shutil

import pytest
from tiny_language_models import TEMPLATE, write_checkpoint, write_gguf
from tiny_redactor import write_redactor


@pytest.fixture
def tamis(tamis, tmp_path):
    tamis.environment["TAMIS_CACHE_DIR"] = str(tmp_path / "cache")
    return tamis


def expect_each_link_to_be_refused(tamis, folder, *commands):
    outside = tamis.folder / "outside"
    for command in commands:
        tamis(*command)
    for path in sorted(folder.iterdir()):
        path.rename(outside)
        path.symlink_to(outside)
        for command in commands:
            assert "a link out of the model's folder" in tamis.error(*command), (path, command)
        outside.replace(path)


def generating_with(model):
    return "generate", "--model", model, "--max-tokens=1", "Hello"


def test_a_redactor(tamis, tmp_path):
    folder = write_redactor(tmp_path / "model")
    commands = [("redact", "--model=model", "a"), ("model", "dump", "--nnef-tar=saved.tar")]
    expect_each_link_to_be_refused(tamis, folder, *commands)
    (folder / "viterbi_calibration.json").symlink_to(tmp_path / "saved.tar")
    assert "a link out of" in tamis.error(*commands[0])


@pytest.mark.parametrize("has_index", [False, True])
def test_shards(tamis, tmp_path, has_index):
    folder = write_redactor(tmp_path / "model")
    (folder / "model.safetensors").rename(folder / "1.safetensors")
    if has_index:
        index = {"weight_map": {"score.weight": "1.safetensors"}}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    expect_each_link_to_be_refused(tamis, folder, ("redact", "--model=model", "a"))


def test_a_language_model(tamis, tmp_path):
    folder = write_checkpoint(tmp_path / "model", special_tokens_map={}, generation_config={})
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    expect_each_link_to_be_refused(tamis, folder, generating_with("model"))


def test_the_parts_of_a_gguf_file(tamis, tmp_path):
    (tmp_path / "model").mkdir()
    first, second = (tmp_path / f"model/a-0000{part}-of-00002.gguf" for part in (1, 2))
    first.symlink_to(write_gguf(tmp_path / "named.gguf", "qwen2"))
    second.write_bytes(b"GGUF\3" + bytes(19))
    tamis(*generating_with(first))
    second.symlink_to(second.rename(tmp_path / "outside"))
    assert "a link out of" in tamis.error(*generating_with(first))


def test_the_links_of_the_hub_cache_and_of_a_mounted_volume(tamis, tmp_path):
    source = write_redactor(tmp_path / "volume/..data")
    repository = tmp_path / "hub/models--a--b"
    snapshot, store = repository / "snapshots/0123", tmp_path / "hub/blobs/ab"
    for folder in (snapshot, repository / "blobs", store):
        folder.mkdir(parents=True)
    for path in source.iterdir():
        (source.parent / path.name).symlink_to(f"..data/{path.name}")
        (snapshot / path.name).symlink_to(f"../../blobs/{path.stem}")
        shutil.copy(path, repository / "blobs" / path.stem)
    # huggingface_hub keeps large files in a store that all repositories share.
    (repository / "blobs/model").rename(store / "abcd")
    (repository / "blobs/model").symlink_to("../../blobs/ab/abcd")
    (tmp_path / "alias").symlink_to(snapshot)
    for model in (source.parent, snapshot, "alias"):
        assert tamis("redact", "--model", model, "a") == "a\n"
