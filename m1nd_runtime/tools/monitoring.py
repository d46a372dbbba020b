"""Tools that watch the code for what needs attention."""

from typing import TYPE_CHECKING, Annotated

from m1nd_runtime.tools.common import Offset
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.monitoring.daemon import Acked, Alerts, DaemonStatus, Tick
    from m1nd_runtime.runtime.call import Call


@tool(tier=Tier.FULL, writes=True, example={})
def daemon_start(
    call: "Call",
    watch_paths: Annotated[tuple[str, ...], About("Folders, files or globs. By default, everything.")] = (),
    poll_interval_ms: Annotated[int, About("The wait between an edit and its tick.", 25, 3_600_000)] = 500,
) -> "DaemonStatus":
    """Watch for memories going stale, dangling uses, new boundary violations and changes inside watched
    locks. It ticks inside a running server, starts no process, and stays started across restarts."""
    from m1nd_runtime.monitoring.daemon import start

    return start(call, watch_paths, poll_interval_ms)


@tool(tier=Tier.FULL, writes=True, example={})
def daemon_tick(
    call: "Call",
    max_files: Annotated[int, About("Most changed files to list. All are checked.", 1, 10_000)] = 32,
) -> "Tick":
    """Check the changes since the last tick now, and give the alerts that this raised or resolved."""
    from m1nd_runtime.monitoring.daemon import tick_now

    return tick_now(call, max_files)


@tool(tier=Tier.FULL, example={})
def daemon_status(call: "Call") -> "DaemonStatus":
    """Whether the daemon is started, whether a server is ticking it, and how many alerts there are."""
    from m1nd_runtime.monitoring.daemon import status

    return status(call)


@tool(tier=Tier.FULL, writes=True, example={})
def daemon_stop(call: "Call") -> "DaemonStatus":
    """Stop watching. The alerts are kept."""
    from m1nd_runtime.monitoring.daemon import stop

    return stop(call)


@tool(tier=Tier.FULL, example={})
def alerts_list(
    call: "Call",
    include_acked: Annotated[bool, About("Also those that were acknowledged.")] = False,
    include_resolved: Annotated[bool, About("Also those whose cause is gone.")] = False,
    limit: Annotated[int, About("Most alerts.", 1, 500)] = 50,
    offset: Offset = 0,
) -> "Alerts":
    """The daemon's open alerts, errors first."""
    from m1nd_runtime.monitoring.daemon import list_alerts
    from m1nd_runtime.reply.budget import Window

    return list_alerts(
        call, Window(limit, offset), include_acked=include_acked, include_resolved=include_resolved
    )


@tool(tier=Tier.FULL, writes=True, example={"alert_ids": ["alert_1"]})
def alerts_ack(
    call: "Call",
    alert_ids: Annotated[tuple[str, ...], About("From alerts_list.", max_items=500)],
    agent_id: str = "default",
) -> "Acked":
    """Mark alerts as seen. They leave the list, and are not raised again while their cause lasts."""
    from m1nd_runtime.monitoring.daemon import acknowledge

    return acknowledge(call, alert_ids, agent_id)
