#!/usr/bin/env python3
"""Measures the worst that a body, a trial, large rules and reloads can do, in 1 GiB of address space."""

import http.client
import json
import random
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from scale import many_examples
from servers import DIRECT, ROOT, Bench, Server, options, wait_until
from workloads import print_table

MIB = 1 << 20
CAP = ("prlimit", f"--as={1024 * MIB}")
SHIPPED = ROOT / "rules"
RELOADS = 100


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def chat(question: str, tokens: list[Any] | None = None, session: str = "s") -> str:
    sentence = {"query": question, "tokens": tokens or []}
    return compact({"sentence": sentence, "queryType": "DataQuery", "sessionId": session})


def costly_bodies(size: int) -> dict[str, str]:
    """Bodies of nearly this many bytes."""
    room = size - 1500
    nested: list[Any] = [{}] * (room // 3)
    for _ in range(61):
        nested = [{"similarList": nested}]
    scattered = [chr(code) for code in range(0x80, 0x110000, 127) if not 0xD800 <= code < 0xE000]
    misplaced = [{"text": f"啊啊{n}", "type": "METRIC"} for n in range(min(256, room // 100))]
    return {
        "`similarList` nested 61 deep": chat("销售额", nested),
        "Empty tokens": chat("销售额", [{}] * (room // 3)),
        "Characters from all of Unicode": chat("".join((scattered * 40)[: room // 4])),
        "A character that folds to eighteen": chat("ﷺ" * (room // 3)),
        "Keywords from end to end": chat("门店1号为什么分析" * (room // 25)),
        "Tokens that must be searched for": chat("啊" * ((room - len(misplaced) * 40) // 3), misplaced),
    }


def regex_rules(count: int) -> dict[str, str]:
    rule = '@if (matches(wording, "门店{}.{{0,8}}(原因|建议)")) Knowledge @endif\n'
    return {"1.rule": "".join(rule.format(number) for number in range(count))}


def traffic_ms(server: Server) -> float:
    """The CPU time of the threads that serve traffic."""
    threads = Path(f"/proc/{server.process.pid}/task").iterdir()
    total = 0
    for thread in threads:
        try:
            if (thread / "comm").read_text() == "traffic\n":
                total += int((thread / "schedstat").read_text().split()[0])
        except (FileNotFoundError, ProcessLookupError):
            continue
    return total / 1e6


def bodies(bench: Bench) -> None:
    rows: dict[str, list[str]] = {}
    for rules in (SHIPPED, bench.folder(regex_rules(1000))):
        config = bench.folder({"s.toml": "log.decisions = 'log'"}) / "s.toml"
        server = bench.intentgate(rules, "--config", str(config), core=None, wrapper=CAP)
        for size in (16 << 10, MIB):
            for name, request in costly_bodies(size).items():
                spent = []
                for _ in range(5):
                    before = traffic_ms(server)
                    server.ask("/preprocess", request)
                    time.sleep(0.01)
                    spent.append(traffic_ms(server) - before)
                rows.setdefault(name, [name]).append(f"{max(spent):.1f}")
        rows.setdefault("peak", ["Peak MB of the process"]).extend(["", f"{server.megabytes():.0f}"])
        server.stop()
    head = ["Most ms on a traffic thread", "Shipped rules, 16 KiB", "1 MiB", "1,000 regexes, 16 KiB", "1 MiB"]
    print_table(head, *rows.values())


def seconds(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def probes(bench: Bench) -> list[list[str]]:
    server = bench.intentgate(
        bench.folder(regex_rules(1000)), "--rules", str(SHIPPED), core=None, wrapper=CAP
    )
    words = [f"{number:06}" for number in range(70_000)]
    trials = [
        compact({"query": "".join(words), "tokens.METRIC": ",".join(reversed(words))}),
        *costly_bodies(MIB).values(),
        *costly_bodies(64 << 10).values(),
    ]

    def explain(trial: str) -> None:
        with DIRECT.open(server.admin + "/explain", trial.encode(), timeout=60) as reply:
            reply.read()

    waits = []
    with ThreadPoolExecutor(4) as pool:
        running = [pool.submit(explain, trial) for trial in trials * 3]
        while not all(one.done() for one in running):
            waits.append(seconds(lambda: server.get("/healthz")))
            time.sleep(0.005)
        for one in running:
            one.result()
    server.stop()
    return [
        [
            f"Slowest of {len(waits)} `/healthz`, under four of the worst trials at once",
            f"{max(waits) * 1e3:.0f} ms",
        ]
    ]


def large_rules() -> dict[str, str]:
    chance = random.Random(0)
    keywords = ("".join(chr(chance.randrange(0x4E00, 0x9FA5)) for _ in range(4)) for _ in range(100_000))
    rule = (
        '@if (contains(question, 词{0}语, list.big) or matches(question, "第{0}[个条]")) Knowledge @endif\n'
    )
    files = {f"2-{number}.rule": rule.format(number) for number in range(1000)}
    files["lists/big.txt"] = "\n".join(keywords)
    files["1-examples.rule"] = "{example.type}"
    files["examples/all.jsonl"] = many_examples(100_000)["examples/all.jsonl"]
    return files


def fill_history(server: Server) -> None:
    def converse(first: int) -> None:
        connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=30)
        for session in range(first, 100_000, 4):
            for turn in range(4):
                connection.request(
                    "POST", "/preprocess", chat(f"第0个{turn}{'问' * 20}", session=str(session)).encode()
                )
                connection.getresponse().read()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(converse, range(4)))


def edits(bench: Bench) -> list[list[str]]:
    rules = bench.folder(large_rules())
    config = bench.folder({"s.toml": "rules.max_change = 1"}) / "s.toml"
    server = bench.intentgate(rules, "--config", str(config), core=None, wrapper=CAP)
    fill_history(server)
    server.finish_recording()

    def edit(name: str, text: str, question: str) -> float:
        request = chat(question, session="")
        if server.ask("/preprocess", request) == "AnalysisBreak":
            raise SystemExit(f"{question} has its new type before the edit")
        began = time.monotonic()
        (rules / name).write_text(text.format(question), encoding="utf-8")
        wait_until("the edit is live", lambda: server.ask("/preprocess", request) == "AnalysisBreak", 60)
        took = time.monotonic() - began
        time.sleep(3)
        return took

    rule_edits, example_edits = [], []
    for number in range(5):
        rule_edits.append(
            edit("0.rule", "@if (contains(question, {})) AnalysisBreak @endif", f"规则{number}")
        )
        example_edits.append(edit("examples/new.csv", "query,expected\n{},AnalysisBreak", f"示例{number}"))
    rows = [
        ["Large rules and full history: the peak through ten edits", f"{server.megabytes():.0f} MB"],
        ["There, the slowest rule edit to go live", f"{max(rule_edits):.2f} s"],
        ["There, the slowest example edit", f"{max(example_edits):.2f} s"],
    ]
    server.stop()
    return rows


def reloads(bench: Bench) -> list[list[str]]:
    """Each client holds one connection and one conversation, whose first turn alone says Knowledge."""
    rules = bench.folder({"1.rule": "@if (question = first) Knowledge @endif {current_result0}"})
    # Each backend answers with the type that it was sent.
    echo = bench.folder({"1.rule": "{queryType}", "s.toml": "preprocess.path = '/chat'"})
    backends = [bench.intentgate(echo, "--config", str(echo / "s.toml"), core=None) for _ in range(2)]
    config = bench.folder({}) / "s.toml"

    def save(number: int) -> None:
        config.write_text(
            f"gateway.upstreams = '{backends[number % 2].url}'\nhistory.max_conversations = {1000 + number}\n"
            f"log.decisions = 'log{number % 3}'\nrules.require_tests = {str(number % 4 == 0).lower()}\n"
            "gateway.health_path = ''"
        )

    save(0)
    server = bench.intentgate(rules, "--config", str(config), core=None, wrapper=CAP)
    is_done = threading.Event()

    def client(number: int) -> tuple[int, int]:
        connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=10)
        sent = wrong = 0
        deadline = time.monotonic() + 600
        while not is_done.is_set() and time.monotonic() < deadline:
            request = chat(str(sent) if sent else "first", session=str(number))
            connection.request("POST", ["/chat", "/preprocess"][number % 2], request)
            reply = connection.getresponse()
            wrong += b"Knowledge" not in reply.read() or reply.will_close
            sent += 1
        return sent, wrong

    with ThreadPoolExecutor(16) as pool:
        clients = [pool.submit(client, number) for number in range(16)]
        try:
            delays = [seconds(partial(reload, server, save, n)) for n in range(1, RELOADS + 1)]
        finally:
            is_done.set()
    sent, wrong = map(sum, zip(*(one.result() for one in clients), strict=True))
    shutil.rmtree(config.parent)
    return [
        [f"Requests on 16 connections through {RELOADS} settings reloads", f"{sent:,}"],
        ["Of those: failed, answered wrongly or disconnected", str(wrong)],
        ["Saved settings to live: median; slowest", f"{median(delays):.2f} s; {max(delays):.2f} s"],
    ]


def reload(server: Server, save: Callable[[int], None], number: int) -> None:
    save(number)
    accepted = f'settings_reloads_total{{result="accepted"}} {number}\n'
    wait_until("the settings are live", lambda: accepted in server.get("/metrics"))


if __name__ == "__main__":
    with Bench(options(__doc__).parse_args().binary) as bench:
        bodies(bench)
        print_table(["", ""], *probes(bench), *edits(bench), *reloads(bench))
