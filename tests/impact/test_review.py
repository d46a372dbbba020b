import json

import pytest

from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.impact.changes.dangling_uses import dangling_uses
from m1nd_runtime.impact.changes.overlay import Overlay
from tests.support import REPLY_CAP, Repo, short, split_files


def edit(repo, path, old, new):
    file = repo.root / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def changes(reply):
    return {short(row["node_id"]): row["change"] for row in reply["changed_symbols"]}


def dangling(rows):
    return {f"{row['file_path']}:{row['line']} {row['resolution']}" for row in rows}


@pytest.fixture
def check(repo):
    """Commit the first text and apply the second, in which `GONE` deletes a file. Lines of the result that
    end in `!exact` or `!inferred` must be the dangling ones, both for a review and before the write."""

    def run(before, after):
        repo.write(before).commit()
        new = {path: None if text.strip() == "GONE" else text for path, text in split_files(after).items()}
        foreseen = repo.read(lambda snapshot: dangling_uses(Overlay(snapshot, {}), Overlay(snapshot, new)))
        for path, text in new.items():
            (repo.root / path).unlink() if text is None else repo.write({path: text})
        expected = {
            f"{path}:{number} {line.rpartition('!')[2]}"
            for path, text in (split_files(before) | new).items()
            for number, line in enumerate((text or "").split("\n"), 1)
            if line.endswith(("!exact", "!inferred"))
        }
        reply = repo.call("review_changes")
        assert dangling(reply["dangling"]) == dangling(map(vars, foreseen)) == expected
        assert reply["ok"] == (not any(each.endswith("exact") for each in expected))
        return reply

    return run


def test_a_rename_leaves_imports_aliases_and_new_code_dangling(check):
    reply = check(
        """
        #- tax.py
        def vat(amount):
            return round(amount * 0.2, 2)
        #- cart.py
        from tax import vat as add_tax  # !exact
        import tax
        def total(x):
            add_tax(x)  # !exact
            return map(tax.vat, x), tax.vat(x)  # !exact
        def later(x):
            return x.vat(), "tax.vat"
    """,
        """
        #- tax.py
        def levy(amount):
            return round(amount * 0.2, 2)
        #- new.py
        from tax import vat  # !exact
    """,
    )
    assert reply["changed_symbols"][0]["was"] == "file::tax.py::fn::vat"
    assert changes(reply) == {"tax.py::levy": "renamed"}
    assert reply["hits"] == [
        {
            "name": "vat",
            "total": 6,
            "definition": 0,
            "resolved": 4,
            "other_symbol": 0,
            "possible": 1,
            "mention": 1,
        }
    ]
    hit = {"file_path": "cart.py", "line": 7, "name": "vat", "text": 'return x.vat(), "tax.vat"'}
    assert (reply["possible_callers"], reply["mentions"]) == ([hit], [hit | {"kind": "string"}])


def test_a_use_in_the_same_file_dangles(check):
    check(
        """
        #- a.py
        from b import fee
        def vat(): ...
        class Cart:
            def sum(self): ...
        #- b.py
        def fee(): ...
    """,
        """
        #- a.py
        class Cart:
            def total(self):
                fee()  # !exact
                vat()  # !exact
                self.sum()  # !exact
    """,
    )


def test_a_chain_dangles_at_its_first_broken_link(check):
    reply = check(
        """
        #- till.py
        class Till:
            def ring(self): ...
        def make(): return Till()
        class Door: ...
        #- a.py
        import till
        def f():
            mine = till.make()  # !exact
            mine.ring()
            till.Door.anything()  # !exact
    """,
        """
        #- till.py
        class Till:
            def ring(self): ...
    """,
    )
    assert [row["name"] for row in reply["dangling"]] == ["make", "Door"]


def test_a_method_that_another_mixin_takes_over_does_not_fail(check):
    check(
        """
        #- a.py
        class Ringing:
            def ring(self): ...
            def open(self): self.ring()
        class Beeping: ...
        class Till(Ringing, Beeping): ...
    """,
        """
        #- a.py
        class Ringing:
            def open(self): self.ring()  # !inferred
        class Beeping:
            def ring(self): ...
        class Till(Ringing, Beeping): ...
    """,
    )


def test_a_deleted_module_a_dropped_export_and_a_moved_file_dangle(check):
    check(
        """
        #- tax.py
        def vat(): ...
        #- shop/__init__.py
        from .till import ring
        #- shop/till.py
        def ring(): ...
        #- shop/door.py
        from .till import ring  # !exact
        #- app.py
        import tax  # !exact
        from shop import ring  # !exact
        #- web/a.ts
        export function knob() {}
        export function dial() {}
        #- web/index.ts
        export * from './a'
        #- web/b.ts
        import { knob } from './a'  // !exact
        import { dial } from './index'  // !exact
    """,
        """
        #- tax.py
        GONE
        #- shop/__init__.py
        #- shop/door.py
        GONE
        #- shop/front/door.py
        from .till import ring  # !exact
        #- web/a.ts
        function knob() {}
        export function dial() {}
        #- web/index.ts
        export const version = 1
    """,
    )


def test_what_still_resolves_or_dangled_before_is_no_finding(check):
    reply = check(
        """
        #- tax.py
        def vat(amount): return amount * 0.2
        def dumps(x): ...
        def open(x): ...
        def rate(): ...
        class Base:
            def close(self): ...
        class Till(Base):
            def close(self): ...
        #- cart.py
        from tax import vat, dumps, rate, Till, never_there
        def total(till: Till): vat(1), dumps(2), rate(), till.close(), never_there()
    """,
        """
        #- tax.py
        from json import dumps
        from duties import vat
        rate = make_rate()
        class Base:
            def close(self): open("x")
        class Till(Base): ...
        #- duties.py
        def vat(amount): return amount * 0.2
    """,
    )
    assert changes(reply)["duties.py::vat"] == "moved"


@pytest.mark.parametrize(
    "module",
    ["def __getattr__(name): ...", "from numpy import *", "globals().update(make())", "def vat(:\n  ((("],
)
def test_a_module_that_may_still_have_the_name_does_not_fail(check, module):
    check("#- tax.py\ndef vat(): ...\n#- a.py\nfrom tax import vat  # !inferred\n", f"#- tax.py\n{module}\n")


@pytest.mark.parametrize(
    "till",
    [
        "class Till(library.Base): ...",
        "class Till:\n    def __getattr__(self, name): ...",
        "class Till: ...\nclass Modern(Till):\n    def ring(self): ...",
        "class Till: ...\nsetattr(Till, 'ring', print)",
    ],
)
def test_a_class_that_may_still_have_the_member_does_not_fail(check, till):
    user = "#- a.py\nfrom till import Till\ndef f(till: Till): till.ring()  # !inferred\n"
    before = till.replace("class Till: ...", "class Till:\n    def ring(self): ...")
    before = before if "ring(self)" in before else "class Till:\n    def ring(self): ..."
    check(f"{user}#- till.py\n{before}\n", f"#- till.py\nimport library\n{till}\n")


def test_a_guarded_import_and_a_compiled_replacement_do_not_fail(check):
    check(
        """
        #- pkg/__init__.py
        #- pkg/fast.py
        def run(): ...
        #- pkg/extra.py
        def more(): ...
        #- pkg/a.py
        from pkg.fast import run  # !inferred
        try:
            from pkg.extra import more  # !inferred
        except ImportError:
            pass
    """,
        """
        #- pkg/fast.py
        GONE
        #- pkg/extra.py
        GONE
        #- pkg/fast.pyx
        def run(): ...
    """,
    )


def test_an_edit_gives_the_symbol_its_dependents_and_its_tests(shop):
    shop.commit()
    edit(shop, "shop/tax.py", "def vat(amount):", "# Since 2020.\ndef vat(amount, rate=None):")
    edit(shop, "shop/cart.py", 'log("added")', 'log("one more")')
    shop.write({"tests/test_new.py": "def test_fresh(): ...\n", "logo.png": b"\x89PNG\0\0\0"})
    reply = shop.call("review_changes")
    assert changes(reply) == {
        "shop/tax.py::vat": "modified",
        "shop/cart.py::Cart.add": "modified",
        "tests/test_new.py::test_fresh": "added",
    }
    assert reply["changed_symbols"][0]["signature_changed"]
    assert [(row["label"], row["via"]) for row in reply["dependents"]] == [
        ("Cart.total", "vat"),
        ("test_total_is_rounded_after_tax", "Cart.add"),
    ]
    assert [(row["name"], row["evidence"]) for row in reply["tests"]] == [
        ("test_total_is_rounded_after_tax", "indirect"),
        ("test_fresh", "changed"),
    ]


def test_a_rename_lists_what_is_left_to_check_and_not_what_it_has_done(shop, m1nd):
    notes = 'import x\n# The total of a day.\nprint("a total")\ngetattr(x, "total")\n# See cart.total.\n'
    shop.write({"shop/notes.py": notes}).commit()
    for path in ("shop/cart.py", "shop/cli.py", "tests/test_cart.py"):
        edit(shop, path, "total(", "amount_due(")
    reply = shop.call("review_changes")
    assert (reply["dependents"], reply["totals"]["dependents_updated"]) == ([], 2)
    assert [(row["file_path"], row["line"]) for row in reply["mentions"]] == [
        ("shop/notes.py", 4),
        ("shop/notes.py", 5),
    ]
    assert reply["hits"][0]["mention"] > 4
    printed = m1nd("review", "--repo", shop.root).out
    assert printed.startswith("No dangling use found, but check 1 possible use of what went or moved.")
    assert "shop/scale.py:5  total: return till.total()" in printed


TILLS = """
    #- till.py
    class Till:
        def ring(self, sale):
            return [sale, sale.total, sale.tax]
    #- bell.py
    class Bell:
        def ring(self): ...
        # Call bell.ring() twice.
    #- shift.py
    from bell import Bell
    from till import Till
    def sell(till: Till):
        till.ring(1)
    def close(bell: Bell):
        bell.ring()
    def day(other):
        sell(Till()), other.sell(), other.record()
        # Then till.ring() again.
"""


def test_what_only_follows_a_rename_is_told_from_a_namesake_renamed_by_mistake(repo, m1nd):
    repo.write(TILLS).commit()
    edit(repo, "till.py", "ring(", "record(")
    edit(repo, "shift.py", "till.ring(1)", "till.record(1)")
    edit(repo, "shift.py", "bell.ring()", "bell.record()")
    reply = repo.call("review_changes")
    assert [(short(row["node_id"]), row.get("follows_rename")) for row in reply["changed_symbols"]] == [
        ("till.py::Till.record", None),
        ("shift.py::close", None),
        ("shift.py::sell", True),
    ]
    assert (reply["dependents"], reply["possible_callers"]) == ([], [])
    assert [row["file_path"] for row in reply["mentions"]] == ["shift.py"]
    assert "1 of the symbols only follows a rename." in m1nd("review", "--repo", repo.root).out


def test_a_user_that_changes_more_than_the_name_does_not_only_follow(repo):
    edit(repo.write(TILLS).commit(), "till.py", "ring(", "record(")
    edit(repo, "shift.py", "till.ring(1)", "till.record(2)")
    assert "following_renames" not in repo.call("review_changes")["totals"]


def test_possible_uses_of_a_common_name_are_listed_only_if_they_may_no_longer_fit(repo):
    users = {f"user{n}.py": "def use(x):\n    x.ring(1)\n" for n in range(8)}
    repo.write(TILLS).write(users | {"z.py": "def use(x):\n    x.ring(1)  # a Till\n"}).commit()
    edit(repo, "till.py", "sale.tax]", "sale.vat]")
    reply = repo.call("review_changes")
    assert (reply["possible_callers"], reply["completeness"]) == ([], "lower_bound")
    assert "Only the body of ring changed" in reply["problems"][0]
    edit(repo, "till.py", "sale):", "sale, clerk):")
    assert [row["file_path"] for row in repo.call("review_changes")["possible_callers"]] == ["z.py", *users]


def test_a_test_known_to_reach_a_change_comes_before_a_guess(repo):
    repo.write(
        {
            "a.py": "def knead_dough():\n    return 1\n",
            "b.py": "def bake():\n    return 1\n",
            "tests/test_a.py": "def test_knead_dough(baker):\n    baker.knead_dough()\n",
            "tests/test_b.py": "from b import bake\ndef test_oven():\n    bake()\n",
        }
    ).commit()
    edit(repo, "a.py", "1", "2")
    edit(repo, "b.py", "1", "2")
    assert [row["evidence"] for row in repo.call("review_changes")["tests"]] == ["direct", "possible"]


def test_a_rewritten_call_of_a_new_signature_is_still_listed(shop):
    shop.commit()
    edit(shop, "shop/tax.py", "vat(amount)", "vat(amount, rate)")
    edit(shop, "shop/cart.py", "vat(subtotal), 2", "vat(subtotal), 3")
    assert ("Cart.total", "vat") in [
        (row["label"], row["via"]) for row in shop.call("review_changes")["dependents"]
    ]


@pytest.mark.parametrize(
    ("extension", "definition", "user"),
    [
        ("py", "def vat({}): ...\n", "from tax import vat\ndef use():\n    vat({})\n"),
        (
            "ts",
            "export function vat({}) {{}}\n",
            "import {{ vat }} from './tax'\nfunction use() {{\n  vat({})\n}}\n",
        ),
    ],
)
def test_the_one_call_that_missed_a_new_parameter_is_named(repo, m1nd, extension, definition, user):
    def files(parameters, arguments):
        return {
            f"tax.{extension}": definition.format(parameters),
            f"done.{extension}": user.format(arguments),
        }

    repo.write(files("amount", "1") | {f"left.{extension}": user.format("1")}).commit()
    reply = repo.write(files("amount, rate", "1, 2")).call("review_changes")
    assert [(row["file_path"], row["line"]) for row in reply["misfit_calls"]] == [(f"left.{extension}", 3)]
    assert [row["file_path"] for row in reply["dependents"]] == [f"left.{extension}"]
    assert m1nd("review", "--repo", repo.root).out.startswith("1 call no longer fits.")


def test_a_call_that_did_not_fit_before_or_cannot_be_counted_is_no_misfit(repo):
    user = "from tax import vat\ndef wrong():\n    vat(1, 2, 3)\ndef spread(x):\n    vat(*x)\n"
    repo.write({"tax.py": "def vat(amount): ...\n", "a.py": user}).commit()
    repo.write({"tax.py": "def vat(net): ...\n", "a.py": user.replace("*x", "*x[1:]")})
    reply = repo.call("review_changes")
    assert "misfit_calls" not in reply
    assert [row["label"] for row in reply["dependents"]] == ["wrong", "spread"]


def test_docs_that_name_what_went_come_before_a_few_whose_code_only_changed(shop):
    sections = "".join(f"# Part {n}\n\nCall `shop.tax.vat`.\n\n" for n in range(8))
    shop.write({"docs/a.md": sections, "docs/z.md": "# Scale\n\nCall `shop.scale.weigh`.\n"}).commit()
    edit(shop, "shop/tax.py", "amount * RATE", "RATE * amount")
    edit(shop, "shop/scale.py", "def weigh(item):\n    return len(item)\n", "")
    reply = shop.call("review_changes")
    assert [row["why"] for row in reply["docs_to_update"]] == ["gone", *["code_changed"] * 3]
    assert reply["totals"]["docs_to_update"] == 9


def test_every_new_signature_is_listed_but_only_some_new_bodies(repo):
    def module(parameter, value):
        reshaped = "".join(f"def reshaped{n}({parameter}):\n    return 0\n" for n in range(15))
        return {"a.py": "".join(f"def edited{n}():\n    return {value}\n" for n in range(30)) + reshaped}

    reply = repo.write(module("", 1)).commit().write(module("x", 2)).call("review_changes")
    assert [bool(row.get("signature_changed")) for row in reply["changed_symbols"]] == [True] * 15 + [
        False
    ] * 10
    assert (reply["totals"]["changed_symbols"], reply["next_offset"]) == (45, 25)


def test_the_headline_counts_the_doubtful_uses_beside_the_certain(shop, m1nd):
    edit(shop.commit(), "shop/cart.py", "def total", "def amount_due")
    assert m1nd("review", "--repo", shop.root).out.startswith("1 use left dangling, and 1 more may be.")


def test_a_clean_tree_says_so_whatever_its_line_ends(shop):
    shop.commit()
    file = shop.root / "shop/tax.py"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    reply = shop.call("review_changes")
    assert (reply["ok"], reply["changed_files"], reply["filtering_reason"]) == (
        True,
        [],
        "The working tree is the same as HEAD.",
    )


def test_since_compares_with_the_merge_base(shop):
    shop.commit().git("checkout", "-qb", "topic")
    edit(shop, "shop/tax.py", "def vat", "def levy")
    shop.commit().git("checkout", "-q", "main")
    shop.write({"shop/later.py": "def later(): ...\n"}).commit().git("checkout", "-q", "topic")
    assert shop.call("review_changes")["ok"]
    reply = shop.call("review_changes", since="main")
    assert (reply["ok"], changes(reply)) == (False, {"shop/tax.py::levy": "renamed"})


def test_a_subfolder_an_odd_path_and_a_first_commit(repo):
    repo.write({"app/庭/süß pie.py": "def bake(): ...\n", "other.py": "def x(): ...\n"}).git("init", "-q")
    assert changes(Repo(repo.root / "app").call("review_changes")) == {"庭/süß pie.py::bake": "added"}
    repo.commit().write({"app/庭/süß pie.py": "def bake(): return 1\n", "other.py": ""})
    assert changes(Repo(repo.root / "app").call("review_changes")) == {"庭/süß pie.py::bake": "modified"}


def test_a_sparse_checkout_deletes_nothing(shop):
    shop.commit().git("sparse-checkout", "set", "tests")
    assert shop.call("review_changes")["changed_files"] == []


def test_no_filter_or_diff_driver_of_the_repository_runs(shop, tmp_path):
    shop.write({".gitattributes": "* filter=x diff=x\n"}).commit()
    for key in ("filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external"):
        shop.git("config", key, f"touch {tmp_path}/ran; cat")
    edit(shop, "shop/tax.py", "def vat", "def tax")
    assert not shop.call("review_changes")["ok"]
    assert not (tmp_path / "ran").exists()


def test_bad_refs_and_missing_history_get_clear_errors(shop, tmp_path):
    with pytest.raises(InvalidInput, match="not in a git repository"):
        shop.call("review_changes")
    shop.commit().git("checkout", "-qb", "topic")
    shop.write({"shop/tax.py": "x = 1\n"}).commit().commit()
    with pytest.raises(NotFound, match=r"no commit called mian\. Did you mean main"):
        shop.call("review_changes", since="mian")
    with pytest.raises(NotFound, match="no commit called --all"):
        shop.call("review_changes", since="--all")
    shop.git("config", "uploadpack.allowFilter", "true")
    for name, option in (("shallow", "--depth=1"), ("partial", "--filter=blob:none")):
        shop.git("clone", "-q", option, "--no-single-branch", shop.root.as_uri(), tmp_path / name)
        with pytest.raises(NotFound, match=f"This {name} clone"):
            Repo(tmp_path / name).call("review_changes", since="origin/main")
    with pytest.raises(NotFound, match="git fetch --unshallow"):
        Repo(tmp_path / "shallow").call("review_changes", since="HEAD~1")
    assert Repo(tmp_path / "shallow").call("review_changes")["ok"]


def test_a_huge_change_stays_small_and_pages(repo, m1nd):
    def files(prefix):
        return {
            f"pkg/module_{n}.py": "".join(f"def {prefix}_{n}_{i}(): ...\n" for i in range(10))
            for n in range(60)
        }

    imports = "".join(
        f"from pkg.module_{n} import old_{n}_{i}  # old_{n}_{i}\n" for n in range(60) for i in range(10)
    )
    repo.write(files("old") | {"app.py": imports}).commit().write(files("new"))
    reply = repo.call("review_changes")
    assert len(json.dumps(reply, separators=(",", ":"))) < REPLY_CAP
    assert (reply["totals"]["dangling"], reply["truncated"]) == (600, True)
    assert repo.call("review_changes", only="dangling", offset=599)["dangling"][0]["line"] == 600
    assert len(m1nd("review", "--repo", repo.root, "--json", "--all").json["dangling"]) == 600


def test_check_exits_by_the_finding_in_every_format(shop, m1nd):
    def review(*flags):
        return m1nd("review", "--repo", shop.root, *flags)

    assert (review().code, review("--check").code) == (1, 2)
    shop.commit()
    assert review("--check")[:2] == (0, review().out)
    assert review("--check", "--since", "nope").code == 2
    edit(shop, "shop/tax.py", "def vat", "def levy")
    assert [
        review(*flags).code for flags in ((), ("--check",), ("--check", "--json"), ("--check", "--markdown"))
    ] == [0, 1, 1, 1]
    assert review("--json").json["ok"] is False
    assert review().out.startswith("2 uses left dangling.")
    assert "- **exact** `shop/cart.py:20` calls vat in shop/tax.py." in review("--markdown").out


def test_a_repositorys_text_stays_text(repo, m1nd):
    name = "a`<img src=x>[red]\x1b[31m@team.py"
    repo.write({name: "def __f__(): ...\ndef g(): __f__()\n"}).commit().write({name: "def g(): __f__()\n"})
    plain, markdown = (m1nd("review", "--repo", repo.root, *flags).out for flags in ((), ("--markdown",)))
    assert "\x1b" not in plain + markdown
    assert "[red]" in plain
    assert "`` a`<img src=x>[red]\\u001b[31m@team.py:1 ``" in markdown
    assert "calls \\_\\_f\\_\\_ in a\\`\\<img src=x\\>\\[red\\]" in markdown
