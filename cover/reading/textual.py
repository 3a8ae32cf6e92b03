"""Facts about the form of a text: its length, what it holds, how it begins and ends."""

from itertools import pairwise

from jevctl.cover.reading.facts import Fact, Place, leading
from jevctl.cover.reading.profiles import Profile, clear_best, weighed
from jevctl.cover.reading.words import Word, sense_of, stem_of
from jevctl.cover.syntax import literal


def _stems(listed: str) -> set[str]:
    return {stem_of(word) for word in listed.split()}


_COUNTERS = {
    "size": _stems("character char"),
    "word_count": _stems("word"),
    "sentence_count": _stems("sentence"),
    "paragraph_count": _stems("paragraph"),
    "bullet_count": _stems("bullet"),
    "placeholder_count": _stems("placeholder"),
}
_MARKS = {"comma": ",", "semicolon": ";", "colon": ":", "exclam": "!", "question": "?"}
_CASES = {"lowercas": "is_lowercase", "uppercas": "is_uppercase", "capit": "is_uppercase", "json": "is_json"}
_HOLDING = _stems("contain include mention use say have appear occur")
_WORDS = _stems("word keyword term")
# What talk of form is made of, and so needs no field to account for it.
_TALK = _stems(
    """write written say mention respond answer reply response output text message word keyword term phrase letter
    exact format wrap wrapped mark point markdown throughout anywhere limit keep consist times case represented square
    brackets separated divider essay poem song story post article email proposal haiku riddle limerick tweet"""
)
_PARTS = _stems("each every title heading line section first last paragraph sentence item")


def counted_form(place: Place, measure: Word, profiles: list[Profile]) -> tuple[str, Profile, list[Word]] | None:
    """What "at most 300 words" or "the word X at least twice" counts, in which field, and by which words."""
    field = _text_field(place, profiles)
    if field is None or measure.unit:
        return None
    noun = leading(place.after(measure))[:1]
    if place.verbs and place.verbs[0].stem in _stems("highlight italicize") and not place.before(measure)[1:]:
        return f"highlight_count({field.name})", field, [place.verbs[0], *leading(place.after(measure)), *_talk(place)]
    term = next((f"{name}({field.name})" for name, stems in _COUNTERS.items() if noun and noun[0].stem in stems), None)
    sought = [(word, text) for word, text in _sought([*place.subject, *place.before(measure)])]
    if (
        term is None
        and len(sought) == 1
        and (measure.lower.endswith(("once", "twice")) or (noun and noun[0].lower == "times"))
    ):
        word, text = sought[0]
        noun.append(word)
        term = f"{'occurrences' if len(text) == 1 else 'mentions'}({field.name}, {literal(text)})"
    if term is None or _speaks_of_parts(place, noun):
        return None
    return term, field, [*noun, *_talk(place)]


def find_forms(place: Place, profiles: list[Profile]) -> None:
    field = _text_field(place, profiles)
    # 'The word "x" must not appear' has its form for a subject.
    appears = place.clause.role == "subject" and len(place.clause.pieces) == 1
    appears &= any(word.sense in _stems("appear use occur") for word in place.statement.duty.words)
    appears &= not place.statement.duty.facts
    if (
        field is None
        or place.piece.facts
        or not (place.clause.role == "duty" or appears)
        or _speaks_of_parts(place, [])
    ):
        return
    listed = place.clause.words[: place.clause.words.index(place.piece.words[-1]) + 1]
    for word in place.piece.words:
        if found := _form(word, field.name, place, [*place.subject, *listed]):
            place.piece.facts.append(Fact("form", found[0], word, [field], [word, *found[1], *_talk(place)]))


def _form(word: Word, name: str, place: Place, context: list[Word]) -> tuple[str, list[Word]] | None:
    if word.tag == "quote":
        text = literal(word.text[1:-1])
        for verb, method in (
            (sense_of("begin"), "startsWith"),
            (sense_of("end"), "endsWith"),
            (sense_of("finish"), "endsWith"),
        ):
            if verbs := [each for each in context if each.sense == verb]:
                return f"{name}.trim().{method}({text})", verbs
        if not any(each.stem in _HOLDING for each in (*context, *place.statement.duty.words)):
            return None
        is_word = any(each.stem in _WORDS for each in context)
        return f"{'mentions' if is_word else 'occurrences'}({name}, {text}) > 0", []
    following = [each.stem for each in place.after(word)[:1]]
    if word.stem in _MARKS and (word.stem not in ("exclam", "question") or following in (["mark"], ["point"])):
        return f"{name}.contains({literal(_MARKS[word.stem])})", []
    if word.stem in ("quotat", "quot") and any(each.lower == "double" for each in context):
        wrapped = f"{name}.trim().startsWith('\"') && {name}.trim().endsWith('\"')"
        return wrapped, [each for each in context if each.lower == "double"]
    if word.stem in _CASES:
        only = [each for each in place.piece.words if each.tag == "only"]
        lacking = place.statement.negated or any(each.tag == "not" for each in place.before(word))
        if lacking and word.stem != "json":  # "no capital letters" denies that there are any, not that all are
            return f"!{'is_uppercase' if word.stem == 'lowercas' else 'is_lowercase'}({name})", only
        return f"{_CASES[word.stem]}({name})", only
    if word.stem in ("empti", "blank"):
        return f"size({name}) == 0", []
    return None


def _text_field(place: Place, profiles: list[Profile]) -> Profile | None:
    """The string that the statement names; a command that names none speaks of the only prose."""
    strings = [each for each in profiles if each.type == "string" and not each.is_tool]
    weights = weighed((place.piece.words, 0.5), (place.subject, 1.0))
    prose = [each for each in strings if each.is_prose]
    return clear_best({each: each.score(weights) for each in strings}) or (prose[0] if len(prose) == 1 else None)


def _sought(words: list[Word]) -> list[tuple[Word, str]]:
    """What is quoted, or follows "the word" or "the letter"."""
    quoted = [(word, word.text[1:-1]) for word in words if word.tag == "quote"]
    named = [(word, word.text) for before, word in pairwise(words) if before.lower in ("word", "letter")]
    return quoted or named


def _talk(place: Place) -> list[Word]:
    return [word for word in place.statement.words if word.stem in _TALK]


def _speaks_of_parts(place: Place, counted: list[Word]) -> bool:
    """ "Each paragraph must have 3 sentences" is not about the whole text."""
    return any(word.stem in _PARTS and word not in counted for word in (*place.subject, *place.piece.words))
