#!/usr/bin/env python3
"""Measures intentgate beside nginx + Lua on one core, and prints the tables."""

import random

from servers import HERE, LOAD_CORE, ROOT, SERVER_CORE, Bench, Server, options
from workloads import BODY, Load, conversations, interleave, print_table, ratio, with_range

UPLOAD_BYTES = 8 << 20
# Decisions are then only counted.
NO_RECORDING = "store.keep_days = 0\nadmin.recent_decisions = 0\nrules.max_change = 1"
RATIOS = [
    ("Rate to the peer's: answering, ten rules", "answers", "peer answers", "rate"),
    ("The same for bare Pingora", "bare answers", "peer answers", "rate"),
    ("Rate to the peer's: rewriting, ten rules", "rewrites", "peer rewrites", "rate"),
    ("The same for bare Pingora, which only forwards", "bare passes", "peer rewrites", "rate"),
    ("Rate to the peer's: the mix, on the shipped rules", "mix", "peer mix", "rate"),
    ("CPU of 10,000 keywords to 10", "many", "few", "cpu_us"),
    ("CPU to plain nginx's: streams", "streams", "peer streams", "cpu_us"),
    ("The same for bare Pingora", "bare streams", "peer streams", "cpu_us"),
    ("CPU to plain nginx's: uploads", "uploads", "peer uploads", "cpu_us"),
    ("The same for bare Pingora", "bare uploads", "peer uploads", "cpu_us"),
]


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
        loads = start_all(bench)
        interleave(bench, list(loads.values()), arguments.rounds, arguments.seconds)
        head = ["", "Requests a second", "Range", "p99 ms", "CPU µs a request", "Peak MB"]
        print_table(head, *map(row, loads.values()))
        ratios = [[name, ratio(loads[one], loads[other], figure)] for name, one, other, figure in RATIOS]
        print_table(["", "Median (range)"], *ratios, ratio_with_all_stored(loads))


def ratio_with_all_stored(loads: dict[str, Load]) -> list[str]:
    """At full load the store drops decisions, so this works out what a request costs if none is dropped."""
    each = []
    for stored, counted, peer in zip(
        *(loads[name].runs for name in ("stored", "mix", "peer logs")), strict=True
    ):
        storing_us = (stored.cpu_us - counted.cpu_us) * stored.requests / stored.recorded
        each.append(peer.cpu_us / (counted.cpu_us + storing_us))
    return ["Rate to the peer's: the mix, with every decision stored", with_range(each)]


def start_all(bench: Bench) -> dict[str, Load]:
    backend = bench.nginx(LOAD_CORE)
    peer = bench.nginx(SERVER_CORE, backend)
    bare = bench.bare_pingora(backend)
    counting = f"--config={bench.folder({'s.toml': NO_RECORDING}) / 's.toml'}"
    ten = bench.intentgate(HERE / "ten", counting, "--upstream", backend.url)
    shipped, storing = bench.intentgate(ROOT / "rules", counting), bench.intentgate(ROOT / "rules")
    few, many = (bench.intentgate(bench.folder(keyword_rules(count)), counting) for count in (10, 10_000))
    one, mix, upload = [BODY], conversations(), ["x" * UPLOAD_BYTES]

    def answering(name: str, server: Server) -> Load:
        return Load(name, server, "/preprocess", one, "DataQuery")

    loads = {
        "peer answers": Load("nginx + Lua: answering, ten rules", peer, "/classify", one, "DataQuery"),
        "bare answers": answering("Bare Pingora: answering with a constant", bare),
        "answers": answering("intentgate: answering, ten rules", ten),
        "few": answering("intentgate: answering, 10 keywords", few),
        "many": answering("intentgate: answering, 10,000 keywords", many),
        "peer mix": Load("nginx + Lua: answering the mix, ten rules", peer, "/classify", mix),
        "mix": Load("intentgate: answering the mix, shipped rules", shipped, "/preprocess", mix),
        "peer logs": Load("nginx + Lua: the mix, with its access log", peer, "/logged/classify", mix),
        "stored": Load("intentgate: the mix, storing what it can", storing, "/preprocess", mix),
        "peer rewrites": Load("nginx + Lua: rewriting, ten rules", peer, "/peer/chat", one, "DataQuery"),
        "bare passes": Load("Bare Pingora: passing through", bare, "/plain", one, "AnalysisBreak"),
        "rewrites": Load("intentgate: rewriting, ten rules", ten, "/chat", one, "DataQuery"),
        "peer streams": Load("Plain nginx: a stream of 50 events", peer, "/peer/plain/events", one, "Done"),
        "bare streams": Load("Bare Pingora: a stream of 50 events", bare, "/events", one, "Done"),
        "streams": Load("intentgate: a stream of 50 events", ten, "/events", one, "Done"),
        "peer uploads": Load(
            "Plain nginx: an upload of 8 MiB", peer, "/peer/plain/upload", upload, "Done", 4
        ),
        "bare uploads": Load("Bare Pingora: an upload of 8 MiB", bare, "/upload", upload, "Done", 4),
        "uploads": Load("intentgate: an upload of 8 MiB", ten, "/upload", upload, "Done", 4),
    }
    return loads


def row(load: Load) -> list[str]:
    digits = -2 if load.median("rate") > 5000 else 0
    rates = [round(run.rate, digits) for run in load.runs]
    return [
        load.name,
        f"{round(load.median('rate'), digits):,.0f}",
        f"{min(rates):,.0f}–{max(rates):,.0f}",
        f"{load.median('p99_ms'):.1f}",
        f"{load.median('cpu_us'):.1f}",
        f"{load.server.megabytes():.0f}",
    ]


if __name__ == "__main__":
    main()
