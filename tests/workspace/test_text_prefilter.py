"""The sieve never rules out a file that holds the text, whether it reads the file or remembers it."""

import random

import pytest

from m1nd_runtime.workspace import listing, text_prefilter
from m1nd_runtime.workspace.text import decode

PIECES = ["cart", "Cart", "KELVIN", "\N{KELVIN SIGN}elvin", "İd", "é", "_", ".", " ", "(", "\r\n", "7", "x"]


@pytest.fixture(autouse=True)
def stamps_at_once(monkeypatch):
    monkeypatch.setattr(listing, "CLOCK_TICK_NS", 0)


def test_no_holder_is_ruled_out_through_edits_and_encodings(tmp_path):
    dice, kept, ruled_out = random.Random(0), text_prefilter.TextPrefilter(tmp_path), 0
    contents = {}
    for turn in range(400):
        name, encoding = f"f{dice.randrange(8)}", dice.choice(["utf-8"] * 5 + ["utf-16", "utf-8-sig"])
        # The length tells two versions apart within one tick of the file system's clock.
        data = ("".join(dice.choices(PIECES, k=6)) + " " * 40 * turn).encode(encoding)
        (tmp_path / name).write_bytes(data)
        contents[name] = decode(data).content.lower()
        text = "".join(dice.choices(PIECES, k=dice.randint(1, 2)))[dice.randrange(2) :]
        found = kept.may_hold(text, contents)
        assert {each for each, content in contents.items() if text.lower() in content} <= set(found)
        ruled_out += len(contents) - len(found)
    assert ruled_out > 100


def test_a_file_is_read_no_more_once_its_words_are_kept(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("subtotal")
    (tmp_path / "b").write_text("tax")
    kept = text_prefilter.TextPrefilter(tmp_path)
    for _ in range(2):
        kept.may_hold("anything", "ab")
    monkeypatch.setattr(text_prefilter, "read_bytes", None)
    assert kept.may_hold("Total(", ["a", "b", "gone"]) == ["a", "gone"]
