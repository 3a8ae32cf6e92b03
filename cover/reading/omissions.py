"""A field that the text speaks of, and the check leaves out."""

from jevctl.cover.reading.accounting import Accounts
from jevctl.cover.reading.glosses import Gloss, coverage
from jevctl.cover.reading.grammar import TIMES, UNITS
from jevctl.cover.reading.names import MATTERS
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, name_words


def refuse_omission(
    gloss: Gloss, statements: list[Statement], accounts: Accounts, is_split: bool, is_spoken_for: bool
) -> None:
    """It `is_spoken_for` if another rule reads it, and so explains why it was declared."""
    if gloss.is_tool or gloss.is_prose or (is_split and _times_a_duty(gloss, statements)):
        return
    words = [word for statement in statements for word in statement.words if word.role != "idle"]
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
