#!/usr/bin/env python3
"""Measures the time for a question on one core with and without the encoder, and the memory."""

import csv
import http.client
import re
import time
from pathlib import Path
from statistics import mean, median, quantiles

from servers import ROOT, Bench, Server, options
from workloads import body, conversations, print_table


def development_requests() -> list[str]:
    """The models have never seen these, so they are less often sure than on the training examples."""
    questions: list[str] = []
    for name in ("near", "wide", "styles"):
        with (ROOT / f"tests/development/{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            questions += [row["query"] for row in csv.DictReader(file)]
    requests = (body(question, session="", tokens=0) for question in dict.fromkeys(questions))
    return [request.replace("AnalysisBreak", "DataQuery") for request in requests]


def milliseconds(server: Server, requests: list[str]) -> list[float]:
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=10)
    times = []
    for request in requests:
        began = time.monotonic()
        connection.request("POST", "/preprocess", request.encode())
        connection.getresponse().read()
        times.append((time.monotonic() - began) * 1e3)
    return times


def measure(bench: Bench, model: Path | None, requests: list[str]) -> list[str]:
    """On a new server, so that the encoder's cache is empty."""
    began = time.monotonic()
    server = bench.intentgate(ROOT / "rules", *bench.with_encoder(model))
    start = time.monotonic() - began
    times = milliseconds(server, requests)
    outcomes = dict(re.findall(r'encoder_answers_total{outcome="(\w+)"} ([1-9]\d*)', server.get("/metrics")))
    if set(outcomes) - {"ok"}:
        raise SystemExit(f"the encoder didn't answer every question that it was asked: {outcomes}")
    figures = [f"{int(outcomes.get('ok', 0)) / len(times):.0%}", f"{1000 / mean(times):,.0f}"]
    figures += [f"{median(times):.1f}", f"{quantiles(times, n=100)[-1]:.1f}"]
    figures += [f"{server.megabytes('VmRSS'):.0f}", f"{server.megabytes():.0f}", f"{start:.2f}"]
    server.stop()
    return figures


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("model", type=Path, help="the encoder's folder")
    arguments = parser.parse_args()
    with Bench(arguments.binary) as bench:
        print_table(
            ["", "Read by the encoder", "A second", "Median ms", "p99 ms", "MB", "Peak MB", "Start, s"],
            ["Built in, the mix", *measure(bench, None, conversations())],
            ["With the encoder, the mix", *measure(bench, arguments.model, conversations())],
            ["With the encoder, new questions", *measure(bench, arguments.model, development_requests())],
        )
