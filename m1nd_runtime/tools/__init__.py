"""The tools. Each is declared once, here; every way of calling or listing one is a view of that.

Importing this package imports no engine code. A tool imports what it needs when it runs.
"""

from m1nd_runtime.tools.dispatcher import Reply, dispatch
from m1nd_runtime.tools.registry import Tool, all_tools, find_tool

__all__ = ["Reply", "Tool", "all_tools", "dispatch", "find_tool"]
