"""The kinds of query, and the order in which their rules are tried."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property

from m1nd_runtime.languages.traces import Trace, read_traces
from m1nd_runtime.retrieval.classification import conversation, overview, requests, spelling
from m1nd_runtime.retrieval.classification.concerns import Concern, concerns_in
from m1nd_runtime.retrieval.classification.file_roles import WantedFiles, wanted_files
from m1nd_runtime.retrieval.classification.reports import Sections, is_fault_report, split_headline
from m1nd_runtime.retrieval.classification.subject import subject_of

_MOST_WORDS_IN_A_PROJECT_NAME = 2


class QueryKind(StrEnum):
    GLOB = auto()
    """`models/*.py`"""
    PATH = auto()
    """`shop/cart.py`, whether or not there is such a file."""
    REVIEW_REQUEST = auto()
    """`review my changes`"""
    USES_OF_NAME = auto()
    """`who calls Cart.total`, or `rename Cart to Basket`."""
    OVERVIEW = auto()
    """`explain this codebase`, which has no topic but the project."""
    WORD = auto()
    """`receipts`, which may be a name or a topic."""
    NAME = auto()
    """`Cart.total`, which can only be code."""
    FAULT_REPORT = auto()
    """`saving a receipt fails`, or any text that is long or has several lines."""
    BROAD_TASK = auto()
    """`refactor the receipt pipeline`"""
    TEXT = auto()
    """`where are totals rounded?`"""


@dataclass(frozen=True)
class ClassifiedQuery:
    """A query's kind and traits. Each is worked out when first read, since no caller needs them all."""

    text: str
    project_names: tuple[str, ...] = ()

    @cached_property
    def kind(self) -> QueryKind:
        text = self.text
        if spelling.is_glob(text):
            return QueryKind.GLOB
        if spelling.is_path(text):
            return QueryKind.PATH
        if requests.asks_for_review(text):
            return QueryKind.REVIEW_REQUEST
        if self.target:
            return QueryKind.USES_OF_NAME
        if overview.asks_for_overview(text, self.project_names):
            return QueryKind.OVERVIEW
        if spelling.is_identifier(text):
            return QueryKind.WORD if spelling.is_plain_word(text) else QueryKind.NAME
        if is_fault_report(text):
            return QueryKind.FAULT_REPORT
        return QueryKind.BROAD_TASK if self.is_broad_task else QueryKind.TEXT

    @cached_property
    def target(self) -> str | None:
        """The name whose uses the query asks for."""
        return requests.name_whose_uses_are_asked(self.text)

    @property
    def is_broad_task(self) -> bool:
        """Whether the work is likely to span several files. Queries of other kinds can be broad too."""
        return requests.has_broad_wording(self.text) and not is_fault_report(self.text)

    @property
    def may_ask_for_overview(self) -> bool:
        """Whether the query would be an overview if its topic were the project's name."""
        is_prose = self.kind not in (QueryKind.GLOB, QueryKind.PATH, QueryKind.NAME, QueryKind.WORD)
        return self.kind is QueryKind.OVERVIEW or (is_prose and overview.has_overview_wording(self.text))

    @property
    def depends_on_project_name(self) -> bool:
        """Whether `project_names` could change the kind. Finding the names means reading the manifests."""
        if self.kind in (QueryKind.GLOB, QueryKind.PATH, QueryKind.OVERVIEW):
            return False
        return len(overview.topic_words(self.text)) <= _MOST_WORDS_IN_A_PROJECT_NAME

    @property
    def is_file_pattern(self) -> bool:
        """Whether the query can only be a glob. `*args` and `self.rows[0]` are also code."""
        return self.kind is QueryKind.GLOB and spelling.is_file_pattern(self.text)

    @cached_property
    def code_names(self) -> list[str]:
        """The words that are spelt as code, or the whole query if it is one identifier."""
        return spelling.code_names(self.text)

    @cached_property
    def traces(self) -> list[Trace]:
        """The stack traces in the query, one for each language."""
        return read_traces(self.text)

    @cached_property
    def sections(self) -> Sections:
        return split_headline(self.text, self.traces)

    @cached_property
    def wanted_files(self) -> WantedFiles:
        headline, body = self.sections
        return wanted_files(headline, is_whole_query=not body.strip())

    @property
    def subject(self) -> str | None:
        """What a short remark is about: "cookies" in "cookies are flaky"."""
        return subject_of(self.text)

    @property
    def concerns(self) -> list[Concern]:
        return concerns_in(self.text)

    @cached_property
    def code_topics(self) -> conversation.CodeTopics | None:
        """The topics of a prompt in a chat, or None if it is about the conversation and not the code."""
        return conversation.code_topics(self.text)


def classify(text: str, project_names: Sequence[str] = ()) -> ClassifiedQuery:
    """With `project_names`, "what is flask?" asks for an overview when it is asked in Flask."""
    return ClassifiedQuery(text.strip(), tuple(project_names))
