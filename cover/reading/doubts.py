"""Shapes that are too often misread, even with every word accounted for. Each test yields a reason and its words."""

from collections.abc import Iterator
from itertools import chain, pairwise, permutations

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.grammar import MONEY
from jevctl.cover.reading.names import CODES, CONSENTING, KEEPING
from jevctl.cover.reading.sentences import is_plain_verb
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.vocabulary import FREQUENCIES, UNIVERSAL
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has

_HAVING = ("have", "has", "include", "maintain", "allow")
_PLACES = ("digits", "characters")

_Doubts = Iterator[tuple[str, list[Word]]]


def refuse_doubts(statements: list[Statement]) -> None:
    for statement in statements:
        doubts = [_bare_numbers(statement), _uncounted(statement), _borrowed(statement)]
        doubts += [_false_command(statement), _guessed_verb(statement, statements), _unused_permission(statement)]
        doubts += [_kept_from(statement), _narrowed_permission(statement), _owed_then(statement)]
        for why, words in chain(*doubts):
            raise Unreadable(why, words)


def _bare_numbers(statement: Statement) -> _Doubts:
    """ "Holds 8" is a most, and "must carry 2" a least."""
    for anchor in (each for each in statement.anchors if each.key.tag == "measure"):
        key = anchor.key
        is_bare = anchor.op == "==" and not key.op and not _is_exact(statement, anchor)
        if is_bare or (anchor.op == "<=" and key.lower.startswith("only ") and key.role != "duty" and key.previous.tag):
            yield "this may be a least, a most or an exact number", [key]
        if anchor.op == ">" and key.lower.startswith("after ") and not statement.negated:
            yield "it is not plain whether the last moment is included in", [key]


def _is_exact(statement: Statement, anchor: Anchor) -> bool:
    """None of a thing, a sum that is owed, the length of a code, or what a number is said to be."""
    key, known = anchor.key, anchor.glosses[0].known
    choices = [each.key for each in statement.anchors if each.subject == anchor.subject and each.op == "=="]
    is_listed = len(choices) > 1 and not any(
        word.weight for a, b in pairwise(choices) for word in a.clause if a.at < word.at < b.at
    )
    if not key.number or known & CODES or is_listed:
        return True
    if key.lead is statement.modal and not all(anchor.knows(w) for w in statement.having("subject") if w.tag == "word"):
        return False  # "The floor is 70 cents"
    is_owed = key.role == "duty" and not statement.negated and key.lead.text and key.lead.lower != "in"
    is_owed = is_owed and not any(word.lower in _HAVING and word.at < key.at for word in key.piece)
    is_value = key.lead.lower in ("is", "are", "was") or key.previous.lower == "be"
    is_value &= not ("age" in known or key.next.tag in (*CONTENT, "link") or statement.continues)
    return is_value or (bool(is_owed) and key.family in MONEY) or (key.next.lower in _PLACES and key.role == "duty")


def _uncounted(statement: Statement) -> _Doubts:
    """To name what a field counts is not to say that there is some, nor do lists differ only by their lengths."""
    for anchor in statement.anchors:
        gloss, key = anchor.glosses[0], anchor.key
        is_some = anchor.kind == "flag" and gloss.kind == "amount" and not anchor.is_denied
        is_shared = any(each.knows(key) for each in statement.anchors if each is not anchor)
        is_shared |= any(word.lower in ("single", "one") for word in key.piece) or "unit" in (key.tag, key.next.tag)
        counts = (each.key for each in statement.anchors if each.key.tag == "measure" and each.at < key.at)
        gaps = ([word for word in statement.words if each.at < word.at < key.at] for each in counts)
        is_shared |= any(all(word.tag in (*CONTENT, ",", "or") for word in gap) for gap in gaps)  # "2 cats or dogs"
        if is_some and (is_shared or _is_of_all(anchor, statement)):
            yield f"it is not plain how much of `{gloss.name}` is meant by", key.piece
        if anchor.op in ("==", "!=") and key.tag == "than" and gloss.type.startswith("list"):
            yield "this may compare two lists or their lengths", key.piece


def _is_of_all(count: Anchor, statement: Statement) -> bool:
    """That some tests pass is not that "all tests" do, nor is one name "the name of each"."""
    counted = first(word for word in count.glosses[0].core if word.tag == "word")
    universal = (word for word in statement.words if word.lower in (*UNIVERSAL, *FREQUENCIES, "annual"))
    return any(word.role == count.key.role == "duty" or word.next.sense == counted.sense for word in universal)


def _borrowed(statement: Statement) -> _Doubts:
    """ "Approved by a director" has one approval, and does not name `clerk_approved` too."""
    said = {word.sense for word in statement.words}
    for one, other in permutations([each for each in statement.anchors if each.kind == "flag"], 2):
        named, rival = ({word.sense for word in each.glosses[0].title if word.tag == "word"} for each in (one, other))
        if named - said and named & said and named & said <= rival and other.knows(one.key):
            yield f"`{one.glosses[0].name}` is not plainly what is meant by", one.key.piece


def _narrowed_permission(statement: Statement) -> _Doubts:
    """ "May refund up to $50, except on sale items" may lift the limit for those, or allow them nothing."""
    owed, excepted = statement.owed, [each for each in statement.anchors if each.key.role == "unless"]
    is_grant = statement.permits_freely
    is_grant &= any(each.op == "between" or each.key.lower.startswith(("up to", "within")) for each in owed)
    is_lifted = all(each.glosses[0].known & CONSENTING for each in excepted)
    are_times = not statement.negated and all(any(each.recurs for each in part) for part in (owed, excepted))
    if excepted and (are_times or (is_grant and not is_lifted)):
        yield "this may lift the limit or withhold the permission", excepted[0].key.clause


def _owed_then(statement: Statement) -> _Doubts:
    """ "Must be escorted after 6 pm" and "is required on Sundays" do not forbid it at other times."""
    is_added = statement.modal.tag == "needs" or any(word.lower in ("also", "still") for word in statement.words)
    is_demand = statement.mood == "must" and not statement.negated and all(each.recurs for each in statement.anchors)
    for anchor in statement.anchors if is_demand else ():
        is_window = anchor.op in ("<", "<=", "between") or (anchor.op == "on" and has(anchor.words, "clock"))
        if is_added or not is_window or anchor.at < statement.modal.at:
            yield "this may say when it is owed, or when alone it is allowed", anchor.words


def _kept_from(statement: Statement) -> _Doubts:
    """To "keep it from rising" forbids what follows."""
    for word in statement.having("duty") if statement.verb.sense in KEEPING else ():
        if word.lower == "from" and word.next.lower.endswith("ing") and word.previous.tag != "measure":
            yield "this may forbid or demand", [word, word.next]


def _false_command(statement: Statement) -> _Doubts:
    """ "Remote staff work two days" opens with no verb: its field would say "worked", and says "remote"."""
    verb = statement.verb
    for word in statement.words if not statement.modal.text else ():  # "Skip it and you lose your pass"
        if word.tag == "and" and word.next.lower == "you":
            yield "this may be a condition or a demand", statement.words
    for anchor in statement.anchors if not statement.modal.text and verb is statement.words[1] else ():
        is_spelt_so = any(word.lower == verb.lower for word in anchor.glosses[0].core) and not verb.is_participle
        is_named = verb in anchor.words if anchor.kind == "value" else anchor.key is verb and is_spelt_so
        if is_named and len(statement.anchors) > 1 and verb.next.tag in CONTENT and not anchor.glosses[0].is_tool:
            yield "it is not plain which word is the verb in", verb.piece


def _guessed_verb(statement: Statement, statements: list[Statement]) -> _Doubts:
    """With no modal, it must plainly be a command, or a lone statement of one verb, or set nothing but limits."""
    modal, opening = statement.modal, first(w for w in statement.having("duty") if w.lower not in ("we", "you"))
    if modal.tag != "is" or all(each.is_bound and each.op != "==" for each in statement.anchors):
        return
    is_command = not has(statement.having("subject"), *CONTENT) or statement.having("subject")[-1].tag == ","
    if is_command and (statement.negated or not modal.text):
        is_plain = opening.lower in ("no", "not", "never", "always", "only", "please", "then") or is_plain_verb(opening)
        is_plain |= opening.lower in ("make sure", "ensure", "be sure", "avoid", "refrain from", "be")
    else:
        is_plain = len(statements) == 1 and modal.previous.tag not in ("and", "or")
    if not is_plain and sum(each.key.role in ("subject", "duty") for one in statements for each in one.anchors) > 1:
        yield "it is not plain which word is the verb in", statement.words


def _unused_permission(statement: Statement) -> _Doubts:
    """ "May leave early only if ill" asks nothing of a record with "0 if on time"."""
    for word in statement.words if statement.mood == "may" and not statement.continues else ():
        if word.lower in ("also", "still", "additionally") and word.previous is statement.modal:
            yield "this may add to what is permitted elsewhere", statement.words
    if statement.mood == "may" and len({each.names for each in statement.anchors}) > 1:
        for anchor in statement.anchors:
            is_tested = any(each.kind == "flag" and each.names == anchor.names for each in statement.anchors)
            is_of_act = any(
                word.role == "duty" and word.sense in anchor.glosses[0].senses for word in statement.verb.piece
            )
            if anchor.glosses[0].may_be_absent and is_of_act and not is_tested:
                yield f"`{anchor.glosses[0].name}` also has records that make no use of", statement.verb.piece
