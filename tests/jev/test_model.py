"""Training and evaluation, with the real encoder."""

import json
import shutil
from pathlib import Path

import pytest

from jevctl.errors import UsageError
from jevctl.jev.decisions import Decision, Prompt, read_decisions
from jevctl.jev.models import DEFAULT_BASE, find_model
from jevctl.jev.runtime import load_scorer
from jevctl.jev.training.settings import Settings

torch = pytest.importorskip("torch")

SAMPLE = Path(__file__).parent / "sample"  # model-written
TRAIN, PREDICT = ["train", "decisions.jsonl", "--model", "encoder"], ["predict", "decisions.jsonl"]
PARAMS = {"epochs": 3, "lr": 0.002, "focus": 0.5}
CPU = {"CUDA_VISIBLE_DEVICES": ""}
OFFLINE = {"HF_HUB_OFFLINE": "1"}


@pytest.fixture(scope="module")
def encoder():
    return find_model(None).base_folder


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    shutil.copy(SAMPLE / "train.jsonl", folder / "decisions.jsonl")  # one tool set, in two steps
    return folder


@pytest.fixture(scope="module")
def trained(python, inputs, tmp_path_factory):
    """A model from one uninterrupted run outside a ring."""
    out = tmp_path_factory.mktemp("trained")
    options = [f"--{name}={value}" for name, value in PARAMS.items()]
    command = "-m", "jevctl", "jev", "train", "decisions.jsonl", "--out", out, "--seed=7", *options
    result = python(*command, cwd=inputs, env=CPU)
    assert all(line.startswith(("training ", "step ")) for line in result.stderr.splitlines())
    return out


@pytest.fixture
def train_in_ring(jev, new_job, encoder, inputs):
    def train(env, **options):
        job = new_job(assets={"encoder": encoder}, params=PARAMS, **options)
        env = job.env | env | OFFLINE | {"JEVCTL_INPUTS": str(inputs), "JEVCTL_SEED": "7"}
        jev(*TRAIN, env=env, code=75 if options.get("wrap_up") else 0)
        return job

    return train


@pytest.fixture
def other_encoder(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "other")
    weights = bytearray((folder / "model.safetensors").read_bytes())
    weights[-4] ^= 1
    (folder / "model.safetensors").write_bytes(weights)
    return folder


def test_training_cut_off_twice_in_a_ring_writes_the_same_bytes(train_in_ring, trained):
    first = train_in_ring(CPU, wrap_up=True)
    second = train_in_ring(CPU | {"OMP_NUM_THREADS": "2"}, wrap_up=True, resume=first.checkpoint)
    last = train_in_ring(CPU, resume=second.checkpoint)

    assert last.files == {file.name: file.read_bytes() for file in trained.iterdir()}
    progress = [json.loads(line) for line in last.progress.read_text().splitlines()]
    assert [(each["step"], each["total"]) for each in progress if "loss" in each] == [(3, 6), (4, 6), (5, 6), (6, 6)]
    # The adapter, the head, Adam's two moments and the embeddings; the encoder is 90 MB.
    assert sum(file.stat().st_size for file in second.checkpoint.iterdir()) < 30e6


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_training_on_cuda_resumes_to_the_same_bytes(train_in_ring):
    cut = train_in_ring({}, wrap_up=True)
    saved = torch.load(cut.checkpoint / "rank-0-of-1.pt", weights_only=True)
    assert all(weight.is_cuda for weight in (saved["parts"]["adapter"] | saved["parts"]["head"]).values())
    assert train_in_ring({}, resume=cut.checkpoint).files == train_in_ring({}).files


def test_a_resumed_training_embeds_nothing_again(encoder, inputs, new_job, monkeypatch):
    def train(job):
        monkeypatch.setattr("jevctl.job._stepping", False)
        for name, value in job.env.items():
            monkeypatch.setenv(name, value)
        fine_tune(model, Settings(epochs=1, adapter_steps=0), read_decisions(inputs / "decisions.jsonl"))

    from jevctl.jev.training.stages import fine_tune

    model = find_model(str(encoder))
    with pytest.raises(SystemExit):
        train(cut := new_job(wrap_up=True))
    monkeypatch.delattr("jevctl.jev.scorers.network.PretrainedEncoder.sums")
    train(resumed := new_job(resume=cut.checkpoint))
    assert json.loads(resumed.progress.read_text().splitlines()[-1])["step"] == 2


def test_training_beats_the_untrained_encoder(jev, trained, inputs):
    before, after = (
        json.loads(jev("eval", inputs / "decisions.jsonl", "--json", *model).stdout)
        for model in ([], ["--model", trained])
    )
    assert before["n"] == after["n"] == 23
    assert after["accuracy"] > before["accuracy"]
    assert after["brier"] < before["brier"]


def test_predict_then_score_gives_the_figures_of_eval(jev, new_job, encoder, trained, inputs, tmp_path):
    truth, seen = tmp_path / "truth", ("--seen", inputs / "decisions.jsonl")
    jev("view", SAMPLE / "held-out.jsonl", "--inputs", "inputs", "--truth", truth)
    predicting = new_job(assets={"renamed": encoder})
    given = {"JEVCTL_INPUTS": str(tmp_path / "inputs"), "JEVCTL_WEIGHTS": str(trained)}
    jev(*PREDICT, env=predicting.env | OFFLINE | given)
    scored = json.loads(jev("score", predicting.output, truth, *seen, "--json").stdout)

    evaluating = new_job(assets={"renamed": encoder, "truth": truth}, needs={"model": trained})
    result = jev("eval", "truth/decisions.jsonl", "--model", "model", *seen, env=evaluating.env | OFFLINE)
    metrics = json.loads(evaluating.files["metrics.json"])
    latency = metrics.pop("latency_ms")
    assert 0 < latency["p50"] <= latency["p95"]
    assert metrics["n"] == metrics["unseen_tools"]["n"] == 51
    assert all(metrics[name] == scored[name] for name in ("accuracy", "brier", "ece", "unseen_tools"))
    assert metrics["baselines"].keys() == {"bm25", "template"} and metrics["of_training_tasks"] == 0
    assert all(b"<svg" in evaluating.files[f"{name}.svg"] for name in ("calibration", "risk-coverage"))
    assert f"{metrics['accuracy']:.1%}" in result.stdout


def test_damaged_weights_give_no_predictions(jev, trained, inputs, tmp_path):
    from safetensors.torch import load_file, save_file

    file = shutil.copytree(trained, tmp_path / "damaged") / "adapter_model.safetensors"
    save_file({name: weight * torch.nan for name, weight in load_file(file).items()}, file)
    result = jev("predict", inputs / "decisions.jsonl", "--model", "damaged", "--out", "out", code=2)
    assert "not a finite number" in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_model_in_use_gives_the_very_numbers_of_transformers_and_peft(trained, monkeypatch):
    prompts = read_decisions(SAMPLE / "held-out.jsonl")[:12]
    prompts.append(Prompt("user: Où est [SEP] 東京? " + "A long text. " * 300, "?", prompts[0].options))

    def logits():
        scorer = load_scorer(find_model(str(trained)))
        scorer.prepare(prompts)  # in padded passes
        with torch.no_grad():
            return torch.cat(scorer.logits(prompts))

    own = logits()
    monkeypatch.setattr("jevctl.jev.scorers.encoder.is_minilm", lambda _: False)
    assert torch.equal(own, logits())


def test_an_adapter_that_lacks_a_layer_is_refused(trained, tmp_path):
    from safetensors.torch import load_file, save_file

    file = shutil.copytree(trained, tmp_path / "damaged") / "adapter_model.safetensors"
    save_file(dict(list(load_file(file).items())[1:]), file)
    with pytest.raises(UsageError, match="the adapter does not fit"):
        load_scorer(find_model(str(file.parent)))


def test_a_model_in_use_loads_neither_transformers_nor_peft(python, trained, inputs, tmp_path):
    command = "-X", "importtime", "-m", "jevctl", "jev", "predict", "decisions.jsonl", "--model", trained
    loaded = python(*command, "--out", tmp_path / "out", cwd=inputs).stderr.split()
    assert {"torch", "transformers", "peft"}.intersection(loaded) == {"torch"}


def test_peft_loads_the_folder(trained):
    from peft import AutoPeftModelForFeatureExtraction

    network = AutoPeftModelForFeatureExtraction.from_pretrained(trained)
    learned = [weight for name, weight in network.named_parameters() if "lora_B" in name]
    assert len(learned) == 36
    assert all(weight.any() for weight in learned)


def test_training_can_go_on_from_a_trained_model(jev, trained, write_jsonl, tmp_path):
    from safetensors.torch import load_file

    write_jsonl("more", [{"state": "Hi", "question": "?", "options": {"a": "", "b": ""}, "answer": ["b"]}])
    jev("train", "more", "--model", trained, "--out", "out", "--lr", "1e-6", "--epochs", "1")
    before, after = (load_file(folder / "adapter_model.safetensors") for folder in (trained, tmp_path / "out"))
    assert 0 < max((before[name] - after[name]).abs().max() for name in before) < 1e-5


def test_a_different_base_is_refused(trained, encoder, other_encoder):
    assert find_model(str(trained), str(encoder)).base == DEFAULT_BASE
    assert find_model(str(other_encoder)).base.name == str(other_encoder)
    with pytest.raises(UsageError, match="has other weights"):
        find_model(str(trained), str(other_encoder))


def test_an_asset_is_recorded_by_its_name_and_not_by_the_jobs_path(new_job, other_encoder, monkeypatch):
    for name, value in new_job(assets={"mine": other_encoder}).env.items():
        monkeypatch.setenv(name, value)
    assert find_model("mine").base.name == "mine"


def test_a_base_without_its_tokenizer_is_refused(other_encoder):
    for name in "tokenizer.json", "vocab.txt":
        (other_encoder / name).unlink()
    with pytest.raises(UsageError, match="tokenizer"):
        load_scorer(find_model(str(other_encoder)))


@pytest.mark.parametrize(
    ("model", "message"),
    [("absent", "there is no model absent"), (".", "holds no model"), ("runs/absent", "could not be downloaded")],
)
def test_a_missing_model_is_named_before_torch_is_imported(python, inputs, model, message):
    command = "-X", "importtime", "-m", "jevctl", "jev", "eval", "decisions.jsonl", "--model", model
    result = python(*command, cwd=inputs, env=OFFLINE, code=2)
    assert message in result.stderr
    assert " torch\n" not in result.stderr


def test_the_end_of_a_long_state_is_read():
    options = {"forecast": "Tells the weather.", "recipe": "Finds a recipe."}
    endings = "Will it rain or snow? " * 100, "How do I bake a cake? " * 100
    decisions = [Decision("okay " * 1500 + ending, "Which?", options, answer=["recipe"]) for ending in endings]
    with torch.no_grad():
        assert [int(logits.argmax()) for logits in load_scorer(find_model(None)).logits(decisions)] == [0, 1]


def test_a_long_history_and_the_order_of_its_options_change_nothing_that_they_should_not(trained):
    scorer, options = load_scorer(find_model(str(trained))), {"forecast": "Tells the weather.", "recipe": "Finds one."}
    chatter = "\ntool: ok" * 200
    rain, cake = (scorer.probabilities(f"user: {text}{chatter}", "?", options) for text in ("Will it rain?", "A cake?"))
    assert rain["forecast"] > cake["forecast"]
    assert scorer.probabilities(f"user: A cake?{chatter}", "?", dict(reversed(options.items()))) == cake
