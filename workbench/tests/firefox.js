// Drives a real Firefox by WebDriver, which old versions have and Playwright doesn't speak.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";

import { until } from "./harness.js";
import { freePort } from "./neighbours.js";

export const ENTER = "\uE007";
export const ESCAPE = "\uE00C";

/** `prefix` is a conda environment with firefox and geckodriver. Every name under .test leads to this machine. */
export async function firefox(t, prefix) {
  const [port, home] = [await freePort(), await mkdtemp(path.join(tmpdir(), "intentgate-firefox-"))];
  // Firefox 78's sandbox crashes on the system calls of a later glibc.
  const env = { ...process.env, HOME: home, MOZ_DISABLE_CONTENT_SANDBOX: "1" };
  const driver = spawn(path.join(prefix, "bin/geckodriver"), ["--port", port], { stdio: "ignore", env });
  let base = `http://127.0.0.1:${port}`;
  const call = async (at, body, method = body ? "POST" : "GET") => {
    const { value } = await (await fetch(base + at, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) })).json();
    assert.ok(!value?.error, `${at}: ${value?.message}`);
    return value;
  };
  t.after(async () => {
    await call("", undefined, "DELETE").catch(() => {});
    if (driver.kill()) await once(driver, "exit");
    await rm(home, { recursive: true, maxRetries: 5 });
  });
  await until("geckodriver listens", () => call("/status").catch(() => false));
  const prefs = { "intl.accept_languages": "zh-CN", "network.dns.localDomains": "listed.test,other.test", "network.proxy.type": 0 };
  const options = { binary: path.join(prefix, "bin/FirefoxApp/firefox"), args: ["-headless"], prefs };
  const { sessionId } = await call("/session", { capabilities: { alwaysMatch: { "moz:firefoxOptions": options } } });
  base += `/session/${sessionId}`;
  await call("/window/rect", { width: 1366, height: 900 });

  const run = (script, ...args) => call("/execute/sync", { script: `return (${script})(...arguments)`, args });
  const visible = (selector, text) => [...document.querySelectorAll(selector)].find((one) => one.offsetHeight > 0 && !one.disabled && one.textContent.includes(text));
  /** Waits until an element with this text is visible, and does something to it. A redraw may replace it meanwhile. */
  const act = (selector, text, action = () => {}) =>
    until(`${selector} has ${text}`, async () => {
      const element = await run(visible, selector, text);
      return element && Promise.resolve(action(`/element/${Object.values(element)[0]}`)).then(() => true, () => false);
    });
  return {
    run,
    open: (url) => call("/url", { url }),
    sees: (selector, text = "") => act(selector, text),
    click: (selector, text = "") => act(selector, text, (element) => call(`${element}/click`, {})),
    type: (selector, text) => act(selector, "", (element) => call(`${element}/value`, { text })),
  };
}
