"""What each `jevctl jev` command and each public call costs, as its input grows.

python benchmarks/jev_commands.py [commands] [calls]

The inputs come from the gym, whose large model is a scripted stand-in. They take 6 GB in the temporary folder.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, chdir, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice
from statistics import median

JEV = [sys.executable, "-P", "-m", "jevctl", "jev"]
SCALES = 1, 10, 100
STEPS, TASKS, MODEL_TASKS = 1000, 50, 2  # at scale 1
REQUESTS = 50


def requests(suite):
    """What the proxy would log: each step of an agent, with all 69 tools and the chat so far."""
    from jevctl.jev.arena import open_arena
    from jevctl.llm.openai_api import wire_message, wire_tool

    arena = open_arena(suite)
    for number in count():
        shop = arena.tasks("speed", number)
        tools, chat = list(map(wire_tool, shop.tools)), list(map(wire_message, arena.play(shop).messages))
        for end, message in enumerate(chat):
            if message["role"] == "assistant":
                yield {"task": shop.task, "messages": chat[:end], "tools": tools, "choices": [{"message": message}]}


def write_log(steps):
    with open("log", "w") as log:
        log.writelines(f"{json.dumps(each)}\n" for each in islice(requests("varied"), steps))


def write_guesses():
    with open("inputs/decisions.jsonl") as prompts, open("guesses", "w") as guesses:
        for prompt in map(json.loads, prompts):
            chances = dict.fromkeys(prompt["options"], 1 / len(prompt["options"]))
            print(json.dumps({"id": prompt["id"], "probabilities": chances}), file=guesses)


def cost(command):
    process = subprocess.Popen([*JEV, *command.split()], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: jevctl jev {command}")
    return f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss / 1024:,.0f} MiB"


def commands_at(scale):
    with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts from its parent's
        apart.submit(write_log, STEPS * scale).result()
    yield "import", f"{STEPS * scale:,} logged requests", cost("import log --out all")
    yield "split", "their decisions", cost("split all --train rest --held-out test")
    yield "view", "the same", cost("view all --inputs inputs --truth truth")
    write_guesses()
    yield "score", "the same", cost("score guesses truth")
    yield "collect", f"{TASKS * scale:,} tasks", cost(f"collect varied --part speed --tasks {TASKS * scale} --out many")
    tasks = MODEL_TASKS * scale
    for part in "known", "new":
        cost(f"collect standard --part {part} --tasks {tasks} --out {part}")
    yield "train", f"an epoch on {tasks} tasks", cost("train known --epochs 1 --adapter-steps 2 --out model")
    yield "calibrate", f"{tasks} others", cost("calibrate new --model model --rule steps --out ready")
    yield "predict", "the same", cost("predict new --model ready --out predictions")
    yield "eval", "the same", cost("eval new --model ready --seen known")
    yield "compare", f"{tasks} tasks", cost(f"compare standard --part speed --tasks {tasks} --model ready")
    opd = f"--stage opd --teacher stand-in --iterations {scale} --tasks 1 --dev-tasks 0"
    yield "improve", f"OPD on {scale} tasks", cost(f"improve standard {opd} --model model --out improved")


def commands():
    inputs, costs = {}, defaultdict(list)
    for scale in SCALES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for name, inputs[name], cell in commands_at(scale):
                costs[name].append(cell)
    rows = [(f"`{name}`", inputs[name], *cells) for name, cells in costs.items()]
    table(("command", "whole input", "a hundredth", "a tenth", "the whole"), rows)


def seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def job_calls():
    from jevctl import job

    def checkpoint(step, files):
        with job.checkpoint(step) as folder:
            for number in range(files):
                (folder / str(number)).touch()

    def report(metrics):
        return median(seconds(lambda: job.report(**metrics)) for _ in range(1000))

    os.environ.update({f"JEVCTL_{name}": name for name in ("OUTPUT", "CHECKPOINTS", "PROGRESS", "WRAP_UP")})
    yield "`job.report`", "1 and 100 metrics", [report({f"m{n}": 0.5 for n in range(size)}) for size in (1, 100)]
    saves = [median(seconds(checkpoint, size * 10 + n, size) for n in range(9)) for size in (1, 100)]
    yield "`job.checkpoint`", "1 and 100 empty files", saves
    steps = job.steps(101_000, save=id, load=id)
    yield (
        "a step of `job.steps`",
        "its first 1,000, and 100,000 more",
        [seconds(sum, islice(steps, size)) / size for size in (1000, 100_000)],
    )


def harness_calls():
    from jevctl.jev import runtime, trials
    from jevctl.jev.arena import open_arena

    def step(suite):
        arena = open_arena(suite)
        shops = [arena.tasks("speed", number) for number in range(20)]
        began = time.perf_counter()
        steps = sum(arena.play(shop).tally.llm_calls for shop in shops)
        return (time.perf_counter() - began) / steps

    def decision(suite):
        played = trials.collect(open_arena(suite), "speed", 10, ["tool"])
        return median(seconds(decider.decide, each) for task in played for each in task.decisions)

    decider = runtime.load_decider()
    yield "a step of `Agent.run`", "`standard` and `hard` tasks", [step("standard"), step("hard")]
    yield "`Decider.decide`", "the same, among 69 tools", [decision("standard"), decision("hard")]


class Upstream(BaseHTTPRequestHandler):
    """A large model that answers at once."""

    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        body = json.dumps({"choices": [{"message": {"role": "assistant", "content": "Done."}}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def served(*command):
    """Its port."""
    with subprocess.Popen([*JEV, *command, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            said = next(line for line in server.stderr if line.startswith("listening"))
            yield int(said.rpartition(":")[2].partition("/")[0])
        finally:
            server.terminate()


def latency(port, path, bodies):
    connection = HTTPConnection("127.0.0.1", port)

    def post(body):
        connection.request("POST", path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        said = response.read()
        assert response.status == 200, said

    return median(seconds(post, json.dumps(body).encode()) for body in bodies)


def server_calls():
    def question(request):
        criteria = {tool["function"]["name"]: tool["function"]["description"] for tool in request["tools"]}
        asked = {"type": "choice", "instructions": "Which tool next?", "criteria": criteria}
        return {"state": "", "messages": request["messages"], "questions": {"tool": asked}}

    chats = [list(islice(requests(suite), REQUESTS)) for suite in ("standard", "hard")]
    with ExitStack() as stack:
        upstream = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Upstream))
        threading.Thread(target=upstream.serve_forever, daemon=True).start()
        stack.callback(upstream.shutdown)
        strong = f"openai:scripted,url=http://127.0.0.1:{upstream.server_port}"
        proxy = stack.enter_context(served("proxy", "--strong", strong, "--log", "log"))
        path = "/v1/chat/completions"
        added = [latency(proxy, path, each) - latency(upstream.server_port, path, each) for each in chats]
        serve = stack.enter_context(served("serve"))
        answers = [latency(serve, "/v1/systemone", map(question, each)) for each in chats]
    yield "a request to `serve`", "the same", answers
    yield "what `proxy --log` adds to a request", "the same", added


def calls():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        measured = [*harness_calls(), *server_calls(), *job_calls()]  # the last makes this process a job
    rows = [(name, inputs, *(f"{1000 * each:.3g} ms" for each in times)) for name, inputs, times in measured]
    table(("call", "inputs", "small", "large"), rows)


def table(head, rows):
    for row in head, ["---"] * len(head), *rows:
        print("|", " | ".join(row), "|")
    print(flush=True)


if __name__ == "__main__":
    for each in sys.argv[1:] or ("commands", "calls"):
        {"commands": commands, "calls": calls}[each]()
