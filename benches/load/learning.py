#!/usr/bin/env python3
"""Measures how many of the other errors a site's own labels remove, with and without wrong ones."""

import json
import random
import subprocess
from pathlib import Path
from typing import Any

from servers import ROOT, Bench, options
from workloads import print_table

TYPES = ["DataQuery", "AnalysisBreak", "Knowledge"]
SIZES = (25, 75, 150, 300)
SPLITS = 5
FLIPPED = 0.05

Rows = list[dict[str, Any]]


def lines(rows: Rows) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def misses(bench: Bench, model: Path | None, labels: Rows, questions: Rows) -> set[str]:
    site = bench.folder({"examples/site.jsonl": lines(labels)} if labels else {})
    table = bench.folder({"t.jsonl": lines(questions)}) / "t.jsonl"
    command: list[str | Path] = [bench.binary, "eval", table, "--json"]
    command += ["--rules", site, "--rules", ROOT / "rules"]
    environment = {"INTENTGATE_MODEL__DIR": str(model.resolve())} if model else {}
    ran = subprocess.run(command, cwd=bench.scratch, env=environment, check=True, capture_output=True)
    return {miss["question"] for miss in json.loads(ran.stdout)["misses"]}


def with_some_flipped(labels: Rows, chance: random.Random) -> Rows:
    count = round(len(labels) * FLIPPED)
    wrong = [
        row | {"expected": chance.choice([t for t in TYPES if t != row["expected"]])}
        for row in labels[:count]
    ]
    return wrong + labels[count:]


def curve(bench: Bench, model: Path | None, rows: Rows) -> list[list[str]]:
    missed_untaught = misses(bench, model, [], rows)
    table = []
    for size in SIZES:
        before = after = after_flipping = 0
        for split in range(SPLITS):
            chance = random.Random(split)
            shuffled = chance.sample(rows, len(rows))
            labels, others = shuffled[:size], shuffled[size:]
            before += sum(row["query"] in missed_untaught for row in others)
            after += len(misses(bench, model, labels, others))
            after_flipping += len(misses(bench, model, with_some_flipped(labels, chance), others))
        removed = [f"{1 - errors / before:.0%}" for errors in (after, after_flipping)]
        table.append([str(size), f"{before / SPLITS:.0f}", *removed])
    return table


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("table", type=Path, help="JSON Lines with query and expected")
    parser.add_argument("--model", type=Path, help="the encoder's folder")
    arguments = parser.parse_args()
    read = [json.loads(line) for line in arguments.table.read_text(encoding="utf-8").splitlines()]
    alone = {
        row["query"]: {key: row[key] for key in ("query", "expected")}
        for row in read
        if not row.get("previous")
    }
    with Bench(arguments.binary) as bench:
        head = ["Labels", "Other errors before", "Removed", "Removed, with 5% of labels wrong"]
        print_table(head, *curve(bench, arguments.model, list(alone.values())))
