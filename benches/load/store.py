#!/usr/bin/env python3
"""Measures the store, with the server on one core and the load on another: recording decisions,
reading ten million of them, and publishing a mark among 50,000. It exits with 1 if a target is missed."""

import csv
import io
import json
import os
import select
import shutil
import socket
import sys
import time
import urllib.parse
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import questions
from servers import DATABASE, LOAD_CORE, ROOT, Bench, Refusal, Server, options, read_store, wait_until
from workloads import CONNECTIONS, TYPES, examples, print_table

SHIPPED = ROOT / "rules"
PARTS = ["recording", "reading", "publishing"]
MAX_READ_SECONDS = 2
MAX_PUBLISH_SECONDS = 1
MAX_MEGABYTES = 200
DAYS = 90
PAGE = 50
AUDIT_SIZE = 200
RARE, ABSENT = "翡翠", "玛瑙"
CONVERSATIONS_A_FILE = 25_000
# Nothing expires, so that a store that is kept can be measured again on a later day.
KEEP_ALL = f"store.keep_days = 3650\nstore.max_bytes = {1 << 40}\n"


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def config(bench: Bench, text: str) -> str:
    return f"--config={bench.folder({'s.toml': text}) / 's.toml'}"


def send_steadily(
    server: Server, rate: int, seconds: float, request: Callable[[int], str] = questions.live_request
) -> tuple[int, float]:
    """Returns how many were answered, and in how long. It falls behind if all connections are waiting."""
    address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
    head = b"POST /preprocess HTTP/1.1\r\nHost: bench\r\nContent-Type: application/json\r\nContent-Length: "
    with ExitStack() as stack:
        poll = stack.enter_context(select.epoll())
        idle = [stack.enter_context(socket.create_connection(address)) for _ in range(CONNECTIONS)]
        connections = {connection.fileno(): connection for connection in idle}
        replies = dict.fromkeys(connections, b"")
        for descriptor in connections:
            poll.register(descriptor, select.EPOLLIN)
        sent, began = 0, time.monotonic()
        while (elapsed := time.monotonic() - began) < seconds or len(idle) < CONNECTIONS:
            if elapsed > seconds + 30:
                raise SystemExit("some questions were never answered")
            while idle and elapsed < seconds and sent < elapsed * rate:
                body = request(sent).encode()
                idle.pop(0).sendall(b"%s%d\r\n\r\n%s" % (head, len(body), body))
                sent += 1
            for descriptor, _ in poll.poll(0.001):
                received = connections[descriptor].recv(4096)
                reply = replies[descriptor] = replies[descriptor] + received
                if not received or not b"HTTP/1.1 200".startswith(reply[:12]):
                    raise SystemExit(f"a question failed: {reply!r}")
                if reply.endswith(b"}"):
                    replies[descriptor] = b""
                    idle.append(connections[descriptor])
        return sent, elapsed


@dataclass
class Recording:
    offered: int
    answered: int
    rate: float
    queued: int
    written: int
    dropped: int
    reported: int
    cpu_share: float
    load_cpu_share: float
    megabytes: float

    def fault(self) -> str | None:
        if self.dropped:
            return f"{self.dropped:,} were dropped"
        if not self.answered == self.written == self.reported:
            return f"{self.answered:,} were answered, {self.written:,} written and {self.reported:,} reported"
        if self.rate < 0.99 * self.offered:
            return f"only {self.rate:,.0f} a second were answered"
        # The queue can hide for a while that the store is falling behind.
        if self.queued > self.offered:
            return f"{self.queued:,} were still queued, which is over a second's worth"
        return None


def record(bench: Bench, rate: int, seconds: int) -> Recording:
    state = bench.folder({})
    password = bench.add_editor(state, "reader", "--rules", SHIPPED)
    server = bench.intentgate(SHIPPED, state=state)
    session = server.sign_in("reader", password)
    before, own_before = server.cpu_seconds(), time.process_time()
    answered, elapsed = send_steadily(server, rate, seconds)
    cpu, own_cpu = server.cpu_seconds() - before, time.process_time() - own_before
    *_, queued = server.recorded()
    written, dropped = server.finish_recording()
    recording = Recording(
        offered=rate,
        answered=answered,
        rate=answered / elapsed,
        queued=queued,
        written=written,
        dropped=dropped,
        reported=server.call("/workbench/report", session)["total"]["questions"],
        cpu_share=cpu / elapsed,
        load_cpu_share=own_cpu / elapsed,
        megabytes=server.megabytes(),
    )
    server.stop()
    shutil.rmtree(state)
    note(f"{rate:,} a second, at {recording.cpu_share:.0%} of a core: {recording.fault() or 'all recorded'}")
    return recording


def recording(bench: Bench, rate: int, seconds: int, steps: int, step_seconds: int) -> list[str]:
    steady = record(bench, rate, seconds)
    rows = [
        ["Answered a second", f"{steady.rate:,.0f}"],
        ["Answered", f"{steady.answered:,}"],
        ["Written; dropped", f"{steady.written:,}; {steady.dropped:,}"],
        ["In the report", f"{steady.reported:,}"],
        ["Still queued at the last answer", f"{steady.queued:,}"],
        ["The server's share of its core", f"{steady.cpu_share:.0%}"],
        ["Peak MB", f"{steady.megabytes:.0f}"],
    ]
    # The rate doubles until it fails, and then the gap is halved.
    best, failed = (None, steady) if steady.fault() else (steady, None)
    for _ in range(steps):
        low = best.offered if best else 0
        step = record(bench, (low + failed.offered + 1) // 2 if failed else 2 * low, step_seconds)
        best, failed = (best, step) if step.fault() else (step, failed)
    if steps and best:
        rows.append([f"The highest rate with all recorded, in runs of {step_seconds} s", f"{best.offered:,}"])
    if steps and failed:
        shares = f"the server took {failed.cpu_share:.0%} of its core, the load {failed.load_cpu_share:.0%}"
        rows.append(["The lowest that failed", f"{failed.offered:,}: {failed.fault()}; {shares}"])
    print_table([f"{rate:,} decisions a second for {seconds} s", ""], *rows)
    return [f"recording: {steady.fault()}"] if steady.fault() else []


def write_logs(folder: Path, conversations: int, end: float) -> None:
    folder.mkdir()
    interval = DAYS * 86_400 / conversations
    for first in range(0, conversations, CONVERSATIONS_A_FILE):
        with (folder / f"decisions-{first:010}.jsonl").open("w", encoding="utf-8") as file:
            for number in range(first, min(first + CONVERSATIONS_A_FILE, conversations)):
                when = end - (conversations - number) * interval
                file.write(questions.log_lines(number, when, "" if number else f"，只看{RARE}"))


def fill(bench: Bench, folder: Path, decisions: int) -> dict[str, Any]:
    """Has a first start import decision logs, unless that was done before. Returns what was done."""
    manifest, state, logs = folder / "filled.json", folder / "state", folder / "logs"
    if manifest.exists():
        return dict(json.loads(manifest.read_text()))
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise SystemExit(f"{folder} is neither empty nor a store that was filled to the end")
    conversations, end = -(-decisions // questions.TURNS), time.time()
    note(f"writing logs in {logs}")
    write_logs(logs, conversations, end)
    settings = config(bench, f"{KEEP_ALL}log.decisions = '{logs}'\nlog.max_total_bytes = {1 << 40}")
    began = time.monotonic()
    server = bench.intentgate(SHIPPED, settings, state=state)
    note("importing them")

    def is_imported() -> bool:
        if server.process.poll() is not None:
            raise SystemExit("the server ended during the import")
        return not read_store(state, "SELECT 1 FROM old_logs WHERE bytes_read < length LIMIT 1")

    wait_until("the logs are imported", is_imported, 60 + decisions / 500, pause=1)
    filled = {
        "decisions": conversations * questions.TURNS,
        "end": end,
        "seconds": time.monotonic() - began,
        "megabytes": server.megabytes(),
    }
    server.process.terminate()
    server.process.wait(120)
    shutil.rmtree(logs)
    manifest.write_text(json.dumps(filled))
    return filled


def evict(state: Path) -> None:
    """Takes the store out of the system's cache."""
    with (state / DATABASE).open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def search(server: Server, session: str, due: int | None, /, **query: str) -> str:
    """Goes on as the page does, until it has a page of results or there is no more to search."""
    found = calls = 0
    cursor: dict[str, int] = {}
    while True:
        page = server.call(f"/workbench/decisions?{urllib.parse.urlencode(query | cursor)}", session)
        found, calls, cursor = found + len(page["decisions"]), calls + 1, {"cursor": page["next"]}
        if found >= PAGE or page["next"] is None:
            break
    if not (found > 0 if due is None else found == due):
        raise SystemExit(f"{query} finds {found}")
    return f"{found} found in {calls} call{'s' * (calls > 1)}"


def reading(bench: Bench, folder: Path, decisions: int, is_cold: bool) -> list[str]:
    filled, state = fill(bench, folder, decisions), folder / "state"
    settings = config(bench, KEEP_ALL)
    password = bench.add_editor(state, "reader", settings, "--rules", SHIPPED)
    if is_cold:
        evict(state)
    began = time.monotonic()
    server = bench.intentgate(SHIPPED, settings, state=state)
    server.get("/readyz")
    timed = [("The start", time.monotonic() - began, "")]
    session = server.sign_in("reader", password)
    last_day = datetime.fromtimestamp(filled["end"], UTC).date()
    month = {"since": str(last_day - timedelta(days=29)), "until": str(last_day)}

    def queue() -> str:
        found = server.call("/workbench/queue", session)
        return f"{len(found['questions'])} questions from {found['rows']:,} decisions"

    def report(period: dict[str, str]) -> str:
        found = server.call(f"/workbench/report?{urllib.parse.urlencode(period)}", session)
        count = found["total"]["questions"]
        if found["isPartial"] or (not period and count != filled["decisions"]):
            raise SystemExit(f"the report has {count:,} of {filled['decisions']:,} decisions")
        return f"{count:,} decisions"

    def audit(period: dict[str, str]) -> str:
        return (
            f"{len(server.call('/workbench/audits', session, period | {'size': AUDIT_SIZE})['items'])} drawn"
        )

    find = partial(search, server, session)
    cases: dict[str, Callable[[], str]] = {
        "A common word": lambda: find(None, text="销售额"),
        "A word that occurs once, in the oldest day": lambda: find(1, text=RARE),
        "A word that occurs nowhere": lambda: find(0, text=ABSENT),
        "Two words": lambda: find(None, text="杭州 退货率"),
        "Two common words that never meet": lambda: find(0, text="杭州 成都"),
        "A session of the oldest day": lambda: find(questions.TURNS, session=questions.session_id(1)),
        "A subject's unsure decisions": lambda: find(None, subject=questions.SUBJECTS[7], unsure="1"),
        "A subject with a flag that none has": lambda: find(0, subject=questions.SUBJECTS[7], askedAgain="1"),
        "The review queue": queue,
        "A month's report": lambda: report(month),
        "A report on all of it": lambda: report({}),
        "Drawing an audit of a month": lambda: audit(month),
        "Drawing an audit of all of it": lambda: audit({}),
    }
    for name, case in cases.items():
        if is_cold:
            evict(state)
        began = time.monotonic()
        try:
            outcome = case()
        except Refusal as refusal:
            outcome = f"FAILED: {refusal}"
        timed.append((name, time.monotonic() - began, outcome))
    peak, size = server.megabytes(), (state / DATABASE).stat().st_size / 1e6
    server.stop()
    print_table(
        [f"{filled['decisions']:,} decisions, {size:,.0f} MB{', not cached' * is_cold}", "", ""],
        *([name, f"{seconds:.2f} s", outcome] for name, seconds, outcome in timed),
        ["Peak MB", f"{peak:.0f}", ""],
        ["Importing the logs", f"{filled['seconds']:.0f} s", f"a peak of {filled['megabytes']:.0f} MB"],
    )
    misses = [
        f"{name}: {seconds:.2f} s, {outcome}"
        for name, seconds, outcome in timed
        if seconds > MAX_READ_SECONDS or outcome.startswith("FAILED")
    ]
    return misses + [f"reading took {peak:.0f} MB"] * (peak > MAX_MEGABYTES)


def marks_table(count: int, first_question: int) -> str:
    """The training examples, for their variety, and then generated questions."""
    rows = [(text, kind) for text, kind in examples(with_follow_ups=False) if kind in TYPES]
    marks = dict(rows[: count * 3 // 4])
    for number in range(first_question, first_question + count - len(marks)):
        text, _, marks[text] = questions.question(number)
    table = io.StringIO()
    csv.writer(table).writerows([("query", "expected"), *marks.items()])
    return table.getvalue()


def publishing(bench: Bench, marks: int, stored: int, publishes: int) -> list[str]:
    state, export = bench.folder({}), bench.folder({"examples/marks.csv": marks_table(marks, stored)})
    # So many marks can turn the model on a shipped test, which would refuse them all.
    settings = config(bench, "rules.require_tests = false")
    began = time.monotonic()
    bench.command(state, "import", export, settings, "--rules", SHIPPED)
    importing = time.monotonic() - began
    password = bench.add_editor(state, "editor", settings, "--rules", SHIPPED)
    began = time.monotonic()
    server = bench.intentgate(SHIPPED, settings, state=state)
    starting = time.monotonic() - began
    session = server.sign_in("editor", password)
    loaded = server.call("/workbench/marks", session)["total"]
    # A few examples are the same question once they are folded.
    if loaded < 0.99 * marks:
        raise SystemExit(f"only {loaded:,} marks are live")
    for number in range(stored):
        server.ask("/preprocess", questions.live_request(number))
    server.finish_recording()

    def publish(number: int) -> tuple[float, int]:
        text, tokens, _ = questions.question(number)
        route = partial(server.ask, "/preprocess", questions.request(text, tokens, None))
        expected = TYPES[(TYPES.index(route()) + 1) % len(TYPES)]
        draft = {"marks": [{"cells": {"query": text}, "expected": expected}]}
        began = time.monotonic()
        verdict = server.call("/workbench/publish", session, draft)
        if verdict["verdict"] != "live":
            raise SystemExit(f"the mark on {text} is {verdict['verdict']}: {verdict['reason']}")
        wait_until("the mark is live", lambda: route() == expected)
        return time.monotonic() - began, verdict["trial"]["questions"]

    seconds, tried = zip(*(publish(n * stored // publishes) for n in range(publishes)), strict=True)
    print_table(
        [f"{loaded:,} marks, and each change tried on {min(tried):,} questions", ""],
        ["From publishing a mark until it routes: the first", f"{seconds[0]:.2f} s"],
        [f"The median of {publishes}", f"{median(seconds):.2f} s"],
        ["The worst", f"{max(seconds):.2f} s"],
        ["Peak MB", f"{server.megabytes():.0f}"],
        ["Importing the marks", f"{importing:.2f} s"],
        ["The start", f"{starting:.2f} s"],
    )
    server.stop()
    return [f"publishing took {max(seconds):.2f} s"] * (max(seconds) > MAX_PUBLISH_SECONDS)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="run only this part")
    group = parser.add_argument_group("recording")
    group.add_argument("--rate", type=int, default=5000, help="decisions a second")
    group.add_argument("--seconds", type=int, default=60)
    group.add_argument("--steps", type=int, default=6, help="further runs, to find the highest rate")
    group.add_argument("--step-seconds", type=int, default=30)
    group = parser.add_argument_group("reading")
    group.add_argument("--decisions", type=int, default=10_000_000)
    group.add_argument("--keep", type=Path, metavar="DIR", help="fill a store here, or reuse the one here")
    group.add_argument("--cold", action="store_true", help="take the store out of the cache before each read")
    group = parser.add_argument_group("publishing")
    group.add_argument("--marks", type=int, default=50_000)
    group.add_argument("--questions", type=int, default=2000, help="stored, for the guard to try")
    group.add_argument("--publishes", type=int, default=20)
    given = parser.parse_args()
    parts, misses = given.only or PARTS, []
    with Bench(given.binary) as bench:
        os.sched_setaffinity(0, {LOAD_CORE})
        if "recording" in parts:
            misses += recording(bench, given.rate, given.seconds, given.steps, given.step_seconds)
        if "reading" in parts:
            misses += reading(bench, (given.keep or bench.folder({})).resolve(), given.decisions, given.cold)
        if "publishing" in parts:
            misses += publishing(bench, given.marks, given.questions, given.publishes)
    for miss in misses:
        print(f"MISSED: {miss}")
    raise SystemExit(bool(misses))


if __name__ == "__main__":
    main()
