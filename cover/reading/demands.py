"""What statements demand. A rule is broken where its triggers hold, its exceptions do not, and its duty is unmet."""

from jevctl.cover.reading.conditions import condition
from jevctl.cover.reading.duties import scope_and_duty
from jevctl.cover.reading.frames import frame_of
from jevctl.cover.reading.lists import items_of, joints_of
from jevctl.cover.reading.logic import FALSE, TRUE, Truth, every, implies, some
from jevctl.cover.reading.permissions import use_and_terms
from jevctl.cover.reading.skeletons import ANCHOR, Run
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import Unreadable, has


class Demand:
    def __init__(self, statement: Statement, inherited: Truth, is_open: bool, is_alone: bool) -> None:
        self.statement, self.frame, self.is_open = statement, frame_of(statement), is_open
        self.setting, self.subject = every([inherited, self.frame.setting]), self.frame.subject
        self.scope = TRUE  # what narrows it further, after the modal
        if self.subject.anchors and has(self.subject.part(0, (self.subject.marks + "r").index("r")).words, "is"):
            raise self.subject.unclear("which word is the verb in")
        if statement.mood == "may":
            self.scope, terms = use_and_terms(statement, self.frame)
            self.truth = implies(every([self.setting, self.scope]), terms)
        elif statement.mood == "excused":
            self.truth = self._excused(is_alone)
        else:
            duty = self._forbidden() if statement.negated else self._required()
            self.truth = implies(self.triggers, some([self.frame.exception, duty]))

    @property
    def opening(self) -> Truth:
        """What all before the modal leaves it to apply to."""
        start = self.subject.marks.find("O") + 1 if self.statement.mood == "may" else 0
        return every([self.setting, condition(self.subject.part(start), may_list=True)])

    @property
    def triggers(self) -> Truth:
        return every([self.opening, self.scope, condition(self.frame.ifs)])

    def _unclear(self, why: str) -> Unreadable:
        return Unreadable(why, self.statement.having("duty") or self.statement.words)

    def _required(self) -> Truth:
        frame = self.frame
        self.subject, self.scope, duty = scope_and_duty(self.statement, frame.subject, frame.duty)
        if duty == TRUE and not self.is_open:
            raise self._unclear("no field holds what is asked")
        cause = condition(frame.iffs)
        return every([implies(cause, duty), implies(duty, cause)]) if frame.iffs.anchors else duty

    def _forbidden(self) -> Truth:
        frame, duty = self.frame, self.frame.duty
        is_elliptic = not self.statement.verb.tag and not duty.anchors and self.statement.modal.tag != "banned"
        is_elliptic &= not self.statement.modal.is_passive
        is_held = duty.anchors or self.subject.anchors or frame.exception != FALSE
        if frame.onlys.anchors or frame.iffs.anchors or is_elliptic or not is_held:
            raise self._unclear("no field holds what is forbidden")
        # "Not for at least 30 days" says how long, "not a minimum of 5" is about a rule, and "either" is of one only.
        minima = [each.key for each in duty.anchors if each.key.lower.startswith(("at least", "min", "no "))]
        is_unclear = any(key.lead.lower == "for" or "min" in key.lower.split()[0] for key in minima)
        if is_unclear or self.statement.words[0].lower == "either" or _bans_more(duty):
            raise self._unclear("it is not plain what is forbidden in")
        return ~_acts(duty)

    def _excused(self, is_alone: bool) -> Truth:
        """What is excused on conditions is owed otherwise, unless another statement says what is owed."""
        frame = self.frame
        self.subject, self.scope, duty = scope_and_duty(self.statement, frame.subject, frame.duty)
        modal = self.statement.modal  # "… need not" and "this does not apply" leave out what is excused
        is_named = "apply" not in modal.lower and (modal.next.tag not in ("", ",") or modal.lower.endswith("ed"))
        if duty != TRUE and is_named and not (frame.onlys.anchors or frame.iffs.anchors):
            if frame.exception != FALSE and (self.triggers == TRUE or not is_alone) and not frame.ifs.anchors:
                return implies(every([self.triggers, frame.exception]), duty)
            # Whoever "is exempt from" a fee must perhaps not be charged it.
            if is_alone and self.triggers != TRUE and "exempt" not in modal.lower:
                return some([every([self.triggers, ~frame.exception]), duty])
        raise self._unclear("it is not plain what is owed otherwise")


def _acts(duty: Run) -> Truth:
    """Both acts of "archive or delete a file that is held" have its end."""
    *others, last = items_of(duty, joints_of(duty))
    tail = last.find(rf"^[xl]*a[xl]*?(?=[lr].*{ANCHOR})")
    if others and tail and all(each.find(r"^[xi]*ax*$") for each in others) and last.opening is last.anchors[0].key:
        at = len(duty.tokens) - len(last.tokens) + tail.end()
        for end in duty.part(at).anchors:  # the hours of "drink or drive for over 10 hours" are those driven
            if len({end.knows(item.anchors[0].key) for item in (*others, last)}) > 1:
                raise duty.unclear("which acts are narrowed in")
        return every([condition(duty.part(0, at), may_list=True), condition(duty.part(at), may_list=True)])
    return condition(duty.part(duty.marks.startswith("i")), may_list=True)


def _bans_more(duty: Run) -> bool:
    """The second "no" of "No pets, no smoking" does not lie within the first."""
    is_apart = any(word.lower == "no" and word.previous.tag not in ("link", "is") for word in duty.words)
    return is_apart or bool(duty.find(r"[,&|]x*!"))
