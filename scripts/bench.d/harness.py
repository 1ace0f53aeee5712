"""How scripts/bench runs commands, times them and checks their totals."""

import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAM = shlex.quote(sys.argv[1])
WORK = Path(sys.argv[2])


@dataclass
class Timing:
    seconds: float
    megabytes: float


def shell(command: str) -> str:
    return subprocess.run(command, shell=True, cwd=WORK, check=True, text=True, errors="replace",
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout


def run_once(command: str) -> Timing:
    start = time.perf_counter()
    shell(f"/usr/bin/time -f %M -o usage sh -c {shlex.quote(command)} >/dev/null")
    return Timing(time.perf_counter() - start, int((WORK / "usage").read_text()) * 1024 / 1e6)


def race(commands: list[str], rounds: int) -> list[Timing]:
    """Runs the commands by turns, so that a busy spell of the machine falls on all alike. Each gets
    its shortest time, which is the least disturbed, and its greatest resident memory."""
    os.sync()
    runs = zip(*([run_once(command) for command in commands] for _ in range(rounds)))
    return [Timing(min(run.seconds for run in own), max(run.megabytes for run in own)) for own in runs]


def report(what: str, figure: str) -> None:
    print(f"{what:<58} {figure}", flush=True)


def check_total(what: str, found: int, expected: int) -> None:
    if found != expected:
        sys.exit(f"{what}: the total is {found}, not {expected}")


def callgrind_total(name: str) -> int:
    """Adds up the self cost lines of the first event."""
    total, columns, is_call = 0, 1, False
    with open(WORK / name, errors="replace") as lines:
        for line in lines:
            if line.startswith("positions:"):
                columns = len(line.split()) - 1
            elif line[0] in "0123456789+-*" and not is_call:
                total += int((line.split() + ["0"])[columns])
            is_call = line.startswith("calls=")
    return total


def folded_total(name: str) -> int:
    with open(WORK / name, errors="replace") as lines:
        return sum(int(line.rpartition(" ")[2]) for line in lines)


def perf_total(name: str) -> int:
    return sum(map(int, shell(f"perf script -i {name} -F period -G").split()))
