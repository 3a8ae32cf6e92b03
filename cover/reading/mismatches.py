"""A field may share its words with the text and still record something else."""

from collections.abc import Iterator
from itertools import pairwise

from jevctl.cover.reading.facts import Fact, Place
from jevctl.cover.reading.grammar import TIMES
from jevctl.cover.reading.names import ACTORS, EFFECTING, RANKS, STATIVE
from jevctl.cover.reading.pieces import Unreadable
from jevctl.cover.reading.profiles import Profile
from jevctl.cover.reading.vocabulary import (
    ATTITUDES,
    CLAIMANTS,
    ENABLING,
    LEVIES,
    OPPOSITE_LINKS,
    OPPOSITE_PARTICLES,
    PARTIES,
    RIVAL_ACTS,
    RIVAL_DIMENSIONS,
    SHIFTS,
    SUMMING,
)
from jevctl.cover.reading.words import CONTENT, Word, sense_of, stem_of, word_at

_ATTITUDES = set(map(sense_of, ATTITUDES))
_SHIFTS = set(map(sense_of, SHIFTS))
_MODALITIES = {"must": "require", "needs": "require", "excused": "require", "may": "allow", "banned": "allow"}
_ALLOW = sense_of("allow")
_PLAIN_VERBS = EFFECTING | STATIVE | set(map(sense_of, ENABLING))
_PEOPLE = ACTORS | RANKS | {Word(party, "party").sense for party in PARTIES}
_CUSTOMER = Word("customer", "party").sense
_AUXILIARIES = ("is", "are", "was", "were", "be", "been", "being")
_UNREAL = ("would", "appear", "appears", "subject to")
_ENDS = {"from": {"from", "origin", "source"}, "to": {"to", "destination"}}
_TIMING = ("late", "early", "again", "twice")


def refuse_mismatches(place: Place) -> None:
    tests = {
        "the text is about asking for or allowing this, and the field is not": _text_has_an_attitude,
        "the text is about a request or a need for this, and the field is not": _is_only_called_for,
        "the field is about asking for or allowing this, and the text is not": _field_has_an_attitude,
        "the number may be a difference, which no field holds": _is_a_difference,
        "the field has it the other way round": _is_reversed,
        "the field says more than the text, or something else": _says_more,
        "one is about what has happened, and the other about what may": _is_only_in_prospect,
        "the field counts something else": _counts_something_else,
        "the field leaves out what the text takes in": _leaves_something_out,
        "the text is about what is said or shown, and the field is not": _is_reported,
        "the field measures something else": _measures_something_else,
        "the field holds a limit or a total, and the text speaks of neither": _is_a_limit_or_a_total,
        "the period may be one to wait or to allow, which no field holds": _is_a_respite,
    }
    for fact in place.piece.facts:
        for why, differs in tests.items():
            if fact.kind in ("flag", "bound", "value") and differs(fact, place):
                raise Unreadable(why, place.piece.words)


def _attitude(word: Word) -> str:
    """What it makes of the thing that follows: required, allowed, asked for. Empty for any other word."""
    if word.tag in _MODALITIES:
        return sense_of(_MODALITIES[word.tag])
    return word.sense if word.sense in _ATTITUDES else ""


def _text_has_an_attitude(fact: Fact, place: Place) -> bool:
    """ "Must not require that it be insured" and "an attempt to withdraw" say nothing of whether it happened."""
    held = {_attitude(word) for field in fact.fields for word in (*field.named, *field.description)}
    words, is_flag = place.clause.words, fact.kind == "flag"
    actor = fact.fields[0].actor
    is_made_to = words[0].lower == "make" and actor and actor.sense in {word.sense for word in words[1:3]}
    if is_flag and is_made_to and place.statement.negated:  # "must not make the customer sign"
        return True
    for at, word in enumerate(words[: words.index(fact.at)]):
        is_verb = word in place.verbs
        if _attitude(word) in ("", *held) or (is_verb and word.sense == _ALLOW and place.statement.negated):
            continue  # what must not be allowed must not be
        is_recorded = any(word in other.words for other in place.clause.facts if other.kind == "flag")
        if is_recorded and (word not in place.piece.words or fact.kind == "bound"):
            continue
        following = words[at + 1].lower
        takes_a_clause = following in ("to", "that", "for") if is_verb else following in ("to", "that") and is_flag
        stands_near = word in place.piece.words or place.clause.role == "duty"
        if (is_verb and not word.is_participle) or (stands_near and (takes_a_clause or word.tag in _MODALITIES)):
            return True
    return False


def _is_only_called_for(fact: Fact, place: Place) -> bool:
    """ "If approval is required", "refunds must be allowed", "a request for a refund must be made"."""
    statement = place.statement
    described = [word for field in fact.fields for word in (*field.named, *field.description)]
    held = {"", *map(_attitude, described), *(word.sense for word in described)}
    if fact.kind == "flag" and place.clause.role in ("if", "unless", "only if"):
        return any(word.is_passive and _attitude(word) not in held for word in place.after(fact.at))
    if fact.kind == "flag" and place.clause.role == "subject" and not statement.duty.facts:
        attitudes = {_attitude(word) for word in statement.duty.words[:2]} - held
        return bool(attitudes - {_ALLOW} if statement.negated else attitudes)
    subject = [word for word in statement.subject.words if word.tag != "the"]
    head, link, topic = (word_at(subject, at) for at in range(3))
    is_about = head.sense in (_ATTITUDES | {sense_of("notice")}) - held and link.lower in ("for", "of")
    is_an_event = fact.kind == "flag" or fact.at.family in TIMES
    is_recorded = any(head in other.words for other in statement.subject.facts)
    return is_about and is_an_event and not is_recorded and any(field.knows(topic) for field in fact.fields)


def _field_has_an_attitude(fact: Fact, place: Place) -> bool:
    """ "The order can be refunded" is no refund."""
    core = fact.fields[0].core if fact.kind == "flag" else []
    said = {_attitude(word) for word in place.statement.words}
    said |= {_ALLOW} if place.statement.mood == "may" or place.statement.negated else set()
    main = core[: next((at for at, word in enumerate(core) if word.tag == "that"), None)]
    return any(
        _attitude(word) not in ("", *said) and (word.tag in _MODALITIES or word_at(main, at + 1).lower == "to")
        for at, word in enumerate(main)
    )


def _is_a_difference(fact: Fact, place: Place) -> bool:
    """ "Raised by 10 dollars" and "10 dollars above the reserve" put no limit of 10 on the price."""
    if fact.at.tag != "measure" or fact.fields[0].is_moment:
        return False
    field, before, following = fact.fields[0], place.before(fact.at), word_at(place.after(fact.at), 0)
    if field.senses & _SHIFTS or "than" in field.tags or any(word.lower == "by" for word in field.core):
        return False
    previous = word_at(before, len(before) - 1)
    is_a_level = fact.at.lower.startswith(("above", "below", "under", "over", "beyond"))
    shifts = previous.sense in _SHIFTS and not is_a_level
    is_a_margin = previous.lower == "by" and following.tag not in CONTENT  # not "by two persons"
    return shifts or is_a_margin or following.tag == "than" or following.lower in ("under", "over")


def _is_reversed(fact: Fact, place: Place) -> bool:
    said = [*place.subject, *place.clause.words] if place.clause.role == "duty" else place.piece.words
    tested = [each.at for each in place.statement.subject.facts if each is not fact]  # "only managers"
    own = [word for word in said if word not in (*fact.anchor, *tested)]
    if fact.kind == "value" and _is_the_other_end(fact, place):
        return True
    is_an_act = fact.kind == "flag" or (fact.at.family in TIMES and not fact.fields[0].is_moment)
    if is_an_act and _swaps_roles(fact.fields[0], own):
        return True
    return any(_has_opposite_link(field, said) for field in fact.fields) or _names_a_rival(fact, said)


def _is_the_other_end(fact: Fact, place: Place) -> bool:
    """ "From France" is no `destination`."""
    link = next((word.lower for word in reversed(place.before(fact.at)) if word.tag != "the"), "")
    described = {word.lower for word in (*fact.fields[0].named, *fact.fields[0].core)}
    ends = {way for way, words in _ENDS.items() if described & words}
    return link in _ENDS and bool(ends) and link not in ends


def _names_a_rival(fact: Fact, said: list[Word]) -> bool:
    """ "Kept" is not `destroyed`, nor "wide" `height`, nor "opted in" `opted out`."""
    field = fact.fields[0]
    ours, its = ({word.stem for word in words} for words in (said, (*field.named, *field.core)))
    rivals = RIVAL_ACTS if fact.kind == "flag" else RIVAL_DIMENSIONS
    one, other = ({side for side in rivals if stems & set(stem_of(side).split())} for stems in (ours, its))
    if one and other and not one & other:
        return True
    return any(
        verb.sense == other_verb.sense and {particle.lower, other_particle.lower} in OPPOSITE_PARTICLES
        for verb, particle in pairwise(said)
        for other_verb, other_particle in pairwise(field.core)
    )


def _says_more(fact: Fact, place: Place) -> bool:
    """`Paid late`, `shipped or cancelled`, `will be shipped` and `all were damaged` are not the plain verb."""
    if fact.kind != "flag":
        return False
    core, said = fact.fields[0].core, {word.sense for word in place.statement.words}
    for at, verb in enumerate(core):
        following, second = word_at(core, at + 1), word_at(core, at + 2)
        if verb.is_participle and verb.sense in said:
            adds_a_verb = following.tag in ("and", "or") and second.is_participle and second.sense not in said
            if adds_a_verb or (following.lower in _TIMING and following.sense not in said):
                return True
    is_to_come = any(word.lower == "will" for word in core)
    if is_to_come != any(word.lower == "will" for word in place.clause.words):
        return True
    is_ever = any(word.lower == "ever" for word in place.piece.words) and all(word.lower != "ever" for word in core)
    if is_ever and place.clause.role != "duty":
        return True
    first = word_at(core, 0)
    if place.clause.role != "duty" or first.sense in said:
        return False
    return first.lower in (("all", "every", "each") if place.statement.negated else ("some", "any", "at least one"))


def _is_only_in_prospect(fact: Fact, place: Place) -> bool:
    """ "Refundable", "yet to be refunded" and "would be refunded" are not `refunded`."""
    if fact.kind != "flag":
        return False
    described, before = [*fact.fields[0].named, *fact.fields[0].core], place.before(fact.at)
    alike = [word for word in described if word.sense == fact.at.sense]
    if alike and all(word.lower.endswith("ble") != fact.at.lower.endswith("ble") for word in alike):
        return True
    held = {word.lower for word in described}
    is_ahead = any(
        to.lower == "to" and (word.tag == "is" or word.lower in ("yet", "about", "remain", "remains"))
        for word, to in pairwise(before)
    )
    return (is_ahead and "to" not in held) or any(word.lower in _UNREAL and word.lower not in held for word in before)


def _counts_something_else(fact: Fact, place: Place) -> bool:
    """ "May return at most 3 items" is not about `items bought`, nor "at most 3 may be late" about all of them."""
    if fact.at.tag != "measure" or fact.at.unit or fact.kind != "bound":
        return False
    field, statement = fact.fields[0], place.statement
    said = {word.sense for word in statement.words}
    acts = {word.sense for word in field.core if word.is_participle and word.tag == "word"}
    duty = Place(statement, statement.duty, statement.duty.pieces[0]) if statement.duty.pieces else place
    verbs = [word for word in duty.verbs if word.tag == "word" and not field.knows(word)]
    if place.clause.role == "subject" and statement.counts_subject and not statement.duty.facts:
        return any(verb.sense not in _PLAIN_VERBS for verb in verbs)
    is_another_act = bool(acts) and not acts & said and place.clause.role == "duty"
    is_telling = statement.mood == "may" and not acts <= _PLAIN_VERBS
    return is_another_act and (is_telling or any(verb.sense not in _PLAIN_VERBS for verb in verbs))


def _leaves_something_out(fact: Fact, place: Place) -> bool:
    """ "With tax" is not `without tax`, nor "tests" `failed tests`."""
    if fact.at.tag != "measure" or fact.fields[0].is_moment:
        return False
    field, words = fact.fields[0], [word for clause in place.statement.clauses for word in clause.words]
    said = {word.sense for word in (*words, *place.statement.words)}
    denied = {word.sense for no, word in pairwise(field.description) if no.tag in ("not", "unless")}
    denies = place.statement.having("unless") or any(word.tag == "not" for word in words)
    counted = {word.sense for word in fact.words if word.tag == "word"}
    kinds = {kind.sense for kind, noun in pairwise(field.core) if kind.is_participle and noun.sense in counted}
    return bool((denied & said and not denies) or kinds - said)


def _is_reported(fact: Fact, place: Place) -> bool:
    """ "Must state the order is paid", "must show the order as paid"."""
    before = place.before(fact.at)
    if fact.kind == "bound" or len(before) < 2 or before[0] not in place.verbs or before[1].tag != "the":
        return False
    is_known = any(field.knows(before[0]) for each in place.piece.facts for field in each.fields)
    has_a_clause = before[-1].tag == "is" or before[-1].lower == "as"
    return has_a_clause and not is_known and not any(word.tag in ("that", "before", "until") for word in before)


def _measures_something_else(fact: Fact, place: Place) -> bool:
    """A refund's amount is not the `refund fee`, nor what it "must leave", nor what it "takes the price below"."""
    field = fact.fields[0]
    if not fact.at.unit or field.is_moment:
        return False
    said = {word.sense for word in place.statement.words}
    levies = {word.sense for noun, word in pairwise(field.core) if noun.sense in said and word.lower in LEVIES}
    is_a_shift = any(noun.sense in said and word.sense in _SHIFTS for noun, word in pairwise(field.core))
    if levies - said or (is_a_shift and not said & _SHIFTS):
        return True
    verbs = [verb for verb in place.verbs if verb.tag == "word" and not field.knows(verb)]
    if fact.at.family in TIMES:
        is_a_span = any(word.lower in ("length", "duration") for word in field.core)
        return is_a_span and any(verb.sense == sense_of("begin") for verb in verbs)
    before = place.before(fact.at)
    article, last = (word_at(before, len(before) - back) for back in (2, 1))
    is_of_the_object = article.lower == "the" and last.tag == "word" and not field.knows(last)
    is_of_the_verb = last in verbs and last.sense not in _PLAIN_VERBS
    return bool(field.things & said) and (is_of_the_object or is_of_the_verb)


def _is_a_limit_or_a_total(fact: Fact, place: Place) -> bool:
    """ "A refund" is neither the `refund limit` nor the `total of refunds`."""
    if fact.at.tag != "measure":
        return False
    core, words = fact.fields[0].core, place.statement.words
    said = {word.stem for word in words}
    is_a_limit = any(noun.stem in said and word.lower in ("limit", "cap") for noun, word in pairwise(core))
    singles = {noun.stem for one, noun in pairwise(place.subject[:2]) if one.lower in ("a", "an", "each")}
    is_a_total = word_at(core, 0).lower in SUMMING and any(w.stem in singles and w.lower.endswith("s") for w in core)
    is_a_total |= word_at(core, 0).lower in SUMMING and [word.lower for word in place.after(fact.at)] == ["each"]
    return is_a_total or (is_a_limit and not any("limit" in word.lower or word.tag == "limit" for word in words))


def _is_a_respite(fact: Fact, place: Place) -> bool:
    """ "Not for at least 30 days" and "give them at least 10 days to pay" are about the time before it."""
    if fact.at.family not in TIMES or not fact.at.op.startswith(">") or place.clause.role != "duty":
        return False
    field = fact.fields[0]
    is_until_it = field.is_moment or field.ends_at_an_event
    follows_for = [word.lower for word in place.before(fact.at)[-1:]] == ["for"]
    waits = place.statement.negated and follows_for and (is_until_it or "least" in fact.at.lower)
    is_given = any(verb.lower in ("give", "given", "have", "allowed") for verb in place.verbs)
    return waits or (is_given and is_until_it and word_at(place.after(fact.at), 0).lower == "to")


def _links(words: list[Word]) -> set[tuple[str, str]]:
    """Each preposition, with the sense of the word that it leads to."""
    telling = [word for word in words if word.tag not in ("the", "filler")]
    return {
        (word.tag if word.tag in ("before", "after") else word.op or word.lower, noun.sense)
        for word, noun in pairwise(telling)
    }


def _has_opposite_link(field: Profile, said: list[Word]) -> bool:
    """ "Paid before delivery" is not `paid after delivery`."""
    ours, its = _links(said), _links(field.core)
    return any(
        noun == other_noun and {link, other} in OPPOSITE_LINKS
        for link, noun in ours - its
        for other, other_noun in its - ours
    )


def _swaps_roles(field: Profile, said: list[Word]) -> bool:
    """ "The tenant must pay the landlord" is not `the landlord paid the tenant`, nor `the agent paid`."""
    for pivot in (word for word in field.core if word.is_participle or word.tag == "than"):
        same = next((word for word in said if word.sense == pivot.sense), None)
        if same is None:
            continue
        ours, its = dict(_doers(said, same)), dict(_doers(field.core, pivot))
        swapped = {noun for noun in ours.keys() & its.keys() if ours[noun] != its[noun]}
        if swapped & _PEOPLE or len({ours[noun] for noun in swapped}) > 1:
            return True
        for acts in True, False:
            one, other = ({noun for noun in each if each[noun] == acts} for each in (ours, its))
            are_people = one & _PEOPLE and (other & _PEOPLE or (acts and other - ours.keys()))
            if are_people and not one & other & _PEOPLE:
                return True
    return False


def _doers(words: list[Word], verb: Word) -> Iterator[tuple[str, bool]]:
    """The sense of each noun, and whether it is the one that acts."""
    at = words.index(verb)
    is_passive = verb.is_participle and any(word.lower in _AUXILIARIES for word in words[max(0, at - 2) : at])
    for place, word in enumerate(words):
        following = word_at(words, place + 1)
        qualifies = following is not verb and (following.lower == "s" or following.tag == "word")
        lead = next((each.lower for each in reversed(words[:place]) if each.tag not in ("the", *CONTENT)), "")
        if word.tag in ("word", "party") and word is not verb and not qualifies and lead != "of":
            sense = _CUSTOMER if word.lower in CLAIMANTS else word.stem if verb.tag == "than" else word.sense
            yield sense, lead == "by" or (place < at and not is_passive)
