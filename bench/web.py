"""Time the WebAssembly build in Node and Chromium, beside the native 128-bit kernels."""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from browser import serving, start_chromium
from common import ROOT, table
from engines import Engine
from model_set import FLOAT_MODELS, INTEGER_MODELS, Workload

from models import figure

Ask = Callable[..., Any]
TIMER = "bench/web_timer.mjs"
TURN_SECONDS = 0.3


@contextmanager
def node(_: str) -> Iterator[Ask]:
    with subprocess.Popen(
        ["node", ROOT / TIMER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def ask(*words: object) -> Any:
            assert process.stdout
            print(json.dumps(words), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


@contextmanager
def chromium(url: str) -> Iterator[Ask]:
    script = f"""const [command, ...rest] = arguments;
        return import("/{TIMER}").then(({{ commands }}) => commands[command](...rest));"""
    with start_chromium() as browser:
        browser.get(url)
        yield lambda *words: browser.execute_script(script, *words)


HOSTS = {"Node": node, "Chromium": chromium}


def race(workload: Workload, folder: Path, precision: str, rounds: int) -> list[list[str]]:
    """Its row of speeds, and its row of starts. Each host is new, and has compiled nothing."""
    with ExitStack() as stack:
        site = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        path = workload.locate(folder).resolve()
        for name, target in {"bench": ROOT / "bench", "build": ROOT / "build"}.items():
            (site / name).symlink_to(target)
        (site / "model.onnx").symlink_to(path)
        feed = {
            name: {"shape": array.shape, "data": array.ravel().tolist()}
            for name, array in workload.feed.items()
        }
        (site / "feed.json").write_text(json.dumps(feed))
        url = stack.enter_context(serving(site))

        native = Engine("tamis exact", path, 1, workload.feed, site / "cache")
        assert native.start
        hosts = [stack.enter_context(start(url)) for start in HOSTS.values()]
        starts = [ask("start", url, precision) for ask in hosts]
        times: list[list[float]] = [[] for _ in hosts]
        for _ in range(rounds):
            native.take_turn(TURN_SECONDS)
            for ask, own in zip(hosts, times, strict=True):
                own += ask("turn", 1000 * TURN_SECONDS)
        native.stop()

    expected = native.start.first_output.ravel()
    error = max(np.linalg.norm(start["output"] - expected) for start in starts)
    ours = 1000 * median(native.times)
    speeds = [f"{figure(median(own))} ({ours / median(own):.0%})" for own in times]
    first = [" / ".join(f"{ms:.0f}" for ms in [one["loading"], *one["runs"]]) for one in starts]
    sizes = [f"{path.stat().st_size / 1e6:.0f}", f"{starts[0]['megabytes']:.0f}"]
    return [
        [workload.name, figure(ours), *speeds, f"{error / np.linalg.norm(expected):.0e}"],
        [workload.name, *first, *sizes],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where tools/real_models/check.py exported")
    parser.add_argument("--only", default=r"MobileNetV2$|MiniLM, \d+ tokens$", help="a regex")
    parser.add_argument("--precision", default="exact", choices=["exact", "balanced", "fast"])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    os.environ["TAMIS_ISA"] = "generic"
    results = [
        race(workload, arguments.folder, arguments.precision, arguments.rounds)
        for workload in FLOAT_MODELS + INTEGER_MODELS
        if re.search(arguments.only, workload.name)
    ]
    table(["ms", "Native, 128 bits", *HOSTS, "Error"], [speeds for speeds, _ in results])
    header = ["ms to load / first run / second", *HOSTS, "File, MB", "Memory, MB"]
    table(header, [starts for _, starts in results])


if __name__ == "__main__":
    main()
