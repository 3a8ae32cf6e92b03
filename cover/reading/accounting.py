"""Holding the facts against the text: what do they leave unaccounted for?"""

from collections.abc import Collection

from jevctl.cover.reading.doubts import GRAMMAR, JOINTS, VERBS, Leftovers
from jevctl.cover.reading.facts import Place
from jevctl.cover.reading.idle import is_hinted_at, refuse_inclusions, refuse_mentions
from jevctl.cover.reading.pieces import Unreadable
from jevctl.cover.reading.profiles import Profile
from jevctl.cover.reading.qualifiers import is_head, is_verbal, misleading_words, stands_apart
from jevctl.cover.reading.vocabulary import HEDGES, MAKING
from jevctl.cover.reading.words import Word, name_words, spoken

_UNACCOUNTED = "nothing accounts for"


class Accounts:
    """Marks the pieces that only a judge can settle, and raises Unreadable where the doubt is not confined to one.

    A long rule spends many words on describing its things, so its stray words are presumed to describe the records.
    In a short one only a subject, verb or object may stray.
    """

    def __init__(
        self, places: list[Place], profiles: list[Profile], spoken_for: Collection[str], strict: bool, long: bool
    ) -> None:
        facts = [fact for place in places for fact in place.piece.facts]
        used = [each for each in profiles if any(each in fact.fields for fact in facts)]
        self.left = Leftovers(facts, used)
        self.idle = [each for each in profiles if each not in used and each.name not in spoken_for]
        self.unread: list[str] = []
        self.presumed: list[Word] = []
        # The stray words may be what an idle flag means, or be about a field of prose.
        words = [word for place in places for word in place.piece.words]
        self.strict = strict or any(each.type == "bool" and is_hinted_at(each, words, self.left) for each in self.idle)
        of_prose = any(each.is_prose for each in (*used, *self.idle)) or any(fact.kind == "form" for fact in facts)
        anchored = any(fact.kind == "bound" for fact in facts) or self._is_mostly_known(words)
        self.lenient = long and anchored and not (self.strict or of_prose)
        for place in places:
            self._settle(place)
        for place in places:
            refuse_mentions(place, self.idle, self.left)
            refuse_inclusions(place.statement, self.idle, self.left)

    def _settle(self, place: Place) -> None:
        piece = place.piece
        for word in piece.words:
            self._check_remark(word.aside)
        doubts = self.left.doubts(piece.words) + (self.left.loose_negations(piece) if piece.facts else [])
        if not piece.facts and place.clause.role == "subject":
            doubts += [word for word in piece.words if word.tag == "not" and not self.lenient]
        doubts += misleading_words(place, self.left, self.lenient)
        if not piece.facts and place.clause.role != "subject" and (doubts or not self._continues(place)):
            self._leave_to_judge(place, doubts)
        elif doubts:
            self._confine(place, doubts)
        else:
            self._presume(place)

    def _check_remark(self, remark: list[Word]) -> None:
        """What stands in brackets must be an example, a citation, or more description."""
        if all(word.tag in ("light", "unless", *GRAMMAR, *JOINTS) for word in remark) or remark[0].tag == "aside":
            return
        if any(len(field.values) > 2 and field.is_listed_by(remark) for field in self.left.used):
            return
        fields = (*self.left.used, *self.idle)
        values = {word.stem for field in fields for value in field.values for word in name_words(value)}
        weighty = any(word.stem in values or word.tag in (*VERBS, "not", "if") for word in remark)
        strays = self.left.strays(remark)
        idle = any(field.knows(word) for field in self.idle for word in strays)
        if weighty or idle or self.left.doubts(remark) or (strays and not self.lenient):
            raise Unreadable(f"{_UNACCOUNTED} the remark", remark)
        self.presumed += strays

    def _continues(self, place: Place) -> bool:
        """Whether a piece with no fact only goes on describing what the facts are about."""
        piece, clause = place.piece, place.clause
        strays = self.left.strays(piece.words)
        in_anchor = any(word in self.left.anchored for word in piece.words)
        denies = any(word.tag == "not" for word in piece.words) and not in_anchor
        if denies and (clause.role == "duty" or not self.lenient):
            return False
        if clause.role in ("heading", "scope"):
            return clause.role == "heading" or self.lenient or not strays
        if not clause.facts:
            return self._describes_scope(place)
        if not strays:
            return in_anchor or self.lenient or not any(word.tag in VERBS for word in piece.words)
        if is_verbal(place) and not in_anchor:
            return self.lenient and piece.joint != "and" and self._is_mostly_known(piece.words)
        return self.lenient

    def _describes_scope(self, place: Place) -> bool:
        """Of a whole clause with no fact."""
        statement, words = place.statement, place.clause.words
        strays = self.left.strays(words)
        if place.clause.role == "duty":  # records are taken to be cases of what is permitted or counted
            goes_on = statement.counts_subject or (statement.elaborated and self.lenient)
            return not strays or statement.mood == "may" or goes_on
        if place.clause.role == "unless":
            return self.lenient and {word.tag for word in words} & {"ref", "word", "vague"} == {"ref"}
        starts_the_clock = any(each.is_moment and each.share_in(words) >= 0.7 for each in self.left.used)
        is_noun = not any(word.tag in VERBS or word.is_participle for word in words)
        restates = starts_the_clock or self._is_mostly_known(words) or (is_noun and self.left.is_known(words[-1]))
        return place.clause.role == "if" and (not strays or (self.lenient and restates))

    def _is_mostly_known(self, words: list[Word]) -> bool:
        return 2 * len(self.left.strays(words)) <= sum(word.tag in ("word", "vague") for word in words)

    def _leave_to_judge(self, place: Place, doubts: list[Word]) -> None:
        words = place.piece.words
        entangled = any(word in self.left.anchored or word.op for word in words) or not stands_apart(place)
        vague = any(word.tag == "vague" for word in (words if place.clause.facts else place.clause.words))
        if not vague or place.clause.role in ("heading", "scope") or (place.clause.facts and entangled):
            raise Unreadable(_UNACCOUNTED, doubts or self.left.strays(words) or words)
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
        limiting = [word for word in strays if self.strict or not (self.lenient or is_head(place, word, self.left))]
        if limiting:
            raise Unreadable(_UNACCOUNTED, limiting)
        self.presumed += strays
