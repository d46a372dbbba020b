"""Telling a credential file by its path or its content. Every file that is read passes here."""

import re

from m1nd_runtime.redaction.configuration import configured_secrets, is_configuration

_CLUES = re.compile(
    r"env|rc$|secret|cred|key|pass|token|auth|id_|\.tf|\.ppk|cnf$|cfg$|conf|boto|vars|account|adminsdk|settings"
    r"|\.properties|\.yarnrc|hosts\.yml|\.pg_service"
)
_DATA = r"(?:json|ya?ml|toml|ini|properties|conf|cfg|tfvars|txt)"
_TEMPLATE = r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults?|schema|j2)(?:$|[._-])"
_SOURCE = r"\.(?:[cm]?[jt]sx?|py|pyi|rb|go|rs|php|java|kt|cs|md|mdx|rst|html|c|h|cpp|swift|lua|exs?)$"
_NOT_FOR_SECRETS = r"(?:^|/)(?:\.github|locales?|i18n|lang|translations|tasks|templates)/"

# The first that matches the end of the path decides. `files.py` has a reader for each kind.
_KINDS = (
    ("script", r"\.envrc(?:\.[\w.-]+)?|\.?(?:env|secrets?|credentials)\.(?:sh|bash|zsh|fish|ps1|bat)"),
    (
        "values",
        r"\.env(?:[._-][^/]*)?|[^/]+\.env(?:\.[\w.-]+)?|\.flaskenv|\.dev\.vars(?:\.\w+)?"
        r"|env\.(?:list|local|prod(?:uction)?|dev(?:elopment)?|stag(?:e|ing)|test|ci|secrets?)",
    ),
    ("netrc", r"[._]?netrc|\.authinfo"),
    ("pgpass", r"\.?pgpass(?:\.conf)?"),
    ("urls", r"\.git-credentials|git/credentials"),
    ("users", r"\.?htpasswd|\.htdigest|\.passwd-s3fs"),
    ("table", r"(?:[^/]*[._-])?(?:credentials|accesskeys)\.csv"),
    ("xml", r"nuget\.config|settings(?:-security)?\.xml"),
    (
        "settings",
        r"\.npmrc|\.yarnrc(?:\.yml)?|\.pypirc|\.?my\.cnf|\.s3cfg|\.boto|\.dockercfg|\.docker/config\.json"
        r"|\.dockerconfigjson|\.aws/config|\.kube/config|(?:[^/]*\.)?kubeconfig(?:\.ya?ml)?"
        r"|[^/]*\.tfvars(?:\.json)?|[^/]*\.tfstate(?:\.backup)?|\.terraformrc|credentials\.tfrc\.json|rclone\.conf"
        r"|pip\.conf|\.?pg_service\.conf|(?:gradle|local|key|keystore|signing|sentry)\.properties|\.sentryclirc"
        r"|\.databrickscfg|gh/hosts\.yml|\.bundle/config|\.vault\.ya?ml|local\.settings\.json|\.?auth\.json"
        r"|(?:[^/]*(?:service[._-]?account|adminsdk)[^/]*|client_secret[^/]*|(?:access)?tokens?)\.json",
    ),
    (
        "values",
        rf"\.secrets?(?:\.\w+)?|\.?credentials|(?:[^/]*[._-]|\.)?(?:secrets?|credentials)(?:[._-][\w.-]+)?\.{_DATA}"
        r"|\.?secrets/[^/]+\.(?:json|ya?ml|toml|ini|properties)",
    ),
    (
        "secret",
        r"id_(?:rsa|dsa|ecdsa|ed25519)(?:_\w+)?|[^/]+\.(?:key|ppk|secret|token)|\.[\w-]*(?:token|password)"
        r"|\.?vault[._-]?pass(?:word)?(?:\.txt)?|\.?secrets/(?!readme|makefile|build|owners|license)\w[\w-]*(?:\.txt)?",
    ),
)
_KUBERNETES_SECRET = re.compile(r"\nkind: [\"']?Secret\b")
# Such a file may have "secrets" in its name because it is about them.
_OTHER_FORMAT = re.compile(
    r"""(?m)^[ \t]{0,4}["']?(?:apiVersion|openapi|swagger|\$schema|AWSTemplateFormatVersion|jobs)["']?:"""
)


def credential_kind(path: str, text: str) -> str | None:
    """The name of its reader in `files.py`. None for an ordinary file, which may still hold a key."""
    lower = path.lower()
    kind = _kind_of_whole_file(lower, text)
    return kind or ("configuration" if is_configuration(lower) and configured_secrets(text) else None)


def _kind_of_whole_file(lower: str, text: str) -> str | None:
    if lower.endswith((".yml", ".yaml")) and _KUBERNETES_SECRET.search(f"\n{text}"):
        return "kubernetes"
    if lower.endswith(".json") and ('"private_key_id"' in text or '"authorized_user"' in text):
        return "settings"
    if not _CLUES.search(lower) or re.search(_SOURCE, lower):
        return None
    name = lower.rpartition("/")[2]
    # A backup is what its original is, and a template holds a secret only by mistake.
    original = re.sub(r"(?:[._-](?:bak|backup|old|orig|save|example|sample|template|dist)|~)$", "", lower)
    kind = next((kind for kind, ending in _KINDS if re.search(rf"(?:^|/)(?:{ending})$", original)), None)
    is_named_so = kind == "values" and re.search(rf"\.{_DATA}$", original)
    if is_named_so and (name.startswith("requirements") or _OTHER_FORMAT.search(text)):
        return None
    is_data = kind in ("values", "settings") and not name.startswith(".")
    if kind and (
        re.search(_TEMPLATE, name.replace("default_cred", ""))
        or (is_data and re.search(_NOT_FOR_SECRETS, lower))
    ):
        return "template"
    return kind


def may_hold_credentials(path: str, text: str) -> bool:
    return " PRIVATE KEY" in text or credential_kind(path, text) is not None
