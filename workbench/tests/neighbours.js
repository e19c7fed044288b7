// The servers that stand beside intentgate in a test. Each lasts until the test ends.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

/** Gives its address. `answer` takes a request's body and the request, and gives the reply. */
export async function httpServer(t, answer) {
  const server = createServer(async (request, response) => {
    const { status = 200, type = "application/json", headers, body = "{}" } = answer(await text(request).catch(() => ""), request);
    response.writeHead(status, { "Content-Type": type, ...headers }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** An LLM that says Knowledge to everything but a question with 故障 in it, which it fails on. */
export async function mockLlm(t) {
  const calls = [];
  const url = await httpServer(t, (call) => {
    calls.push(call);
    if (call.includes("故障")) return { status: 500, body: JSON.stringify({ error: { message: "out of memory" } }) };
    return { body: JSON.stringify({ choices: [{ message: { content: "Knowledge" }, finish_reason: "stop" }] }) };
  });
  const env = { INTENTGATE_LLM__URL: `${url}/v1`, INTENTGATE_LLM__MODEL: "mock", INTENTGATE_LLM__TIMEOUT_MS: "30000" };
  return { env, calls };
}

/** A real redis-server. It can't pick a port itself, so another is tried if the one found free has been taken. */
export async function redis(t) {
  for (let tries = 0; tries < 5; tries++) {
    const port = await freePort();
    const child = spawn("redis-server", ["--bind", "127.0.0.1", "--port", port, "--save", ""], { cwd: tmpdir() });
    await once(child, "spawn");
    const closed = once(child, "exit");
    const stop = () => {
      child.kill("SIGKILL");
      return closed;
    };
    t.after(stop);
    for await (const line of createInterface(child.stdout)) {
      if (!line.includes("Ready to accept connections")) continue;
      const env = { INTENTGATE_HISTORY__REDIS_URL: `redis://127.0.0.1:${port}`, INTENTGATE_HISTORY__REDIS_TIMEOUT_MS: "30000" };
      return { env, stop };
    }
  }
  assert.fail("redis-server didn't start");
}

export async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return String(port);
}
