"""Runs the manual's fenced blocks, a page at a time, among the files of `manual_examples`.

What a block shows must come out: the lines after a `$` command, and a comment that begins with a
value, such as `# 'text'`, `# Timing(axis=1, ...)` or `// "text"`.
"""

import ast
import json
import os
import pty
import re
import subprocess
from functools import cache, reduce
from pathlib import Path

import pytest
from manual_examples import CPP_NAMES, python_names, write_files

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/release/bin/tamis"
PAGES = {
    path.name: path.read_text()
    for path in sorted([ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md")])
}

# These are not run, but the commands, flags, files and names in them must exist.
OTHER_MACHINES = {"clusters.md", "cuda.md", "platforms.md", "web.md"}
INSTALLS = r"\./dev (?!run)|\b(cmake|docker|npm|opf|pip|python3?|sudo) |build/|import convert_"
TAKES_LONG = r"tamis kernels \w|tamis pull|filter\.nnef\.tar"
KEY_PURPOSES = {"tamis h1", "tamis e1"}  # They only look like commands.

# Smaller, or quicker, than what the manual names.
LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
CHOSEN = os.environ.get("PF_TEST_MODEL_DIR")
STAND_INS = {
    r"\./dev run": "tamis",
    r"tail -f|\bllm\b": "cat",
    r" (bench|--profile)\b": r"\g<0> --max-time 1",
    r'precision="fast"': 'precision="balanced"',
    "openai/privacy-filter": str(Path(CHOSEN).resolve()) if CHOSEN else r"\g<0>",
    rf"{LANGUAGE_MODEL}|model\.gguf": "tiny",
}


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)
    return [(language, text) for language, text in found if language in languages]


def commands(language, text):
    """Each with what it is shown to print."""
    if language == "console":
        return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)
    return [(line, "") for line in text.replace("\\\n", "").splitlines()]


def can_run(page, text):
    code = re.sub(r"  # .*", "", text)
    return page not in OTHER_MACHINES and not re.search(f"{INSTALLS}|{TAKES_LONG}", code)


def with_stand_ins(text):
    return reduce(lambda text, pair: re.sub(*pair, text), STAND_INS.items(), text)


@pytest.fixture
def folder(tamis, root, data, monkeypatch):
    write_files(tamis.folder, root, data)
    monkeypatch.chdir(tamis.folder)
    path = f"{PROGRAM.parent}:{os.environ['PATH']}"
    variables = {"PATH": path, "PF_BIND": "127.0.0.1:0", "no_proxy": "127.0.0.1"}
    for name, value in (tamis.environment | variables).items():
        monkeypatch.setenv(name, value)


class Reader:
    """Types a page's examples in. A service that one starts, at a free port, serves the rest."""

    def __init__(self):
        self.services, self.address, self.names = [], None, python_names()

    def adapted(self, text):
        if "127.0.0.1:10123" in re.sub(r"  # .*|^export .*", "", text):
            assert self.address, "no example on this page has started the service"
            text = text.replace("127.0.0.1:10123", self.address)
        return with_stand_ins(text)

    def type(self, command, shown):
        if shown:  # A tiny model says nothing that could be shown.
            command = command.replace(LANGUAGE_MODEL, LANGUAGE_MODEL.replace("360", "135"))
        command = self.adapted(command)
        if command.startswith("tamis serve"):
            start = ["bash", "-c", "exec " + command.removesuffix("&")]
            self.services.append(subprocess.Popen(start, stderr=subprocess.PIPE))
            log = map(json.loads, self.services[-1].stderr)
            self.address = next(log)["url"].removeprefix("http://")
            assert any(line["event"] == "ready" for line in log)
            return
        terminal = pty.openpty()
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command.replace("curl ", "curl -sS --fail ")],
            stdin=subprocess.DEVNULL,
            stdout=terminal[1] if "--review" in command else subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for end in terminal:
            os.close(end)
        assert result.returncode == shown.startswith("tamis: cannot"), (command, result.stderr)
        if shown.startswith("tamis: "):
            assert result.stderr.startswith(shown), command
        elif shown:
            assert result.stdout.rstrip("\n") == shown.rstrip("\n"), command

    def evaluate(self, text):
        text = self.adapted(text)
        for statement in ast.parse(text).body:
            line = text.splitlines()[statement.end_lineno - 1]
            shown = re.search(r"  # ('.*'|\[?[A-Z]\w+\(.*[)\]])$", line)
            if not shown:
                exec(ast.unparse(statement), self.names)
                continue
            value = repr(eval(ast.unparse(statement.value), self.names))
            assert re.fullmatch(re.escape(shown[1]).replace(r"\.\.\.", ".*"), value), line
            if isinstance(statement, ast.Assign):
                self.names[statement.targets[0].id] = ast.literal_eval(value)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh", "console", "python")]
)
def test_commands_and_python(page, folder):
    reader = Reader()
    try:
        for language, text in blocks(page, "sh", "console", "python"):
            if language != "python":
                for command, shown in commands(language, text):
                    if can_run(page, command):
                        reader.type(command, shown)
            elif can_run(page, text):
                reader.evaluate(text)
    finally:
        for service in reader.services:
            service.kill()
            service.communicate()


def test_cpp(folder):
    headers = ("cassert", "tamis/tamis.hpp")
    source = "".join(f"#include <{header}>\n" for header in headers) + CPP_NAMES
    calls = ""
    texts = [text for page in PAGES for _, text in blocks(page, "cpp") if can_run(page, text)]
    for number, text in enumerate(map(with_stand_ins, texts)):
        # One that declares a struct leaves its functions out, and so is only compiled.
        struct, end, text = text.rpartition("\n};\n")
        text = re.sub(r'(?m)^(.*); +// (".*?").*', r"assert(std::string_view(\1) == \2);", text)
        source += f"{struct}{end}inline void example{number}() {{\n{text}}}\n"
        calls += "" if struct else f"example{number}();"
    Path("examples.cpp").write_text(f"{source}int main() {{ {calls} }}\n")
    library = ROOT / "build/release/lib"
    flags = ["-std=c++20", f"-I{ROOT}/include", f"-L{library}", f"-Wl,-rpath,{library}", "-ltamis"]
    subprocess.run(["c++", "examples.cpp", *flags], check=True)
    subprocess.run(["./a.out"], check=True)


@cache
def offered_after(*words):
    lines = subprocess.check_output([PROGRAM, "__complete", *words], text=True).splitlines()
    return {line.split("\t")[0] for line in lines[1:]}


@pytest.mark.parametrize("page", PAGES)
def test_what_a_page_names_exists(page):
    shell = [line for block in blocks(page, "sh", "console") for line, _ in commands(*block)]
    inline = re.findall(r"`([^`\n]+)`", re.sub(r"(?s)```.*?```", "", PAGES[page]))
    for line in (re.sub(r"  # .*", "", line) for line in shell + inline):
        for first, rest in re.findall(
            r"(?:^|[|&(] ?|=\S+ )(?:tamis|\./dev run) ([^\s)]+)([^|&)]*)", line
        ):
            is_model = re.search(r"[.$/A-Z]|^(dump|-.*)$", first)
            assert is_model or first in offered_after("") or line in KEY_PURPOSES, line
            flags = set(re.findall(r" (--[\w-]+)", rest))
            assert flags <= offered_after(first, "--"), line
        for command in re.findall(r"\./dev (\w+)", line):
            assert f"{command}:" in (ROOT / "dev").read_text(), line
        for path in re.findall(
            r"(?<![\w/])(?:bench|deploy|examples|src|tests|tools)/[\w./*-]*", line
        ):
            assert any(ROOT.glob(path)), line
    home = ROOT if (ROOT / page).exists() else ROOT / "docs"
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        assert (home / (path or page)).exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", (home / (path or page)).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
    for _, text in blocks(page, "python"):
        compile(text, page, "exec")
        for name in re.findall(r"\btamis\.([\w.]+)\(", text):
            assert callable(reduce(getattr, name.split("."), python_names()["tamis"]))
    for _, text in blocks(page, "json"):
        assert all(map(json.loads, [text] if text.startswith("{\n") else text.splitlines()))
