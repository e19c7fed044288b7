// The recipe in docs/company-sign-in.md, run with the real oauth2-proxy in front of the real binary.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { get } from "node:https";
import path from "node:path";
import { test } from "node:test";

import { HEALTH, QUESTIONS, ROOT, RULES, Server, VERDICT, goTo, mentions, onPath, openDecision, openPage } from "./harness.js";
import { press, shows, statusOf, useBrowser } from "./harness.js";
import { httpServer } from "./neighbours.js";
import { mockProvider, oauth2Proxy } from "./oidc.js";

useBrowser();

const skip = !onPath("oauth2-proxy") && !process.env.CI && "there is no oauth2-proxy on PATH";
/** Chromium takes any name under localhost to loopback, and intentgate takes it only from `admin.hosts`. */
const HOST = "router.localhost";
const ACCOUNT = "#account :is(strong, .tag)";

async function codeBlocks(page) {
  const text = await readFile(path.join(ROOT, page), "utf8");
  return [...text.matchAll(/^```\w+\n(.*?)^```/gms)].map(([, block]) => block);
}

const [PROXY_SETTINGS, SETTINGS, GRANTS] = await codeBlocks("docs/company-sign-in.md");

function replaced(text, replacements) {
  for (const [from, to] of Object.entries(replacements)) {
    assert.ok(text.includes(from), `the recipe has no ${from}`);
    text = text.replaceAll(from, to);
  }
  return text;
}

/** Gives a function that signs someone in through the proxy, in a browser of their own. */
async function startProxy(t, upstream) {
  const provider = await mockProvider(t);
  const port = await oauth2Proxy(t, (port) =>
    replaced(PROXY_SETTINGS, {
      "https://sso.example.com": provider.url,
      "0.0.0.0:443": `127.0.0.1:${port}`,
      "router.example.com": `${HOST}:${port}`,
      "http://127.0.0.1:8701": upstream,
      CLIENT_SECRET: provider.clientSecret,
      COOKIE_SECRET: randomBytes(16).toString("hex"),
    }),
  );
  return (name, groups, options) => {
    provider.person = { sub: `id-of-${name}`, email: `${name}@example.com`, groups };
    return openPage(t, `https://${HOST}:${port}/`, { mayCall: provider.url, ignoreHTTPSErrors: true, ...options });
  };
}

async function startSite(t) {
  const files = { ...RULES, "../conf/intentgate.toml": replaced(SETTINGS, { "router.example.com": HOST }) };
  const server = await Server.start(t, files);
  await server.ask("在职人数", { subjectId: "hr" });
  await server.ask("本月销售额", { subjectId: "sales" });
  const run = (command) => server.command(command.split(" ").slice(1));
  const grant = () => GRANTS.trim().split("\n").forEach(run);
  return { server, run, grant, signInAs: await startProxy(t, server.admin) };
}

/** Calls the proxy with a page's cookies, from another loopback address than the proxy's own. Gives the status. */
async function callFrom(localAddress, page, at, headers) {
  const { host, port } = new URL(page.url());
  const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
  const options = { host: "127.0.0.1", port, path: at, localAddress, rejectUnauthorized: false, agent: false };
  const [response] = await once(get({ ...options, headers: { host, cookie, ...headers } }), "response");
  return response.resume().statusCode;
}

test("the Chinese page has the same settings and commands", async () => {
  assert.deepEqual(await codeBlocks("docs/zh/company-sign-in.md"), [PROXY_SETTINGS, SETTINGS, GRANTS]);
});

test("oauth2-proxy sends the headers that the recipe lists", { skip }, async (t) => {
  const echo = await httpServer(t, (_, { headers }) => ({ type: "text/plain; charset=utf-8", body: JSON.stringify(headers) }));
  const signInAs = await startProxy(t, echo);
  const extraHTTPHeaders = { "X-Forwarded-User": "forged", "X-Forwarded-For": "192.0.2.1" };
  const page = await signInAs("zhang", ["staff", "分析组"], { extraHTTPHeaders });
  const sent = JSON.parse(await page.textContent("pre"));
  const groups = Buffer.from(sent["x-forwarded-groups"], "latin1").toString();
  assert.deepEqual(
    [sent["x-forwarded-email"], sent["x-forwarded-user"], groups, sent.host, sent["x-forwarded-for"]],
    ["zhang@example.com", "id-of-zhang", "staff,分析组", new URL(page.url()).host, "192.0.2.1, 127.0.0.1"],
  );
});

test("signing in gives no role, and the command that the page quotes gives one", { skip }, async (t) => {
  const { run, grant, signInAs } = await startSite(t);
  const page = await signInAs("zhang", ["staff"]);
  await shows(page, "#no-role strong", "zhang@example.com");
  assert.equal(await statusOf(page, "workbench/recent"), 403);
  assert.equal(await statusOf(page, "workbench/rules"), 403);
  const status = await page.evaluate(async () => (await fetch("status")).text());
  assert.match(status, /"revision"/);
  assert.doesNotMatch(status, /在职人数|本月销售额/);

  grant();
  await shows(page, "#no-role .command", "intentgate user add zhang@example.com --no-password");
  run(await page.textContent("#no-role .command"));
  await shows(page, QUESTIONS, "本月销售额", "在职人数");
  await shows(page, ACCOUNT, "zhang@example.com", "查看者");
});

test("roles come by group and by name, and a name wins", { skip }, async (t) => {
  const { run, grant, signInAs } = await startSite(t);
  grant();
  run("intentgate user add intern@example.com --no-password");
  const people = [
    ["zhang", ["staff", "bi-viewers"], "查看者"],
    ["wang", ["bi-viewers", "bi-editors"], "编辑者"],
    ["lilei", [], "编辑者"],
    ["intern", ["bi-editors"], "查看者"],
  ];
  for (const [name, groups, role] of people) {
    const page = await signInAs(name, groups);
    await shows(page, ACCOUNT, `${name}@example.com`, role);
    await shows(page, QUESTIONS, "本月销售额", "在职人数");
    await page.close();
  }
});

test("a group's editor is limited to its subject, and the trail has their name and their address", { skip }, async (t) => {
  const { server, grant, signInAs } = await startSite(t);
  grant();
  const page = await signInAs("zhao", ["hr-analysts"]);
  await shows(page, '[data-key="subject-limit"] .chip', "hr");
  await shows(page, QUESTIONS, "在职人数");
  await openDecision(page, "在职人数");
  await press(page.locator("#answer"), "问知识");
  await press(page.locator("#answer"), "发布");
  await shows(page, VERDICT, "问知识");
  assert.equal(await server.ask("在职人数", { subjectId: "sales" }), "DataQuery");
  assert.equal(await callFrom("127.0.0.2", page, "/workbench/decisions?text=x", { "X-Forwarded-For": "192.0.2.1" }), 200);

  const editor = await signInAs("lilei", []);
  await goTo(editor, "trail");
  await mentions(editor, '.trail [data-action="signIn"]', "zhao@example.com登录通过统一登录");
  await mentions(editor, '.trail [data-action="change"]', "zhao@example.com修改规则");
  await shows(editor, '.trail [data-action="search"] :is(.user, .source)', "zhao@example.com", "127.0.0.2");
});

test("a name or a group that the browser forges doesn't count", { skip }, async (t) => {
  const { grant, signInAs } = await startSite(t);
  grant();
  const extraHTTPHeaders = { "X-Forwarded-Email": "lilei@example.com", "X-Forwarded-Groups": "bi-editors" };
  for (const groups of [["staff"], undefined]) {
    const page = await signInAs("zhang", groups, { extraHTTPHeaders });
    await shows(page, "#no-role strong", "zhang@example.com");
    assert.equal(await statusOf(page, "workbench/recent"), 403);
  }
});

test("when the proxy's cookie has expired, the page says so, and a reload signs in again", { skip }, async (t) => {
  const { grant, signInAs } = await startSite(t);
  grant();
  const page = await signInAs("lilei", []);
  await shows(page, HEALTH, "运行中");
  await page.context().clearCookies();
  await shows(page, HEALTH, "登录已过期");
  await press(page, "刷新页面");
  await shows(page, HEALTH, "运行中");
});
