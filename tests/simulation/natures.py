"""Made-up projects, and how their jobs behave."""

import random

from msgspec.structs import replace

from jevctl.controller.core.keys import key_of
from jevctl.controller.core.lock import (
    Agent,
    Budget,
    Check,
    Command,
    DataFolder,
    Engineer,
    Node,
    Project,
    Scorer,
    Selection,
    Terms,
    View,
)
from jevctl.controller.core.offspring import Proposal, Ruling
from jevctl.controller.core.tasks import NOTHING, Measure, Prediction, Review, Training
from jevctl.supervisor.records import HealthRule

HOUR_S = 3600
COMMAND = Command(("run",), "run", "environment", "runtime")


def node(name, quality=0.8, steps=None, predicts=True, **settings):
    """A node trains if it has `steps`."""
    params = {"model": name, "quality": quality, "steps": steps} | settings.pop("params", {})
    return Node("code", COMMAND if steps else None, COMMAND if predicts else None, params=params, **settings)


def view(name, role="search", own_training=False, bytes=0):
    inputs, truth = DataFolder("", f"inputs of {name}", bytes), DataFolder("", f"truth of {name}")
    return View(
        name, role, inputs if own_training else DataFolder("", "common"), inputs, truth if role != "final" else None
    )


def project(nodes, views, budget, selection, scorer=Scorer("scorer", COMMAND)):  # noqa: B008
    health = HealthRule(idle_after_s=20, unknown_after_s=60)
    return Project("config", budget, tuple(nodes), nodes, tuple(views), scorer, selection, health=health)


def edited(dice, old):
    """As a person might between two rings: one node gets other params, and with them other keys."""
    if old.engineer and dice.random() < 0.5:
        return replace(
            old, engineer=replace(old.engineer, agent=replace(old.engineer.agent, prompt=str(dice.random())))
        )
    name = dice.choice(old.order)
    params = old.nodes[name].params | {"model": f"{name} {dice.random()}"}
    return replace(old, nodes=old.nodes | {name: replace(old.nodes[name], params=params)})


def random_project(dice):
    gpus = ("GPU-a", "GPU-b")[: dice.randint(0, 2)]
    budget = Budget(24 * HOUR_S, HOUR_S / 2, HOUR_S, dice.randint(1, 3), dice.choice([None, None, 2]), gpus, 8)
    scored, nodes = dice.random() < 0.85, {}

    def terms():
        return Terms(dice.randint(0, len(gpus)), dice.choice([None, 3, 6]), dice.choice([0, 0, 1]))

    for number in range(dice.randint(2, 5)):
        steps = dice.choice([1, 3, 8] + [None] * 2 * scored)
        params = {
            "temper": dice.choice([None, None, "deaf", "curious"]),
            "hours": dice.choice([0.2, 1, 4, 30]) / (1 + 3 * (not number)),
        }
        nodes[f"n{number}"] = node(
            dice.choice([f"n{number}"] * 5 + ["n1"]),  # now and then, another's predictions
            dice.choice([0.5, 0.9]) if number else 0.5,
            steps,
            predicts=not (steps and number and dice.random() < 0.2),
            params=params,
            needs=tuple(name for name in nodes if nodes[name].train and dice.random() < 0.15),
            parent=dice.choice([None, None, *nodes]),
            keep_checkpoints=dice.randint(1, 2),
            terms=terms(),
        )
    roles = [role for role in ("search", "guard", "final") if dice.random() < (0.15 if role == "search" else 0.6)]
    views = [view("proxy"), *(view(role, role, dice.random() < 0.3) for role in roles)]
    if not scored:
        return project(nodes, views, budget, Selection(), None)
    checks = (Check("stability", (7,), 0.1, dice.random() < 0.5),) * (dice.random() < 0.2)
    selection = Selection(
        dice.choice(["n0"] * 6 + [None]), 0, (1, 2)[: dice.randint(1, 2)], dice.randint(2, 3), checks=checks
    )
    scorer = Scorer("scorer", COMMAND, dice.choice(["max", "min"]), 3, terms=terms())
    made = project(nodes, views, budget, selection, scorer)
    made = replace(made, reviewer=Agent("reviewer", COMMAND, terms=terms())) if dice.random() < 0.4 else made
    return with_search(dice, made) if selection.baseline and "guard" in roles and dice.random() < 0.8 else made


def with_search(dice, old):
    stops = dice.choice([None, None, None, 0.9]), dice.choice([None, None, 3])
    engineer = Engineer(Agent("engineer", COMMAND, "prompt"), 0.2, *stops, backoff_s=300, max_failures=4)
    budget = replace(old.budget, max_nodes=dice.choice([3, 6, 9]), max_cost=dice.choice([None, None, 6.0]))
    quick = {name: replace(each, params=each.params | {"hours": 0.2}) for name, each in old.nodes.items()}
    return replace(old, engineer=engineer, budget=budget, nodes=quick if dice.random() < 0.8 else old.nodes)


class Nature:
    """Every job takes a second and goes well.

    A model gets each item of a view right with the chance `quality`, once and for all, as frozen weights do. Each
    sample seed then decides a tenth of the items afresh.
    """

    def __init__(self, seed, item_count=20, gives_items=True):
        self.seed, self.dice = seed, random.Random(f"nature {seed}")
        self.items = {}  # by a score's tree
        self._item_count, self._gives_items = item_count, gives_items
        self._predicted, self._answers = {}, {}

    def seconds(self, start):
        return 1.0

    def chore_s(self):
        return 0.0

    def saves(self):
        return False

    def trouble(self, start):
        return None

    def guess(self, start, step):
        tree = f"guess {step} of {start.node}"
        self._predicted[tree] = (tree, 0.5, 0)
        return tree

    def proposal(self, parent):
        """Now and then it predicts what its parent does, or the same whatever its inputs."""
        dice, own = self.dice, {"model": f"grown {self.dice.random()}", "blind": self.dice.random() < 0.15}
        own |= {
            "quality": dice.choice([0.3, 0.6, 0.95]),
            "steps": dice.choice([None, 1, 4]),
            "hours": dice.choice([1, 9]),
        }
        own |= {"temper": dice.choice([None, "curious"]), "repeats": parent.params if dice.random() < 0.15 else None}
        return Proposal("code", COMMAND.words * bool(own["steps"]), COMMAND.words, own)

    def ruling_of(self, start):
        if not isinstance(start.task, Review):
            return None
        said = f"{start.task.occasion} of {key_of(start.task.proposal.params)}"
        return Ruling(random.Random(f"{self.seed} {said}").random() < 0.75, (said,))

    def output_of(self, start):
        task, params = start.task, start.task.recipe.params
        if isinstance(task, Training):
            return f"weights {'blind' if params.get('blind') else task.key}", None
        if isinstance(task, Review):
            return f"review {task.key}", None
        if isinstance(task, Prediction):
            inputs = NOTHING if params.get("blind") else task.recipe.inputs
            params = params.get("repeats") or params
            model = (params["model"], inputs, params["quality"])
            self._predicted[tree := f"predictions {model} {task.recipe.seed}"] = (
                model,
                params["quality"],
                task.recipe.seed,
            )
            return tree, None
        model, quality, seed = self._predicted[task.predictions]
        if model not in self._answers:
            dice = random.Random(f"{self.seed} {model}")
            self._answers[model] = [dice.random() < quality for _ in range(self._item_count)]
        items, dice = list(self._answers[model]), random.Random(f"{self.seed} {model} {seed}")
        for _ in range(self._item_count // 10):
            items[dice.randrange(self._item_count)] = dice.random() < quality
        self.items[tree := f"score {task.key}"] = items
        return tree, Measure(sum(items) / len(items), len(items) if self._gives_items else None)


class Unruly(Nature):
    """Jobs are slow and uneven, and crash, hang, get lost and lose their telemetry."""

    _troubled = None

    def seconds(self, start):
        hours = start.task.recipe.params["hours"] if isinstance(start.task, Training) else 0.1
        hours = 1 if start.purpose == "engineer" else hours
        return hours * HOUR_S * self.dice.lognormvariate(0, 0.7)

    def chore_s(self):
        return self.dice.uniform(0, 5)

    def saves(self):
        return self.dice.random() < 0.4

    def trouble(self, start):
        troubles = ["crash", "lost", "hang", "blind", "pause", "blind spell", "quiet work", "lost"]
        is_again = self._troubled == start.task.key  # so that retries and losses meet in one task
        if self.dice.random() >= (0.3 if is_again else 0.04):
            return None
        self._troubled = start.task.key
        return self.dice.choice(troubles)
