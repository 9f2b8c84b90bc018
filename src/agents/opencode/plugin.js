// OpenCode's events, on their way to `tenter hook opencode`.

import { isMainThread } from "node:worker_threads";
import { Carrier, claim, guarded, shared, textOf } from "../plugin/carrier.js";

/** @typedef {import("../plugin/carrier.js").Answer} Answer */

/** The terminal UI hosts its plugins in a worker. */
const HAS_OWN_UI = !isMainThread;
const ARGS = process.argv.slice(2);
/** `opencode run` exits at the first sign of idleness, and waits for no event handler. */
const ONE_SHOT = isMainThread && ARGS.includes("run") && !ARGS.some((arg) => /^(-i|--interactive)$/.test(arg));
/** The UI answers a refused prompt with a toast that gives no reason. A later toast replaces it. */
const TOAST_DELAY_MS = 400;
const TOAST_GAP_MS = 200;
const TOAST_MS = 10_000;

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
  /** @type {Map<string, {id: string, name: string, input: unknown}>} Calls that passed the gates. */
  calls = new Map();
  /** @type {Map<string, string>} Reasons for which a one-shot run was sent back, by the reply refused. */
  objections = new Map();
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
}

/**
 * OpenCode takes an exception as a refusal, so a block is the only one that may get out.
 * @param {(input: any, output: any) => Promise<Answer>} handler
 */
const refusing = (handler) => async (/** @type {any} */ input, /** @type {any} */ output) => {
  const answer = await guarded(handler)(input, output);
  if (answer?.block) throw new Error(answer.block);
};

/** @param {{client: any, directory: string}} host */
function attach({ client, directory }) {
  if (!claim(client)) return {};
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  /** @type {Session | undefined} The top session that got the last prompt. */
  let current;
  /** @type {string[]} */
  let mcpServers = [];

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

  /** @type {(session: Session, event: string, fields?: object) => import("../plugin/carrier.js").Message} */
  function messageOf(session, event, fields) {
    const subagent = session.root === session ? undefined : session.id;
    const model = session.reply?.modelID;
    return { event, session: session.root.id, subagent, cwd: directory, model, attended: !ONE_SHOT, ...fields };
  }

  /**
   * A toast that opens while a session is first drawn lies beneath its messages, and so does each that
   * replaces it. One that lasts a moment closes it.
   * @param {string} message
   */
  async function toast(message) {
    await client.tui.showToast({ body: { message, variant: "warning", duration: 1 } });
    await new Promise((resolve) => setTimeout(resolve, TOAST_GAP_MS));
    await client.tui.showToast({ body: { message, variant: "warning", duration: TOAST_MS } });
  }

  /** @type {(answer: Answer, delay?: number) => Answer} */
  function show(answer, delay = 0) {
    const message = [answer.notice, answer.block].filter(Boolean).join("\n");
    if (message && ONE_SHOT) process.stderr.write(`${message}\n`);
    else if (message) setTimeout(guarded(toast), delay, message);
    return answer;
  }

  /** @type {(session: Session, event: string, fields?: object, mode?: "send" | "ask") => Promise<Answer>} */
  async function send(session, event, fields, mode = "send") {
    const message = messageOf(session, event, fields);
    const answer = ONE_SHOT ? session.carrier.sendAndHold(message) : await session.carrier[mode](message);
    return show(answer, event === "chat.message" ? TOAST_DELAY_MS : 0);
  }

  /** @param {Session} session */
  function turnEnd(session) {
    const others = [...sessions.values()].filter((other) => other.root === session && other.working);
    const error = session.error?.data?.message ?? session.error?.name;
    const finish = session.callsTools ? "tool-calls" : session.reply?.finish;
    return { finish, reason: session.error?.name, error, background: others.length, text: session.text };
  }

  /**
   * In a one-shot run the last chance to go on is while the finished reply is being announced: the
   * loop takes another step if the reply's end is "unknown". `addObjections` then gives the reason.
   * @param {Session} session
   */
  function endOneShotTurn(session) {
    session.working = false;
    const { block } = show(session.carrier.sendAndHold(messageOf(session, "turn.end", turnEnd(session))));
    if (!block) return;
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
      const parts = [{ id: `prt_${id}`, sessionID: user.sessionID, messageID: id, type: "text", text }];
      if (index >= 0) messages.splice(index + 1, 0, { info: { ...user, id }, parts });
    }
  }

  /** @param {Session} session */
  async function endTurn(session) {
    session.working = false;
    session.calls.clear();
    session.carrier.interrupt();
    const { block } = await send(session, "turn.end", turnEnd(session));
    if (!block) return;
    session.echo = block;
    const { agent, providerID, modelID, variant } = session.reply;
    const body = { agent, variant, model: { providerID, modelID }, parts: [{ type: "text", text: block }] };
    await client.session.prompt({ path: { id: session.id }, body });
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
    if (ONE_SHOT && !session.callsTools && !["tool-calls", "unknown"].includes(info.finish)) {
      endOneShotTurn(session);
    }
  }

  /** @type {(session: Session, part: any) => void} */
  function notePart(session, part) {
    if (part.type === "compaction") session.compaction = part.auto ? "auto" : "manual";
    if (part.messageID !== session.reply?.id) return;
    if (part.type === "text") session.text = part.text;
    if (part.type !== "tool" || part.metadata?.providerExecuted) return;
    session.callsTools = true;
    const tool = session.calls.get(part.callID);
    // A tool that fails gets no `tool.execute.after`.
    if (tool && part.state.status === "error" && session.calls.delete(part.callID)) {
      void send(session, "tool.error", { mcp: mcpServers, tool, text: part.state.error });
    }
  }

  /** @type {(session: Session, request: any) => Promise<void>} */
  async function judgePermission(session, request) {
    const id = request.tool?.callID;
    const tool = session.calls.get(id) ?? { id, name: request.permission, input: request.metadata };
    const answer = await send(session, "permission.asked", { mcp: mcpServers, tool });
    if (!answer.block && !answer.allow) return;
    if (answer.block) session.calls.delete(id);
    const body = answer.block ? { reply: "reject", message: answer.block } : { reply: "once" };
    // The client's own method for this cannot carry a reason.
    await client["_client"].post({ url: `/permission/${request.id}/reply`, body });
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
        return session.working && (session.ending = guarded(endTurn)(session));
      case "session.compacted":
        return send(session, type, { reason: session.compaction });
      case "permission.asked":
        return judgePermission(session, properties);
      case "permission.replied":
      case "question.rejected":
        return send(session, type);
      default:
        return undefined;
    }
  }

  /** @type {(input: any, output: {message: any, parts: any[]}) => Promise<Answer>} */
  async function onPrompt({ sessionID }, { message, parts }) {
    const session = await find(sessionID);
    const typed = parts.filter((part) => !part.synthetic);
    const text = textOf(typed);
    const model = message.model?.modelID;
    const isTop = session.root === session;
    // `/new` fires nothing. It shows only in that the next prompt goes to a new session.
    const cleared = HAS_OWN_UI && isTop && !session.announced && !session.resumed && current?.working === false;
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
    Object.assign(session, { announced: true, echo: undefined });
    const answer = await send(session, "chat.message", fields);
    if (answer.block) return answer;
    if (!session.working) Object.assign(session, { working: true, reply: undefined, error: undefined });
    if (answer.context) {
      const id = `${parts.at(-1).id}t`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text: answer.context, synthetic: true });
    }
    return answer;
  }

  /** @type {(input: any, output: {args: any}) => Promise<Answer>} */
  async function onToolCall({ sessionID, callID, tool: name }, { args }) {
    const session = await find(sessionID);
    const tool = { id: callID, name, input: args };
    const answer = await send(session, "tool.execute.before", { mcp: mcpServers, tool }, "ask");
    if (answer.command !== undefined) args.command = answer.command;
    if (!answer.block) session.calls.set(callID, tool);
    return answer;
  }

  /**
   * Holds the `task` tool's result while its subagent is being sent back, and updates it.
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
    if (child.text !== firstText) output.output += `\n\nAfter more work, the subagent added:\n${child.text}`;
  }

  /** @type {(input: any, output: any) => Promise<void>} */
  async function onToolResult({ sessionID, callID, tool: name }, output) {
    const session = await find(sessionID);
    const tool = session.calls.get(callID);
    if (!tool) return; // The turn was interrupted.
    session.calls.delete(callID);
    if (name === "task") await awaitSubagent(output);
    const ok = !output.isError && (output.metadata?.exit ?? 0) === 0;
    const fields = { ok, mcp: mcpServers, tool, text: output.output ?? textOf(output.content) };
    const answer = await send(session, "tool.execute.after", fields, "ask");
    for (const text of [answer.block, answer.context].filter(Boolean)) {
      if (Array.isArray(output.content)) output.content.push({ type: "text", text });
      else output.output += `\n\n${text}`;
    }
  }

  async function dispose() {
    shared.owners.delete(client);
    const all = [...sessions.values()];
    for (const session of all) session.carrier.interrupt();
    const open = all.filter((session) => session.root === session && session.announced);
    await Promise.all(open.map((session) => send(session, "session.end", { reason: "exit" })));
    await Promise.all(all.map((session) => session.carrier.drained));
  }

  return {
    config: guarded((/** @type {any} */ config) => void (mcpServers = Object.keys(config.mcp ?? {}))),
    event: guarded(onEvent),
    "chat.message": refusing(onPrompt),
    "tool.execute.before": refusing(onToolCall),
    "tool.execute.after": guarded(onToolResult),
    "experimental.chat.messages.transform": guarded((_, /** @type {any} */ out) => addObjections(out.messages)),
    dispose: guarded(dispose),
  };
}

/** @param {Parameters<typeof attach>[0]} host */
export const Tenter = async (host) => (await guarded(attach)(host)) ?? {};
