"""Prints the table in `m1nd_runtime/redaction/randomness.py`, from the words of Python's standard library.

python -m tests.benchmarks.letter_pairs
"""

import math
import re
import sysconfig
from collections import Counter
from itertools import pairwise
from pathlib import Path

from m1nd_runtime.redaction.randomness import LETTERS


def main():
    library, words = Path(sysconfig.get_path("stdlib")), Counter()
    for file in library.rglob("*.py"):
        if not {"site-packages", "test", "encodings"} & set(file.relative_to(library).parts):
            found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", file.read_text(errors="replace"))
            words.update({word.lower() for word in found if len(word) > 1})
    pairs = Counter()
    for word, files in words.items():
        for pair in pairwise(f" {word} ") if files > 1 else ():
            pairs[pair] += math.sqrt(files)
    for first in LETTERS:
        row = [pairs[first, second] + 1 for second in LETTERS]
        print("".join(f"{min(15, round(math.log2(sum(row) / count))):x}" for count in row))


if __name__ == "__main__":
    main()
