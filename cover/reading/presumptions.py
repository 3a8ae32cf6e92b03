"""Which words that no field knows may be taken to name what every record is about.

A subject, verb or object may, unless the fields name something else. A word that qualifies one never does: it may
narrow the rule, add a demand or call for judgment, however long the sentence is.
"""

from jevctl.cover.reading.doubts import Leftovers
from jevctl.cover.reading.facts import Fact, Place
from jevctl.cover.reading.grammar import TIMES
from jevctl.cover.reading.names import (
    ACTORS,
    EFFECTING,
    EXTENTS,
    HEADINGS,
    KINDRED,
    MATTERS,
    RANKS,
    STATIVE,
    SUBCLASSES,
    full_name,
    is_exhaustive,
)
from jevctl.cover.reading.phrases import Phrase, is_verb
from jevctl.cover.reading.profiles import Profile
from jevctl.cover.reading.vocabulary import QUANTITIES
from jevctl.cover.reading.words import CONTENT, Word, word_at

_NAMING_LINKS = ("of", "to", "about", "concerning", "regarding")
_PLAIN_LINKS = (*_NAMING_LINKS, "in", "on", "from", "for", "by")
_TOPIC_LINKS = ("of", "as", "in connection with", "with respect to")


def is_presumable(place: Place, word: Word, left: Leftovers) -> bool:
    name = full_name(word, place.clause.words)
    phrase = Phrase(place, [each for each in name if each in place.piece.words], is_full_name=len(name) > 1)
    if any(map(left.is_known, name)) or _adds_nothing(word, phrase):
        return True
    if place.clause.role == "heading":
        return _names_a_topic(phrase, left)
    if _stands_beside_a_known_thing(place, left):
        return False
    if len(name) == 1 and is_verb(place, word):
        return _is_plain_verb(place, word, left)
    if word.sense in EFFECTING and word.is_participle and left.is_known(phrase.previous):  # "the notice sent"
        return not phrase.qualifies and (word in left.anchored or not place.after(word))
    return _names_the_event(phrase, left) if word in left.anchored else _is_plain_noun(word, phrase, left)


def _adds_nothing(word: Word, phrase: Phrase) -> bool:
    """ "Oral or written", "weighs 5 kg", "90 percent full", "covered by Annex I"."""
    place = phrase.place
    cites = [each.tag for each in place.after(word)[:2]] in (["link", "ref"], ["cites", "ref"])
    return (
        is_exhaustive(word, place.clause.words)
        or (word.sense in STATIVE and _governs_a_number(place, word))
        or (word.sense in EXTENTS and phrase.previous.tag == "measure" and not phrase.qualifies)
        or (word.is_participle and cites and word not in place.verbs)
    )


def _is_plain_noun(word: Word, phrase: Phrase, left: Leftovers) -> bool:
    ends_a_fact = phrase.previous in left.taken and not phrase.qualifies  # "a gold member"
    names_a_role = phrase.is_definite and (phrase.following.tag == "party" or phrase.following.sense in ACTORS)
    if phrase.is_stock and (ends_a_fact or names_a_role):
        return True
    if phrase.links and not phrase.is_of_a_measure:
        return not phrase.qualifies and _is_plain_complement(phrase, left)
    if phrase.following.lower in QUANTITIES and not phrase.is_stock and any(field.things for field in left.used):
        return False  # "the shipping amount" of a refund is not its amount
    if word.sense not in ACTORS and _names_something_else(phrase.place, left):
        return False
    return _is_plain_subject(phrase, left) if phrase.place.clause.role == "subject" else _is_plain_object(phrase)


def _facts(place: Place) -> list[Fact]:
    return [fact for clause in place.statement.having("duty", place.clause.role) for fact in clause.facts]


def _is_demanded(place: Place) -> bool:
    return place.clause.role == "duty" and place.statement.mood == "must" and not place.statement.negated


def _governs_a_number(place: Place, verb: Word) -> bool:
    return next((word.tag for word in place.after(verb) if word.tag not in ("the", "link")), "") == "measure"


def _is_plain_verb(place: Place, verb: Word, left: Leftovers) -> bool:
    """ "Must explain the refund within 3 days" is not about `days until the refund`."""
    if _names_something_else(place, left):
        return False
    timed = [fact for fact in place.clause.facts if fact.at.family in TIMES]
    if _is_demanded(place) and not timed and verb in place.verbs:  # "must soothe them in under 100 words"
        return verb.sense in EFFECTING | STATIVE or _governs_a_number(place, verb)
    names_its_event = any(field.is_moment or field.ends_at_an_event for fact in timed for field in fact.fields)
    return not names_its_event or verb.sense in EFFECTING | STATIVE or place.statement.mood == "may"


def _stands_beside_a_known_thing(place: Place, left: Leftovers) -> bool:
    """ "The invoice and the receipt", "sent and filed": the fields hold one of the two."""
    pieces = place.clause.pieces
    at = pieces.index(place.piece)
    joints = ("and", "or") if any(fact.kind in ("flag", "value") for fact in _facts(place)) else ("and",)
    joined = any(piece.joint in joints for piece in pieces[at : at + 2])
    if place.clause.role == "subject":
        return joined and not place.piece.facts and any(map(left.is_known, place.clause.words))
    neighbours = pieces[max(0, at - 1) : at + 2] if place.clause.role == "duty" else [place.piece]
    return joined and not all(piece.facts for piece in neighbours)


def _names_something_else(place: Place, left: Leftovers) -> bool:
    """ "A deposit must not exceed 500" is not about `refund amount`."""
    said = {word.sense for word in (*place.statement.words, *place.statement.antecedent) if word not in left.anchored}
    said = said.union(*(group for group in KINDRED if group & said))
    events = {word.sense for word in left.anchored}

    def is_foreign(field: Profile) -> bool:
        things = field.things - (events - said)
        return bool(things) and not things & said and not (field.is_moment and field.things & events)

    bounds = [fact for fact in _facts(place) if fact.kind == "bound"]
    return bool(bounds) and all(any(map(is_foreign, fact.fields)) for fact in bounds)


def _names_a_topic(phrase: Phrase, left: Leftovers) -> bool:
    """ "Payment:" and "Bag allowance:" do, where "Europe:" and "Premium refunds:" narrow what follows."""
    is_anchored = any(map(left.is_known, phrase.place.clause.words))
    qualifies = phrase.qualifies and left.is_known(phrase.following)
    return phrase.head.sense in MATTERS | HEADINGS or (is_anchored and not qualifies and not phrase.links)


def _is_plain_subject(phrase: Phrase, left: Leftovers) -> bool:
    place, statement = phrase.place, phrase.place.statement
    if phrase.head.is_participle or phrase.head.is_adverb:
        return False
    if phrase.head.sense not in MATTERS and _replaces_a_flags_actor(place):
        return False
    if phrase.head.sense in SUBCLASSES and not place.piece.facts:
        return False
    first = word_at(statement.duty.words, 0)
    if phrase.following.lower == "s" and not phrase.is_stock:  # "a parcel's weight", but "a rival's refund"
        return not any(word.sense in field.things for field in left.used for word in place.after(phrase.following))
    is_recipient = first.lower == "be" and word_at(statement.duty.words, 2).tag == "the"
    if phrase.qualifies or (is_recipient and statement.negated):  # "students must not be charged a fee"
        return False
    if phrase.previous.tag == "party" or left.is_known(phrase.previous):  # "refund fees", "refunds abroad"
        return phrase.is_stock
    acts = first.tag in CONTENT and first.sense not in STATIVE and not first.is_participle
    if not acts or phrase.is_stock or phrase.is_definite or place.piece.facts:
        return True
    # A duty falls on whoever the records are of. What one kind of person may do says nothing of the others.
    duty = Place(statement, statement.duty, statement.duty.pieces[0])
    return _is_demanded(duty) or (_governs_a_number(duty, first) and phrase.head.sense not in RANKS)


def _replaces_a_flags_actor(place: Place) -> bool:
    """ "A supervisor must approve" is not `manager_approved`, nor `the customer approved`."""
    said = {word.sense for word in place.statement.words}
    flags = [(fact.at, fact.fields[0]) for fact in place.statement.duty.facts if fact.kind == "flag"]
    return any(word.tag == "word" and word.sense not in said for _, flag in flags for word in flag.named) or any(
        flag.actor is not None and flag.actor.sense not in said and not at.is_participle for at, flag in flags
    )


def _is_plain_object(phrase: Phrase) -> bool:
    """Or the subject of a condition. With no article it might be an adverb: "must reply online"."""
    place, head = phrase.place, phrase.head
    bounds = [fact for fact in place.piece.facts if fact.kind in ("bound", "form")]
    permitted = place.clause.role == "duty" and place.statement.mood == "may"
    is_noun = bool(phrase.determiner) or phrase.is_stock or head.lower.endswith("s")
    if phrase.qualifies or any(fact.at in phrase.before for fact in bounds) or head.sense in SUBCLASSES:
        return False
    if phrase.previous.tag == "word" and not is_verb(place, phrase.previous) and not phrase.is_stock:
        return False
    if _is_demanded(place) and not phrase.is_stock:  # "must give the reasons for the refund within 3 days"
        verbs = {verb.sense for verb in place.verbs}
        is_passive = any(verb.is_participle for verb in place.verbs)
        if is_passive or any(field.things - verbs for fact in bounds for field in fact.fields[-1:]):
            return False
    return is_noun and (bool(bounds) or permitted or phrase.is_stock)


def _is_plain_complement(phrase: Phrase, left: Leftovers) -> bool:
    """What follows a preposition. "The" takes for granted that there is one, where "a" picks out some cases."""
    place, link = phrase.place, phrase.links[-1]
    bounds = [fact for fact in place.piece.facts if fact.kind in ("bound", "form")]
    counts = bool(bounds) and not any(fact.at.unit for fact in bounds)
    if link.tag == "per":
        is_the_record = counts or phrase.head.lower == "transaction"
        return is_the_record and not any("per" in field.tags for field in left.used)
    is_qualified = phrase.previous.tag == "word" and not (phrase.is_stock and left.is_known(phrase.previous))
    if link.tag != "link" or any(each.tag == "that" for each in phrase.links) or is_qualified:
        return False
    contains = (link.lower in ("in", "on") and counts) or (
        link.lower in ("in", "on", "to") and place.statement.counts_subject
    )
    if contains and not place.after(phrase.head) and phrase.determiner in ("a", "an", "each", "any", "the"):
        return True  # "at most 3 items in an order"
    if link.lower == "to" and is_verb(place, place.after(link)[0]):
        return bool(bounds)  # "must be 18 to open an account"
    if not phrase.is_stock:  # "to the standard of the trade" is a demand
        return (
            phrase.is_definite and link.lower == "of" and not place.statement.negated and _names_no_other(phrase, left)
        )
    after = [word for word in place.after(phrase.head) if word.lower != "of"]
    if any(fact.at in after[:1] for fact in bounds):  # "to anyone under 21", "for orders of 6 or more"
        return phrase.head.sense in ACTORS or not _names_something_else(place, left)
    if phrase.head.sense in ACTORS and link.lower == "to":
        return (phrase.is_definite or _is_demanded(place)) and _names_no_other(phrase, left)
    is_case = any(fact.kind == "value" and fact.at in after for fact in place.piece.facts)
    is_topic = link.lower in _TOPIC_LINKS and phrase.head.sense not in ACTORS
    return is_case or is_topic or (phrase.is_definite and link.lower in _PLAIN_LINKS)


def _names_no_other(phrase: Phrase, left: Leftovers) -> bool:
    """A report "to the regulator" is not `sent to the customer`."""
    said = {word.sense for word in phrase.place.statement.words}
    return not any(
        link.lower == phrase.links[-1].lower and article.tag == "the" and noun.sense not in said
        for field in left.used
        for link, article, noun in zip(field.core, field.core[1:], field.core[2:], strict=False)
    )


def _names_the_event(phrase: Phrase, left: Leftovers) -> bool:
    """That a period is counted from. A field that names its own must name the same."""
    fact = next(fact for fact in phrase.place.clause.facts if phrase.head in fact.anchor)
    if not any(field.is_moment or field.origin for field in fact.fields):
        if fact.at.family not in TIMES:  # it is what a number is compared with
            return phrase.is_stock and phrase.is_definite and not phrase.qualifies
        return all(word.tag in (*CONTENT, "the") or word.lower in ("of", "s") for word in fact.anchor)
    if not any(word.tag == "word" and left.is_known(word) for word in fact.anchor):
        return False
    inner = [link for link in phrase.links if link in fact.anchor]
    trails = phrase.previous.tag == "word" and left.is_known(phrase.previous) and not phrase.is_stock
    if trails or (phrase.head.is_participle and not phrase.qualifies):
        return False
    if phrase.qualifies and not inner and left.is_known(phrase.following):  # "the final hearing" is another one
        return False
    if phrase.is_definite:
        return not inner or inner[-1].lower in _NAMING_LINKS or (phrase.is_stock and not phrase.qualifies)
    return phrase.is_stock and not phrase.qualifies
