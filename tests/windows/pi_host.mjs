// Stands in for Pi: loads Tenter's extension, and prints what it says to a call of each command in
// the arguments.

import extension from "./plugin.mjs";

const handlers = {};
extension({ on: (event, handler) => (handlers[event] = handler), events: { on() {} } });
const context = { cwd: process.cwd(), hasUI: false, sessionManager: { getSessionId: () => "s1" } };
const call = (command) =>
  handlers.tool_call(
    { type: "tool_call", toolName: "bash", toolCallId: command, input: { command } },
    context,
  );
console.log(JSON.stringify(await Promise.all(process.argv.slice(2).map(call))));
