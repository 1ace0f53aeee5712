"""The speed of the JSON readers, on generated profiles with the tables that their profilers write."""

import json
import os
import random
from collections.abc import Callable
from dataclasses import dataclass

from harness import PROGRAM, WORK, callgrind_total, check_total, race, report

MEGABYTES = float(os.environ.get("BENCH_JSON_MB", "100"))
FUNCTIONS = 5_000
DEEPEST = 60
THREADS = 8


@dataclass
class Tree:
    """Node 0 is the root, and a parent stands before its children."""

    parents: list[int]
    functions: list[int]


def random_tree(nodes: int, chance: random.Random) -> Tree:
    """Grows short chains from random nodes, as new stacks do. Each function has a few callees."""
    tree, depths, children = Tree([-1], [0]), [0], set()
    while len(depths) < nodes:
        parent = len(depths) - 1 if chance.random() < 0.7 else chance.randrange(len(depths))
        function = (tree.functions[parent] * 31 + chance.randrange(1, 5) * 977) % FUNCTIONS
        if depths[parent] < DEEPEST and (parent, function) not in children:
            children.add((parent, function))
            tree.parents.append(parent)
            tree.functions.append(function)
            depths.append(depths[parent] + 1)
    return tree


def sampled_nodes(tree: Tree, count: int, chance: random.Random) -> list[int]:
    """A few stacks are hot, and most are seen rarely."""
    return [int(len(tree.parents) * chance.random() ** 4) for _ in range(count)]


def name_of(function: int) -> str:
    return f"component{function % 70}::handle_request_{function}"


def firefox(scale: float, chance: random.Random) -> tuple[object, int]:
    samples = int(scale * 46_400 / THREADS)
    threads = []
    for thread in range(THREADS):
        tree = random_tree(samples // 10, chance)
        rows = list(range(FUNCTIONS))
        threads.append({
            "frameTable": {"length": FUNCTIONS, "address": [-1] * FUNCTIONS, "func": rows},
            "funcTable": {"length": FUNCTIONS, "name": rows, "resource": [-1] * FUNCTIONS},
            "name": f"worker{thread}", "pid": "400", "tid": str(400 + thread),
            "samples": {"length": samples, "weightType": "samples", "stack": sampled_nodes(tree, samples, chance),
                        "timeDeltas": [round(chance.uniform(0.9, 1.1), 6) for _ in range(samples)],
                        "weight": [1] * samples,
                        "threadCPUDelta": [chance.randrange(900, 1100) for _ in range(samples)]},
            "stackTable": {"length": len(tree.parents), "prefix": [None, *tree.parents[1:]], "frame": tree.functions},
            "stringArray": [name_of(function) for function in rows]})
    meta = {"interval": 1, "preprocessedProfileVersion": 55, "sampleUnits": {"threadCPUDelta": "µs", "time": "ms"}}
    return {"meta": meta, "libs": [], "threads": threads}, samples * THREADS


def cpuprofile(scale: float, chance: random.Random) -> tuple[object, int]:
    tree = random_tree(int(scale * 3_000), chance)
    children: list[list[int]] = [[] for _ in tree.parents]
    for node, parent in enumerate(tree.parents[1:], 1):
        children[parent].append(node + 1)
    nodes = [{"id": node + 1,
              "callFrame": {"functionName": name_of(function), "scriptId": str(function % 70),
                            "url": f"file:///srv/app/lib/component{function % 70}.js",
                            "lineNumber": function, "columnNumber": 16},
              "hitCount": 0, "children": children[node]} for node, function in enumerate(tree.functions)]
    samples = [node + 1 for node in sampled_nodes(tree, int(scale * 39_500), chance)]
    deltas = [chance.randrange(1000, 1200) for _ in samples]
    return {"nodes": nodes, "startTime": 0, "endTime": sum(deltas), "samples": samples, "timeDeltas": deltas}, sum(deltas)


def speedscope(scale: float, chance: random.Random) -> tuple[object, int]:
    tree = random_tree(int(scale * 600), chance)
    stacks = [[tree.functions[0]]]
    for parent, function in zip(tree.parents[1:], tree.functions[1:]):
        stacks.append([*stacks[parent], function])
    samples, size = [], 0
    while size < scale * 1e6:
        samples.append(stacks[sampled_nodes(tree, 1, chance)[0]])
        size += 4.78 * len(samples[-1]) + 7
    profile = {"type": "sampled", "name": "main", "unit": "seconds", "startValue": 0,
               "samples": samples, "weights": [0.01] * len(samples)}
    frames = [{"name": name_of(function), "file": "app.py", "line": function} for function in range(FUNCTIONS)]
    return {"profiles": [profile], "shared": {"frames": frames}}, len(samples) * 10_000_000


def bench_json() -> None:
    makers: list[Callable[[float, random.Random], tuple[object, int]]] = [firefox, cpuprofile, speedscope]
    for make in makers:
        path = WORK / f"{make.__name__}.json"
        profile, total = make(MEGABYTES, random.Random(1))
        path.write_text(json.dumps(profile, separators=(",", ":")))
        del profile
        ours, md5 = race([f"{PROGRAM} -q {path} -o out.callgrind", f"md5sum {path}"], 5)
        check_total(path.name, callgrind_total("out.callgrind"), total)
        report(f"{path.stat().st_size / 1e6:.0f} MB of {make.__name__} JSON to callgrind",
               f"{ours.seconds:.3f} s, {ours.megabytes:.0f} MB; md5sum {md5.seconds:.3f} s; "
               f"we take {ours.seconds / md5.seconds:.2f}x that")
        path.unlink()
