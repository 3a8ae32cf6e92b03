"""Which records a rule is about, where the rest of it cannot be read. Only a few plain shapes tell."""

from collections.abc import Collection

from jevctl.cover.reading import names
from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.grammar import CONDITIONS
from jevctl.cover.reading.logic import FALSE, Truth, some
from jevctl.cover.reading.lookalikes import CALLS, is_exact
from jevctl.cover.reading.sentences import is_plain_verb
from jevctl.cover.reading.sequels import starts_anew
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.tools import heading_for, hinting
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has

_ABOUT_IT = names.ATTITUDES | names.HINDERING | names.REVERSING | names.SPEAKING
_OWED = ("mandatory", "compulsory", "obligatory", "automatic", "due", "owed", "available")
_WIDENING = ("iff", "otherwise", "ambiguous", "aside", "(")


def trigger_of(statement: Statement, tools: Collection[str]) -> Truth:
    """A condition without which all of the statement asks nothing."""
    is_whole = not (has(statement.words, *_WIDENING) or starts_anew(statement) or statement.mood == "excused")
    for anchor in statement.anchors if is_whole else ():
        if _is_its_tool(statement, anchor) if anchor.glosses[0].is_tool else _is_its_condition(statement, anchor):
            return some([anchor.truth, _in_words(statement, anchor)])
    opening = heading_for(tools) if tools else '"If …,"'
    raise Unreadable(f"it is not plain which records it is about. Open it with {opening}", [])


def _in_words(statement: Statement, anchor: Anchor) -> Truth:
    """A message with no call can "commit to a date" or "write something rude" too."""
    is_a_bare_verb = anchor.names_tool and anchor.words == [statement.verb] and not is_exact(anchor.value, anchor.words)
    return Truth("false", f'{anchor.subject} == ""') if is_a_bare_verb else FALSE


def _is_its_condition(statement: Statement, anchor: Anchor) -> bool:
    """ "If the order is late, …", or "… if the order is late"."""
    clause = anchor.key.clause
    if statement.mood != "must" or clause != statement.having(*CONDITIONS) or clause[0].role != "if":
        return False
    is_alone = all(each is anchor or each.key not in clause for each in statement.anchors)
    rest = [word for word in clause[1:] if word is not anchor.key and word not in anchor.words]
    is_known = all(word.tag in ("the", "is", "filler", "link", "party", ",") or anchor.knows(word) for word in rest)
    return _governs_all(statement, clause) and is_alone and is_known and not has(rest, "not")


def _governs_all(statement: Statement, words: list[Word]) -> bool:
    """They open the statement and only verbs are listed after them, or they end one that has a single demand."""
    joints = [word for word in statement.having("duty") if word.tag in ("and", "or", ",")]
    if words[0] is statement.words[0]:
        return all(word.tag != "," and is_plain_verb(word.next) for word in joints)
    return words[0].at > statement.modal.at and words[-1] is statement.words[-1] and not joints


def _is_its_tool(statement: Statement, anchor: Anchor) -> bool:
    """Its heading, occasion, subject, or the act that it limits. "Never promise a refund" is about other records."""
    verb, key = statement.verb, anchor.key
    if key.role == "heading":
        return _names_only(statement.having("heading"), anchor) and is_exact(anchor.value, anchor.words)
    cue = key.lead.lead if key.lead.sense in names.DOING else key.lead
    if cue.lower in ("before", "when", "whenever") and cue.next.lower.endswith("ing"):  # "Before issuing a refund, …"
        phrase = [word for word in key.piece if word.at >= cue.at]
        is_named = _names_only([word for word in phrase[1:] if word.sense not in names.DOING], anchor)
        return is_named and statement.mood == "must" and _governs_all(statement, phrase)
    if _goes_further(statement, anchor):
        return False
    limits_an_act = statement.negated or (statement.mood == "may" and not statement.permits_freely)
    is_called = verb.sense in names.DOING and (verb.lower != "use" or is_exact(anchor.value, anchor.words))
    if verb in anchor.words or (is_called and key.lead is verb):
        return limits_an_act and _is_one_phrase(statement, anchor)
    subject = [word for word in statement.having("subject") if word not in statement.cues]
    if not _names_only(subject, anchor) or verb.sense in _ABOUT_IT or verb.lower in _OWED:
        return False
    # Neither "must be issued" nor "must not be withheld" is broken by a refund.
    is_brought_about = verb.sense in names.DOING | names.SUPPLYING or statement.modal.is_passive
    return is_brought_about or not verb.is_participle if limits_an_act else not is_brought_about


def _goes_further(statement: Statement, anchor: Anchor) -> bool:
    """It lists more than single words, as "polite and brief" is, or speaks of another tool."""
    duty, rest = statement.having("duty"), [word for word in statement.body if word not in anchor.words]
    joints = [word for word in statement.words if word.tag == "and" or (word in duty and word.tag in ("or", ","))]
    is_described = statement.verb.previous.lower == "be" and statement.verb.next in joints
    are_single = is_described and all(word in duty and len(word.next.piece) < 3 for word in joints)
    others = anchor.glosses[0].values - {anchor.value}
    return (bool(joints) and not are_single) or any(hinting(tool, rest) for tool in others)


def _is_one_phrase(statement: Statement, anchor: Anchor) -> bool:
    """`delete_database` is named by neither "delete a table in the database" nor "delete database backups"."""
    start, *_, end = sorted([*anchor.words, anchor.key], key=lambda word: word.at)
    gap = [word for word in statement.words if start.at < word.at < end.at and word not in statement.cues]
    is_compound = end is not statement.verb and end.next.tag == "word" and end.next.lower not in CALLS
    return not (has(gap, "link", "not", "that", *CONDITIONS) or is_compound)


def _names_only(words: list[Word], anchor: Anchor) -> bool:
    """Neither "cancelled orders" nor "a refund request" is a call of its tool."""
    rest = [word for word in words if word not in anchor.words and word.lower not in CALLS]
    is_plain = all(word.tag in ("the", ":", ",") for word in rest)
    return is_plain and anchor.key in words and not first(word for word in words if word.tag in CONTENT).is_participle
