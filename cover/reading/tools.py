"""Where the text names a tool."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import dropwhile

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.glosses import Gloss
from jevctl.cover.reading.lookalikes import CALLS, LOOKING, SHELLS, akin, is_proper, spells
from jevctl.cover.reading.names import ACTORS, MATTERS
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, name_words, senses
from jevctl.cover.syntax import literal

_EMPTY = ("issue", "make", "process", "send", "apply", "git")
_DEEDS = senses("refund, charge, payment, payout, transfer")  # to create one is to do it, unlike a file


def find_tools(words: list[Word], gloss: Gloss, tried: Collection[str]) -> Iterator[Anchor]:
    """Every known tool that the words name, whether or not the check tries it. The longest name has its words first."""
    _refuse_misspelt(gloss, tried)
    tools, taken = sorted({*gloss.values, *tried}), set[Word]()
    runs = {tool: _naming(tool, words) or (_by_its_act(tool, words) if tool in tried else []) for tool in tools}
    verbs = {runs[tool][0].lead for tool in tried if runs[tool]}  # "send an email" has no `send_mail` beside it
    for tool, run in sorted(runs.items(), key=lambda each: (-len(each[1]), each[0] not in tried)):
        is_incidental = tool not in tried and all(word in verbs or word.sense in MATTERS - _DEEDS for word in run)
        if taken.issuperset(run) or run[0] in taken or is_incidental:
            continue
        taken.update(run)
        possibly = akin(tool, run, tools)
        surely = [each for each in possibly if each == tool or each in tried]
        tests = [" || ".join(f"{gloss.name} == {literal(each)}" for each in some) for some in (surely, possibly)]
        yield Anchor("value", tests[0], run[0], [gloss], run, subject=gloss.name, value=tool, possibly=tests[1])


def heading_for(tools: Collection[str]) -> str:
    """What names them beyond doubt."""
    return '"' + " or ".join(f"`{each}`" for each in sorted(tools)) + ': …"'


def hinting(tool: str, words: list[Word]) -> list[Word]:
    """Those that may speak of what it does, as "cancellations" does of `cancel_order`."""
    spelling = _spelling(tool)
    telling = {each.sense for each in spelling if each is spelling[0] or each.sense not in MATTERS | ACTORS}
    return [w for w in _acts(words) if w.sense in telling and w.tag == "word" and spelling[0].lower not in LOOKING]


def naming_its_act(tool: str, words: list[Word]) -> list[Word]:
    """As "transfers" does for `transfer_funds`, and "funds" does not."""
    return [word for word in hinting(tool, words) if word.sense == _spelling(tool)[0].sense]


def _acts(words: list[Word]) -> list[Word]:
    """ "A cancelled order" speaks of a state, and of no call."""
    return [word for word in words if not (word.is_participle and word.next.tag == "word")]


def _refuse_misspelt(gloss: Gloss, tried: Collection[str]) -> None:
    """A rule for `bash` would never apply to `Bash`."""

    def letters(tool: str) -> str:
        return re.sub(r"[\W_]", "", tool.lower())

    known = {letters(each): each for each in sorted(gloss.values)}
    for tool in (each for each in sorted({*tried} - gloss.values) if letters(each) in known):
        raise Unreadable(f"no tool is called `{tool}`, but one is called `{known[letters(tool)]}`", [])


def _naming(tool: str, words: list[Word]) -> list[Word]:
    """`issue_refund` is named by "a refund" and `Bash` by "a shell command", but `get_orders` not by "an order"."""
    for word in words:
        is_its_name = word.text == tool or (word.lower == "shell" and tool.lower() in SHELLS)
        is_quoted = word.tag == "quote" and word.text[1:-1] == tool
        if is_quoted or is_proper(tool, word) or (is_its_name and word.next.lower in CALLS):
            return [word]
    heading = [word for word in words if word.role == "heading" and word.tag != ":"]
    if spells(tool, heading):
        return heading
    found = [next((word for word in _acts(words) if word.sense == each.sense), None) for each in _spelling(tool)]
    is_named = found and found[0] and found[-1] and found[0].tag != "party" and found.count(None) < 2
    return [word for word in found if word] if is_named else []


def _by_its_act(tool: str, words: list[Word]) -> list[Word]:
    """ "Transfers must …" may leave out the object of `transfer_funds`, if it puts no other in its place."""
    acts = [word for word in naming_its_act(tool, words) if word.role == "subject"]
    bare = [word for word in acts if word.next.tag not in (*CONTENT, "the") and word.next.lower not in ("of", "to")]
    return [word for word in bare if word.lead.tag not in (*CONTENT, "link") and not word.is_participle][:1]


@cache
def _spelling(tool: str) -> list[Word]:
    """Without its server's name, and a verb that says nothing."""
    words = [word for word in name_words(tool.split("__")[-1]) if word.weight]
    empty = (*_EMPTY, "create") if words and words[-1].sense in _DEEDS else _EMPTY
    return [*dropwhile(lambda word: word.lower in empty, words)] or words
