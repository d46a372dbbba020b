"""m1nd's engine. Only the names in `__all__` are public; use the commands and tools for the rest."""

from typing import TYPE_CHECKING

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.version import __version__

if TYPE_CHECKING:
    from m1nd_runtime.memory.embeddings.mind import Mind

__all__ = ["M1ndError", "Mind", "__version__"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Every command imports this package, and none of them should pay for `Mind`.
        if name != "Mind":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from m1nd_runtime.memory.embeddings.mind import Mind

        return Mind
