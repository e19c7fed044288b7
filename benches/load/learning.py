#!/usr/bin/env python3
"""Measures how many of the other errors a site's own labels remove, and what wrong ones do."""

import json
import random
import subprocess
from pathlib import Path
from statistics import mean
from typing import Any

from servers import ROOT, Bench, options
from workloads import TYPES, print_table, query_of, read_requests

SIZES = (75, 150, 300)
SPLITS = 5
FLIPPED = 0.08
ABSURD_MARKS = 12

Rows = list[dict[str, Any]]


def lines(rows: Rows) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def misses(bench: Bench, model: Path | None, labels: Rows, questions: Rows) -> dict[str, str]:
    """The type that each missed question got."""
    site = bench.folder({"examples/site.jsonl": lines(labels)} if labels else {})
    table = bench.folder({"t.jsonl": lines(questions)}) / "t.jsonl"
    command: list[str | Path] = [bench.binary, "eval", table, "--json"]
    command += ["--rules", site, "--rules", ROOT / "rules", *bench.with_encoder(model)]
    ran = subprocess.run(command, cwd=bench.scratch, env=bench.environment, check=True, capture_output=True)
    return {miss["question"]: miss["got"] for miss in json.loads(ran.stdout)["misses"]}


def moved_by_absurd_marks(
    bench: Bench, model: Path | None, rows: Rows, before: dict[str, str]
) -> list[float]:
    """For each split, the share of other questions that change when data questions are marked Knowledge."""
    data_questions = [row for row in rows if row["expected"] == "DataQuery"]
    shares = []
    for split in range(SPLITS):
        marked = random.Random(split).sample(data_questions, ABSURD_MARKS)
        others = [row for row in rows if row not in marked]
        after = misses(bench, model, [row | {"expected": "Knowledge"} for row in marked], others)
        shares.append(mean(before.get(text) != after.get(text) for text in map(query_of, others)))
    return shares


def with_some_flipped(labels: Rows, chance: random.Random) -> Rows:
    count = round(len(labels) * FLIPPED)
    wrong = [
        row | {"expected": chance.choice([t for t in TYPES if t != row["expected"]])}
        for row in labels[:count]
    ]
    return wrong + labels[count:]


def curve(bench: Bench, model: Path | None, rows: Rows, missed_untaught: dict[str, str]) -> list[list[str]]:
    table = []
    for size in SIZES:
        before = after = after_flipping = 0
        for split in range(SPLITS):
            chance = random.Random(split)
            shuffled = chance.sample(rows, len(rows))
            labels, others = shuffled[:size], shuffled[size:]
            before += sum(query_of(row) in missed_untaught for row in others)
            after += len(misses(bench, model, labels, others))
            after_flipping += len(misses(bench, model, with_some_flipped(labels, chance), others))
        removed = [f"{1 - errors / before:.0%}" for errors in (after, after_flipping)]
        table.append([str(size), f"{before / SPLITS:.0f}", *removed])
    return table


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("table", type=Path, help="JSON Lines with request and expected")
    parser.add_argument("--model", type=Path, help="the encoder's folder")
    arguments = parser.parse_args()
    read = read_requests(arguments.table)
    alone = {
        query_of(row): {key: row[key] for key in ("request", "expected")}
        for row in read
        if not row.get("previous")
    }
    with Bench(arguments.binary) as bench:
        rows = list(alone.values())
        missed_untaught = misses(bench, arguments.model, [], rows)
        head = ["Labels", "Other errors before", "Removed", "Removed, with 8% of labels wrong"]
        print_table(head, *curve(bench, arguments.model, rows, missed_untaught))
        moved = moved_by_absurd_marks(bench, arguments.model, rows, missed_untaught)
        print(
            f"{ABSURD_MARKS} absurd marks move {mean(moved):.1%} of the others, and at most {max(moved):.1%}"
        )
