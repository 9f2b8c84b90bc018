# Written by `tenter connect`. `tenter disconnect` removes it.
"""Hermes's events, on their way to `tenter hook hermes`.

Hermes's hooks can stop a tool call and little else. To refuse a prompt, send the agent back or
answer an approval, some of its functions are wrapped. If one has changed, the user is told and the
others still work.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

BINARY = "@TENTER@"
RELEASE = "@RELEASE@"
POLL_SECONDS = 0.1
MAX_WAITERS = 5
CALLBACK_DUE = 2
INTERRUPTED = "Interrupted before the gates had answered."
WITHHELD = "The tool ran, but its output is withheld."
GONE = (
    "Tenter is gone from where its plugin calls it, so that runs no gates. "
    "Install it and run tenter connect hermes, or remove that plugin."
)

Json = dict[str, Any]


@dataclass
class Turn:
    """Who is at work in this thread."""

    session: str
    subagent: str | None = None
    agent: Any = None
    context: str | None = None


@dataclass
class Call:
    """The tool call that this thread carries out."""

    tool: Json
    task_id: str | None = None
    refusals: list[str] = field(default_factory=list)


TURN: ContextVar[Turn | None] = ContextVar("tenter_turn", default=None)
CALL: ContextVar[Call | None] = ContextVar("tenter_call", default=None)
# The session under which Tenter knows a subagent's id, or one that a compaction gave.
roots: dict[str, str] = {}
announced: set[str] = set()
ended: set[str] = set()
working_subagents: set[str] = set()
# By session: adds a lasting line to the transcript in `hermes --tui`, where a warning only flashes
# by.
transcripts: dict[str, Callable[[str], Any]] = {}
# The folder where each session started.
starts: dict[str, str] = {}
# The prompts with which Hermes tells itself that background work has ended, each with its cause.
notifications: dict[str, Json] = {}
# The ids of the requests that stand for `clarify` calls, by the question.
questions: dict[str, str] = {}
# The parts of Hermes that the plugin could not reach, until the user has been told.
unreached: list[str] = []
# The sessions that know that Tenter is gone.
told: set[str] = set()


def lookup(module: str, name: str, *args: Any, default: Any = None) -> Any:
    """Calls one of Hermes's inner functions, which another version may not have."""
    try:
        return getattr(import_module(module), name)(*args)
    except Exception:
        return default


def classic_ui() -> Any:
    return getattr(lookup("hermes_cli.plugins", "get_plugin_manager"), "_cli_ref", None)


def has_classic_ui() -> bool:
    return classic_ui() is not None


def is_attended() -> bool:
    return has_classic_ui() or lookup("tools.approval", "_is_gateway_approval_context") is True


def can_ask() -> bool:
    """In its "yolo" mode Hermes approves in the user's stead."""
    yolo = getattr(sys.modules.get("tools.approval"), "_YOLO_MODE_FROZEN", True)
    yolo = yolo or lookup("tools.approval", "is_current_session_yolo_enabled", default=True)
    return is_attended() and not yolo


def turn_of(session_id: str | None) -> Turn:
    return TURN.get() or Turn(roots.get(session_id or "", session_id or ""))


def is_interrupted(turn: Turn) -> bool:
    return bool(getattr(turn.agent, "_interrupt_requested", False))


def unjudged(reason: str) -> Json:
    """A block for want of a verdict. A gate may also have been about to hide something in a tool's
    output."""
    return {"block": reason, "output": WITHHELD, "unjudged": True}


def unanswered(cause: object) -> Json:
    """The answer when Tenter gave none. Where it is not installed any more, Hermes works on without
    it."""
    if not os.path.exists(BINARY):
        return {"gone": True}
    return unjudged(f"Tenter gave no answer ({cause}), so its gates may not have run. Try again.")


def send(turn: Turn, event: str, *, gate: bool = False, **fields: Any) -> Json:
    """Gives Tenter's answer, and never raises. An interrupt ends the wait for a `gate`."""
    try:
        cwd = (
            lookup("agent.runtime_cwd", "resolve_agent_cwd")
            or starts.get(turn.session)
            or os.getcwd()
        )
        folders = {"cwd": cwd, "start": starts.setdefault(turn.session, str(cwd))}
        model = getattr(turn.agent, "model", None)
        head = {"event": event, "session": turn.session, "subagent": turn.subagent, **folders}
        message = {**head, "release": RELEASE, "model": model, **fields}
        text = json.dumps(message, ensure_ascii=False, default=str)
        pipe, command = subprocess.PIPE, [BINARY, "hook", "hermes"]
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as hook:
            assert hook.stdin
            with contextlib.suppress(BrokenPipeError):
                hook.stdin.write(text.encode(errors="replace"))
            while not (gate and is_interrupted(turn)):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    output, code = hook.communicate(timeout=POLL_SECONDS)[0], hook.returncode
                    if code != 0:
                        return unanswered(
                            f"killed by signal {-code}" if code < 0 else f"exit code {code}"
                        )
                    return dict(json.loads(output or "{}"))
            hook.terminate()
        return unjudged(INTERRUPTED)
    except Exception as error:
        return unanswered(repr(error))


def show(turn: Turn, answer: Json, *, reason: bool = True) -> Json:
    """Shows the user the answer's notice, and its reason unless that shows anyway."""
    if answer.get("gone") and turn.subagent is None and turn.session not in told:
        told.add(turn.session)
        answer = {"notice": GONE}
    text = "\n".join(filter(None, [answer.get("block") if reason else None, answer.get("notice")]))
    with contextlib.suppress(Exception):
        if text and has_classic_ui():
            import_module("cli")._cprint(text)
        elif text and turn.session in transcripts:
            transcripts[turn.session](text)
        elif text:
            os.write(2, f"{text}\n".encode())  # `hermes -z` points sys.stderr at nothing.
    return answer


def is_multimodal(result: Any) -> bool:
    return isinstance(result, dict) and result.get("_multimodal") is True


def text_of(content: Any) -> str:
    if is_multimodal(content):
        # A model that takes no images gets the summary in place of the parts.
        texts = [text_of(content["content"]).strip(), content.get("text_summary")]
        return "\n".join(dict.fromkeys(filter(None, texts)))
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else json.dumps(content, default=str)


def begin(agent: Any) -> Turn:
    own = str(agent.session_id)
    if (
        getattr(agent, "_memory_write_origin", None) == "background_review"
        or agent.platform == "curator"
    ):
        return Turn(roots.get(own, own), "review", agent)
    turn = Turn(roots.get(own, own), own if agent.platform == "subagent" else None, agent)
    if turn.subagent is None and (callback := getattr(agent, "background_review_callback", None)):
        transcripts[turn.session] = callback
    return turn


def report_prompt(turn: Turn, prompt: Any, history: Any, *, gate: bool) -> Json:
    first = turn.subagent is None and turn.session not in announced
    announced.add(turn.session)
    fields = {"first": first, "resumed": bool(history), "cleared": bool(ended) and not history}
    fields["ui"] = is_attended()
    if first:
        ended.clear()
    if unreached:
        cause = f"Tenter cannot reach {', '.join(unreached)} in this Hermes, so some gates are off."
        show(turn, {"notice": f"{cause} Update Tenter, and run `tenter connect hermes`."})
        unreached.clear()
    text = text_of(prompt)
    own = notifications.pop(text, None) is not None
    answer = send(
        turn, "turn_start" if gate else "pre_llm_call", gate=gate, **fields, own=own, text=text
    )
    return show(turn, answer, reason=False)


def refused(agent: Any, reason: str, history: Any) -> Json:
    """The result of a turn that never began. As a failure, it is not sent off to be given a
    title."""
    agent._pending_cli_user_message = None
    interrupted = reason == INTERRUPTED
    result = {
        "final_response": reason,
        "error": reason,
        "messages": list(history or []),
        "api_calls": 0,
    }
    if interrupted:
        result["interrupt_message"] = getattr(agent, "_interrupt_message", None)
        agent.clear_interrupt()
    return {**result, "completed": False, "failed": not interrupted, "interrupted": interrupted}


def report_end(turn: Turn, result: Json, again: bool) -> Json:
    working_subagents.discard(turn.subagent or "")
    error = (result.get("error") or result.get("final_response")) if result.get("failed") else None
    finish = "aborted" if result.get("interrupted") else "error" if error else "stop"
    # Without a UI, Hermes does not wait for its subagents.
    background = (
        sum(roots.get(child) == turn.session for child in list(working_subagents)) * is_attended()
    )
    fields = {
        "finish": finish,
        "again": again,
        "background": background,
        "error": error and str(error),
    }
    text = text_of(result.get("final_response") or "")
    return show(turn, send(turn, "turn_end", gate=finish == "stop", **fields, text=text))


def await_callback(turn: Turn) -> None:
    """Where the session has no pane to type into, this gets the callback that falls due during the
    turn that now begins, or after it."""
    with contextlib.suppress(Exception):
        message = json.dumps({"event": "wake", "session": turn.session, "ui": True}).encode()
        command = [BINARY, "hook", "hermes", "--wake"]
        hook = subprocess.run(command, input=message, capture_output=True, check=False)
        if hook.returncode == CALLBACK_DUE:
            classic_ui()._pending_input.put(hook.stdout.decode())


def run_turn(original: Callable[[], Json], given: Json) -> Json:
    agent, history = given["agent"], given.get("conversation_history")
    turn = begin(agent)
    token = TURN.set(turn)
    try:
        if turn.subagent == "review":  # A hidden turn. Only its tool calls are reported.
            return original()
        # The class is not there yet while Hermes loads its plugins.
        if not hasattr(getattr(agent, "steer", None), "tenter_original"):
            wrap(type(agent), "steer", {"self", "text"}, steer)
        prompt = given.get("persist_user_message") or given["user_message"]
        cause = notifications.get(text_of(prompt))
        answer = report_prompt(turn, prompt, history, gate=True)
        if "block" in answer:
            return refused(agent, answer["block"], history)
        if cause and cause.get("type") != "async_delegation":
            # It quotes what a command has printed in the background.
            tool = {
                "name": "terminal",
                "input": {"command": cause.get("command"), "background": True},
                "again": True,
            }
            given["user_message"] = judged(turn, tool, prompt, ok=not cause.get("exit_code"))
            given.pop("persist_user_message", None)
        turn.context = answer.get("context")
        if turn.subagent is None and has_classic_ui():
            threading.Thread(target=await_callback, args=[turn], daemon=True).start()
        again = False
        while True:
            try:
                result = original()
            except Exception as error:
                report_end(turn, {"failed": True, "error": repr(error)}, again)
                raise
            answer = report_end(turn, result, again)
            reason = answer.get("block")
            if reason == INTERRUPTED:
                result = {**result, **refused(agent, reason, result.get("messages"))}
                report_end(turn, result, again)
            # Without a verdict nobody counts the tries, so the agent could be sent back for ever.
            if reason is None or answer.get("unjudged"):
                return result
            again = True
            working_subagents.update(filter(None, [turn.subagent]))
            given.update(user_message=reason, conversation_history=result.get("messages"))
            given.pop("persist_user_message", None)
    finally:
        TURN.reset(token)


def steer(original: Callable[[], bool], given: Json) -> bool:
    """Text that the user adds to a running turn."""
    turn = begin(given["self"])
    if "block" in show(turn, send(turn, "steer", ui=is_attended(), text=given["text"])):
        return False
    return original()


def notification(original: Callable[[], str | None], given: Json) -> str | None:
    text = original()
    if text:
        notifications[text] = given["evt"]
    return text


def inline_shell(original: Callable[[], str], given: Json) -> str:
    """A command in a skill's text. No hook of Hermes's fires for it."""
    turn = turn_of(None)
    args = {"command": given["command"], "workdir": given["cwd"]}
    tool = {"name": "skill_inline_shell", "input": args}
    if reason := refusal(turn, tool):
        return f"[blocked: {reason}]"
    given["command"] = args["command"]
    return str(judged(turn, tool, original(), ok=True))


def compress(original: Callable[[], Any], given: Json) -> Any:
    agent = given["agent"]
    turn = begin(agent)
    result = original()
    with contextlib.suppress(Exception):
        if turn.subagent is None:
            roots[agent.session_id] = turn.session
        if result[0] is not given["messages"]:
            show(turn, send(turn, "compress", reason="auto" if TURN.get() else "manual"))
    return result


@contextlib.contextmanager
def following(turn: Turn, request: str | None, take: Callable[[Json], bool]) -> Iterator[None]:
    """Lets the user answer a dialog from elsewhere. `take` gets their choice until it has used
    it."""
    closed = threading.Event()

    def wait() -> None:
        answer: Json = {}
        kills = 0
        while kills < MAX_WAITERS and not closed.is_set():
            answer = send(turn, "request_wait", request=request)
            kills += bool(answer.get("unjudged"))
            if not answer.get("unjudged") and "request" not in answer:
                break
        has_choice = not answer.get("unjudged") and ("allow" in answer or "block" in answer)
        while has_choice and not closed.is_set() and not take(answer):
            closed.wait(POLL_SECONDS)

    if request:
        threading.Thread(target=wait, daemon=True).start()
    try:
        yield
    finally:
        closed.set()
        if request:
            send(turn, "request_closed", request=request)


def is_showing_for(state: str, thread: int) -> Any:
    """The classic UI's dialog, if it is the one that `thread` waits on. Several threads can queue
    for it."""
    dialog, frame = getattr(classic_ui(), state, None), sys._current_frames().get(thread)
    while dialog and frame:
        if frame.f_locals.get("response_queue") is dialog["response_queue"]:
            return dialog
        frame = frame.f_back
    return None


def clarify(original: Callable[[], Any], given: Json) -> Any:
    thread = threading.get_ident()

    def take(choice: Json) -> bool:
        if dialog := is_showing_for("_clarify_state", thread):
            ui = classic_ui()
            ui._clarify_state, ui._clarify_freetext = None, False
            dialog["response_queue"].put(", ".join(choice["answers"][0]))
        return bool(dialog)

    with following(turn_of(None), questions.pop(str(given["question"]), None), take):
        return original()


def approval(approved: Any, denied: Any) -> Callable[..., Any]:
    """Wraps a function that asks the user to approve the current call."""

    def wrapper(original: Callable[[], Any], _: Json) -> Any:
        turn, running = TURN.get(), CALL.get()
        if turn is None or running is None:
            return original()
        fields = described(running.tool, running.task_id)
        answer = show(
            turn, send(turn, "approval_request", gate=True, awaits=has_classic_ui(), **fields)
        )
        if "block" in answer:
            running.refusals.append(answer["block"])
            return denied
        if answer.get("allow"):
            return approved
        thread, refusals = threading.get_ident(), running.refusals

        def take(choice: Json) -> bool:
            if dialog := is_showing_for("_approval_state", thread):
                refusals.extend(filter(None, [choice.get("block")]))
                dialog["response_queue"].put("once" if choice.get("allow") else "deny")
            return bool(dialog)

        try:
            with following(turn, answer.get("request"), take):
                return original()
        finally:
            send(turn, "approval_response")

    return wrapper


def wrap(owner: str | type, name: str, needs: set[str], wrapper: Callable[..., Any]) -> None:
    """Routes calls of a function through `wrapper`, if it still has the parameters that that
    `needs`. It gets the call to make, and its arguments by name, which it may change."""
    try:
        parent = import_module(owner) if isinstance(owner, str) else owner
        original = getattr(parent, name)
        original = getattr(original, "tenter_original", original)  # Plugins can be loaded again.
        signature = inspect.signature(original)
        is_reached = needs <= signature.parameters.keys()
    except Exception:
        is_reached = False
    if not is_reached:
        unreached.append(f"`{name}`")
        return

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        call = signature.bind(*args, **kwargs)
        return wrapper(lambda: original(*call.args, **call.kwargs), call.arguments)

    wrapped.__dict__["tenter_original"] = original
    setattr(parent, name, wrapped)


def pre_llm_call(
    session_id: str, user_message: Any, is_first_turn: bool = True, **_: Any
) -> Json | None:
    turn = TURN.get()
    if turn is None:  # The turn could not be wrapped, so its prompt can only be observed.
        turn = turn_of(session_id)
        turn.context = report_prompt(turn, user_message, not is_first_turn, gate=False).get(
            "context"
        )
    context, turn.context = turn.context, None
    return {"context": context} if context else None


def on_session_end(session_id: str, turn_id: str = "", interrupted: bool = False, **_: Any) -> None:
    """Despite its name, the end of a turn."""
    if TURN.get() is None and turn_id:
        turn = turn_of(session_id)
        show(turn, send(turn, "on_session_end", finish="aborted" if interrupted else "stop"))


def tool_folder(name: str, task: str) -> str:
    """The terminal and the file tools follow a `cd`, but each keeps its own note of it."""
    if name == "terminal":
        key = import_module("tools.approval").get_current_session_key("") or task
        if folder := import_module("tools.terminal_tool").get_session_cwd(key):
            return str(folder)
    return str(import_module("tools.file_tools")._resolve_base_dir(task))


def skill_file(args: Json) -> Path:
    skills, name = import_module("tools.skill_manager_tool"), str(args.get("name") or "")
    found = skills._find_skill(re.split("[:/]", name)[-1])
    folder = Path(found["path"] if found else skills._resolve_skill_dir(name, args.get("category")))
    return (
        folder if args.get("action") == "delete" else folder / (args.get("file_path") or "SKILL.md")
    )


def files_of(name: str, args: Json, task: str) -> list[Path]:
    """The files of a call that only the running Hermes can tell."""
    if name in ("skill_view", "skill_manage"):
        return [skill_file(args)]
    if name == "cronjob" and args.get("script"):
        scripts = import_module("hermes_constants").get_hermes_home() / "scripts"
        return [scripts / Path(args["script"]).expanduser()]
    if name not in ("read_file", "write_file", "patch", "search_files"):
        return []
    headers = re.findall(r"(?m)^\*\*\*.*?File:(.+)", str(args.get("patch") or ""))
    paths = [
        str(args.get("path") or ""),
        *(path.strip() for line in headers for path in line.split("->")),
    ]
    # A profile may have a home folder of its own, and Hermes follows a link before a `..`.
    unclear = [path for path in paths if path.startswith("~") or ".." in Path(path).parts]
    return [
        import_module("tools.file_tools")._resolve_path_for_task(path, task) for path in unclear
    ]


def described(tool: Json, task_id: str | None) -> Json:
    """The fields of a message about a call."""
    name, task = tool["name"], task_id or "default"
    try:
        files = files_of(name, tool["input"], task)
        return {"cwd": tool_folder(name, task), "tool": {**tool, "files": files}}
    except Exception as error:
        return {"tool": {**tool, "unsure": f"Hermes did not tell its folder and files: {error!r}"}}


def refusal(turn: Turn, tool: Json, task_id: str | None = None) -> str | None:
    """Why a call may not run, if it may not. A rewrite goes into its arguments."""
    name, args = tool["name"], tool["input"]
    fields = {
        "attended": can_ask() and turn.subagent is None,
        "ui": is_attended(),
        **described(tool, task_id),
    }
    awaits = name == "clarify" and has_classic_ui()
    answer = show(turn, send(turn, "pre_tool_call", gate=True, awaits=awaits, **fields))
    if "request" in answer and "ask" not in answer:
        questions[str(args.get("question"))] = answer["request"]
    if "block" in answer:
        return str(answer["block"])
    if "command" in answer:
        args["command"] = answer["command"]
    if "ask" not in answer:
        return None
    # "Allow for this session" then covers this very call, and no other that the gate asks about.
    call = json.dumps([name, args], default=str)
    key = hashlib.sha256(call.encode()).hexdigest()
    description = f"{args.get('command') or args.get('path') or call}: {answer['ask']}"
    asking = Call(tool, task_id)
    token = CALL.set(asking)
    try:
        verdict = import_module("tools.approval").request_tool_approval(
            name, description, rule_key=key
        )
    except Exception as error:
        return f"The user could not be asked ({error!r}). {answer['ask']}"
    finally:
        CALL.reset(token)
    refusals = asking.refusals or ["Not approved."]
    return None if verdict.get("approved") else " ".join([*refusals, answer["ask"]])


def pre_tool_call(tool_name: str, args: Json, **info: Any) -> Json | None:
    try:
        tool = {"id": info.get("tool_call_id") or None, "name": tool_name, "input": args}
        reason = refusal(turn_of(info.get("session_id")), tool, info.get("task_id"))
    except Exception as error:  # Hermes would log it, and run the call.
        reason = unanswered(repr(error)).get("block")
    return {"action": "block", "message": reason} if reason else None


def tool_execution(
    tool_name: str, args: Json, next_call: Callable[[Json], Any], **info: Any
) -> Any:
    tool = {"id": info.get("tool_call_id") or None, "name": tool_name, "input": args}
    if (outer := CALL.get()) and outer.tool == tool:
        return next_call(args)
    call = Call(tool, info.get("task_id"))
    token = CALL.set(call)
    try:
        result = next_call(args)
    finally:
        CALL.reset(token)
    if call.refusals:
        return annotated(result, "\n\n".join(call.refusals))
    failed, _ = lookup(
        "agent.display", "_detect_tool_failure", tool_name, result, default=(False, "")
    )
    return judged(
        turn_of(info.get("session_id")), tool, result, ok=not failed, task_id=call.task_id
    )


def judged(turn: Turn, tool: Json, result: Any, *, ok: bool, task_id: str | None = None) -> Any:
    """A tool's result as the gates leave it."""
    try:
        fields = {**described(tool, task_id), "ok": ok, "text": text_of(result)}
        # What an interrupted tool has printed reaches the model with the next prompt, so it is
        # judged too.
        answer = send(turn, "post_tool_call", gate=not is_interrupted(turn), **fields)
    except Exception as error:  # Hermes would log it, and pass the result on.
        answer = unanswered(repr(error))
    show(turn, answer)
    notes = [answer[key] for key in ("block", "context") if key in answer]
    result = answer.get("output", result)
    return annotated(result, "\n\n".join(notes)) if notes else result


def annotated(result: Any, note: str) -> Any:
    """Keeps a result in JSON readable for Hermes."""
    if is_multimodal(result):
        content = [*result["content"], {"type": "text", "text": note}]
        return {**result, "content": content, "text_summary": f"{text_of(result)}\n\n{note}"}
    try:
        return json.dumps({**json.loads(result), "hooks": note}, ensure_ascii=False)
    except (ValueError, TypeError):
        return f"{text_of(result)}\n\n{note}"


def post_api_request(session_id: str, **info: Any) -> None:
    turn = turn_of(session_id)
    if turn.subagent != "review":
        reply = (info.get("response") or {}).get("assistant_message") or {}
        show(turn, send(turn, "post_api_request", text=text_of(reply.get("content") or "")))


def api_request_error(session_id: str, **info: Any) -> None:
    turn = turn_of(session_id)
    if turn.subagent != "review":
        continues = bool(info.get("retryable")) and info["retry_count"] + 1 < info["max_retries"]
        show(
            turn,
            send(turn, "api_request_error", continues=continues, error=info["error"]["message"]),
        )


def subagent_start(parent_session_id: str, child_session_id: str, **_: Any) -> None:
    roots[child_session_id] = turn_of(parent_session_id).session
    working_subagents.add(child_session_id)


def subagent_stop(child_session_id: str, **_: Any) -> None:
    working_subagents.discard(child_session_id)


def on_session_finalize(session_id: str, reason: str | None = None, **_: Any) -> None:
    turn = turn_of(session_id)
    if turn.session in announced:
        announced.discard(turn.session)
        ended.add(turn.session)
        transcripts.pop(turn.session, None)
        send(turn, "on_session_finalize", reason=reason)


def on_session_reset(session_id: str, reason: str | None = None, **_: Any) -> None:
    if reason == "new_session":  # Without a reason it may be a launch or a resume, too.
        ended.clear()
        announced.add(session_id)
        show(Turn(session_id), send(Turn(session_id), "on_session_reset"))


def register(ctx: Any) -> None:
    """Hermes catches what this and the hooks raise."""
    # The compiled copy would outlast `tenter disconnect`.
    shutil.rmtree(os.path.join(os.path.dirname(__file__), "__pycache__"), ignore_errors=True)
    # Of the user's copy and a project's, the first acts.
    if vars(sys).setdefault("tenter_plugin", __name__) != __name__:
        return
    hooks = (pre_llm_call, on_session_end, pre_tool_call, post_api_request, api_request_error)
    for hook in (*hooks, subagent_start, subagent_stop, on_session_finalize, on_session_reset):
        ctx.register_hook(hook.__name__, hook)
    try:
        ctx.register_middleware("tool_execution", tool_execution)
    except Exception:
        unreached.append("the results of tools")
    wrap(
        "agent.conversation_loop",
        "run_conversation",
        {"agent", "user_message", "conversation_history"},
        run_turn,
    )
    wrap("agent.conversation_compression", "compress_context", {"agent", "messages"}, compress)
    wrap("agent.skill_preprocessing", "run_inline_shell", {"command", "cwd"}, inline_shell)
    wrap("tools.process_registry", "format_process_notification", {"evt"}, notification)
    wrap("tools.clarify_tool", "clarify_tool", {"question"}, clarify)
    wrap("tools.approval", "prompt_dangerous_approval", set(), approval("once", "deny"))
    decided = ({"resolved": True, "choice": choice} for choice in ("once", "deny"))
    wrap("tools.approval", "_await_gateway_decision", set(), approval(*decided))
