#!/usr/bin/env python3
"""Three replicas on one PostgreSQL, under traffic, while two editors publish and undo on any of them and an
operator's files reach each in its own time. Replicas and PostgreSQL are killed, and their links are stalled.

Every request comes as DataQuery, and only a rule that is held or refused writes that. A question that a kill
cuts off goes to the next replica, as a balancer would send it.
"""

import asyncio
import http.client
import itertools
import json
import random
import signal
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from postgres import Postgres, url_at
from servers import Bench, Refusal, Server, options
from soak_backend import read_body, read_head
from soak_changes import BAD_FILE, BAD_RULE, EDITORS, Changes
from soak_site import (
    COMMON,
    FIRST_QUESTIONS,
    FIXED,
    ROUTED,
    TURNING,
    USUAL,
    Interrupted,
    Site,
    passes,
    request,
    revision,
    spelled,
)
from workloads import print_table

T = TypeVar("T")
# For each connection, between two questions.
PAUSE_SECONDS = 0.05
RECOVERY_SECONDS = 30


@dataclass
class Replica:
    rules: Path
    state: Path
    link: Server
    server: Server = field(init=False)
    kills: int = 0
    is_up: bool = False


class Replicas(Site):
    """Each call goes to the next replica that is up."""

    def __init__(self, bench: Bench, postgres: Postgres) -> None:
        self.bench, self.postgres = bench, postgres
        self.faults, self.decided, self.hand_over_phase = Counter(), [], 0
        self.all = [Replica(bench.folder({}) / "rules", bench.folder({}), postgres.link()) for _ in range(3)]
        self.turns = itertools.cycle(self.all)
        for replica in self.all:
            self.deliver(replica, revision(0))
            self.start_replica(replica)
        self.server, self.state = self.all[0].server, bench.folder({})
        self.flags = [self.settings_for(url_at(postgres.port)), f"--rules={self.all[0].rules}"]

    def settings_for(self, url: str) -> str:
        return f"--config={self.bench.folder({'s.toml': f'store.url = {json.dumps(url)}'}) / 's.toml'}"

    def deliver(self, replica: Replica, files: dict[str, str]) -> None:
        """All at once, as the kubelet does."""
        draft = replica.rules.with_name("draft")
        draft.symlink_to(self.bench.folder(FIXED | files))
        draft.replace(replica.rules)

    def start_replica(self, replica: Replica) -> None:
        settings = self.settings_for(replica.link.url)
        replica.server = self.bench.intentgate(
            replica.rules, settings, core=None, quiet=True, state=replica.state
        )
        replica.is_up = True

    def next_replica(self) -> Replica:
        return next(replica for replica in self.turns if replica.is_up)

    async def reach(self, call: Callable[[Server], T]) -> T:
        replica = self.next_replica()
        kills = replica.kills
        try:
            return await asyncio.to_thread(call, replica.server)
        except Refusal as refusal:
            if refusal.status == 503:
                raise Interrupted from refusal
            raise
        except (OSError, http.client.HTTPException) as error:
            if replica.kills > kills:
                raise Interrupted from error
            raise

    async def command(self, *arguments: str) -> str:
        try:
            return await super().command(*arguments)
        except Refusal as refusal:
            if "the store can't be used" in refusal.text:
                raise Interrupted from refusal
            raise


class SharedChanges(Changes):
    async def expect_routed(self, word: str, due: str, began: tuple[int, int]) -> None:
        """A replica that is cut off follows later, so this is left to the end."""


@dataclass
class Soak:
    site: Replicas
    end: float
    numbers: "itertools.count[int]" = field(default_factory=itertools.count)
    counts: Counter[str] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)
    # Decisions that a replica still had queued when it was killed, or may have had.
    at_risk: int = 0
    answered_by: Counter[int] = field(default_factory=Counter)

    async def ask(self, replica: Replica, number: int) -> str:
        question = f"{TURNING * (number % 100 == 99)}{COMMON}{spelled(number)}"
        body = request(question, f"s{number % 500}").encode()
        reader, writer = await asyncio.open_connection("127.0.0.1", replica.server.url.rpartition(":")[2])
        try:
            writer.write(
                b"POST /preprocess HTTP/1.1\r\nHost: soak\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
            )
            return str(json.loads(await read_body(reader, (await read_head(reader))[1]))["data"])
        finally:
            writer.close()

    async def client(self) -> None:
        number = next(self.numbers)
        while time.monotonic() < self.end:
            replica = self.site.next_replica()
            kills, began, pid = replica.kills, time.monotonic(), replica.server.process.pid
            try:
                got = await asyncio.wait_for(self.ask(replica, number), 10)
            except (OSError, EOFError):
                self.counts["Cut off by a kill, and sent again" if replica.kills > kills else "Lost"] += 1
                continue
            self.seconds.append(time.monotonic() - began)
            self.answered_by[pid] += 1
            self.counts["Answered"] += 1
            self.counts["Wrong"] += got not in (ROUTED if number % 100 == 99 else [USUAL])
            number = next(self.numbers)
            await asyncio.sleep(PAUSE_SECONDS)

    async def operate(self, chance: random.Random) -> int:
        """Returns the number of its last revision. One save in four has a harmful file too."""
        number = 0
        while time.monotonic() < self.end:
            number += 1
            bad = {BAD_FILE: f"@# {number}\n{BAD_RULE}"} if chance.random() < 0.25 else {}
            for replica in chance.sample(self.site.all, 3):
                self.site.deliver(replica, revision(number) | bad)
                await asyncio.sleep(chance.uniform(0, 2))
        return number

    async def kill_replicas(self, chance: random.Random) -> None:
        while await self.pause(chance.uniform(5, 15)):
            replica = chance.choice(self.site.all)
            written, *_ = await asyncio.to_thread(replica.server.recorded)
            replica.is_up, replica.kills = False, replica.kills + 1
            self.site.expect(replica.server.process.poll() is None, "a replica ended by itself")
            replica.server.stop()
            await asyncio.sleep(0.2)
            self.at_risk += max(0, self.answered_by[replica.server.process.pid] - written)
            self.counts["Replicas killed"] += 1
            await asyncio.to_thread(self.site.start_replica, replica)

    async def break_store(self, chance: random.Random) -> None:
        while await self.pause(chance.uniform(5, 15)):
            if self.counts["PostgreSQL killed"] < self.counts["Links stalled"]:
                await asyncio.to_thread(self.site.postgres.kill)
                await asyncio.sleep(chance.uniform(0, 8))
                await asyncio.to_thread(self.site.postgres.start)
                self.counts["PostgreSQL killed"] += 1
                continue
            links = [replica.link.process for replica in chance.sample(self.site.all, chance.randint(1, 3))]
            for sent, seconds in [(signal.SIGSTOP, chance.uniform(1, 20)), (signal.SIGCONT, 0)]:
                for link in links:
                    link.send_signal(sent)
                await asyncio.sleep(seconds)
            self.counts["Links stalled"] += 1

    async def pause(self, seconds: float) -> bool:
        """Returns whether the soak goes on."""
        await asyncio.sleep(min(seconds, self.end - time.monotonic()))
        return time.monotonic() < self.end


def disagreements(site: Replicas) -> list[str]:
    """The alert about conversations stands for a minute after its cause."""
    statuses = [replica.server.call("/status") for replica in site.all]
    found = [alert["message"] for one in statuses for alert in one["alerts"] if alert["kind"] != "history"]
    found += [
        one["error"] or one["warning"] for one in statuses if one["error"] or "IG602" in str(one["warning"])
    ]
    return found + ["their revisions differ"] * (len({one["revision"] for one in statuses}) > 1)


async def run(bench: Bench, given: Namespace) -> bool:
    def chance(party: str) -> random.Random:
        return random.Random(f"{given.seed} {party}")

    postgres = Postgres(bench)
    site = Replicas(bench, postgres)
    changes = SharedChanges(site)
    await site.ask_first_questions()
    await asyncio.sleep(1)

    soak = Soak(site, time.monotonic() + given.seconds)
    soak.answered_by.update({replica.server.process.pid: FIRST_QUESTIONS // 3 for replica in site.all})
    operating = asyncio.create_task(soak.operate(chance("operator")))
    await asyncio.gather(
        soak.kill_replicas(chance("kills")),
        soak.break_store(chance("store")),
        *(changes.edit(name, chance(name), soak.end) for name in EDITORS),
        *(soak.client() for _ in range(given.connections)),
    )
    # A multiple of 5 is a good revision.
    last = revision((await operating // 5 + 1) * 5)
    for replica in site.all:
        site.deliver(replica, last)
    await asyncio.sleep(2)
    deadline = time.monotonic() + RECOVERY_SECONDS
    while disagreements(site) and time.monotonic() < deadline:
        await asyncio.sleep(0.5)
    site.faults.update(disagreements(site))
    dropped = sum(replica.server.finish_recording()[1] for replica in site.all)
    await asyncio.sleep(1)
    answered = soak.counts["Answered"] + FIRST_QUESTIONS
    ids = "SELECT COUNT(*), COUNT(DISTINCT line::json ->> 'id') FROM intentgate.decisions"
    stored, distinct = map(int, postgres.value(ids).split("|"))
    counted = (await site.call("/workbench/report", changes.sessions[EDITORS[0]]))["total"]["questions"]
    history = await changes.check()

    saves = Counter(change["state"] == "live" for change in history.values() if change["origin"] == "disk")
    soak.seconds.sort()
    print_table(
        [f"Seed {given.seed}", ""],
        *([name, f"{count:,}"] for name, count in sorted({"Lost": 0, **soak.counts}.items())),
        [
            "A question's ms: p99; longest",
            f"{soak.seconds[len(soak.seconds) * 99 // 100] * 1e3:.0f}; {soak.seconds[-1] * 1e3:.0f}",
        ],
        ["Saves that went live; that didn't", f"{saves[True]}; {saves[False]}"],
        *([deed, str(count)] for deed, count in sorted(changes.done.items())),
        ["Editors' calls that an outage refused or cut off", str(changes.interrupted)],
        ["Changes in the history; acknowledged and checked", f"{len(history)}; {len(changes.promised)}"],
        ["Answered and not stored; queued at the kills", f"{answered - stored:,}; {soak.at_risk:,}"],
        ["Stored twice; stored and not counted", f"{stored - distinct}; {stored - counted}"],
    )
    checks = {
        "questions were lost or wrongly routed": not soak.counts["Lost"] and not soak.counts["Wrong"],
        **{f"{fault} (×{count})": False for fault, count in site.faults.items()},
        "decisions were stored or counted twice": stored == distinct and counted <= stored,
        "decisions were lost that no kill explains": not dropped and answered - stored <= soak.at_risk,
        "the run lacked a kind of fault": all(
            soak.counts[fault] for fault in ["Replicas killed", "PostgreSQL killed", "Links stalled"]
        ),
    }
    return passes(checks)


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--connections", type=int, default=16)
    arguments = parser.parse_args()
    with Bench(arguments.binary) as bench:
        raise SystemExit(not asyncio.run(run(bench, arguments)))
