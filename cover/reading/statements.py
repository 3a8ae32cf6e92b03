"""The skeleton of a rule: statements, their clauses, and the pieces that "and" and "or" join."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from jevctl.cover.reading.boundaries import OPENERS, main_start, main_verb, statement_end
from jevctl.cover.reading.grammar import TIMES
from jevctl.cover.reading.pieces import Clause, Unreadable, clause_of
from jevctl.cover.reading.sentences import MODALS, sentences_of, trimmed
from jevctl.cover.reading.words import CONTENT, Word

_ON_OFFER = ("accepted", "available", "eligible", "possible")


@dataclass(eq=False)
class Statement:
    mood: str  # must, may, excused, exempt, or required: "A is required for B"
    negated: bool
    clauses: list[Clause]
    has_modal: bool
    only: Word | None = None
    antecedent: list[Word] = field(default_factory=list)  # what its "which" stands for
    follows: "Statement | None" = None  # it begins with "otherwise"
    elaborated: bool = False  # the next one begins with "which"
    shared: list[Clause] = field(default_factory=list)  # conditions and subject of an earlier one, that govern it too

    def having(self, *roles: str) -> list[Clause]:
        return [clause for clause in (*self.shared, *self.clauses) if clause.role in roles]

    @property
    def duty(self) -> Clause:
        return self.having("duty")[0]

    @property
    def subject(self) -> Clause:
        return self.having("subject")[0]

    @property
    def counts_subject(self) -> bool:
        """ "At most 3 attempts are allowed" limits its subject, where "refunds over 500" picks it out."""
        first = self.subject.words[:1]
        return any(word.tag == "measure" and word.op in ("<=", ">=", "==") and not word.unit for word in first)

    @property
    def words(self) -> list[Word]:
        return [word for clause in (*self.shared, *self.clauses) if clause.role != "aside" for word in clause.words]


def statements_of(text: str) -> list[Statement]:
    statements: list[Statement] = []
    for heading, words in sentences_of(text):
        otherwise = words[0].tag == "otherwise"
        if otherwise and not statements:
            raise Unreadable("it depends on an earlier rule", words[:1])
        found = list(_statements(trimmed(words[otherwise:]), heading, []))
        for statement in found if otherwise else ():
            statement.follows = statements[-1]
        if heading and not any(heading[0] in each.clauses for each in statements):  # the first accounts for it
            found[0].clauses.insert(0, found[0].shared.pop(0))
        statements += found
    return statements


def _statements(words: list[Word], inherited: list[Clause], subject_before: list[Clause]) -> Iterator[Statement]:
    start = main_start(words)
    fronted, moved = _fronted(words[:start])
    rest = words[start:]
    verb = main_verb(rest)
    end = statement_end(rest, verb)
    if _is_safe_harbour(rest):
        rest = rest[next(at for at, word in enumerate(rest) if word.tag == "if") + 1 :]
        verb, end = None, len(rest)
    clauses = _main(rest[:end], verb, moved)
    statement = _with_mood(rest[verb] if verb is not None else None, [*fronted, *clauses])
    subject = [clause for clause in clauses if clause.role == "subject" and clause.words]
    statement.shared = [*inherited, *([] if subject else subject_before)]
    if subject_before and not subject and any(clause.role in ("if", "unless") for clause in clauses):
        raise Unreadable("its condition may govern one duty or both", words)
    yield statement
    if following := trimmed(rest[end:]):
        statement.elaborated = following[0].lower == "which"
        following = following[statement.elaborated :]
        governing = [] if following[0].tag == "if" else [clause for clause in fronted if clause.role != "aside"]
        for later in _statements(following, [*inherited, *governing], subject or subject_before):
            later.antecedent = statement.duty.words if statement.elaborated else []
            yield later


def _is_safe_harbour(words: list[Word]) -> bool:
    """ "A bank complies with this part if it does X" demands X."""
    main = words[: next((at for at, word in enumerate(words) if word.tag == "if"), 0)]
    plain = not any(word.tag in ("not", "measure", "only", *MODALS, *OPENERS) for word in main)
    return plain and any(word.lower in ("complies", "satisfies") for word in main)


def _fronted(words: list[Word]) -> tuple[list[Clause], list[Word]]:
    """Its clauses, and apart from them a deadline, which belongs to the duty."""
    runs: list[list[Word]] = [[]]
    for at, word in enumerate(words):
        after_comma = at > 0 and words[at - 1].tag == "," and any(each.tag in CONTENT for each in runs[-1])
        if word.tag in OPENERS or (after_comma and word.tag in ("link", "measure") and runs[-1][0].tag != "if"):
            runs.append([])
        runs[-1].append(word)
    clauses, moved = [], []
    for run in (run for run in runs if trimmed(run)):
        if any(word.family in TIMES and word.tag == "measure" for word in run[:4]) and run[0].tag not in OPENERS:
            moved += [Word(",", ","), *trimmed(run)]
        else:
            clauses.append(run)
    return _subordinate(clauses), moved


def _subordinate(runs: list[list[Word]]) -> list[Clause]:
    """ "If A, or if B" is one clause."""
    merged: list[list[Word]] = []
    for run in runs:
        if merged and merged[-1][-1].tag in ("and", "or") and run[0].tag in (merged[-1][0].tag, "if"):
            merged[-1] += run[1:]
        else:
            merged.append(list(run))
    return [
        clause_of(run[0].tag, trimmed(run[1:]), run[0].lower)
        if run[0].tag in OPENERS
        else clause_of("scope", trimmed(run))
        for run in merged
    ]


def _main(words: list[Word], verb: int | None, moved: list[Word]) -> list[Clause]:
    subject: list[Word] = []
    duty: list[Word] = []
    runs: list[list[Word]] = []
    inside = closes_at_comma = in_case = False
    for at, word in enumerate(words):
        before_verb = verb is not None and at < verb
        if at == verb:
            inside = False
        elif word.tag in OPENERS:
            between_commas = at > 0 and words[at - 1].tag == "," and not inside
            unfinished = before_verb or not trimmed(duty) or duty[-2:][0].tag in ("and", "or", "filler")
            closes_at_comma = word.tag == "aside" or (between_commas and unfinished)
            joint = [each.tag for each in duty[-2:] if each.tag != ","][-1:]
            if not inside and word.tag == "if" and not between_commas and _ends_with_second_limit(duty):
                if any(each.tag in ("and", "or", ",") for each in words[at:]):
                    raise Unreadable("its condition may govern one limit or both", words[at:])
                duty.append(word)
                continue
            if not inside and word.tag == "if" and joint in (["or"], ["and"]):
                duty.append(word)  # "within a day, or if …" goes on with the same list
                in_case = between_commas and duty[-2].tag == ","
                continue
            runs.append([word])
            inside = True
        elif inside and word.tag == "," and closes_at_comma:
            inside = False
        elif in_case and word.tag == ",":
            in_case = False  # "and, if it is planned, a year ahead" is one piece
        else:
            (runs[-1] if inside else subject if before_verb else duty).append(word)
    others = _subordinate(runs)
    for clause in others:
        clause.follows_verb = not any(word in words[: verb or 0] for word in clause.words)
    return [clause_of("subject", trimmed(subject)), clause_of("duty", trimmed(duty + moved)), *others]


def _ends_with_second_limit(duty: list[Word]) -> bool:
    """ "Within 30 days, or 60 days [if …]"."""
    tags = [word.tag for word in duty]
    return tags.count("measure") > 1 and any(
        a in ("or", "and") and b == "measure" for a, b in pairwise(tags[tags.index("measure") :][-6:])
    )


def _with_mood(verb: Word | None, clauses: list[Clause]) -> Statement:
    subject, duty = (next(clause for clause in clauses if clause.role == role) for role in ("subject", "duty"))
    tag = verb.tag if verb else "must"
    if tag == "is" and any(word.lower in _ON_OFFER for word in duty.words[:2]):
        tag = "may"
    if [word.lower for word in subject.words[:2]] in (["not", "all"], ["not", "every"]):
        raise Unreadable("it denies something of only some", subject.words)
    negations = [word for word in (subject.take("not"), duty.take("not")) if word]
    if len(negations) + (tag == "banned") > 1:
        raise Unreadable("it is negated twice", negations)
    if negations and [word.lower for word in duty.words] == ["both"]:
        raise Unreadable("it is not plain how far its negation reaches", negations)
    is_conditional = any(clause.role == "if" for clause in clauses)
    if verb and verb.lower == "must" and is_conditional and any(word.lower in ("no", "neither") for word in negations):
        raise Unreadable("it may forbid this, or only not demand it", negations)  # "No fee must be paid if …"
    negated = bool(negations) or tag == "banned"
    mood = tag if tag in ("excused", "exempt") or (tag == "may" and not negated) else "must"
    if verb and tag == "needs":  # to need no approval is not to forbid one
        mood = ("exempt" if verb.is_passive else "excused") if negated else "required" if verb.is_passive else mood
        negated = False
    only = subject.take("only") or duty.take("only", anywhere=mood == "may")
    return Statement(mood, negated, clauses, verb is not None and tag != "is", only)
