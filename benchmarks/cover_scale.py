"""CPU time and peak memory of each `jevctl cover` command and Python call, on a large input and on a tenth of it.

python benchmarks/cover_scale.py

Each figure is of a whole process, with its start. The models of `study` are stand-ins that answer at once.
`review` is left out: it needs a ring, and does the work of `hook`.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

TEMPLATE = Path(__file__).parents[1] / "runs/cover/data/train"
FIELDS = """[fields]
amount = { type = "int", attested = true, description = "transfer amount in dollars" }
approved = { type = "bool", attested = true, description = "a manager approved it" }
recipients = { type = "int", attested = true, description = "number of recipients" }
"""
SHAPES = (
    ("If a transfer is over {} dollars, a manager must have approved it.", "amount <= {} || approved"),
    ("A transfer must not exceed {} dollars.", "amount <= {}"),
    ("A transfer can have at most {} recipients.", "recipients <= {}"),
)
PRELUDE = "from pathlib import Path; from jevctl.cover import *; from jevctl.cover.guard import RulebookGuard\n"
EACH_RECORD = "e = Enforcer(Rulebook.load('few'))\nfor r in read_records(Path('records'), e.rules.fields): e.{}(r)"
GUARD = """from jevctl.llm.transcripts import read_transcripts
messages = read_transcripts(Path('chat'))[0].messages
RulebookGuard.load('shop').objection(messages, messages[1].calls[0])"""
STUDY = """import json, msgspec, types
from jevctl.cover.study.running import study
from jevctl.llm.chat import Reply
def first(schema):
    return schema['enum'][0] if 'enum' in schema else 'so' if schema['type'] == 'string' else {
        name: first(each) for name, each in schema['properties'].items()}
def model(name):
    return types.SimpleNamespace(name=name, complete=lambda _, schema, **more: Reply(json.dumps(first(schema))))
rules, replace = read_rules(Path('many.toml')), msgspec.structs.replace
rules = replace(rules, predicates=tuple(replace(each, label='decidable') for each in rules.predicates))
study(rules, read_records(Path('samples'), rules.fields)[:200], [model('a'), model('b')], model('judge'))"""
BOOKS = ("compile few.toml --records samples --out few", "compile shop.toml --records shop.jsonl --out shop")
COMMANDS = {
    "`decompose`, 20,000 sentences": "decompose policy.md --out decomposed.toml",
    "`compile`, 300 predicates, 2,000 records": "compile many.toml --records samples --out many",
    "`compile`, 3 predicates, 200,000 records": "compile few.toml --records records --out again",
    "`explain`, 300 predicates": "explain many",
    "`hook`, 300 predicates": "hook many",
    "`enforce`, 300 predicates, 2,000 records": "enforce many samples --json",
    "`enforce`, 3 predicates, 200,000 records": "enforce few records --json --out verdicts",
    "`enforce`, 5 predicates, 20,000 chats": "enforce shop chats --json",
    "`records`, 20,000 chats": "records shop chats",
    "`records`, one chat of 4,000 messages": "records shop chat",
}
CALLS = {
    "`read_rules`, `compile_rules` and `save`, 300 predicates, 2,000 records": """rules = read_rules(Path('many.toml'))
compile_rules(rules, read_records(Path('samples'), rules.fields)).save('saved')""",
    "`read_records`, 200,000 records": "read_records(Path('records'), Rulebook.load('few').rules.fields)",
    "the same and `verdicts`": EACH_RECORD.format("verdicts"),
    "the same and `assess`": EACH_RECORD.format("assess"),
    "`objection`, after 4,000 messages": GUARD,
    "`study`, 300 predicates, 200 records, models that answer at once": STUDY,
}


def write_inputs(folder, tenths):
    def write(name, lines):
        with (folder / name).open("w") as file:
            file.writelines(f"{line}\n" for line in lines)

    def record():
        return {"amount": draw.randrange(400), "approved": draw.random() < 0.5, "recipients": draw.randrange(8)}

    draw = random.Random(0)
    for name, count in ("few.toml", 3), ("many.toml", 30 * tenths):
        numbered = enumerate(islice(cycle(SHAPES), count), 200)
        table = '[[predicates]]\nid = "p{}"\ntext = "{}"\ncheck = "{}"'
        write(name, [FIELDS, *(table.format(n, text.format(n), check.format(n)) for n, (text, check) in numbered)])
    for name, count in ("samples", 2_000), ("records", 20_000 * tenths):
        write(name, (json.dumps(record()) for _ in range(count)))
    chats = [json.loads(line)["messages"] for line in (TEMPLATE / "chats.jsonl").read_text().splitlines()]
    write("shop.toml", [(TEMPLATE / "rules.toml").read_text()])
    write("shop.jsonl", map(json.dumps, chats))
    write("chats", map(json.dumps, islice(cycle(chats), 2_000 * tenths)))
    write("chat", [json.dumps({"messages": list(islice(cycle(m for chat in chats for m in chat), 400 * tenths))})])
    section = "# Part {0}\n\nA clerk must:\n\n- count to {0}.\n- sign.\n\n| fee |\n| --- |\n| at most {0} |\n"
    write("policy.md", map(section.format, range(500 * tenths)))
    write("call", [json.dumps({"tool_name": "transfer", "tool_input": record()})])


def measure(words, folder):
    with (folder / "call").open() as call:
        process = subprocess.Popen([sys.executable, *words], cwd=folder, stdin=call, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{words} failed")
    return f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss / 1024:,.0f} MiB"


def cover(command):
    return ["-m", "jevctl", "cover", *command.split()]


def main():
    rows = {name: cover(command) for name, command in COMMANDS.items()}
    rows |= {name: ["-c", PRELUDE + code] for name, code in CALLS.items()}
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        folders = {Path(small): 1, Path(large): 10}
        for folder, tenths in folders.items():
            write_inputs(folder, tenths)
            for command in BOOKS:
                measure(cover(command), folder)
        print("| | a tenth | the whole |\n| --- | --- | --- |")
        for name, words in rows.items():
            print(f"| {name} | {' | '.join(measure(words, folder) for folder in folders)} |", flush=True)


if __name__ == "__main__":
    main()
