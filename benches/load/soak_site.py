"""The soak's site: its rules, its store, and whichever process serves it now."""

import asyncio
import http.client
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from servers import Bench, Server
from workloads import body

T = TypeVar("T")
ROUTED = ["AnalysisBreak", "Knowledge"]
USUAL, SPECIAL = ROUTED
# All the traffic's questions have the first word. One in a hundred has the second too.
COMMON, TURNING = "问题", "轮换"
NUMERALS = str.maketrans("0123456789", "零一二三四五六七八九")
# The files that every revision has.
FIXED = {"05-examples.rule": "{example.type}", "tests/gate.csv": f"query,expected\ngate,{SPECIAL}\n"}
# Enough for the guard to judge by.
FIRST_QUESTIONS = 300


class Interrupted(Exception):
    """The server was killed during the call, which may or may not have had its effect."""


def spelled(number: int) -> str:
    """The guard takes questions that differ only in their digits for one wording."""
    return f"{str(number).translate(NUMERALS)}号"


def request(question: str, session: str = "") -> str:
    return body(question, session).replace("AnalysisBreak", "DataQuery")


def revision(number: int) -> dict[str, str]:
    """Each turns too few questions to be held, even as a mix of two revisions.

    One in five is broken: by its syntax, by being empty, or by failing the test.
    """
    rule = f"""@if (question = gate) {SPECIAL}
        @elseif (question = again) {{current_result0}}
        @elseif (contains(question, {TURNING}))
            @if (list.revision = {number}) {ROUTED[number % 2]} @else DataQuery @endif
        @else {USUAL} @endif"""
    if number % 5 == 4:
        rule = ["DataQuery @endif", "", "DataQuery"][number // 5 % 3]
    return {"lists/revision.txt": str(number), "10.rule": rule}


def passes(checks: dict[str, bool]) -> bool:
    """Prints each check that fails."""
    for failure in (failure for failure, holds in checks.items() if not holds):
        print(f"FAILED: {failure}")
    return all(checks.values())


def settings_text(number: int) -> str:
    return f"log.access = 'access.log'\ngateway.idle_timeout_ms = {15_000 + number}"


class Site:
    def __init__(self, bench: Bench, upstreams: list[str]) -> None:
        self.bench, self.upstreams = bench, upstreams
        self.rules, self.state = bench.folder(revision(0) | FIXED), bench.folder({})
        self.settings = bench.folder({"s.toml": settings_text(0)}) / "s.toml"
        self.flags = [f"--config={self.settings}", f"--rules={self.rules}"]
        self.faults: Counter[str] = Counter()
        self.files = self.list_files()
        self.server = self.start()
        self.is_up = asyncio.Event()
        self.is_up.set()
        self.kills: list[float] = []
        # It rises at the start and at the end of each hand-over, so it is odd during one.
        self.hand_over_phase = 0
        # When each question that the store should have was answered.
        self.decided: list[float] = []

    def start(self, *flags: str) -> Server:
        flags += (f"--config={self.settings}", *(f"--upstream={url}" for url in self.upstreams))
        return self.bench.intentgate(self.rules, *flags, core=None, quiet=True, state=self.state)

    async def kill_and_restart(self) -> None:
        self.is_up.clear()
        self.kills.append(time.monotonic())
        self.expect(self.server.process.poll() is None, "the server ended by itself")
        self.server.stop()
        self.server = await asyncio.to_thread(self.start)
        self.is_up.set()

    def expect(self, holds: bool, fault: str) -> None:
        if not holds:
            self.faults[fault] += 1

    async def reach(self, call: Callable[[Server], T]) -> T:
        await self.is_up.wait()
        kills = len(self.kills)
        try:
            return await asyncio.to_thread(call, self.server)
        except (OSError, http.client.HTTPException) as error:
            if len(self.kills) > kills:
                raise Interrupted from error
            raise

    async def call(self, path: str, session: str, form: object = None) -> dict[str, Any]:
        return await self.reach(lambda server: server.call(path, session, form))

    async def ask(self, question: str, session: str = "") -> str:
        answer = await self.reach(lambda server: server.ask("/preprocess", request(question, session)))
        self.decided.append(time.monotonic())
        return answer

    async def ask_first_questions(self) -> None:
        for number in range(FIRST_QUESTIONS):
            await self.ask(f"最初的{COMMON}{spelled(number)}")

    async def command(self, *arguments: str) -> str:
        return await asyncio.to_thread(self.bench.command, self.state, *arguments, *self.flags)

    def list_files(self) -> dict[Path, tuple[int, int, int]]:
        """With the folders, whose times show a file that came and went."""
        found = {path: path.stat() for path in [self.rules, *self.rules.rglob("*")]}
        return {path: (stat.st_ino, stat.st_size, stat.st_ctime_ns) for path, stat in found.items()}

    def check_files(self) -> None:
        self.expect(self.list_files() == self.files, "the server wrote the rules directory")

    def save(self, files: dict[str, str]) -> None:
        self.check_files()
        for name, text in files.items():
            (self.rules / name).write_text(text, encoding="utf-8")
        self.files = self.list_files()

    def delete(self, name: str) -> None:
        self.check_files()
        (self.rules / name).unlink()
        self.files = self.list_files()

    async def roll_back(self, *target: str) -> str:
        """The one command that may write the rules directory."""
        self.check_files()
        try:
            return await self.command("rollback", *target)
        finally:
            self.files = self.list_files()
