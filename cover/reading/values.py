"""Where the text names a value of a string or list."""

from collections.abc import Iterator
from itertools import takewhile

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.glosses import Gloss, coverage
from jevctl.cover.reading.names import STATIVE
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.tools import find_tools
from jevctl.cover.reading.words import Unreadable, Word, first, has, name_words
from jevctl.cover.syntax import literal

_REACH = 5  # of the words of one value, if they are not side by side


def find_values(statement: Statement, terms: Terms) -> Iterator[Anchor]:
    """Every value that the field is known to take, whether or not the check tries it. The longest come first."""
    words = statement.body
    choices = [(terms.glosses[name], tried) for name, tried in terms.choices.items()]
    found = [each for gloss, tried in choices if gloss.is_tool for each in find_tools(words, gloss, tried)]
    # In "may be cancelled only if it is pending", the verb is the call and no status.
    called = {each.key for each in found if each.key is statement.verb and each.value in terms.choices[each.subject]}
    for gloss, tried in (each for each in choices if not each[0].is_tool):
        name = gloss.name
        others = {sense for each in terms.read if each is not gloss for sense in each.senses}
        taken = set(called)
        for value in sorted(gloss.values | tried, key=lambda v: (-len(name_words(v)), v not in gloss.values, v)):
            runs = [run for run in [*_runs(value, words)] or _scattered(value, words) if taken.isdisjoint(run)]
            if any(each != value and _is_spelt(each, words) for each in gloss.values):
                runs = [run for run in runs if run != [statement.verb] or _is_spelt(value, run)]  # "sent by email"
            if value not in (quoted := {word.text[1:-1] for word in words if word.tag == "quote"}):  # "A-" is no A
                runs = [run for run in runs if run[0].text[1:-1] not in quoted & gloss.values]
            if value not in tried:
                runs = [run for run in runs if any(word.sense not in others for word in run)]
            if [[statement.verb]] == runs and statement.verb.sense in gloss.senses:
                raise Unreadable(f"this may name `{name}` or one of its values", runs[0])
            taken.update(*runs)
            source = f"{name} == {literal(value)}" if gloss.type == "string" else f"{literal(value)} in {name}"
            for run in runs if has(words, "measure") else runs[:1]:  # each of several limits may name it again
                possibly = " || ".join(f"{name} == {literal(each)}" for each in _stages(gloss, value, run))
                found.append(
                    Anchor("value", source, run[0], [gloss], run, subject=name, value=value, possibly=possibly)
                )
    whole = [a for a in found if not any({*a.words} < {*b.words} and not b.glosses[0].is_tool for b in found)]
    for name in terms.choices:
        own = sorted((each for each in whole if each.subject == name), key=lambda each: each.at)
        yield from _of_each_item(statement, own) or own


def _stages(gloss: Gloss, value: str, run: list[Word]) -> list[str]:
    """An order that "has shipped" may be delivered by now."""
    opener = run[0].lead.lead if run[0].lead.tag == "not" else run[0].lead
    is_past = opener.lower in ("has", "have", "had") or has(run[0].clause, "after", "until", "before")
    is_past |= run[0].clause[0].lower in ("once", "only once", "only after")
    stages = [each for each in sorted({value, *gloss.values}) if each == value or first(name_words(each)).is_participle]
    return stages if is_past and run[0].is_participle and gloss.type == "string" else []


def _of_each_item(statement: Statement, found: list[Anchor]) -> list[Anchor]:
    """ "Tags must be A or B" and "may contain only A and B" allow no other item, as "must contain A" does."""
    if not found or not (gloss := found[0].glosses[0]).type.startswith("list"):
        return []
    lead = [word for word in statement.having("duty") if word.at < found[0].at]
    named = takewhile(lambda word: word.tag != "link", gloss.items)
    is_said_of_items = not has(lead, "word", "not") and bool(coverage(named, statement.having("subject")))
    is_copula = any(word.lower == "be" for word in lead) and is_said_of_items
    is_closed = found[0].key.role == "duty" and (is_copula or (has(lead, "only") and statement.verb.sense in STATIVE))
    if not (found[0].key.clause[0].lower in ("other than", "except") if statement.negated else is_closed):
        return []
    span = [word for word in statement.words if found[0].at <= word.at <= found[-1].at]
    words = [word for each in found for word in each.words]
    if any(word not in words and word.tag not in (",", "and", "or") for word in span):
        raise Unreadable(f"it is not plain what each of `{gloss.name}` may be", span)
    source = f"{gloss.name}.all(each, each in [{', '.join(str(literal(each.value)) for each in found)}])"
    return [Anchor("inclusion", source, found[0].key, [gloss], words)]


def _runs(value: str, words: list[Word]) -> Iterator[list[Word]]:
    spelling = name_words(value)
    for at, word in enumerate(words):
        run = words[at : at + len(spelling)]
        if word.tag == "quote":
            run, is_named = [word], [w.lower for w in name_words(word.text[1:-1])] == [w.lower for w in spelling]
        elif len(value) < 4 and value.isupper():  # grade A, Annex III
            run, is_named = [word], word.text.split()[-1:] == [value] and word.at > 0
        else:
            is_named = bool(run) and _meaning(run) == _meaning(spelling)
        if is_named:
            yield run


def _is_spelt(value: str, words: list[Word]) -> bool:
    """With its own words, and no synonym."""
    return {word.stem for word in name_words(value)} <= {word.stem for word in words}


def _meaning(words: list[Word]) -> list[tuple[str, bool]]:
    """ "Root" does not name `nonroot`."""
    return [(word.sense, word.is_negative) for word in words]


def _scattered(value: str, words: list[Word]) -> Iterator[list[Word]]:
    """`ceased_activity` in "ceases its activity"."""
    spelling = dict(_meaning([word for word in name_words(value) if word.weight]))
    is_loose = len(spelling) > 1 and not has(name_words(value), "before", "after", "than")  # those fix an order
    for word in (word for word in words if word.sense in spelling and is_loose):
        run = [each for each in word.piece if 0 <= each.at - word.at <= _REACH and each.sense in spelling]
        if len(run) == len(spelling) and dict(_meaning(run)) == spelling:
            yield run
