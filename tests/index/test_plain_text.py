"""Source that is not safe to parse is marked as plain text, apart from the wording of its problem."""

from m1nd_runtime.impact.changes.overlay import Overlay

TOO_DEEP = f"from tax import vat\nx = {'[' * 2_000}vat(){']' * 2_000}\n"


def test_only_a_file_that_was_not_parsed_is_plain_text(repo):
    repo.write({"deep.py": TOO_DEEP, "broken.py": "def f(:\n", "notes.txt": "vat\n"})
    assert repo.read(lambda snapshot: set(snapshot.problems())) == {"deep.py", "broken.py"}
    assert repo.read(lambda snapshot: snapshot.plain_text_paths) == {"deep.py"}
    repo.write({"deep.py": "x = 1\n"})
    assert repo.read(lambda snapshot: snapshot.plain_text_paths) == set()


def test_an_overlay_judges_the_files_that_it_replaces_by_their_new_content(repo):
    repo.write({"kept.py": TOO_DEEP, "mended.py": TOO_DEEP, "deleted.py": TOO_DEEP, "spoilt.py": "x = 1\n"})

    def plain_text(snapshot):
        overlay = Overlay(snapshot, {"mended.py": "x = 1\n", "deleted.py": None, "spoilt.py": TOO_DEEP})
        return set(filter(overlay.is_plain_text, snapshot.files_by_path))

    assert repo.read(plain_text) == {"kept.py", "spoilt.py"}


def test_a_name_in_such_a_file_is_a_possible_use(repo):
    repo.write({"deep.py": TOO_DEEP, "tax.py": "def vat(): ...\n"})
    reply = repo.call("impact", node_id="vat")
    assert {each["file_path"] for each in reply["possible_callers"]} == {"deep.py"}
