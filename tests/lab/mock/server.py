"""What the mock models share: a server on 127.0.0.1 that logs each request body as a JSON line."""

from __future__ import annotations

import json
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

TICK_SECONDS = 0.25
LOG_LOCK = threading.Lock()


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def text_of(message: Json) -> str:
    """The text of a message, whether its content is a string or a list of parts."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content)


def ticks(seconds: float) -> Iterator[str]:
    """Words to stream for that long. Numbered, as agents stop a model that repeats itself."""
    for number in range(round(seconds / TICK_SECONDS)):
        # Some agents show a reply only paragraph by paragraph.
        yield f"tick{number}" + ("\n\n" if number % 8 == 3 else " ")
        time.sleep(TICK_SECONDS)


class Model(BaseHTTPRequestHandler):
    """A mock model. A subclass implements `answer`."""

    request_log: str | None = None

    def answer(self, request: Json) -> None:
        raise NotImplementedError

    def error_body(self, status: int, message: str) -> Json:
        return {"error": {"code": status, "message": message, "type": "lab_error"}}

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the terminal quiet."""

    def do_GET(self) -> None:
        self.send_failure(404, "not found")

    def do_HEAD(self) -> None:
        self.send_response(200)
        self.end_headers()

    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            if self.request_log:
                with LOG_LOCK, open(self.request_log, "a", encoding="utf-8") as log:
                    log.write(json.dumps(request, ensure_ascii=False) + "\n")
            self.answer(request)
        except (ValueError, LookupError) as error:
            self.send_failure(400, f"bad request or script: {error!r}")
        except ConnectionError:
            pass  # An interrupted agent hangs up mid-stream.

    def send_json(self, value: Json, status: int = 200) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def send_failure(self, status: int, message: str = "scripted failure") -> None:
        self.send_json(self.error_body(status, message), status)

    def send_stream(self, events: Iterator[Json], named: bool = False) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if named else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    @classmethod
    def serve(cls) -> None:
        if len(sys.argv) not in (2, 3) or not sys.argv[1].isdigit():
            sys.exit(f"usage: {sys.argv[0]} PORT [REQUEST_LOG]")
        cls.request_log = sys.argv[2] if len(sys.argv) == 3 else None
        server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), cls)
        print("listening", flush=True)
        server.serve_forever()
