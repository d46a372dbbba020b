"""The version of the code that makes an index. It is computed, so nobody can forget to raise it."""

import hashlib
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

MASKING_MARK = "m"
"""This begins the version of every index that masks credentials.

It sorts after the older, hexadecimal versions.
"""

_OWN_CODE = ("index", "languages", "redaction", "workspace/text.py", "workspace/skip_rules.py", "limits.py")
_LIBRARIES = (
    ("tree_sitter_language_pack", "tree_sitter_language_pack"),
    ("Stemmer", "[Pp]y[Ss]temmer"),
    ("detect_secrets", "bc_detect_secrets"),
    ("pypdf", "pypdf"),
    ("docx", "python_docx"),
)


@cache
def code_fingerprint() -> str:
    # Python's version decides which names are built in.
    digest = hashlib.sha256(str(sys.version_info[:2]).encode())
    for name in _OWN_CODE:
        place = Path(__file__).parent.parent / name
        for file in sorted(each for each in place.rglob("*.*") if each.suffix != ".pyc") or [place]:
            digest.update(file.read_bytes())
    for module, distribution in _LIBRARIES:
        # The folder's name holds the version; importlib.metadata would take longer than a query.
        spec = find_spec(module)
        for folder in Path(spec.origin).parents[:2] if spec and spec.origin else ():
            for found in sorted(folder.glob(f"{distribution}-*.dist-info")):
                digest.update(found.name.lower().encode())
    return MASKING_MARK + digest.hexdigest()[:16]
