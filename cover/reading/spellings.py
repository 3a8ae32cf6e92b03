"""Putting a text into the wordings that the reader knows."""

import re
import unicodedata
from collections.abc import Callable
from itertools import count

from jevctl.cover.reading import grammar

QUOTE = r""""[^"]{1,200}"|`[^`]{1,200}`|(?<!\w)'[^']{1,80}'(?!\w)"""

_STRAIGHT = str.maketrans("\u201c\u201d\u2018\u2019\u2212", "\"\"''-")
_THING = r"(?:an? )?[a-z]+(?: [a-z]+)?"
_PERMITTING = re.compile(r"\b(may|can|only|not|never|no|allowed|permitted|at most)\b", re.IGNORECASE)


def _as_deadline(plain: str) -> Callable[[re.Match[str]], str]:
    """What must be done every month is due within one. What may be done every month is not."""
    return lambda found: found[0] if _PERMITTING.search(found.string) and "least" not in found[0] else plain


# None may change what a condition bears on. They run on descriptions of any length too, so gaps are bounded.
_SPELLINGS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\b([Cc]an)(?:not|'t)\b": r"\1 not",
    r"\b(shall|must|may|should) (?:in no (?:event|case)|at no time|under no circumstances)\b": r"\1 never",
    r"\bwon't": "will not",
    r"n't\b": " not",
    r"'re\b": " are",
    r"\bminus (?=\d+ ?(?:°|degree))": "-",
    r"(?<![\w.,-])(\d[\d,.]{0,20}%?) ?[-\u2013] ?(?=[$€£]?\d(?![\d,.]{0,20}-))": r"\1 to ",
    r"\b(be|is|at|to|and|between|below|above|under|over|than|least|most|exceeds?) \u2013(?=[$€£]?\d)": r"\1 -",
    r"(?<![\w%])-([$€£])(?=\d)": r"\1-",
    r"(?<![$€£\d.,])(\d+) ?min\b": r"\1 mins",
    r"\b(?:a )?quarter of an hour\b": "15 minutes",
    r"\bvalid (?=JSON\b)|, (?:with )?no exceptions(?=\.?$)": "",
    r"\b((?:match|equal)(?:e?s)?\b.{0,80}) exactly(?=\.?$)": r"\1",
    r"\b(at least|at most) as (?:high|large|big|great|much|many) as\b": r"\1",
    r"\b(?:on )?an? (later|earlier) (?:date|day) than\b": r"\1 than",
    r"\bbe someone other than\b": "differ from",
    r"\b(at least|at most) as many (\w+) as\b": r"\2 \1",
    r"\bin the range (?:of|from) (?=[$\d])": "",
    r"\bmeet (at least one of) (?:these|the following) \w+:": r"be \1 the following:",
    r",? or ([^,]{1,60}), or both\b|, ([^,]{1,60}),? or both\b": r" or \1\2",
    rf"^([\w ]{{1,80}}) may (\w+) (?:either )?({_THING}) or ({_THING}), but (?:not|never) both\.?$": (
        r"\1 must not \2 both \3 and \4"
    ),
    r"\b(run|go) past\b": r"\1 beyond",
    r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)\b": lambda day: f"{int(day[3])} {grammar.MONTHS[int(day[2]) - 1]} {day[1]}",
    r"(?<=\d) ?([AaPp])\.[Mm]\.(?= [A-Z][a-z]+(?<!day) (?!(?:\w+ )?[Tt]ime\b|on ))": r" \1m.",  # a sentence's end
    r"(?<=\d) ?([AaPp])\.[Mm]\b\.?": r" \1m",
    r"(\d ?[ap]m|:\d\d)-(?=\d)": r"\1 to ",
    r"\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun|\w+day)-(?=[MTWFS])": r"\1 to ",
    r"\ba fortnight\b": "14 days",
    r"\bbe one of the\b(?! following)": "be in the",
    r"\bfit in(?:to)? (?=\d)": "have at most ",
    r"\b([Nn]on)-": r"\1",
    r"\b(?:enough|sufficient) (\w+) to cover": r"\1 at least",
    r"\bup to (?=no more than)|\bat the latest (?=by\b)": "",
    r"((?:\b(?:between|from|through|up to)|\d to) .{1,60}?),? inclusive\b": r"\1",
    r"^Section \S+ (?:provides|requires) that (?=.*\b(?:must|shall|may)\b)": "",
    r"\b(may|can|must|shall|should|will) (?:at most|only) (\w+) one\b": r"\1 \2 at most one",
    r"\bonly (be \w+) once\b": r"\1 only once",
    r"\b(renew)able once\b": r"and \1ed at most once",
    r"\bat least quarterly\b": "within 3 months",
    r"\b(?:at least annually|on an annual basis)\b": _as_deadline("within 12 months"),
    r"\b(?:for|in) any of the preceding\b": "within",
    r"\b(?:with)?in the (?:last|past)(?= [\w-]+ (?:hour|day|week|month)s\b(?! of\b))": "within",
    r"\bin any one (?=day|week|month|year)": "in a ",
    r"\btogether with\b|\balong with\b": "and",
    r"\b(is|are) only (allowed|permitted)\b": r"\1 \2 only",
    r"\b(lower|upper)[ -]case\b": r"\1case",
    r"^In case of\b": "In the event of",
    r"^Should (?=\w+ \w+ )": "If ",
    r"\bonly once(?=\W*$|[.,;]| (?:per|in|each|every|an? (?:day|week|month|year))\b)": "at most once",
    r"(?:\bat least (?:once )?|(?<=ed )|(?<=and ))every (?=[\w-]+ (?:minute|hour|day|week|month|year)s\b)": (
        _as_deadline("within ")
    ),
    r"\b((?:minute|hour|day|week|month|year)s?) (?:have|has) (?:passed|elapsed)\b": r"\1",
    r"(?<= )(\w+://|@\w[\w.-]*\w|\.[a-z]\w*|[A-Z]+-)(?=[.,;]?(?: |$))": r'"\1"',  # an affix needs no quotes
    r"\bat least one (?=digit|(?:upper|lower)case)": "a ",
    r"\b((?:hour|day|week|month)s?'?s? notice) of\b": r"\1 before",
    rf"^(?:Limit|Cap) (.+?) (?:to|at) (?=[$\d]|(?:{'|'.join(grammar.NUMBERS)})\b)": r"\1 must have at most ",
    r"\banything (?=from|between|up to)": "",
    r"\ba different (\w+) (?:from|than)\b": r"a \1 different from",
    r" ?° ?C\b": " degrees Celsius",
    r" ?° ?F\b": " degrees Fahrenheit",
    r"^(.{1,99}) and (.+) (must|should) (?:differ|be (?:two )?different(?: people)?)\.?$": r"\1 \3 differ from \2",
    r"^(.{1,99}) and (.+) (must|should) (?:match|be the same|be equal)\.?$": r"\1 \3 match \2",
    r"^(.{1,99}) and (.+) (?:must|can|may) not (?:match|be the same|be equal)\.?$": r"\1 must differ from \2",
    r"\bthe same (?:person|one|(\w+)) as\b": r"\1 the same as",
    r"(?:(?<=not )top|(?<=never )top|\btops) (?=[$\d])": "exceed ",
    r"(?<=\w)(?<!only) while ": " when ",
    r"\b((?:may|can) .{1,99} only) while ": r"\1 when ",
    r"(^|, )[Dd]o not apply\b": r"\1never apply",
    r"^Provided (?:that )?(?=[^,]*, .*\b(?:must|shall|should)\b)": "If ",
    r"(^P|, p)rovided (?=(?:the|an?|it|they|there|no|you)\b)": r"\1rovided that ",
    r"\b([Rr]ead)[ -]only\b": r"\1only",
    r"\bfree (?:of|from)\b": "without",
    r"\bstrictly between (.{1,30}?) and (?![$€£]?[\w.]+ ?(?:k|bn|hundred|thousand|[mb]illion)\b)": (
        r"more than \1 and less than "
    ),
}


def respelt(text: str) -> str:
    """What is quoted stays as it is: a number stands in for it meanwhile."""
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_STRAIGHT).split())
    quotes, places = re.findall(QUOTE, text), count()
    text = re.sub(QUOTE, lambda _: f'"{next(places)}"', text)
    for pattern, plain in _SPELLINGS.items():
        text = re.sub(pattern, plain, text)
    standing = {f'"{place}"': quote for place, quote in enumerate(quotes)}
    return re.sub(r'"\d+"', lambda found: standing.get(found[0], found[0]), text)
