#!/usr/bin/env python3
"""Mixed traffic from 256 connections, while the rules and the settings change, the process is
handed over again and again, and a backend is killed and comes back.

Every request comes as DataQuery, and every good revision gives it one of the other two types. A
revision is two files, and only a mix of two revisions or a broken one writes DataQuery.
"""

import asyncio
import itertools
import json
import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from servers import HERE, Bench, Server, free_port, is_listening, options, wait_until
from soak_backend import DOWNLOAD, EVENTS, checksum, chunk, read_body, read_head
from workloads import body, print_table

CONNECTIONS = 256
HAND_OVERS = 20
ROUTED = ["AnalysisBreak", "Knowledge"]
GATE = "query,expected\ngate,Knowledge\n"
# A path, the bytes of padding in the body or None for a GET, whether it is chunked, and its share.
TRAFFIC = [
    ("/preprocess", 0, False, 30),
    ("/chat", 0, False, 40),
    ("/chat", 0, True, 10),
    ("/chat", 100_000, False, 4),
    ("/chat", 100_000, True, 2),
    ("/upload", 300_000, True, 2),
    ("/download", None, False, 4),
    ("/events", None, False, 8),
]
Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def revision(number: int) -> dict[str, str]:
    """One in five is broken: by its syntax, by being empty, or by failing the test."""
    rule = f"""@if (question = gate) Knowledge
        @elseif (list.revision = {number}) {ROUTED[number % 2]}
        @else DataQuery @endif"""
    if number % 5 == 4:
        rule = ["DataQuery @endif", "", "DataQuery"][number // 5 % 3]
    return {"lists/revision.txt": str(number), "1.rule": rule}


@dataclass
class Soak:
    server: Server
    end: float
    ids: "itertools.count[int]" = field(default_factory=itertools.count)
    answers: Counter[str] = field(default_factory=Counter)
    wrong: Counter[str] = field(default_factory=Counter)
    # For each failure: when its request began and ended, and the backend that its client was on.
    failures: list[tuple[float, float, str]] = field(default_factory=list)
    last_answered: dict[str, float] = field(default_factory=dict)
    samples: list[tuple[float, int]] = field(default_factory=list)

    # What each process had counted when it was replaced, by the start of the metric's line.
    counted: Counter[str] = field(default_factory=Counter)
    exit_codes: list[int] = field(default_factory=list)

    async def exchange(self, streams: Streams, chance: random.Random) -> dict[str, str]:
        """Makes one request, checks the answer, and returns its headers."""
        (reader, writer), number = streams, next(self.ids)
        [(path, padding, chunked, _)] = chance.choices(TRAFFIC, [share for *_, share in TRAFFIC])
        if padding is None:
            writer.write(f"GET {path} HTTP/1.1\r\nHost: soak\r\n\r\n".encode())
        else:
            text = body(f"问题{number}", f"s{number % 5000}").replace("AnalysisBreak", "DataQuery")
            sent = text.encode() + b" " * padding
            framing = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {len(sent)}"
            head = f"POST {path} HTTP/1.1\r\nHost: soak\r\nX-Id: {number}\r\nX-Checksum: {checksum(sent)}\r\n"
            payload = chunk(sent[:500]) + chunk(sent[500:]) + chunk(b"") if chunked else sent
            writer.write(f"{head}{framing}\r\n\r\n".encode() + payload)
        (_, status, *_), headers = await read_head(reader)
        got = await read_body(reader, headers)
        if status != "200":
            raise ConnectionError(status)
        got = json.loads(got)["data"].encode() if path == "/preprocess" else got
        due = {"/download": [DOWNLOAD], "/events": [b"".join(EVENTS)], "/upload": [b"DataQuery"]}
        if got in due.get(path, [kind.encode() for kind in ROUTED]):
            self.answers[path if path in due else got.decode()] += 1
        else:
            self.wrong[f"{path} gave {got[:40]!r}"] += 1
        return headers

    async def client(self, number: int) -> None:
        # Each has an address of its own, since that is what picks a backend.
        address, port = (f"127.0.{1 + number // 200}.{1 + number % 200}", 0), self.server.url.split(":")[2]
        chance, backend = random.Random(number), ""
        while (began := time.monotonic()) < self.end:
            streams = await asyncio.open_connection("127.0.0.1", port, local_addr=address)
            try:
                while (began := time.monotonic()) < self.end:
                    headers = await asyncio.wait_for(self.exchange(streams, chance), 30)
                    if answered_by := headers.get("x-backend"):
                        backend, self.last_answered[answered_by] = answered_by, began
                    if headers.get("connection") == "close":
                        break
            except (OSError, EOFError):
                self.failures.append((began, time.monotonic(), backend))
            streams[1].close()

    async def edit(self, rules: Path) -> None:
        for number in itertools.takewhile(lambda _: time.monotonic() < self.end, itertools.count(1)):
            for name, text in revision(number).items():
                (rules / name).write_text(text)
            self.samples.append((self.server.megabytes("VmRSS"), self.server.descriptors()))
            await asyncio.sleep(0.5 - time.monotonic() % 0.5)

    async def hand_over(self, settings: Path, start: Callable[[], Server]) -> None:
        """Each process also gets a change of its settings."""
        period = (self.end - time.monotonic()) / (HAND_OVERS + 1)
        for number in range(HAND_OVERS):
            due = time.monotonic() + period
            settings.write_text(settings_text(number + 1))
            await asyncio.sleep(period / 2)
            await asyncio.to_thread(self.count)
            old, self.server = self.server, await asyncio.to_thread(start)
            self.exit_codes.append(await asyncio.to_thread(old.process.wait, 60))
            await asyncio.sleep(due - time.monotonic())

    def count(self) -> None:
        for line in self.server.get("/metrics").splitlines():
            series, _, value = line.rpartition(" ")
            if "reloads_total" in series:
                self.counted[series.removeprefix("intentgate_")] += int(value)


def settings_text(number: int) -> str:
    return f"state.dir = 'state'\nlog.access = 'access.log'\ngateway.idle_timeout_ms = {15_000 + number}"


def start_backend(bench: Bench, port: int) -> Server:
    return bench.start([sys.executable, HERE / "soak_backend.py", str(port), f"journal-{port}"])


async def run(bench: Bench, seconds: int) -> bool:
    ports = [free_port(), free_port()]
    victim, _ = (start_backend(bench, port) for port in ports)
    wait_until("the backends listen", lambda: all(map(is_listening, ports)))
    rules = bench.folder(revision(0) | {"tests/gate.csv": GATE})
    upstreams = [f"--upstream=http://127.0.0.1:{port}" for port in ports]
    settings = bench.folder({"s.toml": settings_text(0)}) / "s.toml"

    def start() -> Server:
        flags = [*upstreams, f"--config={settings}", "--take-over"]
        return bench.intentgate(rules, *flags, core=None, quiet=True)

    soak = Soak(start(), time.monotonic() + seconds)
    changes = [soak.edit(rules), soak.hand_over(settings, start)]
    traffic = asyncio.gather(*changes, *map(soak.client, range(CONNECTIONS)))

    await asyncio.sleep(seconds * 0.4)
    killed = time.monotonic()
    victim.stop()
    dead = time.monotonic()
    await asyncio.sleep(seconds * 0.2)
    start_backend(bench, ports[0])
    await traffic

    in_flight = sum(began < dead and end > killed and on == str(ports[0]) for began, end, on in soak.failures)
    posts = Counter(id for port in ports for id in (bench.scratch / f"journal-{port}").read_text().split())
    soak.count()
    reloads = [soak.counted[f'reloads_total{{result="{how}"}}'] for how in ("accepted", "refused")]
    settings_reloads = soak.counted['settings_reloads_total{result="accepted"}']
    fifth = len(soak.samples) // 5
    megabytes, descriptors = (
        [max(series[n * fifth : (n + 1) * fifth]) for n in range(5)]
        for series in zip(*soak.samples, strict=True)
    )
    faults = {
        "Wrong answers or corrupt bodies": soak.wrong.total(),
        "POSTs delivered twice": posts.total() - len(posts),
        "Other failures": len(soak.failures) - in_flight,
    }
    print_table(
        ["", ""],
        ["Requests answered", f"{soak.answers.total():,}"],
        ["Edits accepted; refused", f"{reloads[0]}; {reloads[1]}"],
        ["Settings reloads", str(settings_reloads)],
        ["Hand-overs after which the old process exited with 0", str(soak.exit_codes.count(0))],
        ["Failures in flight on the killed backend", str(in_flight)],
        *([name, str(count)] for name, count in faults.items()),
        ["Most MB resident, in each fifth of the time", ", ".join(f"{size:.0f}" for size in megabytes)],
        ["Most descriptors, likewise", ", ".join(map(str, descriptors))],
    )
    checks = {
        f"there were faults {dict(soak.wrong)}": not any(faults.values()),
        "a hand-over failed": soak.exit_codes == [0] * HAND_OVERS,
        "a settings reload failed": settings_reloads >= HAND_OVERS,
        "the edits changed no answer": all(soak.answers[kind] > 0 for kind in ROUTED),
        "the killed backend never served again": soak.last_answered[str(ports[0])] > dead,
        "memory or descriptors grew": all(
            peaks[4] <= 1.1 * max(peaks[:4]) for peaks in (megabytes, descriptors)
        ),
    }
    for failure in (failure for failure, holds in checks.items() if not holds):
        print(f"FAILED: {failure}")
    return all(checks.values())


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--seconds", type=int, default=300)
    arguments = parser.parse_args()
    with Bench(arguments.binary) as bench:
        raise SystemExit(not asyncio.run(run(bench, arguments.seconds)))
