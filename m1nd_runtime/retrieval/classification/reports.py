"""Recognising a bug report or a log, and telling its headline and its prose from the rest."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from m1nd_runtime.languages.traces import Trace
from m1nd_runtime.retrieval.classification.vocabulary import FAILURE_WORDS

HEADLINE_CHARS = 300
_MOST_WORDS_OF_A_REQUEST = 40
_INLINE_CODE = re.compile(r"`[^`]{1,200}`")
_STATEMENT = re.compile(r"\s*(?:>>>|(?:from|import|File|return|raise|at) )")
_ERROR_MESSAGE = re.compile(r"(?:E\s+)?[\w.]{0,100}(?:Error|Exception|Warning): ")
_OPENS_A_LOG = re.compile(r'Traceback \(|File "|```|[=_-]{5}|\[?\d{2,4}[-/:]\d\d|\$ |>>> ')
_OPENS_A_CRASH = re.compile(r"Exception in thread |(?:\w+\.)+\w*(?:Exception|Error)\b|panic: |fatal error: ")


class Sections(NamedTuple):
    headline: str
    body: str


def is_fault_report(text: str) -> bool:
    return "\n" in text or reads_like_a_report(text)


def reads_like_a_report(text: str) -> bool:
    """A report is ranked as it stands, whichever words of a request it happens to hold."""
    return len(text.split()) > _MOST_WORDS_OF_A_REQUEST or FAILURE_WORDS.search(text) is not None


def split_headline(text: str, traces: list[Trace]) -> Sections:
    headline, _, body = text.partition("\n")
    if _OPENS_A_LOG.match(headline):
        # A bare log has no title. Its last error, and the functions that it came from, stand in for one.
        errors = [line.strip() for line in text.split("\n") if _ERROR_MESSAGE.match(line.strip())]
        functions = [frame.function for trace in traces for frame in trace.frames[:2] if frame.function]
        if errors or functions:
            headline, body = " ".join([*functions, *errors[-1:]]), text
    elif _OPENS_A_CRASH.match(headline):
        # Go and the JVM print the error first, so the headline lacks only the place that failed.
        failed = [trace.frames[0] for trace in traces if trace.language in ("go", "jvm")]
        places = [f"{PurePosixPath(frame.path).stem} {frame.function or ''}" for frame in failed]
        headline = " ".join([*places, headline])
    return Sections(headline[:HEADLINE_CHARS], f"{headline[HEADLINE_CHARS:]}\n{body}")


def is_prose(line: str) -> bool:
    """A reporter's sentences and error messages say what is wrong. Their sample code mostly does not."""
    if _ERROR_MESSAGE.match(line):
        return True
    words = _INLINE_CODE.sub("code", line).split()
    plain = sum(word.strip(".,:;?!()\"'*").replace("'", "").isalpha() for word in words)
    return len(words) >= 4 and plain >= 0.6 * len(words) and not _STATEMENT.match(line)
