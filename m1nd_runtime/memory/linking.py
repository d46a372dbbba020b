"""Links: those that a write makes by itself, and those that someone asks for."""

from dataclasses import dataclass

from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.record import SUPERSEDES, Link, Memory
from m1nd_runtime.memory.repeats import only_look_alike
from m1nd_runtime.memory.similarity import SAME_TOPIC_COSINE, disagreement, find_similar
from m1nd_runtime.memory.storage.store import Filter, MemoryStore
from m1nd_runtime.memory.times import DAY_MS
from m1nd_runtime.memory.words import CAUSE, EXPLAINS, entity_term, share_a_topic, terms_of
from m1nd_runtime.redaction import redact
from m1nd_runtime.wire import clip

_PER_ENTITY = 3
_ENTITY_LINKS = 10
_RECENT = 6
_CAUSAL_OVERLAP = 0.15
_SAME_TOPIC_OVERLAP = 0.5
_RELATED_OVERLAP = 0.2
_RELATED_COSINE = 0.5


@dataclass(frozen=True)
class SimilarMemory:
    """This is advice only: nothing is replaced unless someone says so."""

    id: str
    text: str
    relation: str
    similarity: float
    reason: str | None = None


@dataclass(frozen=True)
class LinkResult:
    action: str
    source_id: str
    target_id: str
    type: str
    weight: float


def link_new(bank: Bank, memory: Memory) -> list[SimilarMemory]:
    """Make the temporal, entity, causal and semantic links of a new memory."""
    store, wanted = bank.store, Filter(namespace=memory.namespace, workspace=memory.workspace)
    before = store.around(memory.id, wanted, _RECENT)[0]
    links = [
        Link(
            each.id,
            memory.id,
            "temporal",
            round(1 / (1 + (memory.created_at - each.created_at) / 3_600_000), 3),
            "auto",
        )
        for each in before[:1]
        if memory.created_at - each.created_at <= DAY_MS
    ]
    sharing: dict[str, str] = {}
    for entity in memory.entities:
        if len(sharing) < _ENTITY_LINKS:
            sharing |= {
                each: entity
                for each in store.latest_with(entity_term(entity), wanted, _PER_ENTITY + 1)
                if each != memory.id
            }
    links += [Link(memory.id, each, "entity", 1.0, "auto", entity) for each, entity in sharing.items()]
    similar = find_similar(bank, memory)
    recent = [each.id for each in before if f" {EXPLAINS} " in each.terms or CAUSE.search(memory.text)]
    others = store.get(recent) | {each.memory.id: each.memory for each in similar}
    links += filter(None, (_causal(memory, other) for other in others.values()))
    candidates = []
    for each in similar:
        if each.overlap >= _SAME_TOPIC_OVERLAP or each.cosine >= SAME_TOPIC_COSINE:
            links.append(Link(memory.id, each.memory.id, "semantic", round(each.similarity, 3), "auto"))
        reason = disagreement(memory, each)
        if reason:
            links.append(
                Link(memory.id, each.memory.id, "contradicts", round(each.similarity, 3), "auto", reason)
            )
        if reason or each.overlap >= _RELATED_OVERLAP or each.cosine >= _RELATED_COSINE:
            is_repeated = each.similarity > 0.9 and not only_look_alike(memory.wording, each.memory.wording)
            relation = "conflict" if reason else "duplicate" if is_repeated else "similar"
            candidates.append(
                SimilarMemory(each.memory.id, clip(each.memory.text, 200), relation, each.similarity, reason)
            )
    for link in links:
        store.put_link(link)
    return candidates


def _causal(new: Memory, old: Memory) -> Link | None:
    """The memory that gives a reason is the effect. If both give one, the new one is."""
    explained = next((each for each in (new, old) if CAUSE.search(each.text)), None)
    if explained is None or not share_a_topic(new.text, old.text):
        return None
    one, other = set(terms_of(new.text)), set(terms_of(old.text))
    shared = len(one & other) / max(len(one), len(other), 1)
    cause = old if explained is new else new
    is_related = shared >= _CAUSAL_OVERLAP and (len(one & other) > 1 or shared >= 2 * _CAUSAL_OVERLAP)
    return (
        Link(cause.id, explained.id, "causal", round(min(1, 2 * shared), 3), "auto") if is_related else None
    )


def link(
    bank: Bank,
    source: str,
    target: str,
    link_type: str,
    weight: float = 1.0,
    note: str = "",
    *,
    remove: bool = False,
) -> LinkResult:
    if link_type == "superseded_by":
        source, target, link_type = target, source, SUPERSEDES
    with bank.store.writing():
        made = Link(bank.find(source).id, bank.find(target).id, link_type, weight, "manual", redact(note))
        if made.note != note:
            bank.say_masked()
        if made.source == made.target:
            raise InvalidInput("A memory cannot be linked to itself.", "Give two different ids.")
        known = any(each[:3] == made[:3] for each in bank.store.links_of([made.source], link_type))
        if remove:
            if not known:
                raise NotFound(
                    f"There is no {link_type} link from {made.source} to {made.target}.",
                    "`neighbors` shows the links.",
                )
            bank.store.remove_link(made)
        else:
            if link_type == SUPERSEDES and closes_cycle(bank.store, made):
                raise InvalidInput(
                    f"{made.target} already supersedes {made.source}, so neither would be left standing.",
                    f"Forget {made.target}, or remove that link first.",
                )
            bank.store.put_link(made)
    return LinkResult("removed" if remove else "updated" if known else "linked", *made[:4])


def closes_cycle(store: MemoryStore, new: Link) -> bool:
    """Whether the target of this `supersedes` link already supersedes its source, however indirectly."""
    reached, front = {new.target}, {new.target}
    while front:
        front = {each.target for each in store.links_of(front, SUPERSEDES) if each.source in front} - reached
        reached |= front
    return new.source in reached
