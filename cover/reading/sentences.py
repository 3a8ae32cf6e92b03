"""Cutting a text into sentences, and those into one part for each modal verb."""

import re
from collections.abc import Iterator
from itertools import pairwise

from jevctl.cover.reading.grammar import CONDITIONS, MODALS
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has, word_at

_FINITE = re.compile(r"(get|receive|pay|incur|earn|cost|expire|last|hold|take|weigh|contain)s?|appl(y|ies)")
_CLAUSAL = ("aside", "that", "until")
_INFLECTED = re.compile(r"([^s]s|[^e]ed|\w{3}ing)$")


def sentences_of(words: list[Word]) -> list[list[Word]]:
    parts: list[list[Word]] = [[]]
    depth = 0
    for word in words:
        depth += word.tag == "("
        word.bracketed = depth > 0
        depth -= word.tag == ")" and depth > 0
        if word.tag in (".", ";") and not word.bracketed:
            parts.append([word])
        elif word.tag != "item":
            parts[-1].append(word)
    sentences: list[list[Word]] = []
    for part in (part for part in parts if any(word.tag not in (".", ";", "and", "or") for word in part)):
        if sentences and part[0].tag == ";" and not has(part[:8], *MODALS, "is"):  # the next item of a list
            part[0].tag = ","
            sentences[-1] += part
        elif sentences and first(word for word in part if word.tag not in (".", ";")).tag == "or":
            raise Unreadable("it offers a choice of demands", part[1:])
        elif sentences and _leads_into_a_list(sentences[-1]):
            raise Unreadable("this may be an item of the list, or a rule of its own", part[1:])
        else:
            sentences.append([word for word in part if word.tag not in (".", ";")])
    return sentences


def _leads_into_a_list(sentence: list[Word]) -> bool:
    """ "Do not:" or "If it is late:" bears on what follows, unlike a heading."""
    colon = next((at for at, word in enumerate(sentence) if word.tag == ":"), 0)
    return has(sentence[:colon], *MODALS, *CONDITIONS, "is", "not", "link", "per", "the")


def parts_of(sentence: list[Word]) -> Iterator[tuple[list[Word], Word]]:
    """Each with its modal."""
    modals = _modals(sentence) or [_implied_modal(sentence)]
    cuts = [0, *(_cut(sentence, *pair) for pair in pairwise(modals)), len(sentence)]
    return zip((sentence[start:end] for start, end in pairwise(cuts)), modals, strict=True)


def run_before(words: list[Word], word: Word) -> list[Word]:
    """Since the last comma."""
    earlier = [each for each in words[: words.index(word)] if not each.bracketed]
    return earlier[max((at + 1 for at, each in enumerate(earlier) if each.tag in (",", ":")), default=0) :]


def _between(words: list[Word], first: Word, last: Word) -> list[Word]:
    return [word for word in words[words.index(first) + 1 : words.index(last)] if not word.bracketed]


def _modals(words: list[Word]) -> list[Word]:
    """Those of main clauses."""
    found = [word for word in words if word.tag in MODALS and not word.bracketed]
    main: list[Word] = []
    for word in found:
        is_joined = not main or has(_between(words, main[-1], word), "and", "or", ",")
        if is_joined and not _is_subordinate(words, word, found, is_first=not main):
            main.append(word)
    if main and word_at(words, words.index(main[0]) - 1).tag == "and":  # "is due in a week and must be signed"
        finites = [word for word in run_before(words, main[0]) if word.tag in ("is", *_CLAUSAL, *CONDITIONS)]
        main = [*finites[:1], *main] if len(finites) == 1 and finites[0].tag == "is" else main
    return main or ([] if has(words, ",") else found[:1])


def _is_subordinate(words: list[Word], modal: Word, modals: list[Word], is_first: bool) -> bool:
    at, run = words.index(modal), run_before(words, modal)
    comma = next((n for n in range(at, len(words)) if words[n].tag == "," and not words[n].bracketed), len(words))
    is_fronted = is_first and has(words[:at] if has(run[:1], "and") else run[:2], *CONDITIONS)
    if is_fronted and has(words[comma:], *MODALS, "is"):
        return True
    if modal.lower in ("must", "shall", "should"):
        return len(run) > 1 and run[-1].tag == "that"
    if has(run[-1:], "and"):
        return False
    if not is_first:  # "… before the card may be sold" is no new statement, and "…, but the agent may waive it" is
        subject = run[max((n + 1 for n, word in enumerate(run) if word.tag == "and"), default=0) :]
        is_weak = modal.tag == "needs" or modal.lower.startswith(("is ", "are "))
        return is_weak or has(subject, *CONDITIONS, "aside", "before", "after") or has(subject[1:], "that")
    has_rival = any(each is not modal and each.tag in ("must", "may", "excused") for each in modals)
    return has_rival and (has(run[-7:], *CONDITIONS, "aside") or has(run[1:][-7:], "that"))


def _implied_modal(words: list[Word]) -> Word:
    """The finite verb of a statement of fact. A command gets a blank word before it."""
    trailing = (at for at, (a, b) in enumerate(pairwise(words)) if b.tag in CONDITIONS and a.tag in CONTENT)
    head = words if has(words[:1], *CONDITIONS) else words[: next(trailing, len(words)) + 1]
    main = [w for w in head if not w.bracketed and not has(run_before(words, w), *CONDITIONS, *_CLAUSAL)]
    finites = (word for word in main if word.tag == "is" and not has(run_before(words, word)[-2:-1], "after", "before"))
    if finite := next(finites, None):
        return finite
    verbs = (b for a, b in pairwise(main[:-1]) if a.tag in (*CONTENT, "measure") and _is_finite(b, a, words[0]))
    is_fronted = has(words[:1], *CONDITIONS, "aside", "link", "before", "after", "measure", "otherwise")
    starts = (at + 1 for at, word in enumerate(words) if word.tag == ":" or (is_fronted and word.tag == ","))
    starts = (at for at in starts if word_at(words, at).tag != "quote")
    at = next(map(words.index, verbs), None) or next(starts, 0)
    words.insert(at, Word("", "is"))
    return words[at]


def _is_finite(word: Word, before: Word, opening: Word) -> bool:
    """No command opens with a plural or a participle, so there a plain word after the subject is its verb."""
    has_subject = _INFLECTED.search(opening.lower) and opening.tag in CONTENT
    ends_subject = before.tag == "measure" or before.lower.endswith("s")
    is_known = _FINITE.fullmatch(word.lower) or word.lower in ("never", "always")
    return bool(is_known or (has_subject and ends_subject and is_plain_verb(word)))


def is_plain_verb(word: Word) -> bool:
    """It may be one, as it has no ending."""
    is_inflected = bool(_INFLECTED.search(word.lower)) or word.is_participle
    return word.tag in ("word", "light") and not (is_inflected or word.is_negative)


def _cut(words: list[Word], earlier: Word, modal: Word) -> int:
    """Where the next part begins: at the surest mark between two modals."""
    gap = _between(words, earlier, modal)
    joints = [word for word in gap if word.tag in ("and", "or")]
    marks = (
        [a for a, b in pairwise(gap) if a.tag == "and" and b.tag in (*CONDITIONS, "otherwise")]
        or [word for word in gap if word.tag == "otherwise" or word.lower == "in which case"]
        or (gap[-2:-1] if gap[-1].tag == "that" else [])
        or [word for word in joints if word is gap[-1] or word_at(words, words.index(word) - 1).tag == ","]
        or joints
        or [word for word in gap if word.tag == ","]
    )
    if marks[-1].tag == "or" or (marks is joints and has(joints, "or")):
        raise Unreadable("it offers a choice of demands", words[words.index(marks[-1]) :])
    return words.index(marks[-1])
