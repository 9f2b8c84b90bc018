"""The words that tell a mock model what to do, whichever API it speaks. See ../README.md."""

from __future__ import annotations

import itertools
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

WORDS = "SAY|SLOW|FAIL|STUMBLE|RUN|ESCALATE|WRITE|ASK|SUBAGENT|MCP|TOOL|NARRATE|REPEAT|AWAIT"
# Grok starts a line of its own with "MCP server".
SCRIPT_LINE = re.compile(rf'^("?)((?!MCP [Ss]erver)(?:{WORDS})\b.*)', re.MULTILINE)
# Tenter's prompt after a no. The script before it is over, even where the agent has dropped its
# reply.
DECLINED = re.compile(r"The user declined .* It was for `")
NARRATION = "Let me do that."
SIDE_REPLY = "Lab session"
QUESTION = "Which colour?"
STUMBLES = itertools.count(1)
CHOICES = ("Red", "Blue")


class Mark(Enum):
    """What a conversation holds besides the user's texts."""

    TOOL_RESULT = auto()
    FINAL_REPLY = auto()


@dataclass(frozen=True)
class Step:
    """One model reply. `text` is what it says, beside the tool call that `word` may ask for."""

    word: str
    argument: str = ""
    text: str = ""
    awaits: str = ""

    @property
    def seconds(self) -> float:
        return float(self.argument or 5) if self.word == "SLOW" else 0

    @property
    def status(self) -> int:
        return int(self.argument or 500) if self.word == "FAIL" else 200

    @property
    def calls_a_tool(self) -> bool:
        return self.word not in ("SAY", "SLOW", "FAIL")

    def split(self) -> tuple[str, str]:
        """The argument's first word, and the rest."""
        first, _, rest = self.argument.partition(" ")
        return first, rest


def say(text: str) -> Step:
    return Step("SAY", text=text)


def parse_step(source: str) -> list[Step]:
    word, _, rest = source.strip().partition(" ")
    if word == "SAY":
        return [say(rest.replace("\\n", "\n") or "ok")]
    if word == "SLOW":
        return [Step(word, rest, "finished")]
    if word == "STUMBLE":
        return [Step("FAIL", rest) if next(STUMBLES) % 2 else say("recovered")]
    if word == "NARRATE":
        return [replace(step, text=NARRATION) for step in parse_step(rest)]
    if word == "AWAIT":
        path, _, body = rest.partition(" ")
        return [replace(step, awaits=path) for step in parse_step(body)]
    if word == "REPEAT":
        count, _, body = rest.partition(" ")
        rounds = (body.replace("{n}", str(n + 1)) for n in range(int(count)))
        return [step for one in rounds for step in parse_step(one)]
    if word == "SUBAGENT":
        return [Step(word, rest or "SAY from the subagent")]
    line = "filler text " if word == "TOOL" else "filler text\n"
    return [Step(word, rest.replace("{1MB}", line * 90_000))]


def parse(line: str) -> list[Step]:
    first, _, rest = line.partition(" THEN ")
    if not rest or "SUBAGENT" in first.split()[:2]:  # The rest of the line is the subagent's.
        return parse_step(line)
    return parse_step(first) + parse(rest)


def in_due_time(step: Step) -> Step:
    """Makes the file that the step awaits, and waits until the test has removed it."""
    flag = Path(step.awaits)
    if step.awaits:
        flag.touch()
    while step.awaits and flag.exists():
        time.sleep(0.02)
    return step


def next_step(conversation: Iterable[str | Mark]) -> Step:
    """Follows the newest script of the current turn, one step for each tool result since."""
    results = 0
    for entry in reversed(list(conversation)):
        if entry is Mark.FINAL_REPLY:
            break
        if entry is Mark.TOOL_RESULT:
            results += 1
        elif DECLINED.search(entry):
            break
        elif lines := SCRIPT_LINE.findall(entry):
            quoted, line = lines[-1]  # Unanswered prompts may be merged into one message.
            if quoted:  # `opencode run` puts its prompt in quotes.
                line = line.removesuffix('"').replace('\\"', '"')
            steps = parse(line)
            return in_due_time(steps[results]) if results < len(steps) else say("done")
    return say("ok")
