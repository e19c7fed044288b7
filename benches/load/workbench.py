#!/usr/bin/env python3
"""Measures searching and reporting on a decision log of a million lines."""

import json
import time
import urllib.parse
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from servers import DIRECT, ROOT, Bench, Server, options, wait_until
from workloads import conversations, print_table

LINES = 1_000_000
LINES_A_FILE = 80_000
RARE = "只问过一次的问题"
START = datetime(2026, 1, 1, tzinfo=UTC)


def write_log(bench: Bench, config: Path) -> float:
    """Repeats lines that the server wrote, over a hundred days. Returns the megabytes."""
    server = bench.intentgate(ROOT / "rules", "--config", str(config))
    requests = conversations()
    for request in requests:
        server.ask("/preprocess", request)
    wait_until("all is logged", lambda: f'"written"}} {len(requests)}' in server.get("/metrics"))
    server.stop()
    (written,) = (config.parent / "log").iterdir()
    samples = [json.loads(line) for line in written.read_text(encoding="utf-8").splitlines()]
    written.unlink()
    for first in range(0, LINES, LINES_A_FILE):
        with (written.parent / f"decisions-{first:07}.jsonl").open("w", encoding="utf-8") as file:
            for number in range(first, min(first + LINES_A_FILE, LINES)):
                when = (START + timedelta(seconds=number * 8.64)).strftime("%Y-%m-%dT%H:%M:%SZ")
                line = samples[number % len(samples)] | {"id": f"{number:016x}", "time": when}
                if number == 0:
                    line["request"] = {"sentence": {"query": RARE}, "queryType": "DataQuery"}
                file.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n")
    return sum(file.stat().st_size for file in written.parent.iterdir()) / 1e6


def get(server: Server, path: str, **query: str) -> dict[str, Any]:
    with DIRECT.open(f"{server.admin}/workbench/{path}?{urllib.parse.urlencode(query)}", timeout=60) as reply:
        return dict(json.load(reply))


def first_results(server: Server, **query: str) -> str:
    began = time.monotonic()
    found = get(server, "decisions", **query)
    while not found["decisions"]:
        if found["next"] is None:
            raise SystemExit(f"{query} finds nothing")
        found = get(server, "decisions", cursor=found["next"], **query)
    return f"{time.monotonic() - began:.2f} s"


def whole(server: Server, path: str) -> str:
    began = time.monotonic()
    if get(server, path).get("isPartial"):
        raise SystemExit(f"the {path} ran out of time")
    return f"{time.monotonic() - began:.2f} s"


if __name__ == "__main__":
    with Bench(options(__doc__).parse_args().binary) as bench:
        config = bench.folder({"s.toml": "log.decisions = 'log'"}) / "s.toml"
        megabytes = write_log(bench, config)
        server = bench.intentgate(ROOT / "rules", "--config", str(config))
        print_table(
            [f"{LINES:,} lines, {megabytes:,.0f} MB", ""],
            ["First results: a common word", first_results(server, text="销售")],
            ["Rerouted and unsure", first_results(server, rerouted="1", unsure="1")],
            ["The oldest day", first_results(server, until="2026-01-01")],
            ["Words that only the oldest line has", first_results(server, text=RARE)],
            ["The review queue", whole(server, "queue")],
            ["A report on all of it", whole(server, "report")],
            ["The process's peak memory", f"{server.megabytes():.0f} MB"],
        )
