// Carries a plugin's messages to `tenter hook` and its answers back. Nothing here throws.

import { spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

const BINARY = "@TENTER@";
const RELEASE = "@RELEASE@";
const MAX_WAITERS = 5;
const MAX_ANSWER_BYTES = 128 * 1024 * 1024;

/**
 * @typedef {{event: string, session: string, subagent?: string, [field: string]: unknown}} Message
 * @typedef {object} Answer
 * @property {string} [block] Why the action is refused.
 * @property {string} [ask] Why the user has to confirm it.
 * @property {boolean} [allow] The approval dialog is to be skipped.
 * @property {string} [command] The shell command to run instead.
 * @property {string} [output] For the model, in place of the tool's output.
 * @property {string} [prelude] A line to run before each shell command from now on.
 * @property {string} [context] For the model.
 * @property {string} [notice] For the user.
 * @property {string} [request] The id under which the user can answer the dialog from elsewhere.
 * @property {string[][]} [answers] What they chose for each question.
 * @property {boolean} [unjudged] The block is the plugin's own, for want of a verdict.
 * @property {boolean} [gone] Tenter is not installed any more, so the agent works on without it.
 */

/** A gate may have been about to hide something in a tool's output. */
const UNJUDGED = { unjudged: true, output: "The tool ran, but its output is withheld." };

/** @type {Answer} */
const INTERRUPTED = { block: "Interrupted before the gates had answered.", ...UNJUDGED };

/**
 * What the copies of this plugin in one process share. There are several if the agent is
 * connected for the user, for the project and by `tenter run`.
 * @type {{binaries: Set<string>, owners: Map<unknown, string>, roots: Map<string, string>}}
 */
export const shared = (/** @type {any} */ (globalThis)[Symbol.for("tenter.plugin.1")] ??= {
  binaries: new Set(),
  owners: new Map(),
  roots: new Map(),
});

/**
 * Whether this copy is the one to act for `host`: the first that asks.
 * @param {unknown} host
 */
export function claim(host) {
  const [copy = ""] = import.meta.url.split("?");
  shared.binaries.add(BINARY);
  if (!shared.owners.has(host)) shared.owners.set(host, copy);
  return shared.owners.get(host) === copy;
}

/**
 * Wraps a handler so that a fault in it costs one event and nothing more.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...args: Arguments) => Result} handler
 * @returns {(...args: Arguments) => Promise<Result | undefined>}
 */
export function guarded(handler) {
  return async (...args) => {
    try {
      return await handler(...args);
    } catch {
      return undefined;
    }
  };
}

/**
 * The text in a message's content, which is a string or a list of parts.
 * @param {string | {type: string, text?: string}[] | undefined} content
 */
export function textOf(content) {
  if (typeof content === "string") return content;
  return (content ?? []).flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** @param {Message} message */
function encode(message) {
  // Half a surrogate pair, as in output that was cut, is not valid in JSON that others read.
  return JSON.stringify({ release: RELEASE, ...message }, (_, value) =>
    typeof value === "string" ? value.toWellFormed() : value,
  );
}

/**
 * The answer when Tenter gave none, though it is installed: a gate may have been about to refuse.
 * @param {unknown} cause
 * @returns {Answer}
 */
export function unanswered(cause) {
  if (!existsSync(binary())) return { gone: true };
  const block = `Tenter gave no answer (${cause}), so its gates may not have run. Try again.`;
  return { block, ...UNJUDGED };
}

/**
 * `tenter hook` always exits 0, and prints JSON or nothing.
 * @param {string} text
 * @param {number | null} code
 * @param {string | null} signal
 * @returns {Answer}
 */
function decode(text, code, signal) {
  if (code !== 0) return unanswered(signal ? `killed by ${signal}` : `exit code ${code}`);
  try {
    return JSON.parse(text || "{}") ?? {};
  } catch (error) {
    return unanswered(error);
  }
}

function binary() {
  return [...shared.binaries].find((path) => existsSync(path)) ?? BINARY;
}

/** One conversation's line to Tenter. Its messages arrive in the order in which they were sent. */
export class Carrier {
  /** @type {Promise<unknown>} Settles when everything sent so far is answered. */
  drained = Promise.resolve();
  #gates = new AbortController();
  /** @type {Set<string>} The sessions that know that Tenter is gone. */
  #told = new Set();

  /** @param {string} agent */
  constructor(agent) {
    this.args = ["hook", agent];
  }

  /**
   * Reports something that has happened.
   * @param {Message} message
   * @param {AbortSignal} [signal]
   * @returns {Promise<Answer>}
   */
  send(message, signal) {
    const given = this.drained.then(() => this.#run(message, signal)).catch(unanswered);
    const answer = given.then((plain) => this.#withAlarm(message, plain));
    this.drained = answer;
    return answer;
  }

  /**
   * Asks about something that is about to happen. `interrupt` ends the wait, with a block.
   * @param {Message} message
   */
  ask(message) {
    return this.send(message, this.#gates.signal);
  }

  /**
   * Waits beside an open dialog for the user's choice from elsewhere. It takes no place in the
   * line.
   * @param {Message} about Any message of the session.
   * @param {string | undefined} request
   * @returns {{choice: Promise<Answer>, close: () => Promise<unknown>}} Without a choice, it never
   *   settles.
   */
  follow(about, request) {
    const closed = new AbortController();
    /** @type {(tries: number) => Promise<Answer>} */
    const wait = async (tries) => {
      if (!request || closed.signal.aborted || tries === 0) return new Promise(() => {});
      const answer = await this.#run({ ...about, event: "request_wait", request }, closed.signal);
      // A waiter that was killed or has timed out has said neither yes nor no.
      if (answer.unjudged || answer.request) return wait(answer.request ? tries : tries - 1);
      return answer.allow || answer.block ? answer : wait(0);
    };
    const close = async () => {
      if (!request || closed.signal.aborted) return;
      closed.abort();
      await this.#run({ ...about, event: "request_closed", request });
    };
    return { choice: wait(MAX_WAITERS), close };
  }

  /**
   * Opens a dialog that the user can also answer from elsewhere. The first answer counts.
   * @template Result
   * @param {Message} about
   * @param {string | undefined} request
   * @param {(signal: AbortSignal) => Promise<Result>} open
   * @param {(choice: Answer) => Result} take
   */
  async either(about, request, open, take) {
    const { choice, close } = this.follow(about, request);
    const dialog = new AbortController();
    try {
      return await Promise.race([open(dialog.signal), choice.then(take)]);
    } finally {
      dialog.abort();
      void close();
    }
  }

  /**
   * Where the session has no pane to type into, this gets the callback that falls due during the
   * turn that now begins, or after it.
   * @param {Message} about Any message of the session.
   * @param {(text: string) => unknown} prompt
   */
  awaitCallback(about, prompt) {
    const stdio = /** @type {["pipe", "pipe", "ignore"]} */ (["pipe", "pipe", "ignore"]);
    const child = spawn(binary(), [...this.args, "--wake"], { stdio, windowsHide: true });
    let text = "";
    child.stdout.setEncoding("utf8").on("data", (more) => (text += more));
    child.on("error", () => {}).on("close", (code) => code === 2 && guarded(prompt)(text));
    child.stdin.on("error", () => {}).end(encode(about));
    // It must not keep the agent from ending.
    for (const handle of /** @type {any[]} */ ([child, child.stdout])) handle.unref?.();
  }

  interrupt() {
    this.#gates.abort();
    this.#gates = new AbortController();
  }

  /**
   * Holds up the whole thread until the answer is there.
   * @param {Message} message
   * @returns {Answer}
   */
  sendAndHold(message) {
    try {
      const { stdout, status, signal } = spawnSync(binary(), this.args, {
        input: encode(message),
        stdio: ["pipe", "pipe", "ignore"],
        maxBuffer: MAX_ANSWER_BYTES,
        windowsHide: true,
      });
      return this.#withAlarm(message, decode(String(stdout), status, signal));
    } catch (error) {
      return unanswered(error);
    }
  }

  /**
   * Tells each session once that Tenter is gone.
   * @param {Message} message
   * @param {Answer} answer
   * @returns {Answer}
   */
  #withAlarm({ session, subagent }, answer) {
    if (!answer.gone || subagent || this.#told.has(session)) return answer;
    this.#told.add(session);
    const mend = `Install it and run tenter connect ${this.args[1]}, or remove that plugin.`;
    const cause = "Tenter is gone from where its plugin calls it, so that runs no gates.";
    return { notice: `${cause} ${mend}` };
  }

  /**
   * @param {Message} message
   * @param {AbortSignal} [signal]
   * @returns {Promise<Answer>}
   */
  #run(message, signal) {
    return new Promise((resolve) => {
      if (signal?.aborted) return resolve(INTERRUPTED);
      const input = encode(message);
      const child = spawn(binary(), this.args, {
        stdio: ["pipe", "pipe", "ignore"],
        signal,
        windowsHide: true,
      });
      let output = "";
      /** @param {Answer} answer */
      const finish = (answer) => resolve(signal?.aborted ? INTERRUPTED : answer);
      child.on("error", (error) => finish(unanswered(error)));
      child.on("close", (code, killer) => finish(decode(output, code, killer)));
      child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
      child.stdin.on("error", () => {}).end(input);
    });
  }
}
