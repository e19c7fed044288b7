#!/usr/bin/env python3
"""Mixed traffic from 256 connections, while two editors publish and undo, an operator saves and rolls back,
the settings change, the process is handed over or killed again and again, and a backend dies and comes back.

Every request comes as DataQuery, and every good revision gives it one of the other two types. Only a rule
that is held or refused, or a mix of two revisions' files, writes DataQuery.

The seed fixes what each party does, and when the kills are due. How they interleave is up to the machine.
"""

import asyncio
import itertools
import json
import random
import sys
import time
from argparse import Namespace
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from servers import HERE, Bench, Server, free_port, is_listening, options, read_store, wait_until
from soak_backend import DOWNLOAD, EVENTS, checksum, chunk, read_body, read_head
from soak_changes import DEEDS, EDITORS, Changes
from soak_site import COMMON, ROUTED, SPECIAL, TURNING, USUAL, Site, passes, request, settings_text, spelled
from workloads import print_table

# A kill takes the decisions that are still queued for the store, which may be this old.
QUEUED_SECONDS = 2
# For all to end in, after the time is up.
GRACE_SECONDS = 300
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


@dataclass
class Soak:
    site: Site
    changes: Changes
    end: float
    ids: "itertools.count[int]" = field(default_factory=itertools.count)
    answers: Counter[str] = field(default_factory=Counter)
    wrong: Counter[str] = field(default_factory=Counter)
    # For each failure but a kill's: when its request began and ended, and the backend that its client was on.
    failures: list[tuple[float, float, str]] = field(default_factory=list)
    cut_off: int = 0
    last_answered: dict[str, float] = field(default_factory=dict)
    samples: list[tuple[float, int]] = field(default_factory=list)
    # Held while one process takes another's place.
    replacing: asyncio.Lock = field(default_factory=asyncio.Lock)
    settings_reloads: int = 0
    exit_codes: list[int] = field(default_factory=list)

    async def exchange(self, streams: Streams, chance: random.Random) -> dict[str, str]:
        """Makes one request, checks the answer, and returns its headers."""
        (reader, writer), number = streams, next(self.ids)
        [(path, padding, chunked, _)] = chance.choices(TRAFFIC, [share for *_, share in TRAFFIC])
        is_turning = number % 100 == 99
        if padding is None:
            writer.write(f"GET {path} HTTP/1.1\r\nHost: soak\r\n\r\n".encode())
        else:
            question = f"{TURNING * is_turning}{COMMON}{spelled(number)}"
            sent = request(question, f"s{number % 5000}").encode() + b" " * padding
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
        if path not in due:
            self.site.decided.append(time.monotonic())
        if got in due.get(path, [kind.encode() for kind in (ROUTED if is_turning else [USUAL])]):
            self.answers[got.decode() if is_turning and path not in due else path] += 1
        else:
            self.wrong[f"{path} gave {got[:40]!r}"] += 1
        return headers

    async def client(self, number: int, chance: random.Random) -> None:
        # Each has an address of its own, since that is what picks a backend.
        address, backend, site = (f"127.0.{1 + number // 200}.{1 + number % 200}", 0), "", self.site
        while time.monotonic() < self.end:
            await site.is_up.wait()
            began, kills, streams = time.monotonic(), len(site.kills), None
            try:
                port = site.server.url.rpartition(":")[2]
                streams = await asyncio.open_connection("127.0.0.1", port, local_addr=address)
                while (began := time.monotonic()) < self.end and len(site.kills) == kills:
                    headers = await asyncio.wait_for(self.exchange(streams, chance), 30)
                    if answered_by := headers.get("x-backend"):
                        backend, self.last_answered[answered_by] = answered_by, began
                    if headers.get("connection") == "close":
                        break
            except (OSError, EOFError):
                if len(site.kills) > kills:
                    self.cut_off += 1
                else:
                    self.failures.append((began, time.monotonic(), backend))
            if streams:
                streams[1].close()

    async def sample(self) -> None:
        while time.monotonic() < self.end:
            # The process may just have ended.
            with suppress(OSError, IndexError):
                self.samples.append((self.site.server.megabytes("VmRSS"), self.site.server.descriptors()))
            await asyncio.sleep(0.5)

    async def hand_over(self, moments: list[float]) -> None:
        """Each follows a change of the settings."""
        site = self.site

        def reload(server: Server, number: int) -> None:
            series = 'settings_reloads_total{result="accepted"}'
            before = server.counts(series)
            site.settings.write_text(settings_text(number))
            wait_until("the settings are live", lambda: server.counts(series) > before, pause=0.1)

        for number, moment in enumerate(moments, 1):
            await asyncio.sleep(moment - time.monotonic())
            async with self.replacing:
                await asyncio.to_thread(reload, site.server, number)
                self.settings_reloads += 1
                site.hand_over_phase += 1
                old, site.server = site.server, await asyncio.to_thread(site.start, "--take-over")
                self.exit_codes.append(await asyncio.to_thread(old.process.wait, 60))
                site.hand_over_phase += 1
                await self.check_sessions()

    async def kill(self, moments: list[float]) -> None:
        for moment in moments:
            await asyncio.sleep(moment - time.monotonic())
            async with self.replacing:
                await self.site.kill_and_restart()
                await self.check_sessions()

    async def check_sessions(self) -> None:
        """The editors' sign-ins, and a conversation whose first turn alone has its type."""
        await self.changes.check_sessions()
        self.site.expect(await self.site.ask("again", "kept") == SPECIAL, "a conversation was forgotten")


def start_backend(bench: Bench, port: int) -> Server:
    return bench.start([sys.executable, HERE / "soak_backend.py", str(port), f"journal-{port}"])


async def interrupt_backend(bench: Bench, backend: Server, port: int, seconds: int) -> tuple[float, float]:
    """Returns when it was killed, and when it was surely dead."""
    await asyncio.sleep(seconds * 0.4)
    killed = time.monotonic()
    backend.stop()
    dead = time.monotonic()
    await asyncio.sleep(seconds * 0.2)
    start_backend(bench, port)
    return killed, dead


async def count_unstored(site: Site, session: str) -> int:
    """How many answered questions the report lacks, and checks that the kills explain them."""
    await site.reach(Server.finish_recording)
    stored = (await site.call("/workbench/report", session))["total"]["questions"]
    # An answer that was sent before a kill can be read just after it.
    at_risk = sum(any(-0.1 < kill - one < QUEUED_SECONDS for kill in site.kills) for one in site.decided)
    missing = max(0, len(site.decided) - int(stored))
    site.expect(missing <= at_risk, f"{missing} questions weren't stored, and the kills explain {at_risk}")
    return missing


async def run(bench: Bench, given: Namespace) -> bool:
    def chance(party: object) -> random.Random:
        return random.Random(f"{given.seed} {party}")

    ports = [free_port(), free_port()]
    victim, _ = (start_backend(bench, port) for port in ports)
    wait_until("the backends listen", lambda: all(map(is_listening, ports)))
    site = Site(bench, [f"http://127.0.0.1:{port}" for port in ports])
    changes = Changes(site)
    await site.ask("gate", "kept")
    await site.ask_first_questions()
    await site.reach(Server.finish_recording)

    began, seconds = time.monotonic(), given.seconds
    soak = Soak(site, changes, began + seconds)
    hand_overs = [began + seconds * (n + 1) / (given.hand_overs + 1) for n in range(given.hand_overs)]
    kills = sorted(began + seconds * chance(f"kill {n}").uniform(0.02, 0.98) for n in range(given.kills))
    outage = asyncio.create_task(interrupt_backend(bench, victim, ports[0], seconds))
    parties = asyncio.gather(
        soak.sample(),
        soak.hand_over(hand_overs),
        soak.kill(kills),
        changes.operate(chance("operator"), soak.end),
        *(changes.edit(name, chance(name), soak.end) for name in EDITORS),
        *(soak.client(number, chance(number)) for number in range(given.connections)),
    )
    await asyncio.wait_for(parties, seconds + GRACE_SECONDS)
    killed, dead = await outage

    # The server takes up a command's change by itself, soon after.
    await asyncio.sleep(2)
    history = await changes.check()
    unstored = await count_unstored(site, changes.sessions[EDITORS[0]])
    site.server.process.terminate()
    site.expect(site.server.process.wait(60) == 0, "the last process didn't stop cleanly")
    site.check_files()
    integrity = "; ".join(read_store(site.state, "PRAGMA integrity_check"))

    in_flight = sum(began < dead and end > killed and on == str(ports[0]) for began, end, on in soak.failures)
    posts = Counter(id for port in ports for id in (bench.scratch / f"journal-{port}").read_text().split())
    saves = [change for change in history.values() if change["origin"] == "disk"]
    live_saves = sum(change["state"] == "live" for change in saves)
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
        [f"Seed {given.seed}", ""],
        ["Requests answered", f"{soak.answers.total():,}"],
        ["Saves that went live; that didn't", f"{live_saves}; {len(saves) - live_saves}"],
        *([deed, str(changes.done[deed])] for deed in DEEDS),
        ["Changes in the history; acknowledged and checked", f"{len(history)}; {len(changes.promised)}"],
        ["Settings reloads", str(soak.settings_reloads)],
        ["Hand-overs after which the old process exited with 0", str(soak.exit_codes.count(0))],
        ["Kills", str(len(site.kills))],
        ["Requests in flight at a kill; editors' calls", f"{soak.cut_off:,}; {changes.interrupted}"],
        ["Answered questions that aren't in the store", f"{unstored:,}"],
        ["Failures in flight on the killed backend", str(in_flight)],
        *([name, str(count)] for name, count in faults.items()),
        ["Faults in changes, sessions and files", str(site.faults.total())],
        ["The store's integrity", integrity],
        ["Most MB resident, in each fifth of the time", ", ".join(f"{size:.0f}" for size in megabytes)],
        ["Most descriptors, likewise", ", ".join(map(str, descriptors))],
    )
    undone = [deed for deed in DEEDS if not changes.done[deed]]
    checks = {
        f"there were faults {dict(soak.wrong)}": not any(faults.values()),
        **{f"{fault} (×{count})": False for fault, count in site.faults.items()},
        "the store is damaged": integrity == "ok",
        "a hand-over failed": soak.exit_codes == [0] * given.hand_overs,
        "the saves changed no answer": all(soak.answers[kind] > 0 for kind in ROUTED),
        f"the run had none of {undone}": not undone,
        "the killed backend never served again": soak.last_answered.get(str(ports[0]), 0) > dead,
        "memory or descriptors grew": all(
            peaks[4] <= 1.1 * max(peaks[:4]) for peaks in (megabytes, descriptors)
        ),
    }
    return passes(checks)


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--connections", type=int, default=256)
    parser.add_argument("--hand-overs", type=int, default=20)
    parser.add_argument("--kills", type=int, default=20)
    arguments = parser.parse_args()
    with Bench(arguments.binary) as bench:
        raise SystemExit(not asyncio.run(run(bench, arguments)))
