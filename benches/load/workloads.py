"""The requests that are sent, and the timing of a server under them."""

import csv
import json
import random
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from servers import HERE, LOAD_CORE, ROOT, Bench, Server, pinned

CONNECTIONS = 64
BODY = (HERE / "body.json").read_text(encoding="utf-8").strip()
TYPES = ["DataQuery", "AnalysisBreak", "Knowledge"]
FOLLOW_UPS = ["那华南呢", "换成按季度", "为什么会这样", "再详细一点", "其中哪个最高"]


def read_requests(table: Path) -> list[dict[str, Any]]:
    """The rows of a JSON Lines table of whole requests."""
    return [json.loads(line) for line in table.read_text(encoding="utf-8").splitlines()]


def query_of(row: dict[str, Any]) -> str:
    return str(row["request"]["sentence"]["query"])


def examples(with_follow_ups: bool = True) -> list[list[str]]:
    """The training examples' questions and types, in a fixed random order."""
    rows: list[list[str]] = []
    for path in sorted((ROOT / "training/examples").glob("*.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            wanted = (row for row in csv.DictReader(file) if with_follow_ups or "previous" not in row)
            rows += [[row["query"], row["expected"]] for row in wanted]
    random.Random(0).shuffle(rows)
    return rows


def body(question: str, session: str = "5e90c1a47b2", tokens: int = 4) -> str:
    """Like body.json, with tokens that are cut from this question."""
    request = json.loads(BODY)
    samples = request["sentence"]["tokens"]
    cut = []
    for number in range(tokens):
        start = min(number * 2, len(question) - 1)
        text = question[start : start + 2]
        place = {"text": text, "startIndex": start, "endIndex": start + len(text) - 1}
        cut.append(samples[number % len(samples)] | place)
    request["sentence"] |= {"query": question, "tokens": cut}
    return json.dumps(request | {"sessionId": session}, ensure_ascii=False, separators=(",", ":"))


def conversations(count: int = 1000) -> list[str]:
    """Each has a question, a follow-up and another question. None is an example word for word."""
    questions = [f"{question.rstrip('?？。.')}，谢谢" for question, _ in examples()]
    turns = [questions[:count], FOLLOW_UPS * (count // len(FOLLOW_UPS)), questions[count : 2 * count]]
    return [body(question, f"ROUND-{number}") for turn in turns for number, question in enumerate(turn)]


@dataclass
class Run:
    requests: int
    rate: float
    p99_ms: float
    cpu_us: float
    # How many decisions reached the store.
    recorded: int


@dataclass
class Load:
    """Bodies for one path of one server. Without `due`, the types due are those of a slow first pass."""

    name: str
    server: Server
    path: str
    bodies: list[str]
    due: str | None = None
    connections: int = CONNECTIONS
    runs: list[Run] = field(default_factory=list)
    lines: str = ""
    round: int = 1

    def run(self, bench: Bench, seconds: int) -> Run:
        if not self.lines:
            types = [self.due or self.server.ask(self.path, body) for body in self.bodies]
            text = "".join(f"{due}\t{body}\n" for due, body in zip(types, self.bodies, strict=True))
            self.lines = str(bench.folder({"lines": text}) / "lines")
        command = [*pinned(LOAD_CORE), "wrk", "-t1", f"-c{self.connections}", f"-d{seconds}s"]
        command += ["-s", str(HERE / "post.lua"), self.server.url + self.path, self.lines, str(self.round)]
        recorded = -self.server.finish_recording()[0] if self.server.admin else 0
        before = self.server.cpu_seconds()
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        if self.server.admin:
            # What is still queued is part of this run's cost, and would slow the next on that core.
            recorded += self.server.finish_recording()[0]
        spent = self.server.cpu_seconds() - before
        requests, micros, p99, wrong, unanswered = map(float, printed.partition("RESULT")[2].split())
        # wrk also makes one request that it never sends.
        if wrong > 0 or unanswered > self.connections + 1:
            raise SystemExit(f"{self.name}: {wrong:.0f} wrong answers, and {unanswered:.0f} missing")
        self.round += (int(requests) + self.connections) // len(self.bodies) + 2
        return Run(int(requests), requests / micros * 1e6, p99 / 1e3, spent / requests * 1e6, recorded)

    def median(self, figure: str) -> float:
        return float(median(getattr(run, figure) for run in self.runs))


def interleave(bench: Bench, loads: list[Load], rounds: int, seconds: int) -> None:
    """Warms each load up, then runs them all in a new order each round."""
    for load in loads:
        load.run(bench, 1)
    for number in range(rounds):
        for load in random.Random(number).sample(loads, len(loads)):
            load.runs.append(load.run(bench, seconds))


def ratio(first: Load, second: Load, figure: str) -> str:
    """The median and the range, over the rounds, of one load's figure to the other's."""
    each = [getattr(a, figure) / getattr(b, figure) for a, b in zip(first.runs, second.runs, strict=True)]
    return with_range(each)


def with_range(each: list[float]) -> str:
    return f"{median(each):.2f} ({min(each):.2f}–{max(each):.2f})"


def print_table(*rows: list[str]) -> None:
    head, *rest = rows
    for row in [head, ["---"] * len(head), *rest]:
        print(f"| {' | '.join(row)} |")
    print(flush=True)
