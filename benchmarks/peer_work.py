"""The peers' side of each row. Runs in their own environment: python peer_work.py WORK [ARGUMENT…]"""

import subprocess
import sys
import time


def optuna_jobs(count: str) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(storage="sqlite:///optuna.db")

    def trial(trial: optuna.Trial) -> int:
        return subprocess.run(["sh", "-c", f"echo {trial.suggest_int('n', 0, 10**6)} > out{trial.number}"]).returncode

    study.optimize(trial, n_trials=int(count), n_jobs=2)


def mlflow_store(folder: str) -> None:
    """Prints the seconds of the call alone."""
    import mlflow

    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    with mlflow.start_run():
        began = time.perf_counter()
        mlflow.log_artifacts(folder)
        print(time.perf_counter() - began)


def metaflow_status() -> None:
    from metaflow import Flow

    print(Flow("Trivial").latest_run.successful)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
