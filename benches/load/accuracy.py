#!/usr/bin/env python3
"""Routes a table of whole requests through the endpoint and inline, with each of the three picks."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from statistics import mean
from typing import Any

from servers import LOAD_CORE, ROOT, Bench, Server, options
from workloads import TYPES, print_table, query_of, read_requests

# The shipped rules give each of these its type, so they can stand for a row's turn before.
OPENINGS = {"DataQuery": "今年销售额是多少", "AnalysisBreak": "为什么利润下降", "Knowledge": "毛利率计算公式"}
SESSIONS = count()


@dataclass
class Routed:
    row: dict[str, Any]
    picked: str
    got: str

    @property
    def expected(self) -> str:
        return str(self.row["expected"])

    @property
    def is_chinese(self) -> bool:
        return any("一" <= character <= "鿿" for character in query_of(self.row))


def route(server: Server, path: str, row: dict[str, Any], picked: str) -> Routed:
    session = {"sessionId": str(next(SESSIONS)), "queryType": picked}

    def ask(request: dict[str, Any]) -> str:
        return server.ask(path, json.dumps(request | session, ensure_ascii=False, separators=(",", ":")))

    previous = row.get("previous")
    if previous and ask({"sentence": {"query": OPENINGS[previous]}}) != previous:
        raise SystemExit(f"the opening for {previous} went elsewhere with {picked} picked")
    return Routed(row, picked, ask(row["request"]))


def macro_f1(routed: list[Routed]) -> str:
    def f1(kind: str) -> float:
        right = sum(one.expected == one.got == kind for one in routed)
        return 2 * right / sum((one.expected == kind) + (one.got == kind) for one in routed)

    return f"{mean(map(f1, TYPES)):.3f} of {len(routed)}"


def share_right(routed: list[Routed]) -> str:
    return f"{mean(one.got == one.expected for one in routed):.3f} of {len(routed)}"


def figures(routed: list[Routed]) -> dict[str, str]:
    def first_turns(is_wanted: Callable[[Routed], bool], chinese: bool = True) -> list[Routed]:
        firsts = (one for one in routed if one.is_chinese == chinese and not one.row.get("previous"))
        return [one for one in firsts if is_wanted(one)]

    found = {
        f"Macro-F1 with `{kind}` picked": macro_f1([one for one in first_turns(bool) if one.picked == kind])
        for kind in TYPES
    }
    default = TYPES[0]
    return found | {
        "`DataQuery` recall": share_right(first_turns(lambda one: one.picked == one.expected == default)),
        "Right picks of the other two that stand": share_right(
            first_turns(lambda one: default != one.picked == one.expected)
        ),
        "Wrong picks of those that are mended": share_right(
            first_turns(lambda one: default != one.picked != one.expected)
        ),
        "Follow-ups right": share_right(
            [one for one in routed if one.row.get("previous") and one.picked == default]
        ),
        "English macro-F1": macro_f1(first_turns(lambda one: one.picked == default, chinese=False)),
    }


def measure(bench: Bench, model: Path | None, rows: list[dict[str, Any]]) -> dict[str, str]:
    backend = bench.nginx(LOAD_CORE)
    server = bench.intentgate(ROOT / "rules", "--upstream", backend.url, *bench.with_encoder(model))
    at_endpoint, inline = (
        [route(server, path, row, picked) for row in rows for picked in TYPES]
        for path in ("/preprocess", "/chat")
    )
    alike = sum(one.got == other.got for one, other in zip(at_endpoint, inline, strict=True))
    return figures(at_endpoint) | {"Routed alike inline and at the endpoint": f"{alike} of {len(inline)}"}


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("table", type=Path, help="JSON Lines with request, expected and any previous")
    parser.add_argument("model", type=Path, help="the encoder's folder")
    arguments = parser.parse_args()
    table = read_requests(arguments.table)
    with Bench(arguments.binary) as bench:
        built_in, with_encoder = (measure(bench, model, table) for model in (None, arguments.model))
    rows = [[name, figure, with_encoder[name]] for name, figure in built_in.items()]
    print_table(["", "Built in", "With the encoder"], *rows)
