"""Memory results for a person at a terminal."""

from typing import Any

from m1nd_cli.output import console, styled

Result = dict[str, Any]


def _say(*parts: str | tuple[str, str], indent: int = 0) -> None:
    from rich.padding import Padding

    console().print(Padding(styled(*parts), (0, 0, 0, indent), expand=False))


def _age(days: int) -> str:
    return "today" if days == 0 else "yesterday" if days == 1 else f"{days} days ago"


def _diff(diff: str | None, indent: int) -> None:
    for line in diff.split("\n") if diff else ():
        _say((line, {"+": "green", "-": "red"}.get(line[:1], "dim")), indent=indent)


def _row(row: Result) -> None:
    facts = [row["kind"], row.get("note"), row["author"], _age(row["age_days"]), row.get("namespace")]
    facts += [f"score {row['score']:.2f}" if "score" in row else None, row.get("via") and f"via {row['via']}"]
    facts += [
        f"{row['edge_type']} {'→' if row['direction'] == 'out' else '←'}" if "edge_type" in row else None
    ]
    warnings = ["STALE" * row["stale"], row.get("state"), row.get("status") == "refuted" and "refuted"]
    warnings += [row.get("superseded_by") and f"superseded by {row['superseded_by']}"]
    warnings += [row.get("branch") and f"from branch {row['branch']}"]
    flags = [(f"  {each}", "bold yellow") for each in warnings if each]
    _say((row["id"], "bold cyan"), *flags, "  ", (" · ".join(dict.fromkeys(filter(None, facts))), "dim"))
    _say((f"{row['label']}: " if "label" in row else "", "bold"), row["text"], indent=2)
    for each in row.get("evidence", ()):
        place = each.get("path", each["cited"]) + (f":{each['line']}" if "line" in each else "")
        state = (each["reason"], "yellow") if "reason" in each else (each["status"], "dim")
        _say((" ".join(filter(None, (place, each.get("symbol")))), "blue"), "  ", state, indent=2)
        _diff(each.get("diff"), 4)


def rows(result: Result) -> None:
    for typed, meant in result.get("corrected", {}).items():
        _say((f"Read {typed} as {meant}.", "dim"))
    for place, row in enumerate(result["results"]):
        if place:
            _say("")
        _row(row)
    if not result["results"]:
        reason = result.get("filtering_reason") or 'No memories. `m1nd memory remember "…"` stores one.'
        # The terminal wraps it, so that a command in it can be copied whole.
        console().print(styled(reason), soft_wrap=True)
        _mentions(result.get("archived", []))
    if "next_offset" in result:
        _say((f"\nThere are more: --offset {result['next_offset']}", "dim"))


def fields(result: Result, skipped: tuple[str, ...] = ()) -> None:
    shown = {name: value for name, value in result.items() if name not in skipped and value not in ([], {})}
    width = max(map(len, shown), default=0) + 2
    for name, value in shown.items():
        if isinstance(value, dict):
            value = [f"{key} {item}" for key, item in value.items()]
        if isinstance(value, list):
            value = ", ".join(map(str, value))
        _say((name.replace("_", " ").ljust(width), "dim"), str(value))


def detail(result: Result) -> None:
    _row(result)
    _say("")
    in_row = "id text kind label note author age_days stale stale_reason evidence branch superseded_by state"
    fields(result, tuple(in_row.split()))


def _mentions(listed: list[Result]) -> None:
    for each in listed:
        _say(
            (each["id"], "cyan"),
            "  ",
            each["text"],
            (f"  ({each['reason']})" if "reason" in each else "", "dim"),
            indent=2,
        )


def _aftermath(result: Result) -> None:
    for each in result.get("unresolved_evidence", ()):
        _say((f"Unresolved evidence {each['cited']}: ", "yellow"), each["reason"])
    if "archived" in result:
        _say("Archived, to stay under the cap:")
        _mentions(result["archived"])


def written(result: Result) -> None:
    words = {"skipped": "already known", "reinforced": "already known, and now confirmed"}
    _say((result["id"], "bold cyan"), " ", words.get(result["action"]) or result["action"])
    if "superseded" in result:
        _say(f"It supersedes {', '.join(result['superseded'])}.")
    for relation, heading in (
        ("conflict", "It may contradict:"),
        ("duplicate", "It nearly repeats:"),
        ("similar", "It resembles:"),
    ):
        if listed := [each for each in result.get("candidates", ()) if each["relation"] == relation]:
            _say((heading, "yellow" if relation == "conflict" else "dim"))
            _mentions(listed)
    _aftermath(result)
    if "undo" in result:
        _say((f"To undo: {result['undo']}", "dim"))


def versions(result: Result) -> None:
    for each in result["versions"]:
        changed = f" ({', '.join(each['changed'])})" if "changed" in each else ""
        _say(
            (f"{each['id']} v{each['version']}", "bold cyan"),
            f"  {each['change']}{changed}  ",
            (f"{each['by']} · {each['at']}", "dim"),
        )
        _say(each["text"], indent=2)
    if "next_offset" in result:
        _say((f"There are more: --offset {result['next_offset']}", "dim"))


def verified(result: Result) -> None:
    for name, flag in (("stale_evidence", "STALE"), ("unresolved_evidence", "unresolved")):
        for each in result[name]:
            branch = f"  from branch {each['branch']}" if "branch" in each else ""
            _say((each["id"], "bold cyan"), (f"  {flag}{branch}  ", "bold yellow"), each["claim"])
            _say((each["marker"], "blue"), "  ", each["detail"], indent=2)
            _diff(each.get("diff"), 4)
    counts = ", ".join(
        f"{count} {name.replace('_', ' ')}" for name, count in result["evidence_checked"].items()
    )
    _say(f"Evidence: {counts}." if counts else "No memory cites any code.")
    if result["stale_evidence"]:
        _say(
            ("If one still holds: m1nd memory edit ID --evidence REF. If not: m1nd memory forget ID.", "dim")
        )


def _ending(result: Result, shown: int) -> None:
    if result["total"] > shown:
        _say((f"… and {result['total'] - shown} more", "dim"), indent=2)
    if "next_step" in result:
        _say((result["next_step"].replace(", or dry_run false,", ""), "dim"))


def collected(result: Result) -> None:
    spared = ", ".join(f"{count} {why}" for why, count in result["spared"].items())
    _say(
        f"{'Would archive' if result['dry_run'] else 'Archived'} {result['total']}."
        + (f" Spared: {spared}." if spared else "")
    )
    _mentions(result["archived"])
    _ending(result, len(result["archived"]))


def changes(result: Result) -> None:
    _say(f"{'Changes to make' if result['dry_run'] else 'Changes made'}: {result['total']}.")
    for each in result["changes"]:
        ids = " → ".join(filter(None, (each["id"], each.get("other_id"))))
        _say(f"{each['action']:11}", (ids, "cyan"), "  ", (each.get("detail", ""), "dim"), indent=2)
    _ending(result, len(result["changes"]))


def conflicts(result: Result) -> None:
    for each in result["conflicts"]:
        _say((each["reason"].capitalize() + ":", "yellow"))
        _mentions([each["newer"], each["older"]])
    if not result["conflicts"]:
        _say("No conflicts were found.")
    _ending(result, len(result["conflicts"]))


def quality(result: Result) -> None:
    fields(result, ("advice",))
    for line in result["advice"]:
        _say(line)


def imported(result: Result) -> None:
    counts = ", ".join(f"{result[name]} {name}" for name in ("added", "updated", "unchanged", "links"))
    _say(f"{'Would import' if result['dry_run'] else 'Imported'}: {counts}.")
    if count := result["dangling_links"]:
        _say((f"Links left out because a memory at one end is gone: {count}.", "dim"))
    _aftermath(result)


def copied(result: Result) -> None:
    _say(("from  ", "dim"), result["source"])
    _say(("to    ", "dim"), result["target"])
    counts = ", ".join(
        f"{result[name]} {name}" for name in ("added", "updated", "unchanged", "links", "vectors")
    )
    _say(f"{'Would copy' if result['dry_run'] else 'Copied and verified'}: {counts}.")
    if result["conflicts"]:
        _say(("Not copied, so each store keeps its own:", "yellow"))
        _mentions(result["conflicts"])


def mined(result: Result) -> None:
    for each in result["proposals"]:
        speaker = f"you, in {each['agent']}" if each["said_by"] == "user" else each["agent"]
        facts = " · ".join(filter(None, (each["kind"], speaker, each.get("at", "")[:10])))
        _say((each.get("memory_id") or each["id"], "bold cyan"), "  ", (facts, "dim"))
        _say(each["text"], indent=2)
    counts = {"proposed" if result["dry_run"] else "stored": len(result["proposals"])}
    words = {
        "dismissed": "dismissed",
        "known": "known already",
        "recalled": "only repeating m1nd",
        "skipped_lines": "unreadable lines skipped",
        "unusable_answers": "of the model's answers unusable",
    }
    counts |= {word: result[name] for name, word in words.items() if result[name]}
    tally = ", ".join(f"{count} {word}" for word, count in counts.items())
    _say(f"Sessions of this project: {result['sessions']}. By {result['method']}: {tally}.")
    for folder, count in result["other_projects"].items():
        _say((f"Left out: {count} in {folder}", "dim"))
    if count := result["unattributed_sessions"]:
        _say((f"Left out: {count} with no folder; --unattributed takes them as this project's.", "dim"))
    for line in result["unreadable"][:10]:
        _say((f"Not read: {line}.", "yellow"))
    if len(result["unreadable"]) > 10:
        _say((f"… and {len(result['unreadable']) - 10} more; --json lists all.", "yellow"))
    if result["dry_run"] and result["proposals"]:
        _say(("--apply stores these; --only ID picks one; --dismiss ID drops one for good.", "dim"))


def stores(result: Result) -> None:
    for name in result["stores"]:
        _say((f"* {name}", "bold") if name == result["active"] else f"  {name}")
    if "moved_to" in result:
        _say((f"Its files are now in {result['moved_to']}; delete that folder to be rid of them.", "dim"))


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
