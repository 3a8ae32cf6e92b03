"""Two scorers that know nothing of meaning. A model that does not beat them has learned little."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from jevctl.jev.decisions import Decision, Prompt
from jevctl.jev.words import outline, turns_of, words_of

_K1, _B = 1.2, 0.75


class Bm25:
    """Each option is a document, and the state is the query. Rarity is counted over all the prompts' options."""

    def __init__(self, prompts: Iterable[Prompt]) -> None:
        options = {each for prompt in prompts for each in prompt.options.items()}
        counts = Counter(word for option in options for word in _document(*option))
        self._rarity = {word: math.log((len(options) + 1) / (count + 0.5)) for word, count in counts.items()}
        self._mean_length = max(sum(_document(*option).total() for option in options) / len(options), 1)
        self._weights = lru_cache(maxsize=1 << 15)(self._weigh)

    def probabilities(self, state: str, question: str, options: Mapping[str, str]) -> dict[str, float]:
        query = {word for turn in turns_of(state) for word in words_of(turn.text).words}
        scores = [sum([weight for word, weight in self._weights(*each) if word in query]) for each in options.items()]
        best = max(scores)
        return _shares({name: math.exp(score - best) for name, score in zip(options, scores, strict=True)})

    def _weigh(self, name: str, description: str) -> list[tuple[str, float]]:
        document = _document(name, description)
        damping = _K1 * (1 - _B + _B * document.total() / self._mean_length)
        return [(word, self._rarity.get(word, 0) * n * (_K1 + 1) / (n + damping)) for word, n in document.items()]


class TemplateLookup:
    """What was right in training where the state looked most alike, with identifiers and numbers masked."""

    def __init__(self, decisions: Iterable[Decision]) -> None:
        self._answers: defaultdict[object, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for decision in decisions:
            for template in _templates(decision.state, decision.question):
                self._answers[template].update(_likeness(name, decision.options[name]) for name in decision.answer)

    def probabilities(self, state: str, question: str, options: Mapping[str, str]) -> dict[str, float]:
        for seen in filter(None, map(self._answers.get, _templates(state, question))):
            counts = {name: float(seen[_likeness(name, description)]) for name, description in options.items()}
            if any(counts.values()):
                return _shares(counts)
        return _shares(dict.fromkeys(options, 1.0))


def _document(name: str, description: str) -> Counter[str]:
    return Counter(words_of(name).words + words_of(description).words)


def _likeness(name: str, description: str) -> tuple[str, ...]:
    return outline(f"{name} {description}") if words_of(name).identifiers else (name,)


def _templates(state: str, question: str) -> Iterator[object]:
    """From the most telling to the least."""
    turns, asked = turns_of(state), outline(question)
    request = next((outline(turn.text) for turn in turns if turn.role in ("user", "text")), ())
    calls = tuple(turn.text.partition("(")[0] for turn in turns if turn.role == "assistant" and turn.text.endswith(")"))
    last = turns[-1].role if turns else ""
    yield asked, tuple(outline(turn.text) for turn in turns)
    yield asked, request, calls, last
    yield asked, calls, last
    yield asked, calls[-1:], last
    yield asked


def _shares(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()}
