"""What was brought back or erased, for a person at a terminal."""

from m1nd_cli.memory.view import Result, _mentions, _say


def restored(result: Result) -> None:
    _say(f"{'Would restore' if result['dry_run'] else 'Restored'} {result['total']} that upkeep archived.")
    _mentions(result["restored"])
    if result["left"]:
        _say("Left in the archive, for `m1nd memory restore ID`:")
        _mentions(result["left"])


def purged(result: Result) -> None:
    if not result["memories"]:
        ending = "--yes rewrites the store's files again" if result["dry_run"] else "The files were rewritten"
        _say(f"It was purged before. {ending}.")
        return
    _say("Would erase, for good:" if result["dry_run"] else "Erased:")
    _mentions(result["memories"])
    counts = (f"{name} {result[name]}" for name in ("versions", "links", "vectors"))
    _say(f"In all: {', '.join(counts)}. From:")
    for place in (*result["stores"], *result["files"]):
        _say((place, "blue"), indent=2)
    if result["also_in"]:
        _say(("These other memories hold the same text, and stay unless you purge them too:", "yellow"))
        _mentions(result["also_in"])
    if result["still_in"]:
        _say(("These files still hold the text, and m1nd cannot take it out of them:", "yellow"))
        for place in result["still_in"]:
            _say((place, "blue"), indent=2)
    if result["dry_run"]:
        _say(("Nothing was changed. --yes erases it; `m1nd memory forget` can be undone.", "dim"))
