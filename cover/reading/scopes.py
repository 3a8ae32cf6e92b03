"""Which records a rule is about, where the rest of it cannot be read. Only a few plain shapes tell."""

from jevctl.cover.reading import names
from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.grammar import CONDITIONS
from jevctl.cover.reading.logic import Truth
from jevctl.cover.reading.sequels import starts_anew
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has

_CALLS = ("call", "calls", "command", "commands", "tool")
_ABOUT_IT = names.ATTITUDES | names.HINDERING | names.REVERSING | names.SPEAKING


def trigger_of(statement: Statement) -> Truth:
    """A condition without which all of the statement asks nothing."""
    is_whole = not (has(statement.words, "iff", "otherwise", "ambiguous") or starts_anew(statement))
    for anchor in statement.anchors if is_whole and statement.mood != "excused" else ():
        is_tool = anchor.glosses[0].is_tool and anchor.key.role not in CONDITIONS
        if _is_its_tool(statement, anchor) if is_tool else _is_its_condition(statement, anchor):
            return anchor.truth
    raise Unreadable("it is not plain which records it is about", [])


def _is_its_condition(statement: Statement, anchor: Anchor) -> bool:
    """ "If the order is late, …", or "… if the order is late" after a single demand."""
    clause, duty = anchor.key.clause, statement.having("duty")
    if statement.mood != "must" or clause != statement.having(*CONDITIONS) or clause[0].role != "if":
        return False
    is_trailing = clause[0].at > statement.modal.at and not has(duty, "and", "or", ",")
    is_alone = all(each is anchor or each.key not in clause for each in statement.anchors)
    rest = [word for word in clause[1:] if word is not anchor.key and word not in anchor.words]
    is_known = all(word.tag in ("the", "is", "filler", "link", "party", ",") or anchor.knows(word) for word in rest)
    return (clause[0] is statement.words[0] or is_trailing) and is_alone and is_known and not has(rest, "not")


def _is_its_tool(statement: Statement, anchor: Anchor) -> bool:
    """The heading, the subject, or the act that it limits. "Never promise a refund" is about other records too."""
    verb, duty = statement.verb, statement.having("duty")
    limits_an_act = statement.negated or (statement.mood == "may" and has(statement.words, "only", "only if"))
    if _names_only(statement.having("heading"), anchor):
        return True
    is_done = verb in anchor.words or (verb.tag == "light" and anchor.key.lead is verb)
    if is_done:
        return limits_an_act and not has([word for word in duty if word not in statement.cues], "and", "or", ",")
    is_called_for = not limits_an_act and (verb.tag == "light" or verb.sense in names.SUPPLYING)  # "must be issued"
    is_called_for |= statement.modal.is_passive and not limits_an_act
    subject = [word for word in statement.having("subject") if word not in statement.cues]
    return _names_only(subject, anchor) and not is_called_for and verb.sense not in _ABOUT_IT


def _names_only(words: list[Word], anchor: Anchor) -> bool:
    """Neither "cancelled orders" nor "a refund request" is a call of its tool."""
    rest = [word for word in words if word not in anchor.words and word.lower not in _CALLS]
    is_plain = all(word.tag in ("the", ":", ",") for word in rest)
    return is_plain and anchor.key in words and not first(word for word in words if word.tag in CONTENT).is_participle
