"""Where a statement's subject begins, where its verb stands, and where it ends."""

from jevctl.cover.reading.grammar import TIMES
from jevctl.cover.reading.pieces import Unreadable
from jevctl.cover.reading.sentences import MODALS, has_mood
from jevctl.cover.reading.words import CONTENT, Word, word_at

OPENERS = ("if", "only if", "iff", "unless", "aside", "then")
_FRONTED = (*OPENERS, "link", "cites", "after", "before", "measure", "filler", "until")
_PRONOUNS = ("you", "it", "they", "we", "there", "make sure")
_SUBJECT_STARTS = ("the", "party", "filler", "not", "measure", "only", *MODALS)


def main_start(words: list[Word]) -> int:
    """Past whatever comes before the subject."""
    commas = [at for at, word in enumerate(words[:-1]) if word.tag == "," and words[at + 1].tag not in ("and", "or")]
    first = word_at(words, 0)
    is_subject = first.lower in _PRONOUNS or (first.tag == "measure" and first.family not in TIMES)
    if is_subject or not (first.tag in _FRONTED or first.lower == "without"):
        return 0
    if not commas:
        return _start_without_comma(words) if first.tag in OPENERS else 0
    for moods in MODALS, ("needs",), ("is",):
        for verb in (at for at in range(commas[0], len(words)) if words[at].tag in moods):
            before = [at for at in commas if at < verb and words[at + 1].tag not in (*OPENERS, "link", "cites")]
            likely = [at for at in before if words[at + 1].tag in _SUBJECT_STARTS and words[at + 2 : at + 3]]
            likely = [at for at in likely if words[at + 2].tag != "," and at + 1 != verb] or before
            if likely:
                return likely[-1 if moods == MODALS or likely[-1] == before[-1] else 0] + 1
    return commas[0] + 1


def _start_without_comma(words: list[Word]) -> int:
    """At "then", or at an article shortly before the modal."""
    modal = next((at for at, word in enumerate(words) if word.tag in MODALS), 0)
    starts = [at for at, word in enumerate(words) if word.lower == "then"] or [
        at
        for at in range(max(4, modal - 3), modal)
        if words[at].tag == "the" and words[at - 1].tag in ("measure", "word")
    ]
    if not starts:
        raise Unreadable("no comma shows where its condition ends", words)
    return starts[0]


def main_verb(words: list[Word]) -> int | None:
    """Where the subject ends. There is none in a command or a fragment."""
    for moods in MODALS, ("needs",), ("is",):
        relatives = 0  # each takes the next weak verb for its own
        for at, word in enumerate(words):
            in_subject = word.lower == "except" and all(each.tag in ("the", *CONTENT) for each in words[:at])
            if word.tag in OPENERS and not (in_subject or any(each.tag in MODALS for each in words[at:])):
                break
            before = words[max(0, at - 2) : at]
            dependent = any(each.tag == "that" for each in before) or (before and before[-1].lower == "to")
            if word.tag in moods and not dependent and not (relatives and moods == ("is",)):
                return at
            relatives += word.tag == "that" or (
                word.tag in ("after", "before") and bool(before) and before[-1].tag == "measure"
            )
            relatives -= bool(relatives) and word.tag == "is"
    return None


def statement_end(words: list[Word], verb: int | None) -> int:
    for at in range(1 if verb is None else verb + 1, len(words) - 1):
        word, following = words[at], words[at + 1 :]
        if word.tag == "," and following[0].lower == "which" and following[1:2] and following[1].tag == "must":
            return at
        if word.tag == "and" or (word.tag == "," and following[0].tag in MODALS):
            stop = next((n for n, each in enumerate(following) if each.tag in (",", "and", "or", "that")), None)
            opens = following[0].tag == "if" and words[at - 1].tag == "," and has_mood(following)
            own = following[0].tag not in OPENERS and has_mood(following[:stop])
            if opens or own or (word.lower == "but" and following[0].lower == "not"):
                return at
    return len(words)
