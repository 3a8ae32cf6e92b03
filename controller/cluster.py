"""Asking Slurm, before anything is recorded, whether it would run a project."""

import os
import shutil

from jevctl.controller.allocations import refusal
from jevctl.controller.config import CodeConfig, Config, ExecutorConfig, SettingError
from jevctl.controller.core.lock import Terms
from jevctl.controller.draft import Source
from jevctl.controller.sbatch_options import check_options, job_options, split_options
from jevctl.controller.settings import budget_of
from jevctl.controller.workspace import CONFIG_NAME
from jevctl.supervisor.slurm.commands import SlurmError, rehearse, run, time_limit


def require_slurm_to_accept(config: Config) -> None:
    """Each kind of job that the project has."""
    if config.executor.kind != "slurm":
        return
    check_options(f"{CONFIG_NAME}: executor.options", config.executor.options)
    check_options(f"{CONFIG_NAME}: executor.gpu_options", config.executor.gpu_options)
    tables: dict[str, CodeConfig] = {f"nodes.{name}": node for name, node in config.nodes.items()}
    tables |= {name: table for name in ("scoring", "engineer", "review") if (table := getattr(config, name))}
    budget = budget_of(config)
    for terms, table in {Terms(each.gpus or 0, each.memory): table for table, each in tables.items()}.items():
        options = (time_limit(budget.duration_s), *job_options(budget.slurm, terms, "jevctl"))
        try:
            rehearse(options)
        except SlurmError as error:
            hint = f"It was asked for {' '.join(options)}. Change that, or see `jevctl doctor`."
            raise SettingError("executor", f"Slurm refuses the jobs of {table}: {error.cause}", hint) from error


def for_any_host(source: Source) -> Source:
    """To be drafted where the hardware that will run it is not known."""
    return source._replace(config=source.config.model_copy(update={"executor": ExecutorConfig(kind="slurm")}))


def rehearsed(source: Source, options: str) -> Source:
    """For a preview of `--sbatch`."""
    try:
        rehearse([time_limit(source.config.budget.duration), *split_options(options)])
    except SlurmError as error:
        raise refusal(error) from error
    return for_any_host(source)


def examine_slurm() -> tuple[bool, str]:
    if not (sbatch := shutil.which("sbatch")):
        return False, "no sbatch on PATH: jobs run on this host only"
    # With no settings in sight, Slurm's commands would search the network for some.
    usual = (
        "/etc/slurm/slurm.conf",
        "/run/slurm/conf/slurm.conf",
        f"{os.path.dirname(os.path.realpath(sbatch))}/../etc/slurm.conf",
    )
    if not ({"SLURM_CONF", "SLURM_CONF_SERVER"} & os.environ.keys() or any(map(os.path.exists, usual))):
        return False, f"{sbatch} is there, but no slurm.conf was found, so no cluster was asked"
    try:
        partitions = run(["sinfo", "--noheader", "--format=%P (%l)"]).splitlines()
        return True, f"{run(['sinfo', '--version']).strip()}; partitions and their time limits: {', '.join(partitions)}"
    except SlurmError as error:
        return False, error.cause
