"""The sections of scripts/bench that time one conversion beside its peers."""

import re
import time
from collections import Counter
from pathlib import Path

from harness import PROGRAM, WORK, callgrind_total, check_total, folded_total, perf_total, race, report, shell

CEPH_DEBUG = WORK / "ceph/root/usr/lib/debug"
RECORDINGS = ("cpython", "gold", "ceph")
LIBRARIES = "usr/lib/x86_64-linux-gnu"
# The shortest commands need many rounds to outlast a busy spell of the host.
MANY_ROUNDS = 60


def conversion(name: str) -> str:
    return f"{PROGRAM} -q --debug-dir {CEPH_DEBUG} {name}.data -o out.callgrind"


def bench_perf() -> None:
    for name in RECORDINGS:
        data = f"{name}.data"
        commands = [conversion(name), conversion(name) + " -j1", f"cat {data}"]
        if (WORK / "samply/bin/samply").exists():
            commands.append(f"samply/bin/samply import --save-only -o samply.json {data}")
        ours, alone, cat, *samply = race(commands, MANY_ROUNDS if name == "cpython" else 15)
        check_total(data, callgrind_total("out.callgrind"), perf_total(data))
        report(f"{name} ({(WORK / data).stat().st_size / 1e6:.0f} MB)", f"{ours.seconds:.3f} s")
        report("  memory", f"{ours.megabytes:.0f} MB")
        ratio = ours.seconds / cat.seconds
        report("  cat", f"{cat.seconds:.3f} s; we take {ratio:.2f}x that")
        ratio = alone.seconds / ours.seconds
        report("  one job", f"{alone.seconds:.3f} s, {ratio:.2f}x")
        for peer in samply:
            report("  samply import", f"{peer.seconds:.3f} s, {peer.seconds / ours.seconds:.2f}x")


def versions_of(package: str, installed: str, newest: str) -> dict[str, str]:
    """The commands that run the installed and the newest package's program, by their versions."""
    root = WORK / "newest" / package
    libraries = root / LIBRARIES
    loader = f"{libraries}/ld-linux-x86-64.so.2 --library-path {libraries}:{libraries}/libproxy"
    return {shell(f"dpkg-query --show --showformat='${{Version}}' {package}"): installed,
            (root / "version").read_text().strip(): f"{loader} {root / newest}"}


def bench_peers() -> None:
    # perf finds Ceph's debug files only in a build-id cache of its own layout.
    for debug_file in CEPH_DEBUG.glob(".build-id/*/*.debug"):
        entry = WORK / "perf-cache/.build-id" / debug_file.parent.name / debug_file.stem
        entry.mkdir(parents=True, exist_ok=True)
        if not (entry / "debug").exists():
            (entry / "debug").symlink_to(debug_file)
    perfparser = shell("dpkg --listfiles hotspot | grep '/hotspot-perfparser$'").strip()
    peers = [("hotspot-perfparser", versions_of("hotspot", perfparser, "usr/libexec/hotspot-perfparser"),
              f"--output /dev/null --max-frames 1024 --debug /usr/lib/debug:{CEPH_DEBUG} --input", 3),
             ("perf script --inline", versions_of("linux-perf", "perf", "usr/bin/perf"),
              f"--buildid-dir {WORK}/perf-cache script --inline -i", 1)]
    for name in RECORDINGS:
        for peer, versions, options, rounds in peers:
            commands = [f"{program} {options} {name}.data" for program in versions.values()]
            ours, *timings = race([conversion(name), *commands], rounds)
            for version, timing in zip(versions, timings):
                ratio = timing.seconds / ours.seconds
                report(f"{name}: {peer} {version}", f"{timing.seconds:.2f} s, {timing.megabytes:.0f} MB, {ratio:.1f}x")


def script_text() -> Path:
    """128 MB of the CPython recording's text, in whole samples."""
    path = WORK / "cpython.txt"
    if not path.exists():
        text = shell("perf script --inline -i cpython.data")
        text *= 128_000_000 // len(text) + 1
        path.write_text(text[: text.rindex("\n\n", 0, 128_000_000) + 2])
    return path


def text_conversion() -> str:
    return f"{PROGRAM} -q --no-binaries -f folded {script_text()} -o out.folded"


def bench_text() -> None:
    text = script_text()
    ours, md5 = race([text_conversion(), f"md5sum {text}"], MANY_ROUNDS)
    periods = re.findall(rb"(?m)^\S.* (\d+) cpu-clock\S*: $", text.read_bytes())
    check_total(text.name, folded_total("out.folded"), sum(map(int, periods)))
    ratio = ours.seconds / md5.seconds
    report("128 MB of text to folded", f"{ours.seconds:.3f} s; md5sum {md5.seconds:.3f} s; we take {ratio:.2f}x that")


VALGRIND_CONVERSION = f"{PROGRAM} -q cpython.callgrind -o out.callgrind"


def bench_valgrind() -> None:
    ours, peer = race([VALGRIND_CONVERSION, "callgrind_annotate cpython.callgrind"], 7)
    check_total("cpython.callgrind", callgrind_total("out.callgrind"), callgrind_total("cpython.callgrind"))
    ratio = peer.seconds / ours.seconds
    report("Valgrind profile of CPython", f"{ours.seconds:.3f} s; callgrind_annotate {peer.seconds:.2f} s, {ratio:.1f}x")


# A stack belongs to the first of these that it matches.
PHASES = {"inflate": "libdeflate|DebugSections", "kernel symbols": "Kallsyms",
          "read": "Inputs::read|read_perf_script|BlockRelay|SampleBatches|StretchWindow",
          "repair": "repair_stacks|ModuleCode",
          "resolve": "bind_locations|resolve_addresses|assign_frames|Resolver::|DwarfInfo::|Binary::",
          "write": "write_those_ready|print_call_graph|CallgrindWriter", "other": ""}
# The frames under which the pool runs work, on its own threads or on one that helps.
POOLED = re.compile(r"WorkerPool::(run_front|for_each|Errand::run)")


def bench_serial() -> None:
    """Profiles the program with itself. Work is serial unless the pool runs it; of that, text is put
    together by one thread at a time."""
    runs = 5
    commands = {name: conversion(name) for name in RECORDINGS}
    for name, command in (commands | {"text": text_conversion(), "valgrind": VALGRIND_CONVERSION}).items():
        spent: Counter[str] = Counter()
        serial: Counter[str] = Counter()
        for _ in range(runs):
            for line in shell(f"{PROGRAM} -q --record --perf-arg=-m16M -f folded -- {command}").splitlines():
                phase = next(phase for phase, pattern in PHASES.items() if re.search(pattern, line))
                milliseconds = round(int(line.rpartition(" ")[2]) / 1e6)
                spent[phase] += milliseconds
                serial[phase] += milliseconds if not POOLED.search(line) or "SampleAssembler" in line else 0
        share = serial.total() / spent.total()
        report(f"{name}: {spent.total() / runs:.0f} ms of processor time", f"{share:.0%} serial; no number of cores gives over {1 / share:.1f}x")
        for phase in filter(spent.get, PHASES):
            report(f"  {phase}", f"{spent[phase] / runs:.0f} ms, {serial[phase] / spent[phase]:.0%} serial")


def bench_record() -> None:
    workload = Path(__file__).resolve().with_name("workload.py")
    (WORK / "minute.sh").write_text(f"/usr/bin/python3 {workload} 60; date +%s.%N >ended\n")
    # The unit of the limit is 512 bytes.
    usage = shell(f"ulimit -f 8192; /usr/bin/time -f %M {PROGRAM} -q --record -o minute.pb.gz -- sh minute.sh 2>&1")
    delay = time.time() - float((WORK / "ended").read_text())
    shell(f"{PROGRAM} -q minute.pb.gz --weight samples -o out.folded")
    report("--record of a minute of CPython, files capped at 4 MB",
           f"{folded_total('out.folded')} samples, {int(usage.split()[-1]) * 1024 / 1e6:.0f} MB, "
           f"written {delay:.2f} s after its end")
