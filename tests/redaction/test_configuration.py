import pytest

from m1nd_runtime.redaction import MASK, redact
from m1nd_runtime.workspace.text import mask_credentials
from tests.redaction.scanning import holders

SECRET = "Zq6" + "dbYmlPw123x"
FILES = {
    "config/database.yml": "production:\n  adapter: postgresql\n  password: {}\n",
    "application-prod.properties": "server.port=8080\nspring.datasource.password={}\n",
    "appsettings.Development.json": '{"ConnectionStrings": {"Default": "Server=db;Password={}"}}',
    ".mcp.json": '{"mcpServers": {"gh": {"command": "npx", "env": {"GITHUB_TOKEN": "{}"}}}}',
    "deploy/env.production": "API_TOKEN={}\n",
    "compose.override.yml": "services:\n  db:\n    environment:\n      - DB_PASSWORD={}\n",
    "k8s/web.yaml": "# İ\nenv:\n  - name: DB_PASSWORD\n    value: {}\n  - name: PORT\n    value: '80'\n",
    "wp-config.php": "<?php\ndefine('DB_NAME', 'shop');\ndefine('DB_PASSWORD', '{}');\n",
    "alembic.ini": "[alembic]\nsqlalchemy.url = postgresql://ann:{}@db/shop\n",
}


@pytest.mark.parametrize("path", FILES)
def test_only_the_secret_of_a_configuration_file_is_masked(path):
    assert mask_credentials(path, FILES[path].replace("{}", SECRET)) == FILES[path].replace("{}", MASK)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("external-secret.yaml", "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\n"),
        ("docs/secrets-api.yaml", "openapi: 3.0.0\ninfo:\n  title: Secrets API\n"),
        ("requirements-secrets.txt", "hvac==2.1.0\n"),
        ("web/de.json", '{"password": "Passwort", "token": "Ihr Token ist abgelaufen"}'),
        (
            ".github/workflows/ci.yml",
            "env:\n  GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}\n  key: pip-${{ runner.os }}\n",
        ),
        ("config/database.yml", "password: <%= ENV['DB_PASSWORD'] %>\nusername: ann\n"),
    ],
)
def test_a_file_that_only_speaks_of_secrets_is_shown_whole(path, text):
    assert mask_credentials(path, text) == text


def test_it_is_in_no_reply_or_cache_and_survives_an_edit(repo, tmp_path):
    path = "config/database.yml"
    repo.write({path: FILES[path].replace("{}", SECRET)})
    assert MASK in str(repo.call("seek", query="database password"))
    assert not repo.call("search", query=SECRET)["results"]
    edited = FILES[path].replace("postgresql", "mysql2")
    repo.call("apply", file_path=path, new_content=edited.replace("{}", MASK))
    assert (repo.root / path).read_text() == edited.replace("{}", SECRET)
    assert not holders(tmp_path / "state", [SECRET])


@pytest.mark.parametrize("text", ["mysql://root:{}@db/app", "DB_PASSWORD={}"])
@pytest.mark.parametrize("password", ["Kx8mQ2v/" + "Lp9Zr", "prod_db_" + "pass_2024"])
def test_passwords_with_slashes_or_underscores(text, password):
    assert redact(text.format(password)) == text.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "private_key: Ed25519PrivateKey",
        "password: Argon2idHash",
        "signing_key: Secp256k1PrivateKey",
        "token: Base64UrlString",
        "http://localhost:8080/users/ann@example",
    ],
)
def test_type_names_and_paths_are_kept(text):
    assert redact(text) == text
