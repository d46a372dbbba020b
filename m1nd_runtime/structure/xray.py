"""`xray_gate` and `xray_orient`: checking one file, or the whole project, against the manifest."""

import posixpath
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from m1nd_runtime.graph.cycles import Cycle, describe_cycles
from m1nd_runtime.graph.references import Ambiguous, find_one, nodes_called
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Snapshot, node_id_of
from m1nd_runtime.languages.catalog import code_title, extension_of, languages
from m1nd_runtime.reply.budget import Cut, Window, page_of, some
from m1nd_runtime.structure.dependencies import dependencies, first_of_each_pair
from m1nd_runtime.structure.manifest import MANIFEST_NAME, Manifest, enclosing
from m1nd_runtime.structure.modules import natural_modules
from m1nd_runtime.structure.unknown_modules import modules_holding, require_known_modules
from m1nd_runtime.structure.violations import Violation, bound_by_rules, violation_of, violations_among
from m1nd_runtime.wire import INLINE, clip

_MOST_LISTED = 20
_LIST_CHARS = 6_000
_MATRIX_CHARS = 4_000
_NO_MANIFEST = f"There is no {MANIFEST_NAME}, so there are no rules. `m1nd xray draft` proposes some."


@dataclass(frozen=True)
class GateResult:
    verdict: str
    reasons: list[str]
    node: str
    node_module: str
    existing_violations: list[Violation]
    planned_violations: list[Violation]
    manifest_source: str
    verb: str = "xray_gate"


@dataclass(frozen=True)
class Traffic:
    from_module: str
    to_module: str
    count: int
    """The number of pairs of files."""


@dataclass(frozen=True)
class Conformance:
    verdict: str
    reasons: list[str]
    erosion_candidates: list[Violation]
    total_violations: int
    existence: dict[str, bool]
    import_cycles: list[Cycle]
    total_import_cycles: int
    dependency_matrix: list[Traffic]
    """The pairs of modules with the most dependencies come first."""
    total_module_pairs: int
    manifest_source: str
    ratified: bool
    cut: Cut = field(metadata=INLINE)
    verb: str = "xray_orient"


def gate(
    snapshot: Snapshot, manifest: Manifest, reference: str, planned: Sequence[str]
) -> GateResult | Ambiguous:
    path = snapshot.workspace.relative(reference)
    node_id, reasons, modules = node_id_of(path), [], modules_holding(snapshot.files_by_path)
    is_path = "/" in path or (code_title(extension_of(path)) and not nodes_called(snapshot, reference))
    if path not in snapshot.files_by_path:
        if path in modules or (is_path and ":" not in path):
            # The gate is asked before an edit, which may be the one that makes the file.
            reasons += (
                []
                if path in modules
                else [f"{clip(path, 200)} is not in the graph; it is judged by its path."]
            )
        else:
            node = find_one(snapshot, reference, "node")
            if isinstance(node, Ambiguous):
                return node
            path, node_id = node.path, node.node_id
    require_known_modules(snapshot, manifest, new_file=path, planned_imports=planned)
    held = [file for file in snapshot.files.values() if path in enclosing(file.path)]
    bound = bound_by_rules(snapshot, manifest, held)
    existing = violations_among(manifest, dependencies(snapshot, bound))
    targets = {name: _planned_target(name, path, modules | manifest.modules) for name in planned}
    is_exempt = bool(held) and not bound and all(file.role == Role.TEST for file in held)
    judged = (violation_of(manifest, path, None, each, "planned") for each in filter(None, targets.values()))
    wanted = [] if is_exempt else list(filter(None, judged))
    if is_exempt and manifest.modules:
        reasons.append("It is a test, which may use any module.")
    if unknown := [clip(name, 80) for name, target in targets.items() if target is None]:
        reasons.append(f"No module of this project or its rules, so not judged: {', '.join(unknown[:10])}.")
    return GateResult(
        verdict=_verdict(manifest, bool(existing or wanted)),
        reasons=[*_summary(manifest, [*wanted, *existing]), *reasons, *_idle_rules(manifest, modules)],
        node=node_id,
        node_module=manifest.module_of(path),
        existing_violations=some(existing, _LIST_CHARS, _MOST_LISTED),
        planned_violations=some(wanted, _LIST_CHARS, _MOST_LISTED),
        manifest_source=manifest.source,
    )


def orient(
    snapshot: Snapshot, manifest: Manifest, in_scope: Callable[[str], bool], window: Window
) -> Conformance:
    require_known_modules(snapshot, manifest)
    files = bound_by_rules(
        snapshot, manifest, (file for file in snapshot.files.values() if in_scope(file.path))
    )
    found = first_of_each_pair(dependencies(snapshot, files))
    violations = violations_among(manifest, found)
    module_of: Callable[[str], str] = manifest.module_of
    if not manifest.modules:
        module_of = natural_modules([file.path for file in files if file.role == Role.SOURCE])
    traffic = Counter((module_of(each.path), module_of(each.target.path)) for each in found)
    matrix = [Traffic(*pair, count) for pair, count in traffic.items() if pair[0] != pair[1]]
    matrix.sort(key=lambda each: (-each.count, each.from_module, each.to_module))
    node_ids = [node.node_id for node in snapshot.all_nodes()] if manifest.require_exists else []
    existence = {text: any(text in node_id for node_id in node_ids) for text in manifest.require_exists}
    absent = [clip(text, 80) for text, exists in existence.items() if not exists]
    cycles, total_cycles = describe_cycles(snapshot, in_scope)
    reasons = _summary(manifest, violations) + _idle_rules(manifest, modules_holding(snapshot.files_by_path))
    if absent:
        reasons.insert(0, f"Required, but in no node id: {', '.join(absent[:10])}.")
    if unparsed := _unparsed(snapshot, manifest):
        reasons.append(f"m1nd reads no imports from {unparsed} source files that the rules cover.")
    rows, cut = page_of(violations, window)
    return Conformance(
        verdict=_verdict(manifest, bool(violations or absent)),
        reasons=reasons,
        erosion_candidates=rows,
        total_violations=len(violations),
        existence=dict(sorted(existence.items(), key=lambda item: item[1])[:_MOST_LISTED]),
        import_cycles=cycles,
        total_import_cycles=total_cycles,
        dependency_matrix=some(matrix, _MATRIX_CHARS),
        total_module_pairs=len(matrix),
        manifest_source=manifest.source,
        ratified=manifest.ratified,
        cut=cut,
    )


def _verdict(manifest: Manifest, is_broken: bool) -> str:
    return "clear" if not is_broken else "blocked" if manifest.ratified else "caution"


def _summary(manifest: Manifest, violations: list[Violation]) -> list[str]:
    if manifest.source == "none":
        return [_NO_MANIFEST]
    if not violations:
        return [
            "No dependency breaks a rule."
            if manifest.modules
            else "The manifest has no rule on dependencies."
        ]
    counts = Counter((each.from_module, each.to_module, each.rule) for each in violations)
    reasons = [
        f"{user} may not use {used} ({rule}); violations: {count}."
        for (user, used, rule), count in counts.most_common(5)
    ]
    return reasons + ([] if manifest.ratified else ["The manifest is not ratified, so it only warns."])


def _idle_rules(manifest: Manifest, present: frozenset[str]) -> list[str]:
    idle = [clip(name, 80) for name in sorted(manifest.modules - present - {*manifest.libraries})]
    return [f"In the manifest but matching no file: {', '.join(idle[:10])}."] if idle else []


def _unparsed(snapshot: Snapshot, manifest: Manifest) -> int:
    return sum(
        file.role == Role.SOURCE
        and file.language not in languages()
        and bool(manifest.modules & {*enclosing(file.path)})
        for file in snapshot.files.values()
    )


def _planned_target(name: str, importer: str, modules: frozenset[str]) -> str | None:
    """The path that a planned import means, whether it is spelt as a path, with dots, or relatively."""
    name = name.strip().removeprefix("file::").partition("::fn::")[0].replace("\\", "/").rstrip("/")
    folder = importer.rpartition("/")[0]
    if name.startswith(("./", "../")):
        name = posixpath.normpath(posixpath.join(folder, name))
    elif name.startswith(".") and name not in modules:
        rest = name.lstrip(".")
        name = posixpath.normpath(
            posixpath.join(folder, *[".."] * (len(name) - len(rest) - 1), *rest.split("."))
        )
    spellings = [name, name.replace("::", "/").replace(".", "/").removeprefix("crate/").removeprefix("@/")]
    # The longest start that is a module, at the root or else below a source folder such as src/.
    for start in sorted({each for spelt in spellings for each in enclosing(spelt)}, key=len, reverse=True):
        if start in modules:
            return start
        below = [each for each in modules if each.endswith(f"/{start}")]
        if len(below) == 1 or (below and "/" in start):
            return min(below, key=lambda each: (len(each), each))
    return None
