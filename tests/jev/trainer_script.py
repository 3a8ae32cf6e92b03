"""A user's Trainer script, whose data, collator and model all draw random numbers. Wrap-up comes at step STOP_AT."""

import os
import random
import sys
from pathlib import Path

import torch
import transformers

from jevctl import job
from jevctl.integrations.huggingface import train

output = job.output(os.environ.get("LOCAL_OUTPUT", "output"))
params = job.params(arguments={})


class Texts(torch.utils.data.Dataset):
    def __len__(self):
        return 26

    def __getitem__(self, index):
        return [index, *(random.randrange(32) for _ in range(7))]


def collate(rows):
    tokens = torch.tensor(rows) * (torch.rand(len(rows), 8) > 0.2)
    return {"input_ids": tokens, "labels": tokens}


class AskForWrapUp(transformers.TrainerCallback):
    def on_step_end(self, args, state, control, **_):
        if args.process_index == 0 and str(state.global_step) == os.environ.get("STOP_AT"):
            Path(os.environ["JEVCTL_WRAP_UP"]).touch()


def main():
    transformers.set_seed(job.seed(), deterministic=True)
    config = transformers.GPT2Config(vocab_size=32, n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0)
    arguments = {
        "output_dir": output.parent / "trainer",
        "num_train_epochs": 3,
        "per_device_train_batch_size": 2,
        "gradient_accumulation_steps": 3,
        "learning_rate": 0.01,
        "logging_steps": 1,
        "eval_strategy": "epoch",
        "save_strategy": "epoch",
        "report_to": "none",
        "use_cpu": "ON_CUDA" not in os.environ,
    }
    trainer = transformers.Trainer(
        transformers.GPT2LMHeadModel(config),
        transformers.TrainingArguments(**arguments | params["arguments"]),
        data_collator=collate,
        train_dataset=Texts(),
        eval_dataset=Texts(),
        callbacks=[AskForWrapUp()],
    )
    if patience := params.get("patience"):
        trainer.add_callback(transformers.EarlyStoppingCallback(patience))
    trainer.train() if "PLAIN" in os.environ else train(trainer)
    weights = {name: value.tolist() for name, value in trainer.model.state_dict().items()}
    ending = trainer.model.device.type, trainer.state.global_step, weights
    (output / f"rank-{trainer.args.process_index}").write_text(repr(ending))


if __name__ == "__main__":
    sys.exit = os._exit  # without the interpreter's teardown, in which gloo's threads now and then abort
    main()
    sys.exit(0)
