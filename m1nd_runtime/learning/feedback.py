"""Feedback joined with retrieval: `learn`, and what it teaches later questions."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from m1nd_runtime.errors import InvalidInput, NotFound, StateError
from m1nd_runtime.graph.references import find_nodes
from m1nd_runtime.history.calibration import DEFAULT_ALPHA, ConfidenceGate, Trial, calibrate
from m1nd_runtime.index.snapshot import Node, Snapshot, node_id_of
from m1nd_runtime.learning import hebbian
from m1nd_runtime.learning.store import Feedback, FeedbackStore, FeedbackTarget, Terms
from m1nd_runtime.retrieval.feedback_signals import FeedbackSignals, TrustEnvelope, topic_of
from m1nd_runtime.retrieval.seek import ECHO_CHARS, RankedMatches, SeekRequest, rank_matches
from m1nd_runtime.wire import clip

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.runtime.runtime import Runtime

_QUESTIONS_JUDGED = 500
"""Only the latest questions count, so that the envelope follows the project as it changes."""
_LEADS = (0.0, 0.2, 0.4, 0.6)
_CONFIDENCE_LEVEL = 0.9


class FeedbackRequest(NamedTuple):
    query: str
    verdict: str
    references: Sequence[str]
    strength: float
    about_a_defect: bool
    agent: str | None


@dataclass(frozen=True)
class Learned:
    query: str
    feedback: str
    nodes_found: int
    nodes_not_found: list[str] | None
    """Each entry gives the reason. Nothing was stored for these nodes."""
    ties: dict[str, float]
    """For each node, how strongly this question is now drawn to it, from -1 to 1."""
    edges_modified: int
    strength: float
    trust_records_updated: int
    tremor_observations_recorded: int
    trust_envelope: str

    @property
    def failed(self) -> bool:
        return bool(self.nodes_not_found)


@dataclass(frozen=True)
class Forgotten:
    feedback_removed: int
    feedback_kept: int


def feedback_store(call: "Call") -> FeedbackStore:
    return call.runtime.keep(_open_store)


def stored_feedback(call: "Call") -> FeedbackSignals | None:
    """The result is None for a project without feedback, whose ranking is then untouched."""
    try:
        store = feedback_store(call)
    except StateError:
        # The registry is at fault, which the runtime reports as it opens the index.
        return None
    return _StoredFeedback(call, store) if store.file.exists() else None


def learn(call: "Call", request: FeedbackRequest) -> Learned:
    query, verdict, references, strength, about_a_defect, agent = request
    nodes, missing = _find(call.snapshot, references)
    found = rank_matches(call.snapshot, SeekRequest(query))
    terms = _terms(found)
    if not terms:
        raise InvalidInput("The query has no word to recognise it by.", "Pass the question as it was asked.")
    store, now = feedback_store(call), time.time()
    first = (found.findings[0].node.path, found.lead) if found.findings and found.lead is not None else None
    with store.file.write():
        question = hebbian.same_question(store, terms) or store.add_question(terms, first)
        rows = [
            Feedback(question.id, now, verdict, strength, about_a_defect, _target(node)) for node in nodes
        ]
        store.add_feedback(rows, agent)
        hebbian.judge_first_hit(store, question, verdict, {node.path for node in nodes})
    node_weights, gate = hebbian.node_weights(store, terms, now), _gate(store)
    return Learned(
        query=clip(query, ECHO_CHARS),
        feedback=verdict,
        nodes_found=len(nodes),
        nodes_not_found=missing[:10] or None,
        ties={node.node_id: node_weights.get(_target(node), 0.0) for node in nodes[:50]},
        edges_modified=len(nodes),
        strength=strength,
        trust_records_updated=len(nodes) if about_a_defect else 0,
        tremor_observations_recorded=len(nodes) if about_a_defect else 0,
        trust_envelope="Calibrated." if gate.accepted else gate.why_closed("questions"),
    )


def forget(call: "Call", query: str | None, references: Sequence[str], everything: bool) -> Forgotten:
    if everything == bool(query or references):
        raise InvalidInput(
            "learn_reset needs to know what to forget. Nothing was changed.",
            "Pass `query`, `node_ids` or both; or only `all`.",
        )
    store, questions, targets = feedback_store(call), None, None
    if query:
        terms = _terms(rank_matches(call.snapshot, SeekRequest(query)))
        questions = [same.id] if (same := hebbian.same_question(store, terms)) else []
    if references:
        stored = {each.target for each in store.feedback()}
        # Matched against what is stored, so that feedback on code that is gone can be forgotten too.
        targets = {
            each
            for each in stored
            if {node_id_of(*each), node_id_of(each.path), each.path, each.qualified} & {*references}
        }
    return Forgotten(store.forget(questions, targets), len(store.feedback()))


class _StoredFeedback:
    """A damaged store must not take `seek` down with it, so its errors become notices."""

    def __init__(self, call: "Call", store: FeedbackStore) -> None:
        self._call = call
        self._store = store
        self._is_broken = False

    def node_weights(self, snapshot: Snapshot, topic: Mapping[str, float]) -> dict[Node, float]:
        try:
            node_weights = hebbian.node_weights(self._store, hebbian.fingerprint(topic), time.time())
            renames = self._renames(snapshot, {target.path for target in node_weights})
        except StateError as error:
            self._report_once(error)
            return {}
        node_weights = {
            each._replace(path=renames.get(each.path, each.path)): weight
            for each, weight in node_weights.items()
        }
        files = (snapshot.files_by_path.get(target.path) for target in node_weights)
        nodes = snapshot.nodes_in(*{file.id for file in files if file})
        return {node: node_weights[_target(node)] for node in nodes if _target(node) in node_weights}

    def envelope(self, lead: float) -> TrustEnvelope:
        try:
            gate = _gate(self._store)
        except StateError as error:
            self._report_once(error)
            return TrustEnvelope("reverify")
        if (accepted := gate.accepted) is None:
            return TrustEnvelope("reverify", False, lead, [gate.why_closed("questions")])
        reason = (
            f"From score {accepted.threshold:.1f}, the first hit's file was right for "
            f"{accepted.precision:.0%} of {accepted.occasions} questions with feedback: at least "
            f"{accepted.lower_bound:.0%}."
        )
        return TrustEnvelope("act" if gate.allows(lead) else "reverify", True, lead, [reason])

    def _renames(self, snapshot: Snapshot, paths: set[str]) -> dict[str, str]:
        gone = paths - snapshot.files_by_path.keys()
        if not gone:
            return {}
        from m1nd_runtime.history.loading import history_of

        renames = history_of(self._call).renames
        return {path: renames[path] for path in gone & renames.keys()}

    def _report_once(self, error: StateError) -> None:
        if not self._is_broken:
            self._call.notify(f"Feedback was not consulted: {error}")
        self._is_broken = True


def _open_store(runtime: "Runtime") -> FeedbackStore:
    return FeedbackStore(runtime.folders.data)


def _gate(store: FeedbackStore) -> ConfidenceGate:
    trials = list(map(Trial._make, store.outcomes(_QUESTIONS_JUDGED)))
    return calibrate(trials, DEFAULT_ALPHA, _LEADS, _CONFIDENCE_LEVEL)


def _terms(found: RankedMatches) -> Terms:
    return hebbian.fingerprint(topic_of(found.ranking))


def _target(node: Node) -> FeedbackTarget:
    return FeedbackTarget(node.path, node.kind, node.qualified)


def _find(snapshot: Snapshot, references: Sequence[str]) -> tuple[list[Node], list[str]]:
    nodes: dict[Node, None] = {}
    problems = []
    for reference in references:
        try:
            found = find_nodes(snapshot, reference)
            if len(found) > 1:
                candidates = ", ".join(node.node_id for node in found[:3])
                raise NotFound(
                    f"{len(found)} symbols are called {clip(reference, 200)}.",
                    f"Pass one id, such as {candidates}.",
                )
            nodes[found[0]] = None
        except NotFound as error:
            problems.append(error)
    if not nodes:
        raise NotFound(f"Nothing was learned. {problems[0].cause}", problems[0].way_out)
    return list(nodes), list(map(str, problems))
