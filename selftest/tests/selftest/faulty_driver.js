// The real driver behind a relay that spoils input: `node faulty_driver.js FAULT --port=… --target=…`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import process from "node:process";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const [fault, ...flags] = process.argv.slice(2);
const port = Number(flags.find((flag) => flag.startsWith("--port=")).slice("--port=".length));

// No other test takes ports at this address, so one that was free stays so.
const host = "127.0.0.2";
const placeholder = createServer().listen(0, host);
await once(placeholder, "listening");
const realPort = placeholder.address().port;
await once(placeholder.close(), "close");
const target = flags.find((flag) => flag.startsWith("--target="));
spawn("WebKitWebDriver", [`--port=${realPort}`, `--host=${host}`, target], { stdio: "inherit" });

const real = (path, options) => fetch(`http://${host}:${realPort}${path}`, options);
while (!(await real("/status").catch(() => false))) await setTimeout(20);

async function answer({ method, url }, body) {
  const forward = (body) => real(url, { method, body: body || undefined });
  const refusal = (message) => Response.json({ value: { error: "unsupported operation", message, stacktrace: "" } }, { status: 500 });
  if (!url.endsWith("/actions")) return forward(body);
  if (fault === "refuse") return refusal("no native events here");
  if (fault === "ignore") return Response.json({ value: null });
  if (!body.includes("keyDown")) return forward(body);
  const request = JSON.parse(body);
  request.actions[0].actions.length = 1;
  await forward(JSON.stringify(request));
  return refusal("broke off after the first key");
}

createServer(async (request, response) => {
  const reply = await answer(request, await text(request));
  response.writeHead(reply.status, { "content-type": "application/json" }).end(await reply.text());
}).listen(port, "127.0.0.1");
