"""Assets from the Hugging Face Hub, fetched with the user's own login."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jevctl.errors import JevctlError, UsageError

SCHEME = "hf://"
_ADDRESS = re.compile(r"hf://(?P<dataset>datasets/)?(?P<repo>[\w.-]+(/[\w.-]+)?)(@(?P<revision>\S+))?")
# Many repositories hold the same weights again for each runtime.
_OTHER_RUNTIMES = ["*pytorch_model*.bin*", "*.h5", "*.msgpack", "*.ot", "*.tflite", "*.onnx*", "*.gguf"]
_OTHER_RUNTIMES += ["onnx/*", "openvino/*", "coreml/*", "original/*"]


class HubAsset:
    def __init__(self, address: str) -> None:
        parts = _ADDRESS.fullmatch(address)
        if not parts:
            raise UsageError(f"{address} is no Hub address", "Write hf://[datasets/]ORG/NAME[@REVISION].")
        self._address = address
        self._repo, self._revision = parts["repo"], parts["revision"]
        self._kind = "dataset" if parts["dataset"] else "model"

    def current_commit(self) -> str:
        from huggingface_hub import HfApi

        with self._explaining():
            return str(HfApi().repo_info(self._repo, repo_type=self._kind, revision=self._revision, timeout=30).sha)

    def download(self, commit: str) -> Path:
        from huggingface_hub import HfApi, snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        if not sys.stderr.isatty():
            disable_progress_bars()

        with self._explaining():
            files = HfApi().list_repo_files(self._repo, repo_type=self._kind, revision=commit)
            redundant = _OTHER_RUNTIMES if any(name.endswith(".safetensors") for name in files) else []
            return Path(snapshot_download(self._repo, repo_type=self._kind, revision=commit, ignore_patterns=redundant))

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the client raises its own errors, its HTTP library's, and OSError
            cause = str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__
            status = getattr(getattr(error, "response", None), "status_code", None)
            if status in (401, 403, 404) or isinstance(error, ValueError):
                hint = "Check the name. For a private or gated repository, run `hf auth login`."
                raise UsageError(f"the Hub does not give {self._address}: {cause}", hint) from error
            hint = "Check the network, or download it and name its folder as the asset."
            raise JevctlError(f"cannot fetch {self._address}: {cause}", hint) from error
