"""What a model was trained on, so that it can tell when it is lost, and so that no test reuses its training."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import ceil

from msgspec import Struct

from jevctl.jev.decisions import Decision, Prompt, task_named_for
from jevctl.jev.words import Turn, hashed_phrases, turns_of

USUAL_SHARE = 0.95  # of the calibration tasks, for each role

Novelty = dict[str, int]  # for each role, the most new phrases in one of its turns


class Seen(Struct, frozen=True):
    """Only hashes, and none of the text."""

    phrases: frozenset[int] = frozenset()
    tasks: frozenset[str] = frozenset()
    prompts: frozenset[str] = frozenset()

    def including(self, decisions: Sequence[Decision]) -> "Seen":
        texts = {turn.text for decision in decisions for turn in _turns(decision)}
        return Seen(
            self.phrases.union(*map(_phrases, texts)),
            self.tasks | {task_named_for(decision.group) for decision in decisions},
            self.prompts | {decision.id for decision in decisions},
        )

    def has_task(self, group: str) -> bool:
        return task_named_for(group) in self.tasks

    def novelty(self, prompt: Prompt) -> Novelty:
        """By words and not by embeddings, in which a new rule on a known subject lies close to the old requests."""
        worst: Novelty = {}
        for role, text in _turns(prompt):
            worst[role] = max(worst.get(role, 0), len(_phrases(text) - self.phrases))
        return worst

    def usual_novelty(self, tasks: Iterable[Sequence[Prompt]]) -> Novelty:
        """For each role, what nearly all of these tasks stay within."""
        by_task = [[self.novelty(prompt) for prompt in prompts] for prompts in tasks]
        roles = sorted({role for task in by_task for each in task for role in each})
        worst = {role: sorted(max(each.get(role, 0) for each in task) for task in by_task) for role in roles}
        return {role: counts[ceil(USUAL_SHARE * len(counts)) - 1] for role, counts in worst.items()}


def _turns(prompt: Prompt) -> Iterator[Turn]:
    yield from turns_of(prompt.state)
    yield Turn("question", prompt.question)
    yield from (Turn("option", text) for option in prompt.options.items() for text in option)


@lru_cache(maxsize=1 << 15)
def _phrases(text: str) -> frozenset[int]:
    return frozenset(hashed_phrases(text))
