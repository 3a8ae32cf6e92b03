"""Wrap-up, checkpoints, progress and exact resume for Lightning, as `lightning.pytorch` or `pytorch_lightning`.

from jevctl.integrations.lightning import fit

fit(trainer, model, loader)  # in place of trainer.fit(model, loader)
"""

from __future__ import annotations

import shutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from jevctl import job
from jevctl.integrations.reading import Reading, warn_of_persistent_workers

CHECKPOINT = "lightning.ckpt"
BEST = "best"  # the files of each ModelCheckpoint, which would otherwise stay behind in the last job's folder


def fit(trainer: Any, *arguments: Any, every_s: float = 300.0, **options: Any) -> None:
    """`trainer.fit(*arguments, **options)`, across as many rings as it takes."""
    if not job.in_ring():
        trainer.fit(*arguments, **options)
        return
    hooks = _RingHooks(trainer, every_s)
    if folder := job.resume():
        warnings.filterwarnings("ignore", "You're resuming from a checkpoint that ended before|The dirpath has changed")
        options.update(ckpt_path=folder / CHECKPOINT, weights_only=False)  # the job's own file, with its hparams
    trainer.fit(*arguments, **options)
    hooks.end()


class _RingHooks:
    """It saves just before a batch is fetched, when the last step's validation and the epoch's end are over.

    No `Callback` event falls there, or just before an epoch's iterator is made, so it hooks into the loops.
    """

    def __init__(self, trainer: Any, every_s: float) -> None:
        self._trainer, self._pace, self._reading = trainer, job.Pace(self._save, every_s), Reading()
        self._fit, self._epoch = trainer.fit_loop, trainer.fit_loop.epoch_loop
        self._reached: int | None = None
        _before(self._fit, "_load_combined_loader_states", self._mark_epoch)
        _before(self._epoch, "on_run_start", self._mark_later_epoch)
        _before(self._epoch, "advance", self._before_batch)

    def end(self) -> None:
        self._report()
        self._pace.end()

    @property
    def _loaders(self) -> list[Any]:
        return list(self._fit._combined_loader.flattened)

    def _mark_epoch(self) -> None:
        self._reading.mark_epoch(self._loaders)

    def _mark_later_epoch(self, fetcher: Any) -> None:
        if self._trainer.current_epoch:  # the first one's iterator is made when the data is set up
            self._mark_epoch()

    def _before_batch(self, fetcher: Any) -> None:
        trainer, taken = self._trainer, self._epoch.batch_progress.current.completed
        if self._reached is None:
            if folder := job.resume():
                self._resume(folder, fetcher, taken)
            self._reached, total = trainer.global_step, trainer.estimated_stepping_batches
            # With manual optimization, each optimizer's step counts, and Lightning cannot foresee how many.
            known = 0 < total < float("inf") and trainer.lightning_module.automatic_optimization
            self._pace.begin(self._reached, int(total) if known else None)
        elif self._reached < trainer.global_step:  # so never amid the accumulation of gradients
            self._reached = trainer.global_step
            if not taken or self._reached % max(trainer.log_every_n_steps, 1) == 0:
                self._report()
            self._pace.reach(self._reached)
        self._reading.mark_fetch()

    def _report(self) -> None:
        # Not `trainer.callback_metrics`, which would compute the epoch's metrics before their time.
        logged = self._trainer._logger_connector._callback_metrics
        numbers = {name: float(value) for name, value in logged.items() if torch.as_tensor(value).numel() == 1}
        job.report(**{**numbers, "step": self._trainer.global_step})

    def _resume(self, folder: Path, fetcher: Any, taken: int) -> None:
        if any(getattr(loader, "persistent_workers", False) for loader in self._loaders):
            warn_of_persistent_workers()
        self._restore_best(folder)
        self._reading.load(folder)
        if all(hasattr(loader, "load_state_dict") for loader in self._loaders):
            self._reading.catch_up(fetcher, 0)  # Lightning has put such loaders back in place
        else:
            if not self._trainer.current_epoch:
                fetcher.teardown()  # the first epoch's workers were new
            self._reading.rewind(self._loaders)
            self._reading.catch_up(iter(fetcher), taken)
        # A loop that knows of a restart skips a validation, or a step of a plateau scheduler. Nothing is to be skipped.
        for loop in self._fit, self._epoch, self._epoch.val_loop:
            loop.on_iteration_done()

    def _save(self, folder: Path) -> None:
        self._reading.save(folder)
        self._trainer.save_checkpoint(folder / CHECKPOINT, weights_only=False)
        if self._trainer.is_global_zero:
            for index, keeper in enumerate(self._trainer.checkpoint_callbacks):
                if hasattr(keeper, "best_k_models") and Path(keeper.dirpath).is_dir():
                    kept = {*keeper.best_k_models, keeper.best_model_path, keeper.last_model_path}
                    for file in (each for each in map(Path, kept) if each.is_relative_to(keeper.dirpath)):
                        _copy(file, folder / BEST / str(index) / file.relative_to(keeper.dirpath))
                    (folder / BEST).mkdir(exist_ok=True)
                    torch.save(keeper.state_dict(), folder / BEST / f"{index}.pt")

    def _restore_best(self, folder: Path) -> None:
        for index, keeper in enumerate(self._trainer.checkpoint_callbacks):
            if (saved := folder / BEST / f"{index}.pt").exists():
                state = torch.load(saved, map_location="cpu", weights_only=True)
                keeper.load_state_dict(_moved(state, state["dirpath"], keeper.dirpath))
                if self._trainer.is_global_zero:
                    for file in filter(Path.is_file, (files := folder / BEST / str(index)).rglob("*")):
                        _copy(file, keeper.dirpath / file.relative_to(files))


def _before(owner: Any, name: str, action: Callable[..., None]) -> None:
    method = getattr(owner, name)

    def both(*arguments: Any) -> Any:
        action(*arguments)
        return method(*arguments)

    setattr(owner, name, both)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _moved(value: Any, old: str, new: str) -> Any:
    if isinstance(value, dict):
        return {_moved(key, old, new): _moved(each, old, new) for key, each in value.items()}
    return new + value[len(old) :] if isinstance(value, str) and value.startswith(old) else value
