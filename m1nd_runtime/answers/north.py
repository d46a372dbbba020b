"""`north`: all that an agent needs to begin a task, and all that m1nd cannot vouch for, in one reply."""

from dataclasses import dataclass, replace

from m1nd_runtime.answers.leads import briefing_memories
from m1nd_runtime.answers.orient import CentralNode, FocusNode, Orientation, SuggestedCall, orient
from m1nd_runtime.diagnostics.playbook import Playbook, playbook
from m1nd_runtime.diagnostics.selftest import (
    Assessment,
    Fingerprint,
    HostTools,
    ReportedFailure,
    assess,
    fingerprint,
)
from m1nd_runtime.diagnostics.trust import (
    GraphState,
    Trust,
    TrustMode,
    check_trust,
    find_mismatch,
    long_graph_state,
    own_binding_kind,
)
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.limits import CHARS_PER_TOKEN, REPLY_CHARS
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.retrieval.seek import ECHO_CHARS
from m1nd_runtime.retrieval.sufficiency import Sufficiency
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import clip, wire_size
from m1nd_runtime.workspace import git
from m1nd_runtime.workspace.binding import BindingKind, Workspace

DEFAULT_TOP_K = 8
_DEFAULT_CHARS = 2_000 * CHARS_PER_TOKEN
_ANCHORS = 2
_ENOUGH_COMMITS = 20


@dataclass(frozen=True)
class BindingSummary:
    trust_mode: TrustMode
    ok: bool
    graph_populated: bool
    graph_state: GraphState
    binding_kind: str | None = None
    """This is given only when less than the whole repository is bound."""
    fingerprint: Fingerprint | None = None


@dataclass(frozen=True)
class NearbyMemory:
    """A pointer to one of the packet's memories that is anchored to code."""

    id: str
    claim: str
    anchored_to: str
    evidence_fresh: bool | None


@dataclass(frozen=True)
class NorthContext:
    focus_nodes: list[FocusNode]
    anchors: list[CentralNode]
    memory_nearby: list[NearbyMemory]
    total_matches: int


@dataclass(frozen=True)
class NorthPacket:
    next_move: str
    next_call: SuggestedCall | None
    context: NorthContext | None
    memory: list[SurfacedMemory]
    sufficiency: Sufficiency | None
    honest_gaps: list[str]
    binding: BindingSummary
    proof_state: str
    task: str
    needs: str | None = None
    recovery_playbook: Playbook | None = None
    non_claims: tuple[str, ...] = ("A ranking is a lead, not proof. Nothing was run.",)
    schema: str = "m1nd-north-packet-v0"

    @property
    def failed(self) -> bool:
        return not self.binding.ok


def north_with_alerts(call: Call, task: str, scope: str | None, top_k: int, *, verbose: bool) -> NorthPacket:
    """Only the tool reminds of open alerts. A hook and a subagent's brief have nobody to act on them."""
    from m1nd_runtime.monitoring.daemon import remind

    packet = north(call, task, scope, top_k, verbose=verbose)
    remind(call)
    return packet


def north(call: Call, task: str, scope: str | None, top_k: int, *, verbose: bool = False) -> NorthPacket:
    trust = None if find_mismatch(call, scope) else check_trust(call, may_build=True)
    if not (trust and trust.graph_state):
        return _blocked(assess(call, HostTools(), ReportedFailure(), scope), task)
    packet = _packet(call, trust, task, scope, top_k)
    if verbose:
        details = fingerprint(call, long_graph_state(call, trust.graph_state))
        packet = replace(packet, binding=replace(packet.binding, fingerprint=details))
    return _fit_packet(packet, _DEFAULT_CHARS if top_k <= DEFAULT_TOP_K and not verbose else REPLY_CHARS)


def _packet(call: Call, trust: Trust, task: str, scope: str | None, top_k: int) -> NorthPacket:
    assert trust.graph_state
    snapshot = call.snapshot
    found = orient(call, task, scope, top_k, drop_weak=top_k <= DEFAULT_TOP_K)
    focus = [node.node_id for node in found.focus_nodes]
    memory = briefing_memories(call, task, node_ids=focus)
    kind = own_binding_kind(call.workspace)
    gaps = [
        *_match_gaps(found),
        *_unresolved_uses(snapshot, found.focus_nodes),
        *(trust.gaps or ()),
        *history_gaps(call.workspace),
    ]
    if stale := sum(each.stale for each in memory):
        gaps.append(f"{stale} of the memories cite code that has changed since. Check those before use.")
    return NorthPacket(
        next_move=_next_move(found),
        next_call=found.suggested_first_calls[0],
        context=NorthContext(
            found.focus_nodes,
            found.anchors[:_ANCHORS],
            [
                NearbyMemory(each.id, clip(each.claim, 80), each.anchored_to, each.evidence_fresh)
                for each in memory
                if each.anchored_to
            ][:3],
            found.total_matches,
        ),
        memory=memory,
        sufficiency=found.sufficiency,
        honest_gaps=gaps,
        binding=BindingSummary(
            trust.trust_mode,
            True,
            snapshot.node_count > 0,
            trust.graph_state,
            None if kind is BindingKind.FULL_REPO else kind,
        ),
        proof_state="triaging",
        task=found.task,
    )


def _blocked(found: Assessment, task: str) -> NorthPacket:
    plan = playbook(found)
    step, mismatch = plan.steps[0], found.guard.workspace_binding_mismatch
    return NorthPacket(
        next_move=step.action + (f" Call {step.tool}." if step.tool else ""),
        next_call=SuggestedCall(step.tool, dict(step.arguments or {})) if step.tool else None,
        context=None,
        memory=[],
        sufficiency=None,
        honest_gaps=[mismatch.message if mismatch else found.trust.reason or "", "Nothing was searched."],
        binding=BindingSummary(
            found.mode,
            False,
            found.is_populated,
            found.graph_state,
            found.guard.binding_kind,
            found.fingerprint,
        ),
        proof_state="blocked",
        task=clip(task, ECHO_CHARS),
        needs=TrustMode.NEEDS_INGEST if found.mode is TrustMode.NEEDS_INGEST else None,
        recovery_playbook=plan,
    )


def _next_move(found: Orientation) -> str:
    if not found.focus_nodes and found.unknown_words:
        return (
            f"Nothing here matches. If {', '.join(found.unknown_words[:3])} only describes the trouble, ask"
            " again without it. Otherwise call audit to see what this project is."
        )
    if not found.focus_nodes:
        return "Nothing here matches. Call audit to see what this project is, or search for exact text."
    if found.suggested_first_calls[0].tool == "audit":
        return "The task is broad. Call audit for the map of the project."
    best = found.focus_nodes[0]
    doubt = ", to see whether this weak match is the place" if found.sufficiency.state == "saturated" else ""
    if best.densest_lines:
        first, last = best.densest_lines
        return f"Read {best.path}:{first}-{last} first{doubt}. It is the likeliest part of {best.label}."
    return f"Read {best.label} ({best.path}:{best.line_start}) with surgical_context_v2{doubt}."


def _match_gaps(found: Orientation) -> list[str]:
    if found.filtering_reason:
        return [found.filtering_reason]
    if found.matched_only:
        return [f'Only "{found.matched_only}" was matched. The other words are not found with it.']
    unknown = ", ".join(clip(word, 40) for word in (found.unknown_words or ())[:8])
    return [f"In no indexed file: {unknown}."] if unknown else []


def _unresolved_uses(snapshot: Snapshot, focus: list[FocusNode]) -> list[str]:
    """Only the best lead is checked, since `impact` checks whatever the agent goes on to change."""
    name = focus[0].label.rpartition(".")[2] if focus and focus[0].kind != "file" else None
    # Every class has its own `__init__`, so an unresolved one says nothing about this one.
    if not name or name.startswith("__") or name == "constructor":
        return []
    uses = snapshot.possible_uses(name)
    if not uses:
        return []
    count = sum(len(use.lines) for use in uses)
    near = next((use for use in uses if any(use.path == node.path for node in focus)), uses[0])
    return [
        f"{count} unresolved {'use' if count == 1 else 'uses'} of `{name}`, as at"
        f" {clip(near.path, 150)}:{near.lines[0]}, may be callers that the graph lacks."
    ]


def history_gaps(workspace: Workspace) -> list[str]:
    lost = "so nothing is known of which files change together"
    if not workspace.checkout:
        return [f"There is no git history, {lost}."]
    try:
        commits = int(git.run_git(workspace.root, "rev-list", "--count", f"-{_ENOUGH_COMMITS}", "HEAD", "--"))
    except git.GitFailed:
        return [f"The git history has no commits yet, {lost}."]
    if (workspace.checkout.common_dir / "shallow").exists():
        return ["The git history is a shallow clone's, so what changes together is known only in part."]
    if commits < _ENOUGH_COMMITS:
        return [f"The git history is too short ({commits} commits) to tell which files change together."]
    return []


def _fit_packet(packet: NorthPacket, chars: int) -> NorthPacket:
    """Drop the weakest leads until the packet fits. Gaps are never dropped."""
    context = packet.context
    assert context
    shown = len(context.focus_nodes)
    while wire_size(replace(packet, context=context)) > chars - 300 and len(context.focus_nodes) > 1:
        context = replace(context, focus_nodes=context.focus_nodes[:-1])
    dropped = shown - len(context.focus_nodes)
    note = [f"{dropped} weaker focus nodes did not fit. `seek` pages through all."] if dropped else []
    return replace(packet, context=context, honest_gaps=[*packet.honest_gaps, *note])
