"""The recorders beside each other: what they cost the program, and whether they agree."""

import json
import re
import shlex
import statistics
import sys
import time
from pathlib import Path

from harness import PROGRAM, WORK, report, shell

ROOT = Path(__file__).resolve().parents[2]
SAMPLERS = ("builtin", "perf")


def recording(recorder: str, options: str = "") -> str:
    return f"{PROGRAM} --record --recorder {recorder} {options} -o recorded.pb.gz --"


def stacks() -> dict[str, int]:
    lines = shell(f"{PROGRAM} --no-inline --names short -f folded recorded.pb.gz").splitlines()
    return {line.rpartition(" ")[0] + ";": int(line.rpartition(" ")[2]) for line in lines}


def share(costs: dict[str, int], function: str) -> float:
    return 100 * sum(cost for stack, cost in costs.items() if f";{function};" in stack) / sum(costs.values())


def report_slowdown(what: str, command: str, options: str, count: int) -> None:
    """The program times itself, so starting and converting do not count."""
    prefixes = ["", *(recording(recorder, options) for recorder in SAMPLERS)]
    rounds = [[float(shell(f"{prefix} {command}")) for prefix in prefixes] for _ in range(count)]
    report(what, ", ".join(f"{recorder} {statistics.median(times[n] / times[0] for times in rounds):.3f}x"
                           for n, recorder in enumerate(SAMPLERS, 1)))


def report_agreement(command: str, options: str, functions: list[str]) -> None:
    shares = []
    for recorder in SAMPLERS:
        shell(f"{recording(recorder, options)} {command}")
        costs = stacks()
        shares.append([share(costs, function) for function in functions])
    for function, builtin, perf in zip(functions, *shares):
        report(f"{function} in {command} {options}", f"builtin {builtin:.1f}%, perf {perf:.1f}%")


def report_same_results(what: str, command: str, results: str) -> None:
    """`results` matches the lines of the command's output that give its verdicts."""
    def verdicts(prefix: str) -> list[str]:
        return re.findall(results, shell(f"{prefix} sh -c {shlex.quote(command + ' 2>&1; true')}"), re.M)

    alone = verdicts("")
    for options in ("", "--wall"):
        if not alone or verdicts(recording("builtin", options)) != alone:
            sys.exit(f"{what}: the results differ under the built-in sampler {options}")
    report(f"{what}, with and without --wall", f"the same {len(alone)} results")


def report_finish(what: str, command: str) -> None:
    seconds = []
    for prefix in ("", recording("builtin"), recording("builtin", "--wall")):
        start = time.perf_counter()
        shell(f"{prefix} {command}")
        seconds.append(time.perf_counter() - start)
    report(f"{what}: alone, builtin, with --wall", ", ".join(f"{each:.2f} s" for each in seconds))


def report_losses(what: str, command: str) -> None:
    for recorder in SAMPLERS:
        shell(f"{recording(recorder, '-o recorded.json')} {command}")
        losses = json.dumps(json.loads((WORK / "recorded.json").read_text())["losses"])
        costs = stacks()
        report(f"{what}, {recorder}", f"{share(costs, '[truncated]'):.2f}% cut off, "
               f"{share(costs, '[unsampled]'):.2f}% unsampled, "
               f"{'some' if 'unrecorded' in losses else 'no'} samples lost")


def build_recorded() -> None:
    shell(f"gcc -O2 -g -pthread {ROOT}/tests/programs/recorded.c -o recorded -ldl")


def bench_suites() -> None:
    build_recorded()
    report_same_results("Waits in epoll, and large transfers",
                        "for mode in polls transfers; do ./recorded $mode; echo status $?; done", r"^status 0$")
    report_same_results("CPython's tests of processes, threads, signals and I/O",
                        "/usr/bin/python3 -m test -v test_epoll test_fork1 test_json test_os test_poll "
                        "test_posix test_select test_thread test_threadsignals test_wait4",
                        r"\.\.\. (ok|FAIL|ERROR|skipped)")
    report_same_results("git's tests of signals, commands and packs",
                        "cd git/t && for test in t0005-* t0061-* t5300-*.sh t7700-*; do sh $test; done",
                        r"^(?:not )?ok \d+")


def bench_recorders() -> None:
    build_recorded()
    shell(f"gcc -O2 -g -pthread {ROOT}/tests/programs/waits.c -o waits")
    report_slowdown("Time of one busy thread", "./recorded counts", "", 41)
    # On two CPUs, the time that an idle one takes to wake would hide any other cost.
    report_slowdown("Time of two threads that pass a byte, with --wall", "taskset -c 0 ./recorded switches", "--wall", 9)

    report_agreement("./recorded kernel", "", ["in_kernel", "first"])
    report_agreement("./recorded calls", "", ["brief_call"])
    report_agreement("./waits", "--wall", ["compute", "doze", "take_lock", "read_pipe"])

    report_finish("1,000 threads", "./recorded threads")
    shell("mkdir -p many && for n in $(seq 67); do echo \"int f$n(void) { return $n; }\" >many/$n.c; done")
    report_finish("A build of 200 processes", "make -sBj2 -C many $(seq -f %g.o 67)")

    tidy = f"clang-tidy-22 --quiet --checks=bugprone-* {ROOT}/tests/programs/words.cpp --"
    report_losses("Two clang-tidy at once", f"sh -c '{tidy} & {tidy}; wait'")
    shell(f"rm -rf repacked && git clone -q --bare --no-local {ROOT} repacked")
    report_losses("git repack on 2 threads", "git -C repacked repack -qadF --threads=2 --window=250")
