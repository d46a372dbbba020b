"""The feedback that `learn` was given. It is the user's data, and no rebuild of the index touches it.

A question is kept only as the hashes of its weightiest terms, which is enough to recognise a similar one.
Its text, which may be a log with a secret in it, is not stored.
"""

import json
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from m1nd_runtime.workspace.state.durable import DurableFile

_SCHEMA = """
CREATE TABLE questions (
    id INTEGER PRIMARY KEY,
    terms TEXT NOT NULL,
    -- What seek put first, and how sure it was, before any feedback on this question.
    first_path TEXT,
    first_score REAL,
    first_was_right INTEGER
);
CREATE TABLE question_terms (
    term TEXT NOT NULL,
    question INTEGER NOT NULL REFERENCES questions ON DELETE CASCADE,
    PRIMARY KEY (term, question)
) WITHOUT ROWID;
CREATE TABLE feedback (
    id INTEGER PRIMARY KEY,
    question INTEGER NOT NULL REFERENCES questions ON DELETE CASCADE,
    time REAL NOT NULL,
    agent TEXT,
    verdict TEXT NOT NULL,
    strength REAL NOT NULL,
    about_a_defect INTEGER NOT NULL,
    path TEXT NOT NULL,
    kind TEXT NOT NULL,
    qualified TEXT NOT NULL
);
CREATE INDEX feedback_by_question ON feedback (question);
"""
_FEEDBACK = "SELECT question, time, verdict, strength, about_a_defect, path, kind, qualified FROM feedback"
_LISTED = "(SELECT value FROM json_each(?))"

Terms = Mapping[str, float]
"""The hash of each term, with its weight. The squares of the weights add up to 1."""


class FeedbackVerdict(StrEnum):
    CORRECT = "correct"
    WRONG = "wrong"
    PARTIAL = "partial"


class FeedbackTarget(NamedTuple):
    """A node, named in a way that outlives an index."""

    path: str
    kind: str
    qualified: str


class Feedback(NamedTuple):
    question: int
    time: float
    verdict: str
    strength: float
    about_a_defect: bool
    target: FeedbackTarget


class FeedbackQuery(NamedTuple):
    id: int
    terms: Terms
    first_path: str | None


class FeedbackStore:
    """Reading never creates the file."""

    def __init__(self, folder: Path) -> None:
        self.file = DurableFile(folder / "feedback.db", "The feedback store", [_SCHEMA])

    def close(self) -> None:
        self.file.close()

    def questions_sharing(self, terms: Collection[str]) -> list[FeedbackQuery]:
        rows = self._rows(
            "SELECT id, terms, first_path FROM questions"
            f" WHERE id IN (SELECT question FROM question_terms WHERE term IN {_LISTED}) ORDER BY id",
            json.dumps(list(terms)),
        )
        return [FeedbackQuery(number, json.loads(stored), first) for number, stored, first in rows]

    def feedback(self, questions: Iterable[int] | None = None) -> list[Feedback]:
        """List the feedback on these questions, or on all, oldest first."""
        if questions is None:
            rows = self._rows(f"{_FEEDBACK} ORDER BY id")
        else:
            listed = json.dumps(list(questions))
            rows = self._rows(f"{_FEEDBACK} WHERE question IN {_LISTED} ORDER BY id", listed)
        return [Feedback._make((*row[:5], FeedbackTarget._make(row[5:]))) for row in rows]

    def outcomes(self, most: int) -> list[tuple[float, bool, int]]:
        """List the latest judged first hits as their score, whether they were right, and a question id."""
        return self._rows(
            "SELECT first_score, first_was_right, id FROM questions WHERE first_was_right NOT NULL"
            " ORDER BY id DESC LIMIT ?",
            most,
        )

    def add_question(self, terms: Terms, first: tuple[str, float] | None) -> FeedbackQuery:
        path, score = first or (None, None)
        with self.file.write() as db:
            number = db.execute(
                "INSERT INTO questions (terms, first_path, first_score) VALUES (?, ?, ?)",
                (json.dumps(terms), path, score),
            ).lastrowid
            db.executemany("INSERT INTO question_terms VALUES (?, ?)", [(term, number) for term in terms])
        assert number is not None
        return FeedbackQuery(number, terms, path)

    def add_feedback(self, rows: Iterable[Feedback], agent: str | None) -> None:
        with self.file.write() as db:
            db.executemany(
                "INSERT INTO feedback (question, time, verdict, strength, about_a_defect, path, kind,"
                " qualified, agent) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [(*row[:5], *row.target, agent) for row in rows],
            )

    def judge_first_hit(self, question: int, was_right: bool, *, overrule: bool) -> None:
        with self.file.write() as db:
            db.execute(
                "UPDATE questions SET first_was_right = ? WHERE id = ? AND (? OR first_was_right IS NULL)",
                (was_right, question, overrule),
            )

    def forget(self, questions: Collection[int] | None, targets: Collection[FeedbackTarget] | None) -> int:
        """Delete the feedback that matches both, where None matches all. Returns how much that was."""
        if not self.file.exists():
            return 0
        with self.file.write() as db:
            rows = db.execute("SELECT id, question, path, kind, qualified FROM feedback").fetchall()
            matching = [
                (number,)
                for number, question, *target in rows
                if (questions is None or question in questions)
                and (targets is None or tuple(target) in targets)
            ]
            db.executemany("DELETE FROM feedback WHERE id = ?", matching)
            db.execute("DELETE FROM questions WHERE id NOT IN (SELECT question FROM feedback)")
        return len(matching)

    def _rows(self, query: str, *values: object) -> list[Any]:
        if not self.file.exists():
            return []
        with self.file.read() as db:
            return db.execute(query, values).fetchall()
