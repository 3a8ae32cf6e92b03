"""Ordinary scripts, each cut off twice by a ring's end. Minutes long, so only with TRAINER_RINGS=1."""

import os

import pytest
from projects import eventually, states

pytestmark = pytest.mark.skipif(not os.environ.get("TRAINER_RINGS"), reason="set TRAINER_RINGS=1")

TORCHRUN = "python -m torch.distributed.run --nproc-per-node=2 --master-addr=127.0.0.1 --master-port=29617 train.py"
LORA = """
import peft, transformers
from jevctl.integrations.huggingface import train

transformers.set_seed(job.seed())
base = job.assets()["base"]
tokenizer = transformers.AutoTokenizer.from_pretrained(base)
tokenizer.pad_token = tokenizer.eos_token
lora = peft.LoraConfig(task_type="CAUSAL_LM", r=4, lora_dropout=0.1, fan_in_fan_out=True)
model = peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(base), lora)
texts = [tokenizer(f"{a} plus {b} makes {a + b}.") for a in range(8) for b in range(8)]
arguments = transformers.TrainingArguments(
    "scratch", num_train_epochs=3, per_device_train_batch_size=4, learning_rate=1e-3, logging_steps=1, report_to="none"
)
collator = transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False)
trainer = transformers.Trainer(model, arguments, train_dataset=texts, data_collator=collator)
train(trainer)
model.save_pretrained(job.output())
"""
LIGHTNING = """
import lightning, torch
from jevctl.integrations.lightning import fit

class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.network = torch.nn.Sequential(torch.nn.Linear(8, 64), torch.nn.Dropout(), torch.nn.Linear(64, 8))

    def training_step(self, batch):
        time.sleep(0.2)
        self.log("loss", loss := (self.network(batch) - batch).square().mean())
        return loss

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters())

lightning.seed_everything(job.seed())
ranks = int(os.environ.get("WORLD_SIZE", 1))
model, trainer = Model(), lightning.Trainer(max_epochs=3, log_every_n_steps=1, devices=ranks)
fit(trainer, model, torch.utils.data.DataLoader(torch.randn(64 * ranks, 8), batch_size=4, shuffle=True))
if trainer.is_global_zero:
    torch.save(model.state_dict(), job.output() / "model.pt")
"""


@pytest.mark.parametrize(
    ("script", "settings", "file"),
    [
        (LORA, {"assets": {"base": "hf://distilbert/distilgpt2"}}, "adapter_model.safetensors"),
        (LIGHTNING, {}, "model.pt"),
        (LIGHTNING, {"train": TORCHRUN, "env": {"GLOO_SOCKET_IFNAME": "lo"}}, "model.pt"),
    ],
    ids=["trainer", "lightning", "torchrun"],
)
def test_cut_off_twice_it_ends_with_the_bytes_of_one_run(project, script, settings, file):
    project.budget.update(duration="10m", node_tail="30s")
    project.node("model", script, **settings)
    for words, step in (("start", "--lock"), 5), (("continue", "--from", "last"), 20):  # an epoch has 16
        controller = project.spawn(*words)
        eventually(project.processes, 300)
        project.await_step("model", step)
        project.run("seal")
        assert controller.wait() == 0
        assert states(project.status()) == {"model": "carried_over"}
    assert states(project.go_on()) == {"model": "done"}
    cut_at = [segment["checkpoint"]["step"] for segment in project.segments("model")[:2]]
    in_pieces = (project.output("model") / file).read_bytes()

    project.start("--restart", "model")
    (whole,) = project.segments("model")
    assert [(job["resumed_from"], job["outcome"]) for job in whole["jobs"]] == [(None, "finished")]
    assert (project.output("model") / file).read_bytes() == in_pieces
    print(f"cut off at steps {cut_at} of 48; the same {len(in_pieces)} bytes")
