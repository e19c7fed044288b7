#!/usr/bin/env python3
"""Measures intentgate beside nginx + Lua on one core, and prints the tables."""

import random

from servers import HERE, LOAD_CORE, ROOT, SERVER_CORE, Bench, options
from workloads import BODY, Load, conversations, interleave, print_table, ratio


def keyword_rules(count: int) -> dict[str, str]:
    """Keywords that start as words of the question do, but of which only the last is in it."""
    chance = random.Random(0)
    words = [
        chance.choice("各退货渠道的订单数量") + chr(0x6000 + n // 100) + chr(0x7000 + n)
        for n in range(count - 1)
    ]
    rule = "@if (contains(question, list.words)) DataQuery @endif"
    return {"1.rule": rule, "lists/words.txt": "\n".join([*words, "数量"])}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seconds", type=int, default=2, help="of each run")
    arguments = parser.parse_args()
    with Bench(arguments.binary) as bench:
        backend = bench.nginx(LOAD_CORE)
        peer = bench.nginx(SERVER_CORE, backend)
        ten = bench.intentgate(HERE / "ten", "--upstream", backend.url)
        shipped = bench.intentgate(ROOT / "rules")
        few, many = (bench.intentgate(bench.folder(keyword_rules(count))) for count in (10, 10_000))
        one, mix = [BODY], conversations()
        loads = [
            peer_answers := Load("nginx + Lua: answering, ten rules", peer, "/classify", one, "DataQuery"),
            answers := Load("intentgate: answering, ten rules", ten, "/preprocess", one, "DataQuery"),
            peer_mix := Load("nginx + Lua: answering the mix, ten rules", peer, "/classify", mix),
            shipped_mix := Load("intentgate: answering the mix, shipped rules", shipped, "/preprocess", mix),
            peer_rewrites := Load("nginx + Lua: rewriting, ten rules", peer, "/peer/chat", one, "DataQuery"),
            rewrites := Load("intentgate: rewriting, ten rules", ten, "/chat", one, "DataQuery"),
            passes := Load("intentgate: passing the same body through", ten, "/plain", one, "AnalysisBreak"),
            few_words := Load("intentgate: answering, 10 keywords", few, "/preprocess", one, "DataQuery"),
            many_words := Load(
                "intentgate: answering, 10,000 keywords", many, "/preprocess", one, "DataQuery"
            ),
        ]
        interleave(bench, loads, arguments.rounds, arguments.seconds)
        print_table(
            ["", "Requests a second", "Range", "p99 ms", "CPU µs a request", "Peak MB"], *map(row, loads)
        )
        print_table(
            ["", "Ratio (range)", "Target"],
            ["Endpoint's rate to the peer's, ten rules", ratio(answers, peer_answers, "rate"), "≥ 1.3"],
            ["Shipped rules' rate to the peer's, the mix", ratio(shipped_mix, peer_mix, "rate"), "≥ 0.8"],
            ["Inline rate to the peer's, ten rules", ratio(rewrites, peer_rewrites, "rate"), "≥ 0.85"],
            ["CPU of rewriting to passing through", ratio(rewrites, passes, "cpu_us"), "≤ 1.2"],
            ["CPU of 10,000 keywords to 10", ratio(many_words, few_words, "cpu_us"), "≤ 1.3"],
        )


def row(load: Load) -> list[str]:
    rates = [round(run.rate, -2) for run in load.runs]
    return [
        load.name,
        f"{round(load.median('rate'), -2):,.0f}",
        f"{min(rates):,.0f}–{max(rates):,.0f}",
        f"{load.median('p99_ms'):.1f}",
        f"{load.median('cpu_us'):.1f}",
        f"{load.server.megabytes():.0f}",
    ]


if __name__ == "__main__":
    main()
