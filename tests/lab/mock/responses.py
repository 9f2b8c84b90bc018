#!/usr/bin/env python3
"""A scripted model behind the streaming Responses API. Usage: responses.py PORT [REQUEST_LOG]"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from script import CHOICES, QUESTION, SIDE_REPLY, Mark, Step, next_step, say
from server import Json, Model, new_id, text_of, ticks

SPAWNED_AGENT = re.compile(r'^\{"agent_id":\s*"([^"]+)"')
USAGE = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}


def conversation(items: list[Json]) -> Iterator[str | Mark]:
    for item, following in zip(items, [*items[1:], {}], strict=False):
        if item.get("role") == "user":
            yield text_of(item)
        elif item.get("type", "").endswith("_output"):
            yield Mark.TOOL_RESULT
        elif item.get("role") == "assistant" and not following.get("type", "").endswith("_call"):
            yield Mark.FINAL_REPLY


def plan(request: Json) -> Step:
    items = request.get("input", [])
    if request.get("text", {}).get("format"):  # The hidden thread that names the session.
        return say(json.dumps({"title": SIDE_REPLY}))
    if items and (agent := SPAWNED_AGENT.match(str(items[-1].get("output")))):
        return Step(
            "TOOL", "wait_agent " + json.dumps({"targets": [agent[1]], "timeout_ms": 60000})
        )
    return next_step(conversation(items))


def offered_tools(request: Json) -> dict[str, str | None]:
    """The namespace of every tool in the request, by the tool's name."""
    tools = list(request.get("tools") or [])
    for item in request.get("input", []):
        tools += item.get("tools") or []
    offered: dict[str, str | None] = {}
    for tool in tools:
        if tool.get("type") == "namespace":
            offered |= {inner["name"]: tool["name"] for inner in tool["tools"]}
        elif "name" in tool:
            offered[tool["name"]] = None
    return offered


def patch_call(patch: str, tools: dict[str, str | None]) -> tuple[str, Json | str]:
    patch = f"*** Begin Patch\n{patch}\n*** End Patch\n"
    if "apply_patch" in tools or "exec" in tools:
        return "apply_patch", patch
    return "exec_command", {"cmd": f"apply_patch <<'EOF'\n{patch}EOF\n"}


def tool_call(step: Step, tools: dict[str, str | None]) -> tuple[str, Json | str]:
    first, rest = step.split()
    if step.word == "ESCALATE":
        extra = {"sandbox_permissions": "require_escalated", "justification": "May I run this?"}
        return "exec_command", {"cmd": step.argument, **extra}
    if step.word == "WRITE":
        return patch_call(f"*** Add File: {first}\n+{rest}", tools)
    if step.word == "ASK":
        options = [{"label": choice, "description": f"Pick {choice}."} for choice in CHOICES]
        question = {"id": "q", "header": "Colour", "question": QUESTION, "options": options}
        return "request_user_input", {"questions": [question]}
    if step.word == "SUBAGENT":
        return "spawn_agent", {"message": step.argument}
    if step.word == "MCP":
        return "echo", {"text": step.argument or "hello"}
    if step.word == "TOOL":
        arguments = json.loads(rest or "{}")
        return patch_call(arguments, tools) if first == "apply_patch" else (first, arguments)
    return "exec_command", {"cmd": step.argument}


def call_item(name: str, arguments: Json | str, tools: dict[str, str | None]) -> Json:
    """A call with JSON arguments, or with free text if given a string. `name` may be
    `NAMESPACE.NAME`."""
    namespace, _, name = name.rpartition(".")
    if name not in tools and "exec" in tools:  # This model reaches its tools through a script.
        return call_item("exec", f"text(await tools.{name}({json.dumps(arguments)}));", tools)
    item: Json = {"call_id": new_id("call"), "name": name}
    if namespace or tools.get(name):
        item["namespace"] = namespace or tools[name]
    if isinstance(arguments, str):
        return {**item, "type": "custom_tool_call", "input": arguments}
    return {**item, "type": "function_call", "arguments": json.dumps(arguments)}


def stream(step: Step, call: Json | None) -> Iterator[Json]:
    response = {"id": new_id("resp")}
    yield {"type": "response.created", "response": response}
    if step.text:
        message = {"type": "message", "id": new_id("msg"), "role": "assistant"}
        yield {"type": "response.output_item.added", "item": {**message, "content": []}}
        for tick in ticks(step.seconds):
            yield {"type": "response.output_text.delta", "delta": tick}
        yield {"type": "response.output_text.delta", "delta": step.text}
        content = [{"type": "output_text", "text": step.text}]
        yield {"type": "response.output_item.done", "item": {**message, "content": content}}
    if call:
        yield {"type": "response.output_item.done", "item": call}
    yield {"type": "response.completed", "response": {**response, "usage": USAGE}}


class Responses(Model):
    def answer(self, request: Json) -> None:
        step = plan(request)
        if step.status != 200:
            return self.send_failure(step.status)
        tools = offered_tools(request)
        call = call_item(*tool_call(step, tools), tools) if step.calls_a_tool else None
        return self.send_stream(stream(step, call), named=True)


if __name__ == "__main__":
    Responses.serve()
