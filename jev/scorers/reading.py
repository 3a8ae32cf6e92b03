"""A prompt as the head takes it, but for the embeddings: its turns in slots, and what words alone can tell."""

from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from jevctl.jev.scorers.matching import Matrix, pair_features, relations, terms
from jevctl.jev.words import ROLES, Turn, turns_of, without_serials

LATEST_TURNS = 32  # each of these has a slot of its own; older ones share a slot for each role


class Reading(NamedTuple):
    """Slots run backwards: the question comes first, and then the latest turn."""

    slots: list[list[Turn]]  # as the encoder reads them
    roles: list[int]
    terms: list[tuple[int, ...]]
    relations: list[tuple[int, ...]]
    options: list[str]
    pairs: Matrix  # [option, slot, feature], with a last slot for the whole state


def read(state: str, question: str, options: tuple[tuple[str, str], ...]) -> Reading:
    turns = [*(turns_of(state) or [Turn("text", "")]), Turn("question", question)]
    backwards = range(len(turns) - 1, -1, -1)
    older = ([index for index in backwards[LATEST_TURNS:] if turns[index].role == role] for role in ROLES)
    slots = [[index] for index in backwards[:LATEST_TURNS]] + list(filter(None, older))
    related, pairs = relations(turns), pair_features(options, turns)
    return Reading(
        [[Turn(turns[index].role, without_serials(turns[index].text)) for index in slot] for slot in slots],
        [ROLES.index(turns[slot[0]].role) for slot in slots],
        [() if slot[1:] else terms(turns[slot[0]].text) for slot in slots],
        [tuple(dict.fromkeys(chain(*(related[index] for index in slot)))) for slot in slots],
        [without_serials(f"{name}: {description}") for name, description in options],
        np.maximum.reduceat(pairs[:, [*chain(*slots), len(turns)]], [0, *accumulate(map(len, slots))], axis=1),
    )
