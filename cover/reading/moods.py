"""What statements demand. A rule is broken where its triggers hold, its exceptions do not, and its duty is unmet."""

from collections.abc import Collection

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.grammar import CONDITIONS
from jevctl.cover.reading.joining import is_alternative, joined
from jevctl.cover.reading.logic import TRUE, UNKNOWN, Truth, every, implies, some
from jevctl.cover.reading.names import DEMANDING, KEEPING, STATIVE
from jevctl.cover.reading.roles import Roles
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, has


def demanded(statements: list[Statement], open_ended: Collection[Statement], is_statute: bool) -> Truth:
    """Those that are `open_ended` also ask for something that only a judge can settle."""
    parts, last = [], None
    for statement in statements:
        inherited = last.bequest(statement) if last else TRUE
        if not statement.anchors:
            parts.append(UNKNOWN)
            continue
        last = _Demand(statement, inherited, statement in open_ended)
        parts.append(last.truth)
        if statement in open_ended:
            # A condition that follows may govern only some duties, and one of a statute may itself need judgment.
            fronted = [*last.roles.fronted, *last.roles.subject]
            sure = [each for each in fronted if not is_statute] or [each for each in fronted if each.glosses[0].is_tool]
            parts.append(implies(every([TRUE if is_statute else inherited, last.all(sure)]), UNKNOWN))
    return every(parts)


class _Demand:
    def __init__(self, statement: Statement, inherited: Truth, is_open: bool) -> None:
        self.statement, self.roles, self.is_open = statement, Roles(statement), is_open
        self.triggers, self.act = inherited, TRUE
        if statement.mood == "excused":
            self.truth = self._excused()
        elif statement.mood == "may":
            self.truth = self._permitted()
        else:
            self.truth = some([self._exception(), self._forbidden() if statement.negated else self._required()])

    def bequest(self, later: Statement) -> Truth:
        """The triggers that a later statement takes over."""
        if later.otherwise and self.triggers == TRUE:
            raise Unreadable("it offers a choice of demands", later.words)
        if later.otherwise:
            return ~self.triggers
        shares_subject = later.continues and not has(later.having("subject"), *CONTENT)
        if shares_subject and later.having("unless") and self.statement.mood == later.mood:
            raise Unreadable("it is not plain which duties are excused by", later.having("unless"))
        if not later.continues or any(word.at < later.modal.at for word in later.having(*CONDITIONS)):
            return TRUE
        if self.statement.mood == "may" and self.act != TRUE and later.mood == "must" and not later.negated:
            if not has(later.words, "before"):  # "may bring a pet, but must pay"
                raise Unreadable("this may be owed always, or only for what is permitted", later.words)
            return every([self.triggers, self.act])
        starts_anew = has(later.having("subject"), *CONTENT) and not self.roles.ifs
        return TRUE if starts_anew or self.roles.ifs != self.roles.fronted else self.triggers

    def all(self, anchors: list[Anchor], may_list: bool = False) -> Truth:
        return joined(self.statement, anchors, may_list)

    def _unclear(self, why: str) -> Unreadable:
        return Unreadable(why, self.statement.having("duty") or self.statement.words)

    def _exception(self) -> Truth:
        exceptions = []
        for clause in self.statement.clauses:
            if anchors := [each for each in self.roles.unless if each.key.clause is clause]:
                if clause[0].lower == "excluding" and clause[0].at > self.statement.modal.at:
                    raise Unreadable("this may be an exception or a demand", clause)
                exceptions.append(self.all(anchors, may_list=True))
        return some(exceptions)

    def _trigger(self, ifs: list[Anchor], *scopes: list[Anchor]) -> None:
        self.triggers = every([self.triggers, self.all(ifs), *(self.all(each, may_list=True) for each in scopes)])

    def _required(self) -> Truth:
        (owed, scope), roles = self.roles.owed_and_scope(), self.roles
        if not (owed or self.is_open) or any(a.kind == "bound" and _picks_some(a.key, self.statement) for a in owed):
            raise self._unclear("no field holds what is asked")
        self._trigger(roles.ifs, roles.subject, scope)
        duty, cause = self.all(owed), self.all(roles.iffs)
        return implies(self.triggers, every([implies(cause, duty), implies(duty, cause)]) if roles.iffs else duty)

    def _forbidden(self) -> Truth:
        roles = self.roles
        if roles.onlys or roles.iffs or not (roles.duty or roles.subject or roles.unless):
            raise self._unclear("no field holds what is forbidden")
        # "Not for at least 30 days" says how long, "not a minimum of 5" is about a rule, and "either" is of one only.
        minima = [each.key for each in roles.duty if each.op == ">=" and each.key.tag == "measure" and not each.negated]
        is_unclear = any(key.lead.lower == "for" or "min" in key.lower.split()[0] for key in minima)
        if is_unclear or self.statement.words[0].lower == "either":
            raise self._unclear("it is not plain what is forbidden in")
        self._trigger(roles.ifs, roles.subject if roles.duty else [])
        return implies(self.triggers, ~self.all(roles.duty or roles.subject, may_list=True))

    def _permitted(self) -> Truth:
        """What is permitted within limits or on conditions is forbidden otherwise."""
        roles, verb = self.roles, self.statement.verb
        agents = [each for each in roles.subject if roles.is_restricted(each)]  # "only managers may"
        limits = [*agents, *filter(roles.is_limit, roles.duty)]
        acts, subject = ([each for each in found if each not in limits] for found in (roles.duty, roles.subject))
        conditions = [each for each in roles.ifs if each not in roles.fronted]
        if roles.onlys or any(map(roles.is_restricted, limits)) or (limits and not acts):
            self._trigger(roles.fronted, subject)
        else:
            conditions = [*subject, *roles.ifs]
        self.act = self.all(acts)
        if limits and conditions and is_alternative(conditions[0].key.clause):
            allowed = some([self.all(limits), self.all(conditions)])
        else:
            allowed = every([self.all(limits, may_list=bool(agents)), self.all([*conditions, *roles.onlys])])
        allowed = ~self._exception() if allowed == TRUE else some([allowed, self._exception()])
        if allowed == TRUE or roles.iffs or (verb.sense in DEMANDING and not self.statement.knows(verb)):
            raise self._unclear("it forbids nothing that a field holds")
        return implies(every([self.triggers, self.act]), allowed)

    def _excused(self) -> Truth:
        """What is excused on conditions is owed otherwise."""
        (owed, scope), roles = self.roles.owed_and_scope(), self.roles
        excuses = [*roles.subject, *scope, *roles.ifs]
        if not owed or not (excuses or roles.unless) or roles.onlys or roles.iffs:
            raise self._unclear("it is not plain what is owed otherwise")
        return implies(self.triggers, some([every([self.all(excuses), ~self._exception()]), self.all(owed)]))


def _picks_some(measure: Word, statement: Statement) -> bool:
    """ "Must accept orders of up to 20 items" says which orders. "Must pay a fee of up to $20" says how much."""
    noun = measure.previous.previous if measure.previous.lower == "of" else measure.previous
    if noun.tag != "word" or noun is statement.verb or (noun is noun.piece[0] and noun.role == "duty"):
        return False
    is_some = noun.lower.endswith("s") or (measure.op in ("<", ">") and noun.role == "subject")
    return is_some and bool(statement.verb.tag) and statement.verb.sense not in KEEPING | STATIVE
