#!/usr/bin/env python3
"""Draws docs/board.svg or docs/demo.svg from the real thing, in a private tmux and a scratch home.

Usage: scripts/pictures.py board|demo [--binary TENTER] [--size 112x25] [--light] [--out FILE]

The board's sessions come from hook messages in Claude Code's format. Their agents and ages are then
set in the records. The demo's picture moves, with a frame for each of its steps.
"""

import argparse
import html
import json
import re
import shutil
import subprocess
import tempfile
import time
import unicodedata
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 19, 14
# The background, the text, then red, green, yellow, blue, magenta and cyan.
DARK = ["#16181d", "#d5d9e0", "#f07178", "#8fd17f", "#f0c674", "#74a9f5", "#d09bf0", "#6fcfd6"]
LIGHT = ["#ffffff", "#24292f", "#cf222e", "#1a7f37", "#9a6700", "#0969da", "#8250df", "#1b7c83"]
SECONDS_A_FRAME = 7
ATTRIBUTES = {1: "bold", 2: "dim", 4: "underline", 7: "reverse"}
RESETS = {22: ["bold", "dim"], 24: ["underline"], 27: ["reverse"], 39: ["colour"]}
# Box drawing is drawn as paths, since fonts leave gaps. Each starts at a cell's centre.
W, H = CELL_WIDTH / 2, CELL_HEIGHT / 2
STROKES = {
    "─": f"m{-W} 0h{2 * W}",
    "╌": f"m{-W / 2} 0h{W}",
    "│": f"m0 {-H}v{2 * H}",
    "╭": f"m0 {H}q0 {-H} {W} {-H}",
    "╮": f"m0 {H}q0 {-H} {-W} {-H}",
    "╰": f"m0 {-H}q0 {H} {W} {H}",
    "╯": f"m0 {-H}q0 {H} {-W} {H}",
}

QUESTION = {"questions": [{"question": "Keep the old URLs as redirects?"}]}
EDIT = {
    "file_path": "src/checkout.rs",
    "old_string": "let total = cart.total();\ncharge(card, total)?;\n",
    "new_string": (
        "let total = cart.total();\nlet key = order.idempotency_key();\n"
        "charge_once(card, total, key)?;\n"
    ),
}
# Project, branch, agent, minutes, the last event and its fields.
SESSIONS = [
    ("shop", "release-2.4", "claude", 6, "PermissionRequest", ("Edit", EDIT)),
    ("website", "new-nav", "gemini", 2, "PreToolUse", ("AskUserQuestion", QUESTION)),
    ("search", "faster-index", "opencode", 12, "Stop", "Indexing now takes half as long."),
    ("deploy", "main", "pi", 3, "Stop", "The rollout is at 40%."),
    ("infra", "main", "hermes", 14, "PreToolUse", ("Bash", {"command": "terraform apply"})),
    ("billing", "retry-webhooks", "codex", 4, "Stop", "Done."),
]
TASKS = {
    "shop": "Never charge a card twice",
    "website": "Build the new navigation",
    "search": "Make indexing faster",
    "deploy": "Roll out 2.3 and watch it",
    "infra": "Add a staging database",
    "billing": "Retry failed webhooks",
}


class Stage:
    def __init__(self, home, binary):
        self.home = home
        self.binary = str(binary)
        self.tmux_program = shutil.which("tmux")
        self.env = {
            "HOME": str(home),
            "PATH": f"{Path(self.tmux_program).parent}:/usr/bin:/bin",
            "TMUX_TMPDIR": str(home),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/sh",
            "TENTER_DAEMON": "0",
        }

    def run(self, *words, stdin=""):
        return subprocess.run(
            words,
            input=stdin,
            env=self.env,
            cwd=self.home,
            check=True,
            stdout=subprocess.PIPE,
            text=True,
        ).stdout

    def tmux(self, *words):
        return self.run(
            self.tmux_program, "-u", "-f", "/dev/null", "-S", str(self.home / "tmux"), *words
        )

    def add_session(self, project, branch, event, fields):
        folder = self.home / project
        self.run("git", "init", "-q", "-b", branch, str(folder))
        if isinstance(fields, str):
            last = {"last_assistant_message": fields}
        else:
            last = {"tool_name": fields[0], "tool_input": fields[1]}
        for name, more in [("UserPromptSubmit", {"prompt": TASKS[project]}), (event, last)]:
            message = {"session_id": project, "cwd": str(folder), "hook_event_name": name, **more}
            message["transcript_path"] = str(self.home / f".claude/projects/{project}.jsonl")
            self.run(self.binary, "hook", "claude", stdin=json.dumps(message))

    def adjust_records(self, pane):
        for path in (self.home / ".local/state/tenter/records").glob("*.json"):
            record = json.loads(path.read_text())
            project, _, agent, minutes, *_ = next(
                row for row in SESSIONS if row[0] == record["session"]
            )
            then = int((time.time() - minutes * 60) * 1000)
            record.update(agent=agent, touched=then, process=None)
            record["state"]["standing"].update(since=then, heard=then)
            if project == "shop":
                record["pane"] = {"name": pane, "tmux": str(self.home / "tmux")}
            if project == "deploy":
                record["state"]["standing"]["unseen"] = False
                callback = {
                    "id": "4f2a9c",
                    "message": "Check the rollout",
                    "delay_ms": 300_000,
                    "fired": 1,
                }
                lead = {"pid": 0, "started": 0, "boot": 0}
                record["callbacks"] = [{**callback, "due": then + 330_000, "lead": lead}]
            path.write_text(json.dumps(record))

    def capture_board(self, columns, rows):
        gate = self.home / ".config/tenter/hooks/agent_complete/sync-tests.sh"
        gate.parent.mkdir(parents=True)
        gate.write_text('[ "$2" != billing ]\n')
        rule = ["rule", "no-apply", "--block", "--runs", "terraform apply", "--user"]
        self.run(self.binary, *rule)
        for project, branch, _, _, event, fields in SESSIONS:
            self.add_session(project, branch, event, fields)
        start = ["new-session", "-dP", "-F", "#{pane_id}"]
        self.adjust_records(self.tmux(*start, "-x", "100", "-y", "30", "sleep", "60").strip())
        board = self.tmux(*start, "-x", columns, "-y", rows, self.binary, "board").strip()
        for _ in range(300):
            screen = self.tmux("capture-pane", "-peN", "-t", board)
            if "keys" in screen and ("╭" not in screen or "request" in screen):
                return screen
            time.sleep(0.1)
        raise SystemExit(f"the board did not come up:\n{screen}")

    def capture_demo(self, columns: str, rows: str) -> list[str]:
        start = ["new-session", "-dP", "-F", "#{pane_id}", "-x", columns, "-y", rows]
        pane = self.tmux(*start, "sh", "-c", '"$0" demo; sleep 60', self.binary).strip()
        screens: list[str] = []
        for _ in range(600):
            screen = self.tmux("capture-pane", "-peN", "-t", pane)
            if "That is all" in screen:
                return [*screens, screen]
            if "Press Enter" in screen:
                screens.append(screen)
                # The first clears the screen.
                self.tmux("send-keys", "-R", "-t", pane, ";", "send-keys", "-t", pane, "Enter")
            time.sleep(0.1)
        raise SystemExit(f"the demo did not end:\n{screen}")


def restyle(style, codes):
    numbers = [int(code or 0) for code in codes.split(";")]
    while numbers:
        code = numbers.pop(0)
        if code == 0:
            style.clear()
        elif code in ATTRIBUTES:
            style[ATTRIBUTES[code]] = True
        elif code == 38:
            style["colour"], numbers = numbers[1], numbers[2:]
        elif 31 <= code <= 36:
            style["colour"] = code - 30
        for name in RESETS.get(code, []):
            style.pop(name, None)


def draw_run(text, column, row, style, palette):
    """One stretch of text in one style. Each character is placed, so any monospace font lines
    up."""
    colour = palette[style.get("colour", 0) + 1]
    top = MARGIN + row * CELL_HEIGHT
    path, letters, places = "", "", []
    start = column
    for letter in text:
        left = MARGIN + column * CELL_WIDTH
        if letter in STROKES:
            path += f"M{left + W:.1f} {top + H}{STROKES[letter]}"
        elif letters or letter != " ":
            # For a renderer that places only the first letter.
            letters += letter.replace(" ", "\u00a0")
            places.append(f"{left:.1f}")
        column += 2 if unicodedata.east_asian_width(letter) in "WF" else 1
    shapes = [f'<path d="{path}"/>'] if path else []
    left, width = MARGIN + start * CELL_WIDTH, (column - start) * CELL_WIDTH
    box = f'x="{left:.1f}" width="{width:.1f}" fill="{colour}"'
    if style.get("underline"):
        shapes.append(f'<rect {box} y="{top + CELL_HEIGHT - 2}" height="1"/>')
    if style.get("reverse"):
        shapes.append(f'<rect {box} y="{top + 1}" height="{CELL_HEIGHT - 2}"/>')
        colour = palette[0]
    if letters.strip():
        classes = " ".join(name for name in ("bold", "dim") if style.get(name))
        where = f'x="{" ".join(places)}" y="{top + 14}"'
        shapes.append(
            f'<text {where} fill="{colour}" class="{classes}">{html.escape(letters)}</text>'
        )
    return shapes, column


def draw_screen(screen: str, palette: list[str]) -> str:
    parts: list[str] = []
    style: dict[str, int] = {}
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
            if text:
                shapes, column = draw_run(text, column, row, style, palette)
                parts += shapes
            else:
                restyle(style, codes)
    return "\n".join(parts)


def as_svg(title: str, screens: list[str], columns: int, rows: int, palette: list[str]) -> str:
    width, height = round(columns * CELL_WIDTH) + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN
    count = len(screens)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">',
        f"<title>{title}</title>",
        '<style>text{font:14px "DejaVu Sans Mono",Menlo,Consolas,monospace}.bold{font-weight:bold}',
        f".dim{{opacity:.6}}path{{fill:none;stroke:{palette[1]};opacity:.4}}",
        # The frames lie below each other, and jump into view in turn.
        f"@keyframes play{{to{{transform:translateY({-height * count}px)}}}}",
        f"#frames{{animation:play {SECONDS_A_FRAME * count}s steps({count}) infinite}}",
        f'</style><rect width="100%" height="100%" rx="8" fill="{palette[0]}"/><g id="frames">',
    ]
    for place, screen in enumerate(screens):
        parts += [f'<g transform="translate(0 {height * place})">', draw_screen(screen, palette)]
        parts.append("</g>")
    return "\n".join([*parts, "</g></svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description="Draws a picture of the real board or demo.")
    parser.add_argument("subject", choices=["board", "demo"])
    parser.add_argument("--binary", type=Path, default=REPOSITORY / "target/debug/tenter")
    parser.add_argument("--size")
    parser.add_argument("--light", action="store_true")
    parser.add_argument("--out", type=Path)
    args = parser.parse_args()
    is_demo = args.subject == "demo"
    columns, rows = (args.size or ("80x24" if is_demo else "112x25")).split("x")
    with tempfile.TemporaryDirectory() as home:
        stage = Stage(Path(home).resolve(), args.binary.resolve())
        stage.tmux("new-session", "-d", "sleep 60")
        try:
            screens = (
                stage.capture_demo(columns, rows)
                if is_demo
                else [stage.capture_board(columns, rows)]
            )
        finally:
            stage.tmux("kill-server")
    palette = LIGHT if args.light else DARK
    picture = as_svg(f"tenter {args.subject}", screens, int(columns), int(rows), palette)
    (args.out or REPOSITORY / f"docs/{args.subject}.svg").write_text(picture)


if __name__ == "__main__":
    main()
