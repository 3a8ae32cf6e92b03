import json

import pytest
from rulebooks import AMOUNT, AMOUNTS, REFUND, Model, ruling

from jevctl.cover import Predicate, Rules
from jevctl.cover.study.running import study
from jevctl.cover.study.statistics import auc, kappa, share

TEXTS = {
    "limit": REFUND,
    "floor": "A refund must be at least 20 dollars.",
    "fair": "A refund must be fair.",
    "kind": "Be kind.",
}
CHECKS = {"limit": "{} <= 500", "floor": "{} >= 5", "fair": "{} <= 499"}  # the second is wrong, the third a proxy
LABELS = dict(zip(TEXTS, ["decidable"] * 2 + ["judgment"] * 2, strict=True))
RULES = Rules(tuple(Predicate(key, text, label=LABELS[key]) for key, text in TEXTS.items()), AMOUNT)


def key_of(prompt):
    return next(key for key, text in TEXTS.items() if text in prompt)


def member(name, decidable):
    def label(prompt, *_):
        swayed = name == "bold" and prompt.startswith("The following") and key_of(prompt) == "fair"
        return {"label": "decidable" if key_of(prompt) in decidable and not swayed else "judgment"}

    def slots(prompt, *_):
        slot = {"name": "sum", "type": "int", "question": f"How much, for {key_of(prompt)}?"}
        return {"slots": [slot], "check": CHECKS.get(key_of(prompt), "").format("sum")}

    def fill(prompt, _schema, sample):
        return {"sum": json.loads(prompt)["record"]["amount"] + sample * ("fair" in prompt)}

    def check(prompt, *_):
        return {"check": CHECKS.get(key_of(prompt), "").format("amount")}

    return Model(
        name, label=label, slots=slots, fill=fill, check=check, paraphrase=lambda text, *_: {"text": f"So: {text}"}
    )


@pytest.fixture(scope="module")
def report():
    def decide(key, values):
        return "violation" if {"limit": values["amount"] > 500, "floor": values["amount"] < 20}.get(key) else "pass"

    panel = [member("bold", {"limit", "floor", "fair"}), member("shy", {"limit"})]
    return study(RULES, [{"amount": 1}, *AMOUNTS], panel, Model("judge", judge=ruling(decide)))


def counted(found):
    return found.count, found.of


def test_the_panel_s_errors_and_flips(report):
    base = report["rubrics"]["base"]
    assert counted(base["models"]["bold"]["over_claim"]) == counted(base["models"]["shy"]["under_claim"]) == (1, 2)
    assert (counted(base["contested"]), base["kappa"]["bold / shy"]) == ((2, 4), pytest.approx(0.2))
    assert list(report["rubrics"]) == ["base", "procedural", "specified"]
    flips = report["flips"]
    assert [counted(flips[kind]["bold"]["boundary"]) for kind in ("template", "paraphrase")] == [(1, 2), (0, 2)]


def test_each_router_s_precision_and_what_it_misses(report):
    precision = {name: counted(each["precision"]) for name, each in report["routers"].items()}
    assert precision == {
        "bold": (2, 3),
        "shy": (1, 1),
        "majority": (1, 1),
        "unanimity": (1, 1),
        "intervention gate": (2, 3),
        "reference gate": (1, 1),
        "faithfulness gate": (1, 1),
    }
    gate, ours = report["routers"]["intervention gate"], report["routers"]["faithfulness gate"]
    assert (gate["violations_missed"].count, gate["violations_added"].count, gate["false_decidables"]) == (1, 3, 1)
    assert (ours["violations_missed"].count, ours["violations_added"].count) == (0, 0)


def test_thresholds_halves_and_self_consistency(report):
    assert counted(report["thresholds"]["reference gate"]["0.75"]["coverage"]) == (2, 2)
    point = report["operating_points"]["reference gate"]
    assert len(point["chosen_on"]) == point["held_out"]["calls_eliminated"].of == 2
    assert report["self_consistency"] == {"draws": 5, "scores": {"limit": 1, "floor": 1, "fair": 0.2}, "auc": 1}


def test_the_statistics_match_published_values():
    found = share([True] * 41 + [False] * 30)  # the paper's 57.7%, from 46.2 to 68.5
    assert (round(found.low, 3), round(found.high, 3)) == (0.462, 0.685)
    assert kappa("y" * 25 + "n" * 25, "y" * 20 + "n" * 5 + "y" * 10 + "n" * 15) == pytest.approx(0.4)
    assert kappa("yy", "yy") is None and auc([3, 1], [1, 0]) == 0.875
