#!/usr/bin/env python3
"""A scripted model behind the Anthropic Messages API. Usage: anthropic.py PORT [REQUEST_LOG]"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from script import CHOICES, QUESTION, SIDE_REPLY, Mark, Step, next_step, say
from server import Json, Model, new_id, ticks

# What Claude Code adds to a prompt by itself, but for the reason with which a hook sent it back.
REMINDER = re.compile(r"<system-reminder>(?:(?!hook feedback:).)*?</system-reminder>", re.DOTALL)
USAGE = {"input_tokens": 10, "output_tokens": 5}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def conversation(messages: list[Json]) -> Iterator[str | Mark]:
    for message in messages:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if message["role"] == "assistant":
            if all(block["type"] != "tool_use" for block in blocks):
                yield Mark.FINAL_REPLY
        elif message["role"] == "user":
            for block in blocks:
                is_result = block["type"] == "tool_result"
                yield Mark.TOOL_RESULT if is_result else REMINDER.sub("", block.get("text", ""))


def plan(request: Json) -> Step:
    if request.get("tools"):
        return next_step(conversation(request["messages"]))
    wants_json = "format" in request.get("output_config", {})
    return say(json.dumps({"title": SIDE_REPLY}) if wants_json else SIDE_REPLY)


def tool_call(step: Step) -> tuple[str, Json]:
    first, rest = step.split()
    if step.word == "WRITE":
        return "Write", {"file_path": first, "content": rest + "\n"}
    if step.word == "ASK":
        options = [{"label": choice, "description": f"Pick {choice}."} for choice in CHOICES]
        question = {"question": QUESTION, "header": "Colour", "multiSelect": False}
        return "AskUserQuestion", {"questions": [{**question, "options": options}]}
    if step.word == "SUBAGENT":
        task = {"description": "Lab subagent", "subagent_type": "general-purpose"}
        return "Agent", {**task, "prompt": step.argument}
    if step.word == "MCP":
        return "mcp__lab__echo", {"text": step.argument or "hello"}
    if step.word == "TOOL":
        return first, json.loads(rest or "{}")
    return "Bash", {"command": step.argument, "description": "Lab command"}


def whole_message(step: Step, model: str) -> Json:
    content: list[Json] = [{"type": "text", "text": step.text}] if step.text else []
    if step.calls_a_tool:
        name, arguments = tool_call(step)
        content.append(
            {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": arguments}
        )
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": "tool_use" if step.calls_a_tool else "end_turn",
        "stop_sequence": None,
        "usage": USAGE,
    }


def stream(message: Json, seconds: float) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        start = {"type": "content_block_start", "index": index}
        delta = {"type": "content_block_delta", "index": index}
        if block["type"] == "text":
            yield {**start, "content_block": {**block, "text": ""}}
            for tick in ticks(seconds):
                yield {**delta, "delta": {"type": "text_delta", "text": tick}}
            yield {**delta, "delta": {"type": "text_delta", "text": block["text"]}}
        else:
            yield {**start, "content_block": {**block, "input": {}}}
            arguments = json.dumps(block["input"])
            yield {**delta, "delta": {"type": "input_json_delta", "partial_json": arguments}}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": USAGE}
    yield {"type": "message_stop"}


class Anthropic(Model):
    def error_body(self, status: int, message: str) -> Json:
        error = {"type": ERROR_TYPES.get(status, "api_error"), "message": message}
        return {"type": "error", "error": error}

    def answer(self, request: Json) -> None:
        path = self.path.partition("?")[0]
        if path == "/v1/messages/count_tokens":
            return self.send_json({"input_tokens": USAGE["input_tokens"]})
        if path != "/v1/messages":
            return self.send_failure(404, "not found")
        step = plan(request)
        if step.status != 200:
            return self.send_failure(step.status)
        message = whole_message(step, request["model"])
        if not request.get("stream"):
            return self.send_json(message)
        return self.send_stream(stream(message, step.seconds), named=True)


if __name__ == "__main__":
    Anthropic.serve()
