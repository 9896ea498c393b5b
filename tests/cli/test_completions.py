"""Tab, pressed in real shells."""

import os
import pty
import re
import select
import subprocess

import pytest

# Each binds Ctrl-T to print the line as it stands.
SHELLS = {
    "bash": (
        ["bash", "--norc", "--noprofile"],
        """eval "$(tamis completions bash)"; bind -x '"\\C-t": echo "<<$READLINE_LINE>>"'""",
    ),
    "zsh": (
        ["zsh", "-f"],
        'autoload compinit; compinit -uD; eval "$(tamis completions zsh)"; bindkey -e; '
        'show() { print -r "<<$BUFFER>>"; zle reset-prompt }; zle -N show; bindkey "^T" show',
    ),
}
CASES = {
    "tamis red": "tamis redact",
    "tamis help rest": "tamis help restore",
    "tamis redact --prec": "tamis redact --precision",
    "tamis redact --precision b": "tamis redact --precision balanced",
    "tamis redact --precision=b": "tamis redact --precision=balanced",
    "tamis redact --action secret=h": "tamis redact --action secret=hash",
    "tamis redact -f ne": "tamis redact -f net.onnx",
    "tamis redact --file=ne": "tamis redact --file=net.onnx",
    "tamis redact -f my": r"tamis redact -f my\ mail.txt",
    "tamis redact ne": "tamis redact ne",
    "tamis kernels c": "tamis kernels calibrate",
    "tamis ne": "tamis net.onnx",
    "tamis net.onnx -i ids:1,8,i64 --assert-op-count Add 2 b": "tamis net.onnx -i ids:1,8,i64 "
    "--assert-op-count Add 2 bench",
    "tamis net.onnx run --approx ul": "tamis net.onnx run --approx ultra",
}


@pytest.fixture
def place(root, tmp_path):
    for name in ("net.onnx", "my mail.txt"):
        (tmp_path / name).touch()
    path = f"{root}/build/release/bin:{os.environ['PATH']}"
    return {"cwd": tmp_path, "env": {"PATH": path, "HOME": str(tmp_path), "TERM": "xterm"}}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_the_line(shell, place):
    command, set_up = SHELLS[shell]
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(["setsid", "--ctty", *command], **streams, **place)

    def answer_to(keys):
        os.write(ours, keys.encode())
        shown = b""
        # Until the prompt is back, the terminal would take Tab and Ctrl-U for itself.
        while not (match := re.search(rb"<<(tamis[^>]*)>>.*ready", shown, re.DOTALL)):
            assert select.select([ours], [], [], 60)[0], shown
            shown += os.read(ours, 4096)
        return match[1].decode().strip()

    try:
        answer_to(f"{set_up}; PS1=ready; printf '<<%s>>' tamis\n")
        assert {typed: answer_to(f"\x15{typed}\t\x14") for typed in CASES} == CASES
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_fish_offers_the_same(place):
    asks = "; ".join(f"echo (complete -C '{typed}')[1]" for typed in CASES)
    script = f"tamis completions fish | source; {asks}"
    offers = subprocess.check_output(["fish", "--no-config", "-c", script], text=True, **place)
    for (typed, line), offer in zip(CASES.items(), offers.splitlines(), strict=True):
        expected = line[typed.rindex(" ") + 1 :].replace("\\", "") if line != typed else ""
        assert offer.split("\t")[0] == expected


def test_the_policys_choices_are_those_that_it_takes(tamis):
    """The help spells these itself, whereas the other choices come from the names' own tables."""
    for flag in ("--preset", "--action", "--output-mode"):
        offered = tamis("__complete", "redact", flag, "").split()[1:]
        listed = tamis.error("redact", flag, "qqqqqq", status=2).split("expected ")[1]
        assert sorted(offered) == sorted(re.split(", | or ", listed.strip()))
