#!/usr/bin/env python3
"""Measures the encoder's time for a question on one core, its memory, and how soon it learns."""

import csv
import http.client
import json
import time
from pathlib import Path
from statistics import median, quantiles

from servers import ROOT, Bench, Server, options, wait_until
from workloads import body, print_table

LABELS = 150


def development_rows() -> list[dict[str, str]]:
    rows: list[dict[str, str]] = []
    for name in ("near", "wide", "english"):
        with (ROOT / f"tests/development/{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            rows += csv.DictReader(file)
    return rows


def milliseconds(server: Server, questions: list[str]) -> list[float]:
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=10)
    times = []
    for question in questions:
        request = body(question, session="", tokens=0).encode()
        began = time.monotonic()
        connection.request("POST", "/preprocess", request)
        connection.getresponse().read()
        times.append((time.monotonic() - began) * 1e3)
    return times


def measure(bench: Bench, model: Path | None) -> list[str]:
    rows = development_rows()
    site = bench.folder({"examples/README.md": ""})
    config = bench.folder({"s.toml": f"model.dir = '{model.resolve()}'" if model else ""}) / "s.toml"
    began = time.monotonic()
    server = bench.intentgate(site, "--rules", str(ROOT / "rules"), "--config", str(config))
    start = time.monotonic() - began
    times = milliseconds(server, [row["query"] for row in rows[LABELS:]])
    if model and f'outcome="ok"}} {len(times)}\n' not in server.get("/metrics"):
        raise SystemExit("the encoder didn't answer every question")
    resident = server.megabytes("VmRSS")

    revision = json.loads(server.get("/status"))["revision"]

    def has_learnt() -> bool:
        status = json.loads(server.get("/status"))
        time.sleep(0.02)
        return bool(status["revision"] != revision and not (status["encoder"] or {}).get("examplesToLearn"))

    began = time.monotonic()
    (site / "examples/site.jsonl").write_text("\n".join(json.dumps(row) for row in rows[:LABELS]))
    wait_until("it has learnt", has_learnt)
    learning = time.monotonic() - began
    figures = [f"{median(times):.1f}", f"{quantiles(times, n=100)[-1]:.1f}", f"{resident:.0f}"]
    figures += [f"{server.megabytes():.0f}", f"{start:.2f}", f"{learning:.2f}"]
    server.stop()
    return figures


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("model", type=Path, help="the encoder's folder")
    arguments = parser.parse_args()
    with Bench(arguments.binary) as bench:
        print_table(
            ["", "Median ms", "p99 ms", "MB", "Peak MB", "Start, s", f"{LABELS} saved labels to learnt, s"],
            ["Built in", *measure(bench, None)],
            ["With the encoder", *measure(bench, arguments.model)],
        )
