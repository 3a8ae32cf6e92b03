"""A field or a value that the text speaks of, and the check leaves out."""

from itertools import takewhile

from jevctl.cover.reading.accounting import Accounts
from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.glosses import Gloss, coverage
from jevctl.cover.reading.grammar import TIMES, UNITS
from jevctl.cover.reading.names import EFFECTING, MATTERS, is_generic
from jevctl.cover.reading.periods import reference_of
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.tools import hinting, naming_its_act
from jevctl.cover.reading.vocabulary import QUANTITIES, UNIVERSAL
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has, name_words, sense_of, words_of


def refuse_omission(
    gloss: Gloss, statements: list[Statement], accounts: Accounts, is_split: bool, is_spoken_for: bool
) -> None:
    """It `is_spoken_for` if another rule reads it, and so explains why it was declared."""
    if _is_for_others(gloss, statements, is_split):
        return
    words = _words(statements)
    stray = [word for word in words if word.tag in (*CONTENT, "ref") and not accounts.is_known(word)]
    judged = [word.at for word in stray if word.tag == "vague" and is_split and gloss.type != "bool"]
    stray = [word for word in stray if all(abs(word.at - at) > 4 for at in judged)]
    topics = _topics(statements, any_noun=is_spoken_for or gloss.type != "bool")
    topics += [word for word in stray if word.tag == "party" and is_spoken_for]
    hints = [word for word in stray if word.sense in gloss.senses and word not in topics]
    strength, by_title = gloss.fit(dict.fromkeys(hints, 1.0)), coverage(gloss.title, words)
    covered = max(by_title, coverage(gloss.core, words))
    if gloss.type == "bool":
        is_explained = is_spoken_for or _is_beside_the_point(gloss, statements, accounts)
        is_meant = strength >= 0.4 or (covered >= 0.6 and not is_explained)
    else:
        is_meant = (strength >= 1 and covered >= 0.5) or (bool(hints) and by_title == 1 and len(gloss.title) > 1)
    numbers = [word for word in words if word.number in gloss.numbers - {0, 1} and not accounts.is_taken(word)]
    named = [*_values_among(stray, gloss), *numbers]
    if named or is_meant:
        said = named or hints or [word for word in words if word.sense in gloss.senses]
        raise Unreadable(f"the check leaves out `{gloss.name}`, which may be meant by", said)


def refuse_unread(gloss: Gloss, statements: list[Statement], accounts: Accounts, terms: Terms, is_split: bool) -> None:
    """No rule reads it, so it may have been declared for this one, even if other fields explain all its words."""
    if _is_for_others(gloss, statements, is_split):
        return
    topics = {word.sense for word in _topics(statements, any_noun=True)}
    shared = [word for word in _words(statements) if word.tag == "word" and word.sense in gloss.senses.keys() - topics]
    anchors = [each for statement in statements for each in statement.anchors]
    hints = shared or [each.key for each in anchors if _is_alike(gloss, each)]
    gaps = [each.key for each in anchors if _may_begin(gloss, each, terms)]
    for each in statements if gloss.type == "bool" else ():  # a plain duty that has no field may be this one's
        gaps += each.body * (not each.anchors and not has(each.words, "vague"))
    gaps += [
        word
        for word in _words(statements)
        if word.tag == "ref" and coverage(words_of(word.lower.split()[0]), gloss.title)
    ]
    if gloss.type == "string":
        gaps += _values_among([word for word in _words(statements) if not accounts.is_taken(word)], gloss)
    if hints := gaps if _is_beside_the_point(gloss, statements, accounts) else hints or gaps:
        raise Unreadable(f"no rule reads `{gloss.name}`, so use it or remove it. It may be meant by", hints)


def refuse_presumed(gloss: Gloss, presumed: list[Word], statements: list[Statement]) -> None:
    """A field that no rule reads may tell who is "the winner", or which orders are "on hold", in other words."""
    if gloss.is_tool or gloss.is_prose or gloss.kind == "moment":
        return
    words = _words(statements)
    for word in (word for word in presumed if word.role not in ("duty", "heading", "aside")):
        is_verb = word.tag == "light" and bool(word.previous.tag) and word.next.tag in ("the", *CONTENT)
        if not (is_generic(word, words) or is_verb or word.lower in QUANTITIES or word.sense in gloss.known):
            raise Unreadable(f"no rule reads `{gloss.name}`, so use it or remove it. It may tell what is", [word])


def refuse_unmeasured(gloss: Gloss, statements: list[Statement]) -> None:
    """ "Fees must not be charged to students" allows a student whose fee charged is 0."""
    for ban in (each for each in statements if each.negated and each.anchors and gloss.kind == "amount"):
        act = first(word for word in ban.having("duty") if word.previous.lower == "be" and word.is_participle)
        is_held = any(gloss in anchor.glosses or anchor.knows(act) for anchor in ban.anchors)
        if act.sense in gloss.known and not is_held:
            raise Unreadable(f"the check does not test `{gloss.name}`, which may be meant by", [act])


def refuse_unscoped(gloss: Gloss, presumed: list[Word], statements: list[Statement]) -> None:
    """Not every record is "a refund", if that is one tool among others, though a field be "the refund amount"."""
    topics = [word for each in statements for word in (*each.having("subject"), each.verb)]
    for tool in sorted(gloss.values) if gloss.is_tool and len(gloss.values) > 1 else ():
        if named := hinting(tool, presumed) or naming_its_act(tool, topics):
            raise Unreadable(f"add when = \"{gloss.name} == '{tool}'\", if that tool is meant by", named)


def refuse_twin(gloss: Gloss, statements: list[Statement]) -> None:
    """Of `status_before` and `status_after`, the text must say which has the value."""
    said, titled = {word.sense for word in _words(statements)}, {word.sense for word in gloss.title}
    for anchor in (each for statement in statements for each in statement.anchors if each.kind == "value"):
        used = anchor.glosses[0]
        is_twin = used.type == gloss.type and coverage(used.title, gloss.title) and used.values & gloss.values
        if is_twin and any(word.sense not in said | titled for word in used.title):
            raise Unreadable(f"it is not plain whether `{used.name}` or `{gloss.name}` is meant by", anchor.words)


def refuse_dropped_values(statements: list[Statement], accounts: Accounts) -> None:
    """ "Advise the board and the council" names `advise_council` too, and "(basic) economy" names `economy`."""
    anchors = [each for statement in statements for each in statement.anchors if each.kind == "value"]
    words = _words(statements)
    halves = [word for each in anchors for word in each.words if word.bracketed != each.key.bracketed]
    free = [*halves, *(word for word in words if not accounts.is_taken(word))]
    for gloss in dict.fromkeys(each.glosses[0] for each in anchors if not each.glosses[0].is_tool):
        for value in sorted((gloss.values | gloss.listed) - {each.value for each in anchors}):
            spelling = name_words(value)
            named = [word for word in free if coverage([word], spelling)]
            if named and coverage(spelling, words) == 1:
                raise Unreadable(f"the value `{value}` of `{gloss.name}` may also be meant by", named)


def _words(statements: list[Statement]) -> list[Word]:
    return [word for statement in statements for word in statement.words if word.role != "idle"]


def _is_for_others(gloss: Gloss, statements: list[Statement], is_split: bool) -> bool:
    """For a `when`, or for the judge."""
    return gloss.is_tool or gloss.is_prose or (is_split and _times_a_duty(gloss, statements))


def _is_beside_the_point(gloss: Gloss, statements: list[Statement], accounts: Accounts) -> bool:
    """It names something that the text does not, and the check's own fields have all that it shares with the text.

    A refusal is never beside the point: what is permitted must not be refused.
    """
    said = {word.sense for word in _words(statements)}
    shared = {word.sense for word in (*gloss.title, *gloss.core) if word.tag == "word"} & said

    def unsaid(each: Gloss) -> set[str]:
        return {word.sense for word in each.title if word.weight and not word.unit} - said - EFFECTING

    rivals = [each for each in accounts.used if each.kind == gloss.kind]
    is_outdone = all(not unsaid(each) - unsaid(gloss) or (each.senses.keys() - gloss.known) & said for each in rivals)
    described = {word.sense for word in gloss.core if word.tag == "word" and gloss.type != "bool"} - said
    is_other = bool((unsaid(gloss) | described) - accounts.known) and gloss.predicate.sense != sense_of("refuse")
    is_counted = any(word.lower in ("any", *UNIVERSAL) and word.next.lower == "of" for word in _words(statements))
    return is_other and not (is_counted and not unsaid(gloss)) and shared <= accounts.known and is_outdone


def _may_begin(gloss: Gloss, anchor: Anchor, terms: Terms) -> bool:
    """It is a third moment, where the text does not say from which a period runs. One that follows its end cannot."""
    is_third = [each.kind for each in (gloss, *anchor.glosses)] == ["moment"] * 3 and anchor.key.tag == "measure"
    is_later = (anchor.glosses[-1].name, gloss.name) in terms.precedes
    return is_third and not is_later and not reference_of(anchor.key)


def _is_alike(gloss: Gloss, anchor: Anchor) -> bool:
    """It is described much as the anchor's field is."""
    alike = [each for each in anchor.glosses if each.kind == gloss.kind]
    return any(min(coverage(gloss.core, each.core), coverage(each.core, gloss.core)) > 0.6 for each in alike)


def _topics(statements: list[Statement], any_noun: bool) -> list[Word]:
    """The head of each subject. Every field of a transfer may have "transfer" in its description."""
    statements = [each for each in statements if not (each.negated and each.modal.is_passive)]  # "No dogs are allowed"
    subjects = ([word for word in each.having("subject") if word.tag not in ("the", "and", ",")] for each in statements)
    heads = (first(reversed([*takewhile(lambda word: word.tag in (*CONTENT, "not"), words)])) for words in subjects)
    return [word for word in heads if word.tag in CONTENT and (any_noun or word.sense in MATTERS)]


def _times_a_duty(gloss: Gloss, statements: list[Statement]) -> bool:
    """A judge needs such a field to say what is prompt. It cannot excuse a violation, unless there is a choice."""
    duties = [word for statement in statements for word in statement.having("duty")]
    offers_choice = any(word.tag == "or" and word.previous.tag in ("measure", ",") for word in duties)
    return not offers_choice and (gloss.kind == "moment" or (bool(gloss.unit) and UNITS[gloss.unit][0] in TIMES))


def _values_among(words: list[Word], gloss: Gloss) -> list[Word]:
    """None, if they are all there: "oral or written" leaves no case out."""
    values = {word.sense for value in gloss.values for word in name_words(value) if word.tag == "word"}
    named = [word for word in words if word.sense in values]
    return [] if len(gloss.values) > 1 and values == {word.sense for word in named} else named
