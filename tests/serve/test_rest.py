import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from m1nd_runtime.serve.http.rate import RateLimit
from m1nd_runtime.serve.settings import MAX_MESSAGE_BYTES
from tests.postgres import PASSWORD, postgres_server
from tests.serving import PATIENCE, Owner

ROUNDING = {"label": "Rounding", "type": "decision", "content": "Totals are rounded once, after tax."}


def api(owner, **headers):
    return httpx.Client(base_url=f"{owner.url}/api/v1", headers=headers, trust_env=False, timeout=PATIENCE)


def ids(response):
    assert response.status_code == 200, response.text
    return [row["id"] for row in response.json()["results"]]


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def new_store(request):
    """Gives the variables of an owner with an empty store of its own."""
    if request.param == "sqlite":
        return dict
    server = request.getfixturevalue("postgres")
    return lambda: {"M1ND_DATABASE_URL": server.url(server.new_database())}


def test_a_memory_s_whole_life_and_its_move_to_another_project(shop, repo, new_store):
    with Owner(shop.root, env=new_store()) as owner, api(owner) as http:
        assert http.get("/health").json()["memories"] == 0
        made = http.post(
            "/nodes", json=ROUNDING | {"evidence": ["Cart.total"]}, headers={"X-M1nd-Agent": "ada"}
        )
        first = made.json()["id"]
        assert (made.status_code, made.headers["location"]) == (201, f"/api/v1/nodes/{first}")
        assert http.post("/nodes", json=ROUNDING).status_code == 200
        utf16 = json.dumps({"label": "Steuersatz für Bücher", "type": "fact"}, ensure_ascii=False).encode(
            "utf-16"
        )
        second = http.post("/nodes", content=utf16).json()["id"]
        assert ids(http.get("/nodes")) == [second, first]
        assert ids(http.get("/nodes?type=fact&type=advice")) == [second]

        assert http.put(f"/nodes/{first}", json={"status": "supported"}).json()["version"] == 2
        versions = http.get(f"/nodes/{first}/history").json()["versions"]
        assert [(each["version"], each["by"]) for each in versions] == [(2, "default"), (1, "ada")]
        shop.write({"shop/cart.py": "class Cart:\n    def total(self):\n        return 0\n"})
        assert http.get(f"/nodes/{first}").json()["stale"]
        assert ids(http.post("/search/hybrid", json={"query": "rounded totals"}))[0] == first
        assert set(ids(http.get("/snapshot"))) == {first, second}

        edge = {"source_id": first, "target_id": second, "edge_type": "depends_on"}
        http.post("/edges", json=edge)
        assert http.get("/edges?edge_type=depends_on").json()["results"] == [
            edge | {"weight": 1, "origin": "manual"}
        ]
        shape = http.get("/analytics/graph").json()
        assert (shape["nodes"], shape["components"], shape["edges_by_type"]["depends_on"]) == (2, 1, 1)
        export = http.get("/export").content
        http.delete(f"/edges/{first}/depends_on/{second}")
        assert http.get("/edges?edge_type=depends_on").json()["total"] == 0
        assert http.post("/analyze/link-orphans").json()["dry_run"]

        http.delete(f"/nodes/{second}")
        assert (ids(http.get("/nodes")), ids(http.get("/nodes?state=forgotten"))) == ([first], [second])
        http.post(f"/nodes/{second}/restore")
        assert http.get("/health").json()["memories"] == 2

        books = {"X-Mindbank-Namespace": "bücher".encode()}
        third = http.post("/nodes", json={"label": "Shelves", "type": "fact"}, headers=books).json()["id"]
        assert ids(http.get("/nodes", headers=books)) == ids(http.get("/nodes?namespace=bücher")) == [third]
        assert third not in ids(http.get("/nodes?namespace=global", headers=books))

        document = http.get("/openapi.json").json()
        operations = [
            (path, *each) for path, methods in document["paths"].items() for each in methods.items()
        ]
        assert len({each["operationId"] for _, _, each in operations}) == len(operations) > 30
        for path, method, operation in operations:
            declared = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "path"]
            assert declared == re.findall(r"\{(\w+)\}", path)
            if method == "get":
                assert http.get(path.format(node_id=first)).status_code == 200, path
        assert not http.get("/jspace/feedback?enabled=true").json()["enabled"]

    with Owner(repo.root, "--no-gui", env=new_store()) as owner, api(owner) as http:
        assert http.get(f"{owner.url}/").status_code == 404
        assert http.post("/import?dry_run=true", content=export).json()["added"] == 2
        assert http.post("/import?dryrun=true", content=export).json()["field"] == "dryrun"
        assert http.post("/import", content=export[:-40]).status_code == 400
        assert ids(http.get("/nodes")) == []
        assert http.post("/import", content=export).json()["added"] == 2
        assert http.get("/export").content == export
        assert owner.log == []


def test_every_route_that_changes_memory_works_on_either_store(shop, new_store):
    with Owner(shop.root, env=new_store() | {"M1ND_RATE_LIMIT": 0}) as owner, api(owner) as http:
        texts = [
            "The kiln runs at 900 degrees.",
            "The kiln runs at 950 degrees.",
            "窑炉用fan降温",
            "a\0b's 5%",
        ]
        nodes = [
            {"label": f"Kiln {number}", "type": "fact", "content": text} for number, text in enumerate(texts)
        ]
        assert http.post("/nodes/batch", json={"nodes": nodes}).status_code == 200
        stored = ids(http.get("/nodes"))
        assert len(stored) == 4
        assert len(ids(http.post("/search/hybrid", json={"query": "降温"}))) == 1
        bodies = {
            "/ask": {"query": "kiln"},
            "/jspace/feedback": {"enabled": True},
            "/analyze/dependence": {"node_id": stored[0]},
            "/analyze/refine-connectivity": {"node_id": stored[0], "feedback": "missing_context"},
        }
        for path, methods in http.get("/openapi.json").json()["paths"].items():
            if "post" in methods and not path.startswith(("/nodes", "/edges", "/import", "/search")):
                takes = methods["post"]["requestBody"]["content"]["application/json"]["schema"]["properties"]
                reply = http.post(
                    path, json=bodies.get(path, {"dry_run": False} if "dry_run" in takes else {})
                )
                assert reply.status_code == 200, (path, reply.text)
        assert set(ids(http.get("/nodes"))) == set(stored)
        for odd in ("%00", "%25", "o'clock", "%ff"):
            assert http.get(f"/nodes/{odd}").status_code in (400, 404), odd
            for path in (
                f"/nodes?namespace={odd}x",
                f"/nodes?workspace={odd}x",
                f"/snapshot?namespace={odd}x",
            ):
                reply = http.get(path)
                assert reply.status_code == 400 or ids(reply) == [], path
        for query in ("\0", "kiln\0", "\ud800 kiln", "' & | ! :* \\"):
            assert http.post("/search/hybrid", content=json.dumps({"query": query})).status_code in (
                200,
                400,
            ), query
        assert http.get(f"/nodes?offset={10**30}").status_code in (200, 400)
        assert http.post(f"/nodes/{stored[0]}/restore", json={"version": 10**30}).status_code in (400, 404)
        assert owner.log == []


def test_two_owners_share_postgresql_and_outlive_its_crash(shop, repo, postgres):
    team = {"M1ND_DATABASE_URL": postgres.url(postgres.new_database()), "M1ND_TEAM_NAMESPACE": "shop"}
    with (
        Owner(shop.root, env=team) as one,
        Owner(repo.root, env=team) as two,
        api(one) as here,
        api(two) as there,
    ):

        def store(number):
            node = {"label": f"Shelf {number}", "type": "fact", "content": f"It holds item{number}."}
            return (here, there)[number % 2].post("/nodes", json=node).json()["id"]

        with ThreadPoolExecutor(4) as threads:
            stored = set(threads.map(store, range(12)))
        assert len(stored) == 12
        assert set(ids(here.get("/nodes"))) == set(ids(there.get("/nodes"))) == stored
        postgres.stop()
        try:
            for away in (
                here.get("/health"),
                here.get("/nodes"),
                here.get("/export"),
                here.post("/nodes", json=ROUNDING),
            ):
                assert away.status_code == 503, away.text
                assert PASSWORD[-3:] not in away.text
            assert here.get(f"{one.url}/api/health").status_code == 200
        finally:
            postgres.start()
        # The second owner still holds a connection from before the crash.
        assert there.post("/nodes", json=ROUNDING).status_code == 201
        assert here.get("/health").json()["memories"] == 13
        assert one.log == two.log == []


def test_bad_requests_are_told_what_is_wrong(repo):
    settings = {"M1ND_API_KEY": "sesame", "M1ND_RATE_LIMIT": 20}
    with (
        Owner(repo.root, "--read-only", env=settings) as owner,
        api(owner, **{"X-API-Key": "sesame"}) as http,
    ):
        for path in ("/nodes", "/export", "/openapi.json", f"{owner.url}/api/dashboard/pins"):
            assert http.get(path, headers={"X-API-Key": "sesam"}).status_code == 401
            assert http.get(path, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
        for body, field in [
            ({"type": "fact"}, "label"),
            ({"label": "x", "type": "rumour"}, "type"),
            ({"label": "x" * 501, "type": "fact"}, "label"),
            (ROUNDING | {"contnet": "x"}, "contnet"),
            (ROUNDING | {"evidence": [{}]}, "evidence"),
        ]:
            refused = http.post("/nodes", json=body)
            assert (refused.status_code, refused.json()["field"]) == (400, field)
            assert field in refused.json()["error"]
        assert http.get("/nodes?limit=many").json()["field"] == "limit"
        for content in (b'{"label": ', b"[]", b"\xff\xfe\xfd", b"[" * 100_000):
            assert http.post("/nodes", content=content).status_code == 400
        for path in ("/nodes", "/import"):
            assert http.post(path, content=b" " * (MAX_MESSAGE_BYTES + 1)).status_code == 413
            assert "read-only" in http.post(path, json=ROUNDING).json()["error"]
        assert (
            http.get("/nodes/m000000000000").json()["code"]
            == http.get("/nodez").json()["code"]
            == "not_found"
        )
        assert http.patch("/nodes").status_code == 405
        limited = [http.get("/openapi.json") for _ in range(21)][-1]
        assert limited.status_code == 429
        assert 0 < int(limited.headers["retry-after"]) <= 60
        assert owner.log == []


@pytest.mark.parametrize(("per_minute", "waits"), [(2, [0, 0, 40, 1, 0, 9]), (0, [0] * 6)])
def test_the_rate_limit_is_a_sliding_minute_for_each_address(per_minute, waits):
    times = iter([0, 10, 20, 59, 60, 61, 61])
    limit = RateLimit(per_minute, lambda: next(times))
    assert [limit.wait_for("one") for _ in waits] == waits
    assert limit.wait_for("another") == 0
