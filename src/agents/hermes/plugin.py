# Written by `tenter connect`. `tenter disconnect` removes it.
"""Hermes's events, on their way to `tenter hook hermes`.

Hermes's hooks can stop a tool call and little else. To refuse a prompt, send the agent back or answer
an approval, four of its functions are wrapped. If one has changed, the others still work.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import inspect
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

BINARY = "@TENTER@"
POLL_SECONDS = 0.1
INTERRUPTED = "Interrupted before the gates had answered."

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
    refusals: list[str] = field(default_factory=list)


TURN: ContextVar[Turn | None] = ContextVar("tenter_turn", default=None)
CALL: ContextVar[Call | None] = ContextVar("tenter_call", default=None)
# The session under which Tenter knows a subagent's id, or one that a compaction gave.
roots: dict[str, str] = {}
announced: set[str] = set()
ended: set[str] = set()
working_subagents: set[str] = set()
# By session: adds a lasting line to the transcript in `hermes --tui`, where a warning only flashes by.
transcripts: dict[str, Callable[[str], Any]] = {}


def lookup(module: str, name: str, *args: Any, default: Any = None) -> Any:
    """Calls one of Hermes's inner functions, which another version may not have."""
    try:
        return getattr(import_module(module), name)(*args)
    except Exception:
        return default


def has_classic_ui() -> bool:
    return getattr(lookup("hermes_cli.plugins", "get_plugin_manager"), "_cli_ref", None) is not None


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


def send(turn: Turn, event: str, *, gate: bool = False, **fields: Any) -> Json:
    """Gives Tenter's answer, or none if anything goes wrong. An interrupt ends the wait for a `gate`."""
    try:
        cwd = lookup("agent.runtime_cwd", "resolve_agent_cwd") or os.getcwd()
        model = getattr(turn.agent, "model", None)
        head = {"event": event, "session": turn.session, "subagent": turn.subagent, "cwd": cwd}
        text = json.dumps({**head, "model": model, **fields}, ensure_ascii=False, default=str)
        message: bytes | None = text.encode(errors="replace")
        pipe, command = subprocess.PIPE, [BINARY, "hook", "hermes"]
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as hook:
            assert hook.stdin and message
            with contextlib.suppress(BrokenPipeError):
                hook.stdin.write(message)
            while not (gate and is_interrupted(turn)):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    return dict(json.loads(hook.communicate(timeout=POLL_SECONDS)[0] or "{}"))
            hook.terminate()
        return {"block": INTERRUPTED}
    except Exception:
        return {}


def show(turn: Turn, answer: Json, *, reason: bool = True) -> Json:
    """Shows the user the answer's notice, and its reason unless that shows anyway."""
    text = "\n".join(filter(None, [answer.get("notice"), answer.get("block") if reason else None]))
    with contextlib.suppress(Exception):
        if text and has_classic_ui():
            import_module("cli")._cprint(text)
        elif text and turn.session in transcripts:
            transcripts[turn.session](text)
        elif text:
            os.write(2, f"{text}\n".encode())  # `hermes -z` points sys.stderr at nothing.
    return answer


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else json.dumps(content, default=str)


def begin(agent: Any) -> Turn:
    own = str(agent.session_id)
    if getattr(agent, "_memory_write_origin", None) == "background_review" or agent.platform == "curator":
        return Turn(roots.get(own, own), "review", agent)
    turn = Turn(roots.get(own, own), own if agent.platform == "subagent" else None, agent)
    if turn.subagent is None and (callback := getattr(agent, "background_review_callback", None)):
        transcripts[turn.session] = callback
    return turn


def report_prompt(turn: Turn, prompt: Any, history: Any, *, gate: bool) -> Json:
    first = turn.subagent is None and turn.session not in announced
    announced.add(turn.session)
    fields = {"first": first, "resumed": bool(history), "cleared": bool(ended) and not history}
    if first:
        ended.clear()
    answer = send(turn, "turn_start" if gate else "pre_llm_call", gate=gate, **fields, text=text_of(prompt))
    return show(turn, answer, reason=False)


def refused(agent: Any, reason: str, history: Any) -> Json:
    """The result of a turn that never began. As a failure, it is not sent off to be given a title."""
    agent._pending_cli_user_message = None
    interrupted = reason == INTERRUPTED
    result = {"final_response": reason, "error": reason, "messages": list(history or []), "api_calls": 0}
    if interrupted:
        result["interrupt_message"] = getattr(agent, "_interrupt_message", None)
        agent.clear_interrupt()
    return {**result, "completed": False, "failed": not interrupted, "interrupted": interrupted}


def report_end(turn: Turn, result: Json, again: bool) -> Json:
    working_subagents.discard(turn.subagent or "")
    error = (result.get("error") or result.get("final_response")) if result.get("failed") else None
    finish = "aborted" if result.get("interrupted") else "error" if error else "stop"
    # Without a UI, Hermes does not wait for its subagents.
    background = sum(roots.get(child) == turn.session for child in list(working_subagents)) * is_attended()
    fields = {"finish": finish, "again": again, "background": background, "error": error and str(error)}
    text = text_of(result.get("final_response") or "")
    return show(turn, send(turn, "turn_end", gate=finish == "stop", **fields, text=text))


def run_turn(original: Callable[..., Json], call: inspect.BoundArguments) -> Json:
    given = call.arguments
    agent, history = given["agent"], given.get("conversation_history")
    turn = begin(agent)
    token = TURN.set(turn)
    try:
        if turn.subagent == "review":  # A hidden turn. Only its tool calls are reported.
            return original(*call.args, **call.kwargs)
        answer = report_prompt(
            turn, given.get("persist_user_message") or given["user_message"], history, gate=True
        )
        if "block" in answer:
            return refused(agent, answer["block"], history)
        turn.context = answer.get("context")
        again = False
        while True:
            try:
                result = original(*call.args, **call.kwargs)
            except Exception as error:
                report_end(turn, {"failed": True, "error": repr(error)}, again)
                raise
            reason = report_end(turn, result, again).get("block")
            if reason == INTERRUPTED:
                result = {**result, **refused(agent, reason, result.get("messages"))}
                report_end(turn, result, again)
            if reason in (None, INTERRUPTED):
                return result
            again = True
            working_subagents.update(filter(None, [turn.subagent]))
            given.update(user_message=reason, conversation_history=result.get("messages"))
            given.pop("persist_user_message", None)
    finally:
        TURN.reset(token)


def compress(original: Callable[..., Any], call: inspect.BoundArguments) -> Any:
    agent = call.arguments["agent"]
    turn = begin(agent)
    result = original(*call.args, **call.kwargs)
    with contextlib.suppress(Exception):
        if turn.subagent is None:
            roots[agent.session_id] = turn.session
        if result[0] is not call.arguments["messages"]:
            show(turn, send(turn, "compress", reason="auto" if TURN.get() else "manual"))
    return result


def approval(approved: Any, denied: Any) -> Callable[..., Any]:
    """Wraps a function that asks the user to approve the current call."""

    def wrapper(original: Callable[..., Any], call: inspect.BoundArguments) -> Any:
        turn, running = TURN.get(), CALL.get()
        if turn is None or running is None:
            return original(*call.args, **call.kwargs)
        answer = show(turn, send(turn, "approval_request", gate=True, tool=running.tool))
        if "block" in answer:
            running.refusals.append(answer["block"])
            return denied
        if answer.get("allow"):
            return approved
        try:
            return original(*call.args, **call.kwargs)
        finally:
            send(turn, "approval_response")

    return wrapper


def wrap(module_name: str, name: str, needs: set[str], wrapper: Callable[..., Any]) -> None:
    """Routes calls of a function through `wrapper`, if it still has the parameters that that `needs`."""
    with contextlib.suppress(Exception):
        module = import_module(module_name)
        original = getattr(module, name)
        original = getattr(original, "tenter_original", original)  # Plugins can be loaded again.
        signature = inspect.signature(original)

        @functools.wraps(original)
        def wrapped(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, signature.bind(*args, **kwargs))

        if needs <= signature.parameters.keys():
            wrapped.__dict__["tenter_original"] = original
            setattr(module, name, wrapped)


def pre_llm_call(session_id: str, user_message: Any, is_first_turn: bool = True, **_: Any) -> Json | None:
    turn = TURN.get()
    if turn is None:  # The turn could not be wrapped, so its prompt can only be observed.
        turn = turn_of(session_id)
        turn.context = report_prompt(turn, user_message, not is_first_turn, gate=False).get("context")
    context, turn.context = turn.context, None
    return {"context": context} if context else None


def on_session_end(session_id: str, turn_id: str = "", interrupted: bool = False, **_: Any) -> None:
    """Despite its name, the end of a turn."""
    if TURN.get() is None and turn_id:
        turn = turn_of(session_id)
        show(turn, send(turn, "on_session_end", finish="aborted" if interrupted else "stop"))


def tool_folder(task_id: str | None) -> Json:
    """File tools follow the terminal's `cd`."""
    folder = lookup("tools.file_tools", "_resolve_base_dir", task_id or "default")
    return {"cwd": folder} if folder else {}


def pre_tool_call(tool_name: str, args: Json, **info: Any) -> Json | None:
    turn = turn_of(info.get("session_id"))
    tool = {"id": info.get("tool_call_id") or None, "name": tool_name, "input": args}
    fields = {**tool_folder(info.get("task_id")), "attended": can_ask() and turn.subagent is None}
    answer = show(turn, send(turn, "pre_tool_call", gate=True, **fields, tool=tool))
    if "block" in answer:
        return {"action": "block", "message": answer["block"]}
    if "command" in answer:
        args["command"] = answer["command"]
    if "ask" not in answer:
        return None
    # "Allow for this session" then covers this very call, and no other that the gate asks about.
    key = hashlib.sha256(json.dumps([tool_name, args], default=str).encode()).hexdigest()
    what = args.get("command") or args.get("path") or tool_name
    description = f"{what}: {answer['ask']}"
    token = CALL.set(Call(tool))
    try:
        verdict = import_module("tools.approval").request_tool_approval(tool_name, description, rule_key=key)
    except Exception:
        verdict = {}
    finally:
        CALL.reset(token)
    return (
        None if verdict.get("approved") else {"action": "block", "message": f"Not approved. {answer['ask']}"}
    )


def tool_execution(tool_name: str, args: Json, next_call: Callable[[Json], Any], **info: Any) -> Any:
    call = Call({"id": info.get("tool_call_id") or None, "name": tool_name, "input": args})
    if (outer := CALL.get()) and outer.tool == call.tool:
        return next_call(args)
    token = CALL.set(call)
    try:
        result = next_call(args)
    finally:
        CALL.reset(token)
    turn, notes = turn_of(info.get("session_id")), call.refusals
    if not notes and not is_interrupted(turn):
        text = text_of(result)
        failed, _ = lookup("agent.display", "_detect_tool_failure", tool_name, text, default=(False, ""))
        fields = {**tool_folder(info.get("task_id")), "ok": not failed, "tool": call.tool, "text": text}
        answer = show(turn, send(turn, "post_tool_call", gate=True, **fields))
        notes = [answer[key] for key in ("block", "context") if key in answer]
    return annotated(result, "\n\n".join(notes)) if notes else result


def annotated(result: Any, note: str) -> Any:
    """Keeps a result in JSON readable for Hermes."""
    if not isinstance(result, str):
        return result
    try:
        return json.dumps({**json.loads(result), "hooks": note}, ensure_ascii=False)
    except (ValueError, TypeError):
        return f"{result}\n\n{note}"


def post_api_request(session_id: str, **info: Any) -> None:
    turn = turn_of(session_id)
    if turn.subagent != "review":
        reply = (info.get("response") or {}).get("assistant_message") or {}
        show(turn, send(turn, "post_api_request", text=text_of(reply.get("content") or "")))


def api_request_error(session_id: str, **info: Any) -> None:
    turn = turn_of(session_id)
    if turn.subagent != "review":
        continues = bool(info.get("retryable")) and info["retry_count"] + 1 < info["max_retries"]
        show(turn, send(turn, "api_request_error", continues=continues, error=info["error"]["message"]))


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
    with contextlib.suppress(Exception):
        ctx.register_middleware("tool_execution", tool_execution)
    wrap(
        "agent.conversation_loop",
        "run_conversation",
        {"agent", "user_message", "conversation_history"},
        run_turn,
    )
    wrap("agent.conversation_compression", "compress_context", {"agent", "messages"}, compress)
    wrap("tools.approval", "prompt_dangerous_approval", set(), approval("once", "deny"))
    decided = ({"resolved": True, "choice": choice} for choice in ("once", "deny"))
    wrap("tools.approval", "_await_gateway_decision", set(), approval(*decided))
