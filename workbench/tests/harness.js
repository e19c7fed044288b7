// Starts the real binary on rules of its own, and opens its workbench in Chromium. The page is in
// Chinese unless a test asks for another locale.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { after, before } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { inflateRawSync } from "node:zlib";

import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BINARY = path.resolve(ROOT, process.env.INTENTGATE_BIN ?? "target/debug/intentgate");
const TIMEOUT_MS = 40_000;
export const PASSWORD = "a password for tests";
/** The editor whom the harness acts as. The page is 小王's. */
const COLLEAGUE = "小李";

export const MAIN = `@if (contains(wording, list.why))
	AnalysisBreak
@elseif (contains(question, "制度") or sentence.subjectId = "handbook")
	Knowledge
@endif
`;
export const RULES = {
  "05-examples.rule": "{example.type}\n",
  "10-follow-up.rule": '@if (current_result0 != null and endsWith(question, "呢"))\n{current_result0}\n@endif\n',
  "20-main.rule": MAIN,
  "lists/why.txt": "为什么\n原因\n",
};
export const BROKEN = MAIN.replace("wording", "wordin");
export const EDITED = MAIN.replace('"制度"', '"制度", "流程"');
export const WITH_LOG = { INTENTGATE_LOG__DECISIONS: "log" };
/** Imports an `earlierLog`, and keeps it however old it is. */
export const WITH_OLD_LOG = { ...WITH_LOG, INTENTGATE_STORE__KEEP_DAYS: "36500" };
/** Holds a change to one question in three. */
export const GUARDED = { INTENTGATE_RULES__MAX_CHANGE: "0.2", INTENTGATE_RULES__MIN_QUESTIONS: "3" };

export const VERDICT = ".verdict .type";
export const QUESTIONS = "#decisions .text";
export const HEALTH = "header .health";
export const LAPTOP = { width: 1366, height: 768 };
export const PHONE = { width: 390, height: 844 };

let browser;

/** Gives the tests of one file a browser. */
export function useBrowser() {
  before(async () => (browser = await launchBrowser()));
  after(() => browser.close());
}

/** A server, and a page that shows its workbench. Someone is signed in, unless `role` is null. `subjects` limits their account. */
export async function start(t, { files = RULES, published, env, role = "viewer", subjects, dirs, ...options } = {}) {
  const server = await Server.start(t, files, env, dirs);
  if (role) server.addUser("小王", role, subjects);
  for (const [name, text] of Object.entries(published ?? {})) await server.publishFile(name, text);
  const page = await openPage(t, server.admin, options);
  if (role) await signIn(page, "小王");
  await page.locator("#trial").waitFor();
  return { server, page };
}

/** As `start`, for an editor, with 20-main.rule among the analysts' own files and not on disk. */
export function startEditing(t, { files, published, ...options } = {}) {
  const { "20-main.rule": main, ...onDisk } = { ...RULES, ...files };
  return start(t, { role: "editor", files: onDisk, published: { "20-main.rule": main, ...published }, ...options });
}

/** Opens the page in a browser of its own, as on another computer, and signs in. */
export async function signedInElsewhere(t, server, name, options) {
  const page = await openPage(t, server.admin, options);
  await signIn(page, name);
  await page.locator("#trial").waitFor();
  return page;
}

/** Where a program is, if it is on PATH. */
export function onPath(program) {
  return process.env.PATH.split(path.delimiter).map((dir) => path.join(dir, program)).find(existsSync);
}

function launchBrowser() {
  const executablePath = onPath("chromium");
  assert.ok(executablePath, "there is no chromium on PATH");
  return chromium.launch({ executablePath });
}

export class Server {
  /** Serves `files` as its rules directory until the test ends. */
  static async start(t, files, env = {}, dirs = ["rules"]) {
    const server = new Server();
    server.dir = await mkdtemp(path.join(tmpdir(), "intentgate-browser-"));
    // An encoder that this user has installed must not be found.
    server.env = { TZ: "UTC", XDG_DATA_HOME: server.dir, ...env };
    server.dirs = dirs;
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
    const flags = ["--listen", "127.0.0.1:0", "--admin-listen", admin, "--threads", "1"];
    flags.push(...this.dirs.flatMap((dir) => ["--rules", dir]));
    this.child = spawn(BINARY, flags, { cwd: this.dir, env: this.env });
    let log = "";
    this.child.stderr.on("data", (chunk) => (log += chunk));
    await once(this.child, "spawn");
    this.closed = once(this.child, "close");
    this.printed = [];
    createInterface(this.child.stdout).on("line", (line) => this.printed.push(line));
    await until("intentgate has started", () => this.#printedAfter("admin on ") || this.child.exitCode !== null);
    this.url = this.#printedAfter("listening on ");
    this.admin = this.#printedAfter("admin on ");
    if (this.admin) return;
    await this.closed;
    assert.fail(`intentgate didn't start:\n${log}`);
  }

  #printedAfter(start) {
    return this.printed.find((line) => line.startsWith(start))?.slice(start.length);
  }

  /** The link that makes the first editor. */
  async setupLink() {
    const link = () => this.#printedAfter("make the first editor at ");
    await until("the link is printed", link);
    return link();
  }

  async stop(signal = "SIGKILL") {
    if (!this.closed) return;
    this.child.kill(signal);
    await this.closed;
  }

  /** It takes connections and answers none, until the function that this gives is called. */
  hang() {
    this.child.kill("SIGSTOP");
    return () => this.child.kill("SIGCONT");
  }

  /** Saves in one step, so that the server never sees half a file. */
  async save(name, text) {
    const [draft, file] = [path.join(this.dir, "draft"), path.join(this.dir, "rules", name)];
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(draft, text);
    await rename(draft, file);
  }

  /** A file of the rules directory, or null. */
  read(name) {
    return readFile(path.join(this.dir, "rules", name), "utf8").catch(() => null);
  }

  /** Runs one of the binary's commands on this site. */
  command(args, input = "") {
    return execFileSync(BINARY, args, { cwd: this.dir, env: this.env, input, stdio: "pipe", encoding: "utf8" });
  }

  addUser(name, role, subjects = []) {
    const grant = [...(role === "editor" ? ["--editor"] : []), ...subjects.flatMap((subject) => ["--subject", subject])];
    this.command(["user", "add", name, "--password-stdin", ...grant], `${PASSWORD}\n`);
  }

  /** Calls the workbench's API as a colleague, whose account the first call makes. With a body, it is a POST. */
  async call(at, body) {
    if (!this.session) {
      this.addUser(COLLEAGUE, "editor");
      this.session = (await this.#send("sign-in", { name: COLLEAGUE, password: PASSWORD })).session;
    }
    return this.#send(at, body);
  }

  async #send(at, body) {
    const headers = { "X-Intentgate-Page": "1", "Content-Type": "application/json" };
    if (this.session) headers["X-Intentgate-Session"] = this.session;
    const response = await fetch(`${this.admin}/workbench/${at}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert.equal(response.status, 200, text);
    return JSON.parse(text);
  }

  async #ownFile(name) {
    return (await this.call("files")).files.find((file) => file.name === name && file.directory === null);
  }

  /** One of the analysts' own files, or null. */
  async published(name) {
    return (await this.#ownFile(name)) ? (await this.call(`file?name=${encodeURIComponent(name)}`)).text : null;
  }

  /** A colleague publishes a file, or with null deletes it. */
  async publishFile(name, text) {
    return this.call("publish", { files: [{ name, base: (await this.#ownFile(name))?.hash ?? null, text }] });
  }

  /** Each published mark, as [question, label, who]. */
  async marks() {
    return (await this.call("marks")).marks.map(({ cells, expected, markedBy }) => [cells.query, expected, markedBy]);
  }

  /** Keeps questions coming until the server is stopped. */
  keepAsking() {
    const { child } = this;
    const ask = async () => {
      for (let n = 0; !child.killed; n++) {
        await this.ask(`第${n}家门店的销售额`).catch(() => {});
        await pause(200);
      }
    };
    void ask();
  }

  /** Waits until the store has this many decisions. */
  hasStored(count) {
    return until(`${count} questions are stored`, async () => {
      let [stored, next] = [0, null];
      do {
        const page = await this.call(next === null ? "decisions" : `decisions?cursor=${next}`);
        stored += page.decisions.length;
        next = page.next;
      } while (next !== null && stored < count);
      return stored >= count;
    });
  }

  /** Asks as FineChatBI does, and gives the type. */
  async ask(query, { subjectId, sessionId, tokens, queryType = "DataQuery", at = "/preprocess" } = {}) {
    const body = JSON.stringify({ sentence: { query, subjectId, tokens }, queryType, sessionId });
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(this.url + at, { method: "POST", headers, body });
    return (await response.json()).data;
  }

  async get(at) {
    const response = await fetch(this.admin + at);
    assert.equal(response.status, 200);
    return response.text();
  }

  async status() {
    return JSON.parse(await this.get("/status"));
  }

  async revision() {
    return (await this.status()).revision;
  }

  /** Waits until a change of the rules has reached the traffic. */
  routes(query, type, options) {
    return until(`${query} gets ${type}`, async () => (await this.ask(query, options)) === type);
  }
}

/** Opens the page. The test fails if it throws, breaks its security policy, or calls another host. */
export async function openPage(t, url, { mayCall = url, ...options } = {}) {
  const context = await browser.newContext({ locale: "zh-CN", timezoneId: "UTC", viewport: LAPTOP, ...options });
  const hosts = [url, mayCall].map((address) => new URL(address).host);
  context.setDefaultTimeout(TIMEOUT_MS);
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().stack));
  context.on("console", (message) => {
    if (message.text().includes("Content Security Policy") && !isTypingStyle(message)) faults.push(message.text());
  });
  context.on("request", (request) => {
    if (!hosts.includes(new URL(request.url()).host)) faults.push(`fetched ${request.url()}`);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

/** Typing over coloured text, Chromium itself tries to carry the colour on in a style attribute. No script is at fault. */
function isTypingStyle(message) {
  return message.text().includes("style attributes") && !message.location().url.endsWith(".js");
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
  return page.locator(selector, { hasText: text }).first().waitFor();
}

/** Waits until all of an element is in the window, and under neither the header nor the dock. */
export function isInView(page, selector) {
  return page.waitForFunction((selector) => {
    const element = document.querySelector(selector);
    if (!element) return false;
    const { top, bottom, left, right, height } = element.getBoundingClientRect();
    const [header, dock] = ["header", "dock"].map((id) => document.getElementById(id));
    const isInBar = header.contains(element) || dock.contains(element);
    const from = isInBar ? 0 : header.getBoundingClientRect().bottom;
    const to = isInBar ? innerHeight : dock.getBoundingClientRect().top;
    return height > 0 && top >= from - 1 && bottom <= to + 1 && left >= 0 && right <= innerWidth;
  }, selector);
}

/** Waits for something outside the page. */
export async function until(what, isSo) {
  const deadline = Date.now() + TIMEOUT_MS;
  while (!(await isSo())) {
    assert.ok(Date.now() < deadline, `gave up waiting until ${what}`);
    await pause(50);
  }
}

/** Waits until the page knows of the revision that now serves. */
export async function seesLiveRules(page, server) {
  const revision = await server.revision();
  await page.waitForResponse(async (response) => /\/status\b/.test(response.url()) && (await response.text().catch(() => "")).includes(revision));
  await page.waitForRequest(/workbench\/session/);
}

/** Waits until the page has polled the server and drawn the answer. */
export async function polled(page) {
  // A poll starts only when the one before it is drawn.
  for (let polls = 0; polls < 2; polls++) await page.waitForRequest(/workbench\/session/);
}

export async function signIn(page, name, password = PASSWORD) {
  await page.fill("#user-name", name);
  await page.fill("#sign-in [type=password]", password);
  await page.keyboard.press("Enter");
}

/** Fills in the form that the setup link opens. */
export async function makeFirstEditor(page, name, password = PASSWORD, repeated = password) {
  await page.fill("#first-editor #user-name", name);
  await page.fill("#new-password", password);
  await page.fill("#repeated-password", repeated);
  await page.keyboard.press("Enter");
}

/** Gives a list that grows by the path and status of each reply to the page that is no success. */
export function failedCalls(page) {
  const failed = [];
  page.on("response", (response) => response.status() >= 400 && failed.push(`${new URL(response.url()).pathname} ${response.status()}`));
  return failed;
}

/** Makes a call past the buttons, as the page's own code would, and gives the status. */
export function statusOf(page, at, body) {
  const send = async ([at, body]) => {
    const { call } = await import("./workbench/core/http.js");
    return call(at, { body }).then(() => 200, (refusal) => refusal.status);
  };
  return page.evaluate(send, [at, body]);
}

export async function tryOut(page, text) {
  await page.fill("#query", text);
  await page.press("#query", "Enter");
}

/** Presses the button with just this name, in the page or in a part of it. */
export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();

/** Answers the dialog that asks before something that is hard to take back. */
export const confirm = (page, name) => press(page.getByRole("alertdialog"), name);

export const goTo = (page, tab) => page.click(`header a[href="#/${tab}"]`);

/** Opens a row of the list of decisions. New rows wait while the list is in use, so the row must be on show. */
export async function openDecision(page, question) {
  await page.locator("#decisions .row", { has: page.getByText(question, { exact: true }) }).first().click();
  await shows(page, '#answer[aria-busy="false"] .question', question);
}

/** Of two files with one name, opens the analysts' own unless `list` says otherwise. */
export async function openFile(page, name, list = "#files") {
  await goTo(page, "edit");
  const fold = page.locator("#files .fold");
  if ((await fold.getAttribute("aria-expanded")) === "false") await fold.click();
  await page.locator(`${list} .entry`, { hasText: name }).first().click();
  await page.locator(`.cm-content[aria-label^="${name}"]`).waitFor();
}

/** Replaces all that the editor holds. */
export async function retype(page, text) {
  await page.locator(".cm-content").focus();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(text);
}

export async function editorShows(page, text) {
  const held = async () => (await page.locator(".cm-line").allTextContents()).join("\n");
  await until(`the editor holds ${text}`, async () => (await held()) === text);
}

/** Publishes from the draft bar, and waits until the draft is gone. With `overwrites`, it changes a colleague's work. */
export async function publish(page, { overwrites = false } = {}) {
  await goTo(page, "draft");
  await mentions(page, "#checks", "草稿没有错误");
  await page.click("#draft-bar .primary");
  if (overwrites) await confirm(page, "仍然发布");
  await page.locator("#draft-empty").waitFor();
}

/** Tries a question, and drafts a mark for it. */
export async function markQuestion(page, question, label = "问思路") {
  await goTo(page, "decisions");
  await tryOut(page, question);
  await shows(page, '#answer[aria-busy="false"] .question', question);
  await press(page.locator("#answer"), label);
}

/** Drafts a word route. */
export async function routeWords(page, words, type) {
  await goTo(page, "edit");
  await press(page, "按关键词分流");
  await page.getByLabel("问题里出现任意一个词").fill(words);
  await page.getByLabel("就判为").selectOption(type);
  await press(page, "加入草稿并预览");
}

/** Waits until the server has all of the draft, which is when the page stops asking before a reload. */
export function draftIsSaved(page) {
  return page.waitForFunction(() => dispatchEvent(new Event("beforeunload", { cancelable: true })));
}

/** A Chinese input method, at work in whatever has the focus. */
export async function inputMethod(page) {
  const session = await page.context().newCDPSession(page);
  return {
    compose: (text) => session.send("Input.imeSetComposition", { text, selectionStart: text.length, selectionEnd: text.length }),
    /** A key that the input method takes for itself, as when a digit picks a candidate. */
    key: (key) => session.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key, windowsVirtualKeyCode: 229 }),
    commit: (text) => session.send("Input.insertText", { text }),
  };
}

export async function downloaded(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).first().click()]);
  return { name: download.suggestedFilename(), bytes: await readFile(await download.path()) };
}

export function upload(page, name, content) {
  return page.setInputFiles("#table", { name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });
}

/** A decision log of earlier days, which the store imports, to give to `start` among its files. Each entry is [time, question, type, subject id]. */
export function earlierLog(entries) {
  const lines = entries.map(([time, query, final, subjectId], index) => {
    const request = { sentence: { query, subjectId }, queryType: "DataQuery" };
    const id = (index + 1).toString(16).padStart(16, "0");
    const decision = { version: 1, id, time, entry: "preprocess", path: "/preprocess", revision: "0123456789ab" };
    const context = { history: [], headers: {}, engineCode: null, llm: null };
    const outcome = { incoming: "DataQuery", final, file: null, line: null, observed: false };
    return `${JSON.stringify({ ...decision, ...outcome, request, ...context })}\n`;
  });
  return { "../log/decisions-20200101T000000.000000Z.jsonl": lines.join("") };
}

/** The text of each file in a zip archive, by name. */
export function unzipped(archive) {
  const files = {};
  let entry = archive.readUInt32LE(archive.lastIndexOf("PK\x05\x06") + 16);
  while (archive.toString("latin1", entry, entry + 4) === "PK\x01\x02") {
    const [nameLength, extraLength, commentLength] = [28, 30, 32].map((at) => archive.readUInt16LE(entry + at));
    const header = archive.readUInt32LE(entry + 42);
    const start = header + 30 + archive.readUInt16LE(header + 26) + archive.readUInt16LE(header + 28);
    const stored = archive.subarray(start, start + archive.readUInt32LE(entry + 20));
    const isDeflated = archive.readUInt16LE(entry + 10) !== 0;
    files[archive.toString("utf8", entry + 46, entry + 46 + nameLength)] = String(isDeflated ? inflateRawSync(stored) : stored);
    entry += 46 + nameLength + extraLength + commentLength;
  }
  return files;
}
