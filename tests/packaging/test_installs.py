"""Installs what `./dev package` and `cmake --install` give, outside the checkout, and uses it."""

import os
import re
import subprocess
import sys
import tarfile
import venv

import pytest

TEXT = "My name is Alice Smith"
REDACTED = "My name is <PRIVATE_PERSON>"
# What every Linux system of the wheel's tag has.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|gcc_s|stdc\+\+|z|resolv)\.so")


@pytest.fixture
def run(tamis):
    def run(*command, stdin="", status=0, **variables):
        result = subprocess.run(
            command,
            cwd=tamis.folder,
            env=tamis.environment | {name: str(value) for name, value in variables.items()},
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert result.returncode == status, result.stdout
        return result.stdout

    return run


@pytest.fixture
def pip_install(run, tmp_path):
    """Into `environment`, which is new and empty."""
    venv.create(tmp_path / "environment", symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", tmp_path / "environment/bin/python")
    return lambda *arguments, **options: run(*pip, "install", "--no-compile", *arguments, **options)


def package(root, pattern):
    [path] = root.glob(f"dist/{pattern}")
    return path


def check_redacts(run):
    assert run("environment/bin/tamis", "redact", TEXT) == REDACTED + "\n"
    program = f"import tamis; print(tamis.Redactor().redact({TEXT!r}))"
    assert run("environment/bin/python", "-c", program) == REDACTED + "\n"


def test_the_wheel_is_small_and_brings_its_libraries(root, run, pip_install, tmp_path):
    wheel = package(root, "*.whl")
    assert wheel.stat().st_size < 25e6
    pip_install(wheel)
    check_redacts(run)
    run("environment/bin/tamis", "redact", "--no-such-flag", status=2)

    [module] = tmp_path.glob("environment/**/tamis/_core*.so")
    for name, path in re.findall(r"(\S+) => (\S+)", run("ldd", module)):
        assert path.startswith(str(tmp_path)) or SYSTEM_LIBRARIES.match(name), name

    (tmp_path / "in.txt").write_text(f"{TEXT}, 5 €", encoding="cp1252")
    run("environment/bin/tamis", "redact", "--encoding=cp1252", "-f", "in.txt", "-o", "out.txt")
    assert (tmp_path / "out.txt").read_text(encoding="cp1252") == f"{REDACTED}, 5 €"


def test_pip_builds_the_repository(root, run, pip_install, tmp_path):
    # The sdist has the working tree's files, which this shows to be enough.
    run("tar", "xf", package(root, "*.tar.gz"))
    [source] = tmp_path.glob("tamis-*")
    run("git", "init", source)
    run("git", "-C", source, "add", ".")
    run("git", "-C", source, "-c", "user.name=t", "-c", "user.email=t@localhost", "commit", "-m.")
    # The variables only let the compiler's cache serve this build too.
    pip_install(
        f"git+file://{source}",
        TMPDIR=tmp_path,
        CCACHE_BASEDIR=tmp_path,
        CCACHE_NOHASHDIR=1,
        CMAKE_CXX_COMPILER_LAUNCHER="ccache",
        CMAKE_ARGS=f"-DTAMIS_WARNINGS_AS_ERRORS={os.environ.get('CI') or 'OFF'}",
    )
    check_redacts(run)


def test_a_build_that_lacks_a_library_says_what_to_install(root, run):
    output = run(
        "cmake", "-S", root, "-B", "build", "-DSKBUILD=2", status=1, PKG_CONFIG_LIBDIR="/nowhere"
    )
    assert re.search(r"apt-get satisfy '.*libre2-dev, .*python3-dev'", output)


def test_the_sdist_holds_nothing_built(root):
    with tarfile.open(package(root, "*.tar.gz")) as archive:
        assert not {"build", "dist"} & {name.split("/")[1] for name in archive.getnames()}


def test_the_deb_runs_and_names_its_dependencies(root, run):
    deb = package(root, "*.deb")
    assert "libre2" in run("dpkg-deb", "--field", deb, "Depends")
    run("dpkg-deb", "--extract", deb, "system")
    assert run("system/usr/bin/tamis", "redact", TEXT) == REDACTED + "\n"
    for shell, path in [
        ("bash", "bash-completion/completions/tamis"),
        ("zsh", "zsh/vendor-completions/_tamis"),
        ("fish", "fish/vendor_completions.d/tamis.fish"),
    ]:
        assert run("cat", f"system/usr/share/{path}") == run(
            "system/usr/bin/tamis", "completions", shell
        )


def test_the_examples_build_against_an_installed_copy(root, run, tamis, tmp_path):
    run("cmake", "--install", root / "build/release", "--prefix", "prefix")
    [library] = tmp_path.glob("prefix/**/libtamis.so")
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    headers = "".join(path.read_text() for path in tmp_path.glob("prefix/include/tamis/*.h"))
    assert set(exported) == set(re.findall(r"^TAMIS_API [^(]*?(\w+)\(", headers, re.MULTILINE))

    strict = "-Wall -Wextra -Wpedantic -Wconversion -Werror"
    flags = run(
        "pkg-config", "--cflags", "--libs", "tamis", PKG_CONFIG_PATH=library.parent / "pkgconfig"
    )
    run("cc", "-std=c99", *strict.split(), root / "examples/redact.c", *flags.split())
    listed = f"{REDACTED}\n11-22 private_person\n"
    assert run("./a.out", TEXT, LD_LIBRARY_PATH=library.parent) == listed

    settings = (f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix", "-DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON")
    run("cmake", "-GNinja", "-S", root / "examples", "-B", "out", *settings, CXXFLAGS=strict)
    run("cmake", "--build", "out")
    assert run("out/redact", TEXT) == listed
    assert run("out/round_trip", stdin=f"{TEXT}\n") == f"My name is <PRIVATE_PERSON_1>\n{TEXT}\n"
    snake = run("out/own_operator", root / "examples/own_operator.nnef", "snake.nnef.tar")
    assert snake == "0\n0\n1.41341\n"
    assert b"example_snake(x, frequency = 2.0)" in (tmp_path / "snake.nnef.tar").read_bytes()
    model = tamis.environment.get("PF_MODEL_DIR", "openai/privacy-filter")
    assert run("out/run_model", model) == "ids: i32 tokens\ngave 33 of f32\n"
    assert "Paris" in run("out/chat", "HuggingFaceTB/SmolLM2-135M-Instruct", "France's capital?")


def test_the_library_builds_for_nnef_alone(root, run, tmp_path):
    cache = {"CCACHE_BASEDIR": root, "CCACHE_NOHASHDIR": 1}
    run("cmake", "-S", root, "--preset", "nnef-only")
    run("cmake", "--build", root / "build/nnef-only", **cache)
    folder = root / "build/nnef-only/lib"
    needed = re.findall(r"NEEDED +lib([a-z0-9+]+)", run("objdump", "-p", folder / "libtamis.so"))
    assert set(needed) - {"c", "m", "gcc", "stdc++"} == {"fmt", "re2", "utf8proc", "xxhash", "z"}

    flags = ["-std=c++20", f"-I{root}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-ltamis"]
    run("c++", root / "examples/own_operator.cpp", *flags)
    assert run("./a.out", root / "examples/own_operator.nnef", "saved") == "0\n0\n1.41341\n"
    (tmp_path / "model.onnx").write_bytes(b"\x08\x08")
    assert "no format that this build reads" in run("./a.out", "model.onnx", "other", status=1)
