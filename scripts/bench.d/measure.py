"""Runs the sections of scripts/bench. Exits with 1 if a total is wrong."""

import sys

import gate
import growth
import heap
import json_profiles
import large
import optimize
import recorders
import speed

SECTIONS = {"perf": speed.bench_perf, "peers": speed.bench_peers, "text": speed.bench_text,
            "valgrind": speed.bench_valgrind, "serial": speed.bench_serial, "record": speed.bench_record,
            "scaling": growth.bench_scaling, "time": growth.bench_time, "merge": growth.bench_merge, "page": growth.bench_page,
            "calls": large.bench_calls, "stacks": large.bench_stacks,
            "recorders": recorders.bench_recorders, "suites": recorders.bench_suites,
            "gate": gate.bench_gate, "heap": heap.bench_heap,
            "json": json_profiles.bench_json, "pgo": optimize.bench_pgo}
for section in sys.argv[3:] or SECTIONS:
    SECTIONS[section]()
