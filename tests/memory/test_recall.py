import pytest

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.wire import wire_size
from tests.support import REPLY_CAP

pytestmark = pytest.mark.usefixtures("either_store")


def test_a_query_that_nothing_answers_returns_nothing(agent):
    assert "Nothing has been remembered" in agent.recall(query="kiln")["filtering_reason"]
    kiln = [
        agent.learn(each)
        for each in ("The van leaves at noon", "The kiln runs at 900", "Glaze dries overnight")
    ][1]
    assert agent.found("how hot does the kiln run?") == [kiln]
    for query in (
        "kubernetes ingress",
        "what is the",
        "does the kubernetes ingress controller run on fargate",
    ):
        reply = agent.recall(query=query)
        assert (reply["results"], bool(reply["filtering_reason"])) == ([], True)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Re-fire at nine o'clock", "o'clock re-fire lib/a.py NOT \""),
        ("See lib/a.py", "o'clock re-fire lib/a.py NOT \""),
        ("The kiln is hot", "kiln* AND (NEAR -hot) ^:\0"),
        ("窑炉用fan降温", "降温"),
        ("窑炉用fan降温", "fan"),
        ("窑炉用fan降温", "窑"),
        ("窯はファンで冷却する", "冷却"),
        ("가마는 팬으로 냉각한다", "가마"),
        ("Печь остывает ночью", "печь"),
        ("भट्ठी रात में ठंडी होती है", "भट्ठी"),
        ("Das Café öffnet früh", "cafe"),
        ("getUserName is cached", "get_user_name"),
        ("We chose stoneware", "choosing"),
        ("The engine is C++", "c++"),
        ("The kiln runs at 900", "900"),
    ],
)
def test_words_are_found_however_they_are_written(agent, text, query):
    agent.learn("The client is C#")
    wanted = agent.learn(text)
    assert agent.found(query) == [wanted]


@pytest.mark.parametrize("query", ["temprature", "klin", "temperatrue of the kiln", "stonewere"])
def test_a_typo_is_forgiven_and_said_to_be(agent, query):
    kiln = agent.learn("The kiln temperature suits stoneware")
    reply = agent.recall(query=query)
    assert ([row["id"] for row in reply["results"]], len(reply["corrected"])) == ([kiln], 1)
    assert set(reply["corrected"].values()) < {"kiln", "temperature", "stoneware"}


def test_another_short_word_is_no_typo(agent):
    agent.learn("The kiln has a break")
    assert agent.found("kill") == agent.found("bread") == []


def test_why_follows_causes_and_puts_them_first(agent):
    root, cause, effect = (
        agent.learn(each) for each in ("A supplier closed", "Gas became dear", "We fire at night")
    )
    agent.link(source=root, target=cause, type="causal")
    agent.create_edge(source_id=effect, target_id=cause, edge_type="depends_on")
    assert agent.found("why do we fire at night") == [root, cause, effect]
    assert agent.found("fire at night") == [effect, cause]
    assert agent.found("fire at night", intent="why", category="fact") == []


def test_when_prefers_what_is_dated_and_a_date_narrows(agent):
    spring = agent.learn("The kiln was relined with brick", created_at="2024-03-04")
    dated = agent.learn("The kiln was relined last week by a mason", created_at="2025-01-10")
    autumn = agent.learn("The kiln was relined with felt", created_at="2025-10-02")
    assert agent.found("when was the kiln relined")[0] == dated
    assert agent.found("kiln relined in March 2024")[0] == spring
    assert agent.found("kiln", since="2025-02-01") == [autumn]


@pytest.mark.parametrize("month", ["APRİL", "aprıl", "auguſt"])
def test_a_month_that_only_case_folding_spells_is_a_plain_word(agent, month):
    kiln = agent.learn("The kiln was relined")
    assert agent.found(f"kiln relined in {month} 2024") == [kiln]


def test_who_follows_entities(agent):
    owner = agent.learn("The glazes are mixed by Ingrid", created_at="2025-01-01")
    more = agent.learn("On Fridays Ingrid is away")
    assert (agent.found("who mixes the glazes"), agent.found("mixing glazes")) == ([owner, more], [owner])


def test_a_reply_is_found_by_the_question_before_it(agent):
    asked, answer = agent.learn("Ann: What do you fire the porcelain at?"), agent.learn("Bo: 1280, slowly.")
    agent.learn("Bo: The van is late.", created_at="2020-01-01")
    assert set(agent.found("porcelain firing")) == {asked, answer}


def test_being_recalled_never_raises_a_memory(agent):
    agent.learn("The kiln is gas fired", created_at="2025-01-01")
    agent.learn("The kiln is brick lined", created_at="2025-02-01")

    def order():
        return [
            (row["id"], row["score"], row["importance"])
            for reply in (agent.recall(query="kiln"), agent.snapshot())
            for row in reply["results"]
        ]

    before = order()
    for _ in range(10):
        (favourite,) = agent.found("gas")
    assert order() == before
    assert agent.show(favourite)["accesses"] == 12


def test_a_correction_outranks_what_it_supersedes_until_it_is_forgotten(agent):
    old = agent.learn("The kiln runs at 900")
    new = agent.learn("Firing is at 950 now", supersedes=[old])
    rows = agent.recall(query="kiln")["results"]
    assert [(row["id"], row.get("superseded_by")) for row in rows] == [(new, None), (old, new)]
    agent.forget(id=new)
    assert "superseded_by" not in agent.show(old)


def test_filters_namespaces_and_pinned_context(agent):
    fact = agent.learn("Kiln one", category="fact", tags=["gas"], source="user", agent_id="ann")
    agent.set_context(namespace="works", agent_id="bo")
    works = agent.learn("Kiln two", agent_id="bo")
    assert set(agent.found("kiln")) == {fact, works}
    for narrowed in (
        {"node_types": "fact,advice"},
        {"tags": ["gas"]},
        {"source": "user"},
        {"author": "ann"},
        {"namespace": "global", "agent_id": "bo"},
    ):
        assert agent.found("kiln", **narrowed) == [fact]
    assert [row["id"] for row in agent.ask(query="kiln", agent_id="bo")["results"]] == [works]
    assert [each["namespace"] for each in agent.list_namespaces()["results"]] == ["global", "works"]
    agent.set_context(agent_id="bo")
    assert agent.get_context(agent_id="bo")["namespace"] is None
    with pytest.raises(InvalidInput, match="not a kind"):
        agent.found("kiln", category="facts")


def test_pages_cover_every_result_once_and_no_reply_is_large(agent):
    nodes = [
        {
            "label": f"kiln {n}",
            "type": "session",
            "content": f"kiln {n} " + "窑" * 1_500,
            "evidence": ["x/" * 400],
        }
        for n in range(25)
    ]
    replies = [agent.create_nodes(nodes=nodes)]
    ids = [each["id"] for each in replies[0]["results"]]
    seen, offset = [], 0
    while offset is not None:
        replies.append(agent.recall(query="kiln", limit=100, offset=offset))
        seen += [row["id"] for row in replies[-1]["results"]]
        offset = replies[-1].get("next_offset")
    assert sorted(seen) == sorted(ids)
    replies += [
        getattr(agent, tool)(node_id=ids[0]) for tool in ("get_node", "history", "neighbors", "dependence")
    ]
    replies += [
        getattr(agent, tool)()
        for tool in ("recent", "snapshot", "conflicts", "cluster_sessions", "cross_verify", "dream")
    ]
    replies.append(
        agent.memorize(node_label="n", claims=[{"label": f"c{n}", "text": "窑" * 500} for n in range(20)])
    )
    assert max(map(wire_size, replies)) < REPLY_CAP
