"""`north` for the prompts of a chat, most of which need no leads."""

from m1nd_runtime.answers.north import DEFAULT_TOP_K, NorthPacket, north
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.retrieval.classification import classify
from m1nd_runtime.runtime.call import Call


def north_if_about_code(call: Call, prompt: str) -> NorthPacket | None:
    topics = classify(prompt).code_topics
    if topics is None:
        return None
    packet = north(call, prompt, None, DEFAULT_TOP_K)
    if not (packet.context and packet.context.focus_nodes and packet.sufficiency and packet.next_call):
        return None
    if packet.next_call.tool == "audit" or packet.sufficiency.state == "saturated":
        return None
    # A few vague words match something in any project, so one of them must name the best lead.
    best = packet.context.focus_nodes[0]
    names_the_best = topics.terms.intersection(terms_of(f"{best.path} {best.label}").split())
    return packet if topics.is_specific or names_the_best else None
