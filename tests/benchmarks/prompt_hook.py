"""When the prompt hook speaks, whether it is right, and what it costs.

    python -m tests.benchmarks.prompt_hook CASES.jsonl TREES [--only pytest] [--tokenizer tokenizer.json]

CASES are localisation's bug reports, and TREES holds each release unpacked, as `pytest-7.3.2`. The hook
should name the fixed file for a report, and say nothing for the model-labelled remarks below.
"""

import argparse
import json
from pathlib import Path

from m1nd_cli.hook.briefing import for_prompt
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime

REMARKS = """
    yes | go ahead | thanks, that works | looks good to me | no, undo that | please continue | try again
    | run the tests again | commit this and push it | why did you do that? | ok do the second option
    | that did not work | make it shorter | can you explain what you just changed | stop | write a summary
    | I think you are right, go on | what should we do next | open a pull request | it still fails
    | use the first approach instead | keep going until it is done | never mind, leave it as it is
    | show me the diff | add a test for that | are you sure about this | fix the remaining errors
    | let me think about it for a moment | revert the last change please | now update the docs
"""
# Not looked at while the hook's rule was chosen.
LATER_REMARKS = """
    sounds reasonable, proceed | hold on, I need to check something first | great job | skip that part for now
    | which of those would you recommend | rebase onto main and squash | my bad, I meant the other one
    | is there a simpler way | clean up and finish | do not touch anything else | how long will this take
    | list everything you have modified so far | the build is red again | I restarted it, go on
    | please be more concise | start over from scratch | apply the same idea everywhere | good morning
    | wait for CI and then merge | did you read my previous message | split it into two commits
    | remove the comments you added | double check your reasoning | what are the risks | ship it
    | translate that into Portuguese | I have to leave, summarise where we are | run the linter
    | that seems overly complicated to me | set it back to the default value
"""


def briefing(runtime, prompt):
    return Call(runtime).run(lambda call: for_prompt(call, prompt, set())).text


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("trees", type=Path)
    parser.add_argument("--only", default="", help="the start of the releases' names, joined by commas")
    parser.add_argument("--tokenizer")
    options = parser.parse_args()
    cases = map(json.loads, options.cases.read_text().splitlines())
    cases = [case for case in cases if case["release"].startswith(tuple(options.only.split(",")))]
    runtimes, said, right, titles = {}, [], 0, 0
    for case in cases:
        tree = options.trees / case["release"].replace("==", "-")
        text = briefing(runtimes.setdefault(tree, Runtime(tree)), case["query"][:8_000])
        said += [text] if text else []
        right += f"{case['file']}:" in (text or "")
        titles += bool(briefing(runtimes[tree], case["query"].partition("\n")[0]))
    print(f"{len(cases)} reports: spoke for {len(said)}, and named the fixed file for {right}")
    print(f"their first lines: spoke for {titles}")
    for name, listed in (("remarks", REMARKS), ("later remarks", LATER_REMARKS)):
        asked = [(runtime, each.strip()) for runtime in runtimes.values() for each in listed.split("|")]
        noise = [remark for runtime, remark in asked if briefing(runtime, remark)]
        print(f"{len(asked)} {name}: spoke for {len(noise)}", sorted(set(noise)))
    print(f"longest: {max(len(text.encode()) for text in said)} bytes")
    if options.tokenizer:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(options.tokenizer)
        tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        print(f"longest: {max(len(each.ids) for each in tokenizer.encode_batch(said))} tokens")


if __name__ == "__main__":
    main()
