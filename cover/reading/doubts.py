"""Shapes that are too often misread, even with every word accounted for. Each test yields a reason and its words."""

from collections.abc import Iterator
from itertools import combinations, pairwise, permutations

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.grammar import MONEY, TIMES
from jevctl.cover.reading.joining import joint_between
from jevctl.cover.reading.roles import Roles
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.vocabulary import FREQUENCIES, UNIVERSAL
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has

_MOST_CONDITIONS = 3  # of a statute
_HAVING = ("have", "has", "include", "maintain", "allow")
_PLACES = ("digits", "characters")

_Doubts = Iterator[tuple[str, list[Word]]]


def refuse_doubts(statements: list[Statement], is_statute: bool) -> None:
    """Much of a statute is presumed, so its conditions can be joined wrongly with no word left over to show it."""
    for statement in statements:
        doubts = [_bare_numbers(statement, is_statute), _uncounted(statement, is_statute), _lost_choices(statement)]
        doubts += [_borrowed(statement), _false_command(statement), _further_bans(statement), _widenings(statements)]
        doubts += [_trailing_condition(statement), _unused_permission(statement)]
        if is_statute:
            doubts += [_implied_demand(statement), _unplain_roles(statement), _unmeasured_time(statement)]
            doubts += [_open_questions(statement), _unplain_choices(statement)]
        for why, words in (doubt for each in doubts for doubt in each):
            raise Unreadable(why, words)
    keys = [anchor.key for statement in statements for anchor in statement.anchors]
    if is_statute and len(keys) > _MOST_CONDITIONS:
        raise Unreadable("a statute with so many conditions must be cut into shorter rules", keys)


def _bare_numbers(statement: Statement, is_statute: bool) -> _Doubts:
    """ "30 days after the request" may be an item in a list of deadlines, and "if it has 3 faults" may take in 4."""
    for key in (each.key for each in statement.anchors if each.op == "==" and each.key.tag == "measure"):
        is_item = not statement.modal.text and not any(word.text and word.at < key.at for word in statement.words)
        is_threshold = (key.role != "duty" or statement.negated) and key.lead.lower not in ("is", "are", "was")
        is_threshold |= any(w.lower in _HAVING and w.at < key.at for w in key.piece) and key.next.lower not in _PLACES
        if not key.op and (is_item or (is_threshold and key.number) or (is_statute and key.family not in MONEY)):
            yield "this may be a least, a most or an exact number", [key]
    for key in (each.key for each in statement.anchors if each.op == ">" and each.key.lower.startswith("after ")):
        if not statement.negated and not is_statute:
            yield "it is not plain whether the last moment is included in", [key]


def _uncounted(statement: Statement, is_statute: bool) -> _Doubts:
    """To name what a field counts is not to say that there is some, nor do lists differ only by their lengths."""
    for anchor in statement.anchors:
        gloss, key = anchor.glosses[0], anchor.key
        is_some = anchor.kind == "flag" and gloss.kind == "amount" and not anchor.negated
        is_shared = any(each.knows(key) for each in statement.anchors if each is not anchor)
        if is_some and (is_statute or is_shared or _is_of_all(anchor, statement)):
            yield f"it is not plain how much of `{gloss.name}` is meant by", key.piece
        if anchor.op in ("==", "!=") and key.tag == "than" and gloss.type.startswith("list"):
            yield "this may compare two lists or their lengths", key.piece


def _is_of_all(count: Anchor, statement: Statement) -> bool:
    """That some tests pass is not that "all tests" do, nor is one name "the name of each"."""
    counted = first(word for word in count.glosses[0].core if word.tag == "word")
    universal = (word for word in statement.words if word.lower in (*UNIVERSAL, *FREQUENCIES, "annual"))
    return any(word.role == count.key.role == "duty" or word.next.sense == counted.sense for word in universal)


def _lost_choices(statement: Statement) -> _Doubts:
    """An "or" that has a word of one flag on one side, and of another flag on the other, must be what joins them."""
    flags = [each for each in statement.anchors if each.kind == "flag"]
    for a, b in combinations(flags, 2):
        if a.key.clause is not b.key.clause or joint_between(statement, a, b).tag == "or":
            continue
        for joint in (word for word in a.key.clause if word.tag == "or"):
            sides = [word for word in (joint.previous, joint.next) if word.weight]
            is_named = any(has(each.glosses[0].words, "or") and all(map(each.knows, sides)) for each in (a, b))
            if len(sides) == 2 and not is_named and any(a.knows(x) and b.knows(y) for x, y in (sides, sides[::-1])):
                yield 'it is not plain what the "or" joins in', [joint.previous, joint, joint.next]


def _borrowed(statement: Statement) -> _Doubts:
    """ "Approved by a director" has one approval, and does not name `clerk_approved` too."""
    said = {word.sense for word in statement.words}
    for one, other in permutations([each for each in statement.anchors if each.kind == "flag"], 2):
        named, rival = ({word.sense for word in each.glosses[0].title if word.tag == "word"} for each in (one, other))
        if named - said and named & said and named & said <= rival and other.knows(one.key):
            yield f"`{one.glosses[0].name}` is not plainly what is meant by", one.key.piece


def _false_command(statement: Statement) -> _Doubts:
    """ "Remote staff work two days" opens with no verb: its field would say "worked", and says "remote"."""
    verb = statement.verb
    for anchor in statement.anchors if not statement.modal.text and verb is statement.words[1] else ():
        is_spelt_so = any(word.lower == verb.lower for word in anchor.glosses[0].core) and not verb.is_participle
        is_named = verb in anchor.words if anchor.kind == "value" else anchor.key is verb and is_spelt_so
        if is_named and len(statement.anchors) > 1 and verb.next.tag in CONTENT and not anchor.glosses[0].is_tool:
            yield "it is not plain which word is the verb in", verb.piece


def _further_bans(statement: Statement) -> _Doubts:
    """The second "no" of "No pets, no smoking" does not lie within the first."""
    for word in statement.having("duty") if statement.negated else ():
        is_apart = word.previous.tag in (",", "and", "or") or statement.words[1].lower == "no"
        if word.lower in ("no", "not", "never") and word not in statement.cues and is_apart:
            yield "it is not plain how much is denied in", word.piece


def _widenings(statements: list[Statement]) -> _Doubts:
    """ "Groups may also take a van" undoes a part of what another statement asks of the same field."""
    for one, other in permutations(statements, 2):
        limited = {each.subject for each in other.anchors if each.key.role == "duty" and each.kind == "value"}
        if one.mood == "may" and any(each.subject in limited for each in one.anchors if each.key.role == "duty"):
            yield "this may be an exception to the rest", one.words


def _trailing_condition(statement: Statement) -> _Doubts:
    """The "if" of "Sign it, and date it if it is late" may bear on both demands, or on the second."""
    duty = [each for each in statement.anchors if each.key.role == "duty"]
    commas = [w for w in statement.having("duty") if w.tag == "," and duty and duty[0].at < w.at < duty[-1].at]
    if len(commas) == 1 and commas[0].next.tag == "and":
        for anchor in (each for each in statement.anchors if each.key.role in ("if", "unless")):
            if anchor.at > duty[-1].at and anchor.key.clause[0].previous.tag != ",":
                yield "it is not plain which demands depend on", anchor.key.clause


def _unused_permission(statement: Statement) -> _Doubts:
    """ "May leave early only if ill" asks nothing of a record with "0 if on time"."""
    if statement.mood == "may" and len({each.names for each in statement.anchors}) > 1:
        for anchor in statement.anchors:
            is_tested = any(each.kind == "flag" and each.names == anchor.names for each in statement.anchors)
            is_of_act = any(
                word.role == "duty" and word.sense in anchor.glosses[0].senses for word in statement.verb.piece
            )
            if anchor.glosses[0].may_be_absent and is_of_act and not is_tested:
                yield f"`{anchor.glosses[0].name}` also has records that make no use of", statement.verb.piece


def _implied_demand(statement: Statement) -> _Doubts:
    """A permission or a statement of fact does not say which of its conditions is the demand."""
    is_implied = statement.modal.tag == "is" or statement.mood == "may"
    if is_implied and not statement.negated and len(statement.anchors) > 1:
        yield 'with no "must" or "shall" it is not plain what is owed in', statement.having("duty")[:8]


def _open_questions(statement: Statement) -> _Doubts:
    """ "Consider whether it harms those under 18" asks nobody to be under 18."""
    for anchor in (each for each in statement.anchors if each.is_bound):
        if any(word.lower == "whether" and word.at < anchor.at for word in anchor.key.piece):
            yield "this may be only a question", anchor.key.piece


def _unplain_choices(statement: Statement) -> _Doubts:
    """ "Open to A or B" may ask that a list hold both, and "or otherwise" adds a case that no presumed word narrows."""
    listed = [each for each in statement.anchors if each.kind == "value" and each.glosses[0].type.startswith("list")]
    for a, b in pairwise(listed):
        if a.names == b.names and a.key.role == "duty" and joint_between(statement, a, b).tag == "or":
            yield f"it is not plain whether `{a.glosses[0].name}` must hold one or all of", [*a.words, *b.words]
    for word in statement.having("if"):
        if word.tag == "or" and word.next.lower == "otherwise":
            yield "it is not plain which further case is meant by", [word, word.next, word.next.next]


def _unplain_roles(statement: Statement) -> _Doubts:
    """Of several things after "shall", a flag with no verb of its own may only say when the duty applies."""
    for word in statement.words:
        if word.lower == "applicable" and word.previous.lower in ("where", "as", "if", "when"):
            yield "it is not plain what depends on", [word.previous, word]
    if statement.mood != "must" or statement.negated:
        return
    roles = Roles(statement)
    owed, scope = roles.owed_and_scope()
    unsure = [each for each in owed if len(owed) > 1 and each.kind == "flag" and not _has_verb(statement, each)]
    unsure += [each for each in (*roles.subject, *scope) if each.kind != "flag" and not each.glosses[0].is_tool]
    for anchor in unsure:
        yield "this may be a condition or a demand", anchor.key.piece


def _has_verb(statement: Statement, flag: Anchor) -> bool:
    opening = flag.key.piece[0]
    is_further_duty = opening.previous.tag == "and" and opening.next.tag == "the"  # "… and include a statement"
    return flag.knows(statement.verb) or (is_further_duty and flag.knows(opening))


def _unmeasured_time(statement: Statement) -> _Doubts:
    """ "On the twentieth day" is no qualifier that can be presumed."""
    if not any(each.key.family in TIMES for each in statement.anchors):
        for word in statement.having("duty"):
            if word.tag == "unit" and word.family in TIMES and not statement.knows(word):
                yield "nothing accounts for", [word.previous, word]
