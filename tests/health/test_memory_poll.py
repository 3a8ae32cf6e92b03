import os
import subprocess
import sys

import psutil
from projects import eventually

from jevctl.supervisor import memory

# Its child waits between vfork and exec, for someone to open the pipe, and meanwhile shows its parent's pages.
SPAWNER = """
import os, sys
hoard = b"x" * (80 << 20)
os.waitpid(os.posix_spawnp("true", ["true"], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, sys.argv[1], 0, 0)]), 0)
print(flush=True)
sys.stdin.read()
"""


def test_a_child_caught_before_its_exec_does_not_double_a_jobs_memory(tmp_path, monkeypatch):
    os.mkfifo(pipe := tmp_path / "pipe")
    with psutil.Popen([sys.executable, "-c", SPAWNER, pipe], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        monkeypatch.setattr(memory, "descendants", lambda: [each.pid for each in (job, *job.children())])
        (child,) = eventually(job.children)
        seeming_bytes = job.memory_full_info().pss + child.memory_full_info().pss
        roomy, tight = memory.MemoryPoll(128 << 20, 0), memory.MemoryPoll(64 << 20, 0)
        roomy.look(1), tight.look(1)
        pipe.write_text("")
        job.stdout.readline()
        roomy.look(2), tight.look(2)
    assert seeming_bytes > 128 << 20
    assert (roomy.exceeded, tight.exceeded) == (False, True)
