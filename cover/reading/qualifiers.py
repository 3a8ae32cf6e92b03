"""Guessing what a word or piece does in its sentence, from its neighbours alone."""

from jevctl.cover.reading.doubts import VERBS, Leftovers
from jevctl.cover.reading.facts import Place
from jevctl.cover.reading.grammar import TIMES
from jevctl.cover.reading.vocabulary import PARTIAL
from jevctl.cover.reading.words import Word


def is_head(place: Place, word: Word, left: Leftovers) -> bool:
    """The subject, the verb or its object, as against a word that qualifies one."""
    before, after = place.before(word), place.after(word)
    if _is_verb(place, word):
        return True
    if after and after[0].tag in ("word", "vague") and not _is_verb(place, after[0]):
        return place.clause.role == "heading" and not left.is_known(after[0])
    links = [each for each in before if each.tag in ("link", "that", "per", "before", "after", "not", "is")]
    if place.clause.role in ("subject", "heading"):
        return all(each.lower == "of" for each in links) and not _may_replace_a_name(place)
    facts = [fact for fact in place.piece.facts if fact.kind in ("bound", "form")]
    if not links:
        permitted = place.clause.role == "duty" and place.statement.mood == "may"
        return (bool(facts) or permitted) and not any(fact.at in before for fact in facts)
    if links[-1].tag == "per":
        return bool(facts) and not any(fact.at.unit for fact in facts)
    contains = links[-1].lower in ("in", "on") and bool(facts) and not any(fact.at.unit for fact in facts)
    contains |= links[-1].lower in ("in", "on", "to") and place.statement.counts_subject
    if contains and not after and before[-1].lower in ("a", "an", "each", "any", "one", "single"):
        return True  # "at most 3 items in an order"
    purpose = links[-1].lower == "to" and _is_verb(place, place.after(links[-1])[0])
    return (bool(facts) and purpose) or (bool(place.piece.facts) and all(each.lower == "of" for each in links))


def misleading_words(place: Place, left: Leftovers, lenient: bool) -> list[Word]:
    """Plain words that, where they stand, show that the facts are not what the text is about."""
    words, facts = place.piece.words, place.piece.facts
    if place.clause.role == "subject":
        return [word for word in words[:2] if word.lower in PARTIAL and not (lenient or left.is_known(word))]
    if place.clause.role != "duty" or not facts:
        return []
    verbs = [word for word in place.verbs if word in words]
    for at, word in enumerate(words):  # "must say that the fee is 5 dollars" is about the saying
        reports = (
            word.lower == "that"
            and verbs
            and all(each in verbs or each.tag in ("the", "party", "filler") for each in words[:at])
        )
        if reports and any(fact.at in words[at:] and not fact.fields[0].is_moment for fact in facts):
            return words[: at + 1]
    kinds = {fact.kind for fact in facts}
    senses = {word.sense for word in place.statement.words}
    other_event = any(
        word.is_participle and word.tag == "word" and word.sense not in senses
        for fact in facts
        if fact.at.family in TIMES
        for word in fact.fields[-1].core
    )
    unmatched = "bound" not in kinds or (not lenient and ("flag" in kinds or other_event))
    return left.strays(verbs) if unmatched and place.statement.mood == "must" and kinds != {"form"} else []


def is_verbal(place: Place) -> bool:
    """Whether a piece looks like a duty or condition of its own, and not like one more noun."""
    piece, pieces = place.piece, place.clause.pieces
    tags = [word.tag for word in piece.words]
    if piece is pieces[0]:
        return pieces[1].joint == "and"
    if piece.joint == "," and tags[0] in ("link", "cites", "that"):
        return False
    own = tags[: tags.index("that")] if "that" in tags else tags
    takes_object = tags[0] in ("word", "light") and tags[1:2] in (["the"], ["party"], ["filler"], ["that"])
    follows_number = pieces[pieces.index(piece) - 1].words[-1].tag == "measure" and piece.joint != ","
    return any(tag in VERBS for tag in own) or takes_object or follows_number or piece.words[0].lower == "be"


def stands_apart(place: Place) -> bool:
    """Whether the other pieces mean the same whatever this one means."""
    pieces, words = place.clause.pieces, place.piece.words
    adjective = all(word.tag in ("vague", "filler") for word in words)
    if place.piece is pieces[0]:
        return len(pieces) > 1 and pieces[1].joint == "and" and (adjective or words[-1].tag == "vague")
    return place.piece.joint == "and" and (
        is_verbal(place) or adjective or words[0].tag == "vague" or words[0].is_participle
    )


def _is_verb(place: Place, word: Word) -> bool:
    before, after = place.before(word)[-1:], place.after(word)[:1]
    if before and before[0].lower == "be":
        return word.is_participle
    return word in place.verbs or bool(before and before[0].lower == "to" and after and after[0].tag == "the")


def _may_replace_a_name(place: Place) -> bool:
    """ "A supervisor must approve" is not `manager_approved`."""
    senses = {word.sense for word in place.statement.words}
    flags = [field for fact in place.statement.duty.facts if fact.kind == "flag" for field in fact.fields]
    return any(word.tag == "word" and word.sense not in senses for field in flags for word in field.named)
