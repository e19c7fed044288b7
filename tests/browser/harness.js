// Starts the real binary on rules of its own, and opens its workbench in Chromium.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BINARY = path.resolve(ROOT, process.env.INTENTGATE_BIN ?? "target/debug/intentgate");
const TIMEOUT_MS = 20_000;

export function launchBrowser() {
  const candidates = process.env.PATH.split(path.delimiter).map((dir) => path.join(dir, "chromium"));
  const executablePath = candidates.find(existsSync);
  assert.ok(executablePath, "there is no chromium on PATH");
  return chromium.launch({ executablePath });
}

export class Server {
  /** Serves `files` as its rules directory until the test ends. */
  static async start(t, files, env = {}) {
    const server = new Server();
    server.dir = await mkdtemp(path.join(tmpdir(), "intentgate-browser-"));
    server.env = env;
    t.after(async () => {
      await server.stop();
      await rm(server.dir, { recursive: true });
    });
    for (const [name, text] of Object.entries(files)) await server.save(name, text);
    await server.run();
    return server;
  }

  /** A second run takes the admin port of the first, so that an open page finds it again. */
  async run() {
    const admin = this.admin ? new URL(this.admin).host : "127.0.0.1:0";
    const flags = ["--rules", "rules", "--listen", "127.0.0.1:0", "--admin-listen", admin, "--threads", "1"];
    this.child = spawn(BINARY, flags, { cwd: this.dir, env: this.env });
    let log = "";
    this.child.stderr.on("data", (chunk) => (log += chunk));
    await once(this.child, "spawn");
    this.closed = once(this.child, "close");
    for await (const line of createInterface(this.child.stdout)) {
      this.url = line.match(/^listening on (\S+)/)?.[1] ?? this.url;
      this.admin = line.match(/^admin on (\S+)/)?.[1];
      if (this.admin) return;
    }
    await this.closed;
    assert.fail(`intentgate didn't start:\n${log}`);
  }

  async stop(signal = "SIGKILL") {
    if (!this.closed) return;
    this.child.kill(signal);
    await this.closed;
  }

  /** Saves in one step, so that the server never sees half a file. */
  async save(name, text) {
    const [draft, file] = [path.join(this.dir, "draft"), path.join(this.dir, "rules", name)];
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(draft, text);
    await rename(draft, file);
  }

  /** Asks as FineChatBI does, and gives the type. */
  async ask(query, { subjectId, sessionId, at = "/preprocess" } = {}) {
    const body = JSON.stringify({ sentence: { query, subjectId }, queryType: "DataQuery", sessionId });
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(this.url + at, { method: "POST", headers, body });
    return (await response.json()).data;
  }

  async get(at) {
    const response = await fetch(this.admin + at);
    assert.equal(response.status, 200);
    return response.text();
  }

  async revision() {
    return JSON.parse(await this.get("/status")).revision;
  }
}

/** Opens the page. The test fails if it throws, breaks its security policy, or calls another host. */
export async function openPage(t, browser, url, options = {}) {
  const context = await browser.newContext({ locale: "en-US", ...options });
  context.setDefaultTimeout(TIMEOUT_MS);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (message.text().includes("Content Security Policy")) faults.push(message.text());
  });
  page.on("request", (request) => {
    if (new URL(request.url()).host !== new URL(url).host) faults.push(`fetched ${request.url()}`);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** Waits until the elements that `selector` finds have just these texts. */
export async function shows(page, selector, ...texts) {
  const agrees = ([selector, wanted]) =>
    JSON.stringify([...document.querySelectorAll(selector)].map((element) => element.textContent)) === wanted;
  try {
    await page.waitForFunction(agrees, [selector, JSON.stringify(texts)]);
  } catch (error) {
    assert.deepEqual(await page.locator(selector).allTextContents(), texts);
    throw error;
  }
}

/** Waits until an element that `selector` finds is visible, with this in its text. */
export function mentions(page, selector, text) {
  return page.locator(selector, { hasText: text }).waitFor();
}
