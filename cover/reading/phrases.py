"""A noun with the words around it, as far as neighbours show them."""

from jevctl.cover.reading.facts import Place
from jevctl.cover.reading.names import ACTORS, MATTERS
from jevctl.cover.reading.words import CONTENT, Word, word_at

_LINKING = ("link", "that", "per", "before", "after", "not", "is")
_DEFINITE = ("the", "its", "their", "his", "her", "your", "our", "this", "these", "those", "such", "that")


class Phrase:
    """A name, with what stands around it in its piece."""

    def __init__(self, place: Place, name: list[Word], is_full_name: bool) -> None:
        self.place, self.head, words = place, name[-1], place.piece.words
        start = words.index(name[0])
        self.previous, self.following = word_at(words, start - 1), word_at(words, words.index(self.head) + 1)
        while start and _is_nominal(place, words[start - 1]):
            start -= 1
        self.before = words[:start]
        self.determiner = words[start - 1].lower if start and words[start - 1].tag == "the" else ""
        self.links = [each for each in self.before if each.tag in _LINKING]
        self.is_stock = is_full_name or self.head.sense in MATTERS | ACTORS
        self.is_definite = self.determiner in _DEFINITE
        self.qualifies = self.following.tag in ("word", "vague", "party") and not is_verb(place, self.following)

    @property
    def is_of_a_measure(self) -> bool:
        """In "the size of a file", the file is the thing."""
        measures = [word_at(self.before, self.before.index(link) - 1) for link in self.links]
        return all(link.lower == "of" for link in self.links) and all(each.tag == "light" for each in measures)


def _is_nominal(place: Place, word: Word) -> bool:
    return (word.tag in CONTENT or word.lower == "s") and not is_verb(place, word)


def is_verb(place: Place, word: Word) -> bool:
    before, after = place.before(word)[-1:], place.after(word)[:1]
    if before and before[0].lower == "be":
        return word.is_participle
    return word in place.verbs or bool(before and before[0].lower == "to" and after and after[0].tag == "the")
