// Pi's events, on their way to `tenter hook pi`.

import { Carrier, claim, guarded, shared } from "../../adapter/plugin/carrier.js";
import { confirmCall, contextMessage, hasHistory, head } from "../../adapter/plugin/extension.js";
import { isOhMyPi, judgedContent } from "../../adapter/plugin/extension.js";
import { loadable, refusingOnFault, replyOf, resultOf } from "../../adapter/plugin/extension.js";
import { show, toolOf } from "../../adapter/plugin/extension.js";

/** @typedef {import("../../adapter/plugin/extension.js").Context} Context */

/**
 * A tool's result as the gates leave it. A `codemode` script gets `structuredContent`, not the
 * text.
 * @param {import("../../adapter/plugin/carrier.js").Answer} answer
 * @param {any} event
 */
function judgedResult(answer, event) {
  const content = judgedContent(event.content, answer);
  const structured = event.structuredContent;
  if (answer.output === undefined) return content && { content, structuredContent: structured };
  const { toolName: name, isError } = event;
  if (name.startsWith("mcp__")) return { content, structuredContent: { content, isError } };
  if (!structured || (name !== "bash" && name !== "powershell")) return { content };
  return { content, structuredContent: { ...structured, output: answer.output } };
}

/** @param {import("../../adapter/plugin/extension.js").Host} pi */
function attach(pi) {
  if (isOhMyPi(pi) || !claim("pi")) return;
  const carrier = new Carrier("pi");
  /** @type {string[]} Context that came with a prompt, until its run starts. */
  const context = [];
  /**
   * @type {ReturnType<typeof replyOf> | undefined} The newest reply, until the run's end reports
   *   it.
   */
  let reply;

  /** @type {typeof pi.on} */
  const on = (name, handler) => pi.on(name, guarded(handler));
  /** @type {import("../../adapter/plugin/extension.js").OnGate} */
  const gate = (name, refuse, handler) => pi.on(name, refusingOnFault(handler, refuse));
  /** @type {(event: {type: string}, ctx: Context, fields?: object) => Promise<unknown>} */
  const report = async (event, ctx, fields) =>
    show(ctx, await carrier.send({ ...head(event.type, ctx), ...fields }));
  /**
   * @type {(event: {type: string}, ctx: Context, fields: object) => ReturnType<Carrier["send"]>}
   */
  const ask = (event, ctx, fields) =>
    carrier.send({ ...head(event.type, ctx), ...fields }, ctx.signal);

  /** Sets the variables that a hook in Claude Code's format has exported. No gate is shown it. */
  let prelude = "";
  /**
   * @type {(event: {type: string, reason: string}, ctx: Context, fields?: object) => Promise<void>}
   */
  const start = async (event, ctx, fields) => {
    const message = { ...head(event.type, ctx), reason: event.reason, preludes: true, ...fields };
    prelude = show(ctx, await carrier.send(message)).prelude ?? prelude;
  };

  on("session_start", (event, ctx) => start(event, ctx, { resumed: hasHistory(ctx) }));
  on("session_compact", (event, ctx) => start(event, ctx));
  on("session_shutdown", (event, ctx) => {
    // Pi loads the extensions afresh for the next session, perhaps without this copy.
    shared.owners.delete("pi");
    return report(event, ctx, { reason: event.reason });
  });

  gate("input", () => ({ action: "handled" }), async (event, ctx) => {
    const fields =
      { source: event.source, queued: Boolean(event.streamingBehavior), text: event.text };
    const answer = show(ctx, await ask(event, ctx, fields));
    if (answer.context) context.push(answer.context);
    return answer.block ? { action: "handled" } : undefined;
  });
  on("before_agent_start", (event, ctx) => {
    if (ctx.hasUI) carrier.awaitCallback(head(event.type, ctx), (text) => pi.sendUserMessage(text));
    return contextMessage(context);
  });

  on("agent_start", (event, ctx) => {
    const previous = reply;
    reply = undefined;
    return report(event, ctx, previous).then(() => undefined);
  });
  on("message_end", async (event, ctx) => {
    if (event.message.role !== "assistant") return;
    reply = replyOf(event.message);
    await report(event, ctx, reply);
  });

  gate("tool_call", (answer) => ({ block: true, reason: answer.block }), async (event, ctx) => {
    const answer = show(ctx, await ask(event, ctx, { tool: toolOf(event), awaits: true }), true);
    const reason =
      answer.block ?? (await confirmCall(carrier, head(event.type, ctx), ctx, event, answer));
    if (reason) return { block: true, reason };
    if (answer.command !== undefined) event.input.command = answer.command;
    if (event.toolName === "bash") event.input.command = prelude + event.input.command;
    return undefined;
  });
  gate("tool_result", judgedResult, async (event, ctx) => {
    if (event.toolName === "bash") event.input.command = event.input.command.replace(prelude, "");
    // What an interrupted tool has printed reaches the model with the next prompt, so it is judged
    // too.
    const signal = ctx.signal?.aborted ? undefined : ctx.signal;
    const answer =
      await carrier.send({ ...head(event.type, ctx), ...resultOf(event, toolOf(event)) }, signal);
    return judgedResult(show(ctx, answer, true), event);
  });

  on("ui_prompt_start", (event, ctx) => report(event, ctx, { text: event.title }));
  on("ui_prompt_end", (event, ctx) => report(event, ctx));

  gate("agent_before_settle", () => undefined, async (event, ctx) => {
    if (event.continue) return undefined; // Another extension keeps the run going.
    const last = reply;
    reply = undefined;
    const answer = await ask(event, ctx, { ...last, reason: event.outcome });
    if (ctx.signal?.aborted) return undefined;
    // Without a verdict nobody counts the tries, so the agent could be sent back for ever.
    if (!show(ctx, answer, !answer.unjudged).block || answer.unjudged) return undefined;
    const entry =
      { type: "custom_message", customType: "tenter", content: answer.block, display: true };
    return { entries: [...event.entries, entry], continue: true };
  });
  on("agent_settled", async (event, ctx) => {
    reply = undefined;
    if (event.aborted) await report(event, ctx, { finish: "aborted" });
  });
}

export default loadable(attach);
