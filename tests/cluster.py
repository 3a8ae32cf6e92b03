"""A real Slurm with one node, in namespaces of its own, so that it listens on no address of the host.

To the tests its node is another host, with its own name, boot id, boot clock and pids. Only the files are shared.
"""

import os
import shlex
import shutil
import stat
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from projects import eventually

DAEMONS = ("/usr/sbin/munged", "/usr/sbin/slurmctld", "/usr/sbin/slurmd")
UNSHARE = [
    "unshare",
    "--mount",
    "--net",
    "--uts",
    "--pid",
    "--mount-proc",
    "--time",
    "--boottime=1000000",
    "--fork",
    "--kill-child",
]

ENDLESS = {"steps": 10**6, "pause": 0.02, "every_s": 0.2}  # params of a job for things to happen to

CONFIG = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmctldLogFile={home}/slurmctld.log
SlurmdLogFile={home}/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
KillWait=10
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=4000000 Gres=gpu:2
PartitionName=main Nodes=localhost MaxTime=60 Default=YES
PartitionName=urgent Nodes=localhost PriorityTier=2
"""
BOOT = """\
set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # with 127.0.0.1 alone, getaddrinfo takes IPv4 to be off
hostname localhost
mount -t tmpfs none /sys/fs/cgroup  # Slurm gets no sight of the real ones
mount --bind boot_id /proc/sys/kernel/random/boot_id
/usr/sbin/munged --force --socket=$PWD/munge.socket --key-file=$PWD/munge.key --log-file=$PWD/munged.log \\
    --pid-file=$PWD/munged.pid --seed-file=$PWD/munged.seed
/usr/sbin/slurmctld
/usr/sbin/slurmd
touch up
cat  # until the tests close the pipe, or die; the daemons end with this shell
"""


def why_not():
    if not all(map(os.path.exists, DAEMONS)):
        return "needs Slurm, which .ci/install-slurm installs"
    if os.geteuid() or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        return "needs root, and namespaces"
    return None


class Cluster:
    def __init__(self):
        self.home = home = Path(tempfile.mkdtemp(prefix="slurm-"))  # short, for the sake of its sockets
        for folder in ("state", "spool", "bin"):
            (home / folder).mkdir()
        (home / "slurm.conf").write_text(CONFIG.format(home=home))
        for card in range(2):  # Slurm hands out any device that it is told is a GPU
            os.mknod(home / f"gpu{card}", stat.S_IFCHR | 0o600, os.stat(os.devnull).st_rdev)
        (home / "gres.conf").write_text(f"Name=gpu File={home}/gpu[0-1]\n")
        # Named only so that slurmd does not look for one: no plugin here uses cgroups, and none is mounted.
        (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\nCgroupAutomount=no\n")
        (home / "boot_id").write_text(f"{uuid.uuid4()}\n")
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        own = {"SLURM_CONF": str(home / "slurm.conf"), "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        self._boot = subprocess.Popen([*UNSHARE, "sh", "-c", BOOT], cwd=home, env=own, stdin=subprocess.PIPE)
        eventually(lambda: (home / "up").exists() or self._boot.poll())
        assert self._boot.poll() is None, f"Slurm did not start: see {home}"
        self._init = psutil.Process(self._boot.pid).children()[0]
        # The real commands, run in the cluster's network. Its node is there already.
        enter = f"[ $(hostname) = localhost ] || enter='nsenter --target {self._init.pid} --net --uts'"
        for name in ("sbatch", "squeue", "scancel", "scontrol", "sinfo"):
            (home / "bin" / name).write_text(f'#!/bin/sh\n{enter}\nexec $enter /usr/bin/{name} "$@"\n')
            (home / "bin" / name).chmod(0o755)
        self._env = own | {"PATH": f"{home}/bin:{own['PATH']}"}
        eventually(self.is_idle)

    def admit(self, project):
        project.env |= {
            "SLURM_CONF": self._env["SLURM_CONF"],
            "PATH": f"{project.env['PATH'].replace(':', f':{self.home}/bin:', 1)}",
        }

    def run(self, command):
        words = shlex.split(command)
        return subprocess.run(words, env=self._env, cwd=self.home, stdout=subprocess.PIPE, text=True, check=True).stdout

    def jobs(self, states="pending,running,suspended,completing"):
        return self.run(f"squeue --noheader --format=%i --states={states}").split()

    def is_idle(self):
        return self.run("sinfo --noheader --partition=main --format=%T").strip() == "idle"

    def preempt(self):
        self.run("sbatch --partition=urgent --exclusive --output=/dev/null --wrap=true")

    def lose_node(self):
        """All that runs on it dies unheard, Slurm finds it down, and then it is back."""
        steps = [each for each in self._init.children() if each.name() == "slurmstepd"]
        for process in [*steps, *(child for step in steps for child in step.children(recursive=True))]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.run("scontrol update nodename=localhost state=down reason=lost")
        self.run("scontrol update nodename=localhost state=resume")

    @contextmanager
    def silent(self):
        (daemon,) = [each for each in self._init.children() if each.name() == "slurmctld"]
        daemon.suspend()
        try:
            yield
        finally:
            daemon.resume()

    @contextmanager
    def without(self, folder):
        """The node has an empty folder in its place."""
        on_node = f"nsenter --target {self._init.pid} --mount --pid"
        self.run(f"{on_node} mount -t tmpfs none {folder}")
        try:
            yield
        finally:
            self.run(f"{on_node} umount --lazy {folder}")

    def clear(self):
        self.run("scancel --user=root")
        eventually(lambda: not self.jobs())

    def close(self):
        self._boot.communicate()
        shutil.rmtree(self.home)
