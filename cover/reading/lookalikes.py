"""Unless the text names the very tool, others may do the same act. Their calls are left open."""

import re
from collections.abc import Collection

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.glosses import coverage
from jevctl.cover.reading.words import Word, first, name_words, senses
from jevctl.cover.syntax import literal

CALLS = ("call", "calls", "command", "commands", "tool")
LOOKING = ("get", "list", "find", "search", "look", "lookup", "check", "view", "show", "describe", "calculate")
SHELLS = ("bash", "shell", "powershell", "terminal")

_RUNNING_CODE = {*SHELLS, "exec", "execute", "command", "python"}
_OF_A_SHELL = senses("""
    bash, shell, read, write, change, patch, overwrite, delete, remove, move, copy, search, fetch, download, push,
    commit, merge, deploy, install
""")
_WRITING = {"write", "edit", "change", "modify", "update", "patch", "overwrite", "append", "create", "replace"}
_LONGEST_LIST = 500  # characters
_HIDDEN = {"read", "edit", "view"}  # within other words
# Acts, and the words that other tools' names may have for them.
_VERBS = {
    senses("write, change, patch, overwrite"): _WRITING,
    senses("read"): {"read", "view", "open", "grep"},
    senses("delete, remove"): {"delete", "remove", "drop", "destroy", "erase", "purge"},
    senses("post"): {"post", "send"},
    senses("message"): {"sms", "email", "reply", "respond"},
    senses("email"): {"mail", "reply", "forward"},
}


def is_exact(tool: str, run: list[Word]) -> bool:
    """In quotes, as a heading, as "an Edit call" or as "WebFetch", it is that tool and no other."""
    is_marked = run[0].role == "heading" or run[-1].next.lower in CALLS or is_proper(tool, run[0])
    return run[0].tag == "quote" or (spells(tool, run) and is_marked)


def spells(tool: str, words: list[Word]) -> bool:
    return bool(words) and [word.lower for word in words] in ([tool.lower()], [w.lower for w in name_words(tool)])


def is_proper(tool: str, word: Word) -> bool:
    """A capital that opens no sentence shows a name, though "the Agent" may be the one who acts."""
    capitalised = tool[1:] if not word.previous.text else tool
    return word.text == tool and word.tag != "party" and capitalised != capitalised.lower()


def akin(tool: str, run: list[Word], tools: Collection[str]) -> list[str]:
    """It, and those of the others that the words may mean too. Another server's tool of its name is always one."""
    namesake, is_loose = re.compile(_namesake(tool)), not is_exact(tool, run)
    return [each for each in tools if namesake.search(each) or (is_loose and _may_do(each, run))]


def unseen_alike(anchor: Anchor, known: Collection[str]) -> str:
    """CEL: it is the call of none of the known tools, but of one whose name suggests the same."""
    act, is_itself = anchor.key, is_exact(anchor.value, anchor.words)
    named = [word.stem for word in name_words(anchor.value) if word.sense == act.sense]
    shells = _RUNNING_CODE if act.sense in _OF_A_SHELL else set()
    pattern = _namesake(anchor.value) if is_itself else _suggesting(act, {*named, *shells})
    are_few = sum(map(len, known)) < _LONGEST_LIST  # to list them spares their calls the pattern, which is slow
    listed = ", ".join(str(literal(each)) for each in known if are_few or re.search(pattern, each))
    return f"!({anchor.subject} in [{listed}]) && {anchor.subject}.matches({literal(pattern)})"


def _namesake(tool: str) -> str:
    return f"(?i)(^|__){re.escape(tool)}$"


def _verbs(act: Word) -> set[str]:
    return {verb for acts, verbs in _VERBS.items() if act.sense in acts for verb in verbs}


def _suggesting(act: Word, others: Collection[str] = ()) -> str:
    """A pattern for names, in which `redeploy` has "deploy", but `get_credit` no "edit"."""
    stems = {act.stem, *others, *_verbs(act)}
    anywhere = "|".join(sorted(re.escape(each.removesuffix("i")) for each in stems - _HIDDEN))
    at_a_start = [f"(^|[^A-Za-z])(?i:{each})|{each.capitalize()}" for each in sorted(stems & _HIDDEN)]
    return "|".join([f"(?i:{anywhere})"] * bool(anywhere) + at_a_start)


def _may_do(tool: str, run: list[Word]) -> bool:
    """Its name has the act, and no other object. `merge_pr` may hide one in its initials."""
    (act, *objects), spelling = run, name_words(tool.split("__")[-1])
    spelt, meant = {word.lower for word in spelling}, {word.sense for word in spelling}
    if spelt & _RUNNING_CODE and act.sense in _OF_A_SHELL:
        return True
    verb, pattern = first(spelling).lower, _suggesting(act)
    only_looks = verb in LOOKING and not re.search(pattern, verb)
    only_looks &= spelt.isdisjoint(_verbs(act))  # `search_replace`
    is_its_act = (act.sense in meant or bool(re.search(pattern, tool))) and not only_looks
    has_other = objects and any(len(word.text) > 2 for word in spelling[1:]) and not coverage(objects, spelling)
    return is_its_act and not has_other
