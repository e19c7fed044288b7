// Wrong passwords, the device token, and changing one's password.

import assert from "node:assert/strict";
import { test } from "node:test";

import { PASSWORD, RULES, Server, mentions, openPage, press, routeWords, shows, signIn, start, useBrowser } from "./harness.js";

useBrowser();

const FREE_TRIES = 10;
const NEW_PASSWORD = "另一个 password";

async function guess(server) {
  const body = JSON.stringify({ name: "小王", password: "a wrong guess" });
  return (await fetch(`${server.admin}/workbench/sign-in`, { method: "POST", body })).status;
}

async function useUpFreeTries(server) {
  for (let tries = 0; tries < FREE_TRIES; tries++) assert.equal(await guess(server), 401);
}

/** Keeps a wrong try waiting on the server. Gives a function that stops it. */
function keepGuessing(server) {
  let isStopped = false;
  const guesser = async () => {
    while (!isStopped) await guess(server).catch(() => (isStopped = true));
  };
  const guessers = [guesser(), guesser()];
  return () => {
    isStopped = true;
    return Promise.all(guessers);
  };
}

async function changePassword(page, current, password, repeated = password) {
  await page.fill("#current-password", current);
  await page.fill("#new-password", password);
  await page.fill("#repeated-password", repeated);
  await page.keyboard.press("Enter");
}

test("after too many wrong passwords, the right one waits its turn and gets in", async (t) => {
  const server = await Server.start(t, RULES);
  server.addUser("小王", "editor");
  const page = await openPage(t, server.admin);
  await page.locator("#sign-in").waitFor();
  await useUpFreeTries(server);
  await signIn(page, "小王");
  await shows(page, "#sign-in .primary:disabled", "正在登录…");
  await shows(page, "#account strong", "小王");
});

test("while someone at its address guesses, a new browser is told to try again, and one that has signed in before gets in", async (t) => {
  const { server, page } = await start(t);
  await press(page, "退出");
  await page.locator("#sign-in").waitFor();
  await page.reload();
  const newcomer = await openPage(t, server.admin);
  await useUpFreeTries(server);
  const stop = keepGuessing(server);
  await signIn(newcomer, "小王");
  await mentions(newcomer, "#sign-in .failure", "请几秒后再试");
  await signIn(page, "小王");
  await shows(page, "#account strong", "小王");

  await stop();
  await signIn(newcomer, "小王");
  await shows(newcomer, "#account strong", "小王");
});

test("a device token goes only with the name that it was given to", async (t) => {
  const server = await Server.start(t, RULES);
  for (const name of ["小王", "小张"]) server.addUser(name, "viewer");
  const page = await openPage(t, server.admin);
  const sentFor = async (name) => {
    const [request] = await Promise.all([page.waitForRequest(/workbench\/sign-in/), signIn(page, name)]);
    await shows(page, "#account strong", name);
    await press(page, "退出");
    return request.postDataJSON().browser;
  };
  assert.deepEqual([await sentFor("小王"), await sentFor("小张")], [null, null]);
  const tokens = [await sentFor("小王"), await sentFor("小张")];
  assert.equal(new Set(tokens.filter(Boolean)).size, 2);
});

test("a user changes their password, keeps this session and their draft, and is signed out elsewhere", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const elsewhere = await openPage(t, server.admin);
  await signIn(elsewhere, "小王");
  await elsewhere.locator("#trial").waitFor();
  await routeWords(page, "体检分", "Knowledge");

  await press(page, "改密码");
  await changePassword(page, PASSWORD, NEW_PASSWORD, "something else");
  await shows(page, "#password .failure", "两次输入的密码不一致。");
  await changePassword(page, "not the password", NEW_PASSWORD);
  await shows(page, "#password .failure", "当前密码不正确");
  await changePassword(page, PASSWORD, NEW_PASSWORD);
  await mentions(page, "#password-changed", "密码已修改");
  await press(page, "继续");
  await shows(page, "#draft-items .chip", "体检分");

  await signIn(elsewhere, "小王");
  await shows(elsewhere, "#sign-in .failure", "用户名或密码不正确");
  await signIn(elsewhere, "小王", NEW_PASSWORD);
  await mentions(elsewhere, "#draft-bar", "1 条关键词分流");
});

test("cancelling the password form forgets what was typed", async (t) => {
  const { page } = await start(t);
  await press(page, "改密码");
  await page.fill("#current-password", PASSWORD);
  await press(page, "取消");
  await page.locator("#trial").waitFor();
  await press(page, "改密码");
  assert.equal(await page.inputValue("#current-password"), "");
});
