"""The measurements of scripts/measure-repair."""

import bisect
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from joining import measure_joining

PROGRAM, BUILD, BENCH = map(Path, sys.argv[1:4])
PROGRAMS = Path("tests/programs").resolve()
PYTHON = os.path.realpath("/usr/bin/python3")


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, text=True, errors="replace",
                          stdout=subprocess.PIPE).stdout


def stepper() -> None:
    subprocess.run([BUILD / "tests/inlinegrind-tests", "-tc=repair: the stepper's figures"], check=True,
                   env=os.environ | {"INLINEGRIND_FULL_SIZE": "1", "INLINEGRIND_PROGRAM": str(PROGRAM)})


class Interpreter:
    """CPython's functions according to nm, and its direct calls and jumps according to objdump."""

    def __init__(self) -> None:
        build_id = re.findall(r"Build ID: (\w+)", run("readelf", "-n", PYTHON))[0]
        symbols = run("nm", "-P", f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
        self.names: dict[int, set[str]] = {}
        for name, start in re.findall(r"^([^.\s]+)\S* [tTW] (\w+) \w", symbols, re.M):
            self.names.setdefault(int(start, 16), set()).add(name)
        self.starts = sorted(self.names)
        listing = run("objdump", "-d", "--no-show-raw-insn", "-j", ".text", PYTHON)
        self.targets = {int(address, 16): int(target, 16) for address, target in
                        re.findall(r"^ +(\w+):\t(?:addr32 )?(?:call|j\w+) +(\w+) <(?!.*@plt>)", listing, re.M)}

    def names_at(self, address: int) -> set[str]:
        return self.names[self.starts[max(bisect.bisect(self.starts, address) - 1, 0)]]

    def leads_elsewhere(self, caller: int | None, callee: int | None) -> bool:
        """An address is None outside the interpreter."""
        if caller not in self.targets:
            return False
        return callee is None or not self.names_at(self.targets[caller]) & self.names_at(callee)


def cpython() -> None:
    interpreter = Interpreter()
    for options in (["--no-repair"], []):
        profile = ElementTree.fromstring(run(PROGRAM, "-q", "-f", "xml", *options, BENCH / "cpython.data"))
        files = {mapping.get("id"): mapping.get("filename") for mapping in profile.iter("mapping")}
        places = {place.get("id"): (files.get(place.get("mapping_id"), ""), int(place.get("address", "0"), 0))
                  for place in profile.iter("location")}
        counts: Counter[str] = Counter()
        for sample in profile.iter("sample"):
            # What the kernel runs below an interrupted instruction is no callee of it.
            stack = [address if file == PYTHON else None
                     for file, address in map(places.get, sample.get("location_ids", "").split())
                     if not file.startswith("[kernel")]
            count = int(sample.get("values", "").split()[1])
            counts["all"] += count
            counts["wrong"] += count * any(map(interpreter.leads_elsewhere, stack[1:], stack))
            counts["main"] += count * any(at and "main" in interpreter.names_at(at) for at in stack)
        print(f"CPython{' as recorded' if options else ', repaired'}: of {counts['all']} samples, "
              f"{counts['wrong'] / counts['all']:.2%} have a direct call or jump that leads elsewhere, "
              f"and {counts['main'] / counts['all']:.2%} hold main")


def print_shares(source: str, flags: list[str], call_graph: str, functions: list[str]) -> None:
    """What each function has in the stacks that are whole, as a share of all cost."""
    with tempfile.TemporaryDirectory() as scratch:
        run("g++", "-O2", "-g", *flags, PROGRAMS / source, "-o", f"{scratch}/program")
        run("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "4000", "--call-graph", call_graph,
            "-o", f"{scratch}/perf.data", f"{scratch}/program")
        for options in (["--no-repair"], []):
            folded = run(PROGRAM, "-q", "-f", "folded", *options, f"{scratch}/perf.data")
            stacks = [(line.rpartition(" ")[0].split(";"), int(line.rpartition(" ")[2]))
                      for line in folded.splitlines()]

            def cost(name: str) -> int:
                return sum(weight for frames, weight in stacks if name in frames)

            total = sum(weight for _, weight in stacks)
            whole = total - cost("[truncated]")
            stacks = [stack for stack in stacks if "[truncated]" not in stack[0]]
            print(f"{source} {' '.join(flags)}, {call_graph}, {'recorded' if options else 'repaired'}: "
                  f"{whole / total:.1%} whole; " +
                  ", ".join(f"{name} {cost(name) / total:.1%}" for name in functions))


def examples() -> None:
    print_shares("tail_calls.c", [], "dwarf", ["handle_big", "handle_small"])
    for call_graph in ("fp", "dwarf"):
        print_shares("words.cpp", ["-fno-omit-frame-pointer"], call_graph,
                     ["count", "order", "blit"])


def joining() -> None:
    measure_joining(PROGRAM, BUILD, BENCH / "joining")


def usage(*options: object) -> tuple[float, float]:
    """Seconds of processor time, and megabytes at the peak."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    # A child of this process would report at least this process's own peak.
    with tempfile.NamedTemporaryFile("r") as peak:
        run("/usr/bin/time", "-f", "%M", "-o", peak.name, PROGRAM, "-q", "-f", "callgrind", "-o", "-", *options)
        megabytes = int(peak.read()) * 1024 / 1e6
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, megabytes


def cost() -> None:
    """As in scripts/bench, runs go by turns, and each side gets its shortest time and greatest memory."""
    for name in ("cpython", "gold", "ceph"):
        options = ["--debug-dir", BENCH / "ceph/root/usr/lib/debug", BENCH / f"{name}.data"]
        pairs = [(usage("--no-repair", *options), usage(*options)) for _ in range(21)]
        for index, (unit, pick) in enumerate((("s", min), ("MB", max))):
            before, after = (pick(pair[side][index] for pair in pairs) for side in (0, 1))
            print(f"{name}: {before:.3g} {unit} as recorded, {after:.3g} {unit} repaired "
                  f"({after / before - 1:+.1%})")


SECTIONS = {section.__name__: section for section in (stepper, cpython, examples, joining, cost)}
for chosen in sys.argv[4:] or SECTIONS:
    if chosen not in SECTIONS:
        sys.exit(f"there is no section {chosen}; choose from {', '.join(SECTIONS)}")
    SECTIONS[chosen]()
