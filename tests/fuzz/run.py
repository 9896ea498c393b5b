"""Fuzz a parser, or each in turn. What was learned, and each input that failed, stay on disk."""

import argparse
import hashlib
import os
import subprocess
import sys
from pathlib import Path

from seeds import MARKER, ROOT, TARGETS, strings_in

BUILD = ROOT / "build/fuzz"


def prepare(target, folder):
    make_seeds, sources = TARGETS[target]
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for seed in make_seeds():
        (folder / "corpus" / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    words = {word for word in strings_in(f"src/{sources}") if 0 < len(word.split()) < 2}
    words |= {MARKER, *(str(2**bits - less).encode() for bits in (31, 32, 63) for less in (0, 1))}
    words |= {
        (number % 256**size).to_bytes(size, "little")
        for size in (4, 8)
        for number in (-1, 2**30, 256**size // 2, 256**size // 2 - 1)
    }
    entries = ("".join(f"\\x{byte:02x}" for byte in word) for word in words if len(word) <= 48)
    (folder / "dictionary").write_text("".join(f'"{entry}"\n' for entry in sorted(entries)))


def is_clean(target, seconds, folder):
    if not (folder / "dictionary").exists():
        prepare(target, folder)
    command = [
        BUILD / "bin/fuzzer",
        f"-max_total_time={seconds}",
        "-timeout=20",
        "-mutate_depth=2",
        "-malloc_limit_mb=1024",
        f"-dict={folder / 'dictionary'}",
        f"-artifact_prefix={folder}/",
        folder / "corpus",
    ]
    with (folder / "log").open("wb") as log:
        variables = {"TAMIS_FUZZ_TARGET": target, "UBSAN_OPTIONS": "print_stacktrace=1"}
        status = subprocess.run(command, stderr=log, env=os.environ | variables).returncode
    print(f"{target}: {'clean' if status == 0 else 'FAILED'}, see {folder / 'log'}", flush=True)
    return status == 0


def main():
    parser = argparse.ArgumentParser("./dev fuzz", description=__doc__)
    parser.add_argument("target", nargs="?", choices=["all", *TARGETS], default="all")
    parser.add_argument("seconds", nargs="?", type=int, default=60, help="for each target")
    parser.add_argument("--folder", type=Path, default=BUILD / "inputs", help="where they stay")
    arguments = parser.parse_args()
    targets = TARGETS if arguments.target == "all" else [arguments.target]
    results = [is_clean(each, arguments.seconds, arguments.folder / each) for each in targets]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
