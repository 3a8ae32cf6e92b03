"""Wrap-up, checkpoints, progress and exact resume for the Hugging Face Trainer.

from jevctl.integrations.huggingface import train

train(trainer)  # in place of trainer.train()
"""

from __future__ import annotations

import copy
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from jevctl import job
from jevctl.integrations.reading import Reading, warn_of_persistent_workers


def train(trainer: Any, *, every_s: float = 300.0, **options: Any) -> Any:
    """`trainer.train(**options)`, across as many rings as it takes."""
    if not job.in_ring():
        return trainer.train(**options)
    trainer.add_callback(_RingCallback(trainer, every_s))
    if folder := job.resume():
        trainer.args.restore_callback_states_from_checkpoint = True
        trainer.args.ignore_data_skip = False
        options["resume_from_checkpoint"] = str(next(folder.glob("checkpoint-*")))
    return trainer.train(**options)


class _RingCallback(TrainerCallback):
    """It saves just before a step's batches are fetched, when the last step's evaluation and the epoch's end are over.

    No callback event falls there, so it stands in for two of the Trainer's methods as well.
    """

    def __init__(self, trainer: Any, every_s: float) -> None:
        self._trainer, self._pace, self._reading = trainer, job.Pace(self._save, every_s), Reading()
        self._reached = self._to_replay = 0
        self._fetch, trainer.get_batch_samples = trainer.get_batch_samples, self._get_batch_samples
        self._skip, trainer.get_resumed_dataloader = trainer.get_resumed_dataloader, self._get_resumed_dataloader

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if folder := job.resume():
            if args.dataloader_persistent_workers:
                warn_of_persistent_workers()
            self._reading.load(folder)
            if (folder / "best").exists():
                state.best_model_checkpoint = str(Path(args.output_dir, f"checkpoint-{state.best_global_step}"))
                if args.should_save:
                    _copy_files(folder / "best", Path(state.best_model_checkpoint))
        self._reached = state.global_step
        self._pace.begin(state.global_step, state.max_steps)

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        loaders = [given["train_dataloader"]]
        self._reading.mark_epoch(loaders)
        if self._reading.behind:
            self._reading.rewind(loaders)

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        numbers = {name: value for name, value in given["logs"].items() if isinstance(value, (int, float))}
        job.report(**{**numbers, "step": state.global_step})

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._pace.end()

    def _get_resumed_dataloader(self, loader: Any, count: int) -> Any:
        if not self._reading.behind:  # a checkpoint of the script's own
            return self._skip(loader, count)
        # Most batches are skipped unread. Workers have random state of their own, which only reading brings back.
        last_fetch = self._trainer.args.gradient_accumulation_steps
        self._to_replay = count if getattr(loader, "num_workers", 0) else min(count, last_fetch + 1)
        if hasattr(loader, "set_epoch"):  # the skipping loader does not always reach the sampler
            loader.set_epoch(int(self._trainer.state.epoch))
        return self._skip(loader, count - self._to_replay) if count > self._to_replay else loader

    def _get_batch_samples(self, batches: Iterator[Any], *rest: Any, **options: Any) -> Any:
        if self._reading.behind:
            self._reading.catch_up(batches, self._to_replay, self._trainer.args.gradient_accumulation_steps)
        if self._reached < self._trainer.state.global_step:
            self._reached = self._trainer.state.global_step
            self._pace.reach(self._reached)
        self._reading.mark_fetch()
        return self._fetch(batches, *rest, **options)

    def _save(self, folder: Path) -> None:
        trainer = self._trainer
        args, best = trainer.args, trainer.state.best_model_checkpoint
        self._reading.save(folder)
        trainer.args = copy.copy(args)
        trainer.args.output_dir, trainer.args.save_only_model, trainer.args.push_to_hub = str(folder), False, False
        trainer.args.save_total_limit = None
        try:
            trainer._save_checkpoint(trainer.model_wrapped, None)
        finally:
            trainer.args, trainer.state.best_model_checkpoint = args, best
        trainer.accelerator.wait_for_everyone()
        if args.should_save:
            for file in folder.glob("checkpoint-*/rng_state*.pth"):  # the Trainer would load it a fetch too late
                file.unlink()
            if best:
                _copy_files(Path(best), folder / "best")


def _copy_files(source: Path, target: Path) -> None:
    """Without the modes of a read-only checkpoint, so that the Trainer can delete the copy."""
    for file in source.rglob("*"):
        if file.is_file():
            (target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target / file.relative_to(source))
