#!/usr/bin/env python3
"""Puts a binary through a site's usual work. An instrumented one then writes its profile for PGO."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from servers import HERE, ROOT, Bench, Server, options, wait_until
from workloads import body, conversations, examples

CONNECTIONS = 8
# Few, since the encoder's loops would otherwise outweigh all else in the profile.
QUESTIONS_WITH_ENCODER = 200


class Backend(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    do_GET = do_POST


def post_all(server: Server, path: str, bodies: list[str]) -> None:
    address = urlsplit(server.url)
    head = f"POST {path} HTTP/1.1\r\nHost: bi\r\nContent-Type: application/json\r\n"

    def post_in_turn(share: list[str]) -> None:
        with socket.create_connection((address.hostname, address.port or 0), timeout=60) as connection:
            for text in share:
                # In one write, so that the header and the body arrive together, as they mostly do.
                connection.sendall(f"{head}Content-Length: {len(text.encode())}\r\n\r\n{text}".encode())
                reply = HTTPResponse(connection)
                reply.begin()
                reply.read()
                if not reply.getheader("X-Intentgate-Decision"):
                    raise SystemExit(f"{path} gave {reply.status}, and no decision")

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(post_in_turn, (bodies[start::CONNECTIONS] for start in range(CONNECTIONS))))


def stop(server: Server) -> None:
    """The profile is written only at a clean exit."""
    server.process.terminate()
    if server.process.wait(timeout=60):
        raise SystemExit(f"intentgate exited with {server.process.returncode}")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--encoder", type=Path, help="a folder that `model install` wrote")
    parser.add_argument("--rounds", type=int, default=5, help="of 12,000 requests")
    arguments = parser.parse_args()
    backend = ThreadingHTTPServer(("127.0.0.1", 0), Backend)
    threading.Thread(target=backend.serve_forever, daemon=True).start()
    mix = conversations()
    with Bench(arguments.binary) as bench:
        for rules in (ROOT / "rules", HERE / "ten"):
            server = bench.intentgate(rules, f"--upstream=http://127.0.0.1:{backend.server_port}", core=None)
            for number, path in enumerate(["/preprocess", "/chat"] * arguments.rounds):
                post_all(server, path, [one.replace("ROUND", str(number)) for one in mix])
            stop(server)
        # Loading a site's examples fits a model to them, as each published mark does.
        labels = {row[0]: row[1] for row in examples(with_follow_ups=False)[:5000]}
        rows = [f"{question},{kind}" for question, kind in labels.items() if question.isalnum()]
        table = "\n".join(["query,expected", *rows])
        rules = bench.folder({"1.rule": "{guess.type}", "examples/site.csv": table})
        server = bench.intentgate(rules, *bench.with_encoder(arguments.encoder), core=None)
        if arguments.encoder:
            wait_until("the encoder is ready", lambda: server.call("/status")["encoder"]["ready"], 120, 0.1)
        for number, (question, _) in enumerate(examples()[-QUESTIONS_WITH_ENCODER:]):
            server.ask("/preprocess", body(question[2:] or question, str(number)))
        stop(server)


if __name__ == "__main__":
    main()
