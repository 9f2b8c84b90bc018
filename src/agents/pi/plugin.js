// Pi's events, on their way to `tenter hook pi`.

import { Carrier, claim, guarded, shared, textOf } from "../plugin/carrier.js";
import { annotatedResult, confirmCall, contextMessage, hasHistory, head } from "../plugin/extension.js";
import { isOhMyPi, replyOf, show, toolOf } from "../plugin/extension.js";

/** @typedef {import("../plugin/extension.js").Context} Context */

/** @param {import("../plugin/extension.js").Host} pi */
function attach(pi) {
  if (isOhMyPi(pi) || !claim("pi")) return;
  const carrier = new Carrier("pi");
  /** @type {string[]} Context that came with a prompt, until its run starts. */
  const context = [];
  /** @type {ReturnType<typeof replyOf> | undefined} The newest reply, until the run's end reports it. */
  let reply;

  /** @type {typeof pi.on} */
  const on = (name, handler) => pi.on(name, guarded(handler));
  /** @type {(event: {type: string}, ctx: Context, fields?: object) => Promise<unknown>} */
  const report = async (event, ctx, fields) =>
    show(ctx, await carrier.send({ ...head(event.type, ctx), ...fields }));
  /** @type {(event: {type: string}, ctx: Context, fields: object) => ReturnType<Carrier["send"]>} */
  const ask = (event, ctx, fields) => carrier.send({ ...head(event.type, ctx), ...fields }, ctx.signal);

  /** Sets the variables that a hook in Claude Code's format has exported. No gate is shown it. */
  let prelude = "";
  /** @type {(event: {type: string, reason: string}, ctx: Context, fields?: object) => Promise<void>} */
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

  on("input", async (event, ctx) => {
    const fields = { source: event.source, queued: Boolean(event.streamingBehavior), text: event.text };
    const answer = show(ctx, await ask(event, ctx, fields));
    if (answer.context) context.push(answer.context);
    return answer.block ? { action: "handled" } : undefined;
  });
  on("before_agent_start", () => contextMessage(context));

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

  on("tool_call", async (event, ctx) => {
    const answer = show(ctx, await ask(event, ctx, { tool: toolOf(event) }), true);
    const reason = answer.block ?? (await confirmCall(ctx, event, answer));
    if (reason) return { block: true, reason };
    if (answer.command !== undefined) event.input.command = answer.command;
    if (event.toolName === "bash") event.input.command = prelude + event.input.command;
    return undefined;
  });
  on("tool_result", async (event, ctx) => {
    if (event.toolName === "bash") event.input.command = event.input.command.replace(prelude, "");
    if (ctx.signal?.aborted) return undefined;
    const fields = { ok: !event.isError, tool: toolOf(event), text: textOf(event.content) };
    return annotatedResult(event, show(ctx, await ask(event, ctx, fields), true));
  });

  on("ui_prompt_start", (event, ctx) => report(event, ctx, { text: event.title }));
  on("ui_prompt_end", (event, ctx) => report(event, ctx));

  on("agent_before_settle", async (event, ctx) => {
    if (event.continue) return undefined; // Another extension keeps the run going.
    const last = reply;
    reply = undefined;
    const answer = await ask(event, ctx, { ...last, reason: event.outcome });
    if (!show(ctx, answer, true).block || ctx.signal?.aborted) return undefined;
    const entry = { type: "custom_message", customType: "tenter", content: answer.block, display: true };
    return { entries: [...event.entries, entry], continue: true };
  });
  on("agent_settled", async (event, ctx) => {
    reply = undefined;
    if (event.aborted) await report(event, ctx, { finish: "aborted" });
  });
}

export default guarded(attach);
