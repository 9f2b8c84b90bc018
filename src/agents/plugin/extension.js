// What the extensions of Pi and of its fork Oh-My-Pi have in common.

import { textOf } from "./carrier.js";

/**
 * @typedef {object} Context The second argument of every handler.
 * @property {string} cwd
 * @property {boolean} hasUI
 * @property {{id: string}} [model]
 * @property {AbortSignal} [signal]
 * @property {any} sessionManager
 * @property {any} ui
 * @property {() => void} abort
 * @property {() => {running: unknown[]} | null} [getAsyncJobSnapshot]
 *
 * @typedef {(event: any, ctx: Context) => unknown} Handler
 * @typedef {{on(event: string, handler: Handler): void, getActiveTools(): string[]}} Host
 */

/**
 * Both agents load the extensions in `$PI_CODING_AGENT_DIR`, so each may meet the other's.
 * @param {Host} host
 */
export function isOhMyPi(host) {
  return "zod" in host;
}

/**
 * The fields with which every message begins.
 * @param {string} event
 * @param {Context} ctx
 * @param {string} [root] The top session, if `ctx` is a subagent's.
 * @returns {import("./carrier.js").Message}
 */
export function head(event, ctx, root) {
  const own = ctx.sessionManager.getSessionId();
  const subagent = root ? own : undefined;
  return { event, session: root ?? own, subagent, cwd: ctx.cwd, model: ctx.model?.id, attended: ctx.hasUI };
}

/**
 * Shows the user a notice and, unless the UI shows it anyway, a block's reason.
 * @param {Context} ctx
 * @param {import("./carrier.js").Answer} answer
 */
export function show(ctx, answer, uiShowsReason = false) {
  const reason = ctx.hasUI && uiShowsReason ? undefined : answer.block;
  const text = [answer.notice, reason].filter(Boolean).join("\n");
  if (text && ctx.hasUI) ctx.ui.notify(text, "warning");
  else if (text) process.stderr.write(`${text}\n`);
  return answer;
}

/** @param {Context} ctx */
export function hasHistory(ctx) {
  return ctx.sessionManager.getEntries().some((/** @type {any} */ entry) => entry.type === "message");
}

/** @param {any} event */
export function toolOf(event) {
  return { id: event.toolCallId, name: event.toolName, input: event.input };
}

/**
 * How a reply of the model ended, and what it said.
 * @param {any} message
 */
export function replyOf(message) {
  return { finish: message?.stopReason, error: message?.errorMessage, text: textOf(message?.content) };
}

/**
 * Asks the user about a call, as a gate wished. Gives the reason to refuse it, if there is one.
 * @param {Context} ctx
 * @param {any} event
 * @param {import("./carrier.js").Answer} answer
 */
export async function confirmCall(ctx, event, answer) {
  if (answer.ask === undefined) return undefined;
  const what = answer.command ?? event.input.command ?? event.input.path ?? event.toolName;
  const confirmed = await ctx.ui.confirm("Allow this call?", `${what}\n\n${answer.ask}`).catch(() => false);
  return confirmed ? undefined : `The user declined. ${answer.ask}`;
}

/**
 * A tool's result with what the gates had to say about it.
 * @param {any} event
 * @param {import("./carrier.js").Answer} answer
 */
export function annotatedResult(event, answer) {
  const notes = [answer.block, answer.context].filter(Boolean).map((text) => ({ type: "text", text }));
  if (notes.length === 0) return undefined;
  return { content: [...event.content, ...notes], structuredContent: event.structuredContent };
}

/**
 * The result of `before_agent_start` that gives the model some context.
 * @param {string[]} texts Emptied.
 */
export function contextMessage(texts) {
  const content = texts.splice(0).join("\n\n");
  return content ? { message: { customType: "tenter", content, display: false } } : undefined;
}
