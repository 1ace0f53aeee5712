"""The section of scripts/bench that counts the verdicts of --fail-above on fresh recordings.

Each trial follows the recipe of docs/comparing.md. Its ten base runs are compared with ten runs of the
same program and ten of one whose hottest function is a third slower, all recorded by turns. They are
also compared with a run that crashes, and with a slower one that loses many samples.
"""

import subprocess
from collections import Counter
from pathlib import Path

from harness import PROGRAM, WORK, report, shell

TRIALS = 20
RUNS = 10
HERE = Path(__file__).resolve().parent
# The source, and the rounds that take about half a second.
PROGRAMS = {"compute-bound": (HERE.parents[1] / "tests/programs/fixed_work.c", 70_000),
            "memory-bound": (HERE / "table_walk.c", 700)}
# A buffer of eight pages holds one sample with its copy of the stack, so perf cannot keep up.
LOSSY = "--perf-arg=-m8 --perf-arg=-F10000"


def verdict(inputs: str) -> int:
    bases = " ".join(f"--base gate/base{run}.pb.gz" for run in range(RUNS))
    command = f"{PROGRAM} -q {bases} --mine --fail-above 5 -o gate/change.json {inputs}"
    return subprocess.run(command, shell=True, cwd=WORK, stderr=subprocess.DEVNULL).returncode


def bench_gate() -> None:
    (WORK / "gate").mkdir(exist_ok=True)
    for name, (source, rounds) in PROGRAMS.items():
        shell(f"gcc -O2 -g {source} -o gate/base && cp gate/base gate/same")
        shell(f"gcc -O2 -g -DHOT_STEPS=4000 {source} -o gate/slower")
        cases = {"unchanged": "gate/same?.pb.gz", "one function a third slower": "gate/slower?.pb.gz",
                 "a crash": f"--record -- gate/slower {rounds // 10} abort",
                 "slower, with heavy loss": f"--record {LOSSY} -- gate/slower {rounds}"}
        verdicts: dict[str, Counter[int]] = {case: Counter() for case in cases}
        for _ in range(TRIALS):
            for run in range(RUNS):
                for program in ("base", "same", "slower"):
                    shell(f"{PROGRAM} -q --record -o gate/{program}{run}.pb.gz -- gate/{program} {rounds}")
            for case, inputs in cases.items():
                verdicts[case][verdict(inputs)] += 1
        for case, counts in verdicts.items():
            report(f"gate, {name}: {case}", ", ".join(f"{count} of status {status}" for status, count in sorted(counts.items())))
