"""The words that a rule may hold beyond what its fields say."""

import re
from collections.abc import Collection

from jevctl.cover.reading import names
from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.glosses import coverage
from jevctl.cover.reading.lookalikes import CALLS
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.vocabulary import EXTENTS, NARROWING, OCCASIONS, QUANTITIES, WEIGHTY
from jevctl.cover.reading.words import CONTENT, Word, first, has, name_words, sense_of

_ADJECTIVE = re.compile(r"(al|ic|ive|ed|ous|an|ish|ese|ent|ary|ium|ign|ble)$")
_ADULT = 18
_SORTING = ("use", "used", "hold", "carry", "part", "single", "long", "issue", "issues", "processed", "later", "class")
_BRINGING_ABOUT = names.STATIVE | names.EFFECTING | names.ENABLING


def is_presumable(statement: Statement, word: Word, known: Collection[str]) -> bool:
    """Who acts, what every record is, and a verb that only says that it is there."""
    if word.lower in WEIGHTY:
        return False
    opens = word is word.piece[0]
    for tool in (each for each in statement.anchors if each.glosses[0].is_tool):
        if tool.key.role == "heading" and word is statement.verb and coverage([word], name_words(tool.value)):
            return True  # "`Read`: do not read …"
        if word is tool.key.lead or word.previous in tool.words:  # "cancel a deploy", "database backups"
            return word.lower in CALLS or word.sense in names.DOING or (word.tag == "light" and word.at > tool.at)
    if _goes_with_a_value(statement, word):
        return True
    if word.sense in names.MOVING and word.next.tag in ("measure", "than") and word.next.op:
        return True
    if word is statement.verb or (word.role == "duty" and opens and word.next.tag == "measure" and word.tag != "party"):
        return _is_empty_verb(statement, word)
    if word.lower in NARROWING:
        is_adverb = word.lower == "first" and word.role == "duty" and word.previous.tag != "the"
        return is_adverb or (word.previous.lower, word.lower) == ("all", "applicable")
    if word.sense == sense_of("child") and any(_is_of_a_child(each, word) for each in statement.anchors):
        return True
    if word.sense in names.RANKS | names.SUBCLASSES or word.bracketed or word.is_negative:
        return False
    is_attribute = word.next.tag in CONTENT or word.previous.tag == "link" or (opens and word.next.lower == "on")
    if word.lower in _SORTING and word.role != "duty" and is_attribute and word.next.tag != "the":
        return word.lower == "single" and word.previous.lower in ("a", "any", "no")  # "used cars", "orders on hold"
    if word.tag == "light" and word.role != "duty" and not word.next.tag.strip(",") and word.lower not in QUANTITIES:
        return word.is_participle and word.role == "subject"  # "if the power goes"
    if word.tag == "light":
        return not (word.role == "duty" and word.lead.lower in ("with", "include") and word.lower in ("amount", "date"))
    if word.lower in EXTENTS and word.previous.tag == "measure":
        return True
    if any(word.sense in group and not group.isdisjoint(known) for group in names.KINDRED):
        return True
    if word.role in ("heading", "aside"):
        is_topic = word.role == "heading" and any(each.sense in known for each in word.piece)
        return is_topic or word.sense in names.MATTERS
    return _is_of_subject(statement, word, known) if word.role == "subject" else _is_of_predicate(statement, word)


def _goes_with_a_value(statement: Statement, word: Word) -> bool:
    """The noun of "economy flights", or the verb of "flies economy"."""
    values = [each for each in statement.anchors if each.kind == "value" and each.glosses[0].type == "string"]
    following = first(w for w in word.piece if w.at > word.at and w.tag != "the" and w.lower not in ("to", "as"))
    is_verb = word is statement.verb or (word.role != "subject" and word is word.piece[0])
    is_verb &= word.sense not in names.HINDERING | names.ATTITUDES | names.REVERSING
    return any(
        (word.previous in a.words and word.lower.endswith("s")) or (is_verb and a.key is following) for a in values
    )


def _is_of_a_child(anchor: Anchor, noun: Word) -> bool:
    """All who are "under 12" are children."""
    key = anchor.key
    is_age = "age" in anchor.glosses[0].known and key.at - noun.at in (1, 2) and key.unit in ("", "year")
    return is_age and anchor.op in ("<", "<=", "between") and (key.upper or key.number or _ADULT) < _ADULT


def _opener(word: Word) -> Word:
    """What opens its noun phrase."""
    return first(each for each in reversed(word.piece) if each.at < word.at and each.tag not in ("the", *CONTENT))


def _is_of_subject(statement: Statement, word: Word, known: Collection[str]) -> bool:
    def is_new(each: Word) -> bool:
        is_noun = each.tag == "word" and not _ADJECTIVE.search(each.lower)
        return is_noun and each.sense not in known and not names.is_generic(each, statement.words)

    subject, before, after = statement.having("subject"), word.previous, word.next
    is_compound = is_new(word) and (is_new(before) or is_new(after)) and len(subject) < 4  # "a meeting room"
    is_generic = is_compound or names.is_generic(word, statement.words)
    qualifies = (after.tag in CONTENT and not after.is_participle and not is_generic) or after.lower == "s"
    if qualifies and word.tag != "party" and word.sense not in names.ACTORS:
        return False
    is_fronted = word.piece[-1].next.tag == "," and not any(each.sense in known for each in word.piece)
    if is_fronted and word.piece[-1].next.next in subject and not is_generic:  # "Failing that, …"
        return False
    if word.sense in names.MESSAGES and after.lower in ("for", "of", "to"):  # a request for a refund is no refund
        return False
    if word.is_participle and (before.tag == "," or before.lower in ("been", "being")):
        return False
    if _opener(word).tag in ("", "not", "only", "filler", "otherwise"):
        return not has(subject[1:], "and", "or") and (is_generic or before.tag not in CONTENT)
    return is_generic and _opener(word).tag != "is" and _opener(word).lower != "with"


def _is_of_predicate(statement: Statement, word: Word) -> bool:
    opener, after, is_generic = _opener(word), word.next, names.is_generic(word, statement.words)
    if word.is_participle and word.sense in _BRINGING_ABOUT:
        return word.role != "duty" or after.tag not in CONTENT
    if word.role != "duty" and after.tag in CONTENT and not after.is_participle and not is_generic:
        return False
    if opener.tag == "after" or (opener.lower in ("of", "from") and opener.previous.tag == "measure"):
        described = [each for anchor in statement.anchors for gloss in anchor.glosses for each in gloss.core]
        has_origin = any(each.tag == "after" or each.lower in ("from", "between", "when") for each in described)
        is_event = opener.tag == "after" or (opener.previous.op == "<=" and not statement.knows(after))  # no "hours of"
        return is_generic or (is_event and not has_origin)
    if opener.lower == "to" and opener is word.previous and not is_generic:  # "to open an account", "tall to ride"
        is_last = (
            not after.tag
            and word.text.islower()
            and (opener.previous.tag != "word" or opener.previous.lower in EXTENTS)
        )
        return (after.tag == "the" or is_last) and not statement.negated and word.sense not in names.ATTITUDES
    if opener.lower in ("with", "by", "via", "through", "using") or opener.tag == "per":
        return word.lower in OCCASIONS or (opener.lower == "by" and word.tag == "party" and word.role != "duty")
    if word.role != "duty":
        is_subject = opener is word.clause[0] and word.previous.tag not in CONTENT and after.tag == "is"
        return is_subject or (is_generic and opener.tag != "is")
    return is_generic and not (opener.lower == "for" and word.sense in names.ACTORS and word.lower != "anyone")


def _is_empty_verb(statement: Statement, verb: Word) -> bool:
    is_ban = statement.negated and verb.sense in names.ENABLING
    rest = [word for word in statement.words if word.at > verb.at and word.tag != "the"]
    is_causative = any(word.lower == "as" for word in rest[:3]) or (verb.lower == "make" and has(rest[:1], "party"))
    if verb.sense in names.HINDERING or (verb.sense in names.ATTITUDES and not is_ban) or is_causative:
        return False
    owed = statement.owed
    is_a_dealing = not owed and verb.next.tag == "the" and first(rest).sense in names.MATTERS  # "open an account"
    said = {word.sense for word in statement.words}
    if verb.lower == "due" and [(each.kind, each.op) for each in owed] in (
        [("period", "<=")],
        [("period", ">=")],
    ):  # whatever is done to it
        done = owed[0].glosses[-1 if owed[0].op == "<=" else 0]
        return all(w.sense in said or w.is_participle or w.sense in names.ACTORS for w in done.core if w.tag == "word")
    is_kept = verb.lower == "keep" and not statement.negated and all(each.kind == "bound" for each in owed)
    if verb.tag == "light" or verb.sense in names.STATIVE or (is_kept and bool(owed)) or is_a_dealing:
        return True
    flags = [each for each in statement.anchors if each.kind == "flag"]
    bounds = [each for each in owed or flags or statement.anchors if each.kind != "flag"]
    acts = [gloss.predicate for anchor in bounds for gloss in anchor.glosses]
    if any(act.tag == "word" and act.is_participle and act.sense not in said for act in acts):
        return False  # the field is of another act
    return verb.sense in (names.SUPPLYING | names.ENABLING if bounds else _BRINGING_ABOUT)
