import random

import pytest

from m1nd_runtime.memory.notes.light import parse
from tests.faults.readers import READERS, Stretch, mangled, read


@pytest.mark.parametrize("name", READERS)
def test_mangled_text_is_read_soundly_or_refused_clearly(name):
    dice, sample = random.Random(1), READERS[name].sample
    assert read(name, sample)
    for _ in range(10 if name in ("query", "yaml") else 60):
        read(name, mangled(sample, dice))


@pytest.mark.parametrize("text", ["%YAML 1.6\n---\na: 1", "a: !!bool x", "a: !!timestamp x", 'a: !!int ""'])
def test_yaml_on_which_the_library_trips_is_refused(text):
    assert not read("yaml", text)


def test_a_header_without_its_first_fence_keeps_its_values_clean():
    assert read("l1ght", text := "Protocol: L1GHT/1.0\nColor: amber\n---\n\nIt runs at 900.")
    assert parse(text, "kiln").header == {"Color": "amber"}


@pytest.mark.parametrize(
    ("name", "start", "piece", "end"),
    [
        ("l1ght", "[⍂ entity:", " ", ""),
        ("l1ght", "", "[⍂ entity: a ", ""),
        ("l1ght", "", "```a\n", ""),
        ("l1ght", "", "[⟁ tests:a]", ""),
        ("jsonc", "", "/* ", ""),
        ("jsonc", '{"', '\\"', ""),
        ("manifest", '{"', '\\"', ""),
        ("secrets", "", "eyJ-", ""),
    ],
)
def test_text_on_which_a_pattern_could_backtrack_is_read_in_one_pass(name, start, piece, end):
    """One pass takes a fraction of a second; one from each piece would take minutes."""
    read(name, Stretch(start, piece, end).at(300_000), seconds=10)
