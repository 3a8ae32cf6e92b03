"""Telling sentences apart."""

import re

_END = re.compile(r"(?<=[.!?])[\"'”’)]*\s+(?=[A-Z“\"(])")  # noqa: RUF001
_ABBREVIATION = re.compile(r"(\b(e\.g|i\.e|etc|vs|No|Art|Sec|Mr|Mrs|Ms|Dr|Inc|Ltd)|\b([A-Za-z]\.)+[A-Za-z]|^\d+)\.$")


def split_sentences(text: str) -> list[str]:
    sentences: list[str] = []
    text, start = " ".join(text.split()), 0
    for end in _END.finditer(text):
        if not _ABBREVIATION.search(text[start : end.start()]):
            sentences.append(text[start : end.end()].strip())
            start = end.end()
    return [*sentences, text[start:]] if text else []


def is_sentence(text: str) -> bool:
    """As against a name, a code or a status."""
    return len(text.split()) > 4 or (" " in text and text.endswith((".", "?", "!")))
