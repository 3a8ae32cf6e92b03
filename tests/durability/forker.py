"""Runs `jevctl` once for each request on stdin, in a fork: the imports would take most of a sweep's time."""

import ctypes
import json
import os
import sys
import traceback
from importlib import import_module

from jevctl.cli.main import main
from jevctl.controller import harvest, patience


def run(root, words, said, log, fault, point, patch):
    os.chdir(root)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream, suffix in ((1, "out"), (2, "err")):
        os.dup2(os.open(f"{said}.{suffix}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), stream)
    exec(patch, {})
    if log:
        ctypes.CDLL(None).arm(os.fsencode(root), os.fsencode(log), fault.encode(), point)
    sys.argv[1:] = words
    main()


def serve():
    del os.environ["LD_PRELOAD"]
    for name in ("jevctl.cli.running", "jevctl.cli.auditing", "filelock"):
        import_module(name)
    import_module("sqlalchemy.dialects.sqlite")
    patience._TRIES, patience._PAUSE_S, harvest._QUIET_S = 5, 0.01, 0  # only the waiting is cut short
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            code = 70
            try:
                run(**json.loads(line))
            except SystemExit as leaving:
                code = leaving.code
            except BaseException:
                traceback.print_exc()
            finally:
                sys.stdout.flush()
                os._exit(code)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
