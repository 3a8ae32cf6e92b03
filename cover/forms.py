"""Fixed parsers for the form of a text. Each takes time in proportion to the text's length."""

import json
import re
from collections.abc import Callable


def word_count(text: str) -> int:
    return len(text.split())


def sentence_count(text: str) -> int:
    return sum(any(map(str.isalpha, part)) for part in re.split(r"(?<=[.!?])[\"'”)*]{0,3}\s", text))


def paragraph_count(text: str) -> int:
    """Blocks between blank lines, or between dividers where it has any."""
    divider = r"(?m)^[ \t]*\*\*\*[ \t\r]*$"
    return sum(bool(part.strip()) for part in re.split(divider if re.search(divider, text) else r"\n[ \t\r]*\n", text))


def bullet_count(text: str) -> int:
    return sum(line.lstrip().startswith(("* ", "- ", "• ")) for line in text.splitlines())


def placeholder_count(text: str) -> int:
    return len(re.findall(r"\[[^\[\]\n]+\]", text))


def highlight_count(text: str) -> int:
    return len(re.findall(r"\*[^*\s][^*\n]*\*", text))


def capital_word_count(text: str) -> int:
    return sum(word.isupper() for word in text.split())


def occurrences(text: str, part: str) -> int:
    """In any case, and also inside words."""
    return text.casefold().count(part.casefold())


def mentions(text: str, word: str) -> int:
    """In any case, and only as a whole word."""
    return len(re.findall(rf"(?<!\w){re.escape(word.casefold())}(?!\w)", text.casefold()))


def is_lowercase(text: str) -> bool:
    return text.islower()


def is_uppercase(text: str) -> bool:
    return text.isupper()


def is_json(text: str) -> bool:
    """With or without a code fence around it."""
    try:
        json.loads(re.sub(r"(?i)\A```(json)?", "", text.strip()).removesuffix("```"))
    except (ValueError, RecursionError):
        return False
    return True


COUNTS: tuple[Callable[[str], int], ...] = (
    word_count,
    sentence_count,
    paragraph_count,
    bullet_count,
    placeholder_count,
    highlight_count,
    capital_word_count,
)
SEARCHES = (occurrences, mentions)
TESTS = (is_lowercase, is_uppercase, is_json)
