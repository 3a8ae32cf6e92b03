"""The peers' side of each row. Runs in their own environment: python peer_work.py WORK [ARGUMENT…]

Where a row times a call rather than a process, the work prints its seconds.
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from measuring import settle, timed


def optuna_jobs(count: str) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(storage="sqlite:///optuna.db")

    def trial(trial: optuna.Trial) -> int:
        return subprocess.run(["sh", "-c", f"echo {trial.suggest_int('n', 0, 10**6)} > out{trial.number}"]).returncode

    study.optimize(trial, n_trials=int(count), n_jobs=2)


def _mlflow_run():
    import mlflow

    client = mlflow.MlflowClient("sqlite:///mlflow.db")
    return client, client.create_run("0").info.run_id


def mlflow_store(folder: str) -> None:
    client, run = _mlflow_run()
    print(timed(client.log_artifacts, run, folder))


def mlflow_restore(folder: str) -> None:
    client, run = _mlflow_run()
    client.log_artifacts(run, folder, "out")
    settle()
    print(timed(client.download_artifacts, run, "out", "copy"))


def mlflow_events(count: str) -> None:
    client, run = _mlflow_run()
    print(timed(lambda: [client.log_metric(run, "loss", 1 / (n + 1), step=n) for n in range(int(count))]))


def mlflow_replay(count: str) -> None:
    from mlflow.entities import Metric

    client, run = _mlflow_run()
    for first in range(0, int(count), 1000):
        client.log_batch(run, [Metric("loss", 1 / (n + 1), n, n) for n in range(first, min(first + 1000, int(count)))])
    print(timed(client.get_metric_history, run, "loss"))


def metaflow_status() -> None:
    from metaflow import Flow

    print(Flow("Trivial").latest_run.successful)


def sentence_transformers_decide(model: str, file: str) -> None:
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(model, device="cpu")
    encoder.max_seq_length = 512  # by default it would cut the state at 256
    seconds = []
    for state, options in json.loads(Path(file).read_text()):
        seconds.append(timed(lambda state, among: among @ encoder.encode(state), state, encoder.encode(options)))
    print(statistics.median(seconds))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
