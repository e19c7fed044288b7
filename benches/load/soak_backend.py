"""The soak's backend: `soak_backend.py PORT JOURNAL`. It notes each POST, and checks its body."""

import asyncio
import os
import re
import sys
import zlib

QUERY_TYPE = re.compile(rb'(?<="queryType":")\w+')
DOWNLOAD = bytes(range(256)) * 1024
EVENTS = [b"data: one\n\n", b"data: two\n\n", b"data: three\n\n"]


def checksum(body: bytes) -> str:
    """Of all but the one value that may change."""
    return str(zlib.crc32(QUERY_TYPE.sub(b"", body, count=1)))


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


async def read_head(reader: asyncio.StreamReader) -> tuple[list[str], dict[str, str]]:
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    return first.split(), {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}


async def read_body(reader: asyncio.StreamReader, headers: dict[str, str]) -> bytes:
    if "transfer-encoding" not in headers:
        return await reader.readexactly(int(headers.get("content-length", 0)))
    body = b""
    while size := int(await reader.readuntil(b"\r\n"), 16):
        body += (await reader.readexactly(size + 2))[:-2]
    await reader.readexactly(2)
    return body


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, port: int, journal: int) -> None:
    (method, path, _), headers = await read_head(reader)
    if method == "POST":
        # Unbuffered, so that it outlives a kill.
        os.write(journal, f"{headers['x-id']}\n".encode())
    body = await read_body(reader, headers)
    head = b"HTTP/1.1 200 OK\r\nX-Backend: %d\r\n" % port
    if path == "/events":
        writer.write(head + b"Content-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
        for event in [*EVENTS, b""]:
            await asyncio.sleep(0.02)
            writer.write(chunk(event))
    else:
        reply = DOWNLOAD if path == "/download" else b"".join(QUERY_TYPE.findall(body))
        if method == "POST" and checksum(body) != headers["x-checksum"]:
            reply = b"a corrupt body"
        writer.write(head + b"Content-Length: %d\r\n\r\n%s" % (len(reply), reply))
    await writer.drain()


async def serve(port: int, journal: int) -> None:
    async def connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                await answer(reader, writer, port, journal)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    await (await asyncio.start_server(connection, "127.0.0.1", port, backlog=1024)).serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), os.open(sys.argv[2], os.O_WRONLY | os.O_CREAT | os.O_APPEND)))
