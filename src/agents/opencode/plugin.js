// OpenCode's events, on their way to `tenter hook opencode`.

import { isMainThread } from "node:worker_threads";
import { Carrier, claim, guarded, shared, textOf } from "../../adapter/plugin/carrier.js";
import { unanswered } from "../../adapter/plugin/carrier.js";

/** @typedef {import("../../adapter/plugin/carrier.js").Answer} Answer */

/** The terminal UI hosts its plugins in a worker. */
const HAS_OWN_UI = !isMainThread;
const ARGS = process.argv.slice(2);
/** `opencode run` exits at the first sign of idleness, and waits for no event handler. */
const ONE_SHOT =
  isMainThread && ARGS.includes("run") && !ARGS.some((arg) => /^(-i|--interactive)$/.test(arg));
/** So its turn has to be judged before it is idle. */
const EXITS_AT_IDLE = ONE_SHOT;
/** The UI answers a refused prompt with a toast that gives no reason. A later toast replaces it. */
const TOAST_DELAY_MS = 400;
const TOAST_GAP_MS = 200;
const TOAST_MS = 10_000;
/** A last bound. Tenter gives up sooner. */
const MAX_OBJECTIONS = 8;

/** What is known of one session, a subagent's included. */
class Session {
  carrier = new Carrier("opencode");
  /** @type {Session} The top session. */
  root = this;
  announced = false;
  /** A turn has begun whose end has not been reported. */
  working = false;
  /** @type {any} The newest message of the model. */
  reply;
  text = "";
  callsTools = false;
  /** @type {any} */
  error;
  /** @type {string | undefined} */
  compaction;
  /**
   * @type {Map<string, {id: string, name: string, input: unknown}>} Calls that passed the gates.
   */
  calls = new Map();
  /** @type {Map<string, string>} The ids of Tenter's requests, by the call of the question tool. */
  questions = new Map();
  /**
   * @type {Map<string, () => unknown>} What ends the wait beside each open dialog, by OpenCode's id
   *   for it.
   */
  dialogs = new Map();
  /**
   * @type {Map<string, string>} Reasons for which a one-shot run was sent back, by the reply
   *   refused.
   */
  objections = new Map();
  /** How often it has been sent back since the last prompt. */
  sentBack = 0;
  /**
   * @type {Map<string, Promise<string | undefined>>} What the model gets in place of a failed
   *   call's text.
   */
  failures = new Map();
  /** @type {string | undefined} A reason on its way back as a prompt. */
  echo;
  /** @type {Promise<unknown>} Settles when the last turn's end has been dealt with. */
  ending = Promise.resolve();

  /**
   * @param {string} id
   * @param {Session | undefined} parent
   * @param {boolean} resumed
   */
  constructor(id, parent, resumed) {
    this.id = id;
    if (parent) this.root = parent.root;
    this.resumed = resumed;
  }

  /** @param {string} dialog */
  closeDialog(dialog) {
    this.dialogs.get(dialog)?.();
    this.dialogs.delete(dialog);
  }
}

/**
 * All the text in a tool's result. An MCP tool's is a list of parts, which can contain whole files.
 * @param {any} result
 * @returns {string}
 */
function textOfResult(result) {
  /** @type {any[]} */
  const parts = result.content ?? [];
  return result.output ??
    parts.flatMap((part) => part.text ?? part.resource?.text ?? []).join("\n");
}

/** @type {(result: any, answer: Answer) => void} */
function amendResult(result, { output, block, context }) {
  const isMcp = Array.isArray(result.content);
  if (output !== undefined) {
    const replaced = isMcp ? { content: [{ type: "text", text: output }] } : { output };
    Object.assign(result, { attachments: undefined, structuredContent: undefined }, replaced);
  }
  for (const text of [block, context].filter(Boolean)) {
    if (isMcp) result.content.push({ type: "text", text });
    else result.output += `\n\n${text}`;
  }
}

/**
 * Of a call that was interrupted, the model gets the output so far. Of another, the error.
 * @param {any} state
 * @returns {[outer: any, field: string]}
 */
function placeOfFailure(state) {
  const hasOutput = state.metadata?.interrupted && typeof state.metadata.output === "string";
  return hasOutput ? [state.metadata, "output"] : [state, "error"];
}

/** @param {{client: any, directory: string, worktree: string}} host */
function attach({ client, directory, worktree }) {
  if (!claim(client)) return {};
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  /** @type {Session | undefined} The top session that got the last prompt. */
  let current;
  /**
   * @type {{worktree: string, mcp?: string[], shell?: string}} What it takes to understand a call.
   */
  const setup = { worktree };

  /**
   * A session that was not created in this process is looked up, to learn its parent.
   * @param {string} id
   * @returns {Promise<Session>}
   */
  async function find(id) {
    let session = sessions.get(id);
    if (session) return session;
    const parentID = (await client.session.get({ path: { id } })).data?.parentID;
    const parent = parentID ? await find(parentID) : undefined;
    session = sessions.get(id) ?? new Session(id, parent, true);
    sessions.set(id, session);
    return session;
  }

  /**
   * @type {(session: Session, event: string, fields?: object) =>
   *   import("../../adapter/plugin/carrier.js").Message}
   */
  function messageOf(session, event, fields) {
    const subagent = session.root === session ? undefined : session.id;
    const model = session.reply?.modelID;
    const origin = { session: session.root.id, subagent, cwd: directory, model };
    return { event, ...origin, attended: !ONE_SHOT, ...fields };
  }

  /**
   * A toast that opens while a session is first drawn lies beneath its messages, and so does each
   * that replaces it. One that lasts a moment closes it.
   * @param {string} message
   */
  async function toast(message) {
    await client.tui.showToast({ body: { message, variant: "warning", duration: 1 } });
    await new Promise((resolve) => setTimeout(resolve, TOAST_GAP_MS));
    await client.tui.showToast({ body: { message, variant: "warning", duration: TOAST_MS } });
  }

  /** @type {(answer: Answer, delay?: number) => Answer} */
  function show(answer, delay = 0) {
    const message = [answer.block, answer.notice].filter(Boolean).join("\n");
    if (message && ONE_SHOT) process.stderr.write(`${message}\n`);
    else if (message) setTimeout(guarded(toast), delay, message);
    return answer;
  }

  /**
   * Tells the user of a fault in a handler, and keeps it from OpenCode.
   * @template {unknown[]} Arguments
   * @param {(...args: Arguments) => unknown} handler
   */
  function reported(handler) {
    return async (/** @type {Arguments} */ ...args) => {
      try {
        await handler(...args);
      } catch (error) {
        const cause = `Tenter's plugin failed (${error}), so a gate may have had no effect.`;
        show({ notice: `${cause} Please report this.` });
      }
    };
  }

  /**
   * OpenCode takes an exception as a refusal. A fault on the way to the gates is one too.
   * @param {(input: any, output: any) => Promise<Answer>} handler
   */
  function refusing(handler) {
    return async (/** @type {any} */ input, /** @type {any} */ output) => {
      const { block } =
        await handler(input, output).catch((error) => show(unanswered(error), TOAST_DELAY_MS));
      if (block) throw new Error(block);
    };
  }

  /**
   * @type {(session: Session, event: string, fields?: object, mode?: "send" | "ask") =>
   *   Promise<Answer>}
   */
  async function send(session, event, fields, mode = "send") {
    const message = messageOf(session, event, fields);
    const answer =
      ONE_SHOT ? session.carrier.sendAndHold(message) : await session.carrier[mode](message);
    return show(answer, event === "chat.message" ? TOAST_DELAY_MS : 0);
  }

  /** @param {Session} session */
  function turnEnd(session) {
    const others =
      [...sessions.values()].filter((other) => other.root === session && other.working);
    const error = session.error?.data?.message ?? session.error?.name;
    const finish = session.callsTools ? "tool-calls" : session.reply?.finish;
    const reason = session.error?.name;
    return { finish, reason, error, background: others.length, text: session.text };
  }

  /**
   * In a one-shot run the last chance to go on is while the finished reply is being announced: the
   * loop takes another step if the reply's end is "unknown". `addObjections` then gives the reason.
   * @param {Session} session
   */
  function endOneShotTurn(session) {
    session.working = false;
    const end = messageOf(session, "turn.end", turnEnd(session));
    const { block, unjudged } = show(session.carrier.sendAndHold(end));
    if (!block || unjudged || ++session.sentBack > MAX_OBJECTIONS) return;
    session.working = true;
    session.objections.set(session.reply.id, block);
    session.reply.finish = "unknown";
  }

  /** @param {{info: any, parts: any[]}[]} messages */
  function addObjections(messages) {
    const user = messages.findLast(({ info }) => info.role === "user")?.info;
    for (const [after, text] of sessions.get(user?.sessionID)?.objections ?? []) {
      const index = messages.findIndex(({ info }) => info.id === after);
      const id = `${after}-tenter`;
      const parts =
        [{ id: `prt_${id}`, sessionID: user.sessionID, messageID: id, type: "text", text }];
      if (index >= 0) messages.splice(index + 1, 0, { info: { ...user, id }, parts });
    }
  }

  /**
   * Delays a request to the model until the calls that failed have been judged.
   * @param {{parts: any[]}[]} messages
   */
  async function amendFailures(messages) {
    const failed =
      messages.flatMap(({ parts }) => parts).filter((part) => part.state?.status === "error");
    for (const part of failed) {
      const [outer, field] = placeOfFailure(part.state);
      const replacement = await sessions.get(part.sessionID)?.failures.get(part.id);
      if (replacement !== undefined) outer[field] = replacement;
    }
  }

  /**
   * A tool that fails gets no `tool.execute.after`, and its text is stored before a plugin hears of
   * it.
   * @type {(session: Session, tool: object, part: any) => Promise<string | undefined>}
   */
  async function judgeFailure(session, tool, part) {
    const [outer, field] = placeOfFailure(part.state);
    // An interrupted call may have done its work.
    const ok = part.state.metadata?.interrupted ? undefined : false;
    const fields = { ...setup, ok, tool, text: outer[field] };
    const { output } = await send(session, "tool.error", fields);
    if (output === undefined) return undefined;
    outer[field] = output;
    // A resumed session reads the stored text.
    const url = `/session/${part.sessionID}/message/${part.messageID}/part/${part.id}`;
    await reported(() => client["_client"].patch({ url, body: part, throwOnError: true }))();
    return output;
  }

  /** @param {Session} session */
  async function endTurn(session) {
    session.working = false;
    session.carrier.interrupt();
    for (const dialog of session.dialogs.keys()) session.closeDialog(dialog);
    const end = turnEnd(session);
    const { block, unjudged } = await send(session, "turn.end", end);
    // Only a turn that ran to its end is sent back, never one that the user stopped.
    const isFinished = !end.reason && end.finish && end.finish !== "tool-calls";
    if (!block || unjudged || !isFinished || ++session.sentBack > MAX_OBJECTIONS) return;
    session.echo = block;
    await prompt(session, block);
  }

  /** @type {(session: Session, text: string) => Promise<void>} */
  async function prompt(session, text) {
    const { agent, providerID, modelID, variant } = session.reply ?? {};
    const model = modelID && { providerID, modelID };
    const body = { agent, variant, model, parts: [{ type: "text", text }] };
    await client.session.prompt({ path: { id: session.id }, body, throwOnError: true });
  }

  /** @type {(session: Session, info: any) => void} */
  function noteReply(session, info) {
    if (info.role !== "assistant" || info.summary) return;
    const isNew = session.reply?.id !== info.id;
    if (isNew && info.id < session.reply?.id) return;
    if (isNew) Object.assign(session, { text: "", callsTools: false, error: undefined });
    const hasEnded = info.finish && !info.error && (isNew || !session.reply.finish);
    session.reply = ONE_SHOT && hasEnded ? info : { ...info };
    if (!hasEnded) return;
    void send(session, "reply", { text: session.text });
    if (EXITS_AT_IDLE && !session.callsTools && !["tool-calls", "unknown"].includes(info.finish)) {
      endOneShotTurn(session);
    }
  }

  /** @type {(session: Session, part: any) => void} */
  function notePart(session, part) {
    if (part.type === "compaction") session.compaction = part.auto ? "auto" : "manual";
    // An interrupt may store the output so far while the gates still judge the call's result.
    const isCutOff = part.type === "tool" && placeOfFailure(part.state)[1] === "output";
    const cutOff = isCutOff && { id: part.callID, name: part.tool, input: part.state.input };
    const tool = session.calls.get(part.callID) ?? cutOff;
    if (tool && part.state.status === "error" && !session.failures.has(part.id)) {
      session.calls.delete(part.callID);
      session.failures.set(part.id, judgeFailure(session, tool, structuredClone(part)));
    }
    if (part.messageID !== session.reply?.id) return;
    if (part.type === "text") session.text = part.text;
    if (part.type === "tool" && !part.metadata?.providerExecuted) session.callsTools = true;
  }

  /**
   * Waits for the user's choice from elsewhere, until the dialog closes.
   * @type {(session: Session, dialog: string, request: string | undefined) => Promise<Answer>}
   */
  function follow(session, dialog, request) {
    const { choice, close } = session.carrier.follow(messageOf(session, ""), request);
    if (session.dialogs.has(dialog)) session.dialogs.set(dialog, close);
    else void close();
    return choice;
  }

  /** @type {(session: Session, request: any) => Promise<void>} */
  async function judgePermission(session, request) {
    const id = request.tool?.callID;
    const tool = session.calls.get(id) ?? { id, name: request.permission, input: request.metadata };
    session.dialogs.set(request.id, () => {});
    const verdict = await send(session, "permission.asked", { ...setup, tool, awaits: !ONE_SHOT });
    const answer = verdict.request ? await follow(session, request.id, verdict.request) : verdict;
    if (!answer.block && !answer.allow) return;
    if (answer.block) session.calls.delete(id);
    const body = answer.block ? { reply: "reject", message: answer.block } : { reply: "once" };
    // The client's own method for this cannot carry a reason.
    await client["_client"].post({ url: `/permission/${request.id}/reply`, body });
  }

  /** @type {(session: Session, question: any) => Promise<void>} */
  async function followQuestion(session, { id, tool }) {
    const request = session.questions.get(tool?.callID);
    session.questions.delete(tool?.callID);
    session.dialogs.set(id, () => {});
    const { answers } = await follow(session, id, request);
    await client["_client"]
      .post({ url: `/question/${id}/reply`, body: { answers }, throwOnError: true });
  }

  /** @type {(input: {event: {type: string, properties: any}}) => unknown} */
  function onEvent({ event: { type, properties } }) {
    const { sessionID, info, status } = properties;
    if (type === "session.created") {
      return sessions.set(info.id, new Session(info.id, sessions.get(info.parentID), false));
    }
    const session = sessions.get(sessionID);
    if (!session) return undefined;
    switch (type) {
      case "message.updated":
        return noteReply(session, info);
      case "message.part.updated":
        return notePart(session, properties.part);
      case "session.error":
        return (session.error = properties.error);
      case "session.status":
        return status.type === "retry" && send(session, "retry", { error: status.message });
      case "session.idle":
        return session.working && (session.ending = reported(endTurn)(session));
      case "session.compacted":
        return send(session, type, { reason: session.compaction });
      case "permission.asked":
        return judgePermission(session, properties);
      case "question.asked":
        return followQuestion(session, properties);
      case "question.replied":
        return session.closeDialog(properties.requestID);
      case "permission.replied":
      case "question.rejected":
        session.closeDialog(properties.requestID);
        return send(session, type);
      default:
        return undefined;
    }
  }

  /** @type {(input: any, output: {message: any, parts: any[]}) => Promise<Answer>} */
  async function onPrompt({ sessionID }, { message, parts }) {
    const session = await find(sessionID);
    const typed = parts.filter((part) => !part.synthetic);
    // A command that runs as a subtask has its prompt in a part of that type.
    const text = textOf(
      typed.map((part) => (part.type === "subtask" ? { type: "text", text: part.prompt } : part)),
    );
    const model = message.model?.modelID;
    const isTop = session.root === session;
    // `/new` fires nothing. It shows only in that the next prompt goes to a new session.
    const cleared =
      HAS_OWN_UI && isTop && !session.announced && !session.resumed && current?.working === false;
    if (cleared && current?.announced) {
      current.announced = false;
      current.resumed = true;
      await send(current, "session.end", { reason: "clear" });
    }
    if (isTop) current = session;
    const fields = {
      model,
      first: !session.announced,
      resumed: session.resumed,
      cleared,
      source: typed.length === 0 || text === session.echo ? "agent" : "user",
      args: ONE_SHOT ? ARGS : undefined,
      text,
    };
    if (fields.source === "user") session.sentBack = 0;
    Object.assign(session, { announced: true, echo: undefined });
    const answer = await send(session, "chat.message", fields);
    if (answer.block) return answer;
    if (isTop && !ONE_SHOT)
      session.carrier.awaitCallback(messageOf(session, ""), (due) => prompt(session, due));
    if (!session.working)
      Object.assign(session, { working: true, reply: undefined, error: undefined });
    if (answer.context) {
      const id = `${parts.at(-1).id}t`;
      const ids = { id, sessionID, messageID: message.id };
      parts.push({ ...ids, type: "text", text: answer.context, synthetic: true });
    }
    return answer;
  }

  /** @type {(input: any, output: {args: any}) => Promise<Answer>} */
  async function onToolCall({ sessionID, callID, tool: name }, { args }) {
    const session = await find(sessionID);
    const tool = { id: callID, name, input: args };
    const answer =
      await send(session, "tool.execute.before", { ...setup, tool, awaits: !ONE_SHOT }, "ask");
    if (answer.request) session.questions.set(callID, answer.request);
    if (answer.command !== undefined) args.command = answer.command;
    if (!answer.block) session.calls.set(callID, tool);
    return answer;
  }

  /**
   * Delays the `task` tool's result while its subagent is being sent back, and updates it.
   * @param {any} output
   */
  async function awaitSubagent(output) {
    const child = sessions.get(output.metadata?.sessionId);
    if (!child || output.metadata.background) return;
    const firstText = child.text;
    // Each try's end replaces `ending` before the try before it settles.
    const settled = async () => {
      const ending = child.ending;
      await ending;
      if (ending !== child.ending) await settled();
    };
    await settled();
    if (child.text !== firstText)
      output.output += `\n\nAfter more work, the subagent added:\n${child.text}`;
  }

  /** @type {(input: any, result: any) => Promise<void>} */
  async function onToolResult({ sessionID, callID, tool: name, args }, result) {
    if (!result) return; // A command's subtask has failed, which its part reports.
    const session = await find(sessionID);
    session.calls.delete(callID);
    // What an interrupted call has printed comes late, and goes to the model with the next prompt.
    const isLate = !session.working;
    if (name === "task" && !isLate) await awaitSubagent(result);
    // A command that was killed has the exit code null.
    const ok = !result.isError && [0, undefined].includes(result.metadata?.exit);
    const tool = { id: callID, name, input: args };
    const fields = { ...setup, ok, tool, text: textOfResult(result) };
    const answer = await send(session, "tool.execute.after", fields, isLate ? "send" : "ask");
    const isUnjudged = answer.block && !isLate && !session.working;
    amendResult(result, isUnjudged ? { output: answer.block } : answer);
  }

  async function dispose() {
    shared.owners.delete(client);
    const all = [...sessions.values()];
    for (const session of all) session.carrier.interrupt();
    const open = all.filter((session) => session.root === session && session.announced);
    await Promise.all(open.map((session) => send(session, "session.end", { reason: "exit" })));
    await Promise.all(all.map((session) => session.carrier.drained));
  }

  /** @param {any} config */
  function onConfig(config) {
    setup.mcp = Object.keys(config.mcp ?? {});
    setup.shell = config.shell || process.env.SHELL;
  }

  /** @type {(input: unknown, output: {messages: any[]}) => Promise<void>} */
  async function onRequest(_, { messages }) {
    await amendFailures(messages);
    addObjections(messages);
  }

  return {
    config: reported(onConfig),
    event: reported(onEvent),
    "chat.message": refusing(onPrompt),
    "tool.execute.before": refusing(onToolCall),
    "tool.execute.after": reported(onToolResult),
    "experimental.chat.messages.transform": reported(onRequest),
    dispose: guarded(dispose),
  };
}

/** @param {Parameters<typeof attach>[0]} host */
export const Tenter = async (host) => attach(host);
