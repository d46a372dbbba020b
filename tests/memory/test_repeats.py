import json

import pytest

from m1nd_runtime.memory.repeats import gist, is_repeat, only_look_alike
from tests.memory.test_mining import claude, texts, write  # noqa: F401

LOOK_ALIKES = [
    ("Delete the branch with git branch -d", "Delete the branch with git branch -D"),
    ("The log's format has %m in it", "The log's format has %M in it"),
    ("Uploads are limited to 10 MB", "Uploads are limited to 10 Mb"),
    ("Orders refer to the user table", "Orders refer to the users table"),
    ("Import the helpers from ./utils", "Import the helpers from ../utils"),
    ("Call _save() after an edit", "Call save() after an edit"),
    ("The new checkout is ✅ in prod", "The new checkout is ❌ in prod"),
    ("✅ in prod", "❌ in prod"),
    ("-d", "-D"),
    ("User table holds the logins", "user table holds the logins"),
    ("Makefile is the build entry", "makefile is the build entry"),
    ("Config holds the runtime flags", "config holds the runtime flags"),
    ("Any is what the checker infers", "any is what the checker infers"),
    ("%m is the month", "%M is the month"),
    ("_save() writes the row", "save() writes the row"),
    ("Commit the work with git commit -a", "Commit the work with git commit -s"),
    ("Stage the work with git add -a", "Stage the work with git add -A"),
    ("Persist the order with save!", "Persist the order with save"),
    ("The port is read from PORT", "The port is read from port"),
    ("The model is called Order", "The model is called order"),
    ("The route for them is /orders/", "The route for them is /orders"),
    ("The field is named user_id", "The field is named user-id"),
    ("The result's type is list[int]", "The result's type is list(int)"),
    ("Delete orders only with the id", "Delete orders only with the #id"),
    ("The migration was applied to IT", "The migration was applied to it"),
    ("The price shows as 5 €", "The price shows as 5 £"),
    ("The area is given in m²", "The area is given in m2"),
    ("Indent the lines with `  `", "Indent the lines with `    `"),
    ("The build folder is ..", "The build folder is ."),
]
REPEATS = [
    ("The totals are rounded once", "the totals are rounded once."),
    ("Use `git branch -D` there", "  Use `git branch -D`\n there. "),
    ("The kiln runs at 900", "THE KILN RUNS AT 900."),
    ("Don't call _save()", "don't call _save()."),
    ("A lock guards the queue", "a lock guards the queue"),
]
MERGEABLE = [
    ("The cache doesn’t survive a restart", "A cache does not survive a restart"),
    ("Orders refer to the `users` table", "Orders refer to the users table"),
    ("After an edit, call save()", "After an edit call save()"),
]


@pytest.mark.parametrize(("one", "other"), LOOK_ALIKES)
def test_facts_that_only_look_alike_are_told_apart(one, other):
    for pair in ((one, other), (other, one)):
        assert (is_repeat(*pair), gist(one) == gist(other), only_look_alike(*pair)) == (False, False, True)


@pytest.mark.usefixtures("either_store")
@pytest.mark.parametrize("way", ["remember", "create_node", "label", "import", "memorize"])
def test_no_write_skips_a_look_alike_and_no_repair_merges_one(agent, memory, tmp_path, way):
    facts = list(dict.fromkeys(text for pair in LOOK_ALIKES for text in pair))
    replies = []
    if way == "import":
        (tmp_path / "in.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in facts))
        memory("import", tmp_path / "in.jsonl")
    for number, text in enumerate(facts):
        if way == "remember":
            replies.append(agent.remember(text=text))
        elif way == "create_node":
            replies.append(agent.create_node(label="Fact", content=text, type="fact"))
        elif way == "label":
            replies.append(agent.create_node(label=text, content="It matters here", type="fact"))
        elif way == "memorize":
            agent.memorize(node_label="Facts", claims=[{"label": f"c{number}", "text": text}])
    assert agent.recent()["total"] == agent.snapshot()["total"] == len(facts)
    assert [
        each for reply in replies for each in reply["candidates"] if each["relation"] == "duplicate"
    ] == []
    assert (
        agent.memory_quality()["duplicates"]
        == agent.memory_repair(repairs=["merge-duplicates"])["total"]
        == 0
    )


@pytest.mark.parametrize(("one", "other"), REPEATS)
def test_a_real_repeat_is_one_memory(agent, one, other):
    assert agent.learn(one) == agent.learn(other)


def test_labels_that_differ_in_their_first_letter_s_case_name_two_things(agent):
    one, other, again = (
        agent.create_node(label=each, content="It holds the flags", type="fact")["id"]
        for each in ("Config", "config", "Config")
    )
    assert one == again != other


@pytest.mark.parametrize(("one", "other"), MERGEABLE)
def test_a_rewording_that_loses_nothing_is_offered_for_merging(agent, one, other):
    agent.learn(one)
    agent.learn(other)
    assert (agent.memory_repair(repairs=["merge-duplicates"])["total"], only_look_alike(one, other)) == (
        1,
        False,
    )


def test_mining_proposes_a_look_alike_beside_and_after_the_other(memory, shop, write):  # noqa: F811
    pairs = [
        (
            "Always delete merged branches with git branch -d.",
            "Always delete merged branches with git branch -D.",
        ),
        ("Always join invoices to the user table.", "Always join invoices to the users table."),
        ("Always import the tax helpers from ./utils.", "Always import the tax helpers from ../utils."),
    ]
    first, second = map(list, zip(*pairs, strict=True))
    both = write(claude(shop.root, *(("user", each) for each in first + second)))
    assert texts(memory("mine", both)) == first + second
    memory("mine", write(claude(shop.root, *(("user", each) for each in first)), "first.jsonl"), "--apply")
    assert texts(memory("mine", both)) == second
