// Each official client goes through the whole story, with `wicket mcp` in a real run.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OlderTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const wicket = process.env.WICKET;
const identity = { name: "wicket-tests", version: "1" };

function makeWorld(t) {
  const root = realpathSync(mkdtempSync("/var/tmp/wicket-mcp."));
  const world = {
    data: `${root}/data`,
    options: { cwd: `${root}/home/project`, env: { HOME: `${root}/home`, PATH: "/usr/bin:/bin" } },
    clients: [],
  };
  mkdirSync(world.options.cwd, { recursive: true });
  mkdirSync(world.data);
  t.after(async () => {
    for (const client of world.clients) await client.close();
    rmSync(root, { recursive: true });
  });
  return world;
}

async function startRun(world, { make, Transport }) {
  const client = make();
  const args = ["run", "--quiet", "--", "wicket", "mcp"];
  world.clients.push(client);
  await client.connect(new Transport({ command: wicket, args, ...world.options }));
  return client;
}

async function call(client, name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert.equal(result.isError, false, result.content[0].text);
  return result.structuredContent;
}

async function playStory(t, flavour) {
  const world = makeWorld(t);
  const first = await startRun(world, flavour);
  if (flavour.revision) assert.equal(first.getNegotiatedProtocolVersion(), flavour.revision);
  assert.equal(first.getServerVersion().name, "wicket");
  assert.match(first.getInstructions(), /sandbox/);
  const { tools } = await first.listTools();
  assert.deepEqual(tools.map((tool) => tool.name), ["request", "status", "why"]);

  assert.equal((await call(first, "why", { path: world.data })).allowed, false);
  const receipt = await call(first, "request", { kind: "read", target: world.data, reason: "tests" });
  assert.equal(receipt.state, "pending");
  assert.equal((await first.callTool({ name: "why", arguments: {} })).isError, true);
  await assert.rejects(first.callTool({ name: "approve", arguments: {} }), { code: -32602 });
  execFileSync(wicket, ["approve", "--yes", `${receipt.id}`], world.options);
  assert.equal((await call(first, "why", { path: world.data })).allowed, false);
  await first.close();

  const second = await startRun(world, flavour);
  assert.equal((await call(second, "why", { path: world.data })).allowed, true);
  assert.equal((await call(second, "status", { id: receipt.id })).requests[0].active, true);
}

function current(revision, options) {
  return { revision, make: () => new Client(identity, options), Transport: StdioClientTransport };
}

const flavours = {
  "pinned to the stateless revision": current("2026-07-28", {
    versionNegotiation: { mode: { pin: "2026-07-28" } },
  }),
  "probing for the revision": current("2026-07-28", { versionNegotiation: { mode: "auto" } }),
  "the 1.x SDK": { make: () => new OlderClient(identity), Transport: OlderTransport },
};
for (const revision of ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"])
  flavours[`initialize with ${revision}`] = current(revision, { supportedProtocolVersions: [revision] });

for (const [name, flavour] of Object.entries(flavours)) test(name, (t) => playStory(t, flavour));
