"""What the model-driven engineer can do. The job's sandbox is what confines it."""

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from jevctl import job
from jevctl.llm.chat import Call, Tool

_MOST_CHARACTERS = 8000
_LONGEST_RUN_S = 600


def _tool(name: str, description: str, *arguments: str) -> Tool:
    properties = {each: {"type": "string"} for each in arguments}
    schema = {"type": "object", "properties": properties, "required": list(arguments), "additionalProperties": False}
    return Tool(name, description, schema)


FINISH = _tool("finish", "Hand the node in.")
TOOLS = (
    _tool("run", f"Run a shell command in the node's folder, for at most {_LONGEST_RUN_S} s.", "command"),
    _tool("write", "Write a whole file.", "path", "text"),
    _tool("replace", "Replace a passage that occurs exactly once in a file.", "path", "old", "new"),
    _tool("try_node", "Train the node as it stands, and predict."),
    _tool("score", "Score the predictions of the last try, for one unit of the quota."),
    FINISH,
)


class Workbench:
    def __init__(self, secret: str) -> None:
        self._variables = {name: value for name, value in os.environ.items() if value.strip() != secret}
        self._predictions: str | None = None
        self.is_out_of_time = False

    def use(self, call: Call) -> str:
        """What goes wrong is the model's to hear of."""
        act: Callable[..., str] = getattr(self, f"_{call.name}")
        try:
            said = act(**call.arguments)
        except (OSError, ValueError, job.ScoreError) as error:
            said = f"error: {error}"
        half = _MOST_CHARACTERS // 2
        return (
            f"{said[:half]}\n[{len(said) - 2 * half} characters left out]\n{said[-half:]}" if said[2 * half :] else said
        )

    def _run(self, command: str) -> str:
        # Into a file, since a pipe would wait for whatever the command leaves running.
        with TemporaryFile("w+", errors="replace") as output:
            words = ["timeout", "--kill-after=5", str(_LONGEST_RUN_S), "sh", "-c", command]
            code = subprocess.run(words, stdout=output, stderr=output, env=self._variables).returncode
            output.seek(0)
            return f"{output.read(1 << 24)}[exit code {code}]"

    def _write(self, path: str, text: str) -> str:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(text.encode())
        return "written"

    def _replace(self, path: str, old: str, new: str) -> str:
        text = Path(path).read_text("utf-8")
        if (count := text.count(old)) != 1:
            raise ValueError(f"the passage occurs {count} times")
        return self._write(path, text.replace(old, new))

    def _try_node(self) -> str:
        tried: dict[str, Any] = job.try_node()
        self._predictions = tried.get("predictions")
        self.is_out_of_time = tried.get("exit_code") == job.UNFINISHED_EXIT_CODE
        logs = [Path(tried[name], "stderr") for name in ("train_logs", "predict_logs") if name in tried]
        return "\n".join([json.dumps(tried), *(log.read_text(errors="replace") for log in logs if "error" in tried)])

    def _score(self) -> str:
        if self._predictions is None:
            raise ValueError("there are no predictions: try the node first")
        return json.dumps(job.score(self._predictions))

    def _finish(self) -> str:
        return "handed in"
