"""The dashboard, in Chromium, against real owners."""

import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import httpx
from playwright.sync_api import expect

from tests.serve.browsing import browser_page, button, opened, panel, press, row  # noqa: F401
from tests.serving import PATIENCE, Owner, environment, stdio, wait_until
from tests.support import M1ND

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(1)>"


def test_the_tree_by_keyboard_and_a_memory_going_stale(page, shop):
    shop.call("remember", text="Totals are rounded once.", evidence=["Cart.total"])
    with opened(page, shop):
        expect(row(page, "shop").get_by_label("1 memory")).to_be_visible()
        press(page, "/")
        page.keyboard.type("shop cart")
        press(page, "ArrowDown", "ArrowRight")
        expect(row(page, "total").get_by_label("1 memory")).to_be_visible()
        press(page, "End", "Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("Cart.total")
        expect(panel(page, "Memories")).to_contain_text("Totals are rounded once.")
        exact, guess = page.locator("svg a.exact", has_text="vat"), page.locator("svg a.guess")
        expect(guess).to_contain_text("scale.py:5")
        expect(exact.locator("path")).to_have_css("stroke-dasharray", "none")
        expect(guess.locator("path")).not_to_have_css("stroke-dasharray", "none")

        shop.write({"shop/cart.py": (shop.root / "shop/cart.py").read_text().replace(", 2)", ", 3)")})
        expect(row(page, "total")).to_contain_text("1 stale")
        expect(page.locator(".diff .added")).to_contain_text(", 3)")
        page.get_by_role("link", name="Totals are rounded once.").click()
        button(page, "It still holds").click()
        expect(panel(page, "Evidence")).to_contain_text("unchanged")
        page.go_back()
        expect(row(page, "total").get_by_label("1 memory")).to_be_visible()
        exact.locator(".label").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("vat")

        ground = page.evaluate("getComputedStyle(document.body).backgroundColor")
        button(page, "Dark theme").click()
        page.reload()
        expect(page.get_by_role("heading", level=1)).to_have_text("vat")
        expect(page.locator("body")).not_to_have_css("background-color", ground)


def test_the_code_can_be_browsed_while_memory_is_damaged(page, shop):
    shop.call("remember", text="Totals are rounded once.")
    (shop.runtime().folders.data / "memory.db").write_bytes(b"not a database" * 500)
    with opened(page, shop):
        expect(panel(page, "Memories cannot be shown")).to_contain_text("damaged")
        row(page, "README.md").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("README.md")


def test_a_large_tree_keeps_only_the_rows_in_sight(page, repo):
    with Owner(repo.root) as owner:
        files = {"files": [f"m{number:04}.py" for number in range(7_000)], "nodes": 7_000, "edges": 0}
        page.route("**/api/dashboard/files*", lambda route: route.fulfill(json=files))
        page.goto(owner.url)
        expect(row(page, "m0000.py")).to_be_visible()
        page.get_by_role("tree").press("End")
        expect(row(page, "m6999.py")).to_be_in_viewport()
        assert page.get_by_role("treeitem").count() < 60


def test_editing_retiring_conflicts_and_repairs(page, shop):
    for days in (30, 60):
        shop.call("remember", text=f"Receipts are kept for {days} days.")
    for kind in ("fact", "advice"):
        shop.call("create_node", label="The scale needs a tare", type=kind)
    long = shop.call("remember", text="Barcodes have a check digit. " + "More on that. " * 900)["id"]
    with opened(page, shop):
        page.get_by_role("link", name="Memory", exact=True).click()
        button(page, "Keep the newer").click()
        expect(panel(page, "Conflicts")).to_contain_text("No two memories")
        button(page, "Preview: Merge duplicates").click()
        expect(panel(page, "Repairs")).to_contain_text("merge “The scale needs a tare”")
        assert shop.call("memory_quality")["duplicates"] == 1
        button(page, "Apply 1 change").click()
        expect(page.locator(".entry")).to_have_count(3)

        page.get_by_label("Search memories").fill("barcodes")
        press(page, "Enter")
        expect(page.locator(".entry")).to_have_count(1)
        page.locator(".entry").click()
        button(page, "Edit").click()
        text = page.get_by_role("textbox", name="Text", exact=True)
        assert len(text.input_value()) > 12_000
        text.fill("Barcodes end in a check digit.")
        shop.call("update_node", node_id=long, importance=0.9)
        button(page, "Save").click()
        expect(page.locator("#toast")).to_contain_text("Somebody changed")
        button(page, "Save").click()
        expect(panel(page, "History")).to_contain_text("v3")
        saved = shop.call("get_node", node_id=long)
        assert (saved["text"], saved["importance"], saved["accesses"]) == (
            "Barcodes end in a check digit.",
            0.9,
            1,
        )

        button(page, "Retire").click()
        page.get_by_label("Which memories").select_option("Retired")
        expect(page.locator(".entry")).to_have_count(2)
        button(page, "Restore").click()
        button(page, "Go back to v1").click()
        expect(page.locator(".lead")).to_contain_text("More on that.")


def test_the_card_and_the_workspace_follow_an_agent(page, shop):
    with opened(page, shop), stdio(shop.root) as agent:
        page.get_by_role("link", name="JSPACE").click()
        expect(panel(page, "Heat map")).to_contain_text("The workspace is empty")
        agent.call("remember", text="Totals are rounded once.", evidence=["Cart.total"], agent_id="ada")
        expect(panel(page, "Agents at work").get_by_role("listitem")).to_contain_text(["ada"])
        expect(panel(page, "Live feed").get_by_role("listitem")).to_have_count(1)
        agent.call("seek", query="vat")
        expect(panel(page, "Live feed").get_by_role("listitem").first).to_contain_text("mcp seek vat")
        expect(page.locator(".cell")).to_contain_text("no lease")
        page.get_by_role("switch").click()
        expect(page.locator(".cell")).to_contain_text("lease ends in 2 h")
        expect(panel(page, "Events")).to_contain_text("entered")
        expect(page.locator("section > header", has_text="RAW")).to_have_count(3)
        expect(page.locator("section > header", has_text="CURATED")).to_have_count(3)

        press(page, "2")
        page.get_by_label("Task").fill("cart total is rounded wrongly")
        press(page, "Enter")
        expect(panel(page, "Verified")).to_contain_text("Totals are rounded once.")
        expect(panel(page, "Guessed")).to_contain_text("Cart.total")
        expect(panel(page, "Unknown")).to_contain_text("There is no git history")
        mission = agent.call("mission_start", task="Mend the rounding")["mission_id"]
        agent.call("mission_verify", mission_id=mission, claim="It rounds twice")
        expect(panel(page, "Missions")).to_contain_text("unproven It rounds twice")


def test_markup_stays_text_in_every_view(page, repo):
    name = "<script><img src=x onerror=alert(1)> #&?.py"
    repo.write({name: f'def alert():\n    """{MARKUP}"""\n'})
    with (
        opened(page, repo) as owner,
        httpx.Client(base_url=owner.url, trust_env=False, timeout=PATIENCE) as http,
    ):
        fields = {"text": MARKUP, "evidence": ["alert"], "tags": [MARKUP], "agent_id": MARKUP}
        memory = http.post("/api/tools/remember", json=fields).json()["id"]
        http.post("/api/tools/mission_start", json={"task": MARKUP})
        row(page, name).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        for view, title in [
            ("tree?node=alert", "Memories"),
            (f"preflight?task={quote(MARKUP)}", "Missions"),
            (f"memory?id={memory}", "History"),
            ("jspace", "Live feed"),
        ]:
            page.goto(f"{owner.url}/#{view}")
            expect(panel(page, title)).to_contain_text(MARKUP)
            expect(page.locator("main script, main img")).to_have_count(0)
        policy = http.get("/").headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


def test_another_site_s_page_can_neither_read_nor_write(page, repo, tmp_path):
    (tmp_path / "site").mkdir()
    site = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    )
    threading.Thread(target=site.serve_forever, daemon=True).start()
    attempts = """async (api) => {
        const body = JSON.stringify({label: "planted", type: "fact"});
        await fetch(`${api}/nodes`, {method: "POST", mode: "no-cors", body}).catch(() => {});
        return fetch(`${api}/export`).then((response) => response.text(), () => "refused");
    }"""
    with site, Owner(repo.root) as owner:
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
        assert page.evaluate(attempts, f"{owner.url}/api/v1") == "refused"
        assert repo.call("list_nodes")["total"] == 0
        page.goto(owner.url)
        assert "planted" in page.evaluate(attempts, f"{owner.url}/api/v1")


def test_an_empty_project_behind_a_key_and_an_owner_that_restarts(page, repo):
    key = {"M1ND_API_KEY": "sesame"}
    with opened(page, repo, "--read-only", env=key) as owner:
        page.get_by_label("API key").fill("sesam")
        press(page, "Enter")
        expect(page.get_by_text("That key was refused.")).to_be_visible()
        page.get_by_label("API key").fill("sesame")
        press(page, "Enter")
        for number, words in enumerate(["No files yet", "No missions yet", "No memories yet"], 1):
            expect(page.locator("#link")).to_have_text("Live")
            page.locator("nav a").nth(number - 1).click()
            expect(page.get_by_text(words)).to_be_visible()
    expect(page.locator("#link")).to_have_text("Reconnecting")
    repo.call("remember", text="Written while it was away.")
    with Owner(repo.root, "--read-only", "--port", owner.port, env=key):
        page.locator(".entry").click()
        expect(panel(page, "History")).to_be_visible()
        expect(button(page, "Edit")).to_have_count(0)


def test_the_command_starts_an_owner_and_then_finds_it(shop, m1nd, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/new" && mv "{tmp_path}/new" "{tmp_path}/url"\n')
    browser.chmod(0o755)
    command = [M1ND, "dashboard", "--repo", shop.root, "--port", "0"]
    with subprocess.Popen(
        command, env=environment(BROWSER=browser), stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            wait_until((tmp_path / "url").exists)
            url = (tmp_path / "url").read_text()
            assert process.stderr.readline().endswith(f"the dashboard is at {url}")
            assert "<title>m1nd" in httpx.get(url.strip(), trust_env=False, timeout=PATIENCE).text
            assert m1nd("dashboard", "--repo", shop.root, "--no-open").out == url
        finally:
            process.terminate()
    assert process.returncode == 0
