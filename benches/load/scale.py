#!/usr/bin/env python3
"""Measures how time and memory grow with each input, and how long starts and edits take."""

import json
import shutil
import time
from pathlib import Path
from statistics import median

from servers import ROOT, Bench, Server, options, wait_until
from workloads import BODY, Load, body, examples, interleave, print_table

SHIPPED = ROOT / "rules"
REPEATS = 5
IDLE_SECONDS = 30
# Unlike each other, so that an example for one doesn't turn the next.
QUESTIONS = ["各门店上月销售额", "列出库存前十名", "今年入职了几个人", "按周统计订单量", "昨天谁回款最多"]


def many_rules(count: int) -> dict[str, str]:
    rule = '@if (contains(question, 词{0}语) or matches(question, "第{0}[个条]")) Knowledge @endif\n'
    return {"1.rule": "".join(rule.format(number) for number in range(count)) + "DataQuery"}


def many_examples(count: int) -> dict[str, str]:
    """Each is half of one shipped example and half of another, so that no two are alike."""
    rows = examples()
    lines = []
    for number in range(count):
        (first, label), (second, _) = rows[number % len(rows)], rows[number * 7 // len(rows) + number % 97]
        question = f"{first[: len(first) // 2]}{second[len(second) // 2 :]}{number}"
        lines.append(json.dumps({"query": question, "expected": label}, ensure_ascii=False))
    return {"1.rule": "{guess.type}", "examples/all.jsonl": "\n".join(lines)}


def start(bench: Bench, rules: Path) -> tuple[Server, float]:
    """A server, and the median time that one takes to be ready. All but the first find a store."""
    seconds, state = [], bench.folder({})
    for number in range(REPEATS):
        began = time.monotonic()
        server = bench.intentgate(rules, state=state)
        server.get("/readyz")
        seconds.append(time.monotonic() - began)
        if number < REPEATS - 1:
            server.stop()
    return server, median(seconds)


def growth(bench: Bench) -> None:
    question = "今年各地区的销售额和利润"
    # Each request starts a conversation, or the shipped rules would take it for a user who insists.
    cases = [
        *((f"A body of {n} tokens", SHIPPED, body(question, "ROUND", n)) for n in (100, 1000)),
        *(
            (f"A question of {n * len(question):,} characters", SHIPPED, body(question * n, "ROUND"))
            for n in (100, 1000)
        ),
        *((f"{n:,} rules", bench.folder(many_rules(n)), BODY) for n in (100, 1000)),
        *((f"{n:,} examples", bench.folder(many_examples(n)), BODY) for n in (5000, 50_000)),
    ]
    loads, starts = [], []
    for name, rules, request in cases:
        server, seconds = start(bench, rules)
        loads.append(Load(name, server, "/preprocess", [request]))
        starts.append(seconds)
    interleave(bench, loads, rounds=3, seconds=1)
    rows = [
        [load.name, f"{seconds:.2f}", f"{load.median('cpu_us'):.0f}", f"{load.server.megabytes():.0f}"]
        for load, seconds in zip(loads, starts, strict=True)
    ]
    print_table(["", "Start, s", "CPU µs a request", "Peak MB"], *rows)


def save_to_live(server: Server, file: Path, text: str) -> float:
    seconds = []
    for question in QUESTIONS:
        request = body(question, session="", tokens=0)
        if server.ask("/preprocess", request) == "Knowledge":
            raise SystemExit("the edit would prove nothing")
        began = time.monotonic()
        file.write_text(text.format(question), encoding="utf-8")
        while server.ask("/preprocess", request) != "Knowledge" and time.monotonic() < began + 30:
            time.sleep(0.01)
        seconds.append(time.monotonic() - began)
    file.unlink()
    return median(seconds)


def delays(bench: Bench) -> None:
    rules = shutil.copytree(SHIPPED, bench.scratch / "rules")
    (rules / "examples").mkdir(exist_ok=True)
    server, ready = start(bench, rules)
    rule = save_to_live(server, rules / "01.rule", "@if (question = {}) Knowledge @endif")
    example = save_to_live(server, rules / "examples/02.csv", "query,expected\n{},Knowledge")
    # Removing that example is an edit too.
    time.sleep(2)
    before = server.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    idle = (server.cpu_seconds() - before) / IDLE_SECONDS
    began = time.monotonic()
    server.process.terminate()
    wait_until("it has stopped", lambda: server.process.poll() is not None)
    print_table(
        ["With the shipped rules", ""],
        ["Start to ready", f"{ready:.2f} s"],
        ["A saved rule to live", f"{rule:.2f} s"],
        ["A saved example to live", f"{example:.2f} s"],
        ["An idle stop", f"{time.monotonic() - began:.2f} s"],
        ["CPU when idle", f"{idle:.2%}"],
    )


if __name__ == "__main__":
    with Bench(options(__doc__).parse_args().binary) as bench:
        growth(bench)
        delays(bench)
