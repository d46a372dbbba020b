"""What each agent's records mean. A reader raises `UnknownRecord` for a record that it cannot place."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.times import parse_time

USER, AGENT = "user", "assistant"
SHOWN = "shown"
"""The role of what a tool, a hook or its host handed to the agent. It is never mined."""
CLAUDE, CODEX, HERMES = "claude-code", "codex", "hermes"

_CLAUDE_OTHER = frozenset(
    """summary system attachment progress file-history-snapshot queue-operation custom-title ai-title tag
    last-prompt agent-name permission-mode pr-link mode cost-state""".split()
)
_CLAUDE_NOT_SAID = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage", "teamName")
_CODEX_OTHER = frozenset(
    """event_msg compacted world_state inter_agent_communication inter_agent_communication_metadata
    token_usage_record""".split()
)
_HERMES_PARTS = "\0json:"


class UnknownRecord(Exception):
    pass


class Turn(NamedTuple):
    agent: str
    session: str
    role: str
    text: str
    folder: str
    """Where the agent was working, if the transcript says."""
    remote: str
    time: int


@dataclass
class TranscriptReader:
    """A reader serves one file, since a record depends on those before it.

    Agents keep adding types of record for their own bookkeeping. Once a file is known to be an agent's, a new
    type that holds no message is taken for one of those.
    """

    session: str
    _folder: str = ""
    _remote: str = ""
    _is_subagent: bool = False
    _agent: str = ""

    def turns(self, record: object) -> list[Turn]:
        if not isinstance(record, dict):
            raise UnknownRecord
        try:
            if isinstance(record.get("payload"), dict):
                return list(self._codex(record))
            if "type" in record:
                return list(self._claude(record))
            if "messages" in record:
                return [turn for each in record["messages"] for turn in self._hermes(record, each)]
            return list(self._hermes(record, record))
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
            raise UnknownRecord from None

    def _claude(self, record: dict[str, Any]) -> Iterator[Turn]:
        def turn(role: str, text: str, folder: str = "") -> Turn:
            session = _word(record.get("sessionId")) or self.session
            return Turn(
                agent=CLAUDE,
                session=session,
                role=role,
                text=text,
                folder=_word(record.get("cwd")) or folder,
                remote="",
                time=_time(record),
            )

        kind, attachment = record["type"], record.get("attachment")
        self._folder = _word(record.get("cwd")) or self._folder
        if kind in (USER, AGENT):
            content = record["message"]["content"]
            if isinstance(content, list):
                yield turn(SHOWN, _all_text([each for each in content if each.get("type") == "tool_result"]))
            yield turn(kind if _is_said(record) else SHOWN, _prose(content))
        elif isinstance(attachment, dict) and attachment.get("type") == "queued_command":
            # What the user types while the agent works is recorded only here.
            is_typed = attachment.get("commandMode", "prompt") == "prompt" and _is_said(attachment)
            yield turn(
                USER if is_typed and _is_said(record) else SHOWN, _prose(attachment["prompt"]), self._folder
            )
        elif kind in _CLAUDE_OTHER or (
            "message" not in record and (self._agent == CLAUDE or "sessionId" in record)
        ):
            yield turn(SHOWN, _all_text(record))
        else:
            raise UnknownRecord
        self._agent = CLAUDE

    def _codex(self, record: dict[str, Any]) -> Iterator[Turn]:
        kind, payload = record["type"], record["payload"]
        if kind == "session_meta":
            self._agent = CODEX
            self.session = _word(payload.get("id")) or self.session
            self._remote = _word((payload.get("git") or {}).get("repository_url"))
            self._is_subagent = isinstance(payload.get("source"), dict) and "subagent" in payload["source"]
        if kind in ("session_meta", "turn_context"):
            self._folder = _word(payload.get("cwd")) or self._folder
        elif kind == "response_item":
            # Events repeat these, and which events are kept depends on the thread's history mode.
            is_said = (
                payload["type"] == "message" and payload["role"] in (USER, AGENT) and not self._is_subagent
            )
            role, text = (
                (payload["role"], _prose(payload["content"])) if is_said else (SHOWN, _all_text(payload))
            )
            yield Turn(
                agent=CODEX,
                session=self.session,
                role=role,
                text=text,
                folder=self._folder,
                remote=self._remote,
                time=_time(record),
            )
        elif kind not in _CODEX_OTHER and (self._agent != CODEX or "role" in payload):
            raise UnknownRecord

    def _hermes(self, session: dict[str, Any], message: dict[str, Any]) -> Iterator[Turn]:
        role, content = message["role"], message.get("content") or ""
        if role not in (USER, AGENT, "tool", "system", "session_meta"):
            raise UnknownRecord
        if isinstance(content, str) and content.startswith(_HERMES_PARTS):
            content = json.loads(content.removeprefix(_HERMES_PARTS))
        # A row that is neither active nor compacted was taken back.
        is_undone = message.get("active") == 0 and not message.get("compacted")
        is_said = (
            role in (USER, AGENT) and not is_undone and session.get("source") not in ("subagent", "cron")
        )
        yield Turn(
            agent=HERMES,
            session=_word(session.get("session_id")) or _word(session.get("id")) or self.session,
            role=role if is_said else SHOWN,
            text=_prose(content) if is_said else _all_text(content),
            folder=_word(session.get("cwd")) or _word(session.get("git_repo_root")),
            remote="",
            time=_time(message),
        )


def _is_said(record: dict[str, Any]) -> bool:
    """Claude Code also files a task's notices and other agents' messages under the user's role."""
    origin = record.get("origin")
    is_relayed = isinstance(origin, dict) and origin.get("kind", "human") != "human"
    return not is_relayed and not any(map(record.get, _CLAUDE_NOT_SAID))


def _prose(content: str | list[dict[str, Any]]) -> str:
    """Give a message's text without thinking, images and tool calls."""
    if isinstance(content, str):
        return content
    kinds = ("text", "input_text", "output_text")
    return "\n\n".join(each["text"] for each in content if each.get("type") in kinds)


def _all_text(value: object) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(_all_text, value)) if isinstance(value, list) else _word(value)


def _word(value: object) -> str:
    return value if isinstance(value, str) else ""


def _time(record: dict[str, Any]) -> int:
    with suppress(InvalidInput):
        return parse_time(record["timestamp"]) if "timestamp" in record else 0
    return 0
