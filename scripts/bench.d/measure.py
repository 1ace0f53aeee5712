"""The measurements of scripts/bench. Exits with 1 if a total is wrong or a target is missed."""

import json
import random
import re
import shlex
import shutil
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

PROGRAM = shlex.quote(sys.argv[1])
WORK = Path(sys.argv[2])
PERFPARSER = "/usr/lib/x86_64-linux-gnu/libexec/hotspot-perfparser"
CEPH_DEBUG = WORK / "ceph/root/usr/lib/debug"
missed: list[str] = []


@dataclass
class Timing:
    seconds: float
    megabytes: float


def shell(command: str) -> str:
    return subprocess.run(command, shell=True, cwd=WORK, check=True, text=True, errors="replace",
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout


def measure(command: str, runs: int = 7) -> Timing:
    """The median wall time, after a warm-up that also gives the peak resident memory."""
    first = shell(f"/usr/bin/time -f '%e %M' -o usage sh -c {shlex.quote(command)} >/dev/null; cat usage")
    seconds, kilobytes = map(float, first.split())
    if runs > 0:
        shell(f"hyperfine --runs {runs} --export-json times.json {shlex.quote(command)}")
        seconds = json.loads((WORK / "times.json").read_text())["results"][0]["median"]
    return Timing(seconds, kilobytes * 1024 / 1e6)


def report(what: str, figure: str, holds: bool = True) -> None:
    print(f"{what:<58} {figure}{'' if holds else '  MISSED'}", flush=True)
    if not holds:
        missed.append(what)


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


def bench_perf() -> None:
    # perf finds Ceph's debug files only in a build-id cache of its own layout.
    for debug_file in CEPH_DEBUG.glob(".build-id/*/*.debug"):
        entry = WORK / "perf-cache/.build-id" / debug_file.parent.name / debug_file.stem
        entry.mkdir(parents=True, exist_ok=True)
        if not (entry / "debug").exists():
            (entry / "debug").symlink_to(debug_file)
    for name in ("cpython", "gold", "ceph"):
        data = f"{name}.data"
        cat = measure(f"cat {data}")
        ours = measure(f"{PROGRAM} -q --debug-dir {CEPH_DEBUG} {data} -o out.callgrind")
        check_total(data, callgrind_total("out.callgrind"), perf_total(data))
        hotspot = measure(f"{PERFPARSER} --input {data} --output /dev/null --max-frames 1024 "
                          f"--debug /usr/lib/debug:{CEPH_DEBUG}", 3)
        script = measure(f"perf --buildid-dir {WORK}/perf-cache script --inline -i {data}", 0)
        size = (WORK / data).stat().st_size / 1e6
        report(f"{name} ({size:.0f} MB): inlinegrind", f"{ours.seconds:.3f} s, {ours.megabytes:.0f} MB",
               ours.megabytes < hotspot.megabytes and (name != "cpython" or ours.megabytes <= 125))
        peers = [("hotspot-perfparser", hotspot, 10), ("perf script --inline", script, 50), ("cat", cat, 0)]
        if (WORK / "samply/bin/samply").exists():
            peers.insert(2, ("samply import", measure(f"samply/bin/samply import --save-only -o samply.json {data}", 3), 0))
        for peer, timing, target in peers:
            ratio = timing.seconds / ours.seconds
            report(f"  {peer}", f"{timing.seconds:.3f} s, {timing.megabytes:.0f} MB, {ratio:.2f}x", ratio >= target)


def script_text() -> Path:
    """128 MB of the CPython recording's text, in whole samples."""
    path = WORK / "cpython.txt"
    if not path.exists():
        text = shell("perf script --inline -i cpython.data")
        text *= 128_000_000 // len(text) + 1
        path.write_text(text[: text.rindex("\n\n", 0, 128_000_000) + 2])
    return path


def text_total(path: Path) -> int:
    return sum(map(int, re.findall(rb"(?m)^\S.* (\d+) cpu-clock\S*: $", path.read_bytes())))


def bench_text() -> None:
    text = script_text()
    ours = measure(f"{PROGRAM} -q --no-binaries -f folded {text} >out.folded", 15)
    check_total(text.name, folded_total("out.folded"), text_total(text))
    md5 = measure(f"md5sum {text}", 15)
    report("128 MB of text to folded", f"{ours.seconds:.3f} s; md5sum {md5.seconds:.3f} s", ours.seconds <= md5.seconds)


def compare_growth(what: str, small: Timing, large: Timing, most_time: float, most_memory: float) -> None:
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    report(what, f"{time:.1f}x the time, {memory:.2f}x the memory", time <= most_time and memory <= most_memory)


def records_of(recording: bytes) -> Iterator[bytes]:
    offset, size = struct.unpack_from("<QQ", recording, 40)
    end = offset + size
    while offset < end:
        length = struct.unpack_from("<H", recording, offset + 6)[0]
        yield recording[offset : offset + length]
        offset += length


def write_repeated_pipe(name: str, copies: int, rounds: bool) -> None:
    """The CPython recording's first 100 MB in pipe format, with its samples repeated at later times."""
    with open(WORK / "cpython.data", "rb") as file:
        recording = bytearray(file.read(100_100_000))
    struct.pack_into("<Q", recording, 48, 100_000_000)
    entry_size, entries = struct.unpack_from("<QQ", recording, 16)
    attributes = recording[entries : entries + entry_size - 16]
    with open(WORK / name, "wb") as out:
        out.write(b"PERFILE2" + struct.pack("<QIHH", 16, 64, 0, 8 + len(attributes)) + attributes)
        for copy in range(copies):
            for record in map(bytearray, records_of(recording)):
                if record[0] == 9:
                    struct.pack_into("<Q", record, 24, struct.unpack_from("<Q", record, 24)[0] + copy * 10**11)
                if record[0] == 9 or (rounds if record[0] == 68 else copy == 0 and record[0] < 64):
                    out.write(record)


def synthetic_text(name: str, samples: int, frame: Callable[[random.Random], str]) -> int:
    chance = random.Random(1)
    with open(WORK / name, "w") as out:
        for _ in range(samples):
            out.write("app 1 1.0: 1 cycles:\n" + "".join(frame(chance) for _ in range(12)) + "\n")
    return samples


def bench_scaling() -> None:
    for rounds in (True, False):
        write_repeated_pipe("x1.data", 1, rounds)
        write_repeated_pipe("x10.data", 10, rounds)
        for source, form in (("file", "{0} {1}"), ("pipe", "cat {1} | {0} -")):
            timings, totals = [], []
            for name in ("x1.data", "x10.data"):
                timings.append(measure(form.format(f"{PROGRAM} -q -o out.callgrind", name), 3))
                totals.append(callgrind_total("out.callgrind"))
            check_total("x10.data", totals[1], 10 * totals[0])
            compare_growth(f"10x the samples, {source}, {'with' if rounds else 'no'} round markers", *timings, 11, 1.2)
    (WORK / "x10.data").unlink()

    # Stacks, functions and modules all grow tenfold, and the calls form one large cycle.
    for name, samples in (("x1.txt", 10_000), ("x10.txt", 100_000)):
        def frame(chance: random.Random, functions: int = samples // 2) -> str:
            function = chance.randrange(functions)
            return f"\t{function:x}0 f{function}+0x1 (/lib/m{function // 10}.so)\n"
        synthetic_text(name, samples, frame)
    for writer in ("callgrind", "folded", "xml", "pprof", "report"):
        small, large = (measure(f"{PROGRAM} -q --no-binaries -f {writer} -o out.{writer} {name}", 3) for name in ("x1.txt", "x10.txt"))
        total = shell(f"{PROGRAM} -q -f folded out.{writer} >total.folded || true; cat total.folded")
        if writer != "report":
            check_total(writer, sum(int(line.rpartition(" ")[2]) for line in total.splitlines()), 100_000)
        compare_growth(f"10x the stacks, functions and modules, {writer}", small, large, 20, 12)


def write_switching_text(name: str, rounds: int) -> None:
    """Four threads that each run for a millisecond and then wait for three."""
    chance = random.Random(1)
    with open(WORK / name, "w") as out:
        for turn in range(rounds):
            start, end = (f"app 1/{1 + turn % 4} {1 + at / 1000:.6f}: " for at in (turn, turn + 1))
            frame = f"\t10 f{chance.randrange(100)} (/app)\n\t20 main (/app)\n\n"
            out.write(f"{start}PERF_RECORD_SWITCH IN\n{end}1000000 cpu-clock:\n{frame}"
                      f"{end}1 context-switches:\n{frame}{end}PERF_RECORD_SWITCH OUT\n")


def bench_time() -> None:
    write_repeated_pipe("x1.data", 1, True)
    write_repeated_pipe("x10.data", 10, True)
    write_switching_text("x1.txt", 50_000)
    write_switching_text("x10.txt", 500_000)
    for options, ending in (("--by thread -f report", "data"), ("--time 10%,90%", "data"), ("--join-workers", "data"),
                            ("-f html", "data"), ("--wall --by thread -f report", "txt")):
        timings = (measure(f"{PROGRAM} -q {options} -o out.any {name}.{ending}", 1) for name in ("x1", "x10"))
        compare_growth(f"10x the samples, {options}", *timings, 12, 1.2)
    for name in ("x10.data", "x10.txt"):
        (WORK / name).unlink()


def report_page(what: str, page: str, total: int, most_drawn: float, most_action: float) -> None:
    times = json.loads(shell(f"node {Path(__file__).resolve().with_name('page.mjs')} {page}"))
    check_total(page, times.pop("total"), total)
    for action, milliseconds in times.items():
        if milliseconds is not None:
            report(f"  {what}: {action}", f"{milliseconds:.0f} ms",
                   milliseconds < (most_drawn if action == "drawn" else most_action))


def bench_page() -> None:
    graph, page = (measure(f"{PROGRAM} -q cpython.data -o {name}") for name in ("out.callgrind", "out.html"))
    size, ratio = (WORK / "out.html").stat().st_size / 1e6, page.seconds / graph.seconds
    report("CPython's page", f"{size:.2f} MB, {page.seconds:.3f} s, {ratio:.2f}x callgrind output", size < 5 and ratio <= 2)
    total = perf_total("cpython.data")
    report_page("CPython", "out.html", total, 1000, 100)

    stacks = shell(f"{PROGRAM} -q --context -f folded cpython.data").splitlines(keepends=True)
    (WORK / "x10.folded").write_text("".join(f"copy{copy};{stack}" for copy in range(10) for stack in stacks))
    shell(f"{PROGRAM} -q x10.folded -o x10.html")
    report("ten times its stacks", f"{(WORK / 'x10.html').stat().st_size / 1e6:.2f} MB")
    report_page("ten times", "x10.html", 10 * total, 5000, 500)


def bench_merge() -> None:
    shutil.rmtree(WORK / "fleet", ignore_errors=True)
    (WORK / "fleet").mkdir()
    samples = script_text().read_text()[:40_000_000].split("\n\n")[:-1]
    chance = random.Random(1)
    for host in range(20):
        (WORK / "host.txt").write_text("\n\n".join(chance.sample(samples, 1000)) + "\n\n")
        shell(f"{PROGRAM} -q host.txt -o fleet/{host:04}.pb.gz")
    for host in range(20, 1000):
        shutil.copy(WORK / f"fleet/{host % 20:04}.pb.gz", WORK / f"fleet/{host:04}.pb.gz")
    hundred = measure(f"{PROGRAM} -q fleet/00*.pb.gz -o merged.pb.gz", 3)
    thousand = measure(f"{PROGRAM} -q fleet/*.pb.gz -o merged.pb.gz", 3)
    shell(f"{PROGRAM} -q merged.pb.gz --weight samples -o out.folded")
    check_total("merge", folded_total("out.folded"), 1_000_000)
    report("merge of 1,000 profiles of 1,000 samples", f"{thousand.seconds:.2f} s, {thousand.megabytes:.0f} MB")
    compare_growth("  against 100 with the same stacks", hundred, thousand, 11, 1.2)


def bench_valgrind() -> None:
    ours = measure(f"{PROGRAM} -q cpython.callgrind -o out.callgrind")
    check_total("cpython.callgrind", callgrind_total("out.callgrind"), callgrind_total("cpython.callgrind"))
    peer = measure("callgrind_annotate cpython.callgrind", 3)
    ratio = peer.seconds / ours.seconds
    report("Valgrind profile of CPython", f"{ours.seconds:.3f} s; callgrind_annotate {peer.seconds:.2f} s, {ratio:.1f}x", ratio >= 5)


SECTIONS = {"perf": bench_perf, "text": bench_text, "scaling": bench_scaling, "time": bench_time,
            "merge": bench_merge, "valgrind": bench_valgrind, "page": bench_page}
for section in sys.argv[3:] or SECTIONS:
    SECTIONS[section]()
sys.exit(1 if missed else 0)
