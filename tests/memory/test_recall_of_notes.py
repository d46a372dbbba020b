"""Notes stand alone, and only the turns of a conversation lean on each other."""

import pytest

from m1nd_runtime.memory.search.surfacing import memories_for

pytestmark = pytest.mark.usefixtures("either_store")
ROUNDING = "totals are rounded after tax"
OTHERS = ("the van leaves at noon", "glaze dries overnight", "the kiln needs a new fuse")


@pytest.mark.parametrize(
    "forms",
    [
        ("Gotcha: {}", "Decision: {}", "Gotcha: {}", "Decision: {}"),
        ("Billing: {}", "Shop: {}", "Billing: {}", "Shop: {}"),
        ("Backend: I saw that {}", "Frontend: I saw that {}", "Backend: you know {}", "Frontend: {}"),
        ("Note: I think {}!", "Question: do you know if {}?", "Tip: you see, {}", "Note: {}"),
        ("User: {}", "Agent: {}", "User: {}", "Agent: {}"),
        ("{}", "Is it true that {}?", "{}", "{}"),
        ("{}", "With ?round=1, {}", "{}", "{}"),
    ],
    ids=lambda forms: forms[1],
)
def test_a_note_does_not_bring_its_neighbours(agent, forms):
    texts = (OTHERS[0], ROUNDING, *OTHERS[1:])
    ids = [
        agent.learn(form.format(text), agent_id=author)
        for form, text, author in zip(forms, texts, ("ann", "bo") * 2, strict=True)
    ]
    for query in ("rounded totals", "when are totals rounded", "why are totals rounded"):
        assert agent.found(query) == [ids[1]]


def test_a_neighbour_does_not_borrow_its_way_into_an_answer_about_code(agent):
    wanted = agent.learn("Decision: totals are rounded after tax, in the invoice")
    agent.learn("Gotcha: the label printer jams on the second page of a long delivery invoice")
    agent.learn("Decision: the van leaves at noon")
    task = "Change how invoice totals are rounded after tax"
    shown = agent.repo.run(lambda call: memories_for(call, task=task, briefing=True))
    assert [each.id for each in shown] == [wanted]


def test_a_heading_finds_its_notes_and_does_not_stand_in_for_a_topic(agent):
    tax, van = (agent.learn(f"Decision: {each}") for each in (ROUNDING, OTHERS[0]))
    assert set(agent.found("decisions")) == set(agent.found("recent decisions")) == {tax, van}
    assert (agent.found("the decision on tax"), agent.found("the decision on Kafka")) == ([tax], [])
    agent.learn("Decision: use tabs")
    assert agent.found("decision on which database to use") == []


def test_reasons_that_share_only_a_heading_are_not_each_other_s_causes(agent):
    redis = agent.learn("Decision: use Redis for sessions because pods share no disk")
    agent.learn("Decision: use UUIDs because sequential ids leak the order count")
    assert agent.found("why Redis") == [redis]


def test_a_cause_on_the_same_topic_is_still_followed(agent):
    cause = agent.learn("The gas supplier doubled its price")
    effect = agent.learn("We fire at night because the gas price is lower")
    assert agent.found("why fire at night") == [cause, effect]


def test_each_topic_of_a_task_and_every_note_with_all_its_words_is_found(agent):
    tax, van = agent.learn(ROUNDING), agent.learn(OTHERS[0])
    long = agent.learn("The van " + " ".join(f"stop{n}" for n in range(150)))
    dated = agent.learn("The van, the blue van, was sold last week")
    assert {tax, van} <= set(agent.found("totals rounded, van at noon"))
    assert set(agent.found("when was the van")) == {van, long, dated}


@pytest.mark.parametrize(
    "turns",
    [
        ("User: How hot is porcelain fired?", "Assistant: At 1280, slowly."),
        ("Ann: I fired the porcelain!", "Bo: You must be glad.", "Ann: It took me all night."),
    ],
)
def test_a_conversation_still_brings_its_replies(agent, turns):
    ids = [agent.learn(each) for each in turns]
    agent.learn("Gotcha: the van is late")
    assert set(agent.found("porcelain")) == set(ids)


def test_what_a_named_author_wrote_rises_and_a_label_is_no_author(agent):
    by_ann = agent.learn("The kiln is gas fired", agent_id="ann")
    agent.learn("Ann likes the kiln")
    assert agent.found("ann kiln")[0] == by_ann
    agent.learn("Glaze: the shelf is full")
    plain = agent.learn("The glaze shelf is the glaze room's")
    assert agent.found("glaze shelf")[0] == plain
