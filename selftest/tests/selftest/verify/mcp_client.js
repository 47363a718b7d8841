// Uses `native-e2e mcp` through the protocol's own TypeScript SDK, and leaves a session running.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import process from "node:process";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const command = process.argv[2];
const client = new Client({ name: "selftest", version: "0" });
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: process.env }));

async function call(name, args, { fails = false } = {}) {
  // A start may have to build.
  const { content, isError } = await client.callTool({ name, arguments: args }, { timeout: 3_600_000 });
  assert.equal(isError, fails, content[0].text);
  return { ...JSON.parse(content[0].text), image: content[1] };
}

try {
  const { tools } = await client.listTools();
  const help = execFileSync(command, ["verify", "--help"], { encoding: "utf8" });
  const commands = [...help.matchAll(/^ {2}([a-z-]+) {2}/gm)].map(([, name]) => name).filter((name) => name !== "help");
  assert.deepEqual(tools.map(({ name }) => name), commands);
  const waitFor = tools.find(({ name }) => name === "wait-for").inputSchema;
  assert.deepEqual([waitFor.required, waitFor.properties.count.type], [["session"], "integer"]);

  const { session } = await call("start", { env: ["DESK_MOCK_DELAY_MS=1"], clock: "2031-12-24T18:00:00Z", init_script: ["window.early = 1"] });
  await call("clock", { session, advance: "1day" });
  assert.deepEqual((await call("eval", { session, value: "[early, new Date().getUTCDate()]" })).value, [1, 25]);
  const { outline } = await call("snapshot", { session });
  const [, field] = outline.join("\n").match(/textbox "Agent name" \[ref=(e\d+)\]/);
  await call("fill", { session, selector: field, value: "--help" });
  await call("click", { session, selector: 'role=button "Spawn"', double: false });
  await call("wait-for", { session, selector: "test_id=agent-card", count: 1 });
  await call("invoke", { session, command: "spawn_agent", value: { name: "Bob" } });
  const { stdout } = await call("cli", { session, args: ["agent", "list"] });
  assert.deepEqual(JSON.parse(stdout).map(({ name }) => name), ["--help", "Bob"]);

  await call("route", { session, url: "/rates", json: { EUR: 2 }, times: 1 });
  await call("mock", { session, command: "rate", value: 1, then: [2] });
  // Desk's policy allows only this host, and the session's own port is the one that is known to be ours.
  const { url } = JSON.parse(readFileSync(session, "utf8"));
  const asked = `Promise.all([fetch("${url}/rates").then((it) => it.json()), __TAURI__.core.invoke("rate"), __TAURI__.core.invoke("rate")])`;
  assert.deepEqual((await call("eval", { session, value: asked })).value, [{ EUR: 2 }, 1, 2]);
  assert.equal((await call("requests", { session })).requests.at(-1).status, 200);

  const { image } = await call("screenshot", { session });
  assert.deepEqual([image.type, image.mimeType], ["image", "image/png"]);
  assert.equal(Buffer.from(image.data, "base64").toString("latin1", 1, 4), "PNG");

  await call("performance-start", { session });
  const evaluate = { action: "command", method: "Runtime.evaluate", params: { expression: "6 * 7" } };
  assert.equal((await call("devtools", { session, value: evaluate })).result.result.value, 42);
  assert.match((await call("performance-stop", { session })).summary[0], /^recorded \d+ ms/);

  const kindOf = async (name, args) => (await call(name, args, { fails: true })).error.kind;
  assert.equal(await kindOf("click", { session, selector: "#nothing", timeout: "20ms" }), "timeout");
  assert.equal(await kindOf("eval", { session, value: "window.said = prompt('Who?')" }), "dialog-open");
  assert.equal((await call("dialog", { session, value: "--cancel", cancel: false })).message, "Who?");
  assert.equal((await call("eval", { session, value: "said" })).value, "--cancel");
  assert.equal(await kindOf("click", { session }), "usage");
  assert.equal(await kindOf("eval", { session, file: "/dev/stdin" }), "usage");
  await assert.rejects(client.callTool({ name: "nothing", arguments: {} }), /no tool/);
} finally {
  await client.close();
}
