"""Estimates with llvm-mca how busy the AArch64 tiles' inner loops keep the multiply pipes.

Usage: judge_arm_loops.py BUILD_FOLDER

A share is the time that a core's model gives to a loop's multiplications alone, over the time that
it gives to the whole loop. The models take every load for a hit in L1. It fails if a loop that has
a target falls short of it.
"""

import functools
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

TARGET = 0.8
MULTIPLY = re.compile(r"(fmla|smlal2?|sdot|smmla|usmmla|bfmmla)\s")
CORES = ("cortex-a55", "neoverse-n1", "neoverse-n2", "neoverse-v2")


class Loop(NamedTuple):
    instruction_set: str
    name: str
    table: str
    function: str
    has_target: bool = True


def tile(arithmetic: int) -> str:
    return rf"multiply_tile<\S+\){arithmetic}, 6, 4, 1>"


LOOPS = (
    Loop("neon", "f32", "table", tile(0)),
    Loop("neon", "attention", "flash_table", r"multiply_small<\S+\)0, 6, 4>"),
    # All these cores take the bytes of a later set.
    Loop("neon", "bytes", "byte_table", r"multiply_byte_tiles<6, 4>", has_target=False),
    Loop("neon", "bytes, Winograd", "byte_table", r"multiply_at_point<6>", has_target=False),
    # Beyond 12 rows, these two run the loop of f32.
    Loop("neon", "f32_on_bf16", "table", tile(1), has_target=False),
    Loop("neon", "f32_on_f16", "table", tile(5), has_target=False),
    Loop("neon_dot", "int8", "int8_table", tile(4)),
    Loop("neon_dot", "split_int8", "int8_table", tile(9)),
    Loop("neon_dot", "bytes", "byte_table", r"multiply_byte_tiles<5, 4>"),
    Loop("neon_dot", "8-bit blocks", "block_table", r"multiply_block_tile<8, 5>", has_target=False),
    Loop("neon_dot", "4-bit blocks", "block_table", r"multiply_block_tile<4, 5>", has_target=False),
    Loop("neon_i8mm", "int8", "int8_table", tile(4)),
    Loop("neon_i8mm", "split_int8", "int8_table", tile(9)),
    Loop("neon_i8mm", "bytes", "byte_table", r"multiply_byte_tiles<6, 4>"),
    Loop("neon_bf16", "bf16", "bf16_table", tile(6)),
)


@functools.cache
def disassembly(path: Path) -> str:
    command = ["aarch64-linux-gnu-objdump", "-dC", "--no-show-raw-insn", str(path)]
    return subprocess.check_output(command, text=True)


def multiplications(body: list[str]) -> list[str]:
    return [line for line in body if MULTIPLY.match(line)]


def busiest_loop(listing: str, function: str) -> list[str]:
    """The function's loop that is densest in multiplications."""
    found = re.search(rf"^\w+ <.*{function}.*>:\n((?:.+\n)+)", listing, re.MULTILINE)
    if not found:
        sys.exit(f"no function matches {function}")
    code = {int(at, 16): text for at, text in re.findall(r"(\w+):\t(.+)", found[1])}
    spans = []
    for address, text in code.items():
        branch = re.match(r"(?:b\.\w+|[ct]bn?z)\s.*?(\w+) <", text)
        if branch and int(branch[1], 16) <= address:
            spans.append(range(int(branch[1], 16), address + 4, 4))
    bodies = [[re.sub(r"\w+ <.*", ".", code[address]) for address in span] for span in spans]
    loops = [
        body for body in bodies if not any(re.match(r"(b|bl|ret)(\s|$)", line) for line in body)
    ]
    return max(loops, key=lambda body: len(multiplications(body)) / len(body))


def cycles(body: list[str], core: str) -> int:
    command = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}", "-mattr=+i8mm,+bf16"]
    command += ["-all-views=0", "-summary-view"]
    report = subprocess.check_output(command, input="\n".join(body), text=True)
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0])


def share(body: list[str], core: str) -> float:
    if core == "cortex-a55":
        # The core takes one fmla of 128 bits a cycle, as it does sdot, but the model takes two.
        fmla = r"fmla\s(v\d+\.4s), (v\d+)\.4s, (v\d+)\.s\["
        body = [re.sub(fmla, r"sdot \1, \2.16b, \3.4b[", line) for line in body]
    return cycles(multiplications(body), core) / cycles(body, core)


def main(build: Path) -> int:
    print(f"{'Estimated share':<26}", *(f"{core:>12}" for core in CORES))
    misses = 0
    for loop in LOOPS:
        folder = build / f"src/CMakeFiles/kernels_{loop.instruction_set}.dir/kernels/templates"
        body = busiest_loop(disassembly(folder / f"{loop.table}.cpp.o"), loop.function)
        # The first two cores lack the matrix instructions.
        cores = CORES if loop.instruction_set in ("neon", "neon_dot") else CORES[2:]
        shares = {core: share(body, core) for core in cores}
        is_miss = loop.has_target and min(shares.values()) < TARGET
        misses += is_miss
        cells = (f"{shares[core]:>12.0%}" if core in shares else " " * 12 for core in CORES)
        note = f"below {TARGET:.0%}" if is_miss else "" if loop.has_target else "no target"
        print(f"{loop.instruction_set:<11}{loop.name:<15}", *cells, "", note)
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
