"""Declaring tools, and checking a call against its declaration."""

import inspect
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import cache, cached_property, wraps
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from m1nd_runtime.errors import InvalidInput, NotFound, close_names, did_you_mean
from m1nd_runtime.redaction import MASKED_NOTICE, redact_json, redact_name
from m1nd_runtime.tools.parameters import About, Parameter, object_schema, parameter, parameters_of
from m1nd_runtime.wire import clip

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call

Function = TypeVar("Function", bound=Callable[..., object])

_AGENT_ID = parameter("agent_id", Annotated[str, About("Your name.", max_chars=200)], is_required=False)
_AGENT_NAMES = {"agent_id", "recipient_agent_id", "filter_agent_id"}
_ROOT = parameter("root", Annotated[str, About("A worktree's folder.")], is_required=False)


class Tier(IntEnum):
    """The smallest tool list that holds a tool. Every tool can be called, listed or not."""

    CORE = 0
    ESSENTIAL = 1
    FULL = 2
    UNLISTED = 3
    """In no list: only a caller who knows its name, or asks `help`, finds it."""


class IndexWait(Enum):
    """How long a server lets a call wait for an index that is being built."""

    USUAL = auto()
    """As long as the server's setting says. Then the reply is that it is still indexing."""
    BRIEF = auto()
    """A few seconds. Then the tool runs, and describes the build."""
    UNTIL_BUILT = auto()
    """The build is the tool's own work, and ends if the call is cancelled."""


@dataclass(kw_only=True, eq=False)
class Tool:
    """A tool's declaration. Under the name `tool`, it decorates the function that does the work."""

    name: str = field(init=False)
    description: str = field(init=False)
    run: Callable[..., object] = field(init=False)
    tier: Tier
    example: Mapping[str, object]

    rows: str | None = None
    """For a retrieval tool, the field of its result that holds what it found."""
    text_view: Callable[[Any], str] | None = None
    """Renders the tool's result as text for a model. A tool that has none answers in JSON."""
    shows: Literal["paths", "source", "nothing"] = "paths"
    """What an agent sees of the files that the result names, which `am_i_stale` goes by."""

    writes: bool = False
    """It changes the repository or the user's stored data. The index is a cache, and does not count."""
    destructive: bool = False
    """It can delete or overwrite, and not only add. This implies `writes`."""
    edits_files: bool = False
    """It changes the repository's files. This implies `destructive`."""
    reads_when: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    """For a tool that writes, the values of an argument with which it only reads."""
    writes_when: Callable[[Mapping[str, object]], bool] | None = None
    """Tells a write from a read by a rule that `reads_when` cannot state."""
    masks: tuple[str, ...] = ()
    """The arguments whose text is stored, and so must lose its secrets before the tool runs."""

    on_code: bool = True
    """Its answer depends on the worktree, so `root` is among its listed parameters."""
    targets: tuple[str, ...] = ()
    """The arguments that name code. A federated repository's id in one sends the call to that repository."""
    any_binding: bool = False
    """It explains a wrong binding, instead of being refused under one."""
    binds_by: str | None = None
    """The argument that names the project for a server that was started without one."""
    index_wait: IndexWait = IndexWait.USUAL
    forwards: bool = False
    """It stands for the call that its `tool` and `arguments` describe."""
    lists_agent_id: bool = False
    """Its work depends on who calls. Elsewhere `agent_id` is only a signature, not worth its tokens."""
    is_activity: bool = True
    """Its calls appear in the dashboard's live feed."""

    def __call__(self, function: Function) -> Function:
        self.name = function.__name__
        self.description = " ".join((function.__doc__ or "").split())
        self.run = _masking(function, self.masks) if self.masks else function
        self.destructive |= self.edits_files
        self.writes |= self.destructive
        _TOOLS[self.name] = self
        return function

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Read when first needed, since a command declares every tool and calls one."""
        return parameters_of(self.run)

    @cached_property
    def takes_agent_id(self) -> bool:
        return "agent_id" in inspect.signature(self.run).parameters

    def input_schema(self, *, whole: bool = True) -> dict[str, Any]:
        parameters = self.parameters | ({"root": _ROOT} if self.on_code else {})
        if self.takes_agent_id and (whole or self.lists_agent_id):
            parameters["agent_id"] = _AGENT_ID
        return object_schema({name: each for name, each in parameters.items() if whole or each.about.listed})

    def writes_with(self, accepted: Mapping[str, object]) -> bool:
        if self.writes_when:
            return self.writes_when(accepted)
        return self.writes and not any(
            accepted.get(name, self.parameters[name].default) in values
            for name, values in self.reads_when.items()
        )

    def accept(self, arguments: Mapping[str, object]) -> dict[str, Any]:
        right_call = f"A right call is {json.dumps(self.example)}."
        given = {name: value for name, value in arguments.items() if value is not None}
        accepted = {}
        parameters = self.parameters | {"agent_id": _AGENT_ID, "root": _ROOT}
        for name in given:
            if name not in parameters:
                known = did_you_mean(
                    close_names(name, self.parameters), f"It takes {', '.join(self.parameters)}."
                )
                raise InvalidInput(
                    f"{self.name} has no parameter {clip(name, 60)!r}.", f"{known} {right_call}"
                )
            try:
                accepted[name] = parameters[name].accept(given[name])
            except ValueError as error:
                raise InvalidInput(f"{self.name}: `{name}` {error}.", right_call) from None
        for name, declared in self.parameters.items():
            if declared.is_required and name not in accepted:
                raise InvalidInput(f"{self.name}: `{name}` is missing.", right_call)
        if not (self.takes_agent_id and accepted.get("agent_id", "").strip()):
            accepted.pop("agent_id", None)
        # Every store keeps who wrote to it, and finds that agent's records by the same name.
        for name in _AGENT_NAMES & accepted.keys():
            accepted[name] = redact_name(accepted[name])
        return accepted


_TOOLS: dict[str, Tool] = {}
_MOST_CALLED = ("impact", "orientation", "ranking", "context", "files")
tool = Tool


def _masking(function: Callable[..., object], names: tuple[str, ...]) -> Callable[..., object]:
    """Masking comes first, because ids and terms are cut from the text, and half a secret is not known."""

    @wraps(function)
    def run(call: "Call", **given: Any) -> object:
        texts = {name: given[name] for name in names if name in given}
        clean = {name: redact_json(value) for name, value in texts.items()}
        if clean != texts:
            call.notify(MASKED_NOTICE)
        return function(call, **given | clean)

    return run


@cache
def _families() -> list[str]:
    """A family of tools joins by being a file in this folder."""
    files = [os.path.splitext(name) for name in sorted(os.listdir(os.path.dirname(__file__)))]
    names = [stem for stem, ending in files if ending == ".py" and stem.isidentifier() and stem[0] != "_"]
    return [f"{__package__}.{name}" for name in dict.fromkeys([*_MOST_CALLED, *names])]


def all_tools() -> list[Tool]:
    for family in _families():
        import_module(family)
    return sorted(_TOOLS.values(), key=lambda each: each.name)


_WHERE_LISTED = "`help` lists the tools."


def find_tool(name: str) -> Tool:
    """Families are imported only until one has declared it, since a command calls one tool."""
    for family in _families():
        if name in _TOOLS:
            break
        import_module(family)
    if name not in _TOOLS:
        known = did_you_mean(close_names(name, _TOOLS), _WHERE_LISTED)
        raise NotFound(f"There is no tool {clip(name, 60)!r}.", known)
    return _TOOLS[name]


def tier_named(name: str | None) -> Tier:
    """Any other name than core and full means the default."""
    return {"core": Tier.CORE, "full": Tier.FULL}.get((name or "").strip().lower(), Tier.ESSENTIAL)


def listed_tools(tier: Tier) -> list[Tool]:
    """The smallest tier first, since some hosts cut a long list."""
    return sorted((each for each in all_tools() if each.tier <= tier), key=lambda each: each.tier)
