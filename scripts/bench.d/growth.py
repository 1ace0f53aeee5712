"""The sections of scripts/bench that see how time and memory grow with the input."""

import json
import random
import shutil
import struct
from pathlib import Path
from typing import Callable, Iterator

import speed
from harness import PROGRAM, WORK, Timing, callgrind_total, check_total, folded_total, perf_total, race, report, shell


def compare_growth(what: str, small: Timing, large: Timing) -> None:
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    report(what, f"{time:.1f}x the time, {memory:.2f}x the memory")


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
                timings += race([form.format(f"{PROGRAM} -q -o out.callgrind", name)], 3)
                totals.append(callgrind_total("out.callgrind"))
            check_total("x10.data", totals[1], 10 * totals[0])
            compare_growth(f"10x the samples, {source}, {'with' if rounds else 'no'} round markers", *timings)
    (WORK / "x10.data").unlink()

    # Stacks, functions and modules all grow tenfold, and the calls form one large cycle.
    for name, samples in (("x1.txt", 10_000), ("x10.txt", 100_000)):
        def frame(chance: random.Random, functions: int = samples // 2) -> str:
            function = chance.randrange(functions)
            return f"\t{function:x}0 f{function}+0x1 (/lib/m{function // 10}.so)\n"
        synthetic_text(name, samples, frame)
    for writer in ("callgrind", "folded", "xml", "pprof", "report"):
        small, large = race([f"{PROGRAM} -q --no-binaries -f {writer} -o out.{writer} {name}" for name in ("x1.txt", "x10.txt")], 3)
        if writer != "report":
            shell(f"{PROGRAM} -q out.{writer} -o total.folded")
            check_total(writer, folded_total("total.folded"), 100_000)
        compare_growth(f"10x the stacks, functions and modules, {writer}", small, large)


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
        timings = race([f"{PROGRAM} -q {options} -o out.any {name}.{ending}" for name in ("x1", "x10")], 3)
        compare_growth(f"10x the samples, {options}", *timings)
    for name in ("x10.data", "x10.txt"):
        (WORK / name).unlink()


def report_page(what: str, page: str, total: int) -> None:
    times = json.loads(shell(f"node {Path(__file__).resolve().with_name('page.mjs')} {page}"))
    check_total(page, times.pop("total"), total)
    for action, milliseconds in times.items():
        if milliseconds is not None:
            report(f"  {what}: {action}", f"{milliseconds:.0f} ms")


def bench_page() -> None:
    graph, page = race([f"{PROGRAM} -q cpython.data -o {name}" for name in ("out.callgrind", "out.html")], 11)
    size, ratio = (WORK / "out.html").stat().st_size / 1e6, page.seconds / graph.seconds
    report("CPython's page", f"{size:.2f} MB, {page.seconds:.3f} s, {ratio:.2f}x callgrind output")
    total = perf_total("cpython.data")
    report_page("CPython", "out.html", total)

    stacks = shell(f"{PROGRAM} -q --context -f folded cpython.data").splitlines(keepends=True)
    (WORK / "x10.folded").write_text("".join(f"copy{copy};{stack}" for copy in range(10) for stack in stacks))
    shell(f"{PROGRAM} -q x10.folded -o x10.html")
    report("ten times its stacks", f"{(WORK / 'x10.html').stat().st_size / 1e6:.2f} MB")
    report_page("ten times", "x10.html", 10 * total)


def bench_merge() -> None:
    shutil.rmtree(WORK / "fleet", ignore_errors=True)
    (WORK / "fleet").mkdir()
    samples = speed.script_text().read_text()[:40_000_000].split("\n\n")[:-1]
    chance = random.Random(1)
    for host in range(20):
        (WORK / "host.txt").write_text("\n\n".join(chance.sample(samples, 1000)) + "\n\n")
        shell(f"{PROGRAM} -q host.txt -o fleet/{host:04}.pb.gz")
    for host in range(20, 1000):
        shutil.copy(WORK / f"fleet/{host % 20:04}.pb.gz", WORK / f"fleet/{host:04}.pb.gz")
    hundred, thousand = race([f"{PROGRAM} -q fleet/{files}.pb.gz -o merged.pb.gz" for files in ("00*", "*")], 3)
    shell(f"{PROGRAM} -q merged.pb.gz --weight samples -o out.folded")
    check_total("merge", folded_total("out.folded"), 1_000_000)
    report("merge of 1,000 profiles of 1,000 samples", f"{thousand.seconds:.2f} s, {thousand.megabytes:.0f} MB")
    compare_growth("  against 100 with the same stacks", hundred, thousand)
