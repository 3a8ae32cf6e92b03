"""The replies of second readers to cover_clauses.py, kept so that its figures can be repeated with no model.

A line holds a reader, the seal of its prompt, and its reply. The seal is a hash of instructions, clause and fields,
so a reply is never replayed to another prompt. Words quoted from the clause are kept as their start and end.
"""

import json

from jevctl.cover.asking import as_json
from jevctl.cover.opinions import INSTRUCTIONS
from jevctl.jsonl import read_lines, write_lines
from jevctl.llm.chat import ModelError, Reply


class Replies:
    def __init__(self, file, questions):
        self._file, self._texts = file, {each["seal"]: each["rule"] for each in questions}
        lines = [json.loads(line.text) for line in read_lines(file)] if file and file.exists() else []
        self._kept = {(each["reader"], each["seal"]): each["reply"] for each in lines}

    def keep(self, reader, seal, written):
        """One that is no JSON object is kept as null, which is as unreadable."""
        text = self._texts[seal]

        def place(words):
            return [text.index(words), text.index(words) + len(words)] if words in text else words

        try:
            self._kept[reader, seal] = _requoted(json.loads(written), str, place)
        except ValueError:
            self._kept[reader, seal] = None

    def recall(self, reader, seal):
        """Or a KeyError."""
        return json.dumps(_requoted(self._kept[reader, seal], list, lambda place: self._texts[seal][slice(*place)]))

    def take(self, file):
        """A reader's replies, one a line. It is named as the file is."""
        for line in read_lines(file):
            for seal in (seal for seal in self._texts if seal in line.text):
                self.keep(file.stem, seal, line.text)

    def readers(self, models):
        """These, or with none, all whose replies are kept."""
        named = {model.name: model for model in models} or dict.fromkeys(sorted(name for name, _ in self._kept))
        return [Reader(name, self, model) for name, model in named.items()]

    def save(self):
        if self._file:
            lines = ({"reader": key[0], "seal": key[1], "reply": self._kept[key]} for key in sorted(self._kept))
            self._file.write_text("".join(json.dumps(each, separators=(",", ":")) + "\n" for each in lines))


class Reader:
    """Its model, if it has one, is asked once a clause, however many checks that has."""

    def __init__(self, name, replies, model):
        self.name, self._replies, self._model = name, replies, model
        self.unanswered = set()

    def complete(self, messages, **options):
        seal = json.loads(messages[1].text)["seal"]
        try:
            return Reply(self._replies.recall(self.name, seal))
        except KeyError:
            if self._model is None or seal in self.unanswered:
                self.unanswered.add(seal)
                raise ModelError("no reply was kept") from None
        self.unanswered.add(seal)
        self._replies.keep(self.name, seal, self._model.complete(messages, **options).text)
        self.unanswered.remove(seal)
        return self.complete(messages)


def write_prompts(file, questions):
    """The instructions once, and then a prompt a line, shuffled by their seals."""
    write_lines(file, [INSTRUCTIONS, "", *sorted(set(map(as_json, questions)))])


def _requoted(reply, kind, change):
    if not isinstance(reply, dict):
        return None
    quotes = {key: reply[key] for key in ("unread", "presumed") if isinstance(reply.get(key), list)}
    return reply | {key: [change(x) if isinstance(x, kind) else x for x in each] for key, each in quotes.items()}
