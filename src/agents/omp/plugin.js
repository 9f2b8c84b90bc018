// Oh-My-Pi's events, on their way to `tenter hook omp`.

import { Carrier, claim, guarded, shared, textOf } from "../../adapter/plugin/carrier.js";
import { unanswered } from "../../adapter/plugin/carrier.js";
import { confirmCall, contextMessage, hasHistory, head } from "../../adapter/plugin/extension.js";
import { isOhMyPi, judgedContent } from "../../adapter/plugin/extension.js";
import { loadable, refusingOnFault, replyOf, resultOf } from "../../adapter/plugin/extension.js";
import { show, toolOf } from "../../adapter/plugin/extension.js";

/**
 * @typedef {import("../../adapter/plugin/extension.js").Context} Context
 * @typedef {import("../../adapter/plugin/extension.js").Handler} Handler
 * @typedef {import("../../adapter/plugin/extension.js").Host} Host
 * @typedef {import("../../adapter/plugin/carrier.js").Answer} Answer
 */

/** Oh-My-Pi gives a handler 30 s. */
const LEG_MS = 20_000;
const UNFINISHED = Symbol("unfinished");

/**
 * Registers a handler that may take as long as it needs. Oh-My-Pi runs an event's handlers one
 * after another, each with a fresh time limit, so the wait is passed on to further handlers like a
 * baton.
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
 * @typedef {object} Takeover
 * @property {(...args: any[]) => boolean} isOurs
 * @property {(open: (...args: any[]) => Promise<any>, ...args: any[]) => Promise<any>} run
 */

/**
 * @type {WeakMap<object, Record<string, Takeover[]>>} By the UI and its method, the oldest first.
 */
const takeovers = (/** @type {any} */ (shared).takeovers ??= new WeakMap());

/**
 * Takes over a dialog that Oh-My-Pi opens right after this event, since a handler's result is
 * ignored there. Returns what undoes that.
 * @param {Context} ctx
 * @param {"select" | "askDialog"} method
 * @param {Takeover} takeover
 */
function takeOver(ctx, method, takeover) {
  const ui = Object.getPrototypeOf(ctx).ui;
  const methods = takeovers.get(ui) ?? {};
  takeovers.set(ui, methods);
  const waiting = methods[method] ?? [];
  if (!methods[method] && ui[method]) {
    const open = ui[method].bind(ui);
    methods[method] = waiting;
    ui[method] = (/** @type {unknown[]} */ ...args) => {
      const fitting = waiting.filter((one) => one.isOurs(...args));
      // An answer must never go to another call's dialog.
      if (fitting.length !== 1) return open(...args);
      waiting.splice(waiting.indexOf(fitting[0]), 1);
      return fitting[0].run(open, ...args);
    };
  }
  waiting.push(takeover);
  return () => void (waiting.includes(takeover) && waiting.splice(waiting.indexOf(takeover), 1));
}

/** @param {Answer} choice */
function selected(choice) {
  if (choice.block) throw new Error(choice.block);
  return "Approve";
}

/** @type {(question: any, chosen?: string[]) => object} */
function answered({ id, question, multi = false, options: offered }, chosen = []) {
  const options = offered.map((/** @type {any} */ option) => option.label);
  const selectedOptions = chosen.filter((label) => options.includes(label));
  const customInput = selectedOptions.length > 0 ? undefined : chosen[0];
  return { id, question, options, multi, selectedOptions, customInput };
}

/**
 * Answers an approval dialog as the gates did, before it shows, or as the user does from elsewhere.
 * @param {(open: (signal: AbortSignal) => Promise<unknown>, take: (choice: Answer) => unknown) =>
 * Promise<unknown>} either
 * @param {{name: string, input?: any}} tool
 * @param {Answer} answer
 * @returns {Takeover}
 */
function approval(either, tool, answer) {
  const [command = ""] = String(tool.input?.command ?? "").trim().slice(0, 60).split("\n");
  return {
    isOurs: (title) => title.startsWith(`Allow tool: ${tool.name}`) && title.includes(command),
    run: async (open, title, options) =>
      answer.block || answer.allow
        ? selected(answer) : either((signal) => open(title, options, { signal }), selected),
  };
}

/**
 * Lets the user answer the questions of an `ask` call from elsewhere.
 * @param {Parameters<typeof approval>[0]} either
 * @param {any} input
 * @returns {Takeover}
 */
function questions(either, input) {
  return {
    isOurs: (asked) => asked[0]?.question === input.questions?.[0]?.question,
    run: (open, /** @type {any[]} */ asked, options) =>
      either(
        (signal) =>
          open(asked, { ...options, signal: AbortSignal.any([signal, options?.signal ?? signal]) }),
        ({ answers }) =>
          ({ kind: "submit", results: asked.map((one, at) => answered(one, answers?.[at])) }),
      ),
  };
}

/**
 * A call, with the files that only the running agent can tell.
 * @param {Host} pi
 * @param {any} event
 */
function describe(pi, event) {
  const { toolName: name, input, details } = event;
  /** @type {unknown[]} */
  const files = [];
  const skill = name === "manage_skill" ? input : name === "learn" && input.skill;
  if (skill) files.push(`${pi.pi.getAgentDir()}/managed-skills/${skill.name}/SKILL.md`);
  // An edit may have found its file elsewhere than the call said.
  if (name === "edit" && details)
    for (const one of details.perFileResults ?? [details]) files.push(one.path);
  const known =
    JSON.stringify(input).toLowerCase().includes("skill://") ? pi.pi.getActiveSkills() : [];
  const skills = Object.fromEntries(known.map((/** @type {any} */ one) => [one.name, one.baseDir]));
  return { ...toolOf(event), files: files.filter((file) => typeof file === "string"), skills };
}

/**
 * A tool's result as the gates leave it.
 * @param {Answer} answer
 * @param {any} event
 */
function judgedResult(answer, event) {
  const content = judgedContent(event.content, answer);
  // Code in `eval` gets the details too, which have the output once more.
  const isForCode = answer.output !== undefined && event.toolCallId.startsWith("js-");
  return content && { content, details: isForCode ? {} : undefined };
}

/**
 * The background jobs whose output a message brings, but for subagents: their calls have met the
 * gates.
 * @param {any} message
 * @returns {{jobId: string, type: string}[]}
 */
function jobsOf(message) {
  if (message.customType !== "async-result") return [];
  const jobs = message.details?.jobs ?? [{ type: "bash" }];
  return jobs.filter((/** @type {any} */ job) => job.type !== "task");
}

/**
 * Oh-My-Pi's own object for the session.
 * @param {Host} pi
 * @param {Context} ctx
 */
function innerSession(pi, ctx) {
  const isOurs = (/** @type {any} */ one) =>
    one.session?.sessionId === ctx.sessionManager.getSessionId();
  return pi.pi.AgentRegistry.global().list().find(isOurs)?.session;
}

/**
 * Oh-My-Pi sends the first prompt to a model for a title before `before_agent_start` can refuse it.
 * This hands each such request to `hold` instead.
 * @type {(pi: Host, ctx: Context, hold: (request: () => void) => void) => void}
 */
function holdTitles(pi, ctx, hold) {
  const inner = innerSession(pi, ctx);
  const request = inner && Object.getPrototypeOf(inner).maybeStartTitleGeneration;
  if (!request) return;
  inner.maybeStartTitleGeneration =
    (/** @type {unknown[]} */ ...args) => hold(() => request.apply(inner, args));
}

/**
 * Takes a refused prompt out of the queue, if it was typed during a turn. After an abort Oh-My-Pi
 * would put it back, and try it again without end.
 * @param {Host} pi
 * @param {Context} ctx
 * @param {string} prompt Several queued ones may be joined in it.
 */
function unqueue(pi, ctx, prompt) {
  const agent = innerSession(pi, ctx)?.agent;
  /** @type {any[][]} */
  const queues = agent ? [agent.peekSteeringQueue(), agent.peekFollowUpQueue()] : [];
  const isRefused = (/** @type {any} */ message) =>
    `\n\n${prompt}\n\n`.includes(`\n\n${textOf(message.content)}\n\n`);
  if (!agent?.state.isStreaming || !queues.flat().some(isRefused)) return false;
  agent.replaceQueues(...queues.map((queue) => queue.filter((message) => !isRefused(message))));
  return true;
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
  /** @type {(() => void) | undefined} Asks for a title, once the prompt has passed the gates. */
  let requestTitle;
  /** @type {string[]} Texts that return in `before_agent_start` and are no new prompt there. */
  const known = [];
  /** @type {string[]} */
  const context = [];
  /** @type {Map<string, {tool: ReturnType<typeof toolOf>, withdraw?: () => void}>} */
  const calls = new Map();
  /** @type {Map<string, () => void>} What withdraws the takeover of a call's approval dialog. */
  const approvals = new Map();
  /** @type {Map<string, object>} The calls that went on in the background, by their job's id. */
  const jobs = new Map();
  /**
   * @type {Map<string, object[] | undefined>} What the gates made of each message with such output.
   */
  const delivered = new Map();

  /** @type {typeof pi.on} */
  const on = (name, handler) => onPatiently(pi, name, handler);
  /** @type {import("../../adapter/plugin/extension.js").OnGate} */
  const gate = (name, refuse, handler) => on(name, refusingOnFault(handler, refuse));
  /** @type {(event: {type: string}, ctx: Context, fields?: object) => Promise<void>} */
  const report = async (event, ctx, fields) =>
    void show(ctx, await carrier.send({ ...head(event.type, ctx, root), ...fields }));
  /** @type {(event: {type: string}, ctx: Context, fields: object) => Promise<Answer>} */
  const ask = (event, ctx, fields) => carrier.ask({ ...head(event.type, ctx, root), ...fields });

  /** @type {(ctx: Context, answer: Answer) => Parameters<typeof approval>[0]} */
  const either = (ctx, answer) => (open, take) =>
    carrier.either(head("", ctx, root), answer.request, open, take);

  /** @type {(event: any, ctx: Context) => Promise<void>} */
  function start(event, ctx) {
    const manager = ctx.sessionManager;
    session = manager.getSessionId();
    // Only a subagent has the tool with which it hands in its result.
    if (pi.getActiveTools().includes("yield")) {
      root = shared.roots.get(manager.getHeader()?.parentSession) ?? shared.roots.get("newest");
    } else {
      shared.roots.set("newest", session);
      void guarded(holdTitles)(pi, ctx, (request) => (requestTitle = request));
    }
    if (manager.getSessionFile()) shared.roots.set(manager.getSessionFile(), root ?? session);
    return report(event, ctx, { reason: event.reason, resumed: hasHistory(ctx) });
  }

  /** @type {(event: any, ctx: Context) => Promise<void>} */
  async function change(event, ctx) {
    await report({ type: "session_shutdown" }, ctx, { session, reason: event.reason ?? "fork" });
    await start(event, ctx);
  }

  // Not waited for: Oh-My-Pi would drop Enter meanwhile. A prompt stands in line behind it.
  on("session_start", (event, ctx) => void guarded(start)(event, ctx));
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
  gate("input", () => ({ handled: true }), async (event, ctx) => {
    if (/^[/!$]/.test(event.text)) return report({ type: "command" }, ctx, { text: event.text });
    const answer = show(ctx, await carrier.send({ ...head(event.type, ctx), text: event.text }));
    if (answer.block) return { handled: true };
    known.push(event.text.trim());
    if (answer.context) context.push(answer.context);
    return undefined;
  });
  gate("before_agent_start", (_answer, _event, ctx) => ctx.abort(), async (event, ctx) => {
    const title = requestTitle;
    requestTitle = undefined;
    if (!root && !known.some((text) => event.prompt.trim() === text)) {
      const answer =
        show(ctx, await carrier.send({ ...head(event.type, ctx), text: event.prompt }));
      if (answer.block) return unqueue(pi, ctx, event.prompt) ? undefined : ctx.abort();
      known.push(event.prompt.trim());
      if (answer.context) context.push(answer.context);
    }
    if (title) void guarded(title)();
    if (!root && ctx.hasUI)
      carrier.awaitCallback(head(event.type, ctx), (text) => pi.sendUserMessage(text));
    return contextMessage(context);
  });
  on("agent_start", (event, ctx) => {
    stopped = false;
    return report(event, ctx);
  });
  on("message_end", (event, ctx) => {
    // Not waited for: it may stand in line behind a gate that only `agent_end` can call off.
    if (event.message.role === "assistant")
      void guarded(report)(event, ctx, replyOf(event.message));
  });
  on("auto_retry_start", (event, ctx) => report(event, ctx, { error: event.errorMessage }));

  gate("tool_call", (answer) => ({ block: true, reason: answer.block }), async (event, ctx) => {
    const tool = describe(pi, event);
    const answer = show(ctx, await ask(event, ctx, { tool, awaits: ctx.hasUI }), true);
    let reason = answer.block;
    if (answer.ask !== undefined) {
      await report({ type: "dialog_opened" }, ctx, { text: answer.ask });
      reason = await confirmCall(carrier, head("", ctx, root), ctx, event, answer);
      await report({ type: "dialog_closed" }, ctx);
    }
    if (reason) return { block: true, reason };
    stopped ||= event.toolName === "yield";
    if (answer.command !== undefined) tool.input = { ...tool.input, command: answer.command };
    const isQuestion = event.toolName === "ask" && answer.request && answer.ask === undefined;
    const withdraw =
      isQuestion
        ? takeOver(ctx, "askDialog", questions(either(ctx, answer), event.input))
        : undefined;
    calls.set(tool.id, { tool, withdraw });
    return answer.command === undefined ? undefined : { input: tool.input };
  });
  // After a fault the dialog opens, and the user decides.
  gate("tool_approval_requested", () => undefined, async (event, ctx) => {
    const call = calls.get(event.toolCallId) ?? { tool: toolOf(event) };
    const answer = show(ctx, await ask(event, ctx, { tool: call.tool, awaits: ctx.hasUI }), true);
    if (!answer.block && !answer.allow && !answer.request) return;
    const withdraw = takeOver(ctx, "select", approval(either(ctx, answer), call.tool, answer));
    approvals.set(event.toolCallId, withdraw);
  });
  on("tool_approval_resolved", (event, ctx) => {
    approvals.get(event.toolCallId)?.();
    approvals.delete(event.toolCallId);
    return report(event, ctx);
  });
  gate("tool_result", judgedResult, async (event, ctx) => {
    calls.get(event.toolCallId)?.withdraw?.();
    calls.delete(event.toolCallId);
    const tool = describe(pi, event);
    if (event.details?.async?.jobId) jobs.set(event.details.async.jobId, tool);
    return judgedResult(show(ctx, await ask(event, ctx, resultOf(event, tool))), event);
  });

  /** @type {(message: any, ctx: Context) => Promise<object[] | undefined>} */
  async function judgeDelivery(message, ctx) {
    const key = `${message.timestamp} ${jobsOf(message).map((job) => job.jobId)}`;
    if (delivered.has(key)) return delivered.get(key);
    const whole =
      Array.isArray(message.content) ? message.content : [{ type: "text", text: message.content }];
    let [content, isFinal] = [whole, true];
    for (const job of jobsOf(message)) {
      const tool = jobs.get(job.jobId) ?? { name: job.type, input: {} };
      const result = resultOf({ content }, { ...tool, again: true });
      // oxlint-disable-next-line no-await-in-loop -- A job's gates get what those before left.
      const answer = show(ctx, await ask({ type: "tool_result" }, ctx, result));
      content = judgedContent(content, answer) ?? content;
      isFinal &&= !answer.unjudged;
    }
    if (content === whole) content = undefined;
    if (isFinal) delivered.set(key, content);
    return content;
  }
  // A background job's output has no `tool_result`. It can be changed only on its way to each model
  // call.
  on("context", async (event, ctx) => {
    if (event.messages.flatMap(jobsOf).length === 0) return undefined;
    const messages = event.messages.map(async (/** @type {any} */ message) => {
      if (jobsOf(message).length === 0) return message;
      const withheld = (/** @type {unknown} */ error) =>
        judgedContent([], show(ctx, unanswered(error)));
      const content = await judgeDelivery(message, ctx).catch(withheld);
      return content ? { ...message, content } : message;
    });
    return { messages: await Promise.all(messages) };
  });

  gate("session_stop", () => undefined, async (event, ctx) => {
    const reply = replyOf(event.last_assistant_message);
    if (reply.finish === "error") return undefined;
    stopped = true;
    known.length = 0;
    const message = { ...head(event.type, ctx), again: event.stop_hook_active, ...reply };
    const answer = await carrier.send(message, event.signal);
    if (event.signal?.aborted) return report({ type: "agent_end" }, ctx, { finish: "aborted" });
    // Without a verdict nobody counts the tries.
    if (!show(ctx, answer).block || answer.unjudged) return undefined;
    known.push(String(answer.block).trim());
    return { decision: "block", reason: answer.block };
  });
  on("agent_end", (event, ctx) => {
    const reply =
      replyOf(event.messages.findLast((/** @type {any} */ one) => one.role === "assistant"));
    carrier.interrupt();
    for (const call of calls.values()) call.withdraw?.();
    if (!event.willContinue) calls.clear();
    if (stopped) return undefined;
    if (!event.willContinue) known.length = 0;
    const background = ctx.getAsyncJobSnapshot?.()?.running.length;
    return report(event, ctx, { continues: event.willContinue, background, ...reply });
  });
}

export default loadable(attach);
