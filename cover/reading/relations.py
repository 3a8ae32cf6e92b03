"""Where the text relates two fields: compares them, or has one take in the other."""

from fractions import Fraction
from itertools import pairwise, permutations, takewhile

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.arithmetic import pair_named, ratio, related, summed
from jevctl.cover.reading.candidates import Candidate, chosen, rest_after, unmet
from jevctl.cover.reading.glosses import Gloss, coverage
from jevctl.cover.reading.names import EFFECTING, OWNING
from jevctl.cover.reading.periods import is_put_off, refuse_unordered
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.vocabulary import UNIVERSAL
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first

_IN_TIME = {"before": "<", "after": ">", "until": ">="}
_IDENTIFYING = ("be", "to", "in", "on", "by")


def anchor_relations(statement: Statement, terms: Terms) -> None:
    for word in statement.body:
        if unmet(statement, terms) and not any(word in anchor.words for anchor in statement.anchors):
            find = _own if word.lower == "own" else _identity if word.lower in _IDENTIFYING else _comparison
            statement.anchors += filter(None, [find(statement, word, terms)])
    for names in unmet(statement, terms) if statement.mood == "must" and not statement.negated else ():
        statement.anchors += filter(None, [_inclusion(statement, names, terms)])


def _comparison(statement: Statement, word: Word, terms: Terms) -> Anchor | None:
    op, rest = word.op if word.tag in ("than", "limit") else _IN_TIME.get(word.tag), rest_after(word)
    key, operand = word, first(each for each in rest if each.tag != "the")
    if word.tag == "until" and statement.negated:
        op = "<" if word.role == "duty" and is_put_off(statement) else None
    if word.tag == "or":  # "the lesser of $50 or the loss"
        limits = [each for each in statement.anchors if each.kind == "bound" and 0 < word.at - each.at < 3]
        key, op = operand, limits[-1].op if limits else None
    is_noun = word.tag == "limit" and word.lead is statement.verb and word.previous.tag == "the"  # "state the maximum"
    if not op or is_noun or operand.tag in ("measure", "least", "most", "than", "if") or operand.lower in ("as", "by"):
        return None
    if arithmetic := summed(statement, word, terms) if word.tag == "than" else None:
        return arithmetic
    pair = pair_named(statement, word, [*takewhile(lambda each: each.tag not in ("and", "measure"), rest[:14])], terms)
    if not pair or (word.tag in _IN_TIME and pair[0].kind != "moment"):
        return None
    if pair[0].kind == "moment" and word.tag == "than":
        refuse_unordered(word)
    if word.previous.tag == "or" and word.previous.previous.tag == "link":  # "during or after"
        raise Unreadable("nothing accounts for", [word.previous.previous, word.previous, word])
    if pair[0].kind != "moment":
        return Anchor("bound", related(pair, op, ratio(*pair)), key, pair, [], op, pair[0].source)
    source = related(pair, op, Fraction(1))
    if pair[0].type != pair[1].type:  # a date is the whole of its day
        source = f"days_between({pair[1].name}, {pair[0].name}) {op} 0"
    elif word.tag != "until" and pair[0].type == "timestamp" and not {"date", "day"} & (pair[0].known | pair[1].known):
        source = f"{pair[0].name} - {pair[1].name} {op} duration('0s')"  # so that it is probed by the clock
    return Anchor("period", source, key, pair, [], op, pair[0].source)


def _identity(statement: Statement, word: Word, terms: Terms) -> Anchor | None:
    """ "Must go to the original card" and "must be on the panel" name a field where a value could stand."""
    if word.role != "duty" or word.next.lower != "the":
        return None
    rest = rest_after(word)
    others = [each for each in statement.body if each not in rest]

    def are_doers(a: Gloss, b: Gloss) -> bool:
        """ "Whoever approves it must not be the person who asked for it"."""
        deeds = _deed(a.core), _deed(b.core)
        is_said = word.lower in ("be", "by") and deeds[1] == _deed(rest[:4]) and deeds[0] in {w.sense for w in others}
        return is_said and all(deeds) and len({*deeds}) == 2

    strings = [each for each in terms.glosses.values() if each.type in ("string", "list[string]")]
    candidates = [
        Candidate(coverage(a.words, others) + coverage(b.words, rest), [a, b])
        for a, b in permutations(strings, 2)
        if a.type == "string" and (max(coverage(b.title, rest), coverage(b.core, rest)) > 0.6 or are_doers(a, b))
        if not statement.verb.tag or a.core[-1].lower == word.lower or are_doers(a, b)  # "the card that it is sent to"
    ]
    if not any(each.names in unmet(statement, terms) for each in candidates):
        return None
    one, other = pair = chosen(candidates, word, statement, terms)
    words = [each for each in statement.body if each.lower in ("same", "back")]
    return Anchor("inclusion", f"{one.name} {'==' if other.type == 'string' else 'in'} {other.name}", word, pair, words)


def _deed(words: list[Word]) -> str:
    """What follows "who"."""
    return first(b for a, b in pairwise(words) if a.lower == "who").sense


def _own(statement: Statement, word: Word, terms: Terms) -> Anchor | None:
    """Of "must not approve their own request": who does it is whose it is."""
    people = [each for each in terms.glosses.values() if each.type == "string"]
    doers = [each for each in people if statement.verb.sense in each.senses]
    owners = [each for each in people if each not in doers and each.known & OWNING]
    is_plain = len(doers) == len(owners) == 1 and word.role == "duty" and statement.negated
    if not is_plain or {doers[0].name, owners[0].name} not in unmet(statement, terms):
        return None
    return Anchor("inclusion", f"{doers[0].name} == {owners[0].name}", word, [*doers, *owners])


def _inclusion(statement: Statement, names: frozenset[str], terms: Terms) -> Anchor | None:
    """ "Must disclose all fees": what the duty brings about has to take in what there is."""
    pair = sorted((terms.glosses[name] for name in sorted(names)), key=lambda each: _is_owed(each, statement))
    whole, part, duty = pair[0], pair[-1], statement.having("duty")
    is_list = whole.type.startswith("list")
    is_count = whole.type == "int" and not part.unit
    if len(pair) > 2 or whole.type != part.type or not (is_list or is_count) or not _is_of_all(whole, statement):
        return None
    body = statement.body
    is_named = all(max(coverage(each.core, body), coverage(each.title, body)) >= 0.3 for each in pair)
    keys = [word for word in duty if word.sense in part.senses and all(word is not a.key for a in statement.anchors)]
    if not keys or not is_named or _is_owed(whole, statement) == _is_owed(part, statement):
        return None
    key = min(keys, key=lambda word: (sum(word.sense in each.senses for each in terms.read), -word.weight))
    op = "==" if terms.groups[names].op == "==" else ">="  # no more can be provided than there is
    source = f"{whole.name}.all(each, each in {part.name})" if is_list else f"{part.name} {op} {whole.name}"
    return Anchor("inclusion", source, key, pair, [word for word in duty if word.tag == "per"])


def _is_of_all(whole: Gloss, statement: Statement) -> bool:
    """In "every order must come from a licensed shop", it is not every shop."""
    items = [*takewhile(lambda word: word.tag in (*CONTENT, "the") or word.lower == "of", whole.core)]
    for word in statement.body:
        is_any = word.lower == "any" and word.role == "duty" and word.next.lower != "of" and whole.type != "int"
        later = (each for each in word.piece if each.at > word.at)
        governed = takewhile(lambda each: each.tag in (*CONTENT, "the") or each.lower == "of", later)
        if (is_any or word.lower in (*UNIVERSAL, "required")) and coverage(items, governed):
            return True
    return False


def _is_owed(gloss: Gloss, statement: Statement) -> int:
    """The signs that a field holds what the duty brings about: its verb, an act of providing, a place."""
    # In "the tasks specified in the mandate", the place says which there are, and not where they must be put.
    said = {word.sense for word in takewhile(lambda word: not _picks_out(word, statement), statement.words)}
    places = [b for a, b in pairwise(word for word in gloss.core if word.tag != "the") if a.lower in ("in", "on")]
    provides = any(word.is_participle and word.sense in EFFECTING for word in gloss.words)
    return (statement.verb.sense in gloss.known) + provides + any(word.sense in said for word in places)


def _picks_out(word: Word, statement: Statement) -> bool:
    is_placed = word.lower in ("in", "on") and word.previous.is_participle and word.previous is not statement.verb
    return word.at > statement.verb.at and (word.tag == "cites" or is_placed)
