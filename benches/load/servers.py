"""Starts servers on loopback, and reads what they cost from /proc."""

import argparse
import json
import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SERVER_CORE, LOAD_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
DATABASE = "intentgate.db"


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--binary", type=Path, help="measure this intentgate, and don't build one")
    return parser


def wait_until(what: str, holds: Callable[[], bool], seconds: float = 30, pause: float = 0.005) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise SystemExit(f"gave up waiting until {what}")
        time.sleep(pause)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def pinned(core: int | None) -> list[str]:
    return [] if core is None else ["taskset", "--cpu-list", str(core)]


def read_store(state: Path, sql: str) -> list[Any]:
    """The first column of each row."""
    with closing(sqlite3.connect(f"{(state / DATABASE).as_uri()}?mode=ro", uri=True, timeout=30)) as store:
        return [row[0] for row in store.execute(sql)]


class Refusal(Exception):
    """An answer with any status but 200, or a command's with any exit code but 0."""

    def __init__(self, path: str, status: int, text: str) -> None:
        super().__init__(f"{path} gave {status}: {text[:300]}")
        self.status, self.text = status, text


@dataclass
class Server:
    process: subprocess.Popen[str]
    url: str
    admin: str = ""

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmHWM") -> float:
        """Resident memory: by default the peak, or with VmRSS the present."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def ask(self, path: str, body: str) -> str:
        with DIRECT.open(self.url + path, body.encode(), timeout=10) as reply:
            return str(json.load(reply)["data"])

    def get(self, path: str) -> str:
        with DIRECT.open(self.admin + path, timeout=10) as reply:
            return str(reply.read().decode())

    def call(self, path: str, session: str = "", form: object = None) -> dict[str, Any]:
        """Calls the admin listener as the page does. With a form it is a POST."""
        headers = {"X-Intentgate-Page": "1", "Content-Type": "application/json"}
        headers |= {"X-Intentgate-Session": session} if session else {}
        data = None if form is None else json.dumps(form).encode()
        try:
            with DIRECT.open(urllib.request.Request(self.admin + path, data, headers), timeout=120) as reply:
                return dict(json.load(reply))
        except urllib.error.HTTPError as error:
            raise Refusal(path, error.code, error.read().decode()) from None

    def sign_in(self, name: str, password: str) -> str:
        return str(self.call("/workbench/sign-in", form={"name": name, "password": password})["session"])

    def counts(self, *series: str) -> list[int]:
        """For each, the sum of the metrics that start so, after `intentgate_`."""
        lines = self.get("/metrics").splitlines()
        return [
            sum(int(line.rpartition(" ")[2]) for line in lines if line.startswith(f"intentgate_{start}"))
            for start in series
        ]

    def recorded(self) -> tuple[int, int, int]:
        """How many decisions the store has written, has dropped, and has still to take."""
        results = (f'stored_decisions_total{{result="{result}"}}' for result in ("written", "dropped"))
        decided, written, dropped = self.counts("decisions_total", *results)
        return written, dropped, decided - written - dropped

    def finish_recording(self) -> tuple[int, int]:
        """Waits until none is queued, and returns how many were written and dropped."""
        wait_until("the decisions are stored", lambda: self.recorded()[2] <= 0, 120, pause=0.05)
        return self.recorded()[:2]

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


class Bench(ExitStack):
    """A scratch folder and the servers that run in it. On leaving, all of them go."""

    def __init__(self, binary: Path | None) -> None:
        super().__init__()
        if binary is None:
            targets = ["--bin", "intentgate", "--example", "bare_pingora"]
            subprocess.run(["cargo", "build", "--release", "--locked", *targets], cwd=ROOT, check=True)
        self.binary = (binary or ROOT / "target/release/intentgate").resolve()
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.environment = {
            "PATH": os.environ["PATH"] + ":/usr/sbin",
            "INTENTGATE_LOG__LEVEL": "warn",
            # An encoder that this user has installed must not be found.
            "XDG_DATA_HOME": str(self.scratch),
        }

    def folder(self, files: dict[str, str]) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        return folder

    def environment_with(self, state: Path | None) -> dict[str, str]:
        return self.environment | ({"INTENTGATE_STATE__DIR": str(state)} if state else {})

    def command(self, state: Path, *arguments: str | Path, stdin: str = "") -> str:
        """Runs one of intentgate's commands on this store, and returns all that it printed."""
        ran = subprocess.run(
            [self.binary, *arguments],
            cwd=self.scratch,
            env=self.environment_with(state),
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        if ran.returncode:
            raise Refusal(f"intentgate {arguments[0]}", ran.returncode, ran.stdout)
        return ran.stdout

    def add_editor(self, state: Path, name: str, *flags: str | Path) -> str:
        """Returns the password."""
        password = secrets.token_urlsafe()
        self.command(state, "user", "add", name, "--editor", "--password-stdin", *flags, stdin=password)
        return password

    def start(
        self, command: Sequence[str | Path], url: str = "", quiet: bool = False, state: Path | None = None
    ) -> Server:
        log, environment = subprocess.DEVNULL if quiet else None, self.environment_with(state)
        process = subprocess.Popen(
            command, cwd=self.scratch, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
        )
        server = Server(process, url)
        self.callback(server.stop)
        return server

    def intentgate(
        self,
        rules: Path,
        *flags: str,
        core: int | None = SERVER_CORE,
        quiet: bool = False,
        wrapper: Sequence[str] = (),
        state: Path | None = None,
    ) -> Server:
        """Returns once it is ready, and has printed its addresses. Without `state`, its store is new."""
        addresses = ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]
        program = [*wrapper, *pinned(core), str(self.binary)]
        command: list[str | Path] = [*program, "--rules", rules, *addresses, *flags]
        server = self.start(command, quiet=quiet, state=state or self.folder({}))
        assert server.process.stdout
        lines = [server.process.stdout.readline() for _ in range(2)]
        if not all(lines):
            raise SystemExit(f"intentgate didn't start, and exited with {server.process.wait()}")
        server.url, server.admin = (line.split()[-1] for line in lines)
        return server

    def with_encoder(self, model: Path | None) -> list[str]:
        """The flags that make intentgate use this folder, if there is one."""
        settings = self.folder({"s.toml": f"model.dir = '{model.resolve()}'" if model else ""})
        return ["--config", str(settings / "s.toml")]

    def bare_pingora(self, backend: Server) -> Server:
        """The example that was built with the binary."""
        port, program = free_port(), self.binary.parent / "examples/bare_pingora"
        addresses = [f"127.0.0.1:{port}", backend.url.removeprefix("http://")]
        server = self.start([*pinned(SERVER_CORE), program, *addresses], f"http://127.0.0.1:{port}")
        wait_until("Pingora listens", lambda: is_listening(port))
        return server

    def nginx(self, core: int, backend: Server | None = None) -> Server:
        port, folder = free_port(), self.folder({})
        shutil.copytree(HERE / "peer", folder, dirs_exist_ok=True)
        backend_port = backend.url.rpartition(":")[2] if backend else str(port)
        conf = folder / "nginx.conf"
        conf.write_text(conf.read_text().replace("OWN_PORT", str(port)).replace("BACKEND_PORT", backend_port))
        command = [*pinned(core), "nginx", "-p", f"{folder}/", "-c", str(conf), "-e", "stderr"]
        server = self.start(command, f"http://127.0.0.1:{port}")
        wait_until("nginx listens", lambda: is_listening(port))
        return server
