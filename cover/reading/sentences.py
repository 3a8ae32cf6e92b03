"""Cutting a rule into sentences, with their headings and brackets set apart."""

from collections.abc import Iterator

from jevctl.cover.reading.idioms import mark_others, mark_verb, repeat_verbs
from jevctl.cover.reading.measures import measured
from jevctl.cover.reading.pieces import Clause, Unreadable, clause_of
from jevctl.cover.reading.words import CONTENT, Word

MODALS = ("must", "may", "banned", "excused", "exempt")
_NOUNS = (*CONTENT, "measure", "unit", "ref", "quote", "date")


def sentences_of(text: str) -> Iterator[tuple[list[Clause], list[Word]]]:
    """Each with the heading that it stands under. What a semicolon sets apart is a sentence too."""
    heading: list[Clause] = []
    words = _bracketed(measured(text))
    mark_others(words)
    for whole in _sentences(words):
        own, sentence = _headed(whole)
        heading = own or heading
        yield from ((heading, mark_verb(repeat_verbs(part))) for part in _parts(sentence))


def _bracketed(words: list[Word]) -> list[Word]:
    """Hangs what is in brackets on the noun before it. Any other word may be dropped, and its remark with it."""
    levels: list[list[Word]] = [[]]
    for word in words:
        if word.tag == "(":
            levels.append([])
        elif word.tag == ")" and len(levels) > 1:
            inner = levels.pop()
            if levels[-1] and levels[-1][-1].tag in _NOUNS and len(levels) == 1:
                levels[-1][-1].aside += inner
            else:
                levels[-1] += inner
        else:
            levels[-1].append(word)
    return [word for level in levels for word in level]


def _split(words: list[Word], tag: str) -> Iterator[list[Word]]:
    start = 0
    for at, word in enumerate([*words, Word("", tag)]):
        if word.tag == tag:
            yield words[start:at]
            start = at + 1


def trimmed(words: list[Word]) -> list[Word]:
    kept = [at for at, word in enumerate(words) if word.tag not in (",", ";", ":", "and", "or", "item")]
    return words[kept[0] : kept[-1] + 1] if kept else []


def _sentences(words: list[Word]) -> list[list[Word]]:
    sentences = [kept for part in _split(words, ".") if (kept := trimmed(part))]
    if len(sentences) > 1 and _is_heading(sentences[0]) and sentences[0][0].tag == "word":
        sentences[:2] = [[*sentences[0], Word(":", ":"), *sentences[1]]] if has_mood(sentences[1]) else sentences[:2]
    return sentences


def has_mood(words: list[Word]) -> bool:
    return any(word.tag in (*MODALS, "needs") for word in words)


def _is_heading(words: list[Word]) -> bool:
    return len(words) <= 5 and all(word.tag in (*CONTENT, "and", "link") for word in words)


def _headed(sentence: list[Word]) -> tuple[list[Clause], list[Word]]:
    first = next(_split(sentence, ":"))
    if len(first) < len(sentence) and _is_heading(first):
        return [clause_of("heading", first)], sentence[len(first) + 1 :]
    return [], sentence


def _parts(sentence: list[Word]) -> list[list[Word]]:
    """A semicolon parts statements, but after a colon it parts the items of a list."""
    tags = [word.tag for word in sentence]
    if ":" in tags or "item" in tags:
        return [[Word(";", ",") if word.tag == ";" else word for word in sentence if word.tag not in (":", "item")]]
    parts = [part for part in _split(sentence, ";") if part]
    for part in parts[1:]:
        if part[0].tag == "or":
            raise Unreadable("it offers a choice between whole rules", part)
    return [kept for part in parts if (kept := trimmed(part))]
