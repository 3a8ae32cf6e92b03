"""Holding the facts against the text: what do they leave unaccounted for?"""

from collections.abc import Collection
from itertools import pairwise

from jevctl.cover.reading.doubts import GRAMMAR, JOINTS, VERBS, Leftovers
from jevctl.cover.reading.facts import Place
from jevctl.cover.reading.idle import is_hinted_at, refuse_asides, refuse_mentions, refuse_outcomes
from jevctl.cover.reading.mismatches import refuse_mismatches
from jevctl.cover.reading.names import MATTERS
from jevctl.cover.reading.pieces import Unreadable
from jevctl.cover.reading.presumptions import is_presumable
from jevctl.cover.reading.profiles import Profile
from jevctl.cover.reading.qualifiers import is_verbal, misleading_words, stands_apart
from jevctl.cover.reading.vocabulary import CONDITIONS, HEDGES, MAKING
from jevctl.cover.reading.words import Word, name_words, spoken, word_at

_UNACCOUNTED = "nothing accounts for"


class Accounts:
    """Marks the pieces that only a judge can settle, and raises Unreadable where the doubt is not confined to one.

    Nothing is presumed if it is `strict`.
    """

    def __init__(self, places: list[Place], profiles: list[Profile], spoken_for: Collection[str], strict: bool) -> None:
        facts = [fact for place in places for fact in place.piece.facts]
        used = [each for each in profiles if any(each in fact.fields for fact in facts)]
        self.left = Leftovers(facts, used)
        self.idle = [each for each in profiles if each not in used and each.name not in spoken_for]
        self.unread: list[str] = []
        self.presumed: list[Word] = []
        # The stray words may be what an idle flag means, or be about a field of prose.
        words = [word for place in places for word in place.piece.words]
        self.strict = strict or any(each.type == "bool" and is_hinted_at(each, words, self.left) for each in self.idle)
        for place in places:
            self._settle(place)
        for place in places:
            refuse_mismatches(place)
            refuse_mentions(place, self.idle, self.left)
            refuse_asides(place.statement, self.idle, self.left)
            refuse_outcomes(place.statement, self.idle)

    def _settle(self, place: Place) -> None:
        piece = place.piece
        for word in piece.words:
            self._check_remark(word.aside)
        doubts = self.left.doubts(piece.words) + (self.left.loose_negations(piece) if piece.facts else [])
        if not piece.facts and place.clause.role == "subject":
            doubts += [word for word in piece.words if word.tag == "not"]
        doubts += misleading_words(place, self.left)
        if not piece.facts and place.clause.role != "subject" and (doubts or not self._continues(place)):
            self._leave_to_judge(place, doubts)
        elif doubts:
            self._confine(place, doubts)
        else:
            self._presume(place)

    def _check_remark(self, remark: list[Word]) -> None:
        """What stands in brackets must be an example, a citation, or what the fields say too."""
        if not remark or remark[0].tag == "aside":
            return
        if any(word.tag == "unless" for word in remark) and self._is_known_exception(remark):
            return
        if all(word.tag in ("light", *GRAMMAR, *JOINTS) and word.tag not in ("if", "not") for word in remark):
            return
        if any(len(field.values) > 2 and field.is_listed_by(remark) for field in self.left.used):
            return
        fields = (*self.left.used, *self.idle)
        values = {word.stem for field in fields for value in field.values for word in name_words(value)}
        weighty = any(word.stem in values or word.tag in (*VERBS, "not", "if", "unless") for word in remark)
        if weighty or self.left.doubts(remark) or self.left.strays(remark):
            raise Unreadable(f"{_UNACCOUNTED} the remark", remark)

    def _is_known_exception(self, words: list[Word]) -> bool:
        """ "Except as provided in paragraph (b)" is accounted for only by a field that cites it too."""
        cited = [word for word in words if word.tag in ("ref", "word", "vague")]
        excluded = any("unless" in field.tags for field in self.left.used)  # "the total, excluding tax"
        return bool(cited) and all((word.tag == "ref" or excluded) and self.left.is_known(word) for word in cited)

    def _continues(self, place: Place) -> bool:
        """Whether a piece with no fact only goes on describing what the facts are about."""
        piece, clause = place.piece, place.clause
        in_anchor = any(word in self.left.anchored for word in piece.words)
        if any(word.tag in ("not", "if") for word in piece.words) and not in_anchor:
            return False
        if clause.role in ("heading", "scope"):
            return True
        if not clause.facts:
            return self._describes_scope(place)
        follows_number = piece.joint != "," and word_at(place.earlier, len(place.earlier) - 1).tag == "measure"
        if self._limiting(place) or (follows_number and not in_anchor):  # "500 dollars or the amount of the order"
            return False
        is_empty = not any(word.tag == "word" or self.left.is_known(word) for word in piece.words)
        adds_a_duty = is_verbal(place) and (is_empty or bool(self.left.strays(piece.words))) and piece.joint == "and"
        return in_anchor or not (adds_a_duty or any(word.tag in VERBS for word in piece.words))

    def _describes_scope(self, place: Place) -> bool:
        """Of a whole clause with no fact."""
        statement, words = place.statement, place.clause.words
        if place.clause.role == "duty":  # records are taken to be cases of what is permitted or counted
            strays = self.left.strays(words)
            bans_a_dealing = statement.negated and any(word.sense in MATTERS for word in strays)
            return not strays or statement.mood == "may" or statement.counts_subject or bans_a_dealing
        if place.clause.role == "unless":
            return self._is_known_exception(words)
        restates = any(word.tag == "word" and self.left.is_known(word) for word in words)
        asserts = any(
            verb.tag == "is" and word.tag == "light" and not self.left.is_known(word) and word.lower in CONDITIONS
            for verb, word in pairwise(words)
        )
        return place.clause.role == "if" and restates and not asserts and not self._limiting(place)

    def _limiting(self, place: Place) -> list[Word]:
        """The stray words that may be a limit on the rule."""
        strays = self.left.strays(place.piece.words)
        return [word for word in strays if self.strict or not is_presumable(place, word, self.left)]

    def _leave_to_judge(self, place: Place, doubts: list[Word]) -> None:
        words = place.piece.words
        entangled = any(word in self.left.anchored or word.op for word in words) or not stands_apart(place)
        vague = any(word.tag == "vague" for word in (words if place.clause.facts else place.clause.words))
        if not vague or place.clause.role in ("heading", "scope") or (place.clause.facts and entangled):
            raise Unreadable(_UNACCOUNTED, doubts or self._limiting(place) or words)
        place.piece.unknown = True
        self.unread.append(spoken(words))

    def _confine(self, place: Place, doubts: list[Word]) -> None:
        """An adverb adds to a duty. Any other doubt may cut either way: "any material change" narrows one."""
        bounds = [fact for fact in place.piece.facts if fact.kind == "bound"]
        adverbs = all(word.tag == "vague" and word.lower.endswith("ly") for word in doubts)
        hedges = any(word in self.left.anchored or word.lower in HEDGES for word in doubts)
        if not (place.clause.role == "duty" and bounds and adverbs) or hedges or place.statement.negated:
            raise Unreadable(_UNACCOUNTED, doubts)
        if any(word in place.before(fact.at)[-1:] for fact in bounds for word in doubts):
            raise Unreadable(_UNACCOUNTED, doubts)
        place.piece.unknown = True
        self.unread.append(spoken(doubts))
        self._presume(place, but=doubts)

    def _presume(self, place: Place, but: Collection[Word] = ()) -> None:
        """Stray words are taken to describe the records, unless they look like a limit on the rule."""
        strays = [word for word in self.left.strays(place.piece.words) if word not in but]
        kinds = {fact.kind for fact in place.piece.facts}
        if strays and kinds == {"form"} and not place.subject and place.piece.words[0].lower in MAKING:
            place.piece.unknown = True  # "Write a poem about rain in under 50 words."
            self.unread.append(spoken(strays))
            return
        if limiting := [word for word in self._limiting(place) if word in strays]:
            raise Unreadable(_UNACCOUNTED, limiting)
        self.presumed += strays
