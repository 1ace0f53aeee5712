"""The sections of scripts/bench on inputs that are large enough to wait for."""

import random
from pathlib import Path

from growth import compare_growth
from harness import PROGRAM, WORK, callgrind_total, check_total, folded_total, race, report, shell


def xdebug_blocks(calls: int) -> tuple[str, int]:
    """A random tree of calls among 20,000 functions, each with up to 8 callees, and its total cost. As
    in Xdebug's files, each call has a block of its own, which follows the blocks of its callees."""
    chance = random.Random(1)
    named: set[int] = set()
    blocks: list[str] = []
    left = calls

    def run(function: int, depth: int) -> int:
        nonlocal left
        left -= 1
        made: list[tuple[int, int]] = []
        while left > 0 and (depth == 0 or (depth < 40 and len(made) < 6 and chance.random() < 0.52)):
            callee = 2 + (function * 7 + chance.randrange(8)) % 20_000
            made.append((callee, run(callee, depth + 1)))
        path, name = ("", "") if function in named else (f" /srv/C{function}.php", f" C{function}->m")
        named.add(function)
        cost = chance.randrange(1, 99)
        lines = "".join(f"cfl=({callee})\ncfn=({callee})\ncalls=1 0 0\n{5 + callee % 9} {spent} 0\n"
                        for callee, spent in made)
        blocks.append(f"fl=({function}){path}\nfn=({function}){name}\n3 {cost} 0\n{lines}\n")
        return cost + sum(spent for _, spent in made)

    total = run(1, 0)
    return "".join(blocks), total


def bench_calls() -> None:
    header = "version: 1\ncreator: xdebug 3.2.0\npositions: line\nevents: Time_(10ns) Memory_(bytes)\n\n"
    blocks, total = xdebug_blocks(500_000)
    (WORK / "x1.cg").write_text(header + blocks)
    (WORK / "x10.cg").write_text(header + blocks * 10)
    once, tenfold, md5 = race([f"{PROGRAM} -q x1.cg -o out.callgrind", f"{PROGRAM} -q x10.cg -o out.callgrind",
                               "md5sum x10.cg"], 5)
    check_total("x10.cg", callgrind_total("out.callgrind"), 10 * total)
    report(f"5 million calls ({(WORK / 'x10.cg').stat().st_size / 1e6:.0f} MB) to callgrind",
           f"{tenfold.seconds:.2f} s; md5sum {md5.seconds:.2f} s; we take {tenfold.seconds / md5.seconds:.1f}x that")
    report("  memory", f"{tenfold.megabytes:.0f} MB, {tenfold.megabytes / once.megabytes:.2f}x that of a tenth")
    (WORK / "x10.cg").unlink()

    (WORK / "one.cg").write_text(header + "fn=(2) callee\n1 7\nfn=(1) main\n" + "cfn=(2)\ncalls=1 0\n4 7\n" * 5_000_000)
    shell("gzip -f one.cg")
    [repeated] = race([f"{PROGRAM} -q one.cg.gz -o out.callgrind"], 1)
    report(f"  one call as often, in {(WORK / 'one.cg.gz').stat().st_size / 1e3:.0f} kB of gzip", f"{repeated.megabytes:.0f} MB")


def random_stacks(count: int, seed: int) -> Path:
    """Stacks of 13 to 25 frames over a twentieth as many functions, each of which has 4 callees."""
    path = WORK / f"stacks-{count}-{seed}.folded"
    if not path.exists():
        chance = random.Random(seed)
        lines = []
        for _ in range(count):
            functions = [0]
            for _ in range(chance.randrange(12, 25)):
                functions.append((functions[-1] * 7 + 1 + chance.randrange(4)) % (count // 20))
            lines.append(f"{';'.join(f'f{function}' for function in functions)} {chance.randrange(1, 9)}\n")
        path.write_text("".join(lines))
    return path


def bench_stacks() -> None:
    sizes = (100_000, 1_000_000)
    million = random_stacks(sizes[1], 1)
    shell(f"{PROGRAM} -q {million} -o million.pb.gz")
    shell("go tool pprof -help || true")  # Newer versions of Go build it when it is first used.
    [peer] = race(["go tool pprof -top million.pb.gz"], 1)
    [ours] = race([f"{PROGRAM} -q million.pb.gz -o out.report"], 3)
    report("a million stacks, pprof to a report", f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB")
    report("  go tool pprof -top", f"{peer.seconds:.1f} s, {peer.megabytes:.0f} MB, {peer.seconds / ours.seconds:.1f}x")

    for writer in ("callgrind", "folded", "pprof", "xml", "report", "json", "svg", "html"):
        small, large = race([f"{PROGRAM} -q {random_stacks(size, 1)} -f {writer} -o out.{writer}" for size in sizes], 3)
        compare_growth(f"10x the stacks, {writer}: {large.seconds:.1f} s", small, large)
    expected = folded_total(million.name)
    check_total("callgrind", callgrind_total("out.callgrind"), expected)
    check_total("folded", folded_total("out.folded"), expected)
    small, large = race([f"{PROGRAM} -q {random_stacks(size, 1)} --base {random_stacks(size, 2)} --fail-above 5 -o out.report"
                         for size in sizes], 3)
    compare_growth(f"10x the stacks, through the gate: {large.seconds:.1f} s", small, large)
