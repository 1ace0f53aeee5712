"""Measures how many cut-off stacks are joined, and how many wrongly.

Each workload is recorded with perf's largest stack copies, and cut-stack-copies cuts those to 8 kB.
A sample counts if its large copy was whole without any repair. It is right if the small copy gives
the same frames, and wrong if it gives any frame that the large one does not have in that place.
"""

import shutil
import subprocess
from pathlib import Path
from typing import Callable

HEADERS = "/usr/include/c++"
SOURCE = "#include <map>\n#include <regex>\nint main() { return std::map<int, std::regex>().size(); }\n"
TIDY = "--quiet --checks='bugprone-*,modernize-*' source.cpp -- -std=c++17"
GIT = "git -c user.name=bench -c user.email=bench@localhost -C repository"

HISTORY = (
    f"git init -q repository && cp -r {HEADERS} repository/ && {GIT} add . && {GIT} commit -qm 0 && "
    "for letter in a b c; do "
    "find repository/c++ -type f -exec sed -i s/_$letter/_X$letter/ {} + && "
    f"{GIT} commit -qam $letter; done && {GIT} repack -adq"
)

# The command that prepares each, and the one that is recorded.
WORKLOADS = {
    "clang-tidy-14": ("true", f"clang-tidy-14 {TIDY}"),
    # With one cheap check, nearly all of the time goes into the parser and its large frames.
    "clang-tidy-14-parsing": ("true", "clang-tidy-14 --quiet --checks='-*,misc-unused-alias-decls' source.cpp -- -std=c++17"),
    "clang-tidy-22": ("true", f"clang-tidy-22 {TIDY}"),
    "git-log": (HISTORY, "git -C repository log -p"),
    "git-repack": (HISTORY, "git -C repository repack -adfq --threads=1"),
    "gdb": (
        "true",
        "gdb -nx -batch -ex 'break PyObject_Malloc' -ex 'list main' -ex 'ptype PyTypeObject' /usr/bin/python3-dbg",
    ),
}


def shell(command: str, directory: Path) -> None:
    subprocess.run(command, shell=True, check=True, cwd=directory, stdout=subprocess.DEVNULL)


def record(name: str, work: Path, build: Path) -> None:
    prepare, command = WORKLOADS[name]
    shutil.rmtree(work / "repository", ignore_errors=True)
    (work / "source.cpp").write_text(SOURCE)
    shell(prepare, work)
    shell(
        "perf record -q -N --no-bpf-event -e cpu-clock:u -F 999 -m 64M --call-graph dwarf,65528 "
        f"-o {name}.data -- {command}",
        work,
    )
    shell(f"{build}/tests/cut-stack-copies 8192 {name}.data {name}-cut.data", work)


def stacks(program: Path, recording: Path, *options: str) -> dict[str, tuple[list[str], bool]]:
    """Each sample's frames, leaf first, and whether they are whole; by its header line."""
    command = [program, "-q", "--no-inline", "-f", "perf-script", "-o-", *options, recording]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    samples = {}
    for block in text.strip().split("\n\n"):
        header, *frames = block.split("\n")
        whole = "[truncated]" not in frames[-1]
        samples[header] = (frames if whole else frames[:-1], whole)
    return samples


def measure(name: str, work: Path, program: Path) -> None:
    large, small = work / f"{name}.data", work / f"{name}-cut.data"
    known = [header for header, (_, whole) in stacks(program, large, "--no-repair").items() if whole]
    truth, before, after = stacks(program, large), stacks(program, small, "--no-repair"), stacks(program, small)

    def share(holds: Callable[[str], bool]) -> str:
        return f"{100 * sum(map(holds, known)) / len(known):.1f}%"

    def is_wrong(header: str) -> bool:
        return after[header][0] != truth[header][0][: len(after[header][0])]

    def is_right(header: str) -> bool:
        return after[header][1] and not is_wrong(header)

    whole_before = share(lambda header: before[header][1])
    print(f"| {name} | {len(known):,} of {len(truth):,} | {whole_before} | {share(is_right)} | {share(is_wrong)} |")


def measure_joining(program: Path, build: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    print("| Workload | Samples with a known stack | Whole as recorded | Whole and right | Wrong |")
    print("|---|---|---|---|---|")
    for name, (_, command) in WORKLOADS.items():
        if shutil.which(command.split()[0]) is None:
            print(f"| {name} | not installed |")
            continue
        if not (work / f"{name}-cut.data").exists():
            record(name, work, build)
        measure(name, work, program)
