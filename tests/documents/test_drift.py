import pytest

from m1nd_runtime.errors import InvalidInput, WrongWorkspace
from tests.documents.made import docx, notebook
from tests.support import Repo

TILL = "def open_till(float_amount, key=None):\n    return 1\n\nclass Till:\n    def close(self): ...\n"
GUIDE = """\
# Opening
Call `open_till(float_amount=5)`, and not `other_library()`.
# Closing
`Till.close` is in [the till](../pkg/till.py).
"""


@pytest.fixture
def till(repo):
    return repo.write({"pkg/__init__.py": "", "pkg/till.py": TILL, "docs/guide.md": GUIDE}).commit()


def drift(repo, **arguments):
    findings = repo.call("document_drift", **arguments)["findings"]
    return [(each["kind"], each["section"], each["reference"]) for each in findings]


def edit(repo, old, new):
    return repo.write({"pkg/till.py": TILL.replace(old, new)})


def test_a_rename_is_drift_before_and_after_its_commit_until_the_text_is_mended(till):
    assert drift(till, path="docs/guide.md") == []
    edit(till, "open_till", "start_till")
    assert drift(till) == [("gone", "opening", "open_till")]
    commit = till.commit().git("rev-parse", "HEAD")[:10]
    till.write({"docs/guide.md": GUIDE.replace("# Closing", "An unrelated line.\n# Closing")}).commit()
    (finding,) = till.call("document_drift")["findings"]
    assert (commit in finding["reason"], finding["target"]) == (True, "file::pkg/till.py::fn::open_till")
    assert "raise max_commits" in till.call("document_drift", max_commits=1)["not_checked"][0]
    till.write({"docs/guide.md": GUIDE.replace("open_till", "start_till")})
    assert drift(till) == []


def test_a_folder_as_the_path_is_a_scope(till):
    edit(till.write({"README.md": "`open_till`"}).commit(), "open_till", "start_till")
    assert drift(till, path="docs") == [("gone", "opening", "open_till")]


def test_a_renamed_class_takes_its_members_along(till):
    assert drift(edit(till, "class Till", "class Register")) == [("gone", "closing", "Till.close")]


def test_a_renamed_class_takes_along_the_members_that_have_no_node(till):
    till.write({"docs/guide.md": "`Till.drawer` and `Other.drawer`"}).commit()
    assert drift(till) == []
    assert drift(edit(till, "class Till", "class Register")) == [("gone", "top", "Till.drawer")]


def test_a_member_is_followed_to_the_base_that_has_it(till):
    derived = "from pkg.till import Till\nclass Express(Till):\n    def close(self): ...\n"
    till.write({"pkg/express.py": derived, "docs/guide.md": "`Express.close`"}).commit()
    till.write({"pkg/express.py": derived.replace("close", "beep")}).commit()
    assert drift(till) == []
    till.write({"docs/guide.md": "Call `Express.close`"}).commit()
    assert drift(edit(till, "close", "shut")) == [("gone", "top", "Express.close")]


def test_a_name_is_followed_through_the_module_that_passed_it_on(till):
    guide = "# Own\n`front.Till()`\n# Never there\n`back.Till()`\n"
    till.write(
        {"pkg/front.py": "from .till import Till\n", "pkg/back.py": "", "docs/guide.md": guide}
    ).commit()
    edit(till, "Till", "Register").write(
        {"pkg/front.py": "from .till import Register\n", "pkg/back.py": "x = 1"}
    )
    assert drift(till) == [("gone", "own", "front.Till")]


def test_a_protocol_that_only_the_docs_describe_is_not_missing(till):
    assert drift(till.write({"a.rst": ".. class:: pkg.Hook\n\nSee :class:`pkg.Hook`.\n"})) == []


def test_a_deprecated_name_is_said_to_be_perhaps_served(till):
    edit(till, "def open_till", "def __getattr__(name):\n    return name == 'open_till'\ndef start")
    assert "__getattr__ may still serve it" in till.call("document_drift")["findings"][0]["reason"]


def test_code_that_moved_is_not_gone_but_its_file_is(till):
    till.git("mv", "pkg/till.py", "pkg/register.py")
    assert drift(till.commit()) == [("gone", "closing", "../pkg/till.py")]


def test_what_was_written_after_a_removal_is_meant(till):
    edit(till, "open_till", "start_till").commit()
    till.write(
        {"docs/guide.md": "# Opening\n`open_till` is no more.\n", "CHANGES.md": "`pkg.till.open_till`"}
    )
    assert drift(till.commit()) == []


def test_a_change_counts_until_its_section_is_edited(till):
    edit(till, "float_amount", "cash").commit()
    till.write({"docs/guide.md": GUIDE.replace("is in", "is now in").replace(", and", ",\nand")}).commit()
    assert drift(till, path="docs/guide.md") == [("signature_changed", "opening", "open_till")]
    till.write({"docs/guide.md": GUIDE.replace("float_amount", "cash")}).commit()
    assert drift(till, path="docs/guide.md") == []


def test_a_changed_body_or_a_parameter_that_is_not_shown_is_listed_on_request(till):
    edit(till, ", key=None", "").commit()
    assert drift(till) == []
    assert drift(till, path="docs/guide.md#opening") == [("code_changed", "opening", "open_till")]
    assert len(drift(till, kinds=["code_changed"])) == 2


def test_a_new_overload_requires_nothing_of_old_calls(repo):
    plain = "export function watchCart(cart: Cart): void"
    repo.write({"a.ts": f"{plain} {{}}\n", "a.md": "`watchCart(mine)`\n"}).commit()
    more = "export function watchCart(cart: Cart, deep: boolean): void"
    last = "export function watchCart(cart: Cart, deep?: boolean): void {}"
    assert drift(repo.write({"a.ts": f"{more}\n{plain}\n{last}\n"})) == []


def test_what_lay_deep_inside_a_function_was_never_documented(repo):
    built = "export function build() {\n  const store = {\n    getAll() {},\n  }\n  return store\n}\n"
    repo.write({"a.ts": built, "a.md": "`store.getAll()`\n"}).commit()
    assert drift(repo.write({"a.ts": "export function build() {}\n"})) == []


def test_a_name_that_lives_on_is_not_gone(repo):
    member = "export interface {} {{\n  addItem(): void\n}}\n"
    old = "export const noItem = 1\nexport class WeakMap {}\n" + member.format("Cart")
    text = "`WeakMap` `Cart` `addItem()`\n```ts\nimport { noItem } from 'shop'\n```\n"
    repo.write({"package.json": '{"name": "shop"}', "a.ts": old, "a.md": text}).commit()
    repo.write({"a.ts": "const NONE = 1\nexport { NONE as noItem }\n" + member.format("Basket")})
    assert drift(repo) == [("gone", "top", "Cart")]


def test_a_numbered_proposal_or_a_version_history_tells_of_the_past(till):
    example = "::\n\n    from pkg.till import drawer\n"
    findings = till.write(
        dict.fromkeys(["sep/sep-002.rst", "versionhistory.rst", "step-100.rst"], example)
    ).call("document_drift")
    assert [each["file_path"] for each in findings["findings"]] == ["step-100.rst"]


def test_documents_that_are_not_text_drift_too(till):
    till.write(
        {"a.docx": docx("Use", "Call open_till."), "a.ipynb": notebook("# Run", "open_till(1)")}
    ).commit()
    assert [section for _, section, _ in drift(edit(till, "open_till", "start"))] == ["use", "run", "opening"]


def test_a_workspace_below_the_top_of_its_checkout(repo):
    inner = Repo(repo.root / "sub dir").write({"till.py": TILL, "guide.md": "`open_till`\n"})
    repo.commit().write({"sub dir/till.py": ""}).commit()
    assert drift(inner) == [("gone", "top", "open_till")]


def test_without_git_full_names_and_links_are_checked(repo):
    text = ":meth:`pkg.till.Till.shut` :func:`os.nothing` ``open_it``\n\n.. literalinclude:: pkg/lost.py\n"
    repo.write({"pkg/__init__.py": "", "pkg/till.py": TILL, "a.rst": text})
    assert drift(repo) == [("missing", "top", "pkg.till.Till.shut"), ("missing", "top", "pkg/lost.py")]
    assert "not in a git repository" in repo.call("document_drift")["not_checked"][0]


def test_a_review_names_the_docs_that_the_change_left_behind(till, m1nd):
    till.git("checkout", "-qb", "work")
    till.write({"pkg/till.py": TILL.replace("open_till", "start_till").replace("...", "return 2")}).commit()
    reply = till.call("review_changes", since="main")
    assert [(each["section"], each["why"]) for each in reply["docs_to_update"]] == [
        ("opening", "gone"),
        ("closing", "code_changed"),
    ]
    ran = m1nd("review", "--repo", till.root, "--since", "main", "--check")
    assert (ran.code, "Docs to update" in ran.out, "docs/guide.md:2" in ran.out) == (0, True, True)
    till.write({"docs/guide.md": GUIDE.replace("open_till", "start_till") + "It returns 2.\n"})
    assert "docs_to_update" not in till.call("review_changes", since="main")


def test_a_watch_reports_each_change_once_and_the_drift(till):
    with pytest.raises(InvalidInput, match="auto_ingest_start"):
        till.call("auto_ingest_tick")
    with pytest.raises(WrongWorkspace):
        till.call("auto_ingest_start", roots=[".."])
    assert till.call("auto_ingest_start", roots=["docs"])["watched"]["sections"] == 2
    edit(till, "open_till", "start").write({"docs/new.md": "# New", "docs/bad.pdf": "x", "elsewhere.md": ""})
    changes = [
        {"file_path": "docs/bad.pdf", "change": "skipped: corrupt"},
        {"file_path": "docs/new.md", "change": "added"},
    ]
    assert till.call("auto_ingest_status")["changes"] == changes
    tick = till.call("auto_ingest_tick")
    assert (tick["changes"], [each["kind"] for each in tick["drift"]]) == (changes, ["gone"])
    assert till.call("auto_ingest_tick")["changes"] == []
    till.call("auto_ingest_stop")
    assert not till.call("auto_ingest_status")["running"]


def test_a_watch_takes_notes_into_memory(till):
    till.call("auto_ingest_start", roots=["."], formats=["light"])
    till.write(
        {"docs/till.light.md": "---\nProtocol: L1GHT/1.0\nNode: Till\n---\n# Till\n## Key\nIt sticks.\n"}
    )
    assert till.call("auto_ingest_tick")["notes_ingested"] == 1
