"""Guessing what a word or piece does in its sentence, from its neighbours alone."""

from jevctl.cover.reading.doubts import VERBS, Leftovers
from jevctl.cover.reading.facts import Place
from jevctl.cover.reading.grammar import MONEY, TIMES
from jevctl.cover.reading.names import EFFECTING, STATIVE, full_name
from jevctl.cover.reading.vocabulary import ANYBODY, ENABLING, MEANS, PARTIAL, SUMMING
from jevctl.cover.reading.words import Word, sense_of, word_at


def misleading_words(place: Place, left: Leftovers) -> list[Word]:
    """Plain words that, where they stand, show that the facts are not what the text is about."""
    found = [word for word in place.piece.words if not left.is_known(word) and _picks_out_some(place, word, left)]
    words, facts = place.piece.words, place.piece.facts
    if found or place.clause.role != "duty" or not facts:
        return found
    verbs = [word for word in place.verbs if word in words]
    for at, word in enumerate(words):  # "must say that the fee is 5 dollars" is about the saying
        reports = (
            word.lower in ("that", "whether")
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
        if fact.at.family in TIMES and not fact.fields[-1].is_moment
        for word in fact.fields[-1].core
    )
    unmatched = "bound" not in kinds or "flag" in kinds or other_event
    if not unmatched or place.statement.mood != "must" or kinds == {"form"}:
        return []
    harmless = EFFECTING | STATIVE | set(map(sense_of, ENABLING if place.statement.negated else ()))
    return [verb for verb in left.strays(verbs) if other_event or verb.sense not in harmless]


def _picks_out_some(place: Place, word: Word, left: Leftovers) -> bool:
    """ "A *first* refund", "a refund to *a company*", "refunds of 500 dollars *in total*"."""
    words = place.piece.words
    at = words.index(word)
    if word.lower in PARTIAL:
        is_alternative = word.lower == "other" and place.piece is not place.clause.pieces[0]
        is_alternative |= len(full_name(word, place.clause.words)) > 1
        qualifies = word_at(words, at + 1).tag in ("word", "party") and not word_at(words, at + 1).is_participle
        is_adverb = place.clause.role != "subject" and word_at(words, at - 1).tag not in ("the", "link")
        return (qualifies or (place.clause.role == "subject" and at < 2)) and not (is_alternative or is_adverb)
    if word.lower in ("one", "single"):  # of a list's values it is a count
        return any(fact.kind == "value" and fact.fields[0].is_list for fact in place.piece.facts)
    if word.lower in ("in total", "in all"):
        sums = any(each.lower in SUMMING for field in left.used for each in (*field.named, *field.description))
        return not sums and any(fact.at.family in MONEY for fact in place.clause.facts)
    if word.tag == "light" and word_at(words, at - 1 - (word_at(words, at - 1).tag == "the")).lower in MEANS:
        return word is words[-1] and word not in left.anchored
    if word.tag == "party" and word_at(words, at - 1).tag == "per":
        return any(fact.at.unit for fact in place.piece.facts)
    if word.tag == "party" and place.clause.role == "subject" and len(place.clause.pieces) > 1:
        return any(fact.kind == "flag" and fact.fields[0].actor for fact in place.statement.duty.facts)
    lead = word_at(words, at - 1 - (word_at(words, at - 1).lower in ("a", "an", "any")))
    is_owed = lead.lower == "to" and place.clause.role == "duty" and not place.statement.negated
    is_kind = lead.tag in ("link", "is") and lead.lower not in ("of", "by", "as") and not is_owed
    return word.tag == "party" and word.lower not in ANYBODY and is_kind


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
