"""Tools that look beyond one repository."""

from typing import TYPE_CHECKING, Annotated, Literal, TypedDict

from m1nd_runtime.tools.common import MaxChars, Offset, Scope, TopK
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.federation.federate import Discovery, References
    from m1nd_runtime.federation.summary import FederationSummary
    from m1nd_runtime.runtime.call import Call

WithEdges = Annotated[bool, About("Resolve and count the uses between the repositories.")]


class Repository(TypedDict):
    name: str
    path: str


@tool(
    tier=Tier.FULL,
    example={"repos": [{"name": "shop", "path": "."}]},
    writes=True,
    reads_when={"repos": ((),)},
)
def federate(
    call: "Call",
    repos: Annotated[
        tuple[Repository, ...],
        About("The members. Omit it to list them. Name only this one to end it."),
    ] = (),
    detect_cross_repo_edges: WithEdges = True,
    incremental: Annotated[bool, About("Add to the present members instead of replacing them.")] = False,
    relation: Annotated[
        Literal["imports", "calls", "references", "inherits", "implements", "overrides", "all"],
        About("The kind of edges to list."),
    ] = "imports",
    top_k: Annotated[int, About("Most edges to list.", 1, 10_000)] = 5,
    offset: Offset = 0,
    max_output_chars: MaxChars = None,
) -> "FederationSummary":
    """Join other repositories to this one, so that `impact` follows imports between them. It is remembered,
    and each member stays fresh in its own index. Pass a member's name as `root` to ask any tool about it."""
    from m1nd_runtime.federation import federate as engine
    from m1nd_runtime.reply.budget import Window

    return engine.federate(
        call,
        [(each["name"], each["path"]) for each in repos],
        Window(top_k, offset, max_chars=max_output_chars),
        relation,
        keep_others=incremental,
        with_edges=detect_cross_repo_edges,
    )


@tool(tier=Tier.FULL, example={"execute": False}, writes=True, reads_when={"execute": (False,)})
def federate_auto(
    call: "Call",
    scope: Scope = None,
    current_repo_name: Annotated[str | None, About("This repository's name among the members.")] = None,
    max_repos: Annotated[int, About("Most repositories to take.", 1, 31)] = 8,
    detect_cross_repo_edges: WithEdges = True,
    execute: Annotated[bool, About("Federate what is found, instead of only listing it.")] = False,
) -> "Discovery":
    """Find related repositories: the folders beside this one whose manifests tie them to it, and the
    projects that its files point into. Until they are federated, only their manifests are read."""
    from m1nd_runtime.federation import federate as engine

    return engine.federate_auto(
        call, scope, current_repo_name, max_repos, execute=execute, with_edges=detect_cross_repo_edges
    )


@tool(tier=Tier.FULL, example={"scope": "docs"}, rows="references")
def external_references(
    call: "Call", scope: Scope = None, top_k: TopK = 50, offset: Offset = 0
) -> "References":
    """The mentions of paths outside the workspace, those that exist first."""
    from m1nd_runtime.federation import federate as engine
    from m1nd_runtime.reply.budget import Window

    return engine.external_references(call, scope, Window(top_k, offset))
