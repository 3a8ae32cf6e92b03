"""Real HTTP servers on loopback: one that plays a large model from a script, and any app of ours.

For the fixtures, name it in `pytest_plugins`. Tests import it before that, so PYTEST_DONT_REWRITE.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

from jevctl.jev.serving.listening import listen, server_for, url_of

PATIENCE_S = 100  # reached only by a test that fails
HANG, HANG_UP = object(), object()


class Status(NamedTuple):
    code: int
    body: object = None


class Received(NamedTuple):
    path: str
    headers: dict
    body: dict


class Scripted(ThreadingHTTPServer):
    """Gives its replies in order, and then the last one again.

    A reply is JSON, bytes, a Status, HANG, HANG_UP, or a function of the request that returns one. A list is a stream
    of chunks, in which a function is called with the connection, and can hold the stream back.
    """

    request_queue_size = 64

    def __init__(self, replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.requests = replies, []
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def spec(self, settings="", provider="openai", model="scripted"):
        return f"{provider}:{model},url={self.url},retries=0,{settings}".rstrip(",")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            reply = self.server.replies[min(len(self.server.requests), len(self.server.replies) - 1)]
            self.server.requests.append(Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        reply = reply(body) if callable(reply) else reply
        with suppress(ConnectionError):
            if reply is HANG:
                self.server.closing.wait()
            elif isinstance(reply, list):
                self._stream(reply)
            elif reply is not HANG_UP:
                code, body = reply if isinstance(reply, Status) else (200, reply)
                self._begin(code, "application/json")
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def _stream(self, chunks):
        self._begin(200, "text/event-stream")
        for each in chunks:
            if each is HANG_UP:
                return
            if callable(each):
                each(self.connection)
            else:
                self.wfile.write(f"data: {json.dumps(each)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def _begin(self, code, kind):
        self.send_response(code)
        self.send_header("Content-Type", kind)
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def scripted():
    with ExitStack() as stack:

        def start(*replies):
            server = stack.enter_context(Scripted(replies))
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            stack.callback(server.closing.set)
            return server

        yield start


class Hosting(ExitStack):
    def __call__(self, app):
        """Serves the app, and gives its address. `close()` waits for all the work of its requests."""
        listener, server = listen("127.0.0.1", 0, None), server_for(app)
        url = url_of(listener)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        self.callback(thread.join, PATIENCE_S)
        self.callback(setattr, server, "should_exit", True)
        return url


@pytest.fixture
def host():
    with Hosting() as hosting:
        yield hosting


@pytest.fixture
def command(tmp_path):
    """Starts `jevctl jev serve` or `proxy` in the test's folder, and gives the address that it prints."""
    with ExitStack() as stack:

        def start(*arguments, **variables):
            line = [sys.executable, "-P", "-m", "jevctl", "jev", *arguments, "--port", "0"]
            outside = {name: value for name, value in os.environ.items() if not name.startswith("JEVCTL_")}
            process = subprocess.Popen(line, cwd=tmp_path, env=outside | variables, stderr=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            said = []
            for text in process.stderr:
                if text.startswith("listening on "):
                    return text.split()[-1]
                said.append(text)
            pytest.fail("".join(said))

        yield start


def tool_call(name, arguments="{}", id="c1"):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def completion(text=None, *calls, finish=None, **more):
    message = {"role": "assistant", "content": text} | ({"tool_calls": list(calls)} if calls else {})
    choice = {"index": 0, "message": message, "finish_reason": finish or ("tool_calls" if calls else "stop")}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    return {"id": "r", "object": "chat.completion", "model": "scripted", "choices": [choice | more], "usage": usage}


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "r", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": [choice]}
