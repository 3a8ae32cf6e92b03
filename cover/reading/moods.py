"""What a statement demands: must, may, need not, only if, unless."""

from itertools import pairwise

from jevctl.cover.reading.attachments import refuse_lists_of_cases, refuse_loose_clauses, refuse_loose_facts
from jevctl.cover.reading.clauses import condition, duty, only, picks_out, restrictions
from jevctl.cover.reading.facts import Fact, Place
from jevctl.cover.reading.logic import FALSE, TRUE, Truth, every, implies, some
from jevctl.cover.reading.pieces import Unreadable
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.vocabulary import CLAIMANTS, ENABLING
from jevctl.cover.reading.words import sense_of


def demand(statement: Statement) -> Truth:
    refuse_loose_clauses(statement)
    refuse_lists_of_cases(statement)
    if statement.having("then", "iff"):
        return _two_sided(statement)
    if statement.mood == "excused" and statement.having("unless"):
        return _demanded_only_if(statement)
    mood = "may" if statement.only and not statement.negated else statement.mood
    said = {"must": _must, "required": _must, "may": _may, "excused": _excused, "exempt": _exempt}[mood](statement)
    applies = _conditions(statement, "heading")
    if statement.follows:
        if not (premises := _conditions(statement.follows, "if", "only if", "scope", "subject")):
            raise Unreadable('its "otherwise" follows no condition', statement.words)
        applies.append(~every(premises))
    exceptions = _conditions(statement, "unless")
    if mood == "may" and said == TRUE and exceptions:  # "may be returned unless it is worn" forbids only that
        return implies(every([*applies, *_conditions(statement, "subject", "duty")]), ~some(exceptions))
    return implies(every(applies), some([*exceptions, said]))


def _conditions(statement: Statement, *roles: str) -> list[Truth]:
    return [truth for clause in statement.having(*roles) if (truth := condition(clause))]


def _must(statement: Statement) -> Truth:
    clause = statement.duty
    limiting = restrictions(clause)
    demanded = duty(clause, statement.negated, limiting)
    premises = [*_conditions(statement, "if", "scope"), *only(clause, limiting)]
    subject, provisos = _conditions(statement, "subject"), _conditions(statement, "only if")
    if statement.negated and (provisos or statement.only):
        raise Unreadable('it joins "not" with "only"', statement.words)
    if statement.mood == "required" and subject and not provisos:
        return implies(every([*_conditions(statement, "if", "scope", "duty")]), every(subject))
    _refuse_unknown_verb(statement)
    if not statement.negated and statement.mood == "must":
        refuse_loose_facts(statement, limiting)
    if provisos:
        if clause.facts and all(fact.kind == "bound" and fact.at.op[0] == "<" for fact in clause.facts):
            raise Unreadable("its proviso may be a second demand, or a condition of the first", statement.words)
        return implies(every([*premises, *subject, demanded or TRUE]), every(provisos))
    if statement.counts_subject and not statement.negated:
        return implies(every(premises), every([*subject, demanded or TRUE]))
    if demanded:
        return implies(every([*premises, *subject]), demanded)
    if statement.elaborated:
        return TRUE
    if statement.negated and (premises or subject or _conditions(statement, "unless")):
        return implies(every([*premises, *subject]), FALSE)  # "Transfers over 500 dollars are prohibited."
    if subject and not any(word.tag == "word" for word in clause.words):
        return implies(every(premises), every(subject))  # "A receipt is required."
    raise Unreadable("no field holds what it demands", clause.words or statement.words)


def _refuse_unknown_verb(statement: Statement) -> None:
    """ "Must report refunds over 500 dollars" asks for no large refund, and "must not hide" them forbids none."""
    clause = statement.duty
    for piece in clause.pieces if len(clause.facts) == 1 else ():
        verbs = Place(statement, clause, piece).verbs[:1]
        for fact in (each for each in piece.facts if each.kind == "bound" and picks_out(each, piece, clause)):
            harmless = all(verb.tag == "light" or verb.sense in map(sense_of, ENABLING) for verb in verbs)
            keeps = any(verb.sense in (sense_of("keep"), sense_of("maintain")) for verb in verbs) or not verbs
            measures = statement.negated and any(
                word.sense == verb.sense for verb in verbs for word in fact.fields[0].named
            )
            if not (keeps or measures or (harmless and (statement.negated or clause.words[0].lower == "have"))):
                raise Unreadable("no field holds what it demands", verbs)


def _is_capped(statement: Statement) -> bool:
    """ "Refunds under 50 dollars are allowed" sets a limit, and "refunds over 50" sets none."""
    return bool(statement.subject.facts) and all(fact.at.op in ("<", "<=") for fact in statement.subject.facts)


def _may(statement: Statement) -> Truth:
    """A permission forbids the act outside its terms."""
    clause, act = statement.duty, _act(statement)
    done = only(clause, [act] if act else [])
    limits = [truth] if (truth := duty(clause, False, [act] if act else [])) else []
    subject, provisos = _conditions(statement, "subject"), _conditions(statement, "only if")
    premises = _conditions(statement, "if", "scope")
    if statement.counts_subject:
        return implies(every(premises), every([*subject, *limits]))
    if any(each.opened_with_only for each in statement.having("subject")):
        if not subject:
            raise Unreadable('no field holds what its "only" picks out', statement.words)
        return implies(every([*premises, *done, *limits]), every([*subject, *provisos]))
    if statement.only or provisos:
        trailing = [each for each in statement.clauses[statement.clauses.index(clause) :] if each.role == "if"]
        leading = [each for each in statement.having("if", "scope") if each not in trailing]
        terms = [*limits, *provisos, *filter(None, map(condition, trailing))]
        if not terms:
            raise Unreadable("no field holds its terms", clause.words)
        return implies(every([*filter(None, map(condition, leading)), *subject, *done]), every(terms))
    if act is None:
        return _must(statement) if limits else every(premises or (subject if _is_capped(statement) else []))
    if not (limits or premises):
        return TRUE
    if _widens(statement) or _may_be_a_right(statement, act):
        raise Unreadable("it may grant a right as well as set a limit", statement.words)
    return implies(every([*subject, *done]), every([*premises, *limits]))


def _widens(statement: Statement) -> bool:
    """ "May approve refunds over 500 dollars" does not forbid approving smaller ones."""
    clause = statement.duty
    floors = [(fact, piece) for piece in clause.pieces for fact in piece.facts if fact.at.op in (">", ">=")]
    return not statement.having("if") and any(picks_out(fact, piece, clause) for fact, piece in floors)


def _may_be_a_right(statement: Statement, act: Fact) -> bool:
    """Then it would be broken by refusing the act within its terms, and not by doing it outside them."""
    claims = any(word.lower in CLAIMANTS for each in statement.having("subject") for word in each.words)
    by_means = any(by.lower == "by" and verb.lower.endswith("ing") for by, verb in pairwise(statement.duty.words))
    return act.kind == "flag" and ((claims and by_means) or sense_of("allow") in act.fields[0].senses)


def _act(statement: Statement) -> Fact | None:
    """The fact that stands for what is permitted: the verb or its object names it, or it goes beyond a limit."""
    clause = statement.duty
    for piece in clause.pieces:
        verbs = Place(statement, clause, piece).verbs
        for fact in sorted(piece.facts, key=lambda each: piece.words.index(each.at)):
            before = clause.words[: clause.words.index(fact.at)]
            direct = not any(word.tag in ("link", "that", "measure", "only", "if", "after", "not") for word in before)
            named = fact.kind != "change" and any(verb in fact.words for verb in verbs)
            if fact.kind in ("flag", "tool", "change") and (direct or named):
                return fact
            if fact.kind == "bound" and fact.at.op == ">" and not fact.at.lower.startswith("after") and direct:
                return fact
    return None


def _excused(statement: Statement) -> Truth:
    """ "Need not A if B" is read with the duty that it presumes: A, unless B."""
    limiting = restrictions(statement.duty)
    demanded = duty(statement.duty, False, limiting)
    excuses = [*_conditions(statement, "if", "only if", "scope", "subject"), *only(statement.duty, limiting)]
    return _lifted(statement, [demanded] if demanded else [], excuses)


def _demanded_only_if(statement: Statement) -> Truth:
    """ "Need not A unless B" demands A if B."""
    demanded, cases = duty(statement.duty, False, []), _conditions(statement, "unless")
    others = _conditions(statement, "heading", "if", "only if", "scope", "subject") or restrictions(statement.duty)
    if not (demanded and cases) or others or statement.negated or statement.follows:
        raise Unreadable("it lifts a duty, and it is not plain where", statement.words)
    return implies(some(cases), demanded)


def _exempt(statement: Statement) -> Truth:
    return _lifted(statement, _conditions(statement, "subject"), _conditions(statement, "duty", "if", "scope"))


def _lifted(statement: Statement, demanded: list[Truth], excuses: list[Truth]) -> Truth:
    if not (demanded and excuses) or statement.negated or statement.having("unless"):
        raise Unreadable("it lifts a duty, and no fields hold both that duty and the grounds", statement.words)
    return some([every(excuses), *demanded])


def _two_sided(statement: Statement) -> Truth:
    """ "A if and only if B"; "A unless B, in which case C"."""
    both, exceptions, instead = (_conditions(statement, role) for role in ("iff", "unless", "then"))
    if statement.mood == "must" and not statement.follows:
        demanded = _must(statement)
        if both and not (exceptions or instead or statement.having("if")):
            return every([implies(every(both), demanded), implies(demanded, every(both))])
        if exceptions and instead and not both:
            applies = every(_conditions(statement, "if", "scope"))
            return every([some([*exceptions, demanded]), implies(every([applies, some(exceptions)]), every(instead))])
    raise Unreadable("its cases cannot be told apart", statement.words)
