"""Tools that check the code against its architecture."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

from m1nd_runtime.tools.common import Offset, Scope, TopK
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.graph.references import Ambiguous
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.structure.layers import DraftReply, LayerDetails, Layers
    from m1nd_runtime.structure.xray import Conformance, GateResult

InlineManifest = Annotated[Mapping[str, object] | None, About("Rules to use in place of xray.manifest.json.")]
ManifestPath = Annotated[str | None, About("Another manifest file in the workspace.")]
Ratified = Annotated[bool, About("Treat the inline manifest as ratified.")]
MaxLayers = Annotated[int, About("Most layers; neighbouring ones are merged to fit.", 2, 50)]
ExcludeTests = Annotated[bool, About("Leave out test files.")]

# These replies have further lists beside the one that is paged.
_ROWS_CHARS = 6_000


@tool(tier=Tier.FULL, example={"node": "shop/tax.py", "planned_imports": ["shop.cart"]}, targets=("node",))
def xray_gate(
    call: "Call",
    node: Annotated[str, About("The symbol, file or folder to be edited. The file need not exist yet.")],
    planned_imports: Annotated[tuple[str, ...], About("Modules it is to import, as paths or dotted.")] = (),
    manifest: InlineManifest = None,
    manifest_ratified: Ratified = False,
    manifest_path: ManifestPath = None,
) -> "GateResult | Ambiguous":
    """Before an edit: whether a file's imports, and those you plan, keep the rules in xray.manifest.json.
    The verdict is clear, caution, or blocked if a person has ratified the rules."""
    from m1nd_runtime.structure import xray
    from m1nd_runtime.structure.manifest import load_manifest

    rules = load_manifest(call.workspace, manifest, manifest_path, ratified=manifest_ratified)
    return xray.gate(call.snapshot, rules, node, planned_imports)


@tool(tier=Tier.FULL, example={})
def xray_orient(
    call: "Call",
    scope: Scope = None,
    manifest: InlineManifest = None,
    manifest_ratified: Ratified = False,
    manifest_path: ManifestPath = None,
    top_k: TopK = 50,
    offset: Offset = 0,
) -> "Conformance":
    """The project against its xray.manifest.json: each violation, the import cycles, and which module uses
    which."""
    from m1nd_runtime.graph.scopes import scope_filter
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.structure import xray
    from m1nd_runtime.structure.manifest import load_manifest

    rules = load_manifest(call.workspace, manifest, manifest_path, ratified=manifest_ratified)
    window = Window(top_k, offset, max_chars=_ROWS_CHARS)
    return xray.orient(call.snapshot, rules, scope_filter(call.snapshot, scope), window)


@tool(tier=Tier.FULL, example={})
def xray_draft(call: "Call", scope: Scope = None, max_layers: MaxLayers = 8) -> "DraftReply":
    """Propose an xray.manifest.json from the layers that the imports show, for a person to correct and
    ratify. It writes nothing."""
    from m1nd_runtime.structure.layers import Layering

    return Layering(call.snapshot, scope, max_layers).draft()


@tool(tier=Tier.FULL, rows="layers", example={})
def layers(
    call: "Call",
    scope: Scope = None,
    max_layers: MaxLayers = 8,
    include_violations: Annotated[bool, About("List the dependencies that point up.")] = True,
    exclude_tests: ExcludeTests = True,
    violation_limit: TopK = 100,
    offset: Offset = 0,
) -> "Layers":
    """The project's modules in layers, lowest first, as its imports show them, with the dependencies that
    point up and the import cycles."""
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.structure.layers import Layering

    return Layering(call.snapshot, scope, max_layers, with_tests=not exclude_tests).report(
        Window(violation_limit, offset, max_chars=_ROWS_CHARS), with_violations=include_violations
    )


@tool(tier=Tier.FULL, example={"level": 0})
def layer_inspect(
    call: "Call",
    level: Annotated[int, About("A level from `layers`; 0 is the lowest.", 0)],
    scope: Scope = None,
    max_layers: MaxLayers = 8,
    exclude_tests: ExcludeTests = True,
    include_edges: Annotated[bool, About("List the dependencies into and out of it.")] = True,
    top_k: TopK = 50,
    offset: Offset = 0,
) -> "LayerDetails":
    """One layer of `layers`: its modules, what they use, and what uses them."""
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.structure.layers import Layering

    return Layering(call.snapshot, scope, max_layers, with_tests=not exclude_tests).inspect(
        level, Window(top_k, offset, max_chars=_ROWS_CHARS), with_edges=include_edges
    )
