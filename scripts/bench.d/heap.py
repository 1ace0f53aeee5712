"""The section of scripts/bench that reads heaptrack's files, beside heaptrack_print.

$BENCH_ALLOCATIONS changes the size of the larger file. The smaller has a tenth of its allocations, over
the same stacks.
"""

import os
import re
from pathlib import Path

from growth import compare_growth
from harness import PROGRAM, WORK, callgrind_total, check_total, race, report, shell

ALLOCATIONS = int(os.environ.get("BENCH_ALLOCATIONS", 10_000_000))
INTERPRETER = "/usr/lib/heaptrack/libexec/heaptrack_interpret"


def record(allocations: int) -> str:
    """Makes NAME.raw.zst and NAME.zst of one run, and returns NAME."""
    name = f"heap/run-{allocations}"
    if not (WORK / f"{name}.zst").exists():
        shell(f"heaptrack --raw -o {name} heap/allocations {allocations}")
        shell(f"zstdcat {name}.raw.zst | {INTERPRETER} | zstd >heap/part && mv heap/part {name}.zst")
    return name


def bench_heap() -> None:
    if not (WORK / "heap/allocations").exists():
        shell(f"mkdir -p heap && gcc -O2 -g {Path(__file__).resolve().parent}/allocations.c -o heap/allocations")
    small, large = record(ALLOCATIONS // 10), record(ALLOCATIONS)
    files = [f"{name}{ending}" for ending in (".zst", ".raw.zst") for name in (small, large)]
    *ours, peer = race([*(f"{PROGRAM} -q -o heap/out.cg {file}" for file in files),
                        f"heaptrack_print {large}.zst >heap/printed"], rounds=3)

    calls = re.findall(r"^calls to allocation functions: (\d+)", (WORK / "heap/printed").read_text(), re.M)
    report(f"heaptrack_print, {ALLOCATIONS:,} allocations", f"{peer.seconds:.2f} s, {peer.megabytes:.0f} MB")
    for form, file, (tenth, whole) in (("interpreted", files[1], ours[:2]), ("raw", files[3], ours[2:])):
        shell(f"{PROGRAM} -q --event-filter alloc_objects -o heap/out.cg {file}")
        check_total(file, callgrind_total("heap/out.cg"), int(calls[0]))
        report(f"heaptrack, {form}, to callgrind",
               f"{whole.seconds:.2f} s, {whole.megabytes:.0f} MB, {peer.seconds / whole.seconds:.1f}x as fast")
        compare_growth(f"heaptrack, {form}, ten times the allocations", tenth, whole)
