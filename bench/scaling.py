"""Runs odd inputs at two sizes, ten times apart, and prints their CPU time and peak memory."""

import argparse
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from common import PROGRAMS, table
from odd.case import Case
from odd.checkpoint import write_checkpoint
from odd.graphs import GRAPHS
from odd.texts import C_CALLS, CALLS, DOCUMENTS, REQUESTS, TEXTS

PROGRAM = str(PROGRAMS / "tamis")
GROUPS = {
    "Texts": TEXTS,
    "Files": DOCUMENTS,
    "HTTP": REQUESTS,
    "Python": CALLS,
    "C": C_CALLS,
    "Graphs": GRAPHS,
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def post(server: "subprocess.Popen[str]", route: str, body: bytes) -> bool:
    """Returns whether the request succeeded."""
    assert server.stderr
    address = urlsplit(json.loads(server.stderr.readline())["url"]).netloc
    with closing(http.client.HTTPConnection(address)) as connection:
        try:
            connection.request("POST", route, body)
            reply = connection.getresponse()
            reply.read()
        except (ConnectionError, http.client.HTTPException):
            return False
    return reply.status == 200


def measure(case: Case, size: int, folder: Path, limit: int) -> Cost | None:
    """None if it fails, or passes the limit."""
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in case.files(size).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    kind, _, rest = case.command.partition(" ")
    command = {
        "POST": [PROGRAM, "serve", "--bind=127.0.0.1:0"],
        "C": [sys.executable, "-c", f"import c_api; c_api.call_of_c_api({rest})()"],
        "python": [sys.executable, "-c", f"import tamis; {rest}"],
    }.get(kind, [PROGRAM, *case.command.split()])
    with subprocess.Popen(
        ["time", "-qf", "%U %S %M", "-o", "cost", "prlimit", f"--cpu={limit}", *command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
    ) as process:
        try:
            is_answered = kind != "POST" or post(process, rest, (folder / "body").read_bytes())
        finally:
            if kind == "POST":
                os.killpg(process.pid, signal.SIGINT)  # `time` ignores it, and still reports.
        errors = process.communicate()[1]
    if process.returncode != 0 or not is_answered:
        print(f"{case.name}, at {size}: {errors[-300:].strip()}", file=sys.stderr)
        return None
    user, system, kilobytes = map(float, (folder / "cost").read_text().split())
    return Cost(user + system, kilobytes / 1e3)


def row(case: Case, folder: Path, limit: int) -> list[str]:
    costs = [measure(case, case.size * scale, folder, limit) for scale in (1, 10)]
    return [
        case.name,
        f"{case.size * 10:,}",
        " / ".join(f"{cost.seconds:.2f}" if cost else "fails" for cost in costs),
        " / ".join(f"{cost.megabytes:.0f}" if cost else "-" for cost in costs),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for `GROUP: NAME`")
    parser.add_argument("--limit", type=int, default=60, help="seconds of CPU for one run")
    options = parser.parse_args()
    # One thread, so that no worker's spinning is counted.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    real = Path(subprocess.check_output([PROGRAM, "pull"], text=True).strip())
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_checkpoint(folder / "model", real)
        os.environ.update(PF_MODEL_DIR=f"{folder}/model", TAMIS_CACHE_DIR=f"{folder}/cache")
        os.environ["PYTHONPATH"] = str(Path(__file__).resolve().parent)
        subprocess.check_output([PROGRAM, "redact", "Fills the cache"])
        for group, cases in GROUPS.items():
            if chosen := [c for c in cases if re.search(options.only, f"{group}: {c.name}")]:
                table(
                    [group, "Size", "CPU seconds, at a tenth / at all", "Peak MB"],
                    (row(case, folder / "case", options.limit) for case in chosen),
                )


if __name__ == "__main__":
    main()
