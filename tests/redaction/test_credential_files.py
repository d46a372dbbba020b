import json
import sqlite3
from contextlib import closing

import pytest

from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.redaction import MASK
from m1nd_runtime.workspace.text import mask_credentials
from tests.benchmarks.masking import is_left, made_up
from tests.redaction.scanning import holders

KEY = "-----BEGIN " + "PRIVATE KEY-----⏎«b64»⏎«b64»⏎«b10»==⏎-----END PRIVATE KEY-----⏎"
SPELT_KEY = KEY.replace("⏎", "\\n")
# Each file, and a name in it that must stay.
FILES = {
    ".env": ("DATABASE_URL=postgres://ann:«=tulipbulb»@db/shop⏎export PLAIN='«=quince jam»' # why⏎", "PLAIN"),
    ".env.local": ('# OLD=«=mulberry»⏎LONG="«=rhubarb»⏎«=damson»"⏎WRAPPED=«b20»⏎«b22»==⏎', "WRAPPED"),
    ".env.production.bak": ('SMTP = «=kumquat» #«=lychees»⏎QUOTE="«=bergamot»⏎NEXT=«=tamarind»', "NEXT"),
    "deploy/Prod.env": ("REGION: «=gooseberry»⏎", "REGION"),
    ".envrc": ("use flake⏎export SEED=«=persimmon»⏎", "use flake"),
    ".env.example": (
        "PORT=3000⏎API_KEY=your-key-here⏎STRIPE_KEY=sk_live_«a24»⏎",
        "3000\nAPI_KEY=your-key-here",
    ),
    ".npmrc": (
        "registry=https://npm.test⏎//npm.test/:_authToken=«=nectarine»⏎_auth=«b20»⏎",
        "https://npm.test",
    ),
    ".pypirc": ("[one]⏎username = ann⏎password = «=plantain»⏎[two]⏎password: «=cranberry»⏎", "ann"),
    ".netrc": (
        "machine a.test login ann password «=tangerine»⏎machine b.test⏎ password «=physalis»⏎",
        "b.test",
    ),
    ".pgpass": ("db:5432:shop:ann:«=elder:berry»⏎", "shop:ann"),
    ".git-credentials": ("https://ann:«=guavatree»@git.test⏎", "git.test"),
    ".aws/credentials": ("[default]⏎aws_access_key_id = «c20»⏎aws_secret_access_key = «b40»⏎", "[default]"),
    ".docker/config.json": ('{"auths": {"hub.test": {"auth": "«b20»"}}}', "hub.test"),
    "gcp/any.json": (f'{{⏎"private_key_id": "«h40»",⏎"private_key": "{SPELT_KEY}"⏎}}⏎', "private_key"),
    "config/secrets.yml": (
        "prod:⏎  mail: «=apricots»⏎  pem: |⏎    «=one: papaya»⏎  all:⏎    - «=loquats»⏎",
        "mail",
    ),
    "config/master.key": ("«h32»⏎", ""),
    "k8s/db.yaml": ("kind: Secret⏎stringData:⏎  dsn: «=cherries»⏎metadata:⏎  name: shop⏎", "name: shop"),
    "prod.tfvars": ('region = "north"⏎db_password = "«=currants»"⏎', '"north"'),
    "deploy_key": (KEY, "BEGIN PRIVATE KEY"),
    "signing.py": (f'KEY = """{KEY}"""⏎⏎⏎def sign():⏎    return KEY⏎', "def sign():"),
}


@pytest.mark.parametrize("path", FILES)
def test_values_are_masked_and_names_and_lines_stay(path):
    template, name = FILES[path]
    text, values = made_up(template)
    shown = mask_credentials(path, text)
    assert [each for each in values if is_left(each, shown)] == []
    assert name in shown
    assert shown.count("\n") == text.count("\n")
    assert mask_credentials(path, shown) == shown


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("secrets.py", "LENGTH = 32\n"),
        ("src/.env.d.ts", "PORT: string\n"),
        ("locales/credentials.json", '{"title": "Sign in"}'),
        (".github/workflows/secrets.yml", "on: push\n"),
        (
            "pem.py",
            'A = "-----BEGIN PRIVATE KEY-----"\nbody = encodebytes_wrapped(x)\nB = "-----END KEY-----"\n',
        ),
        (".env", "# Note: copy this\nEMPTY=\nSAME=${OTHER}\n"),
    ],
)
def test_what_is_no_credential_is_shown(path, text):
    assert mask_credentials(path, text) == text


@pytest.fixture
def values(shop):
    made = {path: made_up(template) for path, (template, _) in FILES.items()}
    shop.write({path: text for path, (text, _) in made.items()}).commit()
    return [value for _, own in made.values() for value in own]


def test_no_answer_and_no_cache_holds_a_value(shop, values, tmp_path):
    shop.call("daemon_start")
    replies = [
        shop.call("seek", query="database url"),
        shop.call("north", task="change DATABASE_URL and the private key"),
        shop.call("search", query=".", mode="regex", top_k=200, scope=".env"),
        shop.call("search", query="password"),
        shop.call("impact", node_id="sign"),
        shop.call("daemon_tick"),
        shop.call("persist", action="checkpoint"),
        *(shop.call("surgical_context_v2", file_path=path) for path in FILES),
    ]
    assert f"DATABASE_URL={MASK}" in json.dumps(replies[0])
    assert [each for each in values if is_left(each, json.dumps(replies))] == []
    assert holders(tmp_path / "state", values) == []


@pytest.mark.parametrize(
    ("query", "mode"), [("tulipbulb", "literal"), ("ann:t", "literal"), ("URL=p", "regex")]
)
def test_search_does_not_confirm_a_guess(shop, values, query, mode):
    assert shop.call("search", query=query, mode=mode)["results"] == []


def test_a_copy_under_a_plain_name_lends_the_index_nothing(repo):
    def is_indexed():
        return repo.read(lambda snapshot: bool(snapshot.postings("tulipbulb").text))

    repo.write({"notes": "WORD=tulipbulb\n"})
    assert is_indexed()
    (repo.root / "notes").rename(repo.root / ".env")
    assert not is_indexed()
    assert repo.export() == repo.cold_export()


def test_caches_from_before_masking_are_erased(shop, repo, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("m1nd_runtime.index.examine.mask_credentials", lambda path, text: text)
        for module in ("storage.extraction_cache", "storage.database", "index"):
            earlier.setattr(f"m1nd_runtime.index.{module}.code_fingerprint", lambda: "f" * 16)
        repo.write({".env": "WORD=tulipbulb\n"}).paths()
    assert holders(tmp_path / "state", ["tulipbulb"])
    shop.paths()
    assert holders(tmp_path / "state", ["tulipbulb"]) == []
    for file in (tmp_path / "state").rglob("extractions.db"):
        with closing(sqlite3.connect(file)) as db:
            assert db.execute("SELECT key FROM extractions WHERE key LIKE 'f%'").fetchall() == []


@pytest.mark.parametrize("path", FILES)
def test_writing_back_what_was_shown_keeps_every_value(shop, values, path):
    before = (shop.root / path).read_text()
    shop.call("apply", file_path=path, new_content="\n" + mask_credentials(path, before))
    assert (shop.root / path).read_text() == "\n" + before


SECTIONS = "[one]\npassword = plantain\n\n[two]\npassword = cranberry\n"


@pytest.mark.parametrize(
    ("new", "written"),
    [
        (f"[two]\npassword = {MASK}\n", "[two]\npassword = cranberry\n"),
        (
            f"[two]\nuser = ann\npassword = {MASK}\n[one]\n# password = {MASK}\n",
            "[two]\nuser = ann\npassword = cranberry\n[one]\n# password = plantain\n",
        ),
        (
            f"[one]\npassword = new\n[two]\npassword = {MASK}\n",
            "[one]\npassword = new\n[two]\npassword = cranberry\n",
        ),
    ],
)
def test_a_value_follows_its_section(repo, new, written):
    repo.write({".pypirc": SECTIONS.replace("\n", "\r\n")}).call(
        "apply", file_path=".pypirc", new_content=new
    )
    assert (repo.root / ".pypirc").read_bytes() == written.replace("\n", "\r\n").encode()


@pytest.mark.parametrize(
    ("path", "new"),
    [
        (".pypirc", f"[three]\npassword = {MASK}\n"),
        (".pypirc", f"[one]\ntoken = {MASK}\n"),
        (".env", f"PASSWORD={MASK}\n"),
    ],
)
def test_a_mask_that_stands_for_no_known_value_is_refused(repo, path, new):
    repo.write({".pypirc": SECTIONS})
    with pytest.raises(InvalidInput, match="cannot tell which value"):
        repo.call("apply", file_path=path, new_content=new)
    assert [(each.name, each.read_text()) for each in repo.root.iterdir()] == [(".pypirc", SECTIONS)]


def test_editing_a_symbol_keeps_the_key_beside_it(shop, values):
    before = (shop.root / "signing.py").read_text()
    shop.call("apply", file_path="signing.py", symbol="sign", new_content="def sign():\n    return 1")
    assert (shop.root / "signing.py").read_text() == before.replace("return KEY", "return 1")


def test_a_preview_shows_that_a_value_changes_and_keeps_neither(repo, tmp_path):
    repo.write({".env": "A=plantain\nB=cranberry\n"})
    preview = repo.call("edit_preview", file_path=".env", new_content=f"A={MASK}\nB=mulberry\n")
    assert preview["diff"].endswith(f" A={MASK}\n-B={MASK}\n+B={MASK}")
    assert holders(tmp_path / "state", ["plantain", "mulberry", preview["preview_id"][8:]]) == []
    with pytest.raises(NotFound):
        repo.call("edit_commit", preview_id="preview_" + "0" * 32, confirm=True)
    repo.call("edit_commit", preview_id=preview["preview_id"], confirm=True)
    assert (repo.root / ".env").read_text() == "A=plantain\nB=mulberry\n"
