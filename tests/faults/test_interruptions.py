"""At each call that changes the disk, the process is killed, or the disk is full from then on."""

import hashlib
import http.server
import itertools
import os
import resource
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import onnx
import pytest
from tiny_redactor import redactor_files, write_redactor

FAULTS = pytest.mark.parametrize("fault", ["kill", "full"])
DISKS = pytest.mark.parametrize("disk", [{}, {"FAULT_NAMED_FILES": "1"}], ids=["local", "nfs"])
MODEL = """<ir_version: 10, opset_import: ["": 21]>
g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }"""
TEXT, REDACTED = "Mail zanzibar@mail.example now", "Mail <PRIVATE_EMAIL> now\n"


@pytest.fixture(scope="module")
def interposer(tmp_path_factory):
    library = tmp_path_factory.mktemp("interposer") / "interposer.so"
    source = Path(__file__).with_name("interposer.c")
    subprocess.run(
        ["gcc", "-shared", "-fPIC", "-Wall", "-Werror", source, "-o", library], check=True
    )
    return library


@pytest.fixture
def tamis(tamis, tmp_path, interposer):
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "m.onnx")
    tamis.environment |= {
        "LD_PRELOAD": interposer,
        "PF_MODEL_DIR": str(write_redactor(tmp_path / "model")),
        "PF_THREADS": "1",
        "TAMIS_CACHE_DIR": str(tmp_path / "cache"),
    }
    return tamis


@pytest.fixture
def strikes(tamis):
    """Runs the command once for each call that it makes, and yields the status and the output."""

    def run(fault, *arguments, disk=None):
        for call in itertools.count(1):
            variables = {"FAULT": fault, "FAULT_AT": str(call)}
            process = tamis.start(*arguments, env=variables | (disk or {}))
            output, errors = process.communicate(timeout=60)
            if b"fault\n" not in errors:
                assert process.returncode == 0, errors
                assert call > 2
                return
            assert process.returncode in ((-signal.SIGKILL,) if fault == "kill" else (0, 1)), errors
            assert process.returncode != 1 or b"No space left" in errors, errors
            yield process.returncode, output

    return run


def files_in(folder):
    paths = filter(Path.is_file, folder.rglob("*"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def without_drafts(files):
    return {name: content for name, content in files.items() if ".partial" not in name}


def emptied(folder, files=None):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, content in (files or {}).items():
        (folder / name).write_bytes(content)
    return folder


@FAULTS
@DISKS
@pytest.mark.parametrize(
    "command",
    [
        ("dump", "--nnef", "out/m.tgz"),
        ("run", "--save-outputs", "out/m.npz"),
    ],
    ids=["tgz", "npz"],
)
def test_a_file_is_the_old_one_or_the_new_one(tamis, tmp_path, strikes, fault, disk, command):
    command = ("m.onnx", *command)
    old = {Path(command[3]).name: b"old"}
    out = emptied(tmp_path / "out", old)
    for status, _ in strikes(fault, *command, disk=disk):
        left = files_in(out)
        assert status != 0
        assert (without_drafts(left) if fault == "kill" else left) == old
        tamis(*command, env=disk)
        assert files_in(out).keys() == old.keys()
        assert files_in(out) != old
        emptied(out, old)


@FAULTS
@pytest.mark.parametrize("target", ["out/new", "out"])
def test_a_saved_folder_is_no_model_until_it_is_whole(tamis, tmp_path, strikes, fault, target):
    command = ("m.onnx", "dump", "--nnef-dir", target)
    out = emptied(tmp_path / "out")
    tamis(*command)
    whole = files_in(out)
    emptied(out)
    for _ in strikes(fault, *command):
        assert not (tmp_path / target / "graph.nnef").exists()
        assert fault == "kill" or not any(out.iterdir())
        # Files are moved into a folder that exists one by one.
        if moved := without_drafts(files_in(out)):
            assert target == "out"
            assert moved.items() < whole.items()
        tamis(*command)
        assert files_in(out) == whole
        assert not list(out.rglob(".*"))
        emptied(out)


def test_a_save_takes_back_only_what_a_killed_one_left(tamis, tmp_path, strikes):
    command = ("m.onnx", "dump", "--nnef-dir", "out")
    out = emptied(tmp_path / "out")
    for _ in strikes("kill", *command):
        if moved := without_drafts(files_in(out)):
            break
        emptied(out)
    own = out / next(iter(moved))
    own.write_text("the user's")
    os.utime(own, (time.time() + 1,) * 2)
    assert "exists already" in tamis.error(*command)
    assert own.read_text() == "the user's"


@FAULTS
@DISKS
def test_a_folder_and_its_map(tamis, tmp_path, strikes, fault, disk):
    inputs = {
        "a.txt": TEXT.encode(),
        "zanzibar@mail.example.json": b'{"to": "zanzibar2@mail.example"}',
    }
    emptied(tmp_path / "in", inputs)
    command = ("redact", "-f", "in", "-o", "work/out", "--map", "work/map")
    work = emptied(tmp_path / "work")
    tamis(*command)
    whole = files_in(work)
    emptied(work)
    for status, _ in strikes(fault, *command, disk=disk):
        assert status != 0
        left = files_in(work)
        journal = left.pop("map", b"")
        assert "zanzibar" not in repr(left)
        assert (without_drafts(left) if disk and fault == "kill" else left).items() <= whole.items()
        # Whatever is there to be seen can be restored.
        if without_drafts(left):
            tamis("restore", "-f", "work/out", "-o", "back", "--map", "work/map")
            assert without_drafts(files_in(tmp_path / "back")).items() <= inputs.items()
            shutil.rmtree(tmp_path / "back")
        assert whole["map"].startswith(journal)
        tamis(*command, env=disk)
        assert files_in(work) == whole
        emptied(work)
    assert files_in(tmp_path / "in") == inputs


@FAULTS
def test_packing(tamis, tmp_path, strikes, fault):
    cache = tmp_path / "cache"
    tamis("redact", TEXT)
    whole = files_in(cache)
    shutil.rmtree(cache)
    for status, output in strikes(fault, "redact", TEXT):
        assert fault == "kill" or (status, output) == (0, REDACTED.encode())
        left = files_in(cache)
        assert (without_drafts(left) if fault == "kill" else left).items() <= whole.items()
        assert tamis("redact", TEXT) == REDACTED
        assert files_in(cache) == whole
        shutil.rmtree(cache)


def test_a_read_only_cache_that_is_empty_warm_damaged_or_stale(tamis, tmp_path):
    cache = tmp_path / "cache"

    def expect_it_to_work():
        before = files_in(cache)
        variables = {"FAULT": "read-only", "FAULT_AT": "1"}
        assert tamis("redact", TEXT, env=variables) == REDACTED
        assert files_in(cache) == before

    expect_it_to_work()
    tamis("redact", TEXT)
    expect_it_to_work()
    for name, content in files_in(cache).items():
        half = len(content) // 2
        (cache / name).write_bytes(b"\xff" * half + content[half:])
    expect_it_to_work()
    for path in (tmp_path / "model").iterdir():
        path.touch()
    expect_it_to_work()


@pytest.fixture
def hub(tamis, tmp_path):
    """Serves the tiny model under any name."""
    files = redactor_files()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = files.get(self.path.rpartition("/")[2], b"")
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            self.send_response(404 if not content else 206 if start else 200)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content) - start))
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.end_headers()
            return content[start:]

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        tamis.environment |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
            "HF_HUB_OFFLINE": "0",
            "no_proxy": "*",
        }
        yield files
        server.shutdown()


def test_a_download_that_is_killed(tamis, tmp_path, strikes, hub):
    for _ in strikes("kill", "pull", "tiny/model"):
        snapshot = tmp_path / "hub/models--tiny--model/snapshots" / ("0" * 40)
        assert files_in(snapshot).items() <= hub.items()
        assert tamis("redact", "--model=tiny/model", TEXT) == REDACTED
        assert files_in(snapshot) == hub
        shutil.rmtree(tmp_path / "hub")


@DISKS
def test_several_at_once_from_nothing(tamis, tmp_path, hub, disk):
    inputs = {f"{number}.txt": b"Mail z%d@mail.example" % number for number in range(30)}
    emptied(tmp_path / "in", inputs)
    command = ("redact", "--model=tiny/model", "-f", "in", "-o", "out", "--map", "map")
    for process in [tamis.start(*command, env=disk) for _ in range(3)]:
        errors = process.communicate(timeout=60)[1]
        assert process.returncode == 0, errors
    assert b"@" not in b"".join(files_in(tmp_path / "out").values())
    tamis("restore", "-f", "out", "-o", "back", "--map", "map")
    assert files_in(tmp_path / "back") == inputs

    empty = emptied(tmp_path / "empty")
    savers = [tamis.start("m.onnx", "dump", "--nnef-dir", empty) for _ in range(3)]
    errors = [saver.communicate(timeout=60)[1] for saver in savers]
    statuses = [saver.returncode for saver in savers]
    assert sum(b"exists already" in each for each in errors) == 3 - statuses.count(0) >= 2, errors
    assert len(files_in(empty)) == statuses.count(0) * 3


def test_a_crash_leaves_no_core_file_of_the_text(tamis, tmp_path):
    def allow_core_files():
        resource.setrlimit(resource.RLIMIT_CORE, [resource.getrlimit(resource.RLIMIT_CORE)[1]] * 2)

    def dumps(process):
        process.send_signal(signal.SIGABRT)
        return os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT).si_code == os.CLD_DUMPED

    with subprocess.Popen(["sleep", "60"], cwd=tmp_path, preexec_fn=allow_core_files) as other:
        if not dumps(other):
            pytest.skip("this system writes no core files")
    with tamis.start("redact", "--follow", preexec_fn=allow_core_files) as process:
        process.stdin.write(TEXT.encode() + b"\n")
        process.stdin.flush()
        assert process.stdout.readline().decode() == REDACTED
        assert not dumps(process)
