#!/usr/bin/env python3
"""Holds a million conversations, each as large as history lets one be, and prints the memory taken."""

from servers import ROOT, Bench, options
from workloads import Load, body

CONVERSATIONS = 1_000_000
AT_A_TIME = 1000
TURNS = 4
MAX_MEGABYTES = 200

if __name__ == "__main__":
    with Bench(options(__doc__).parse_args().binary) as bench:
        server = bench.intentgate(ROOT / "rules")
        questions = [f"第{turn}季度" + "各地区的销售额是多少" * 11 for turn in range(TURNS)]
        bodies = [body(question, f"ROUND-{n}") for question in questions for n in range(AT_A_TIME)]
        load, held = Load("conversations", server, "/preprocess", bodies, "DataQuery"), 0
        while held < CONVERSATIONS:
            held += load.run(bench, seconds=10).requests // len(bodies) * AT_A_TIME
        print(f"{held:,} conversations of {TURNS} long turns: a peak of {server.megabytes():.0f} MB")
        raise SystemExit(server.megabytes() > MAX_MEGABYTES)
