"""Starts servers on loopback, and reads what they cost from /proc."""

import argparse
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SERVER_CORE, LOAD_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--binary", type=Path, help="measure this intentgate, and don't build one")
    return parser


def wait_until(what: str, holds: Callable[[], bool], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise SystemExit(f"gave up waiting until {what}")
        time.sleep(0.005)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def pinned(core: int | None) -> list[str]:
    return [] if core is None else ["taskset", "--cpu-list", str(core)]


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

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


class Bench(ExitStack):
    """A scratch folder and the servers that run in it. On leaving, all of them go."""

    def __init__(self, binary: Path | None) -> None:
        super().__init__()
        if binary is None:
            targets = ["--bin", "intentgate", "--example", "bare_pingora"]
            subprocess.run(
                ["cargo", "build", "--profile", "dist", "--locked", *targets], cwd=ROOT, check=True
            )
        self.binary = (binary or ROOT / "target/dist/intentgate").resolve()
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

    def start(self, command: Sequence[str | Path], url: str = "", quiet: bool = False) -> Server:
        log = subprocess.DEVNULL if quiet else None
        process = subprocess.Popen(
            command, cwd=self.scratch, env=self.environment, stdout=subprocess.PIPE, stderr=log, text=True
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
    ) -> Server:
        """Returns once it has printed its addresses, which it does when it is ready."""
        addresses = ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]
        program = [*wrapper, *pinned(core), str(self.binary)]
        server = self.start([*program, "--rules", rules, *addresses, *flags], quiet=quiet)
        assert server.process.stdout
        server.url, server.admin = (server.process.stdout.readline().split()[-1] for _ in range(2))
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
