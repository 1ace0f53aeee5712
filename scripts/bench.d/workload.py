"""Keeps CPython busy in its own C code for the number of seconds given."""

import ast
import inspect
import json
import pickle
import re
import sys
import time


def exercise(source: str, document: list[dict[str, object]]) -> None:
    json.loads(json.dumps(document))
    pickle.loads(pickle.dumps(document))
    tree = ast.parse(source)
    compile(tree, "<workload>", "exec")
    ast.dump(tree)
    re.findall(r"\bdef\s+(\w+)\s*\(([^)]*)\)", source)


def main() -> None:
    source = inspect.getsource(inspect)
    document: list[dict[str, object]] = [
        {"id": n, "name": f"item {n}", "tags": [n / 3, None, {"odd": n % 2 == 1}]}
        for n in range(8000)
    ]
    deadline = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < deadline:
        exercise(source, document)


main()
