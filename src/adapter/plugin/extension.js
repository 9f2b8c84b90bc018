// What the extensions of Pi and of its fork Oh-My-Pi have in common.

import { shared, textOf, unanswered } from "./carrier.js";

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
 * @typedef {(answer: import("./carrier.js").Answer, event: any, ctx: Context) => unknown} Refusal
 * @typedef {(name: string, refuse: Refusal, handler: Handler) => void} OnGate
 *
 * @typedef {object} Host
 * @property {(event: string, handler: Handler) => void} on
 * @property {() => string[]} getActiveTools
 * @property {(text: string) => unknown} sendUserMessage
 * @property {any} [pi]
 */

/** @type {Map<string, string>} The folder where each top session started. */
const starts = (/** @type {any} */ (shared).starts ??= new Map());

/**
 * Wraps the function that sets an extension up. If it threw, Pi would not start.
 * @param {(host: Host) => void} attach
 * @returns {(host: Host) => void}
 */
export function loadable(attach) {
  return (host) => {
    try {
      attach(host);
    } catch (error) {
      const cause = `Tenter's plugin failed to load (${error}), so no gate runs`;
      process.stderr.write(`${cause}. Update Tenter, and run \`tenter connect\`.\n`);
    }
  };
}

/**
 * Wraps the handler of a gate, so that a fault in it refuses what the gate was to judge.
 * @param {Handler} handler
 * @param {Refusal} refuse
 * @returns {Handler}
 */
export function refusingOnFault(handler, refuse) {
  return async (event, ctx) => {
    try {
      return await handler(event, ctx);
    } catch (error) {
      const answer = unanswered(error);
      return answer.block ? refuse(show(ctx, answer), event, ctx) : undefined;
    }
  };
}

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
  const session = root ?? own;
  if (!starts.has(session)) starts.set(session, ctx.cwd);
  const folders = { cwd: ctx.cwd, start: starts.get(session) };
  // A subagent has no UI of its own, but its top session's user can be asked.
  const ui = (/** @type {any} */ (shared).hasUi ||= ctx.hasUI);
  return { event, session, subagent, ...folders, model: ctx.model?.id, attended: ctx.hasUI, ui };
}

/**
 * Shows the user a notice and, unless the UI shows it anyway, a block's reason.
 * @param {Context} ctx
 * @param {import("./carrier.js").Answer} answer
 */
export function show(ctx, answer, uiShowsReason = false) {
  const text = [answer.block, answer.notice].filter(Boolean).join("\n");
  try {
    // Two messages, since Oh-My-Pi shows only one line of each when it is short of room.
    for (const message of uiShowsReason ? [answer.notice] : [answer.block, answer.notice]) {
      if (ctx.hasUI && message) ctx.ui.notify(message, "warning");
    }
    if (ctx.hasUI) return answer;
  } catch {
    // A UI that fails must not cost the answer.
  }
  if (text) process.stderr.write(`${text}\n`);
  return answer;
}

/** @param {Context} ctx */
export function hasHistory(ctx) {
  const entries = ctx.sessionManager.getEntries();
  return entries.some((/** @type {any} */ entry) => entry.type === "message");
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
  const text = textOf(message?.content);
  return { finish: message?.stopReason, error: message?.errorMessage, text };
}

/** @param {any} event */
function wholeCall(event) {
  return `${event.toolName} ${JSON.stringify(event.input)}`;
}

/**
 * Asks the user about a call, as a gate wished. Gives the reason to refuse it, if there is one.
 * @param {import("./carrier.js").Carrier} carrier
 * @param {import("./carrier.js").Message} about
 * @param {Context} ctx
 * @param {any} event
 * @param {import("./carrier.js").Answer} answer
 */
export async function confirmCall(carrier, about, ctx, event, answer) {
  if (answer.ask === undefined) return undefined;
  const what = answer.command ?? event.input.command ?? event.input.path ?? wholeCall(event);
  const open = async (/** @type {AbortSignal} */ signal) => {
    const asking = ctx.ui.confirm("Allow this call?", `${what}\n\n${answer.ask}`, { signal });
    const confirmed = await asking.catch(() => false);
    return confirmed ? undefined : "The user declined.";
  };
  const refusal = await carrier.either(about, answer.request, open, (choice) => choice.block);
  return refusal && `${refusal} ${answer.ask}`;
}

/**
 * The fields of a message about a tool's result.
 * @param {any} event
 * @param {object} tool
 */
export function resultOf(event, tool) {
  return { ok: !event.isError, tool, text: textOf(event.content) };
}

/**
 * The content of a tool's result as the gates leave it, or nothing if they had nothing to say.
 * @param {object[]} content
 * @param {import("./carrier.js").Answer} answer
 */
export function judgedContent(content, answer) {
  const texts = [answer.block, answer.context].filter(Boolean);
  const notes = texts.map((text) => ({ type: "text", text }));
  if (answer.output !== undefined) return [{ type: "text", text: answer.output }, ...notes];
  return notes.length > 0 ? [...content, ...notes] : undefined;
}

/**
 * The result of `before_agent_start` that gives the model some context.
 * @param {string[]} texts Emptied.
 */
export function contextMessage(texts) {
  const content = texts.splice(0).join("\n\n");
  return content ? { message: { customType: "tenter", content, display: false } } : undefined;
}
