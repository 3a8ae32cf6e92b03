"""A user's Lightning script, whose data and model draw random numbers. Wrap-up comes at step STOP_AT."""

import os
import random
import sys
from pathlib import Path

import lightning
import torch
from torch.utils.data import DataLoader

from jevctl import job
from jevctl.integrations.lightning import fit

output = job.output(os.environ.get("LOCAL_OUTPUT", "output"))
params = job.params(arguments={}, loader={}, generator=False, stream=False, stateful=False)


class Points(torch.utils.data.Dataset):
    def __len__(self):
        return 26

    def __getitem__(self, index):
        return torch.arange(8.0).mul(index).sin() + random.random() + torch.rand(8)


class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        return (Points()[index] for index in range(26))


class Stateful:
    """A loader that keeps its own place."""

    place = 0

    def __len__(self):
        return 13

    def __iter__(self):
        self.place %= 13
        while self.place < 13:
            self.place += 1
            yield torch.stack([Points()[self.place], Points()[self.place + 13]])

    def state_dict(self):
        return {"place": self.place}

    def load_state_dict(self, state):
        self.place = state["place"]


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        layers = torch.nn.Linear(8, 8), torch.nn.Tanh(), torch.nn.Dropout(), torch.nn.Linear(8, 8)
        self.network = torch.nn.Sequential(*layers)

    def training_step(self, batch):
        self.log("loss", loss := (self.network(batch) - batch).square().mean())
        return loss

    def validation_step(self, batch):
        self.log("fit", (self.network(batch) - batch).square().mean(), sync_dist=True)

    def on_train_batch_end(self, *_):
        if self.global_rank == 0 and str(self.global_step) == os.environ.get("STOP_AT"):
            Path(os.environ["JEVCTL_WRAP_UP"]).touch()

    def on_train_end(self):
        weights = {name: value.tolist() for name, value in self.named_parameters()}
        self.ending = self.device.type, self.global_step, weights

    def configure_optimizers(self):
        optimizer = torch.optim.AdamW(self.parameters(), lr=0.01)
        # The loss falls, so the rate halves at every epoch's end but the first.
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, mode="max", factor=0.5, patience=0)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": plateau, "monitor": "fit"}}


def main():
    lightning.seed_everything(job.seed())
    keeper = lightning.pytorch.callbacks.ModelCheckpoint(monitor="fit", mode="max")
    arguments = {
        "default_root_dir": output.parent / "lightning",
        "max_epochs": 3,
        "accumulate_grad_batches": 3,
        "accelerator": "cuda" if "ON_CUDA" in os.environ else "cpu",
        "devices": int(os.environ.get("WORLD_SIZE", 1)),
        "deterministic": True,
        "log_every_n_steps": 1,
        "logger": False,
    }
    trainer, model = lightning.Trainer(callbacks=[keeper], **arguments | params["arguments"]), Model()
    generator = torch.Generator().manual_seed(1) if params["generator"] else None
    data = Stream() if params["stream"] else Points()
    loader = DataLoader(data, batch_size=2, shuffle=not params["stream"], generator=generator, **params["loader"])
    loaders = Stateful() if params["stateful"] else loader, DataLoader(Points(), batch_size=13)
    trainer.fit(model, *loaders) if "PLAIN" in os.environ else fit(trainer, model, *loaders)
    trainer.strategy.barrier()
    best = torch.load(keeper.best_model_path)["global_step"]
    (output / f"rank-{trainer.global_rank}").write_text(repr((*model.ending, best)))


if __name__ == "__main__":
    sys.exit = os._exit  # without the interpreter's teardown, in which gloo's threads now and then abort
    main()
    sys.exit(0)
