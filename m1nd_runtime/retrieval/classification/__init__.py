"""What kind of query a text is. Every word list and pattern that decides this is in this package.

    >>> query = classify("who calls Cart.total?")
    >>> query.kind, query.target
    (<QueryKind.USES_OF_NAME: 'uses_of_name'>, 'Cart.total')

Nothing here reads the index. A new kind needs a member of `QueryKind` and a rule in `ClassifiedQuery.kind`.
"""

from m1nd_runtime.retrieval.classification.concerns import Concern
from m1nd_runtime.retrieval.classification.kinds import ClassifiedQuery, QueryKind, classify

__all__ = ["ClassifiedQuery", "Concern", "QueryKind", "classify"]
