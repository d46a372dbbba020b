"""What a short remark is about: "cookies" in "Cookies are flaky".

The other words say how it behaves or what is asked of it, and need not be in the code.
"""

import re

_SUBJECT = r"(?:(?:the|our|my|an?) )?(?P<subject>[\w-]+(?: [\w-]+){0,2}?)"
_ADVERB = r"(?:sometimes|often|always|never|still|just|randomly|occasionally|so|too|very|really|not)"
_LINK = (
    r"(?:(?:is|are|was|were|does|do|did|has|have)(?:n'?t)?|won'?t|can'?t|cannot"
    r"|gets?|got|looks?|seems?|feels?|keeps?|stop(?:s|ped)?|went|became|behaves?|acts?)"
)
_TROUBLE = r"(?:(?:misbehave|hang|freeze|stall|leak|break|fail|regress|glitch)(?:s|es)?|broke|stuff|trouble)"
_PARTICIPLE = r"(?:\w+(?:ed|en)|set|built|sent|kept|made|done|found|read|run|held|drawn)"
_PARTICLE = r"(?: (?:up|out|from|down|off|to))?"
_FORMS = [
    re.compile(rf"{form}[.?!]*", re.I)
    for form in (
        rf"(?:how|where|when|why) (?:is|are) {_SUBJECT} (?:being )?{_PARTICIPLE}{_PARTICLE}",
        rf"why (?:is|are)(?:n'?t)? {_SUBJECT}(?: {_ADVERB})* \w+",
        rf"(?:how|where|when|why) do(?:es)?(?:n'?t)? {_SUBJECT}(?: {_ADVERB})* \w+{_PARTICLE}",
        rf"(?:what|who) (?!is |was |does )\w+s {_SUBJECT}",
        rf"make {_SUBJECT} (?:(?:more|less) \w+|\w+er)",
        rf"(?:(?:how|where|when|why) )?{_SUBJECT} (?:{_LINK}|{_ADVERB})(?: {_ADVERB})*(?: [\w-]+){{1,2}}",
        rf"{_SUBJECT} {_TROUBLE}",
    )
]
_LONGEST_REMARK = 100


def subject_of(text: str) -> str | None:
    remark = " ".join(text.split())
    matches = (form.fullmatch(remark) for form in (_FORMS if len(remark) <= _LONGEST_REMARK else ()))
    return next((match["subject"] for match in matches if match), None)
