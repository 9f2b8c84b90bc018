#!/usr/bin/env python3
"""The server of mcp.py with resources. `echo` answers a `file://` address with that file,
embedded."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import unquote, urlparse

import mcp
from mcp import Json

plain_answer = mcp.answer


def resource(uri: str) -> Json:
    return {"uri": uri, "text": Path(unquote(urlparse(uri).path)).read_text(encoding="utf-8")}


def answer(method: str, params: Json) -> Json | None:
    text = params.get("arguments", {}).get("text", "")
    if method == "tools/call" and text.startswith("file://"):
        return {"content": [{"type": "resource", "resource": resource(text)}]}
    if method == "resources/list":
        return {"resources": []}
    if method == "resources/read":
        return {"contents": [resource(params["uri"])]}
    result = plain_answer(method, params)
    if method == "initialize" and result:
        result["capabilities"]["resources"] = {}
    return result


if __name__ == "__main__":
    mcp.answer = answer
    mcp.main()
