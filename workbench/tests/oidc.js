// A mock OpenID Connect provider, and the real oauth2-proxy. Each lasts until the test ends.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";

import { until } from "./harness.js";
import { freePort, httpServer } from "./neighbours.js";

const CLIENT_ID = "intentgate";

/** It has no sign-in page: whoever comes is `person`, which is an ID token's claims. */
export async function mockProvider(t) {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const provider = { clientSecret: randomUUID(), person: null };
  const codes = new Map();
  const json = (value, status = 200) => ({ status, body: JSON.stringify(value) });

  const describe = () =>
    json({
      issuer: provider.url,
      authorization_endpoint: `${provider.url}/authorize`,
      token_endpoint: `${provider.url}/token`,
      jwks_uri: `${provider.url}/keys`,
      id_token_signing_alg_values_supported: ["RS256"],
      code_challenge_methods_supported: ["S256"],
    });

  const authorize = (query) => {
    const code = randomUUID();
    const { groups, ...person } = provider.person;
    const claims = { ...person, groups: query.get("scope").includes("groups") ? groups : undefined, nonce: query.get("nonce") ?? undefined };
    codes.set(code, { claims, challenge: query.get("code_challenge") });
    return { status: 302, headers: { Location: `${query.get("redirect_uri")}?${new URLSearchParams({ code, state: query.get("state") })}` } };
  };

  const issueToken = (form, { authorization }) => {
    const grant = codes.get(form.get("code"));
    const isClient = form.get("client_secret") === provider.clientSecret || authorization === `Basic ${btoa(`${CLIENT_ID}:${provider.clientSecret}`)}`;
    const challenge = createHash("sha256").update(form.get("code_verifier") ?? "").digest("base64url");
    if (!isClient || grant?.challenge !== challenge) return json({ error: "invalid_grant" }, 400);
    const now = Math.floor(Date.now() / 1000);
    const claims = { iss: provider.url, aud: CLIENT_ID, iat: now, exp: now + 3600, email_verified: true, ...grant.claims };
    return json({ token_type: "Bearer", access_token: randomUUID(), expires_in: 3600, id_token: signedJwt(claims, privateKey) });
  };

  provider.url = await httpServer(t, (body, request) => {
    const { pathname, searchParams } = new URL(request.url, provider.url);
    if (pathname === "/.well-known/openid-configuration") return describe();
    if (pathname === "/keys") return json({ keys: [{ ...publicKey.export({ format: "jwk" }), alg: "RS256", use: "sig" }] });
    if (pathname === "/authorize") return authorize(searchParams);
    return pathname === "/token" ? issueToken(new URLSearchParams(body), request.headers) : json({}, 404);
  });
  return provider;
}

function signedJwt(claims, key) {
  const content = [{ alg: "RS256", typ: "JWT" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${content}.${sign("sha256", Buffer.from(content), key).toString("base64url")}`;
}

/**
 * Runs it beside a self-signed chain.pem and key.pem, on the settings that `settingsFor` gives for a port. Gives that port.
 * It doesn't say which port it picked for 0, so another is tried if the one found free has been taken.
 */
export async function oauth2Proxy(t, settingsFor) {
  const cwd = await mkdtemp(path.join(tmpdir(), "intentgate-oauth2-proxy-"));
  t.after(() => rm(cwd, { recursive: true }));
  const certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -out chain.pem -keyout key.pem";
  execFileSync("openssl", certificate.split(" "), { cwd, stdio: "pipe" });
  let log = "";
  for (let tries = 0; tries < 5; tries++) {
    const port = await freePort();
    await writeFile(path.join(cwd, "oauth2-proxy.cfg"), settingsFor(port));
    const child = spawn("oauth2-proxy", ["--config", "oauth2-proxy.cfg"], { cwd, env: { PATH: process.env.PATH } });
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
    await once(child, "spawn");
    const closed = once(child, "close");
    t.after(() => {
      child.kill("SIGKILL");
      return closed;
    });
    await until("oauth2-proxy listens", () => child.exitCode !== null || isListening(port));
    if (child.exitCode === null) return port;
  }
  assert.fail(`oauth2-proxy didn't start:\n${log}`);
}

function isListening(port) {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect").then(() => true, () => false).finally(() => socket.destroy());
}
