"""Times what Python, Ray and Spark add to the engine's own time, and prints Markdown tables."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import numpy as np
import onnx
import ray
import tamis.ray
import tamis.spark
from c_api import call_of_c_api
from common import shuffled_sentences, table
from local_clusters import local_ray, local_spark


def seconds(work: Callable[[], object]) -> float:
    return timeit.timeit(work, number=1)


def time_to_interrupt(redactor: tamis.Redactor, text: str, delay: float) -> float:
    # A job in a shell's background begins with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    start = time.perf_counter()
    threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT]).start()
    with suppress(KeyboardInterrupt):
        redactor.redact(text)
    return time.perf_counter() - start - delay


def python(_: argparse.Namespace) -> None:
    graph = '<ir_version: 10, opset_import: ["" : 21]> g (float[4] x) => (float[4] y) {y = Relu(x)}'
    model = tamis.load(onnx.parser.parse_model(graph).SerializeToString())
    inputs = {"x": np.ones(4, np.float32)}
    one_node = median(timeit.repeat(lambda: model.run(inputs), number=5000, repeat=9)) / 5000

    sentences = shuffled_sentences()[:256]
    redactor = tamis.Redactor(cache_mb=0)
    calls = (call_of_c_api(sentences), lambda: redactor.redact(sentences))
    turns = [[seconds(call) for call in calls] for _ in range(11)][1:]
    in_c, in_python = map(median, zip(*turns, strict=True))

    def in_threads() -> None:
        def one_by_one(first: int) -> None:
            for sentence in sentences[first::32]:
                redactor.redact(sentence)

        threads = [threading.Thread(target=one_by_one, args=[first]) for first in range(32)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    alone = seconds(lambda: [redactor.redact(sentence) for sentence in sentences])
    long_text = " ".join(shuffled_sentences())
    waits = [time_to_interrupt(redactor, long_text, 0.2 + 0.047 * turn) for turn in range(10)]
    rows = {
        "`Model.run` on one node, all told": f"{one_node * 1e6:.1f} µs",
        "256 sentences as a list, through the C API": f"{in_c * 1e3:,.0f} ms",
        "The same from Python": f"{in_python * 1e3:,.0f} ms ({in_python / in_c - 1:+.1%})",
        "The same, one a call": f"{alone * 1e3:,.0f} ms",
        "The same, one a call from 32 threads": f"{seconds(in_threads) * 1e3:,.0f} ms",
        "From Ctrl-C to the exception, median and worst of 10": (
            f"{median(waits) * 1e3:.0f} and {max(waits) * 1e3:.0f} ms"
        ),
    }
    table(["Python", "Time"], rows.items())


def clusters(arguments: argparse.Namespace) -> None:
    cpus = len(os.sched_getaffinity(0))
    # Numbered, since no text is scanned twice.
    numbered = enumerate(islice(cycle(shuffled_sentences()), arguments.rows))
    texts = [f"{number}. {sentence}" for number, sentence in numbered]
    megabytes = sum(len(text.encode()) for text in texts) / 1e6

    with tempfile.TemporaryDirectory() as name:
        source = f"{name}/in.jsonl"
        lines = (json.dumps({"id": number, "text": text}) for number, text in enumerate(texts))
        Path(source).write_text("\n".join(lines) + "\n")

        def on_command_line(output: str) -> float:
            flags = ("--field=text", "-f", source, "-o", f"{output}/", "--stats")
            command = (sys.executable, "-m", "tamis", "redact", *flags)
            return seconds(lambda: subprocess.run(command, check=True))

        def on_ray(output: str) -> float:
            def job() -> None:
                tamis.ray.redact(ray.data.read_json(source, lines=True), "text").write_json(output)

            with local_ray(cpus):
                return seconds(job)

        def on_spark(output: str) -> float:
            def job() -> None:
                tamis.spark.redact(spark.read.json(source), "text").write.json(output)

            with local_spark(cpus) as spark:
                spark.conf.set("spark.sql.files.maxPartitionBytes", "256k")
                return seconds(job)

        times = {}
        for title, run in {
            "tamis redact": on_command_line,
            "Ray": on_ray,
            "Spark": on_spark,
        }.items():
            times[title] = run(f"{name}/{title}")
            written = Path(name, title).glob("[!._]*")
            assert sum(path.read_bytes().count(b"\n") for path in written) == len(texts)

    def row(title: str, taken: float) -> list[str]:
        share = times["tamis redact"] / taken
        return [title, f"{taken:.1f}", f"{megabytes * 3600 / taken / cpus:.1f}", f"{share:.0%}"]

    header = [f"{len(texts):,} rows, {megabytes:.2f} MB", "Seconds", "MB a core-hour", "Rate"]
    table(header, (row(*each) for each in times.items()))


def main() -> None:
    benchmarks = {"python": python, "clusters": clusters}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=benchmarks, default=list(benchmarks))
    parser.add_argument("--rows", type=int, default=22_000, help="of the clusters' job")
    arguments = parser.parse_args()
    for name in arguments.only:
        benchmarks[name](arguments)


if __name__ == "__main__":
    main()
