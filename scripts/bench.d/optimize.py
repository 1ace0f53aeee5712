"""The section of scripts/bench that measures what clang gains from -f llvm-profile.

Each program is built four times at -O2: plainly, from an instrumented build's profile, and from our
profiles of a Valgrind run and of clock samples. All three profiles come from a training input, and the
builds are timed on another input. What does not depend on inlinegrind is made once, and kept.
"""

import json
import os
import random
import re
import resource
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import PROGRAM, WORK, report, shell

HERE = Path(__file__).resolve().parent
HOME = WORK / "pgo"
FLAGS = "-O2 -w -gline-tables-only -gdwarf-4 -fdebug-info-for-profiling"
SAMPLES = 30_000
RATE = 5_000
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "60"))
WAYS = {"instrumented": "an instrumented build", "valgrind": "Valgrind", "samples": "clock samples"}


@dataclass
class Subject:
    name: str
    compiler: str
    sources: list[Path]
    # Its arguments, with {} for "training" or "test".
    arguments: str

    def path(self, suffix: str) -> Path:
        return HOME / f"{self.name}-{suffix}"

    def command(self, build: str, purpose: str) -> str:
        return f"{self.path(build)} {self.arguments.format(HOME / purpose)}"

    def build(self, name: str, flags: str = "") -> None:
        objects = [self.path(f"{source.stem}.o") for source in self.sources]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(shell, (f"{self.compiler} {FLAGS} {flags} -c {source} -o {target}"
                                  for source, target in zip(self.sources, objects))))
        shell(f"{self.compiler} {flags} {' '.join(map(str, objects))} -lm -o {self.path(name)}")


def subjects() -> list[Subject]:
    lua, cmark, nlohmann = (next(path for path in HOME.glob(f"sources/{name}-*") if path.is_dir())
                            for name in ("lua5.4", "cmark", "nlohmann-json3"))
    if not (cmark / "build").exists():
        shell(f"cmake -S {cmark} -B {cmark}/build -DCMARK_TESTS=OFF")  # for its generated headers
    (lua / "src/lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH ""\n')  # Debian's rules make it
    write_inputs(cmark)
    return [Subject("Lua", "clang-19 -DLUA_USE_POSIX",
                    [path for path in sorted(lua.glob("src/*.c")) if path.stem != "luac"],
                    f"{HERE}/text_games.lua {{}}.txt"),
            Subject("cmark", f"clang-19 -DNDEBUG -I{cmark}/src -I{cmark}/build/src",
                    [*sorted(set(cmark.glob("src/*.c")) - {cmark / "src/main.c"}), HERE / "markdown_pages.c"], "{}.md"),
            Subject("JSON", f"clang++-19 -DNDEBUG -I{nlohmann}/include", [HERE / "json_orders.cpp"], "{}.json")]


def orders(seed: int, count: int, words: list[str]) -> list[dict[str, object]]:
    dice = random.Random(seed)
    return [{"id": dice.randrange(10**9), "customer": dice.choice(words), "paid": dice.random() < 0.8,
             "note": " ".join(dice.choices(words, k=dice.randrange(12))) or None,
             "items": [{"name": dice.choice(words), "count": dice.randrange(1, 20), "price": round(dice.uniform(0, 500), 2)}
                       for _ in range(dice.randrange(6))]} for _ in range(count)]


def write_inputs(cmark: Path) -> None:
    """Training reads the CommonMark specification, and the test reads cmark's other documents."""
    others = [*sorted(cmark.glob("*.md")), cmark / "changelog.txt", *sorted(cmark.glob("bench/samples/*.md"))]
    for seed, (purpose, files) in enumerate({"training": [cmark / "test/spec.txt"], "test": others}.items()):
        text = "\n\n".join(path.read_text() for path in files)
        (HOME / f"{purpose}.txt").write_text((text * 2)[:150_000])
        (HOME / f"{purpose}.md").write_text(text * (3_000_000 // len(text)))
        (HOME / f"{purpose}.json").write_text("\n".join(map(json.dumps, orders(seed, 12_000, text.split()))))


def processor_seconds(command: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command.split(), check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def prepare(subject: Subject) -> None:
    """The instrumented build's successor is made last, and so shows that the rest is there."""
    if subject.path("instrumented").exists():
        return
    subject.build("plain")
    training = subject.command("plain", "training")
    shell(f"valgrind --tool=callgrind --dump-instr=yes --collect-jumps=yes "
          f"--callgrind-out-file={subject.path('valgrind.recording')} {training} >/dev/null")
    # The shell counts processor time, so a busy machine takes no fewer samples.
    subject.path("loop.sh").write_text(
        f"while (( $(cut -d' ' -f16,17 /proc/$$/stat | tr ' ' +) < {os.sysconf('SC_CLK_TCK') * SAMPLES // RATE} )); do\n"
        f"  {training} >/dev/null\ndone\n")
    shell(f"perf record --no-buildid-cache -e cpu-clock -F {RATE} --call-graph dwarf,2048 "
          f"-o {subject.path('samples.recording')} bash {subject.path('loop.sh')}")
    subject.build("counting", "-fprofile-generate")
    shell(f"LLVM_PROFILE_FILE={subject.path('raw')} {subject.command('counting', 'training')} >/dev/null")
    shell(f"llvm-profdata-19 merge {subject.path('raw')} -o {subject.path('profdata')}")
    subject.build("instrumented", f"-fprofile-use={subject.path('profdata')}")


def build_from_our_profile(subject: Subject, way: str) -> None:
    profile = subject.path(f"{way}.prof")
    said = shell(f"{PROGRAM} -f llvm-profile -o {profile} {subject.path(f'{way}.recording')} 2>&1")
    report(f"pgo, {subject.name}: the profile from {WAYS[way]}", re.findall(r"for LLVM has (.*)", said)[0])
    subject.build(way, f"-fprofile-sample-use={profile}")


def gains(subject: Subject) -> dict[str, float]:
    """Each build's gain is its median over the rounds, against the plain build in the same round."""
    builds = ["plain", *WAYS]
    if len({shell(subject.command(build, "test")) for build in builds}) != 1:
        raise SystemExit(f"{subject.name}: the builds give different outputs")
    dice = random.Random(0)
    rounds = [{build: processor_seconds(subject.command(build, "test")) for build in dice.sample(builds, len(builds))}
              for _ in range(ROUNDS)]
    return {way: 1 - statistics.median(times[way] / times["plain"] for times in rounds) for way in WAYS}


def bench_pgo() -> None:
    measured = []
    for subject in subjects():
        prepare(subject)
        for way in ("valgrind", "samples"):
            build_from_our_profile(subject, way)
        measured.append(gains(subject))
        for way, gain in measured[-1].items():
            report(f"pgo, {subject.name}: time with the profile from {WAYS[way]}", f"{-gain:+.1%}")
    means = {way: statistics.mean(each[way] for each in measured) for way in WAYS}
    for way, gain in means.items():
        report(f"pgo, mean: time with the profile from {WAYS[way]}",
               f"{-gain:+.1%}, or {gain / means['instrumented']:.0%} of the instrumented build's gain")
