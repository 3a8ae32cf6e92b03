"""Where the text speaks of the form of a string: its length, what it holds, how it begins and ends."""

from itertools import pairwise

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.candidates import compared
from jevctl.cover.reading.glosses import Gloss
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.words import CONTENT, Word, first, has, senses
from jevctl.cover.syntax import literal

_COUNTERS = {
    "size": senses("character, char"),
    "word_count": senses("word"),
    "sentence_count": senses("sentence"),
    "paragraph_count": senses("paragraph"),
    "bullet_count": senses("bullet"),
    "placeholder_count": senses("placeholder"),
}
_MARKS = {"comma": ",", "semicolon": ";", "colon": ":", "space": " ", "exclam": "!", "question": "?"}
_CASES = {"lowercas": "is_lowercase", "uppercas": "is_uppercase", "capit": "is_uppercase", "json": "is_json"}
_CLASSES = {"digit": "[0-9]", "uppercas": "[A-Z]", "capit": "[A-Z]", "lowercas": "[a-z]"}
# Unicode's classes would take the engine a millisecond a record.
_LETTER, _NOT_ASCII = "[A-Za-z]", "[^[:ascii:]]"
_ENDS = dict.fromkeys(senses("begin"), "startsWith") | dict.fromkeys(senses("end, finish"), "endsWith")
_HOLDING = senses("contain, include, mention, use, say, have, appear, occur")
_CONTAINING = senses("contain, include, have")
_WORDS = senses("word, keyword, term")
_WRAPPING = senses("wrap, enclose, surround, put")
# What talk of form is made of, and so needs no field to account for it.
_TALK = senses("""
    write, say, mention, respond, output, text, message, word, keyword, term, phrase, letter, exact, format, wrap, mark,
    point, markdown, throughout, anywhere, limit, keep, consist, times, case, represented, square, brackets, separated,
    divider, essay, poem, song, story, post, article, email, proposal, haiku, riddle, limerick, tweet, entire, whole,
    block, string
""")
_PARTS = senses("each, every, title, heading, line, section, first, last, paragraph, sentence, item")


def counted_form(statement: Statement, measure: Word, op: str, terms: Terms) -> Anchor | None:
    """ "At most 300 words", "the word X at least twice"."""
    gloss, noun = _text(statement, measure, terms), measure.next
    if gloss is None or measure.unit:
        return None
    sought = _sought([word for word in statement.words if word.at < measure.at])
    if measure.previous is statement.verb and statement.verb.sense in senses("highlight, italicize"):
        term, own = f"highlight_count({gloss.name})", [statement.verb, noun]
    elif counter := next((name for name, nouns in _COUNTERS.items() if noun.sense in nouns), None):
        term, own = f"{counter}({gloss.name})", [noun]
    elif len(sought) == 1 and (measure.lower.endswith(("once", "twice")) or noun.lower == "times"):
        word, text = sought[0]
        is_word = word.previous.sense in _WORDS or (len(text) > 1 and statement.verb.sense not in _CONTAINING)
        term, own = f"{'mentions' if is_word else 'occurrences'}({gloss.name}, {literal(text)})", [word]
    else:
        return None
    anchor = Anchor("bound", compared(term, op, measure), measure, [gloss], [*own, *_talk(statement)], op, term)
    return None if _speaks_of_parts(statement, own, gloss) else anchor


def find_forms(statement: Statement, terms: Terms) -> list[Anchor]:
    taken, found = [word for anchor in statement.anchors for word in anchor.words], []
    for word in statement.body if terms.texts else ():
        if (
            word not in taken
            and (gloss := _text(statement, word, terms))
            and not _speaks_of_parts(statement, taken, gloss)
            and (form := _form(word, gloss, statement))
        ):
            anchor = Anchor("form", form[0], word, [gloss], [*form[1], *_talk(statement)], subject=gloss.name)
            if anchor.source.startswith("!is_"):  # "123" is not in lower case, and yet has no capital
                anchor.source, anchor.possibly = f"{form[0]} && {gloss.name}.matches({literal(_LETTER)})", form[0]
            elif word.stem in _CASES and ".matches" in anchor.source:  # "É" may count
                anchor.possibly = f"{form[0]} || {gloss.name}.matches({literal(_NOT_ASCII)})"
            elif anchor.source.startswith("occurrences") and statement.verb.sense not in _CONTAINING:
                # To say "mail" is not to say "AI".
                anchor.source, anchor.possibly = form[0].replace("occurrences", "mentions", 1), form[0]
            found.append(anchor)
    return found


def _form(word: Word, gloss: Gloss, statement: Statement) -> tuple[str, list[Word]] | None:
    words, name = statement.words, gloss.name
    earlier, following = words[: words.index(word)], word.next
    if word.tag == "quote":
        text = literal(word.text[1:-1])
        verbs = [each for each in earlier if each.sense in _ENDS or each.sense in _HOLDING]
        is_at_an_end = first(verbs[-1:]).sense in _ENDS
        if word.previous.tag in ("only", "than") or (word.previous.sense in _WORDS and is_at_an_end):
            return None  # to say only "OK" is more than to say it, and "It" does not start with the word "I"
        if is_at_an_end:
            return f"{name}.trim().{_ENDS[verbs[-1].sense]}({text})", verbs[-1:]
        if not any(each.sense in _HOLDING for each in words):
            return None
        return (
            f"{'mentions' if any(each.sense in _WORDS for each in earlier) else 'occurrences'}({name}, {text}) > 0",
            [],
        )
    if word.stem in _MARKS and (word.stem not in ("exclam", "question") or following.stem in ("mark", "point")):
        return None if statement.verb.stem == "consist" else (f"{name}.contains({literal(_MARKS[word.stem])})", [])
    is_wrapped = statement.verb.sense in _WRAPPING or word.previous.previous.lower in ("in", "within", "inside")
    if word.stem in ("quotat", "quot") and word.previous.lower == "double" and is_wrapped:
        return f"{name}.trim().startsWith('\"') && {name}.trim().endsWith('\"')", earlier[-1:]
    is_one = word.previous.lower in ("a", "an") and (word.stem == "digit" or following.lower in ("letter", "character"))
    if word.stem in _CLASSES and is_one:
        verb = first(each for each in reversed(earlier) if each.sense in _ENDS or each.sense in _HOLDING)
        return (f'{name}.matches("{_CLASSES[word.stem]}")', []) if verb.sense in _HOLDING else None
    if word.stem in _CASES and not any(each.sense in _ENDS for each in earlier):  # which is of one letter alone
        test = _case(word, gloss, statement, earlier)
        return (test, []) if test else None
    return (f"size({name}) == 0", []) if word.lower in ("empty", "blank") else None


def _case(word: Word, gloss: Gloss, statement: Statement, earlier: list[Word]) -> str:
    """That all of it is so, or none of it. To contain capitals, or to be capitalized, is neither."""
    is_contained = any(w.sense in _CONTAINING or w.stem == "consist" for w in earlier if w.role == word.role)
    is_lacking = statement.negated or any(each.tag == "not" for each in earlier[-2:])
    if word.stem == "json":
        return "" if is_contained else f"is_json({gloss.name})"
    if word.next.sense in _WORDS or word.is_participle:
        return ""
    if not is_lacking:
        is_all = not is_contained or (gloss.is_prose and has(earlier, "only"))
        return f"{_CASES[word.stem]}({gloss.name})" if is_all else ""
    is_of_letters = word.next.stem in ("letter", "charact") or word.next.tag not in CONTENT
    if not is_of_letters or any(each.lower in ("in", "be", "all", "entirely") for each in earlier[-2:]):
        return ""  # "not in capitals" may allow some, or none
    return f"!{'is_uppercase' if word.stem == 'lowercas' else 'is_lowercase'}({gloss.name})"


def _text(statement: Statement, word: Word, terms: Terms) -> Gloss | None:
    """The string that the statement names; a command that names none speaks of the only prose."""
    near = statement.nearness(word)
    fits = {each: each.fit(near) for each in terms.glosses.values() if each.type == "string" and not each.is_tool}
    best = [each for each, fit in fits.items() if fit == max(fits.values()) and (fit or each.is_prose)]
    return best[0] if len(best) == 1 and best[0].name in terms.texts else None


def _sought(words: list[Word]) -> list[tuple[Word, str]]:
    """What is quoted, or follows "the word" or "the letter"."""
    quoted = [(word, word.text[1:-1]) for word in words if word.tag == "quote"]
    return quoted or [(word, word.text) for before, word in pairwise(words) if before.lower in ("word", "letter")]


def _talk(statement: Statement) -> list[Word]:
    return [word for word in statement.words if word.sense in _TALK]


def _speaks_of_parts(statement: Statement, counted: list[Word], gloss: Gloss) -> bool:
    """ "Each paragraph must have 3 sentences" is not about the whole text."""
    wholes = [word for word in statement.words if word.tag == "the" and word.next.sense == gloss.title[-1].sense]
    words = [word for word in statement.words if word.previous.tag != "measure" and (word.at or word.role == "subject")]
    parts = [word for word in words if word.sense in _PARTS]
    parts += [word for word in words if word.lower == "words" and word.next.tag in ("measure", "link")]
    wholes += [word for word in statement.words if _is_of_its_name(word, gloss)]
    is_of_each_word = any(w.lower == "word" and w.role == "subject" and w.next.tag == "link" for w in statement.words)
    return is_of_each_word or any(word not in (*counted, *wholes) for word in parts)


def _is_of_its_name(word: Word, gloss: Gloss) -> bool:
    """A field may itself be a title, or a subject line."""
    is_line = word.stem == "line" and word.sense in gloss.senses and word.previous.lower not in ("each", "every")
    return is_line or word.sense == gloss.title[-1].sense
