"""From a rule's text and a check's terms to what the text demands of a record."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from jevctl.cover.reading.accounting import Accounts
from jevctl.cover.reading.bounds import anchor_bounds
from jevctl.cover.reading.clocks import anchor_clocks
from jevctl.cover.reading.descriptions import refuse_other_meanings
from jevctl.cover.reading.doubts import refuse_doubts
from jevctl.cover.reading.flags import anchor_flags
from jevctl.cover.reading.forms import find_forms
from jevctl.cover.reading.judgments import left_to_judge
from jevctl.cover.reading.logic import FALSE, every
from jevctl.cover.reading.lookalikes import akin, unseen_alike
from jevctl.cover.reading.omissions import (
    refuse_dropped_values,
    refuse_omission,
    refuse_presumed,
    refuse_twin,
    refuse_unmeasured,
    refuse_unread,
    refuse_unscoped,
)
from jevctl.cover.reading.relations import anchor_relations
from jevctl.cover.reading.scopes import trigger_of
from jevctl.cover.reading.sequels import demanded
from jevctl.cover.reading.statements import Statement, statements_of
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.tools import heading_for
from jevctl.cover.reading.values import find_values
from jevctl.cover.reading.words import Unreadable, spoken
from jevctl.cover.rules import Field
from jevctl.cover.samples import Samples
from jevctl.cover.syntax import Node


class Reading(NamedTuple):
    surely: str  # CEL: the record complies, whatever the unread parts say
    possibly: str  # CEL: it complies if they go its way
    unread: tuple[str, ...] = ()  # the words that are left to the judge
    presumed: tuple[str, ...] = ()  # the words taken to describe every record
    of_form: frozenset[str] = frozenset()  # the fields whose very wording it is about
    advice: str = ""  # on the tools that it may be about, though the check does not try them
    unseen_alike: str = ""  # CEL: it is the call of another such, which no sample shows


def read(
    text: str,
    check: Node,
    fields: Mapping[str, Field],
    samples: Samples,
    *,
    spoken_for: Collection[str] = (),
    strict: bool = False,
    timezone: str | None = None,
) -> Reading:
    """Or Unreadable. Other rules read the fields that are `spoken_for`; `strict` presumes nothing."""
    terms = Terms(check, fields, samples, timezone)
    statements = _anchored(text, terms)
    accounts = Accounts(statements, strict)
    unused = [each for each in terms.glosses.values() if each not in accounts.used]
    has_spare = any(not (each.name in spoken_for or each.is_tool or each.is_prose) for each in unused)
    pieces = {each: list(left_to_judge(each, accounts.known, has_spare)) for each in statements}
    judged = {each: [word for piece in found for word in piece] for each, found in pieces.items() if found}
    unread = tuple(dict.fromkeys(spoken(piece) for found in pieces.values() for piece in found))
    for gloss in (each for each in terms.read if each not in accounts.used):
        if gloss.is_tool and gloss.name in terms.choices:
            raise Unreadable(f"it does not plainly name the tool. Open it with {heading_for(terms.tools)}", [])
        raise Unreadable(f"`{gloss.name}` is not plainly what is meant by", accounts.strays())
    for gloss in unused:
        refuse_omission(gloss, statements, accounts, bool(judged), gloss.name in spoken_for)
    truth = demanded(statements, judged)
    presumed = [word for each in statements for word in accounts.settle(each, judged.get(each, ()))]
    for gloss in (each for each in unused if each.name not in spoken_for):
        refuse_presumed(gloss, presumed, statements)
    refuse_other_meanings(statements, presumed)
    for gloss in unused:
        refuse_unscoped(gloss, presumed, statements)
        refuse_twin(gloss, statements)
        if gloss.name not in spoken_for:
            refuse_unread(gloss, statements, accounts, terms, bool(judged))
    for gloss in terms.glosses.values():
        refuse_unmeasured(gloss, statements)
    refuse_dropped_values(statements, accounts)
    refuse_doubts(statements)
    listed = dict.fromkeys(word.lower for word in presumed if word.tag != "light")
    return Reading(*truth, unread, tuple(listed), frozenset(terms.texts), *_lookalikes(statements, terms))


def read_scope(text: str, when: Node, fields: Mapping[str, Field], samples: Samples, timezone: str | None) -> Reading:
    """Of a rule that cannot be read in full: only the tool, or the one plain condition, of each statement."""
    terms = Terms(when, fields, samples, timezone)
    statements = _anchored(text, terms)
    outside = [~trigger_of(each, terms.tools) for each in statements]
    refuse_other_meanings(statements, presumed=[])
    advice, unseen = _lookalikes(statements, terms)
    return Reading(*every(outside) if outside else FALSE, advice=advice, unseen_alike=unseen)


def _lookalikes(statements: list[Statement], terms: Terms) -> tuple[str, str]:
    alike, unseen = set(), []
    for anchor in (each for statement in statements for each in statement.anchors if each.names_tool):
        tried = terms.choices[anchor.subject]
        known = sorted(anchor.glosses[0].values | tried)
        alike |= {*akin(anchor.value, anchor.words, known)} - tried
        unseen.append(unseen_alike(anchor, known))
    advice = f"It may also mean {', '.join(sorted(alike))}, whose calls escalate. If not, open it with "
    return advice + heading_for(terms.tools) if alike else "", " || ".join(unseen)


def _anchored(text: str, terms: Terms) -> list[Statement]:
    """The surest kinds first, so that they have their words before a looser kind can claim them."""
    statements = statements_of(text)
    for statement in statements:
        anchor_clocks(statement, terms)
        anchor_bounds(statement, terms)
        anchor_relations(statement, terms)
        statement.anchors += find_values(statement, terms)
        statement.anchors += find_forms(statement, terms)
    anchor_flags(statements, terms)
    for statement in statements:
        statement.anchors.sort(key=lambda anchor: anchor.at)
    return statements
