"""The soak's two editors and its operator, and the check of what they were told against the history.

Each good publish has a word of its own, which it routes to the special type. So the history says which
words must be routed at the end, and the server can be asked for each.
"""

import asyncio
import http.client
import itertools
import json
import random
import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from servers import Refusal
from soak_site import COMMON, SPECIAL, USUAL, Interrupted, Site, revision, spelled

EDITORS = ["ann", "bo"]
BAD_FILE = "07-bad.rule"
BAD_RULE = f"@if (contains(question, {COMMON})) DataQuery @endif\n"
# Long enough for the server to have seen a save.
SAVE_SECONDS = 0.5
DEEDS = [
    "Marks published",
    "Word routes published",
    "Bad rules held on the page",
    "Broken rules refused on the page",
    "Bad rules held on disk",
    "Reverts on the page",
    "Reverts by command",
    "Rollbacks",
    "Drops on the page",
    "Drops by command",
]
Action = Callable[[], Awaitable[None]]


class Changes:
    def __init__(self, site: Site) -> None:
        self.site = site
        passwords = {name: site.bench.add_editor(site.state, name, *site.flags) for name in EDITORS}
        self.sessions = {name: site.server.sign_in(name, password) for name, password in passwords.items()}
        self.numbers, self.revisions = itertools.count(1), itertools.count(1)
        self.done: Counter[str] = Counter()
        self.interrupted = 0
        # By change: the fields that the history must show, since someone was told so.
        self.promised: dict[int, dict[str, object]] = {}
        self.never_live: set[int] = set()
        # The words of all good publishes, answered or not, and those of the live ones by change.
        self.words: list[str] = []
        self.published: dict[int, str] = {}
        self.revertible: list[int] = []
        # It rises at the start and at the end of each rollback, so it is odd during one.
        self.rollback_phase = 0

    async def work(self, deck: list[Action], chance: random.Random, end: float, pause: float) -> None:
        """Does all the actions in a random order, again and again."""
        while True:
            for action in chance.sample(deck, len(deck)):
                if time.monotonic() > end:
                    return
                try:
                    await action()
                except Interrupted:
                    self.interrupted += 1
                except (Refusal, OSError, http.client.HTTPException) as error:
                    self.site.faults[f"a change failed: {error}"] += 1
                await asyncio.sleep(chance.uniform(0, pause))

    async def edit(self, name: str, chance: random.Random, end: float) -> None:
        deck: list[Action] = [
            *[partial(self.publish_word, name, is_mark) for is_mark in (True, False)] * 4,
            *[partial(self.revert, name, chance) for name in (name, name, None)],
            partial(self.publish_bad, name, is_route=True, dropper=name),
            partial(self.publish_bad, name, is_route=False, dropper=None),
            partial(self.publish_broken, name),
        ]
        await self.work(deck, chance, end, pause=1)

    async def operate(self, chance: random.Random, end: float) -> None:
        """One person has the directory, since two who write a file at once could mix revisions."""
        deck: list[Action] = [
            *[self.save_revision] * 24,
            *[partial(self.save_bad, then) for then in ("page", "command", "rollback", "leave")],
            partial(self.roll_back, None),
            partial(self.roll_back, chance),
        ]
        await self.work(deck, chance, end, pause=0)

    async def post(self, name: str, path: str, form: object) -> dict[str, Any]:
        return await self.site.call(f"/workbench/{path}", self.sessions[name], form)

    def phases(self) -> tuple[int, int]:
        return self.rollback_phase, self.site.hand_over_phase

    async def expect_routed(self, word: str, due: str, began: tuple[int, int]) -> None:
        """A verdict of live means that it already serves, unless a rollback has come between.

        In a hand-over, the other process may answer, which takes a moment to read the change.
        """
        (phase, hand_over), got = began, await self.site.ask(word)
        if got != due and (hand_over != self.site.hand_over_phase or hand_over % 2 == 1):
            await asyncio.sleep(1)
            got = await self.site.ask(word)
        if phase == self.rollback_phase and phase % 2 == 0:
            self.site.expect(got == due, "a change was answered as live before it served")

    async def publish_word(self, name: str, is_mark: bool) -> None:
        word, phases = f"词{spelled(next(self.numbers))}", self.phases()
        self.words.append(word)
        mark = {"marks": [{"cells": {"query": word}, "expected": SPECIAL}]}
        route = {"routes": [{"words": [word], "subject": None, "type": SPECIAL}]}
        verdict = await self.post(name, "publish", mark if is_mark else route)
        if verdict["verdict"] != "live":
            self.site.faults[f"a harmless publish was {verdict['verdict']}: {verdict['reason']}"] += 1
            return
        change = verdict["change"]
        self.promise(change, state="live", origin="workbench", author=name, revision=verdict["revision"])
        self.published[change] = word
        self.revertible.append(change)
        self.done["Marks published" if is_mark else "Word routes published"] += 1
        await self.expect_routed(word, SPECIAL, phases)

    async def publish_bad(self, name: str, is_route: bool, dropper: str | None) -> None:
        route = {"routes": [{"words": [COMMON], "subject": None, "type": "DataQuery"}]}
        file = {"files": [{"name": f"bad-{next(self.numbers)}.rule", "text": BAD_RULE}]}
        verdict = await self.post(name, "publish", route if is_route else file)
        if verdict["verdict"] != "held":
            self.site.faults[f"a bad publish was {verdict['verdict']}"] += 1
            return
        self.promise(verdict["change"], origin="workbench", author=name)
        self.never_live.add(verdict["change"])
        self.done["Bad rules held on the page"] += 1
        await asyncio.sleep(SAVE_SECONDS)
        await self.drop(verdict["change"], dropper)

    async def publish_broken(self, name: str) -> None:
        draft = {"files": [{"name": f"bad-{next(self.numbers)}.rule", "text": f"{BAD_RULE}@endif"}]}
        try:
            verdict = await self.post(name, "publish", draft)
            self.site.faults[f"a broken publish was {verdict['verdict']}"] += 1
        except Refusal as refusal:
            if refusal.status != 422:
                raise
            self.promise(json.loads(refusal.text)["change"], state="refused", author=name)
            self.done["Broken rules refused on the page"] += 1

    async def drop(self, change: int, name: str | None) -> None:
        """Without a name, by command."""
        try:
            if name:
                await self.post(name, f"changes/{change}/drop", {})
            else:
                await self.site.command("drop", f"#{change}")
        except Refusal:
            # A rollback may have dropped it first, or a save replaced it.
            found = await self.site.call(f"/workbench/changes/{change}", self.sessions[EDITORS[0]])
            if found["state"] == "held":
                raise
            return
        self.promise(change, state="dropped")
        self.done["Drops on the page" if name else "Drops by command"] += 1

    async def revert(self, name: str | None, chance: random.Random) -> None:
        """Of either editor's change, however old. Without a name, by command."""
        if not self.revertible:
            return
        target, phases = self.revertible.pop(chance.randrange(len(self.revertible))), self.phases()
        if name:
            verdict = await self.post(name, f"changes/{target}/revert", {})
            outcome, change = verdict["verdict"], verdict["change"]
        else:
            outcome, change = outcome_of(await self.site.command("revert", f"#{target}"))
        if outcome == "live":
            self.promise(change, state="live", origin="revert", target=target)
            self.done["Reverts on the page" if name else "Reverts by command"] += 1
        else:
            # Only a rollback can have taken it out already.
            self.site.expect(outcome == "unchanged" and self.rollback_phase > 0, f"a revert was {outcome}")
        if name:
            await self.expect_routed(self.published[target], USUAL, phases)

    async def save_revision(self) -> None:
        self.site.save(revision(next(self.revisions)))
        await asyncio.sleep(SAVE_SECONDS)

    async def save_bad(self, then: str) -> None:
        """The file stays while later revisions are saved, unless a rollback removes it."""
        if (self.site.rules / BAD_FILE).exists():
            self.site.delete(BAD_FILE)
            await self.wait_for_bad_save(is_held=False)
        self.site.save({BAD_FILE: f"@# {next(self.numbers)}\n{BAD_RULE}"})
        for change in await self.wait_for_bad_save(is_held=True):
            self.promise(change, origin="disk")
            self.never_live.add(change)
            self.done["Bad rules held on disk"] += 1
            if then == "rollback":
                await self.roll_back(None)
            elif then != "leave":
                await self.drop(change, EDITORS[0] if then == "page" else None)

    async def wait_for_bad_save(self, is_held: bool) -> list[int]:
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            await asyncio.sleep(SAVE_SECONDS)
            held = (await self.site.call("/status", self.sessions[EDITORS[0]]))["held"]
            found = [one["id"] for one in held if any(file["name"] == BAD_FILE for file in one["files"])]
            if bool(found) == is_held:
                return found
        self.site.faults["a bad save was never held" if is_held else "a deleted save stayed held"] += 1
        return []

    async def roll_back(self, chance: random.Random | None) -> None:
        """One step, or with `chance` to one of the latest publishes."""
        latest = list(self.published)[-4:]
        target = chance.choice(latest) if chance and latest else None
        self.rollback_phase += 1
        try:
            outcome, change = outcome_of(await self.site.roll_back(*[f"#{target}"] * (target is not None)))
            await asyncio.sleep(SAVE_SECONDS)
        finally:
            self.rollback_phase += 1
        self.site.expect(outcome != "held", "a rollback was held")
        if outcome == "live" and target:
            self.promise(change, state="live", origin="restore", target=target)
        elif outcome == "live":
            self.promise(change, state="live", origin="revert")
        elif outcome == "dropped":
            self.promise(change, state="dropped")
        self.done["Rollbacks"] += 1

    def promise(self, change: int, **fields: object) -> None:
        promised = self.promised.setdefault(change, {})
        is_same = all(promised.get(name, value) == value for name, value in fields.items())
        self.site.expect(is_same, "two changes were given one number")
        promised |= fields

    async def check_sessions(self) -> None:
        for name, session in self.sessions.items():
            found = await self.site.call("/workbench/session", session)
            self.site.expect(found["user"] == name, "an editor was signed out")

    async def history(self) -> dict[int, dict[str, Any]]:
        """Oldest first. Nothing is approved here, so that is also the order of going live."""
        changes, query = list[dict[str, Any]](), ""
        while True:
            page = await self.site.call(f"/workbench/changes{query}", self.sessions[EDITORS[0]])
            changes, query = changes + page["changes"], f"?before={page['next']}"
            if page["next"] is None:
                return {change["id"]: change for change in reversed(changes)}

    async def check(self) -> dict[int, dict[str, Any]]:
        """Once all have stopped. Returns the history."""
        expect, history = self.site.expect, await self.history()
        for number, promised in self.promised.items():
            found = {name: history.get(number, {}).get(name) for name in promised}
            expect(found == promised, f"change {number} was answered as {promised}, and is {found}")

        routed: frozenset[str] = frozenset()
        routed_after: dict[int, frozenset[str]] = {}
        for number, change in history.items():
            if change["state"] != "live":
                continue
            adds_bad = any("bad" in file["name"] and file["change"] != "removed" for file in change["files"])
            expect(not adds_bad and number not in self.never_live, f"the bad change {number} went live")
            if change["origin"] == "workbench":
                routed |= {await self.word_of(number)}
            elif change["origin"] == "revert":
                routed -= {self.published.get(change["target"], "")}
            elif change["origin"] == "restore":
                routed = routed_after[change["target"]]
            routed_after[number] = routed
        for word in self.words:
            got, due = await self.site.ask(word), SPECIAL if word in routed else USUAL
            expect(got == due, f"{word} ends as {got}, and by the history it is {due}")
        await self.check_sessions()
        return history

    async def word_of(self, change: int) -> str:
        """A publish that a kill left unanswered can be live too."""
        if change not in self.published:
            found = await self.site.call(f"/workbench/changes/{change}", self.sessions[EDITORS[0]])
            items = json.dumps(found["items"], ensure_ascii=False)
            word = next((word for word in self.words if word in items), "")
            self.site.expect(bool(word), f"change {change} is live, and is no good publish")
            self.published[change] = word
        return self.published[change]


def outcome_of(printed: str) -> tuple[str, int]:
    """What a command says became of its change."""
    found = re.search(r"change #(\d+) is (live|held|dropped)", printed)
    return (found[2], int(found[1])) if found else ("unchanged", 0)
