#!/usr/bin/env python3
"""A scripted model behind the Gemini API. Usage: gemini.py PORT [REQUEST_LOG]"""

from __future__ import annotations

import json
from collections.abc import Iterator

from script import CHOICES, QUESTION, SIDE_REPLY, Mark, Step, next_step
from server import Json, Model, ticks

USAGE = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}


def conversation(contents: list[Json]) -> Iterator[str | Mark]:
    for content in contents:
        parts = content.get("parts", [])
        if content.get("role") != "model":
            for part in parts:
                yield Mark.TOOL_RESULT if "functionResponse" in part else part.get("text", "")
        elif all("functionCall" not in part for part in parts):
            yield Mark.FINAL_REPLY


def tool_call(step: Step) -> tuple[str, Json]:
    first, rest = step.split()
    if step.word == "WRITE":
        return "write_file", {"file_path": first, "content": rest + "\n"}
    if step.word == "ASK":
        options = [{"label": choice, "description": f"Pick {choice}."} for choice in CHOICES]
        question = {"question": QUESTION, "header": "Colour", "type": "choice", "options": options}
        return "ask_user", {"questions": [question]}
    if step.word == "SUBAGENT":
        return "invoke_agent", {"agent_name": "generalist", "prompt": step.argument}
    if step.word == "MCP":
        return "mcp_lab_echo", {"text": step.argument or "hello"}
    if step.word == "TOOL":
        return first, json.loads(rest or "{}")
    return "run_shell_command", {"command": step.argument}


def reply_parts(step: Step, request: Json) -> list[Json]:
    groups = request.get("tools") or []
    tools = [tool["name"] for group in groups for tool in group.get("functionDeclarations", [])]
    text: list[Json] = [{"text": step.text}] if step.text else []
    if step.calls_a_tool:
        name, arguments = tool_call(step)
        return [*text, {"functionCall": {"name": name, "args": arguments}}]
    if "complete_task" in tools:  # A subagent has to end its run with this call.
        return [
            {"functionCall": {"name": "complete_task", "args": {"result": {"response": step.text}}}}
        ]
    return text


def chunk(parts: list[Json], last: bool = True) -> Json:
    candidate: Json = {"index": 0, "content": {"role": "model", "parts": parts}}
    if not last:
        return {"candidates": [candidate]}
    return {"candidates": [{**candidate, "finishReason": "STOP"}], "usageMetadata": USAGE}


def stream(parts: list[Json], seconds: float) -> Iterator[Json]:
    for tick in ticks(seconds):
        yield chunk([{"text": tick}], last=False)
    yield chunk(parts)


class Gemini(Model):
    def answer(self, request: Json) -> None:
        if ":countTokens" in self.path:
            return self.send_json({"totalTokens": USAGE["promptTokenCount"]})
        if ":streamGenerateContent" not in self.path:  # A side request, such as a summary.
            wants_json = "json" in request.get("generationConfig", {}).get("responseMimeType", "")
            return self.send_json(chunk([{"text": "{}" if wants_json else SIDE_REPLY}]))
        step = next_step(conversation(request.get("contents", [])))
        if step.status != 200:
            return self.send_failure(step.status)
        return self.send_stream(stream(reply_parts(step, request), step.seconds))


if __name__ == "__main__":
    Gemini.serve()
