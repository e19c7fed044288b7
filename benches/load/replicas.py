#!/usr/bin/env python3
"""Measures a store in PostgreSQL: the time that it adds to a question, also while it is stalled, how soon a
change reaches another replica, and how many decisions a second it takes.

It exits with 1 if a target is missed.
"""

import http.client
import json
import signal
import time
from collections.abc import Callable
from statistics import median, quantiles

import questions
from postgres import Postgres, url_at
from servers import LOAD_CORE, ROOT, Bench, Server, options, wait_until
from store import config, send_steadily
from workloads import print_table

SHIPPED = ROOT / "rules"
MAX_ADDED_MS = 5
MAX_FOLLOWING_SECONDS = 2


def replica(bench: Bench, url: str, schema: str) -> Server:
    settings = config(bench, f"store.url = '{url}'\nstore.schema = '{schema}'")
    return bench.intentgate(SHIPPED, settings, quiet=True)


def milliseconds(server: Server, rate: int, seconds: float, first: int = 0) -> list[float]:
    """Of questions in conversations, which come one at a time."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    times, began = [], time.perf_counter()
    for number in range(int(rate * seconds)):
        body = questions.live_request(first + number).encode()
        time.sleep(max(0, began + number / rate - time.perf_counter()))
        sent = time.perf_counter()
        connection.request("POST", "/preprocess", body)
        json.load(connection.getresponse())["data"]
        times.append((time.perf_counter() - sent) * 1000)
    return times


def added_time(bench: Bench, postgres: Postgres, rate: int, seconds: int) -> float:
    """Returns what PostgreSQL adds at the 99th percentile."""
    link = postgres.link()
    servers = {
        "SQLite, with conversations in memory": bench.intentgate(SHIPPED),
        "PostgreSQL": replica(bench, url_at(postgres.port), "timed"),
    }
    times: dict[str, list[float]] = {name: [] for name in servers}
    for second in range(seconds):
        for name, server in servers.items():
            times[name] += milliseconds(server, rate, 1, second * rate)
    cut_off = replica(bench, link.url, "timed")
    link.process.send_signal(signal.SIGSTOP)
    times["PostgreSQL, in the first 10 s of a stall"] = milliseconds(cut_off, rate, 10)
    for server in [link, cut_off, *servers.values()]:
        server.stop()
    p99 = {name: quantiles(taken, n=100)[-1] for name, taken in times.items()}
    print_table(
        [f"At {rate} questions a second, in ms", "Median", "p99", "Longest"],
        *(
            [name, f"{median(taken):.2f}", f"{p99[name]:.2f}", f"{max(taken):.1f}"]
            for name, taken in times.items()
        ),
    )
    alone, shared, _ = p99.values()
    return shared - alone


def following(bench: Bench, postgres: Postgres, publishes: int) -> float:
    """Returns the longest time from a publish's answer until the other replica serves it."""
    url = url_at(postgres.port)
    one, other = (replica(bench, url, "following") for _ in range(2))
    settings = config(bench, f"store.url = '{url}'\nstore.schema = 'following'")
    session = one.sign_in("ann", bench.add_editor(bench.folder({}), "ann", settings))

    def serves(revision: str) -> Callable[[], bool]:
        return lambda: other.call("/status")["revision"] == revision

    times = []
    for number in range(publishes):
        mark = {"cells": {"query": questions.question(number)[0]}, "expected": "Knowledge"}
        revision = one.call("/workbench/publish", session, {"marks": [mark]})["revision"]
        began = time.monotonic()
        wait_until("the other replica follows", serves(revision), pause=0.02)
        times.append(time.monotonic() - began)
    print_table(
        [f"{publishes} publishes, in s", "Median", "Longest"],
        ["Until the other replica serves it", f"{median(times):.2f}", f"{max(times):.2f}"],
    )
    one.stop()
    other.stop()
    return max(times)


def capacity(bench: Bench, postgres: Postgres, rates: list[int], seconds: int) -> None:
    """The rate rises until decisions fall behind, or one call in 1,000 for a conversation is late."""
    rows = []
    makers: dict[str, Callable[[int], str]] = {
        "In conversations": questions.live_request,
        "With no sessionId": lambda number: questions.request(*questions.question(number)[:2], None),
    }
    for kind, (name, request) in enumerate(makers.items()):
        for rate in rates:
            schema = f"capacity_{kind}_{rate}"
            server = replica(bench, url_at(postgres.port), schema)
            answered, elapsed = send_steadily(server, rate, seconds, request)
            *_, queued = server.recorded()
            _, dropped = server.finish_recording()
            calls, in_time = server.counts("store_calls_total", 'store_calls_total{outcome="ok"}')
            server.stop()
            stored = int(postgres.value(f"SELECT COUNT(*) FROM {schema}.decisions"))
            size = int(postgres.value(f"SELECT pg_total_relation_size('{schema}.decisions')"))
            size += int(postgres.value(f"SELECT pg_total_relation_size('{schema}.decision_blocks')"))
            postgres.value(f"DROP SCHEMA {schema} CASCADE")
            figures = [rate, answered / elapsed, answered - stored, queued, calls - in_time, size / stored]
            rows.append([name, *(f"{figure:,.0f}" for figure in figures)])
            if dropped or queued > rate or answered / elapsed < 0.99 * rate or in_time < 0.999 * calls:
                break
    print_table(
        ["", "Offered", "Answered", "Not stored", "Queued at the end", "Late calls", "Bytes each"], *rows
    )


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--rate", type=int, default=200)
    parser.add_argument(
        "--rates", type=int, nargs="+", default=[500, 1000, 2000, 3000, 4000, 6000, 8000, 12000]
    )
    given = parser.parse_args()
    with Bench(given.binary) as bench:
        database = Postgres(bench, LOAD_CORE)
        added = added_time(bench, database, given.rate, given.seconds)
        slowest = following(bench, database, publishes=20)
        capacity(bench, database, given.rates, given.seconds)
        raise SystemExit(added > MAX_ADDED_MS or slowest > MAX_FOLLOWING_SECONDS)
