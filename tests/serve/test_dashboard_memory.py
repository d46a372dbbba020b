"""Looking after memories in the dashboard, in Chromium, against real owners."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.serve.browsing import browser_page, button, opened, panel, press, row  # noqa: F401
from tests.serving import PATIENCE, Owner
from tests.support import Repo

JOBS = "def run():\n    return 1\n\n\nclass Job:\n    def run(self):\n        return 2\n"


def edit(repo, path, old, new):
    text = (repo.root / path).read_text()
    assert old in text
    repo.write({path: text.replace(old, new)})


def learn(repo, text, *evidence, **more):
    return repo.call("remember", text=text, evidence=list(evidence), **more)["id"]


def evidence(repo, memory):
    return [
        (each["status"], each.get("symbol")) for each in repo.call("get_node", node_id=memory)["evidence"]
    ]


def show(page, owner, memory):
    page.goto(f"{owner.url}/#memory?id={memory}")


def confirm(page):
    button(page, "It still holds").click()
    expect(page.locator("#toast")).to_contain_text("Anchored")
    expect(button(page, "It still holds")).to_have_count(0)


def click_twice(page, target, wait):
    """The second click comes when the page has been redrawn, from a hand that does not keep quite still."""
    box = target.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.click(x, y)
    wait()
    page.mouse.click(x + 8, y)
    page.wait_for_timeout(500)


def test_it_still_holds_keeps_a_symbol_that_has_a_namesake_and_has_moved(page, repo):
    memory = learn(repo.write({"jobs.py": JOBS}), "It returns a number.", "jobs.py:2", "nowhere.py")
    repo.write({"jobs.py": "import os\n\n\n\n" + JOBS.replace("return 1", "return 3")})
    with opened(page, repo) as owner:
        show(page, owner, memory)
        confirm(page)
    edit(repo, "jobs.py", "return 2", "return 4")
    assert evidence(repo, memory) == [("unchanged", "run"), ("unresolved", None)]
    edit(repo, "jobs.py", "return 3", "return 5")
    assert evidence(repo, memory)[0] == ("changed", "run")


def test_a_long_diff_can_be_read_and_confirmed(page, repo):
    body = "".join(f"    step_{number} = '{'x' * 200} old{number}'\n" for number in range(40))
    memory = learn(repo.write({"long.py": f"def long():\n{body}"}), "It has many steps.", "long")
    edit(repo, "long.py", "old", "new")
    with opened(page, repo):
        page.get_by_role("link", name="Show the whole diff").click()
        expect(page.locator(".diff .added").last).to_contain_text("new39")
        confirm(page)
    assert evidence(repo, memory) == [("unchanged", "long")]


def test_after_a_rename_the_page_asks_for_that_name_alone(page, shop):
    memory = learn(shop, "Tax is added once.", "vat", "Cart.total")
    edit(shop, "shop/tax.py", "def vat", "def levy")
    with opened(page, shop) as owner:
        show(page, owner, memory)
        page.get_by_label("cite it as it is now").fill("levi")
        button(page, "It still holds").click()
        expect(page.locator("#toast")).to_contain_text("Nothing was changed")
        assert evidence(shop, memory)[0] == ("removed", "vat")
        page.get_by_label("cite it as it is now").fill("levy")
        confirm(page)
    assert evidence(shop, memory) == [("unchanged", "levy"), ("unchanged", "Cart.total")]


def test_it_still_holds_keeps_watching_the_same_lines(page, repo):
    repo.write({"util.py": "".join(f"LIMIT_{number} = {number}\n" for number in range(1, 21))})
    memory = learn(repo, "The first ten are tuned.", "util.py:1-10")
    edit(repo, "util.py", "LIMIT_5 = 5\n", "LIMIT_5 = 50\nEXTRA = 0\n")
    with opened(page, repo) as owner:
        show(page, owner, memory)
        confirm(page)
    edit(repo, "util.py", "LIMIT_11 = 11", "LIMIT_11 = 0")
    assert evidence(repo, memory) == [("unchanged", None)]
    edit(repo, "util.py", "LIMIT_10 = 10", "LIMIT_10 = 0")
    assert evidence(repo, memory) == [("changed", None)]


def test_a_read_only_owner_anchors_nothing(repo):
    memory = learn(repo.write({"jobs.py": JOBS}), "It returns a number.", "jobs.py:2")
    edit(repo, "jobs.py", "return 1", "return 3")
    with Owner(repo.root, "--read-only") as owner:
        reply = httpx.post(
            f"{owner.url}/api/dashboard/still-holds/{memory}", trust_env=False, timeout=PATIENCE
        )
    assert (reply.status_code, evidence(repo, memory)) == (400, [("changed", "run")])


def test_the_tree_leaves_out_what_agents_are_not_shown(page, shop):
    old, wrong = learn(shop, "Tax is a tenth.", "vat"), learn(shop, "Tax is never logged.", "vat")
    learn(shop, "Tax is a fifth.", "vat", supersedes=[old])
    shop.call("update_node", node_id=wrong, status="refuted")
    with opened(page, shop):
        expect(row(page, "shop").get_by_label("1 memory")).to_be_visible()
        expect(page.locator(".note .claim")).to_have_text(["Tax is a fifth."])


def test_a_slow_double_click_settles_one_conflict(page, repo):
    for text in ("Receipts are kept for {} days.", "The kiln runs at {} degrees."):
        for number in (30, 60):
            learn(repo, text.format(number))
    with opened(page, repo) as owner:
        page.goto(f"{owner.url}/#memory")
        expect(button(page, "Keep the newer")).to_have_count(2)
        click_twice(
            page,
            button(page, "Keep the newer").first,
            lambda: expect(button(page, "Keep the newer")).to_have_count(1),
        )
        (retired,) = repo.call("list_nodes", state="forgotten")["results"]
        expect(page.locator("#toast")).to_contain_text(f"Retired “{retired['text']}”")
        button(page, "Undo").click()
        expect(button(page, "Keep the newer")).to_have_count(2)

        button(page, "Keep the newer").first.press("Enter")
        expect(button(page, "Keep the newer")).to_have_count(1)
        press(page, "Enter")
        page.wait_for_timeout(500)
        assert repo.call("list_nodes", state="forgotten")["total"] == 1


def test_a_slow_double_click_retires_restores_or_goes_back_once(page, repo):
    memory = learn(repo, "The kiln is cold.")
    for importance in (0.6, 0.7, 0.8):
        repo.call("update_node", node_id=memory, importance=importance)
    with opened(page, repo) as owner:
        show(page, owner, memory)
        click_twice(page, button(page, "Retire"), lambda: expect(button(page, "Restore")).to_be_visible())
        assert repo.call("get_node", node_id=memory)["state"] == "forgotten"
        click_twice(page, button(page, "Restore"), lambda: expect(button(page, "Restore")).to_have_count(0))
        box = button(page, "Go back to v3").bounding_box()
        for _ in range(2):
            page.mouse.click(box["x"] + 20, box["y"] + 10)
            expect(panel(page, "History")).to_contain_text("v7")
        page.wait_for_timeout(500)
        assert repo.call("get_node", node_id=memory)["version"] == 7


def test_many_tabs_all_follow(page, shop):
    with opened(page, shop) as owner:
        tabs = [page.context.new_page() for _ in range(8)]
        for tab in tabs:
            tab.goto(f"{owner.url}/#memory")
            expect(tab.get_by_text("No memories yet")).to_be_visible()
        learn(shop, "Totals are rounded once.")
        for tab in tabs:
            expect(tab.locator(".entry")).to_contain_text("Totals are rounded once.")


@pytest.mark.parametrize("view", ["tree", "tree?node=vat", "tree?node=Cart.total"])
def test_of_two_cited_functions_the_changed_one_is_shown(page, shop, view):
    learn(shop, "Tax is added once.", "vat", "Cart.total")
    edit(shop, "shop/tax.py", "amount * RATE", "amount / 4")
    with opened(page, shop) as owner:
        page.goto(f"{owner.url}/#{view}")
        expect(page.locator(".diff .added")).to_contain_text("amount / 4")
        expect(page.locator(".note a.mono")).to_have_text(["shop/tax.py › vat"])


def test_the_filter_finds_a_symbol_and_its_source_is_shown(page, shop):
    with opened(page, shop):
        page.get_by_label("Filter files").fill("total")
        row(page, "Cart.total").click()
        expect(panel(page, "Source")).to_contain_text("def total(self)")
        page.get_by_label("Filter files").fill("no such thing")
        expect(page.locator(".sheet")).to_have_attribute("data-empty", "No file or symbol matches.")


def test_a_draft_is_kept_until_it_is_saved_or_cancelled(page, repo):
    first, _ = learn(repo, "The kiln is cold."), learn(repo, "Glaze needs ash.")
    text = page.get_by_role("textbox", name="Text", exact=True)
    with opened(page, repo) as owner:
        show(page, owner, first)
        button(page, "Edit").click()
        text.fill("The kiln is warm.")
        page.locator(".entry", has_text="Glaze").click()
        expect(page.locator(".lead")).to_have_text("Glaze needs ash.")
        expect(page.locator(".entry", has_text="kiln")).to_contain_text("draft")
        page.go_back()
        expect(text).to_have_value("The kiln is warm.")
        page.reload()
        expect(text).to_have_value("The kiln is warm.")
        button(page, "Save").click()
        expect(page.locator(".lead")).to_have_text("The kiln is warm.")
        button(page, "Edit").click()
        text.fill("Never mind.")
        button(page, "Cancel").click()
        page.reload()
        expect(page.locator(".lead")).to_have_text("The kiln is warm.")


def test_the_page_follows_another_project_on_its_port(page, shop, tmp_path):
    other = Repo(tmp_path / "pottery").write({"kiln.py": "def fire(): ...\n"})
    with opened(page, shop) as owner:
        row(page, "README.md").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("README.md")
    with Owner(other.root, "--port", owner.port):
        expect(page.locator("#project")).to_have_text("pottery")
        expect(page.get_by_role("heading", level=1)).to_have_text("pottery")
        expect(row(page, "kiln.py")).to_be_visible()
        late = httpx.post(
            f"{owner.url}/api/dashboard/tools/remember",
            json={"text": "For the shop."},
            headers={"m1nd-project": "shop"},
            trust_env=False,
        )
        assert "Another project" in late.json()["error"]


def test_the_live_feed_keeps_its_scroll_and_focus(page, shop):
    with (
        opened(page, shop) as owner,
        httpx.Client(base_url=owner.url, trust_env=False, timeout=PATIENCE) as http,
    ):
        page.get_by_role("link", name="JSPACE").click()
        for number in range(30):
            http.post("/api/tools/recall", json={"query": f"question {number}."})
        calls = page.get_by_label("Calls")
        expect(calls).to_contain_text("question 29.")
        calls.focus()
        calls.evaluate("(list) => list.scrollTop = 300")
        read = calls.get_by_role("listitem").filter(has_text="question 15.")
        place = read.bounding_box()["y"] - calls.bounding_box()["y"]
        for number in range(30, 80):
            http.post("/api/tools/recall", json={"query": f"question {number}."})
        expect(calls).to_contain_text("question 79.")
        expect(calls).to_be_focused()
        assert read.bounding_box()["y"] - calls.bounding_box()["y"] == pytest.approx(place, abs=4)


def test_retired_memories_are_searched_and_every_version_is_reached(page, repo):
    memory = learn(repo, "The kiln is cold.")
    for text in ("The kiln door sticks.", "Glaze needs ash."):
        repo.call("forget", id=learn(repo, text))
    with (
        opened(page, repo) as owner,
        httpx.Client(base_url=owner.url, trust_env=False, timeout=PATIENCE) as http,
    ):
        for number in range(70):
            http.put(f"/api/v1/nodes/{memory}", json={"content": f"The kiln is at {number}. " + "So. " * 300})
        show(page, owner, memory)
        page.get_by_label("Which memories").select_option("Retired")
        page.get_by_label("Search memories").fill("Kiln")
        press(page, "Enter")
        expect(page.locator(".entry .clamp")).to_have_text(["The kiln door sticks."])
        button(page, "Show older versions").click()
        expect(panel(page, "History").get_by_role("listitem")).to_have_count(71)


def test_mistyped_new_evidence_is_refused(page, shop):
    memory = learn(shop, "Tax is a fifth.", "vat")
    edit(shop, "shop/tax.py", "amount * RATE", "amount / 5")
    with opened(page, shop) as owner:
        show(page, owner, memory)
        button(page, "Edit").click()
        page.get_by_label("New evidence").fill("vta")
        button(page, "Save").click()
        expect(page.locator("#toast")).to_contain_text("Nothing was changed")
        expect(page.get_by_label("New evidence")).to_have_value("vta")
        url = f"{owner.url}/api/v1/nodes/{memory}"
        assert httpx.put(url, json={"evidence": ["vta"]}, trust_env=False).status_code == 400
    assert evidence(shop, memory) == [("changed", "vat")]


def test_refused_calls_are_in_the_live_feed(page, shop):
    with opened(page, shop) as owner:
        page.get_by_role("link", name="JSPACE").click()
        for tool in ("recall", "reclal"):
            given = {"query": "tax", "limit": "many", "agent_id": "ada"}
            httpx.post(f"{owner.url}/api/tools/{tool}", json=given, trust_env=False, timeout=PATIENCE)
            expect(page.get_by_label("Calls")).to_contain_text(f"ada {tool} ")
        expect(page.get_by_label("Calls").locator(".chip.stale")).to_have_count(2)
