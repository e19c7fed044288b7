"""A PostgreSQL on loopback with its default settings, and a link to it that can be stalled.

Run by itself, this is that link: `postgres.py PORT TARGET_PORT`. Stopping its process stalls it.
"""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from servers import Bench, Server, free_port, is_listening, pinned, wait_until

# It won't run as root.
USER = 65534 if os.getuid() == 0 else None


def program(name: str) -> str:
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    if found is None:
        raise SystemExit("this needs PostgreSQL")
    return str(found)


def url_at(port: int) -> str:
    return f"postgres://app@127.0.0.1:{port}/postgres"


class Postgres:
    def __init__(self, bench: Bench, core: int | None = None) -> None:
        self.bench, self.core, self.port = bench, core, free_port()
        self.folder = bench.enter_context(tempfile.TemporaryDirectory())
        os.chown(self.folder, USER or -1, -1)
        initdb = [
            program("initdb"),
            "data",
            "--username=app",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
        ]
        subprocess.run(initdb, cwd=self.folder, user=USER, stdout=subprocess.DEVNULL, check=True)
        self.start()
        bench.callback(self.kill)

    def start(self) -> None:
        flags = ["-D", "data", "-k", "", "-h", "127.0.0.1", "-p", str(self.port)]
        command = [*pinned(self.core), program("postgres"), *flags]
        self.process = subprocess.Popen(command, cwd=self.folder, user=USER, stderr=subprocess.DEVNULL)
        ready = [program("pg_isready"), "--quiet", "-h", "127.0.0.1", "-p", str(self.port)]
        wait_until("PostgreSQL is ready", lambda: subprocess.run(ready).returncode == 0, 120, pause=0.1)

    def kill(self) -> None:
        """It makes no checkpoint, so its next start recovers as from a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def value(self, sql: str) -> str:
        command = [program("psql"), "--no-align", "--tuples-only", url_at(self.port), "--command", sql]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    def link(self) -> Server:
        port = free_port()
        link = self.bench.start([sys.executable, __file__, str(port), str(self.port)], url_at(port))
        wait_until("the link listens", lambda: is_listening(port))
        return link


async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    writer.close()


async def relay(port: int, target: int) -> None:
    async def connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            from_target, to_target = await asyncio.open_connection("127.0.0.1", target)
            await asyncio.gather(carry(reader, to_target), carry(from_target, writer))
        writer.close()

    await (await asyncio.start_server(connection, "127.0.0.1", port)).serve_forever()


if __name__ == "__main__":
    asyncio.run(relay(int(sys.argv[1]), int(sys.argv[2])))
