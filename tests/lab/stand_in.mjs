// Stands in for `pi -p PROMPT` where no real agent runs: it asks the model, runs its calls, and
// tells Tenter's extension. With `--ignore=EVENT` it does not heed what that says at the event.

import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { json as readJson } from "node:stream/consumers";

// Node would print the error below a page of the extension's source.
process.on("uncaughtException", (error) => {
  fs.writeSync(2, `${error.message} ${error.cause ?? ""}\n`);
  process.exit(1);
});
const args = process.argv.slice(2);
if (args.includes("--version")) {
  fs.writeSync(1, "1.2.3\n");
  process.exit(0);
}
const read = (name) => fs.readFileSync(path.join(os.homedir(), ".pi/agent", name), "utf8");
const { baseUrl } = Object.values(JSON.parse(read("models.json")).providers)[0];
const source = Buffer.from(read("extensions/tenter-pi.js")).toString("base64");
const handlers = {};
const extension = await import(`data:text/javascript;base64,${source}`);
extension.default({ on: (event, handler) => (handlers[event] = handler), events: { on() {} } });

const sessionManager = { getSessionId: () => `s${process.pid}`, getEntries: () => [] };
async function emit(type, fields) {
  const context = { cwd: process.cwd(), hasUI: false, sessionManager };
  const said = await handlers[type]({ type, ...fields }, context);
  return args.includes(`--ignore=${type}`) ? undefined : said;
}

async function run({ id, function: { name, arguments: json } }) {
  const call = { toolName: name, toolCallId: id, input: JSON.parse(json) };
  const refusal = await emit("tool_call", call);
  if (refusal?.block) return refusal.reason;
  let text = "";
  if (name === "write") fs.writeFileSync(call.input.path, call.input.content);
  else {
    // Under Wine, no `sh` can start a program.
    const command = call.input.command.replace(/^cat/, os.platform() === "win32" ? "type" : "cat");
    text = spawnSync(command, { shell: true, encoding: "utf8" }).stdout;
  }
  const content = [{ type: "text", text }];
  const judged = await emit("tool_result", { ...call, content });
  return (judged?.content ?? content).map((part) => part.text).join("\n");
}

const tool = (name, properties) =>
  ({ type: "function", function: { name, parameters: { type: "object", properties } } });
const tools = [tool("bash", { command: {} }), tool("write", { path: {}, content: {} })];

async function answer(messages) {
  const body = JSON.stringify({ messages, tools });
  // `fetch` sets a socket option that Wine lacks.
  const request = http.request(`${baseUrl}/chat/completions`, { method: "POST", agent: false });
  const [response] = await once(request.end(body), "response");
  const { message } = (await readJson(response)).choices[0];
  const [call] = message.tool_calls ?? [];
  const content = [{ type: "text", text: message.content ?? "" }];
  await emit("message_end", { message: { role: "assistant", content, stopReason: "stop" } });
  if (call) return answer([...messages, message, { role: "tool", content: await run(call) }]);
  const back = await emit("agent_before_settle", { entries: [], outcome: "completed" });
  return back && answer([...messages, message, { role: "user", content: back.entries[0].content }]);
}

await emit("session_start", { reason: "startup" });
const prompt = args.at(-1);
if (!(await emit("input", { text: prompt, source: "interactive" }))) {
  const context = (await emit("before_agent_start"))?.message.content ?? "";
  await emit("agent_start");
  await answer([{ role: "user", content: `${context}\n${prompt}` }]);
}
await emit("session_shutdown", { reason: "quit" });
process.exit(0);
