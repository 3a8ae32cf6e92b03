"""Where the text names a tool. Others that may do the same act are left open."""

from collections.abc import Collection, Iterator

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.glosses import Gloss
from jevctl.cover.reading.words import Word, name_words, senses
from jevctl.cover.syntax import literal

CALLS = ("call", "calls", "command", "commands", "tool")
HEADING = 'its tool\'s name, as in "`ship_order`: …"'

_EMPTY = ("issue", "make", "create", "process", "send")
_LOOKING = ("get", "list", "find", "search", "look", "lookup", "check", "view", "show", "describe", "calculate")
_WRITING = senses("write, change, patch, overwrite")
_SHELLS = senses("bash, shell, powershell, terminal")
_RUNNING_CODE = _SHELLS | senses("exec, execute, command, python")
_ON_FILES = _WRITING | senses("read, delete, remove, move, copy, search, fetch, download, push, commit, install")


def find_tools(words: list[Word], gloss: Gloss, tried: Collection[str]) -> Iterator[Anchor]:
    """Every known tool that the words name, whether or not the check tries it. The longest name has its words first."""
    tools, taken = sorted({*gloss.values, *tried}), set[Word]()
    runs = {tool: run for tool in tools if (run := naming(tool, words))}
    for tool, run in sorted(runs.items(), key=lambda each: (-len(each[1]), each[0] not in tried)):
        if run[0] in taken or taken.issuperset(run):
            continue
        taken.update(run)
        akin = [each for each in tools if each == tool or (not is_exact(tool, run) and _may_do(each, run))]
        surely = [each for each in akin if each == tool or each in tried]
        source, possibly = (" || ".join(f"{gloss.name} == {literal(each)}" for each in some) for some in (surely, akin))
        yield Anchor("value", source, run[0], [gloss], run, subject=gloss.name, value=tool, possibly=possibly)


def naming(tool: str, words: list[Word]) -> list[Word]:
    """`issue_refund` is named by "a refund" and `Bash` by "a shell command", but `get_orders` not by "an order"."""
    spelling = [word for word in name_words(tool) if word.weight]
    is_shell = len(spelling) == 1 and spelling[0].sense in _SHELLS
    for word in words:
        is_called = word.next.lower in CALLS and (word.text == tool or (is_shell and word.lower == "shell"))
        if is_called or (word.tag == "quote" and word.text[1:-1] == tool):
            return [word]
    if len(spelling) > 1 and spelling[0].lower in _EMPTY:
        spelling = spelling[1:]
    found = [next((word for word in words if word.sense == each.sense), None) for each in spelling]
    return [word for word in found if word] if found and found[0] and found.count(None) <= (len(found) > 2) else []


def is_exact(tool: str, run: list[Word]) -> bool:
    """In quotes, as a heading, or as "an Edit call", it is that tool and no other."""
    is_spelt = [word.lower for word in run] in ([tool.lower()], [word.lower for word in name_words(tool)])
    return run[0].tag == "quote" or (is_spelt and (run[0].role == "heading" or run[-1].next.lower in CALLS))


def _may_do(tool: str, run: list[Word]) -> bool:
    spelling, act = name_words(tool), run[0].sense
    meant = {word.sense for word in spelling}
    if meant & _RUNNING_CODE and act in _ON_FILES | _SHELLS:
        return True
    meant |= {act} if act in _WRITING and meant & _WRITING else set()
    return all(word.sense in meant for word in run) and spelling[0].lower not in _LOOKING
