"""The ways in which a call fails, said alike for every provider."""

import json

from jevctl.llm.chat import ModelError
from jevctl.llm.spec import Spec

LASTING_STATUSES = (401, 402, 403, 404)  # of the key or the model, so that waiting mends nothing

_HINTS = {
    400: "Check that the model supports the request. If it takes no temperature, add ,temperature=false to its spec.",
    401: "Check the key. A server given by url= gets one only with key=VARIABLE.",
    403: "Check that the key may use this model.",
    404: "Check the model's name and the url.",
    429: "Make fewer calls at once, or raise retries= in its spec.",
}


class RejectedError(ModelError):
    """The server answered with an error status, and so bills nothing."""

    def __init__(self, spec: Spec, status: int, body: object) -> None:
        self.status = status
        self.body = json.dumps(body).replace(json.dumps(spec.secret())[1:-1], "[key]")  # some servers echo it
        cause = f"{spec.name} answered with status {status}: {self.body[:300]}"
        super().__init__(cause, _HINTS.get(status, "Try again later."))


class NonsenseError(ModelError):
    """A reply that cannot be used. The endpoint adds the model's name."""

    def __init__(self, cause: str, hint: str = "Try again, or use a stronger model.") -> None:
        super().__init__(cause, hint)


def timed_out(spec: Spec) -> ModelError:
    return ModelError(f"{spec.name} did not answer in {spec.timeout:g} s", "Raise timeout= in its spec.")


def unreachable(spec: Spec) -> ModelError:
    return ModelError(f"the connection to {spec.name} at {spec.base_url} failed", "Check that the server is up.")


def truncated() -> NonsenseError:
    return NonsenseError("the reply was cut short", "Raise max_tokens= in its spec, or shorten the chat.")


def refused() -> NonsenseError:
    return NonsenseError("the model refused", "Reword the request, or use another model.")
