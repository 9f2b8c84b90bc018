#!/usr/bin/env python3
"""Rewrites hot-code.ld, with which scripts/release links all that a hook runs side by side.

Scattered over the binary, that code costs a page fault for every few functions. Run this after a
new Rust or a large change; a stale list only loses some of the gain. It needs Linux and valgrind.
"""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RECORDED = {
    "claude": ["UserPromptSubmit", "PreToolUse-Bash", "PreToolUse-Write", "PostToolUse-Bash", "Stop"],
    "codex": ["PreToolUse"],
    "gemini": ["BeforeTool"],
}
PLUGIN_EVENTS = {
    "opencode": "tool.execute.before",
    "pi": "tool_call",
    "omp": "tool_call",
    "hermes": "pre_tool_call",
}
COMMAND = "cargo test 2>&1 | tail -n 20"


def build() -> Path:
    flags = ["-Ctarget-feature=+crt-static", "-Crelocation-model=static", "-Cstrip=none"]
    cargo = ["cargo", "rustc", "--locked", "--release", "--bin", "tenter", "--"]
    subprocess.run([*cargo, *flags], cwd=ROOT, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/tenter"


def messages(project: Path) -> Iterator[tuple[str, object]]:
    for agent, names in RECORDED.items():
        for name in names:
            message = json.loads((ROOT / f"tests/recordings/{agent}/payloads/{name}.json").read_text())
            if "command" in message.get("tool_input", {}):
                message["tool_input"]["command"] = COMMAND
            yield agent, {**message, "cwd": str(project), "session_id": "s"}
    for agent, event in PLUGIN_EVENTS.items():
        tool = {"id": "1", "name": "bash", "input": {"command": COMMAND}}
        yield agent, {"event": event, "session": "s", "cwd": str(project), "tool": tool}


def functions_run(binary: Path, home: Path) -> set[str]:
    project, profile = home / "project", home / "profile"
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", "TENTER_DAEMON": "0"}

    def run(*words: str | Path, stdin: str = "") -> None:
        subprocess.run(
            words, input=stdin.encode(), cwd=project, env=environment, capture_output=True, check=True
        )

    (project / ".git").mkdir(parents=True)
    run(binary, "init")
    for name in ["sync-gate.sh", "async.sh"]:
        (project / ".tenter/hooks/tool_use" / name).write_text("#!/bin/sh\n")
    run(binary, "trust")
    callgrind = ["valgrind", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]
    names: set[str] = set()
    for agent, message in messages(project):
        # A session's first message makes its record, which is not what is to be fast.
        run(binary, "hook", agent, stdin=json.dumps(message))
        run(*callgrind, f"--callgrind-out-file={profile}", binary, "hook", agent, stdin=json.dumps(message))
        names.update(re.findall(r"^fn=([\w$.]+)", profile.read_text(), re.MULTILINE))
    return names


def rust_sections(names: set[str]) -> Iterator[str]:
    """Without the hashes, which change with every build."""
    for name in names:
        if name.startswith(("_ZN", "_R")):
            yield "*(.text.{})".format(re.sub(r"17h[0-9a-f]{16}E.*|(?<=Cs)[0-9A-Za-z]{8,12}_", "*", name))


def libc_sections(names: set[str]) -> Iterator[str]:
    archive = subprocess.check_output(["cc", "-print-file-name=libc.a"], text=True).strip()
    symbols = subprocess.run(["nm", "-A", archive], capture_output=True, text=True, check=True).stdout
    for member, name in re.findall(r":([\w-]+\.o):\w+ [TtWi] (\S+)$", symbols, re.MULTILINE):
        if name in names:
            yield f"*libc.a:{member}(.text*)"


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        names = functions_run(build(), Path(home))
    sections = sorted({*rust_sections(names), *libc_sections(names)})
    lines = ["/* Made by hot-code.py. */", "SECTIONS { .text.hot : {", *sections, "} } INSERT BEFORE .text;"]
    (ROOT / "scripts/hot-code.ld").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
