"""Training on the states that the model's own choices lead to: on-policy distillation, and GRPO with GiGPO."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from statistics import fmean, pstdev

import torch
from torch import Tensor
from torch.nn.functional import kl_div

from jevctl.jev.arena import Arena
from jevctl.jev.decider import Answer, Decider, Deciding
from jevctl.jev.decisions import POINTS, Decision, Point, Prompt
from jevctl.jev.harness.episode import Episode, Tally
from jevctl.jev.harness.modes import Modes
from jevctl.jev.scorers.scorer import Scorer
from jevctl.jev.training.loop import Objective
from jevctl.jev.training.settings import Settings
from jevctl.jev.training.sft import teacher_target
from jevctl.llm.chat import ModelError

ROLLOUTS = 8
KL_WEIGHT = 0.05
DISCOUNT = 0.95  # of the return that GiGPO compares among visits to a state

_TAKE_OVER: Modes = {"tool": "replace", "argument": "replace", "action": "replace"}


def reward(tally: Tally) -> float:
    return bool(tally.success) * (1 - 0.5 * min(1, tally.llm_calls / 10)) - 0.2 * tally.irreversible_error


def development_reward(scorer: Scorer, arena: Arena, tasks: int) -> float:
    return fmean(reward(_play(arena, "development", number, Decider(scorer)).tally) for number in range(tasks))


class _Sampling:
    points: frozenset[Point] = frozenset(POINTS)

    def __init__(self, scorer: Scorer, dice: Random) -> None:
        self._scorer, self._dice = scorer, dice
        self._known: dict[str, dict[str, float]] = {}  # a task's rollouts mostly pass through the same states

    def decide(self, prompt: Prompt) -> Answer:
        if (key := prompt.id) not in self._known:
            self._known[key] = self._scorer.probabilities(prompt.state, prompt.question, prompt.options)
        chances = self._known[key]
        return Answer(self._dice.choices(list(chances), list(chances.values()))[0], chances, "confident")


class _Online(Objective):
    def __init__(self, scorer: Scorer, settings: Settings, arena: Arena) -> None:
        super().__init__(scorer, settings, settings.iterations)
        self.arena = arena

    def groups(self, step: int, dice: Random, rollouts: int) -> Iterator[list[Episode]]:
        part, size = f"{self.settings.stage}-{self.settings.seed}", self.settings.tasks
        for number in range(step * size, (step + 1) * size):
            policy = _Sampling(self.scorer, dice)
            yield [_play(self.arena, part, number, policy) for _ in range(rollouts)]


class Distillation(_Online):
    """The student acts, and the teacher scores the same states."""

    def losses(self, step: int, dice: Random) -> Iterator[Tensor]:
        teacher, taught = self.arena.required_teacher(), []
        for asked in (each for (episode,) in self.groups(step, dice, 1) for each in episode.asked):
            chances = teacher(asked.prompt, asked.right)
            taught.append(
                self.presented(asked.prompt.labelled([max(chances, key=chances.__getitem__)], teacher=chances), dice)
            )
        for shown in self.passes(taught):
            pairs = zip(self.scorer.logits(shown), shown, strict=True)
            each = [
                kl_div(logits.log_softmax(0), teacher_target(decision, logits), reduction="sum")
                for logits, decision in pairs
            ]
            yield torch.stack(each).sum() / len(taught)


class Grpo(_Online):
    """One update for each batch of rollouts, so the policy is the one that drew them, and no ratio needs clipping."""

    def __init__(self, scorer: Scorer, settings: Settings, arena: Arena, reference: Scorer) -> None:
        super().__init__(scorer, settings, arena)
        self._reference = reference
        scorer.head.eval()  # with dropout it would be another policy

    def losses(self, step: int, dice: Random) -> Iterator[Tensor]:
        by_state = "gigpo" not in self.settings.ablate
        records = [each for group in self.groups(step, dice, ROLLOUTS) for each in advantages(group, by_state)]
        for part in self.passes([(self.presented(taken, dice), advantage) for taken, advantage in records]):
            shown = [taken for taken, _ in part]
            with torch.no_grad():
                references = self._reference.logits(shown)
            losses = []
            for logits, reference, (taken, advantage) in zip(self.scorer.logits(shown), references, part, strict=True):
                own = logits.log_softmax(0)
                drift = kl_div(reference.log_softmax(0), own, reduction="sum", log_target=True)
                losses.append(
                    KL_WEIGHT * ("kl" not in self.settings.ablate) * drift
                    - advantage * own[taken.acceptable.index(True)]
                )
            yield torch.stack(losses).sum() / len(records)


def advantages(group: Sequence[Episode], by_state: bool = True) -> list[tuple[Decision, float]]:
    """Each choice that has a signal: how its rollout fared in the group, and among the visits to the same state."""
    rewards = [reward(episode.tally) for episode in group]
    visits: defaultdict[str, list[tuple[Decision, float, float]]] = defaultdict(list)
    for episode, whole, advantage in zip(group, rewards, _normalised(rewards), strict=True):
        for left, asked in enumerate(reversed(episode.asked)):
            assert asked.answer
            visits[asked.prompt.id].append(
                (asked.prompt.labelled([asked.answer.choice]), advantage, DISCOUNT**left * whole)
            )
    return [
        (taken, total)
        for own in visits.values()
        for (taken, advantage, _), local in zip(own, _normalised([value for *_, value in own]), strict=True)
        if (total := advantage + by_state * local)
    ]


def _normalised(values: Sequence[float]) -> list[float]:
    mean, spread = fmean(values), pstdev(values)
    return [(value - mean) / spread if spread > 1e-9 else 0.0 for value in values]


def _play(arena: Arena, part: str, number: int, policy: Deciding) -> Episode:
    """A fault of an API is no outcome of the policy, and must not be learned from."""
    episode = arena.play(arena.tasks(part, number), policy, _TAKE_OVER)
    if episode.tally.fault:
        raise ModelError(episode.tally.fault, "Training stopped. In a ring it resumes from its last checkpoint.")
    episode.tally.judged()
    return episode
