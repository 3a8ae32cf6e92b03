"""Holding the anchors against the text: what do they leave unaccounted for?"""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise

from jevctl.cover.reading.grammar import CONDITIONS, MODALS
from jevctl.cover.reading.presumptions import is_presumable
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.vocabulary import FREQUENCIES, OCCASIONS
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has, name_words

_UNACCOUNTED = "nothing accounts for"
_STRUCTURE = (*CONDITIONS, "aside", "the", "link", "filler", "that", "and", "or", "then", "cites", "ref", *",:()")
_TURNING = ("outside", "against")
_RELATING = (*MODALS, "is", "after", "before", "until", "per", "unit", "/", "to")


class Accounts:
    def __init__(self, statements: list[Statement], strict: bool) -> None:
        self._strict = strict
        anchors = [anchor for statement in statements for anchor in statement.anchors]
        self.used = list(dict.fromkeys(gloss for anchor in anchors for gloss in anchor.glosses))
        self.known = {sense for gloss in self.used for sense in gloss.known}
        limited = Counter(anchor.subject for anchor in anchors if anchor.is_bound)
        if max(limited.values(), default=0) > 1:  # with a limit for each case, the text may name both
            self.known.update(*(gloss.opposites for gloss in self.used))
        self._statements = statements

    def is_taken(self, word: Word) -> bool:
        return any(
            word in statement.cues or any(word is anchor.key or word in anchor.words for anchor in statement.anchors)
            for statement in self._statements
        )

    def is_known(self, word: Word) -> bool:
        if word.tag in ("measure", "date"):
            holders = [gloss for gloss in self.used if word.number in gloss.numbers]
            is_described = any((word.number, word.op) in each.limits for each in holders) if word.op else bool(holders)
            return self.is_taken(word) or is_described
        return word.sense in self.known or self.is_taken(word)

    def strays(self) -> list[Word]:
        words = [word for statement in self._statements for word in statement.body]
        return [word for word in words if word.tag in CONTENT and not self.is_known(word)] or words

    def settle(self, statement: Statement, judged: Collection[Word]) -> Iterator[Word]:
        """The words that are presumed to describe every record. Any other that is left over makes it unreadable."""
        for clause in statement.clauses:
            words, role = [word for word in clause if word not in judged], clause[0].role
            if role == "idle" or not words:
                continue
            is_unheld = role in CONDITIONS and all(each.key not in words for each in statement.anchors)
            if is_unheld and not self._is_restatement(words):
                raise Unreadable("no field holds the condition", words)
            for word in words:
                if self.is_taken(word) or self._is_accounted(statement, word):
                    continue
                may_presume = word.tag in CONTENT and not self._strict and not _says_how_often(word)
                if not (may_presume and is_presumable(statement, word, self.known)):
                    stray = [each for each in word.piece if each.tag in CONTENT and not self.is_known(each)]
                    raise Unreadable(_UNACCOUNTED, stray if word in stray else word.piece[word.piece.index(word) :][:6])
                yield word
        for words in (*self._further_values(statement), *(() if judged else self._further_duties(statement))):
            raise Unreadable(_UNACCOUNTED, words)

    def _is_restatement(self, words: list[Word]) -> bool:
        """Whether a condition that no field holds only says again what the fields are about."""
        role, named = words[0].role, [word for word in words if word.tag in ("word", "ref")]
        is_known = bool(named) and all(map(self.is_known, named))
        if role == "unless":  # "except under section 4", "the total, excluding tax"
            is_described = has(named, "ref") or any(has(gloss.words, "unless") for gloss in self.used)
            return is_described and is_known and not has(words, "not")
        return role == "if" and is_known and not has(words, "not")

    def _is_accounted(self, statement: Statement, word: Word) -> bool:
        if _says_how_often(word):
            return any(gloss.kind == "amount" and word.sense in gloss.known for gloss in self.used)
        if word.previous.lower == "by" and word.tag in CONTENT and word.sense == statement.verb.sense:  # "sent by mail"
            return any(word.stem == each.stem for gloss in self.used for each in gloss.words)
        if word.tag in CONTENT:
            is_unit = word.lower == "times" or (word.lower == "characters" and "length" in self.known)
            return self.is_known(word) or (is_unit and word.previous.tag == "measure")
        if word.tag in ("measure", "date"):
            is_repeated = any((a.key.number, a.key.unit) == (word.number, word.unit) for a in statement.anchors)
            return self.is_known(word) or (not word.op and (is_repeated or word.next.lower == "period"))
        if word.tag == "clock":  # a flag of "before 9 pm" does not hold "after 9 pm"
            described = (pair for gloss in self.used for pair in pairwise(gloss.words))
            return any((cue.lower, clock.sense) == (word.previous.lower, word.sense) for cue, clock in described)
        if word.lower in _TURNING:
            return self.is_known(word)
        if word.tag in _RELATING:
            return self._relates_the_known(statement, word)
        is_adverb = word.lower == "otherwise" and word.previous.tag != ","
        is_described = word.tag not in ("not", "ambiguous") and any(has(gloss.words, word.tag) for gloss in self.used)
        return word.tag in _STRUCTURE or is_adverb or is_described

    def _relates_the_known(self, statement: Statement, word: Word) -> bool:
        if word.lower in ("can", "may") and any(each.tag == "before" for each in word.piece if each.at < word.at):
            return True  # "before it can be merged"
        if word.tag in ("unit", *MODALS):
            return self.is_known(word)
        if word.tag == "is":  # "must say the order is paid" does not ask that it be
            earlier = [each for each in word.clause if each.at < word.at]
            is_embedded = word.role == "duty" and word.previous.tag in CONTENT
            return not is_embedded or has(earlier, "that", "before", "after", "until", "and", "or", ",")
        later = (each for each in statement.words if each.at > word.at)
        named = first(each for each in later if each.tag not in ("the", "filler", "may"))
        dates_a_period = word.tag == "after" or word.lower == "in advance"
        if dates_a_period and any(anchor.kind == "period" for anchor in statement.anchors):
            return True
        return self.is_known(named) or named.tag in ("is", "light") or (word.tag == "per" and named.lower in OCCASIONS)

    def _further_duties(self, statement: Statement) -> Iterator[list[Word]]:
        """ "… and explain why" is not presumed to be done."""
        verb = statement.verb
        for joint in (word for word in statement.having("duty") if word.tag in ("and", "or") and not word.bracketed):
            opening = joint.next
            is_verbal = opening.tag in CONTENT and opening.next.tag == "the"
            if is_verbal and joint.previous.tag == "," and verb.tag == "word" and not self.is_known(verb):
                yield verb.piece  # the first of a list
            if opening.role != "duty" or opening.tag in (",", "and", "or"):
                continue
            is_last = all(anchor.at < joint.at for anchor in statement.anchors)
            if joint.tag == "or" and joint.previous.tag == "," and is_last and opening.tag not in CONTENT:
                yield [joint, *opening.piece]  # ", or at such later time as is agreed"
            if not (self.is_known(opening) or any(map(self.is_taken, opening.piece))):
                yield [joint, *opening.piece]

    def _further_values(self, statement: Statement) -> Iterator[list[Word]]:
        """Of "oral or written", neither can stand alone."""
        for anchor in (each for each in statement.anchors if each.kind == "value" and not each.glosses[0].is_tool):
            senses = {word.sense for value in anchor.glosses[0].values for word in name_words(value)}
            words = [w for w in anchor.key.clause if w.tag not in ("(", ")", "the", ",") or w in anchor.words]
            run = [at for at, word in enumerate(words) if word in anchor.words and word.tag != "not"]
            for side in words[: run[0]][::-1], words[run[-1] + 1 :]:
                is_choice = first(side).lower in ("or", "/")
                other = first(side[is_choice:])
                is_rival = other.tag in (*CONTENT, "quote") and (is_choice or other.sense in senses)
                starts_anew = has(other.piece, "is") and other.piece is not anchor.key.piece
                if is_rival and not self.is_taken(other) and not (starts_anew and any(map(self.is_taken, other.piece))):
                    yield [other]


def _says_how_often(word: Word) -> bool:
    """Only a count or a period can hold that."""
    return word.lower in FREQUENCIES and word.role == "duty" and word.previous.tag != "the"
