// The workbench in Firefox 91, by name through a plain nginx; and what an older browser is told.

import assert from "node:assert/strict";
import { test } from "node:test";

import { ENTER, ESCAPE, firefox } from "./firefox.js";
import { PASSWORD, RULES, Server, mentions, openPage, useBrowser } from "./harness.js";
import { nginx } from "./neighbours.js";

useBrowser();

/** The options of a test that needs the Firefox whose folder this variable names. */
const needs = (variable) => ({ skip: !process.env[variable] && `${variable} names no Firefox` });

/** Gives the port of a proxy with these lines. */
function proxy(t, server, lines) {
  return nginx(t, (port) => `server { listen 127.0.0.1:${port}; location / { proxy_pass ${server.admin}; ${lines} } }`);
}

test("in Firefox 91 an analyst signs in, marks, publishes, undoes, adds terms, reads a file and opens every tab", needs("INTENTGATE_TEST_FIREFOX_91"), async (t) => {
  const server = await Server.start(t, RULES, { INTENTGATE_ADMIN__HOSTS: "listed.test" });
  server.addUser("小王", "editor");
  await server.ask("门店健康分");
  const page = await firefox(t, process.env.INTENTGATE_TEST_FIREFOX_91);
  await page.open(`http://listed.test:${await proxy(t, server, "")}/`);
  await page.run(() => {
    document.body.dataset.faults = "";
    for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"]) {
      addEventListener(kind, (event) => (document.body.dataset.faults += `${kind}: ${event.message ?? event.reason ?? event.violatedDirective}\n`));
    }
  });
  await page.type("#user-name", "小王");
  await page.type("#sign-in [type=password]", PASSWORD + ENTER);
  await page.click("#decisions .row", "门店健康分");
  await page.click("#answer button", "问知识");
  await page.click("#answer button", "发布");
  await server.routes("门店健康分", "Knowledge");

  await page.click('header a[href="#/history"]');
  await page.click('#history [data-key="2"] button', "撤销");
  await page.type("[role=alertdialog] button", ESCAPE);
  await page.click('#history [data-key="2"] button', "撤销");
  await page.click("[role=alertdialog] button", "撤销");
  await server.routes("门店健康分", "DataQuery");
  await page.sees("#history .sentence", "小王 撤销了 #2");

  await page.click('header a[href="#/edit"]');
  await page.click("#files .entry", "术语表");
  await page.type("#new-terms textarea", "坪效、人效");
  await page.click("#new-terms button");
  await page.sees("#terms li", "人效");
  await page.click("#files .fold");
  await page.click("#files .entry", "20-main.rule");
  await page.sees("#editor");
  const editor = await page.run(() => {
    const root = document.querySelector("#editor").shadowRoot;
    return [root.querySelector(".cm-line").textContent, getComputedStyle(root.querySelector(".cm-scroller")).display];
  });
  assert.deepEqual(editor, [RULES["20-main.rule"].split("\n")[0], "flex"]);
  for (const tab of ["review", "draft", "report", "trail"]) {
    await page.click(`header a[href="#/${tab}"]`);
    await page.sees(`.${tab}-view .card`);
  }
  await page.sees("ol.trail", "小王");
  assert.equal(await page.run(() => document.body.dataset.faults), "");
});

test("through nginx a listed name works whatever the Host, and any other is told why not", needs("INTENTGATE_TEST_FIREFOX_91"), async (t) => {
  const server = await Server.start(t, RULES, { INTENTGATE_ADMIN__HOSTS: "listed.test" });
  const page = await firefox(t, process.env.INTENTGATE_TEST_FIREFOX_91);
  for (const lines of ["", "proxy_set_header Host $host;", "proxy_set_header Host $http_host;"]) {
    const port = await proxy(t, server, lines);
    await page.open(`http://listed.test:${port}/`);
    await page.type("#query", `考勤制度${ENTER}`);
    await page.sees(".verdict .type", "问知识");
    await page.open(`http://other.test:${port}/`);
    // Firefox sends no Origin until the page posts, and the server then sees only the proxy's address as Host.
    if (lines === "") await page.type("#query", `考勤制度${ENTER}`);
    await page.sees("p", "admin.hosts");
  }
});

test("Firefox 78 is told that it is too old", needs("INTENTGATE_TEST_FIREFOX_78"), async (t) => {
  const server = await Server.start(t, RULES);
  const page = await firefox(t, process.env.INTENTGATE_TEST_FIREFOX_78);
  await page.open(server.admin);
  await page.sees("#old-browser", "浏览器太旧");
});

test("a page whose script is refused, as Chromium's is under a name that isn't listed, says why", async (t) => {
  const server = await Server.start(t, RULES);
  const page = await openPage(t, server.admin);
  await page.route("**/main.js", (route) => route.fulfill({ status: 403 }));
  await page.reload();
  await mentions(page, "#not-loaded", "admin.hosts");
});
