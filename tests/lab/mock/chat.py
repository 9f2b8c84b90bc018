#!/usr/bin/env python3
"""A scripted model behind the Chat Completions API. Usage: chat.py PORT [REQUEST_LOG]

Most agents use it, each with tools of its own, so a call is built from the schema on offer.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from typing import Any

from script import CHOICES, QUESTION, SIDE_REPLY, Mark, Step, next_step, say
from server import Json, Model, new_id, text_of, ticks

MODEL = "mock"
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
SHELLS = ("bash", "terminal", "Bash", "Execute", "run_shell_command", "run_terminal_command")
TOOL_NAMES = {
    "RUN": SHELLS,
    "ESCALATE": SHELLS,
    "WRITE": ("write", "write_file", "Write", "create", "Create"),
    "ASK": ("question", "ask", "clarify", "ask_user_question", "AskUserQuestion", "ask_user"),
    "SUBAGENT": ("task", "delegate_task", "agent", "Agent", "spawn_subagent"),
    "MCP": ("mcp__lab__echo", "lab_echo", "lab-echo"),
}


def conversation(messages: list[Json]) -> Iterator[str | Mark]:
    for message in messages:
        if message["role"] == "user":
            yield text_of(message)
        elif message["role"] == "tool":
            yield Mark.TOOL_RESULT
        elif message["role"] == "assistant" and not message.get("tool_calls"):
            yield Mark.FINAL_REPLY


def fill(schema: Json, known: Json) -> Any:
    """A value for a JSON schema, from the known fields and placeholders."""
    if "enum" in schema:
        return schema["enum"][0]
    kind = schema.get("type")
    if kind == "object":
        required = schema.get("required", [])
        return {
            name: known[name] if name in known else fill(child, known)
            for name, child in schema.get("properties", {}).items()
            if name in known or name in required
        }
    if kind == "array":
        return [fill(schema.get("items", {}), known)]
    if kind in ("integer", "number"):
        return 1
    return False if kind == "boolean" else "lab"


def known_fields(step: Step, tool: str = "") -> Json:
    """A step's values under each field name that a tool may use."""
    if step.word == "WRITE":
        path, text = step.split()
        paths = dict.fromkeys(("path", "filePath", "file_path"), path)
        return {**paths, "content": text + "\n", "file_text": text + "\n"}
    if step.word == "ASK":
        options = [{"label": choice, "description": choice} for choice in CHOICES]
        form = {
            "message": QUESTION,
            "requestedSchema": {"properties": {"colour": {"type": "string", "enum": CHOICES}}},
        }
        return {"question": QUESTION, "choices": CHOICES, "options": options, **form}
    if step.word == "SUBAGENT":
        kinds = {"subagent_type": "general"} if tool == "task" else {}
        return {
            **dict.fromkeys(("prompt", "goal", "task"), step.argument),
            **kinds,
            "agent_type": "general-purpose",
        }
    if step.word == "MCP":
        return {"text": step.argument or "hello"}
    return {"command": step.argument}


def tool_call(step: Step, tools: dict[str, Json]) -> tuple[str, Json] | None:
    if not step.calls_a_tool:
        # An Oh-My-Pi subagent has to hand in its reply.
        return ("yield", {"data": {"reply": step.text}}) if "yield" in tools else None
    if step.word == "TOOL":
        name, arguments = step.split()
        return name, json.loads(arguments or "{}")
    for name in TOOL_NAMES[step.word]:
        if name in tools:
            return name, fill(tools[name], known_fields(step, name))
    if step.word == "MCP":
        return unlisted_mcp_call(tools, known_fields(step))
    raise LookupError(f"no tool on offer for {step.word}")


def unlisted_mcp_call(tools: dict[str, Json], arguments: Json) -> tuple[str, Json]:
    """Some agents keep MCP tools out of the list, each with its own way to them."""
    if "use_tool" in tools:  # Grok
        return "use_tool", {"tool_name": "lab__echo", "tool_input": arguments}
    if "tool_call" in tools:  # Qwen
        return "tool_call", {"name": "mcp__lab__echo", "arguments": arguments}
    if "Execute" in tools:  # Droid
        return "lab___echo", arguments
    # Oh-My-Pi mounts them as files.
    return "write", fill(
        tools["write"], {"path": "xd://mcp__lab_echo", "content": json.dumps(arguments)}
    )


def stream(head: Json, message: Json, finish: str, seconds: float) -> Iterator[Json]:
    def chunk(delta: Json, reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return {**head, "object": "chat.completion.chunk", "choices": [choice]}

    for tick in ticks(seconds):
        yield chunk({"role": "assistant", "content": tick})
    yield chunk({"role": "assistant", "content": message["content"]})
    if "tool_calls" in message:
        yield chunk({"tool_calls": message["tool_calls"]})
    yield {**chunk({}, finish), "usage": USAGE}


class Chat(Model):
    def do_GET(self) -> None:
        if not self.path.endswith("/v1/models"):
            return super().do_GET()
        model = {"id": MODEL, "object": "model", "context_length": 128000}
        return self.send_json({"object": "list", "data": [model]})

    def answer(self, request: Json) -> None:
        if not self.path.endswith("/chat/completions"):
            return self.send_failure(404, "not found")
        functions = [tool[tool["type"]] for tool in request.get("tools") or []]
        tools = {function["name"]: function.get("parameters", {}) for function in functions}
        step = next_step(conversation(request["messages"])) if tools else say(SIDE_REPLY)
        if step.status != 200:
            return self.send_failure(step.status)

        head = {"id": new_id("chatcmpl"), "created": int(time.time()), "model": MODEL}
        message: Json = {"role": "assistant", "content": step.text or None}
        if call := tool_call(step, tools):
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            entry = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
            if isinstance(call[1], str):  # A tool that takes plain text.
                entry = {
                    "index": 0,
                    "id": entry["id"],
                    "type": "custom",
                    "custom": {"name": call[0], "input": call[1]},
                }
            message["tool_calls"] = [entry]
        finish = "tool_calls" if call else "stop"

        if request.get("stream"):
            self.send_stream(stream(head, message, finish, step.seconds))
            self.wfile.write(b"data: [DONE]\n\n")
            return None
        time.sleep(step.seconds)
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return self.send_json(
            {**head, "object": "chat.completion", "choices": [choice], "usage": USAGE}
        )


if __name__ == "__main__":
    Chat.serve()
