// The servers that stand beside intentgate in a test. Each lasts until the test ends.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { chown, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

import { ROOT, onPath, until } from "./harness.js";

const NOBODY = 65534;
const OF_DEBIAN = "/usr/lib/postgresql";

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

/** A real PostgreSQL, which won't run as root. */
export async function postgres(t) {
  const dir = await mkdtemp(path.join(tmpdir(), "intentgate-postgres-"));
  const options = { cwd: dir, stdio: "ignore", ...(process.getuid() === 0 && { uid: NOBODY, gid: NOBODY }) };
  if (options.uid) await chown(dir, NOBODY, NOBODY);
  const program = (name) => (existsSync(OF_DEBIAN) ? path.join(OF_DEBIAN, readdirSync(OF_DEBIAN).at(-1), "bin", name) : name);
  execFileSync(program("initdb"), ["data", "--username=app", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"], options);
  const port = await freePort();
  let child;
  const start = async () => {
    child = spawn(program("postgres"), ["-D", "data", "-F", "-k", "", "-h", "127.0.0.1", "-p", port], options);
    const isReady = async () => (await once(spawn(program("pg_isready"), ["-h", "127.0.0.1", "-p", port], options), "exit"))[0] === 0;
    await until("PostgreSQL is ready", isReady);
  };
  const stop = async () => child.kill("SIGQUIT") && (await once(child, "exit"));
  t.after(async () => {
    await stop();
    await rm(dir, { recursive: true });
  });
  await start();
  const env = { INTENTGATE_STORE__URL: `postgres://app@127.0.0.1:${port}/postgres`, INTENTGATE_HISTORY__STORE_TIMEOUT_MS: "5000" };
  return { env, start, stop };
}

/** A real nginx. `settingsFor` takes a free port, and gives what goes in the `http` block. Gives that port. */
export async function nginx(t, settingsFor) {
  const [dir, port] = [await mkdtemp(path.join(tmpdir(), "intentgate-nginx-")), await freePort()];
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`).join(" ");
  const whole = `daemon off; master_process off; pid pid; events {} http { access_log off; ${folders}\n${settingsFor(port)} }`;
  await writeFile(path.join(dir, "nginx.conf"), whole);
  const child = spawn(onPath("nginx") ?? "/usr/sbin/nginx", ["-p", dir, "-c", "nginx.conf", "-e", "errors"], { stdio: "inherit" });
  t.after(async () => {
    if (child.kill("SIGKILL")) await once(child, "exit");
    await rm(dir, { recursive: true });
  });
  await until("nginx listens", () => fetch(`http://127.0.0.1:${port}/healthz`).then((response) => response.ok, () => false));
  return port;
}

/** nginx with the Compose file's settings, before two servers. Gives its two addresses. */
export async function balancer(t, [one, two]) {
  const addresses = { "172.30.87.11:8700": one.url, "172.30.87.12:8700": two.url, "172.30.87.11:8701": one.admin, "172.30.87.12:8701": two.admin };
  const [sample, port] = [await readFile(path.join(ROOT, "deploy/compose/nginx.conf"), "utf8"), await freePort()];
  const adminPort = await nginx(t, (adminPort) =>
    sample
      .replace(/172[\d.]+:\d+/g, (address) => new URL(addresses[address]).host)
      .replace("listen 8700", `listen 127.0.0.1:${port}`)
      .replace("listen 8701", `listen 127.0.0.1:${adminPort}`),
  );
  return { url: `http://127.0.0.1:${port}`, admin: `http://127.0.0.1:${adminPort}` };
}

export async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return String(port);
}
