// Oh-My-Pi's events, on their way to `tenter hook omp`.

import { Carrier, claim, guarded, shared, textOf } from "../plugin/carrier.js";
import { annotatedResult, confirmCall, contextMessage, hasHistory, head } from "../plugin/extension.js";
import { isOhMyPi, replyOf, show, toolOf } from "../plugin/extension.js";

/**
 * @typedef {import("../plugin/extension.js").Context} Context
 * @typedef {import("../plugin/extension.js").Handler} Handler
 * @typedef {import("../plugin/extension.js").Host} Host
 * @typedef {import("../plugin/carrier.js").Answer} Answer
 */

/** Oh-My-Pi gives a handler 30 s. */
const LEG_MS = 20_000;
const UNFINISHED = Symbol("unfinished");

/**
 * Registers a handler that may take as long as it needs. Oh-My-Pi runs an event's handlers one after
 * another, each with a fresh time limit, so the wait is passed on to further handlers like a baton.
 * @param {Host} pi
 * @param {string} name
 * @param {Handler} handler
 */
function onPatiently(pi, name, handler) {
  /** @type {Map<string, Promise<unknown>>} */
  const unfinished = new Map();
  let legs = 0;

  function addLeg() {
    const leg = ++legs;
    pi.on(name, async (event, ctx) => {
      const key = `${event.toolCallId}/${event.toolName}`;
      const work = leg === 1 ? guarded(handler)(event, ctx) : unfinished.get(key);
      unfinished.delete(key);
      if (!work) return undefined;
      /** @type {NodeJS.Timeout | undefined} */
      let timer;
      const lapse = new Promise((resolve) => (timer = setTimeout(resolve, LEG_MS, UNFINISHED)));
      const result = await Promise.race([work, lapse]);
      clearTimeout(timer);
      if (result !== UNFINISHED) return result;
      unfinished.set(key, work);
      if (leg === legs) addLeg();
      return undefined;
    });
  }
  addLeg();
}

/**
 * Answers the approval dialog that Oh-My-Pi opens right after this event, before it shows.
 * A handler's result is ignored there.
 * @param {Context} ctx
 * @param {{name: string, input?: any}} tool
 * @param {Answer} answer
 */
function answerApproval(ctx, tool, answer) {
  const ui = Object.getPrototypeOf(ctx).ui;
  const select = ui.select;
  const [command = ""] = String(tool.input?.command ?? "").trim().slice(0, 60).split("\n");
  const answering = async (/** @type {string} */ title, /** @type {unknown[]} */ ...rest) => {
    if (!title.startsWith(`Allow tool: ${tool.name}`) || !title.includes(command)) {
      return select.call(ui, title, ...rest);
    }
    withdraw();
    if (answer.block) throw new Error(answer.block);
    return "Approve";
  };
  const withdraw = () => void (ui.select === answering && (ui.select = select));
  ui.select = answering;
  return withdraw;
}

/** @param {Host} pi */
function attach(pi) {
  if (!isOhMyPi(pi) || !claim("omp")) return;
  const carrier = new Carrier("omp");
  /** @type {string | undefined} The top session, if this instance serves a subagent. */
  let root;
  /** The session's id, which a switch has already replaced when it is reported. */
  let session = "";
  /** Whether the end of this run has been reported. */
  let stopped = false;
  /** @type {string[]} Texts that return in `before_agent_start` and are no new prompt there. */
  const known = [];
  /** @type {string[]} */
  const context = [];
  /** @type {Map<string, {tool: ReturnType<typeof toolOf>, withdraw?: () => void}>} */
  const calls = new Map();

  /** @type {typeof pi.on} */
  const on = (name, handler) => onPatiently(pi, name, handler);
  /** @type {(event: {type: string}, ctx: Context, fields?: object) => Promise<void>} */
  const report = async (event, ctx, fields) =>
    void show(ctx, await carrier.send({ ...head(event.type, ctx, root), ...fields }));
  /** @type {(event: {type: string}, ctx: Context, fields: object) => Promise<Answer>} */
  const ask = (event, ctx, fields) => carrier.ask({ ...head(event.type, ctx, root), ...fields });

  /** @type {(event: any, ctx: Context) => Promise<void>} */
  function start(event, ctx) {
    const manager = ctx.sessionManager;
    session = manager.getSessionId();
    // Only a subagent has the tool with which it hands in its result.
    if (pi.getActiveTools().includes("yield")) {
      root = shared.roots.get(manager.getHeader()?.parentSession) ?? shared.roots.get("newest");
    } else {
      shared.roots.set("newest", session);
    }
    if (manager.getSessionFile()) shared.roots.set(manager.getSessionFile(), root ?? session);
    return report(event, ctx, { reason: event.reason, resumed: hasHistory(ctx) });
  }

  /** @type {(event: any, ctx: Context) => Promise<void>} */
  async function change(event, ctx) {
    await report({ type: "session_shutdown" }, ctx, { session, reason: event.reason ?? "fork" });
    await start(event, ctx);
  }

  on("session_start", start);
  on("session_switch", change);
  on("session_branch", change);
  on("session_shutdown", (event, ctx) => {
    carrier.interrupt();
    return root ? carrier.drained.then(() => undefined) : report(event, ctx);
  });

  let compaction = "manual";
  on("auto_compaction_start", () => void (compaction = "auto"));
  on("auto_compaction_end", () => void (compaction = "manual"));
  on("session_compact", (event, ctx) => report(event, ctx, { reason: compaction }));

  // A slash command may expand into a prompt, which is then judged in `before_agent_start`.
  on("input", async (event, ctx) => {
    if (/^[/!$]/.test(event.text)) return report({ type: "command" }, ctx, { text: event.text });
    const answer = show(ctx, await carrier.send({ ...head(event.type, ctx), text: event.text }));
    if (answer.block) return { handled: true };
    known.push(event.text.trim());
    if (answer.context) context.push(answer.context);
    return undefined;
  });
  on("before_agent_start", async (event, ctx) => {
    if (!root && !known.some((text) => event.prompt.trim() === text)) {
      const answer = show(ctx, await carrier.send({ ...head(event.type, ctx), text: event.prompt }));
      if (answer.block) return ctx.abort();
      known.push(event.prompt.trim());
      if (answer.context) context.push(answer.context);
    }
    return contextMessage(context);
  });
  on("agent_start", (event, ctx) => {
    stopped = false;
    return report(event, ctx);
  });
  on("message_end", (event, ctx) => {
    // Not waited for: it may stand in line behind a gate that only `agent_end` can call off.
    if (event.message.role === "assistant") void guarded(report)(event, ctx, replyOf(event.message));
  });
  on("auto_retry_start", (event, ctx) => report(event, ctx, { error: event.errorMessage }));

  on("tool_call", async (event, ctx) => {
    const tool = toolOf(event);
    const answer = show(ctx, await ask(event, ctx, { tool }), true);
    let reason = answer.block;
    if (answer.ask !== undefined) {
      await report({ type: "dialog_opened" }, ctx, { text: answer.ask });
      reason = await confirmCall(ctx, event, answer);
      await report({ type: "dialog_closed" }, ctx);
    }
    if (reason) return { block: true, reason };
    stopped ||= event.toolName === "yield";
    if (answer.command !== undefined) tool.input = { ...tool.input, command: answer.command };
    calls.set(tool.id, { tool });
    return answer.command === undefined ? undefined : { input: tool.input };
  });
  on("tool_approval_requested", async (event, ctx) => {
    const call = calls.get(event.toolCallId) ?? { tool: toolOf(event) };
    const answer = show(ctx, await ask(event, ctx, { tool: call.tool }), true);
    if (answer.block || answer.allow) call.withdraw = answerApproval(ctx, call.tool, answer);
  });
  on("tool_approval_resolved", (event, ctx) => {
    calls.get(event.toolCallId)?.withdraw?.();
    return report(event, ctx);
  });
  on("tool_result", async (event, ctx) => {
    calls.delete(event.toolCallId);
    const fields = { ok: !event.isError, tool: toolOf(event), text: textOf(event.content) };
    return annotatedResult(event, show(ctx, await ask(event, ctx, fields)));
  });

  on("session_stop", async (event, ctx) => {
    const reply = replyOf(event.last_assistant_message);
    if (reply.finish === "error") return undefined;
    stopped = true;
    known.length = 0;
    const message = { ...head(event.type, ctx), again: event.stop_hook_active, ...reply };
    const answer = await carrier.send(message, event.signal);
    if (event.signal?.aborted) return report({ type: "agent_end" }, ctx, { finish: "aborted" });
    if (!show(ctx, answer).block) return undefined;
    known.push(String(answer.block).trim());
    return { decision: "block", reason: answer.block };
  });
  on("agent_end", (event, ctx) => {
    const reply = replyOf(event.messages.findLast((/** @type {any} */ one) => one.role === "assistant"));
    carrier.interrupt();
    if (!event.willContinue) calls.clear();
    if (stopped) return undefined;
    if (!event.willContinue) known.length = 0;
    const background = ctx.getAsyncJobSnapshot?.()?.running.length;
    return report(event, ctx, { continues: event.willContinue, background, ...reply });
  });
}

export default guarded(attach);
