"""The REST API as data: each route is a view of one tool."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import get_args

from m1nd_runtime.memory.vocabulary import Repair
from m1nd_runtime.tools import Tool, find_tool

PREFIX = "/api/v1"
NAMESPACE_HEADERS = ("X-M1nd-Namespace", "X-Mindbank-Namespace")
AGENT_HEADER = "X-M1nd-Agent"


@dataclass(frozen=True)
class RestRoute:
    method: str
    path: str
    tool_name: str
    fixed: Mapping[str, object] = field(default_factory=dict)
    """Arguments that the route itself gives."""
    creates: bool = False

    @property
    def tool(self) -> Tool:
        return find_tool(self.tool_name)

    @property
    def has_body(self) -> bool:
        return self.method in ("POST", "PUT")


VIEWS = (
    RestRoute("POST", "/nodes", "create_node", creates=True),
    RestRoute("GET", "/nodes", "list_nodes"),
    RestRoute("POST", "/nodes/batch", "create_nodes"),
    RestRoute("GET", "/nodes/{node_id}", "get_node"),
    RestRoute("PUT", "/nodes/{node_id}", "update_node"),
    RestRoute("DELETE", "/nodes/{node_id}", "delete_node"),
    RestRoute("GET", "/nodes/{node_id}/history", "history"),
    RestRoute("GET", "/nodes/{node_id}/neighbors", "neighbors"),
    RestRoute("POST", "/nodes/{id}/restore", "restore"),
    RestRoute("POST", "/edges", "create_edge"),
    RestRoute("GET", "/edges", "list_edges"),
    RestRoute("DELETE", "/edges/{source}/{type}/{target}", "link", {"remove": True, "weight": 1, "note": ""}),
    RestRoute("POST", "/search/hybrid", "recall"),
    RestRoute("POST", "/ask", "ask"),
    RestRoute("GET", "/snapshot", "snapshot"),
    RestRoute("GET", "/namespaces", "list_namespaces"),
    RestRoute("GET", "/analytics/graph", "memory_analytics"),
    RestRoute("GET", "/quality/metrics", "memory_quality"),
    *(
        RestRoute("POST", f"/analyze/{name}", "memory_repair", {"repairs": [name]})
        for name in get_args(Repair)
    ),
    RestRoute("POST", "/analyze/dependence", "dependence"),
    RestRoute("POST", "/analyze/refine-connectivity", "refine_connectivity"),
    RestRoute("POST", "/analyze/cluster-sessions", "cluster_sessions"),
    RestRoute("GET", "/conflicts", "conflicts", {"action": "list"}),
    RestRoute("POST", "/conflicts/detect", "conflicts", {"action": "detect"}),
    RestRoute("POST", "/dream/trigger", "dream"),
    RestRoute("GET", "/dream/status", "dream_status"),
    RestRoute("POST", "/admin/forgetting/run", "memory_gc"),
    *(RestRoute("GET", f"/jspace/{name}", "jspace", {"view": name}) for name in ("overview", "live", "raw")),
    # A GET must change nothing, whatever its query says.
    RestRoute("GET", "/jspace/feedback", "jspace_feedback", {"enabled": None}),
    RestRoute("POST", "/jspace/feedback", "jspace_feedback"),
)
