import json
import re
import resource
import shutil
import tarfile
from pathlib import Path

import numpy as np
import onnx
import pytest
import tamis
from tiny_language_models import write_checkpoint, write_gguf

# Only passes make these, and a model is saved as it was loaded.
MADE_BY_PASSES = {"Chain", "ConvolutionChain", "Delay", "StreamPositions", "Variance"}


@pytest.fixture
def fixture(root):
    return root / "tests/fixtures/model-v1.nnef"


def check_outputs(source, fixture):
    arrays = dict(np.load(fixture.with_suffix(".npz")))
    model = tamis.load(source)
    found = model.run({port.name: arrays.pop(port.name) for port in model.inputs})
    assert found.keys() == arrays.keys()
    for name, expected in arrays.items():
        np.testing.assert_allclose(found[name], expected, 1e-4, 1e-5)


def test_the_first_format_still_opens(fixture):
    assert json.loads((fixture / "tamis.json").read_text())["format_version"] == 1
    check_outputs(fixture, fixture)


def test_a_later_format_is_refused(fixture, tmp_path):
    tamis.load(fixture).save(tmp_path / "saved")
    manifest = tmp_path / "saved/tamis.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 1000}))
    with pytest.raises(tamis.Error, match=r"format version 1000.*upgrade Tamis"):
        tamis.load(tmp_path / "saved")


def test_every_operator_has_a_saved_form(root, formula):
    headers = "".join(path.read_text() for path in (root / "src/ops").rglob("*.h"))
    names = set(re.findall(r'name\(\) const override \{\s+return "(\w+)";', headers))
    assert len(names) > 70
    missing = set()
    for name in names - {"Deferred"}:
        operation = "tamis" + re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)
        with pytest.raises(tamis.Error) as caught:
            tamis.load(formula(f"y = {operation}(no_such_attribute = 0);", []))
        if "no such operation" in str(caught.value):
            missing.add(name)
    assert missing == MADE_BY_PASSES, "give it a Catalogue::Entry"


def test_the_command_saves_each_form_with_the_same_bytes(tamis_program, fixture, tmp_path):
    for turn in "ab":
        flags = ["--nnef", f"{turn}.tgz", "--nnef-tar", f"{turn}.tar", "--nnef-dir", turn]
        assert tamis_program(fixture, "dump", *flags) == ""
    for name in "tgz", "tar":
        assert (tmp_path / f"a.{name}").read_bytes() == (tmp_path / f"b.{name}").read_bytes()
        check_outputs(tmp_path / f"a.{name}", fixture)
        with tarfile.open(tmp_path / f"a.{name}") as archive:
            members = {member.name: archive.extractfile(member).read() for member in archive}
        assert members == {file.name: file.read_bytes() for file in (tmp_path / "b").iterdir()}


def test_a_plain_tar_is_mapped(fixture, tmp_path):
    tamis.load(fixture).save(tmp_path / "saved.tar")
    model = tamis.load(tmp_path / "saved.tar")
    assert str(tmp_path / "saved.tar") in Path("/proc/self/maps").read_text()
    # It replaces the file, and writes nothing into the one that is in use.
    model.save(tmp_path / "saved.tar")
    check_outputs(tmp_path / "saved.tar", fixture)


def test_a_folder_of_many_files_leaves_room_for_other_mappings(formula, tmp_path):
    count, x = 17_000, np.ones(1, "f")
    terms = ", ".join(f"variable(label = 'w{index}', shape = [1])" for index in range(count))
    folder = formula(f"y = concat([a, {terms}], axis = 0);", [x], w0=x * 2)
    for index in range(1, count):
        (folder / f"w{index}.dat").hardlink_to(folder / "w0.dat")
    model = tamis.load(folder)
    assert Path("/proc/self/maps").read_text().count(str(folder)) <= 1 << 14
    model.save(tmp_path / "saved.tar")
    assert tamis.load(tmp_path / "saved.tar").run([x])["y"].sum() == 1 + 2 * count


def test_saving_loses_nothing(tamis_program, fixture, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/mine.txt").write_text("mine")
    assert "exists already" in tamis_program.error(fixture, "dump", "--nnef-dir", "notes")
    tamis_program(fixture, "dump", "--nnef-tar", "model.tar")
    tamis_program.error("model.tar", "dump", "--nnef", "model.tar")
    assert "cannot write" in tamis_program.error(fixture, "dump", "--nnef-dir", "no/such")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["mine.txt", "model.tar", "notes"]


def test_no_part_of_a_model_is_saved_over(tamis_program, fixture, tmp_path):
    shutil.copytree(fixture, tmp_path / "own")
    for file in (tmp_path / "own").iterdir():
        assert "is no archive" in tamis_program.error("own", "dump", "--nnef-tar", file)
    check_outputs(tmp_path / "own", fixture)
    for _ in range(2):
        tamis_program("own", "dump", "--nnef", "any name")


def test_an_empty_folder_stays_the_same_folder(fixture, tmp_path):
    folder = tmp_path / "private"
    folder.mkdir(0o700)
    before = folder.stat()
    tamis.load(fixture).save(folder)
    assert (folder.stat().st_ino, folder.stat().st_mode) == (before.st_ino, before.st_mode)
    assert not list(folder.glob(".*"))
    check_outputs(folder, fixture)


def test_a_save_that_fails_half_way_changes_nothing(tamis_program, write, tmp_path):
    text = """version 1.0; graph g(x) -> (y) {
      x = external(shape = [9000]); y = x + variable(label = 'w', shape = [9000]); }"""
    source = write(text, w=np.random.default_rng(0).random(9000, "f"))
    (tmp_path / "empty").mkdir()
    (tmp_path / "old.tar").write_text("old")
    before = sorted(tmp_path.rglob("*"))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    for flag in "--nnef-dir=new", "--nnef-dir=empty", "--nnef-tar=old.tar", "--nnef=old.tar":
        assert "File too large" in tamis_program.error(source, "dump", flag, preexec_fn=limit)
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / "old.tar").read_text() == "old"


def test_a_rank_that_only_a_run_tells_needs_fixed_sizes(tmp_path):
    text = "g (float[A, B] x) => (float y) { s = Squeeze(x) y = Relu(s) }"
    source = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 18]> {text}')
    with pytest.raises(tamis.Error, match="describe them with -i"):
        tamis.load(source.SerializeToString()).save(tmp_path / "saved.tar")
    assert not list(tmp_path.iterdir())
    tamis.load(source.SerializeToString(), inputs="1,2").save(tmp_path / "saved.tar")
    assert tamis.load(tmp_path / "saved.tar").run([np.float32([[-1, 1]])])["y"].tolist() == [0, 1]


def test_a_pulsed_model_keeps_its_pulse(write, tmp_path):
    text = """version 1.0; extension tract_symbol T; graph g(x) -> (y) {
      x = external(shape = [1, 1, T]);
      y = conv(x, [[[1.0, 2.0, 4.0]]], padding = [(1, 1)]);
    }"""
    tamis.load(write(text), pulse=2).save(tmp_path / "saved.tgz")
    model = tamis.load(tmp_path / "saved.tgz")
    assert model.output_timing["y"].delay == 1
    chunks = np.float32([1, 0, 0, 1]).reshape(2, 1, 1, 2)
    assert [out["y"].ravel().tolist() for out in model.stream(chunks)] == [[2], [1, 4], [2]]
    for fixed in {"symbols": {"T": 4}}, {"inputs": "1,1,4"}:
        assert tamis.load(tmp_path / "saved.tgz", **fixed).outputs[0].shape == (1, 1, 4)


@pytest.mark.parametrize("name", ["saved", "saved.tgz"])
def test_a_language_model_is_saved_with_its_tokenizer(tamis_program, tmp_path, name):
    tamis_program.environment["TAMIS_CACHE_DIR"] = str(tmp_path / "cache")
    flags = ["--threads=1", "--max-tokens=6", "--logprobs=2", "Zoë sifts"]
    for source in write_checkpoint(tmp_path / "tiny"), write_gguf(tmp_path / "a.gguf", "mistral"):
        saved = f"{source.stem}-{name}"
        tamis_program(source, "dump", "--nnef" if "." in name else "--nnef-dir", saved)
        expected = json.loads(tamis_program("generate", "--model", source, *flags))
        found = json.loads(tamis_program("generate", "--model", saved, *flags))
        assert (found["text"], found["logprobs"]) == (expected["text"], expected["logprobs"])
