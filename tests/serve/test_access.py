"""Who gets into an owner: real owners on loopback, and processes of another user."""

import json
import os
import socket
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from m1nd_runtime.serve.instances import live_instances
from m1nd_runtime.serve.socket_users import is_own_client
from tests.serving import M1ND_MCP, PATIENCE, Owner, ToolError, environment, stdio, wait_until
from tests.support import need, run_m1nd

OTHER_UID = 54321
# The interpreter may lie where that user cannot read, so it starts first and changes its user afterwards.
AS_OTHER_USER = f"""
import encodings.idna, http.client, json, os, socket, sys
os.setgid({OTHER_UID}); os.setuid({OTHER_UID})
host, port = sys.argv[1], int(sys.argv[2])
"""
CLIENT = """
for method, path, body, headers in json.load(sys.stdin):
    connection = http.client.HTTPConnection(host, port)
    connection.request(method, path, body, headers)
    print(connection.getresponse().status)
"""
SERVER = """
listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
print(flush=True)
while True:
    with listener.accept()[0] as connection:
        print(connection.recv(65536), flush=True)
        connection.sendall(b"HTTP/1.1 401 No\\r\\nContent-Length: 0\\r\\n\\r\\n")
"""
LOOPBACKS = pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can start a process of another user")


@pytest.fixture
def untelling_system(tmp_path, monkeypatch):
    """As on macOS and Windows, the processes that a test starts cannot ask who holds a socket."""
    (folder := tmp_path / "site").mkdir()
    (folder / "sitecustomize.py").write_text("import socket\ndel socket.AF_NETLINK\n")
    monkeypatch.setenv("PYTHONPATH", str(folder))


def statuses_for_other_user(host, owner, requests):
    command = [sys.executable, "-c", AS_OTHER_USER + CLIENT, host, owner.port]
    return list(map(int, subprocess.check_output(command, input=json.dumps(requests), text=True).split()))


@contextmanager
def other_user_s_server(host, port):
    """Yields a list that holds, after the block, whatever was sent to it."""
    command = [sys.executable, "-c", AS_OTHER_USER + SERVER, host, port]
    received = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "\n"
            yield received
        finally:
            process.kill()
            received += process.stdout


def get(owner, path, **headers):
    return httpx.get(owner.url + path, headers=headers, trust_env=False, timeout=PATIENCE)


def key_file(owner):
    return Path(owner.announcement.partition("its key is in ")[2].partition(";")[0])


def key_of(owner):
    return key_file(owner).read_text().strip()


def process_id(agent):
    return agent.call("health")["binding_fingerprint"]["process_id"]


@as_root
@LOOPBACKS
def test_another_user_gets_401_everywhere_and_the_owner_s_own_needs_no_key(shop, host):
    with Owner(shop.root, "--bind", host) as owner:
        rest = [f"/api/v1{path}" for path in get(owner, "/api/v1/openapi.json").json()["paths"]]
        paths = (
            "/mcp /api/tools /api/events /api/health /api/instances /api/instance/self /api/dashboard/pins"
        )
        paths += " /api/dashboard/tools/recall /api/v1/openapi.json /no/such/route"
        write = json.dumps({"file_path": "new.py", "new_content": "x = 1\n"})
        requests = [
            *(
                (method, path, "", {})
                for path in (*paths.split(), *rest)
                for method in ("GET", "POST", "DELETE")
            ),
            ("POST", "/api/tools/apply", write, {}),
            ("POST", "/api/tools/apply", write, {"Authorization": "Bearer "}),
            ("POST", "/api/tools/apply", write, {"X-API-Key": key_of(owner)[:-1]}),
        ]
        assert statuses_for_other_user(host, owner, requests) == [401] * len(requests)
        assert not (shop.root / "new.py").exists()
        shared = [("GET", "/api/health", "", {"X-API-Key": key_of(owner)})]
        assert statuses_for_other_user(host, owner, shared) == [200]
        assert httpx.post(
            f"{owner.url}/api/tools/apply", content=write, trust_env=False, timeout=PATIENCE
        ).is_success
        assert (shop.root / "new.py").exists()
        assert owner.log == []


def test_a_client_with_an_ipv6_socket_for_an_ipv4_address_is_known(shop):
    """Java's clients connect so."""
    with Owner(shop.root) as owner, socket.create_connection(("::ffff:127.0.0.1", int(owner.port))) as line:
        line.sendall(b"GET /api/health HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert line.recv(12) == b"HTTP/1.1 200"


@LOOPBACKS
def test_a_connection_that_was_closed_is_nobody_s(host):
    """The kernel reports such a socket as root's, and for none at all it reports the port's listener."""
    with socket.create_server(
        (host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET
    ) as listener:
        server = listener.getsockname()[:2]
        with socket.create_connection(server) as line:
            client = line.getsockname()[:2]
            assert is_own_client(client, server)
        assert not is_own_client(client, server)
        assert not is_own_client(server, (host, 9))


def test_elsewhere_the_user_s_own_programs_find_the_key(shop, tmp_path, untelling_system):
    with Owner(shop.root, "--event-log", tmp_path / "events") as owner:
        key, file = key_of(owner), key_file(owner)
        assert {stat.S_IMODE(each.stat().st_mode) for each in file.parent.iterdir()} == {0o600}
        assert get(owner, "/api/health").status_code == 401
        shown = [
            get(owner, path, Authorization=f"Bearer {key}") for path in ("/", "/api/health", "/api/instances")
        ]
        assert all(each.is_success for each in shown)
        for address in ("auto", owner.url, f"localhost:{owner.port}"):
            with stdio(shop.root, "--attach", address) as agent:
                assert process_id(agent) == owner.process.pid
        asked = run_m1nd("agent", "first-minute", "--shared-runtime", "--json", "--repo", shop.root)
        assert asked.returncode == 0, asked.stderr
        seen = [owner.announcement, *owner.log, asked.stdout, (tmp_path / "events").read_text()]
        seen += [Path(f"/proc/{owner.process.pid}/{name}").read_text() for name in ("cmdline", "environ")]
        assert key not in "".join([*seen, *(each.text for each in shown)])
        with stdio(shop.root, "--attach", owner.url) as agent:
            assert process_id(agent) == owner.process.pid
            owner.process.terminate()
            assert (owner.process.wait(20), file.exists(), file.with_suffix(".html").exists()) == (
                0,
                False,
                False,
            )
            with Owner(shop.root, "--port", owner.port) as second:
                assert process_id(agent) == second.process.pid
                assert get(second, "/api/health", Authorization=f"Bearer {key}").status_code == 401


def test_an_owner_that_cannot_store_its_key_serves_only_if_it_needs_none(shop, tmp_path, request):
    (tmp_path / "file").touch()
    flags = ["--registry-dir", str(tmp_path / "file/registry")]
    with Owner(shop.root, *flags) as owner:
        assert get(owner, "/api/health").is_success
    request.getfixturevalue("untelling_system")
    command = [M1ND_MCP, "--serve", "--port", "0", *flags]
    done = subprocess.run(
        command, cwd=shop.root, env=environment(), capture_output=True, text=True, timeout=PATIENCE
    )
    assert (done.returncode, "cannot keep its state" in done.stderr) == (1, True)


def test_elsewhere_the_dashboard_opens_without_asking_for_the_key(
    shop, tmp_path, monkeypatch, untelling_system
):
    (opener := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/opened\n')
    opener.chmod(0o700)
    (opened := tmp_path / "opened").touch()
    monkeypatch.setenv("BROWSER", str(opener))
    with Owner(shop.root, "--open") as owner, sync_playwright() as playwright:
        printed = run_m1nd("dashboard", "--repo", shop.root).stdout.strip()
        wait_until(lambda: opened.read_text().split() == [printed, printed])
        assert key_of(owner) not in printed
        browser = playwright.chromium.launch(
            executable_path=need("chromium"), args=["--disable-background-networking"]
        )
        page, stranger = browser.new_page(), browser.new_page()
        page.goto(printed, wait_until="commit")
        for _ in range(2):
            expect(page.get_by_role("treeitem").first).to_be_visible(timeout=PATIENCE * 500)
            expect(page.get_by_text("Live", exact=True)).to_be_visible(timeout=PATIENCE * 500)
            assert page.url == f"{owner.url}/"
            page.reload()
        stranger.goto(owner.url)
        stranger.get_by_label("API key").fill(key_of(owner))
        assert stranger.get_by_role("treeitem").count() == 0
        stranger.keyboard.press("Enter")
        expect(stranger.get_by_role("treeitem").first).to_be_visible(timeout=PATIENCE * 500)
        browser.close()


@as_root
@pytest.mark.parametrize("chosen", [{}, {"M1ND_API_KEY": "sesame"}], ids=["generated", "chosen"])
def test_a_bridge_sends_nothing_to_another_user_who_took_the_port(shop, chosen):
    with (
        Owner(shop.root, env=chosen) as owner,
        stdio(shop.root, "--attach", owner.url, env=chosen) as fixed,
        stdio(shop.root, "--attach", "auto", env=chosen) as roaming,
    ):
        assert process_id(fixed) == process_id(roaming) == owner.process.pid
        owner.__exit__()
        with other_user_s_server("127.0.0.1", owner.port) as received, Owner(shop.root, env=chosen) as second:
            with pytest.raises(ToolError, match="another user's"):
                fixed.call("remember", text="Totals are rounded once.")
            assert process_id(roaming) == second.process.pid
    assert received == []


@as_root
def test_elsewhere_the_key_goes_only_to_the_owner_that_made_it(shop, untelling_system):
    with Owner(shop.root) as owner, stdio(shop.root, "--attach", f"localhost:{owner.port}") as agent:
        key = key_of(owner)
        with other_user_s_server("::1", owner.port) as beside:
            assert process_id(agent) == owner.process.pid
        owner.__exit__()
        with other_user_s_server("127.0.0.1", owner.port) as after, pytest.raises(ToolError, match="401"):
            process_id(agent)
    assert (beside, len(after), key in after[0], key_file(owner).exists()) == ([], 1, False, False)


@as_root
def test_another_user_s_record_in_a_shared_registry_is_not_followed(shop, tmp_path):
    with Owner(shop.root, "--registry-dir", tmp_path / "shared"):
        assert len(live_instances(str(tmp_path / "shared"))) == 1
        (record,) = (tmp_path / "shared").glob("*.json")
        os.chown(record, OTHER_UID, OTHER_UID)
        assert live_instances(str(tmp_path / "shared")) == []
