"""Files that could not be understood, where that may bear on an answer."""

from collections.abc import Collection

from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.languages.catalog import languages, manifests
from m1nd_runtime.wire import clip

_MOST = 5


def broken_manifests(sources: Sources, paths: Collection[str]) -> list[str]:
    """Return the broken manifests of these files' languages. Any of them may hide an import."""
    files = sources.snapshot.files_by_path
    spoken = {languages().get(files[path].language or "") for path in paths if path in files}
    read = {manifest for language in spoken if language for manifest in language.manifests}
    return [
        path
        for path in sources.problems
        if path in files and manifests().get(files[path].language or "") in read
    ]


def problems_in(sources: Sources, paths: Collection[str]) -> list[str] | None:
    """Describe what is wrong with these files, and with the manifests that decide their imports."""
    faulty = [*broken_manifests(sources, paths), *(path for path in sources.problems if path in paths)]
    named = [clip(f"{path}: {sources.problems[path]}", 300) for path in dict.fromkeys(faulty)]
    more = [f"and {len(named) - _MOST} more, which `ingest` lists"] if len(named) > _MOST else []
    return [*named[:_MOST], *more] or None
