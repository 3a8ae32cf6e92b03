"""The stages of training and the letter read-out, with real models."""

import json
import os
from random import Random

import pytest

from jevctl.errors import UsageError
from jevctl.jev import evaluation, trials
from jevctl.jev.arena import open_arena
from jevctl.jev.decider import Answer, Decider
from jevctl.jev.decisions import POINTS, Prompt
from jevctl.jev.harness.control import Asked
from jevctl.jev.harness.episode import Episode, Tally
from jevctl.jev.harness.modes import parse_modes
from jevctl.jev.models import find_model
from jevctl.jev.runtime import load_decider, load_scorer
from jevctl.jev.training.settings import Settings, choose_settings

torch = pytest.importorskip("torch")

from jevctl.jev.training import online, sft, stages  # noqa: E402

SMALL_LM = "HuggingFaceTB/SmolLM2-135M-Instruct"
HOUSE = open_arena("house", reflects=True)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    torch.set_num_threads(1)


def recorded(part, tasks):
    return [decision for each in trials.collect(HOUSE, part, tasks, POINTS[:-1]) for decision in each.decisions]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    stages.fine_tune(find_model(None), Settings(epochs=4, adapter_steps=2, focus=0.5), recorded("train", 100)).save(
        folder
    )
    return folder


def test_a_model_trained_in_the_house_takes_over_at_each_of_its_points(jev, model, tmp_path):
    jev(
        "collect",
        "house",
        "--reflect",
        "--part=calibration",
        "--tasks=80",
        "--points=action,memory_write,reflect,memory_read",
        "--out=states",
    )
    assert (
        "only for tasks drawn like these 80"
        in jev("calibrate", "states", "--model", model, "--out=ready", "--risk=0.3").stdout
    )
    decider = load_decider(str(tmp_path / "ready"))
    modes = parse_modes("action=cascade,memory_read=cascade,memory_write=trigger,reflect=trigger")
    episodes = [HOUSE.play(HOUSE.tasks("test", n), decider, modes, ["The chest is empty."]) for n in range(20)]
    assert {each.prompt.point for episode in episodes for each in episode.asked if each.taken} == set(modes)
    (verdict,), _ = trials.compare(HOUSE, decider, [modes], "test", 40)
    assert verdict.shared.success > 0.8 and verdict.saved("llm_calls") > 0.3
    with pytest.raises(UsageError, match="was trained on"):
        evaluation.refuse_trained_tasks(decider, recorded("train", 1))


@pytest.mark.parametrize("stage", [["opd", "--teacher=stand-in"], ["grpo"]], ids=["opd", "grpo"])
def test_an_online_stage_resumes_to_the_same_bytes(jev, new_job, model, stage, device):
    def improve(**options):
        job = new_job(assets={"encoder": find_model(None).base_folder}, needs={"start": model}, **options)
        sizes = "--iterations=4", "--tasks=2", "--dev-tasks=0", "--adapter-steps=2"
        jev(
            "improve",
            "house",
            "--model=start",
            "--stage",
            *stage,
            *sizes,
            env=job.env | device,
            code=75 * ("wrap_up" in options),
        )
        return job

    whole = improve().files
    assert improve(resume=improve(wrap_up=True).checkpoint).files == whole
    assert all(whole[name] != (model / name).read_bytes() for name in ("head.safetensors", "adapter_model.safetensors"))


def test_a_stage_that_does_not_help_is_not_kept(model, tmp_path):
    ruinous = Settings(stage="opd", head_lr=0.05, adapter_steps=0, iterations=5, tasks=2, dev_tasks=10)
    arena = open_arena("house")
    misleading = type(arena)(arena.tasks, arena.llm, teacher=lambda prompt, _: {"leave": 1.0})
    trained = stages.practise(find_model(str(model)), ruinous, misleading)
    trained.save(tmp_path)
    assert not trained.kept and trained.development[1] < trained.development[0]
    assert all((tmp_path / file.name).read_bytes() == file.read_bytes() for file in model.iterdir())


def test_advantages_compare_rollouts_and_visits_and_skip_what_has_no_signal():
    def episode(success, *steps):
        asked = [
            Asked(Prompt(state, "?", {"a": "", "b": ""}), Answer(choice, {}, "confident"), None, False)
            for state, choice in steps
        ]
        return Episode(Tally("task", success), [], asked, [])

    assert online.reward(Tally("task", True, llm_calls=4)) == 0.8 and online.reward(Tally("task", False, True)) == -0.2
    group = [episode(True, "sa", "ta"), episode(False, "sb")]
    found = {(taken.state, *taken.answer): advantage for taken, advantage in online.advantages(group)}
    assert found == pytest.approx({("s", "a"): 2, ("t", "a"): 1, ("s", "b"): -2})
    detour = [episode(True, "sa"), episode(True, "sb", "ta")]
    assert [(each.answer, round(value)) for each, value in online.advantages(detour)] == [(["a"], 1), (["b"], -1)]
    assert online.advantages(detour, by_state=False) == online.advantages([group[0]] * 8) == []


@pytest.mark.parametrize(
    ("teacher", "ablate", "target"),
    [
        ((0.8, 0.2), (), (0.86, 0.14)),
        ((0.2, 0.8), (), (1, 0)),
        ((0.8, 0.2), ("teacher",), (1, 0)),
        ((0.2, 0.8), ("gold",), (0.2, 0.8)),
    ],
)
def test_the_supervised_loss_is_the_papers(teacher, ablate, target):
    class Fixed:
        most_options = None

        def logits(self, prompts):
            return [torch.tensor([{"a": 0.6, "b": 0.4}[name] for name in each.options]).log() for each in prompts]

    decision = Prompt("", "", {"a": "", "b": ""}).labelled(["a"], teacher=dict(zip("ab", teacher, strict=True)))
    (loss,) = sft.Supervised(Fixed(), Settings(ablate=ablate), [decision]).losses(0, Random(1))
    said, target = torch.tensor([0.6, 0.4]), torch.tensor(target)
    assert float(loss) == pytest.approx(float(-(target * said.log()).sum() + 0.5 * (said - target).square().sum()))


def test_a_rings_ablations_change_what_is_trained_on(monkeypatch):
    own = [Prompt(str(n), "", {"a": ""}).labelled(["a"], after_error=n < 60) for n in range(100)]
    sizes = []
    for ablated in "", "replay", "after_error,other":
        monkeypatch.setenv("JEVCTL_ABLATE", ablated)
        sizes.append(len(sft.curriculum(own, own, choose_settings())))
    assert sizes == [145, 100, 58]


def test_the_letter_read_out_is_the_same_from_its_prefix_cache_and_plays_off_many_options():
    scorer, options = load_scorer(find_model(SMALL_LM)), {f"t{n}": "" for n in range(56)}
    few, states = dict(list(options.items())[:20]), ("user: Hello.", "user: Hello.\ntool: Goodbye.")
    fed = []
    scorer._network.register_forward_pre_hook(
        lambda _, __, given: fed.append(given["input_ids"].shape[1]), with_kwargs=True
    )
    _, cached = (scorer.probabilities(state, "Which?", few) for state in states)
    scorer.forget()
    assert cached == pytest.approx(scorer.probabilities(states[1], "Which?", few), abs=1e-4) and fed[1] < fed[2] / 4
    chances = Decider(scorer).decide(Prompt(states[0], "Which?", options)).probabilities
    assert list(chances) == list(options) and sum(chances.values()) == pytest.approx(1) and len(fed) == 3 + 3
    with pytest.raises(UsageError, match="tokens"):
        scorer.probabilities("word " * 9000, "Which?", few)


def test_the_papers_recipe_trains_a_small_causal_model_and_resumes(jev, new_job, write_jsonl, device):
    from peft import AutoPeftModelForCausalLM

    rows = [
        {"state": word, "question": "?", "options": {"hot": "", "cold": ""}, "answer": [word]}
        for word in ("hot", "cold")
    ]
    file, home = write_jsonl("rows", rows), {"HOME": os.environ["HOME"]}

    def train(**options):
        job = new_job(**options)
        jev(
            "train",
            file,
            "--preset=paper",
            "--model",
            SMALL_LM,
            env=job.env | home | device,
            code=75 * ("wrap_up" in options),
        )
        return job

    whole = train()
    assert train(resume=train(wrap_up=True).checkpoint).files == whole.files
    config, card = (json.loads(whole.files[name]) for name in ("adapter_config.json", "jev.json"))
    assert (config["r"], config["lora_alpha"], len(config["target_modules"]), card["scorer"]) == (
        32,
        64,
        7,
        "letters",
    )
    losses = [each["loss"] for each in map(json.loads, whole.progress.read_text().splitlines()) if "loss" in each]
    network = AutoPeftModelForCausalLM.from_pretrained(whole.output)
    assert len(losses) == 2 and all(weight.any() for name, weight in network.named_parameters() if "lora_B" in name)
