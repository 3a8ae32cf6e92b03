"""Reading the review.json that a review job leaves."""

import msgspec

from jevctl.controller.core.offspring import Ruling
from jevctl.job import REVIEW_FILE

_MOST_REASONS, _LONGEST_REASON = 20, 500


def parse_ruling(content: bytes) -> Ruling:
    """Raises ValueError, with what is wrong. Nothing but `true` accepts."""
    try:
        ruling = msgspec.json.decode(content.decode("utf-8-sig"), type=Ruling)
    except (ValueError, RecursionError) as error:
        shape = '{"accept": false, "reasons": ["…"]}'
        raise ValueError(f"{REVIEW_FILE} cannot be read ({error}); it should read like {shape}") from error
    return Ruling(ruling.accept, tuple(reason[:_LONGEST_REASON] for reason in ruling.reasons[:_MOST_REASONS]))
