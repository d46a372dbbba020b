"""Words that carry a question or a complaint, and name no topic."""

import re

from m1nd_runtime.index.words import terms_of

QUESTION_WORDS = frozenset(
    terms_of(
        """
        about above actually after again all also although always am another any anyone anything because
        been before being below between both but can cannot could currently did didn do does doesn doing don
        each either even ever every etc few further had has have having he hello her here hi him his how
        however into isn just let ll may maybe me might more most much must my no nor not now off once one
        only other our ours out over own please probably quite rather re really same seem seems shall she
        should shouldn since so some someone something still such than thank thanks their them then there
        these they thing think those though through thus too under until up upon us ve very via want wasn we
        well what whatever when where whether which while who whom whose why will within without won would
        wouldn yet you your
        """
    ).split()
)
"""Terms that carry a sentence but name no topic."""

COMPLAINT_WORDS = frozenset(
    terms_of(
        """
        actual add allow appear behavior behaviour broken bug cause correct correctly crash describe
        description example expected explain fail feature fix following get give handling happen improve
        inconsistent incorrect instead issue lifecycle like look make need overview possible problem proper
        properly reproduce result see steps strange support tried try understand unexpected use used work
        working wrong
        """
    ).split()
)
"""Terms that any report may use, whatever it is about."""

FAILURE_WORDS = re.compile(
    r"\b(?:bugs?|crash\w*|fail\w*|errors?|exceptions?|traceback|broken|breaks?|wrong\w*|incorrect\w*|invalid"
    r"|regression|raises?|throws?|hangs?|unexpected\w*|ignores?|ignored|should(?! (?:I|we)\b)"
    r"|cannot|not|\w+n't)\b",
    re.I,
)
