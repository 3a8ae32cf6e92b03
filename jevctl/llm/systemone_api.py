"""TypeSafe's System One, which `jevctl jev serve` also speaks."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import msgspec
import typesafe_sdk
from msgspec import Meta, Struct

from jevctl.llm import faults
from jevctl.llm.endpoint import Count, Endpoint
from jevctl.llm.faults import NonsenseError
from jevctl.llm.spec import Spec, Tokens

_QUESTION_ID = "choice"
_ROUNDING = 0.05  # the API promises only a sum of about 1


class _Answer(Struct):
    probabilities: dict[str, Annotated[float, Meta(ge=0, le=1)]]


class _Answers(Struct):
    choice: _Answer = msgspec.field(name=_QUESTION_ID)


class _Response(Struct):
    answers: _Answers


class _Usage(Struct):
    input_tokens: Count
    output_tokens: Count


class _Billed(Struct):
    usage: _Usage


class SystemOneApi:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._client = typesafe_sdk.TypeSafeClient(
            api_key=spec.secret(),
            base_url=spec.base_url,
            timeout=spec.timeout,
            retry=typesafe_sdk.RetryPolicy(max_retries=spec.retries, timeout=None),
            compression=False if spec.url else None,  # another server may not read zstd
        )

    def post(self, body: dict[str, Any]) -> bytes:
        try:
            response: typesafe_sdk.SystemOneResponse = self._client.system_one(**body)
            return response.raw_http_response.content
        except typesafe_sdk.TypeSafeAPIResponseValidationError as error:
            return msgspec.json.encode(error.body)  # it was paid for, and the reading names the fault
        except typesafe_sdk.TypeSafeAPIError as error:
            raise faults.RejectedError(self._spec, error.status, error.body) from None
        except typesafe_sdk.TypeSafeAPITimeoutError:
            raise faults.timed_out(self._spec) from None
        except typesafe_sdk.TypeSafeAPIConnectionError:
            raise faults.unreachable(self._spec) from None

    def tokens(self, reply: Any) -> Tokens:
        usage = msgspec.convert(reply, _Billed).usage
        return Tokens(usage.input_tokens, usage.output_tokens)


class SystemOneChooser:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    def probabilities(self, state: str, question: str, options: Mapping[str, str]) -> dict[str, float]:
        if len(options) < 2:
            return dict.fromkeys(options, 1.0)
        criteria = {name: about or None for name, about in options.items()}
        questions = {_QUESTION_ID: {"type": "choice", "instructions": question, "criteria": criteria}}
        return self._endpoint.ask({"state": state, "questions": questions}, partial(_read, options)).value


def _read(options: Mapping[str, str], response: Any) -> dict[str, float]:
    given = msgspec.convert(response, _Response).answers.choice.probabilities
    if odd := given.keys() ^ options.keys():
        raise NonsenseError(f"its probabilities and the options differ in {min(odd)!r}")
    total = sum(given.values())
    if abs(total - 1) > _ROUNDING:
        raise NonsenseError(f"its probabilities add up to {total:.3g}")
    return {name: given[name] / total for name in options}
