#!/usr/bin/env python3
"""Measures how many errors on other questions a simulated LLM teacher removes, which is sometimes wrong."""

import json
import random
import subprocess
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from learning import Rows, lines
from servers import ROOT, Bench, options, wait_until
from workloads import TYPES, print_table, query_of, read_requests

WRONG = 0.08
SETTLED = 50
UNTAUGHT, ACCEPTED, SETTLED_ONLY, BOTH = WAYS = (
    "Nothing",
    "Its labels accepted, and none settled",
    f"{SETTLED} disagreements settled, and no other label",
    f"{SETTLED} disagreements settled, and the rest accepted",
)


class Teacher(BaseHTTPRequestHandler):
    """Knows each question's answer, which may be a wrong one."""

    answers: dict[str, str]

    def do_POST(self) -> None:
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        question = call["messages"][-1]["content"].partition("\n问题：")[2].strip()
        body = json.dumps({"choices": [{"message": {"content": self.answers.get(question, "?")}}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def answers_for(rows: Rows, chance: random.Random) -> dict[str, str]:
    answers = {query_of(row).strip(): str(row["expected"]) for row in rows}
    for question in chance.sample(sorted(answers), round(len(answers) * WRONG)):
        answers[question] = chance.choice([kind for kind in TYPES if kind != answers[question]])
    return answers


class Site:
    """A new site, whose editor has had the teacher label these rows."""

    def __init__(self, bench: Bench, settings: list[str], rows: Rows) -> None:
        self.bench, self.state = bench, bench.folder({})
        self.flags = [*settings, "--rules", str(ROOT / "rules")]
        password = bench.add_editor(self.state, "editor", *self.flags)
        self.server = bench.intentgate(ROOT / "rules", *settings, core=None, state=self.state)
        self.session = self.server.sign_in("editor", password)
        table = bench.folder({"t.jsonl": lines([{"request": row["request"]} for row in rows])}) / "t.jsonl"
        command: list[str | Path] = [bench.binary, "label", table, *self.flags]
        environment = bench.environment_with(self.state)
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE):
            wait_until("all are labelled", self.has_finished, 600, pause=0.2)

    def call(self, path: str, form: object = None) -> dict[str, Any]:
        return self.server.call(f"/workbench/{path}", self.session, form)

    def has_finished(self) -> bool:
        return bool((self.call("labelling")["run"] or {}).get("state") == "finished")

    def make_live(self, path: str, form: object) -> int:
        outcome = self.call(path, form)
        if outcome["verdict"] == "held":
            self.call(f"changes/{outcome['change']}/approve", {})
        return int(outcome["change"] or 0)

    def settle(self, truth: dict[str, str]) -> int:
        """Marks the queue's first disagreements rightly, and returns how many there were."""
        queue = self.call("queue")["questions"]
        disputed = [
            item for item in queue if any(one["label"] != item["type"] for one in item["suggestions"])
        ]
        marks = [{"cells": item["cells"], "expected": truth[item["question"].strip()]} for item in disputed]
        self.make_live("publish", {"marks": marks[:SETTLED]})
        return len(marks[:SETTLED])

    def errors_in(self, rows: Rows) -> int:
        table = self.bench.folder({"t.jsonl": lines(rows)}) / "t.jsonl"
        command: list[str | Path] = [self.bench.binary, "eval", table, "--json", "--offline", *self.flags]
        environment = self.bench.environment_with(self.state)
        ran = subprocess.run(command, env=environment, check=True, capture_output=True)
        return len(json.loads(ran.stdout)["misses"])


def try_each_way(site: Site, labelled: Rows, others: Rows, counts: Counter[tuple[str, str]]) -> None:
    def count(way: str) -> None:
        counts[way, "others"] += site.errors_in(others)
        counts[way, "labelled"] += site.errors_in(labelled)

    count(UNTAUGHT)
    change = site.make_live("labelling/accept", {})
    count(ACCEPTED)
    site.make_live(f"changes/{change}/revert", {})
    counts["settled", ""] += site.settle({query_of(row).strip(): row["expected"] for row in labelled})
    count(SETTLED_ONLY)
    site.make_live("labelling/accept", {})
    count(BOTH)


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("table", type=Path, help="JSON Lines with request and expected")
    parser.add_argument("--model", type=Path, help="the encoder's folder")
    parser.add_argument("--folds", type=int, default=10, help="each is left out once, as the other questions")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    alone = {
        query_of(row): {key: row[key] for key in ("request", "expected")}
        for row in read_requests(arguments.table)
        if not row.get("previous")
    }
    counts: Counter[tuple[str, str]] = Counter()
    with Bench(arguments.binary) as bench, ThreadingHTTPServer(("127.0.0.1", 0), Teacher) as teacher:
        threading.Thread(target=teacher.serve_forever, daemon=True).start()
        bench.environment |= {
            "INTENTGATE_LLM__URL": f"http://127.0.0.1:{teacher.server_port}/v1",
            "INTENTGATE_LLM__MODEL": "simulated",
            "INTENTGATE_LLM__LABELS_PER_MINUTE": "60000",
            "INTENTGATE_LOG__LEVEL": "error",
        }
        settings = bench.with_encoder(arguments.model)
        for seed in range(arguments.seed, arguments.seed + arguments.rounds):
            chance = random.Random(seed)
            rows = chance.sample(list(alone.values()), len(alone))
            Teacher.answers = answers_for(rows, chance)
            for fold in range(arguments.folds):
                labelled = [row for index, row in enumerate(rows) if index % arguments.folds != fold]
                site = Site(bench, settings, labelled)
                try_each_way(site, labelled, rows[fold :: arguments.folds], counts)
                site.server.stop()

    def removed(way: str, part: str) -> str:
        return f"{1 - counts[way, part] / counts[UNTAUGHT, part]:.0%}"

    head = ["After", "Errors on other questions", "Removed", "Removed on the labelled questions"]
    print_table(
        head,
        *(
            [way, str(counts[way, "others"]), removed(way, "others"), removed(way, "labelled")]
            for way in WAYS
        ),
    )
    runs = arguments.folds * arguments.rounds
    print(
        f"{len(labelled)} questions were labelled, and {counts['settled', ''] / runs:.0f} settled, in a run"
    )
