"""A field or a value that the text speaks of, and the check leaves out."""

from jevctl.cover.reading.accounting import Accounts
from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.glosses import Gloss, coverage
from jevctl.cover.reading.grammar import TIMES, UNITS
from jevctl.cover.reading.names import MATTERS
from jevctl.cover.reading.periods import reference_of
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, name_words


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
    topics = [] if accounts.is_statute else _topics(statements, any_noun=is_spoken_for or gloss.type != "bool")
    topics += [word for word in stray if word.tag == "party" and is_spoken_for]
    hints = [word for word in stray if word.sense in gloss.senses and word not in topics]
    strength, by_title = gloss.fit(dict.fromkeys(hints, 1.0)), coverage(gloss.title, words)
    covered = max(by_title, coverage(gloss.core, words))
    if gloss.type == "bool":
        is_meant = strength >= 0.4 or (covered >= 0.6 and not is_spoken_for)
    else:
        is_meant = (strength >= 1 and covered >= 0.5) or (bool(hints) and by_title == 1 and len(gloss.title) > 1)
    numbers = [word for word in words if word.number in gloss.numbers - {0, 1} and not accounts.is_taken(word)]
    named = [*_values_among(stray, gloss), *numbers]
    if named or is_meant:
        said = named or hints or [word for word in words if word.sense in gloss.senses]
        raise Unreadable(f"the check leaves out `{gloss.name}`, which may be meant by", said)


def refuse_unread(gloss: Gloss, statements: list[Statement], accounts: Accounts, is_split: bool) -> None:
    """No rule reads it, so it may have been declared for this one, even if other fields explain all its words."""
    if _is_for_others(gloss, statements, is_split):
        return
    topics = set() if accounts.is_statute else {word.sense for word in _topics(statements, any_noun=True)}
    shared = [word for word in _words(statements) if word.tag == "word" and word.sense in gloss.senses.keys() - topics]
    twins = [each.key for statement in statements for each in statement.anchors if _may_replace(gloss, each)]
    if shared or twins:
        raise Unreadable(f"no rule reads `{gloss.name}`, so use it or remove it. It may be meant by", shared or twins)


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


def _may_replace(gloss: Gloss, anchor: Anchor) -> bool:
    """It is described much as the anchor's field is, or is a third moment where the text does not say from which."""
    alike = [each for each in anchor.glosses if each.kind == gloss.kind]
    if gloss.kind == "moment" and len(alike) == 2 and anchor.key.tag == "measure" and not reference_of(anchor.key):
        return True
    return any(min(coverage(gloss.core, each.core), coverage(each.core, gloss.core)) > 0.6 for each in alike)


def _topics(statements: list[Statement], any_noun: bool) -> list[Word]:
    """Subjects of one word. Every field of a transfer may have "transfer" in its description."""
    subjects = ([word for word in each.having("subject") if word.tag in CONTENT] for each in statements)
    return [words[0] for words in subjects if len(words) == 1 and (any_noun or words[0].sense in MATTERS)]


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
