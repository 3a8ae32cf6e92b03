"""What each anchor does in its statement: whether it is owed, or says when something is."""

from itertools import pairwise

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.cases import with_cases
from jevctl.cover.reading.joining import joint_between
from jevctl.cover.reading.names import EFFECTING, STATIVE, SUPPLYING
from jevctl.cover.reading.periods import reference_of
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import Unreadable, Word, first, has

_SCOPING = ("for", "upon", "in response to", "during", "any")


class Roles:
    def __init__(self, statement: Statement) -> None:
        self.statement, anchors = statement, with_cases(statement)
        self.subject, self.duty, self.ifs, self.onlys, self.iffs, self.unless = (
            [each for each in anchors if each.key.role in roles]
            for roles in (("subject", "heading"), ("duty",), ("if",), ("only if",), ("iff",), ("unless",))
        )
        self.fronted = [each for each in self.ifs if each.at < statement.modal.at]
        modal = statement.modal  # "a receipt is required for refunds" has its duty first, and its trigger last
        self._is_inverted = statement.mood != "may" and (modal.is_passive or modal.tag in ("banned", "exempt"))
        owed = [each for each in self.subject if self._is_owed(each)]
        scope = [each for each in self.duty if each.kind != "period"] if self._is_inverted and owed else []
        self.subject = [each for each in (*self.subject, *scope) if each not in owed]
        self.duty = [each for each in (*owed, *self.duty) if each not in scope]

    def _is_owed(self, anchor: Anchor) -> bool:
        """Of one before the modal: "A receipt must be sent", "For 3 years, keep it"."""
        statement, verb, key = self.statement, self.statement.verb, anchor.key
        lead = [word for word in key.piece if word.at < key.at]
        if key.role == "heading" or has(lead, "that"):
            return False
        is_cut_off = any(w.tag == "," and not w.bracketed for w in key.clause if key.at < w.at < statement.modal.at - 1)
        if is_cut_off and (anchor.kind == "period" or has(key.piece[:1], "link", "after", "before")):
            return anchor.kind == "period" and anchor.knows(verb)
        if self._is_inverted:
            return True
        is_empty = verb.tag in ("light", "") or verb.sense in EFFECTING
        is_empty &= not (verb.is_participle and verb.next.tag == "the")  # "must be sent a reason" says who gets it
        if anchor.is_bound:
            return (not self.duty and is_empty) or (
                anchor.knows(verb) and not (self.duty and has(lead, "word", "party"))
            )
        if self.is_restricted(anchor) or any(each.knows(verb) for each in self.duty if not each.is_bound):
            return False
        if anchor.kind == "value" and self.duty and (verb.sense not in SUPPLYING or key.piece[-1].lower.endswith("s")):
            return False  # "Express orders must be shipped today" does not ask that they be express
        is_named = any(word.tag == "word" and anchor.knows(word) for word in statement.having("duty"))
        return anchor.knows(verb) or (not self.duty and (is_empty or is_named))

    def is_restricted(self, anchor: Anchor) -> bool:
        """Whether an "only" governs it. That of "may only be sold to adults" passes over its verb."""
        only, verb = first(w for w in anchor.key.clause if w.tag == "only" and w.at < anchor.at), self.statement.verb
        if self._has_trailing_only(anchor):
            return True
        is_of_verb = (anchor.knows(verb) or anchor.key is verb) and not anchor.is_bound
        if only.role == "duty" and only.at < verb.at and is_of_verb:
            return anchor.key is not verb and len({each.names for each in self.duty}) == 1 and not self.ifs
        return bool(only.tag)

    def _has_trailing_only(self, anchor: Anchor) -> bool:
        """ "In euros or pounds only"."""
        only = first(w for w in anchor.key.clause if w.tag == "only" and w is w.piece[-1] and w.at > anchor.at)
        before = {each.names for each in self.duty if each.at < only.at and each.key is not self.statement.verb}
        if len(before) > 1:
            raise Unreadable('it is not plain what the "only" governs in', only.clause)
        return anchor.names in before

    def is_limit(self, anchor: Anchor) -> bool:
        """Of one that follows "may": whether it is a limit, and not the act that is permitted."""
        lead = self.lead(anchor)
        if self.is_restricted(anchor):
            return True
        if anchor.is_bound:
            is_least = anchor.key.lower.startswith(("at least", "at the", "no"))
            return is_least or has(lead, "that", "until") or anchor.op in ("<", "<=", "between")
        said = [word.lower for word in lead if word.tag != "the"]
        return has(lead, "after", "before", "until") or "upon" in said or said == ["with"]

    def lead(self, anchor: Anchor) -> list[Word]:
        """The words of its piece that come before it, and after any other anchor."""
        start = max((each.at for each in (*self.subject, *self.duty) if each.at < anchor.at), default=-1)
        return [word for word in anchor.key.piece if start < word.at < anchor.at]

    def owed_and_scope(self) -> tuple[list[Anchor], list[Anchor]]:
        """The duty of "must flag transfers over $900" holds both."""
        statement, duty = self.statement, self.duty
        if len(duty) > 1 and self._is_acted_on(*duty[:2]):
            return duty[1:], duty[:1]
        start = next(
            (at for at, each in enumerate(duty) if self._sets_scope(duty[at - 1] if at else None, each)), len(duty)
        )
        scope = duty[start:]
        commas = [b for a, b in pairwise(scope) if joint_between(statement, a, b).tag == ","]
        if commas and commas[-1] is scope[-1]:  # "upon request, in writing"
            scope = scope[: scope.index(commas[0])]
        scope = [*scope[:1], *(each for each in scope[1:] if each.kind != "period" or not each.knows(statement.verb))]
        return [each for each in duty if each not in scope], scope

    def _is_acted_on(self, anchor: Anchor, second: Anchor) -> bool:
        """ "Ship express orders within a day" says which orders. "Send written notice" may say what to send."""
        verb, links = self.statement.verb, [word for word in self.lead(anchor) if word.tag == "link"]
        is_object = verb.tag and not verb.is_participle and verb.piece is anchor.key.piece is second.key.piece
        is_done = anchor.kind == "flag" and anchor.glosses[0].predicate.sense in {verb.sense, *EFFECTING}
        is_state = anchor.kind in ("flag", "value") and not (is_done or anchor.glosses[0].is_tool or anchor.key is verb)
        gap = self.lead(second)
        is_how = not has(gap[:-1], "link", "that") if second.is_bound else second.knows(verb) or not has(gap, "link")
        if not (is_object and is_state and is_how and all(map(anchor.knows, links))):
            return False
        is_unsure = verb.tag == "light" or verb.sense in EFFECTING | STATIVE
        is_unsure |= not (second.is_bound or second.knows(verb))
        if is_unsure and not links:
            raise Unreadable("this may be a condition or a demand", anchor.key.piece)
        return not is_unsure

    def _sets_scope(self, earlier: Anchor | None, anchor: Anchor) -> bool:
        verb, lead = self.statement.verb, self.lead(anchor)
        said = [word.lower for word in lead]
        if anchor.key.role != "duty" or (earlier and joint_between(self.statement, earlier, anchor).tag):
            return False
        if earlier is None or (earlier.key.role != "duty" and earlier.kind == "period"):
            is_placed = verb.tag == "word" and bool({"for", "on", "at"} & set(said[-3:]))
            return is_placed and not anchor.knows(verb) and anchor.kind != "period"
        if has(lead, "that"):
            if anchor.is_bound or earlier.kind in ("period", "inclusion"):
                return True
        elif anchor.kind == "period":
            is_deadline = anchor.key.lower.startswith("within") or reference_of(anchor.key)
            if "for" in said and lead[-1].tag == "word" and anchor.knows(lead[-1]) and not is_deadline:
                return True  # "for trips longer than a week"
            follows_act = has(lead, "after") or (earlier.kind == "flag" and not anchor.knows(verb))
            return follows_act and anchor.op in (">", ">=")
        elif has(lead, "before", "after") or set(said) & {*_SCOPING} or said in (["to"], ["to", "be"]):
            return True
        elif earlier.kind != "bound":
            is_object = not has(lead, "link") and earlier.knows(verb)
            return earlier.kind != "period" and (anchor.is_bound or is_object)
        elif "without" in said:
            return True
        raise Unreadable("this may be a condition or a demand", [*lead, anchor.key])
