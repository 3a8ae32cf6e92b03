"""A statement has one modal verb, a mood, and clauses: a subject, a duty, conditions and asides."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.grammar import CONDITIONS, DENIALS
from jevctl.cover.reading.measures import measured
from jevctl.cover.reading.names import ACTORS, ASKING, RANKS
from jevctl.cover.reading.sentences import parts_of, run_before, sentences_of
from jevctl.cover.reading.words import BLANK, CONTENT, Unreadable, Word, first, has, word_at

_LONGEST_RULE = 300
_BARE_LIST = re.compile(r":[^\S\n]*\n.*\w[^\S\n]*\n\s*\S|\w(?<!\band)(?<!\bor)\s+([*•-]\s|\((b|ii|2)\) )")
_ACCEPTING = ("accepted", "available", "eligible", "qualify")


@dataclass(eq=False)
class Statement:
    words: list[Word]
    modal: Word
    clauses: list[list[Word]]
    continues: bool  # the sentence of the statement before it
    mood: str = "must"  # or may, or excused
    negated: bool = False
    otherwise: bool = False
    cues: list[Word] = field(default_factory=list)  # the words that gave it its mood
    anchors: list[Anchor] = field(default_factory=list)

    def having(self, *roles: str) -> list[Word]:
        return [word for word in self.words if word.role in roles]

    @cached_property
    def body(self) -> list[Word]:
        """Where an anchor can lie."""
        return self.having("heading", "subject", "duty", *CONDITIONS)

    @cached_property
    def verb(self) -> Word:
        """The first word of the duty that means something. Blank, if a number comes first."""
        words = [word for word in self.having("duty") if not word.is_adverb or word.tag not in CONTENT]
        verb = first(word for word in words if word.tag not in ("filler", "not", "only", "is"))
        if verb.tag == ",":  # "shall, within a week, decide"
            verb = first(b for a, b in pairwise(words[1:]) if a.tag == "," and b.tag in CONTENT)
        return verb if verb.tag in CONTENT else BLANK

    @property
    def opening(self) -> list[Word]:
        """Up to the word after its modal."""
        return [word for word in self.words if word.at <= self.modal.at + 1]

    @property
    def permits_freely(self) -> bool:
        return self.mood == "may" and not has(self.words, "only", "only if")

    @property
    def owed(self) -> list[Anchor]:
        return [each for each in self.anchors if each.key.role == "duty"]

    @property
    def cases(self) -> list[Anchor]:
        """Those that may say which records it is about."""
        return [each for each in self.anchors if each.key.role != "duty"]

    def shares_verb(self, other: "Statement") -> bool:
        return bool(self.verb.tag) and self.verb.sense == other.verb.sense

    def knows(self, word: Word) -> bool:
        return any(anchor.knows(word) for anchor in self.anchors)

    def between(self, a: Anchor, b: Anchor) -> list[Word]:
        return [word for word in self.words if a.at < word.at < b.at and word.role not in ("aside", "idle")]

    def nearness(self, key: Word) -> dict[Word, float]:
        """How surely each word belongs with this one."""

        def near(word: Word) -> float:
            if word.clause is key.clause:
                return (1 if word.piece is key.piece else 0.5) / (1 + abs(word.at - key.at) / 10)
            return 0.4 if {word.role, key.role} == {"subject", "duty"} else 0.15

        return {word: near(word) for word in self.body}


def statements_of(text: str) -> list[Statement]:
    if len(text.split()) > _LONGEST_RULE:
        raise Unreadable(f"it is longer than {_LONGEST_RULE} words", [])
    if re.search(r"\?\s+\w", re.sub(r'"[^"]*"', "", text)):
        raise Unreadable("its question may be a condition", [])
    if ":" in text and _BARE_LIST.search(text):
        raise Unreadable('its list needs commas, and an "and" or an "or"', [])
    statements = [
        _statement(words, modal, continues=at > 0)
        for sentence in sentences_of(measured(text))
        for at, (words, modal) in enumerate(parts_of(sentence))
    ]
    for at, word in enumerate(word for statement in statements for word in statement.words):
        word.at = at
    return statements


def _statement(words: list[Word], modal: Word, continues: bool) -> Statement:
    for word, following in pairwise(words):
        word.next, following.previous = following, word
    at = words.index(modal)
    opening = word_at(run_before(words, modal), 0)
    if opening.tag == "and" and opening is not words[0] and has(words[:at], *CONDITIONS):
        raise Unreadable("it is not plain where the condition ends", words[:at])
    colon = next((n + 1 for n, word in enumerate(words[:at]) if word.tag == ":"), 0)
    sides = (words[:colon], "heading"), (words[colon:at], "subject"), (words[at + 1 :], "duty")
    statement = Statement(words, modal, [clause for side in sides for clause in _clauses(*side)], continues)
    for clause in statement.clauses:
        for _, run in groupby(clause, key=lambda word: word.tag in ("and", "or", ",")):
            piece = list(run)
            for word in piece:
                word.clause, word.piece = clause, piece
    _find_mood(statement)
    _refuse_question(statement)
    return statement


def _clauses(words: list[Word], role: str) -> list[list[Word]]:
    """Of one side of the modal. What is left when the subordinate clauses are taken out has this role."""
    found: list[list[Word]] = [[]]
    stack, depth = [(role, found[0])], 1
    for at, word in enumerate(words):
        current, clause = stack[-1]
        if word.tag in (*CONDITIONS, "aside", "idle"):
            if current == "aside" and not word.bracketed:
                stack.pop()
            found.append([])
            is_example = word.lower == "such as" and word.bracketed
            stack.append(("idle" if current == "idle" or is_example else word.tag, found[-1]))
        elif word.tag == "(":
            depth = len(stack)
        elif word.tag == ")":
            del stack[depth:]
        elif current == "aside" and word.tag in ("measure", "date"):
            stack.pop()
        elif word.tag == "," and len(stack) > 1 and not word.bracketed:
            if role == "subject" and not any(each.tag == "," and not each.bracketed for each in words[at + 1 : -1]):
                del stack[1:]
            elif _ends_at(word, clause) or (role == "duty" and current != "only if" and not has(found[0], *CONTENT)):
                stack.pop()
        word.role = stack[-1][0]
        stack[-1][1].append(word)
    return [clause for clause in found if clause]


def _ends_at(comma: Word, clause: list[Word]) -> bool:
    """A condition goes on past a comma, unless it was only slipped in."""
    if clause[0].role in ("aside", "idle"):
        return len(clause) > 1 or clause[0].previous is BLANK
    resumes = comma.next.tag == "otherwise" or (comma.next.tag == "measure" and clause[0].role != "only if")
    return resumes or (clause[0].previous.tag == "," and len(clause) < 3)


def _refuse_question(statement: Statement) -> None:
    """ "Check if it is paid" has no condition."""
    for word in (word for word in statement.having("if") if word.lower in ("if", "when", "where")):
        earlier = [each for each in run_before(statement.words, word) if each.tag in ("word", "light")]
        verb = first(each for each in reversed(earlier) if each.sense not in ACTORS | RANKS and not each.is_adverb)
        is_noun = verb.lower.endswith(("ion", "ure")) and word.lower != "if"  # "provide the disclosure when"
        if verb.role == "duty" and verb.sense in ASKING and not (verb.is_participle or is_noun):
            raise Unreadable("this may be a condition or a question", word.clause)


def _find_mood(statement: Statement) -> None:
    modal, subject, duty = statement.modal, statement.having("subject"), statement.having("duty")
    run = [word for word in run_before(statement.words, modal) if word in subject]
    start = first(word for word in run if word.tag not in ("and", "filler", "link", "otherwise"))
    opening = first(word for word in duty if word.tag != "filler" and word.lower != "generally")
    denials = [start] * (start.tag == "not" and start.lower != "not")
    if denials and modal.tag == "must" and not modal.lower.startswith("sh"):
        raise Unreadable("this may forbid or excuse", [start, modal])
    is_sign = opening.lower == "no" and not modal.text and not subject  # "No deploys on Fridays"
    is_denial = opening.lower in DENIALS or (
        opening.lower == "neither" and (opening.previous is modal or modal.tag == "may")
    )
    denials += [opening] * (is_denial or is_sign)
    others = [word for word in subject[:3] if word.tag == "otherwise"]
    accepts = [statement.verb] * (modal.tag == "is" and statement.verb.lower in _ACCEPTING)
    statement.negated, statement.otherwise = (len(denials) + (modal.tag == "banned")) % 2 == 1, bool(others)
    statement.cues = [modal, *denials, *others, *accepts]
    onlys = [word for word in (start, *duty) if word.tag == "only"]
    if modal.tag in ("excused", "exempt") or (modal.tag == "needs" and statement.negated):
        statement.mood, statement.negated = "excused", False
    elif not statement.negated and (modal.tag == "may" or accepts or onlys or has(statement.words, "only if")):
        statement.mood = "may"
        statement.cues += onlys
