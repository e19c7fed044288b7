#!/usr/bin/env python3
"""Measures intentgate beside nginx + Lua on one core, and prints the tables."""

import random

from servers import HERE, LOAD_CORE, ROOT, SERVER_CORE, Bench, Server, options
from workloads import BODY, Load, conversations, interleave, print_table, ratio

UPLOAD_BYTES = 8 << 20
RATIOS = [
    ("Rate to the peer's: answering, ten rules", "answers", "peer answers", "rate"),
    ("The same for bare Pingora", "bare answers", "peer answers", "rate"),
    ("Rate to the peer's: the mix, on the shipped rules", "mix", "peer mix", "rate"),
    ("Rate to the peer's: rewriting, ten rules", "rewrites", "peer rewrites", "rate"),
    ("The same for bare Pingora, which only forwards", "bare passes", "peer rewrites", "rate"),
    ("CPU of rewriting to passing through", "rewrites", "passes", "cpu_us"),
    ("CPU of 10,000 keywords to 10", "many", "few", "cpu_us"),
    ("CPU to plain nginx's: streams", "streams", "peer streams", "cpu_us"),
    ("CPU to plain nginx's: uploads", "uploads", "peer uploads", "cpu_us"),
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
        head = ["", "Requests a second", "Range", "p99 ms", "CPU µs a request", "Peak MB", "Stored"]
        print_table(head, *map(row, loads.values()))
        ratios = [[name, ratio(loads[one], loads[other], figure)] for name, one, other, figure in RATIOS]
        print_table(["", "Median (range)"], *ratios)


def start_all(bench: Bench) -> dict[str, Load]:
    backend = bench.nginx(LOAD_CORE)
    peer = bench.nginx(SERVER_CORE, backend)
    bare = bench.bare_pingora(backend)
    ten = bench.intentgate(HERE / "ten", "--upstream", backend.url)
    two_threads = bench.intentgate(HERE / "ten", "--threads", "2", core=None)
    shipped = bench.intentgate(ROOT / "rules")
    few, many = (bench.intentgate(bench.folder(keyword_rules(count))) for count in (10, 10_000))
    one, mix, upload = [BODY], conversations(), ["x" * UPLOAD_BYTES]

    def answering(name: str, server: Server) -> Load:
        return Load(name, server, "/preprocess", one, "DataQuery")

    loads = {
        "peer answers": Load("nginx + Lua: answering, ten rules", peer, "/classify", one, "DataQuery"),
        "bare answers": answering("Bare Pingora: answering with a constant", bare),
        "answers": answering("intentgate: answering, ten rules", ten),
        "two threads": answering("intentgate: the same with 2 threads, one on wrk's core", two_threads),
        "few": answering("intentgate: answering, 10 keywords", few),
        "many": answering("intentgate: answering, 10,000 keywords", many),
        "peer mix": Load("nginx + Lua: answering the mix, ten rules", peer, "/classify", mix),
        "mix": Load("intentgate: answering the mix, shipped rules", shipped, "/preprocess", mix),
        "peer rewrites": Load("nginx + Lua: rewriting, ten rules", peer, "/peer/chat", one, "DataQuery"),
        "bare passes": Load("Bare Pingora: passing through", bare, "/plain", one, "AnalysisBreak"),
        "rewrites": Load("intentgate: rewriting, ten rules", ten, "/chat", one, "DataQuery"),
        "passes": Load("intentgate: passing the same body through", ten, "/plain", one, "AnalysisBreak"),
        "peer streams": Load("Plain nginx: a stream of 50 events", peer, "/peer/plain/events", one, "Done"),
        "streams": Load("intentgate: a stream of 50 events", ten, "/events", one, "Done"),
        "peer uploads": Load(
            "Plain nginx: an upload of 8 MiB", peer, "/peer/plain/upload", upload, "Done", 4
        ),
        "uploads": Load("intentgate: an upload of 8 MiB", ten, "/upload", upload, "Done", 4),
    }
    return loads


def row(load: Load) -> list[str]:
    digits = -2 if load.median("rate") > 5000 else 0
    rates = [round(run.rate, digits) for run in load.runs]
    # The store drops what it can't keep up with, which makes a request cheaper.
    written, dropped = load.server.finish_recording() if load.server.admin else (0, 0)
    is_decided = written > 0 and load.path in ("/preprocess", "/chat")
    return [
        load.name,
        f"{round(load.median('rate'), digits):,.0f}",
        f"{min(rates):,.0f}–{max(rates):,.0f}",
        f"{load.median('p99_ms'):.1f}",
        f"{load.median('cpu_us'):.1f}",
        f"{load.server.megabytes():.0f}",
        f"{written / (written + dropped):.0%}" if is_decided else "",
    ]


if __name__ == "__main__":
    main()
