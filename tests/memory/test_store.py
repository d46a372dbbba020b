"""What every kind of store must do."""

from contextlib import closing
from dataclasses import replace

import pytest

from m1nd_runtime.memory.record import SUPERSEDES, AccessStats, Anchor, Link, Memory
from m1nd_runtime.memory.storage.sqlite_store import SqliteStore
from m1nd_runtime.memory.storage.store import EVERYTHING, ONLY_ACTIVE, Filter
from m1nd_runtime.memory.transfer.copying import copy_store

FULL = Memory(
    "The kiln 窑 runs at 900\0",
    "a",
    kind="fact",
    tags=("clay", "heat"),
    evidence=(Anchor("kiln.py:3", path="kiln.py", symbol="Kiln.fire", rivals=("x",)),),
    details={"value": [1.23456789, None]},
    key="k",
    note="Kiln",
    namespace="works",
    created_at=5,
)


def fill(store, *texts, **fields):
    for number, text in enumerate(texts):
        store.put(Memory(text, f"m{number}", **{"created_at": number, **fields}))


def ids(rows):
    return [row.id for row in rows]


def test_a_question_does_not_create_the_store(store):
    assert (store.count(ONLY_ACTIVE), store.size(), store.get(["a"]), store.settings("")) == (0, 0, {}, {})
    assert not store.exists()


def test_every_version_comes_back_as_it_was_put(store):
    second = replace(FULL, text="It runs at 950", version=2)
    store.put(FULL)
    assert store.with_text("the kiln 窑  runs at 900\0.") == [FULL]
    assert store.with_text("The KILN 窑 runs at 900\0") == []
    store.put(second)
    assert store.versions("a") == [FULL, second] == store.changes(5)[::-1]
    assert store.get(["a", "b"]) == {"a": second}
    assert (store.with_key("k"), store.with_text(FULL.text)) == (second, [])
    assert store.frequencies(["900", "950"]) == {"900": 0, "950": 1}


def test_a_failed_write_leaves_nothing(store):
    def write():
        with store.writing():
            store.put(FULL)
            store.set_setting("x", "1")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert (store.count(EVERYTHING), store.settings(""), store.search(["kiln"], ONLY_ACTIVE, 5)) == (
        0,
        {},
        [],
    )


@pytest.mark.parametrize(
    "wanted",
    [
        Filter(namespace="works"),
        Filter(kinds=("fact", "advice")),
        Filter(tags=("heat", "clay")),
        Filter(note="Kiln"),
        Filter(since=5, until=6),
        Filter(anchored=True),
    ],
)
def test_a_filter_applies_before_the_limit(store, wanted):
    fill(store, "kiln", "kiln kiln", tags=("heat",))
    store.put(FULL)
    assert ids(store.search(["kiln"], wanted, 1)) == ids(store.select(wanted)) == ["a"]
    assert (store.count(wanted), ids(store.entries(["a", "m0"], wanted))) == (1, ["a"])


def test_only_active_memories_are_found_and_linked(store):
    fill(store, "glaze")
    store.put(FULL)
    store.put_link(link := Link("a", "m0", "causal"))
    assert (store.citing([], ["fire"], 5), store.cited_paths()) == (["a"], ["kiln.py"])
    store.put(replace(FULL, state="forgotten", version=2))
    assert (
        store.search(["kiln"], ONLY_ACTIVE, 5)
        == store.citing(["kiln.py"], [], 5)
        == store.links_of(["m0"])
        == []
    )
    assert (store.namespaces(), list(store.all_links())) == ({"global": 1}, [link])
    store.put(replace(FULL, version=3))
    assert store.links_of(["m0"]) == [link]
    store.remove_link(link)
    assert store.links_of(["m0"]) == []


def test_memories_are_in_order_of_time_and_then_of_storing(store):
    fill(store, "a", "b", "c", created_at=7)
    store.put(Memory("earlier", "early", created_at=1))
    store.put(Memory("elsewhere", "other", created_at=7, namespace="other"))
    assert [ids(side) for side in store.around("m1", ONLY_ACTIVE, 2)] == [["m0", "early"], ["m2"]]
    assert ids(store.select(Filter(namespace="global"), 2, 1)) == ["m1", "m0"]


def test_search_puts_rare_terms_first_and_takes_terms_as_text(store):
    fill(store, "clay pot", "clay urn", "clay glaze", "glass", "sand", "ash")
    assert ids(store.search(["clay", "glaze", 'NOT "'], ONLY_ACTIVE, 5))[0] == "m2"
    assert store.latest_with("clay", ONLY_ACTIVE, 2) == ["m2", "m1"]
    assert "glaze" in store.terms_like("glzae")


def test_vectors_of_other_models_and_of_old_wording_are_never_compared(store):
    fill(store, "a", "b", "c")
    store.put_vector("m0", "one/2", [1, 0])
    store.put_vector("m1", "one/2", [0, 1])
    store.put_vector("m2", "two/3", [1, 0, 0])
    assert list(store.nearest("one/2", [1, 0], ONLY_ACTIVE, 5).items()) == [("m0", 1), ("m1", 0)]
    assert store.without_vector("one/2", 5) == (["m2"], 1)
    store.put(Memory("reworded", "m0", version=2))
    store.put(Memory("b", "m1", version=2, importance=1.0))
    assert (
        list(store.nearest("one/2", [1, 0], ONLY_ACTIVE, 5))
        == list(store.vectors(["m0", "m1"], "one/2"))
        == ["m1"]
    )


def test_usage_and_settings_are_kept_apart_from_versions(store):
    store.put(FULL)
    store.set_usage("a", AccessStats(2, 9))
    store.put(replace(FULL, version=2))
    for name, value in (("x:1", "a"), ("x:2", "b"), ("y", "c"), ("x:2", None)):
        store.set_setting(name, value)
    assert (store.usage(["a"]), store.settings("x:")) == ({"a": AccessStats(2, 9)}, {"1": "a"})


def test_any_text_can_be_a_name(store):
    odd = "it's 100% \\ \1\2 窑 %s"
    nul = f"{odd}\0"
    memory = Memory("kiln", odd, namespace=nul, tags=(odd,), note=nul, key=nul, author=nul)
    store.put(replace(memory, evidence=(Anchor("x", path=odd, symbol=odd),)))
    store.put(Memory("glaze", "b"))
    store.put_link(link := Link(odd, "b", "causal", 0.123456789, note=nul))
    store.set_setting(nul * 300, nul)
    assert ids(store.search(["kiln", odd], Filter(nul, author=nul, note=nul, tags=(odd,)), 5)) == [odd]
    assert store.citing([odd], [], 5) == store.cited_paths() == store.ids_starting(odd[:13], 5) == [odd]
    assert (store.with_key(nul).id, store.namespaces()[nul], store.links_of(["b"])) == (odd, 1, [link])
    assert store.settings(nul * 299) == {nul: nul}


def test_a_write_sees_its_own_work(store):
    with store.writing():
        store.put_all([Memory("clay pot", "a"), Memory("clay urn", "b"), Memory("glaze", "a", version=2)])
        assert (store.size(), store.frequencies(["clay", "pot"])) == (2, {"clay": 1, "pot": 0})
        assert ids(store.search(["glaze"], ONLY_ACTIVE, 5)) == ["a"]
        assert "glaze" in store.terms_like("glzae")
    assert (store.size(), store.frequencies(["clay"]), len(store.histories(["a", "x"])["a"])) == (
        2,
        {"clay": 1},
        2,
    )


@pytest.mark.parametrize("width", [3, 384, 3072, 4096])
def test_a_vector_of_any_width_comes_back_and_is_found(store, width, monkeypatch):
    monkeypatch.setattr("m1nd_runtime.memory.storage.postgres.searching.EXACT_UP_TO", 0)
    fill(store, "a", "b")
    first, last = (0.5, *[0.0] * (width - 2), 0.25), (*[0.0] * (width - 1), 1.0)
    store.put_vector("m0", "model", first)
    store.put_vector("m1", "model", last)
    assert store.vectors(["m0"], "model") == {"m0": first}
    assert store.nearest("model", last, ONLY_ACTIVE, 1) == {"m1": 1}
    assert store.nearest("model", last, Filter(until=1), 5) == {"m0": 0.25}


def test_common_terms_are_found_together_and_alone(store, monkeypatch):
    monkeypatch.setattr("m1nd_runtime.memory.storage.postgres.searching.MOST_SCORED", 1)
    fill(store, "clay pot", "clay", "pot", "glaze", *["sand"] * 5)
    assert set(ids(store.search(["clay", "pot", "glaze"], ONLY_ACTIVE, 2))) == {"m0", "m3"}
    assert len(store.search(["clay", "pot", "glaze"], ONLY_ACTIVE, 5)) == 4


def test_a_copy_leaves_no_circle_of_memories_that_supersede_each_other(store, tmp_path):
    with closing(SqliteStore(tmp_path / "source.db")) as source:
        for each in (source, store):
            each.put_all([Memory(name, name) for name in "abc"])
        source.put_links([Link("a", "b", SUPERSEDES), Link("b", "c", SUPERSEDES)])
        store.put_link(Link("c", "a", SUPERSEDES))
        assert copy_store(source, store, lambda *progress: None).links == 1
    assert [link[:2] for link in store.all_links()] == [("a", "b"), ("c", "a")]
