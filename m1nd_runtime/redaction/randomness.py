"""Telling a generator's output from words, by which of the two explains a text in fewer bits."""

import math
import re
from functools import lru_cache
from itertools import pairwise

LETTERS = " abcdefghijklmnopqrstuvwxyz"
# The bits that a letter costs after another, in hexadecimal. A space is the edge of a word.
# `python -m tests.benchmarks.letter_pairs` prints it.
_TABLE = """
f45344455487545548434565889 6a545975b5b6343c5b34366776a 43656388945936846a446399a58
43a5838935d4479289563589a7c 15786278a39a59758b65758997c 2584366797b955386733496757a
3497643892ab58837a4554a9a6c 1598929644cb57568c457589c98 3399729a93c966839c5746b9c7c
75545555c9c845246a543b5e6e6 338672788586888368657288868 25776276b3b8595778737685b7b
33875279a3b939837d855589c4b 4358729aa4d775843d9575bdd8d 3484446385a778657a843669b8b
57654866a6b644254c35545589a 3398738964d838934a354598b5d 476978997999696979669097999
33865276a3c765647e544678b6e 26a5837954b7678559843498a6c 2496727a43d967847d445597969
65456466b5da34374d3339ad9dd 4287a18aa3bbb7859b7899b899b 3388638a43ba69449b4479978bb
2564636973b9668739763888568 18767588a5bb65564b744a76b78 439971698399778489876899966
"""
_BITS = {
    (first, second): int(bits, 16)
    for first, row in zip(LETTERS, _TABLE.split(), strict=True)
    for second, bits in zip(LETTERS, row, strict=True)
}
_JOINT_BITS = 2.0
"""For each word that follows another with no separator."""
_ACRONYM_BITS = 3.0
"""For each number or abbreviation, whose characters are then as good as random."""
_SEPARATOR_BITS = 6.0
"""Short words cost much for their length, but a secret seldom has a separator."""
_FLUENT_BITS, _KNOWN_WORD_BITS = 5.5, 8.0
"""A piece that costs less than the first for each letter is most likely a word, which is worth the second."""
_MARGIN_BITS = 2.0
"""A secret is rarer than a word, so it must win by this much. tests/benchmarks/masking.py chose these."""
_SAMPLE_CHARS = 300

_RUN = re.compile(r"[A-Za-z0-9]+")
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
HEX = re.compile(r"(?:0x)?[0-9a-f]++(?:-[0-9a-f]++)*+", re.IGNORECASE)


@lru_cache(256)
def is_random(text: str) -> bool:
    sample = text[:_SAMPLE_CHARS]
    runs = _RUN.findall(sample)
    if sum(map(len, runs)) < 8 or all(run.isdigit() for run in runs):
        return False
    if HEX.fullmatch(sample):
        return len(sample) >= 12 or len(_PIECE.findall(sample)) > 3
    # A number that is set apart, as a date or a size is, says nothing either way.
    runs = [run for run in runs if not run.isdigit()]
    letters = "".join(runs)
    alphabet = 26 * (letters != letters.lower()) + 26 * (letters != letters.upper())
    as_random = len(letters) * math.log2(alphabet + 10 * (not letters.isalpha()))
    as_words = sum(_bits(piece) + _JOINT_BITS for run in runs for piece in _PIECE.findall(run))
    return as_words - _SEPARATOR_BITS * (len(runs) - 1) > as_random + _MARGIN_BITS


def _bits(piece: str) -> float:
    if piece.isdigit():
        return _ACRONYM_BITS + len(piece) * math.log2(10)
    as_word = sum(map(_BITS.__getitem__, pairwise(f" {piece.lower()} ")))
    if len(piece) >= 4 and as_word < _FLUENT_BITS * len(piece):
        return as_word - _KNOWN_WORD_BITS
    is_acronym = len(piece) <= 4 and not piece.istitle()
    return min(as_word, _ACRONYM_BITS + len(piece) * math.log2(26)) if is_acronym else as_word
