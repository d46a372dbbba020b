"""How many made-up secrets are masked, and how many harmless sentences are damaged.

    python -m tests.benchmarks.masking [--seeds 20] [--show] [FOLDER ...]

The lists in `masking_cases/` are model-labelled. The rules were fitted to `tuning`; `held_out` was written
afterwards. In a secret's line, `«a32»` stands for 32 random characters of one of `ALPHABETS`, and `«=text»`
for a password that a person chose. It counts as masked if no six characters of it in a row are left.
Each folder's prose and comments are masked too, and every line that changes is counted as damaged.
"""

import argparse
import random
import re
import string
import time
from pathlib import Path

from m1nd_runtime.redaction import redact
from m1nd_runtime.workspace.text import mask_credentials

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "a": ALNUM,
    "b": ALNUM + "+/",
    "u": ALNUM + "-_",
    "s": ALNUM + "!@#%^&*_-+",
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "c": string.ascii_uppercase + string.digits,
    "w": string.ascii_letters,
    "d": string.digits,
}
_HOSTILE = [
    *"""a aB3 a_ a/ a. : a:// ://a: token= key token: token=" a=" a=' sk- eyJ- hf_a.b""".split(),
    *"pwd=a1B9x login:a:a1B9x --token= A1- pass( #".split(),
    *("key ", "password is ", "key for a ", "curl -u ", "login a ", " ", "\n", 'a="\n', "key xK9mP2vL8qRs "),
    "-----BEGIN PRIVATE KEY-----",
]
_COMMENT = re.compile(r"\s*(?:#|//|\*|/\*)")
_PROSE = (".md", ".rst", ".txt")
_SOURCE = (".py", ".rb", ".go", ".js", ".ts", ".tsx", ".rs", ".java")


def made_up(template, seed=0):
    """The text, and the values that were put into it."""
    chance, values = random.Random(f"{seed}{template}"), []

    def value(match):
        kind, rest = match[1], match[2]
        values.append(rest if kind == "=" else "".join(chance.choices(ALPHABETS[kind], k=int(rest))))
        return values[-1]

    return re.sub("«(.)(.+?)»", value, template.replace("⏎", "\n")), values


def is_left(value, text):
    return any(value[at : at + 6] in text for at in range(max(1, len(value) - 5)))


def cases(name):
    return (Path(__file__).parent / "masking_cases" / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def leaked(name, seeds):
    texts = [made_up(line, seed) for line in cases(f"{name}_secrets") for seed in range(seeds)]
    return [text for text, values in texts if any(is_left(each, redact(text)) for each in values)], len(texts)


def damaged(name, seeds):
    texts = [made_up(line, seed)[0] for line in cases(f"{name}_harmless") for seed in range(seeds)]
    return [text for text in texts if redact(text) != text], len(texts)


def sentences_in(folder):
    return {
        line.strip()
        for file in folder.rglob("*")
        if file.suffix in _PROSE + _SOURCE and file.is_file()
        for line in file.read_text(errors="replace").splitlines()
        if len(line.split()) > 2 and (file.suffix in _PROSE or _COMMENT.match(line))
    }


def hostile(size):
    """The slowest way to fill a text of this size with one piece, and its seconds."""

    def seconds(piece):
        text, began = piece * (size // len(piece)), time.process_time()
        for path in (".env", ".npmrc", "secrets.json", ".netrc", ".pgpass", ".git-credentials"):
            mask_credentials(path, text)
        return (time.process_time() - began) / 6

    return max((seconds(piece), piece) for piece in _HOSTILE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--lists", nargs="*", default=["tuning", "held_out"])
    parser.add_argument("--show", action="store_true", help="Print each wrong result.")
    parser.add_argument("--hostile", action="store_true", help="Time texts that are made to be slow.")
    options = parser.parse_args()

    def report(title, wrong, total):
        print(f"{title}: {len(wrong)} of {total} ({len(wrong) / total:.2%})")
        for text in sorted(set(wrong)) if options.show else ():
            print(f"    {text[:150]!r} -> {redact(text)[:150]!r}")

    for name in options.lists:
        report(f"{name}, secrets left", *leaked(name, options.seeds))
        report(f"{name}, harmless damaged", *damaged(name, options.seeds))
    for size in (25_000, 100_000) if options.hostile else ():
        print("{} characters: {:.2f} s at worst, for {!r}".format(size, *hostile(size)))
    for folder in options.folders:
        lines, began = sentences_in(folder), time.process_time()
        report(f"{folder.name}, lines changed", [line for line in lines if redact(line) != line], len(lines))
        print(f"    {(time.process_time() - began) / len(lines) * 1e6:.0f} µs a line")


if __name__ == "__main__":
    main()
