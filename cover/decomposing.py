"""From a policy in Markdown or plain text to predicates."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import msgspec
from markdown_it import MarkdownIt
from msgspec import Struct

from jevctl.cover.asking import Asker, as_json, object_schema
from jevctl.cover.prose import split_sentences
from jevctl.cover.rules import Predicate
from jevctl.llm.chat import ChatModel

_BATCH = 12  # sentences in one call
_DEMAND = re.compile(
    r"\b(must|shall|should|may|can(not|'t)?|needs?|requires?|required|prohibited|forbidden|allowed|permitted|only|never|"
    r"at (most|least)|ha(s|ve) to|(do|is|are) not|don't|limited|capped)\b",
    re.IGNORECASE,
)
_INSTRUCTIONS = """Split the numbered sentences of a policy into predicates. A predicate is one requirement that
a single action meets or fails, as one sentence that stands alone. Keep the policy's own words, numbers, conditions and
exceptions, and add nothing. Leave out sentences that require nothing. Do not say how a predicate could be checked.
Reply with JSON: {"predicates": [{"text": "…", "sentences": [the numbers that it comes from]}]}."""


class Sentence(NamedTuple):
    line: int  # where its paragraph begins
    section: str
    text: str


class Decomposition(NamedTuple):
    predicates: list[Predicate]
    uncovered: list[Sentence]


class _Draft(Struct):
    text: str
    sentences: list[int]


class _Drafts(Struct):
    predicates: list[_Draft]


def decompose(policy: str, model: ChatModel | None = None, asker: Asker | None = None) -> Decomposition:
    """With no model, each sentence that words a demand is a predicate as it stands."""
    sentences, asker = list(sentences_of(policy)), asker or Asker()
    if model:
        sections = [list(group) for _, group in groupby(sentences, lambda each: each.section)]
        batches = [section[at : at + _BATCH] for section in sections for at in range(0, len(section), _BATCH)]
        drafts = [each for found in asker.each(lambda batch: _drafted(batch, model, asker), batches) for each in found]
    else:
        drafts = [(each.text, [each]) for each in sentences if _DEMAND.search(each.text)]
    numbers: Counter[str] = Counter()
    predicates = []
    for text, sources in drafts:
        prefix = "-".join(re.findall(r"[^\W_]+", sources[0].section.lower())[:4]) or "rule"
        numbers[prefix] += 1
        predicates.append(Predicate(f"{prefix}-{numbers[prefix]}", text))
    covered = {sentence for _, sources in drafts for sentence in sources}
    return Decomposition(predicates, [each for each in sentences if each not in covered])


def sentences_of(policy: str) -> Iterator[Sentence]:
    """An item of a list is read with the line that leads into it."""
    section = ""
    leads: dict[int, str] = {}  # by depth
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").disable("code").parse(policy)
    lines = re.split(r"\r\n?|\n", policy)  # as the parser counts them, which is not at a form feed
    for at, (opener, token) in enumerate(zip([None, *tokens], tokens, strict=False)):
        if opener and opener.type in ("td_open", "th_open"):
            continue
        if token.type.endswith("list_close"):
            leads = {level: lead for level, lead in leads.items() if level <= token.level}
        line = token.map[0] + 1 if token.map else 0
        if token.type in ("tr_open", "fence"):
            text = token.content or lines[line - 1].strip("| ")
        elif token.type == "inline":
            text = "".join(
                f"`{each.content}`" if each.type == "code_inline" else each.content or " " * each.type.endswith("break")
                for each in token.children or ()
            )
        else:
            continue
        if opener and opener.type == "heading_open":
            section, leads = text, {}
            continue
        parts = split_sentences(text)
        if leads and parts:
            parts[0] = f"{leads[max(leads)]} {parts[0]}"
        if parts and parts[-1].endswith(":") and any(t.type.endswith("list_open") for t in tokens[at + 2 : at + 3]):
            leads[token.level] = parts.pop()
        yield from (Sentence(line, section, part) for part in parts)


def _drafted(batch: list[Sentence], model: ChatModel, asker: Asker) -> list[tuple[str, list[Sentence]]]:
    numbered = dict(enumerate(batch, 1))
    cited = {"type": "array", "items": {"type": "integer", "enum": list(numbered)}}
    schema = object_schema(
        predicates={"type": "array", "items": object_schema(text={"type": "string"}, sentences=cited)}
    )
    prompt = as_json({"section": batch[0].section, "sentences": {n: each.text for n, each in numbered.items()}})
    drafts = asker.ask(
        model, "decompose", _INSTRUCTIONS, prompt, schema, lambda it: msgspec.convert(it, _Drafts).predicates
    )
    return [
        (draft.text.strip(), [numbered[n] for n in draft.sentences])
        for draft in drafts or ()
        if any(map(str.isalpha, draft.text)) and draft.sentences and set(draft.sentences) <= numbered.keys()
    ]
