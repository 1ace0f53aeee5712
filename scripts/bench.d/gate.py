"""The section of scripts/bench that counts the verdicts of --fail-above on fresh recordings.

Each trial follows the recipe of docs/comparing.md. Ten base runs are compared with ten runs of the same
program and ten of one whose hottest function is a third slower, all recorded by turns. While the gate
cannot tell, ten more are added, twice at the most. The base runs are also compared with a run that
crashes, and with a slower one that loses many samples.
"""

import subprocess
from collections import Counter
from pathlib import Path

from harness import PROGRAM, WORK, report, shell

TRIALS = 20
RUNS = 10
MOST_ROUNDS = 3
CANNOT_TELL = 4
HERE = Path(__file__).resolve().parent
# The source, and the argument with which it takes about half a second.
PROGRAMS = {"compute-bound": (HERE.parents[1] / "tests/programs/fixed_work.c", 70_000),
            "memory-bound": (HERE / "table_walk.c", 700)}
# A buffer of eight pages holds one sample with its copy of the stack, so perf cannot keep up.
LOSSY = "--perf-arg=-m8 --perf-arg=-F10000"


def verdict(inputs: str) -> int:
    bases = " ".join(f"--base {path}" for path in sorted(WORK.glob("gate/base-*.pb.gz")))
    command = f"{PROGRAM} -q {bases} --mine --fail-above 5 -o gate/change.json {inputs}"
    return subprocess.run(command, shell=True, cwd=WORK, stderr=subprocess.DEVNULL).returncode


def trial(size: int) -> dict[str, int]:
    shell("rm -f gate/*.pb.gz")
    verdicts = {"unchanged": CANNOT_TELL, "slower": CANNOT_TELL}
    for round_number in range(MOST_ROUNDS):
        undecided = [program for program, status in verdicts.items() if status == CANNOT_TELL]
        for run in range(RUNS if undecided else 0):
            for program in ("base", *undecided):
                shell(f"{PROGRAM} -q --record -o gate/{program}-{round_number}-{run}.pb.gz -- gate/{program} {size}")
        verdicts |= {program: verdict(f"gate/{program}-*.pb.gz") for program in undecided}
    return verdicts | {"a crash": verdict(f"--record -- gate/slower {size // 10} abort"),
                       "slower, with lost samples": verdict(f"--record {LOSSY} -- gate/slower {size}")}


def bench_gate() -> None:
    (WORK / "gate").mkdir(exist_ok=True)
    for name, (source, size) in PROGRAMS.items():
        shell(f"gcc -O2 -g {source} -o gate/base && cp gate/base gate/unchanged")
        shell(f"gcc -O2 -g -DHOT_STEPS=4000 {source} -o gate/slower")
        trials = [trial(size) for _ in range(TRIALS)]
        for case in trials[0]:
            counts = sorted(Counter(verdicts[case] for verdicts in trials).items())
            report(f"gate, {name}: {case}", ", ".join(f"{count} of status {status}" for status, count in counts))
