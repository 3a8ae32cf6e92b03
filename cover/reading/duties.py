"""Of what a statement says must be, what is owed and what only says when: "must flag transfers over $900" has both."""

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.candidates import counted_by
from jevctl.cover.reading.conditions import condition
from jevctl.cover.reading.lists import is_clause, items_of, joints_of
from jevctl.cover.reading.logic import TRUE, Truth
from jevctl.cover.reading.names import (
    ACTORS,
    AT_HAND,
    CREDENTIALS,
    EFFECTING,
    KEEPING,
    RANKS,
    STATIVE,
    SUBCLASSES,
    SUPPLYING,
)
from jevctl.cover.reading.periods import reference_of
from jevctl.cover.reading.skeletons import Run
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.vocabulary import UNIVERSAL
from jevctl.cover.reading.words import Unreadable, Word, first

_EITHER = "this may be a condition or a demand"
_SCOPING = ("for", "upon", "in response to", "during", "before", "after", "prior to", "for each", "for every")


def scope_and_duty(statement: Statement, subject: Run, duty: Run) -> tuple[Run, Truth, Truth]:
    """The subject that is left, what else narrows the cases, and what is owed in them."""
    modal = statement.modal
    if (modal.is_passive or modal.tag == "exempt") and subject.anchors:  # "a receipt is required for refunds"
        if any(map(_is_deadline, duty.anchors)):
            raise Unreadable(_EITHER, duty.words)
        return Run(), condition(duty, may_list=True), _owed_in_full(statement, subject)
    heads = [each.key.sense for each in subject.anchors if each.kind == "flag" and each.key is subject.words[-1]]
    if modal.lower.endswith("required to") and not (ACTORS | RANKS | SUBCLASSES).issuperset(heads):
        raise Unreadable(_EITHER, subject.words)  # "A key is required to open it"
    doers = [each for each in subject.anchors if _does_the_verb(statement, subject, duty, each)]
    if doers and doers == subject.anchors and not duty.anchors:
        return Run(), TRUE, _owed_in_full(statement, subject)
    if doers:  # "a manager must approve refunds over $500" has its duty at the verb
        if len(doers) > 1 or subject.has("&|!wn") or statement.verb not in duty.words:
            raise Unreadable(_EITHER, subject.words)
        at, verb = subject.index_of(doers[0]), duty.words.index(statement.verb)
        subject, duty = subject.spliced(at, at + 1), duty.spliced(verb, verb + 1, subject.tokens[at])
    for each in (each for each in subject.anchors if each.kind == "flag" and statement.verb.tag == "word"):
        asserted = each.glosses[0].predicate.sense
        if asserted == statement.verb.sense and all(word.sense != asserted for word in subject.words):
            raise Unreadable(_EITHER, subject.words)  # in "The pilot must be rested", `pilot_rested` picks no pilots
    if subject.anchors and _is_called_for(statement, subject, duty):
        raise Unreadable(_EITHER, subject.words)
    return subject, *_of_duty(statement, duty)


def _does_the_verb(statement: Statement, subject: Run, duty: Run, anchor: Anchor) -> bool:
    """Of one before the modal: "A receipt must be sent", "Two people must sign"."""
    verb, lead = statement.verb, subject.part(0, subject.index_of(anchor))
    is_count = anchor.is_bound and bool(anchor.key.op) and not lead.has("xlabp")
    is_count &= anchor.key.previous.tag != "filler"  # "Anything over 5" says which
    if lead.has("r") or (statement.modal.tag == "needs" and not is_count):
        return False
    is_empty = verb.tag in ("light", "") or verb.sense in EFFECTING
    is_empty &= not (verb.is_participle and verb.next.tag == "the")  # "must be sent a reason" says who gets it
    if anchor.is_bound:
        return is_count or (not duty.anchors and (is_empty or anchor.knows(verb)))
    named = [word for word in duty.words if word.tag == "word" and word.sense in anchor.glosses[0].senses]
    if anchor.kind == "value" and not all(any(each.knows(word) for each in duty.anchors) for word in named):
        return True  # "The chair shall be the keeper of the seal" says who
    if any(each.knows(verb) for each in duty.anchors if not each.is_bound):
        return anchor.kind == "flag" and anchor.glosses[0].predicate.sense == verb.sense and _is_active(statement)
    if anchor.kind == "value" and duty.anchors and (verb.sense not in SUPPLYING or subject.words[-1].lower[-1] == "s"):
        return False  # "Express orders must be shipped today" does not ask that they be express
    is_named = any(word.tag == "word" and anchor.knows(word) for word in duty.words)
    return anchor.knows(verb) or (not duty.anchors and (is_empty or is_named))


def _is_called_for(statement: Statement, subject: Run, duty: Run) -> bool:
    """ "A sterile needle must be used" asks for one, as "A used needle must be binned" does not."""
    head, opening = subject.anchors[0], first(statement.having("subject"))
    noun = [head.key, *counted_by(head.key)][-1]
    is_attribute = not subject.lead(head).has("lri") and (head.kind == "flag" or head.is_bound)
    is_some = opening.lower in ("a", "an") or bool(opening.op) or (opening is head.key and noun.lower[-1] != "s")
    if not (is_attribute and is_some and statement.modal.tag == "must"):
        return False
    acts = [each.glosses[0] for each in duty.anchors if each.kind == "flag"]
    is_new = any(first(each.core).lower in ("a", "an", noun.lower) and noun.sense in each.senses for each in acts)
    is_for_each = any(word.lower in UNIVERSAL for word in statement.having("duty"))
    is_at_hand = bool(acts) and statement.verb.sense in AT_HAND and not _is_active(statement)
    is_big_enough = head.op == ">=" and head.key.previous.tag == "word"
    return is_new or is_for_each or is_at_hand or is_big_enough or head.key.sense in CREDENTIALS


def _owed_in_full(statement: Statement, run: Run) -> Truth:
    """A list that has one demand an item, or an act with its deadline."""
    for item in items_of(run, joints_of(run)):
        head, *rest = item.anchors
        is_apart = item.opening.at > statement.verb.at and is_clause(item) and not item.has("rUl")
        if is_apart or not all(_says_how(statement, item, head, each) for each in rest):
            raise Unreadable(_EITHER, item.words)
    for key in (each.key for each in run.anchors if each.kind == "bound" and _picks_some(each.key, statement)):
        raise Unreadable("no field holds what is asked", key.piece)
    return condition(run)


def _of_duty(statement: Statement, duty: Run) -> tuple[Truth, Truth]:
    if not duty.anchors:
        return TRUE, TRUE
    item, *others = items_of(duty, joints_of(duty))
    for each in (each for each in others if each.opening.previous.lower == "any"):
        raise Unreadable(_EITHER, each.words)  # "must hold this one, and any payment to a fraudster"
    for each in (each for each in others if each.find("^!l") or (each.find("^!") and each.anchors[0].recurs)):
        raise Unreadable("this may be an exception or a demand", each.words)  # "…, but not for members"
    head, *rest = item.anchors
    verb, links = statement.verb, [word.lower for word in item.lead(head).words]
    is_placed = (verb.tag == "word" and {"for", "on", "at"} & {*links[-3:]}) or ("for" in links and not head.is_bound)
    if is_placed and not head.knows(verb) and head.kind != "period":
        raise Unreadable("no field holds what is asked", duty.words)
    if rest and any(each.recurs for each in item.anchors):
        raise Unreadable(_EITHER, item.words)  # "Wear a badge on Fridays", "Send the report on Fridays"
    if rest and _is_acted_on(statement, item, head, rest[0]):
        at = duty.index_of(head) + 1
        return condition(duty.part(0, at)), _owed_in_full(statement, duty.part(at))
    opener = next((each for each in rest if _opens_scope(statement, item, head, each)), None)
    if opener and verb.tag == "word" and opener.glosses[0].predicate.sense == verb.sense and not head.knows(verb):
        raise Unreadable(_EITHER, item.words)  # "Send scores under 5 for review"
    if opener:
        start = duty.start_of(opener)
        owed, scope = duty.part(0, start), duty.part(start)
        last = scope.anchors[-1]
        if last is not opener and _is_deadline(last):  # "report any leak within a day"
            if scope.has("r&|") or not last.knows(verb):
                raise Unreadable(_EITHER, scope.words)
            owed, scope = Run((*owed.tokens, scope.tokens[scope.index_of(last)])), scope.part(0, scope.index_of(last))
        is_means = any(each.knows(verb) and not each.is_bound for each in scope.anchors[1:])  # "… with bleach"
        if is_means or (scope.has("&") and not scope.has("rB")):
            raise Unreadable(_EITHER, scope.words)
        scope = scope.part(scope.lead(opener).marks.find("U") + 1)  # "before it ships" says when
        return condition(scope, may_list=True), _owed_in_full(statement, owed)
    return TRUE, _owed_in_full(statement, duty)


def _is_act(statement: Statement, anchor: Anchor) -> bool:
    verb = statement.verb
    is_done = anchor.kind == "flag" and anchor.glosses[0].predicate.sense == verb.sense
    return anchor.key is verb or is_done or anchor.glosses[0].is_tool or anchor.at < statement.modal.at


def _is_deadline(anchor: Anchor) -> bool:
    is_timed = anchor.key.lower.startswith(("within", "by")) or bool(reference_of(anchor.key))
    is_soon = (is_timed or anchor.key.tag == "before") and anchor.op.startswith("<")
    return anchor.kind == "period" and (is_soon or (anchor.key.lead.lower == "in" and anchor.op in ("<=", "between")))


def _is_duration(lead: Run, anchor: Anchor) -> bool:
    return anchor.kind == "period" and first(reversed(lead.words)).lower == "for" and anchor.op in ("<=", ">=")


def _says_how(statement: Statement, item: Run, head: Anchor, anchor: Anchor) -> bool:
    """ "… within a day", "… for a week", "… by two people"."""
    lead = item.lead(anchor)
    is_by = first(reversed(lead.words)).lower == "by"
    is_done = head.is_bound or _is_act(statement, head) or head.knows(statement.verb) or item.opening is head.key
    return not lead.has("r!wn") and is_done and (_is_deadline(anchor) or _is_duration(lead, anchor) or is_by)


def _opens_scope(statement: Statement, item: Run, head: Anchor, anchor: Anchor) -> bool:
    """ "… that is late", "… for large orders", "… to pass", or the "transfers over $900" of a verb that has a flag."""
    lead, verb = item.lead(anchor), statement.verb
    said = [word.lower for word in lead.words]
    is_every = any(word.next.lower in (*UNIVERSAL, "any") for word in (verb, *lead.words))
    if lead.has("r") and not (said[0] in _SCOPING and lead.find("^lx+r")):  # "an agent who is licensed" may be owed
        return _is_act(statement, head) and _is_active(statement) and (anchor.is_bound or is_every)
    if _is_deadline(anchor) or _is_duration(lead, anchor) or _says_how(statement, item, head, anchor):
        return False
    if (
        {*said} & {*_SCOPING}
        or anchor.key.lower.startswith("after ")
        or (is_every and (head.is_bound or _is_act(statement, head)))
    ):
        return True
    if said in (["to"], ["to", "be"]):
        return anchor.kind == "flag" and (anchor.key.previous.lower == "be" or anchor.key.next.tag != "word")
    is_object = _is_act(statement, head) and _is_active(statement) and lead.marks[:1] != "l"
    noun = lead.opening if lead.tokens else anchor.key
    nouns = [noun] if anchor.is_bound else [noun, anchor.key.next]
    return is_object and any(word.tag == "word" and word.lower.endswith("s") for word in nouns)


def _is_active(statement: Statement) -> bool:
    verb = statement.verb
    is_complement = verb.lead.tag == "is" and bool(verb.lead.text) and verb.lead.lower not in ("do", "does", "will")
    is_complement |= any(word.lower == "be" for word in verb.piece if word.at < verb.at)
    return bool(verb.tag) and not (verb.is_participle or is_complement or statement.modal.tag == "needs")


def _is_acted_on(statement: Statement, item: Run, anchor: Anchor, second: Anchor) -> bool:
    """ "Ship express orders within a day" says which orders. "Send written notice" may say what to send."""
    verb, gap = statement.verb, item.lead(second)
    links = [token.word for token in item.lead(anchor).tokens if token.mark == "l"]
    is_state = anchor.kind in ("flag", "value") and not _is_act(statement, anchor)
    is_full = verb.tag == "word" and verb.sense not in EFFECTING | STATIVE
    is_state &= not (anchor.kind == "flag" and anchor.knows(verb))
    is_how = (second.is_bound or second.knows(verb)) and not gap.part(0, -1).has("lrU")
    is_how &= second.is_bound or bool(gap.tokens)  # "a charged phone" is one thing
    return _is_active(statement) and is_state and is_full and is_how and all(map(anchor.knows, links))


def _picks_some(measure: Word, statement: Statement) -> bool:
    """ "Must accept orders of up to 20 items" says which orders. "Must pay a fee of up to $20" says how much."""
    noun = measure.previous.previous if measure.previous.lower == "of" else measure.previous
    if noun.tag != "word" or noun is statement.verb or (noun is noun.piece[0] and noun.role == "duty"):
        return False
    is_some = noun.lower.endswith("s") or (measure.op in ("<", ">") and noun.role == "subject")
    return is_some and bool(statement.verb.tag) and statement.verb.sense not in KEEPING | STATIVE
