"""Confining a process with Landlock, and with namespaces where the host allows them. Called between fork and exec."""

import ctypes
import fcntl
import os
import socket
import stat
import struct
import subprocess
from contextlib import suppress
from functools import cache

from jevctl.supervisor.records import Confinement

_libc = ctypes.CDLL(None, use_errno=True)
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICES = 1 << 6 | 1 << 11
_REFER, _TRUNCATE = 1 << 13, 1 << 14
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_TCP_BIND_AND_CONNECT = _SIGNALS_AND_ABSTRACT_SOCKETS = 3

TRUNCATION_ABI, NETWORK_ABI, SCOPES_ABI = 3, 4, 6
SHARED_MEMORY = "/dev/shm"

_NEW_MOUNTS, _NEW_USER, _NEW_NETWORK = 0x20000, 0x10000000, 0x40000000
_MS_REC_SLAVE, _MS_NOSUID_NODEV, _MS_BIND, _MS_REMOUNT_READ_ONLY = 0x84000, 6, 0x1000, 0x21
_PR_CAPBSET_DROP, _PR_SET_NO_NEW_PRIVS = 24, 38
# Root keeps its say over files, users, low ports, locked memory, priorities and limits. Others get round Landlock:
# with CAP_SYS_ADMIN or CAP_PERFMON, a job can read the controller's variables in /proc.
_KEPT_CAPABILITIES = {0, 1, 3, 4, 5, 6, 7, 10, 14, 23, 24}
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


@cache
def landlock_abi() -> int:
    """0 where the kernel has no Landlock, or it is turned off."""
    return max(0, int(_libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)))


def namespaces_work(network: bool) -> bool:
    """Tried in a child: some hosts let a namespace be made, and then refuse all that it is for."""
    try:
        subprocess.run(["/bin/sh", "-c", ":"], preexec_fn=lambda: _enter_namespaces(network), check=True)
    except (subprocess.SubprocessError, OSError):
        return False
    return True


def confine(confinement: Confinement, temporary: str) -> None:
    abi = landlock_abi()
    if confinement.namespaces:
        _enter_namespaces(confinement.network, confinement.read, (*confinement.write, temporary))
    handled = (1 << 13) - 1 | _REFER * (abi >= 2) | _TRUNCATE * (abi >= TRUNCATION_ABI)
    # In a network of its own a job keeps its loopback, which its ranks need.
    network = 0 if confinement.network or confinement.namespaces else _TCP_BIND_AND_CONNECT
    attributes = struct.pack("=QQQ", handled, network, _SIGNALS_AND_ABSTRACT_SOCKETS * (abi >= SCOPES_ABI))
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0), "Landlock")
    for path in confinement.read:
        _allow(ruleset, path, _READ)
    for path in (*confinement.write, temporary):
        _allow(ruleset, path, handled & ~_MAKE_DEVICES)
    for capability in set(range(64)) - _KEPT_CAPABILITIES if os.geteuid() == 0 else ():
        _libc.prctl(_PR_CAPBSET_DROP, capability, 0, 0, 0)
    _checked(_libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "no_new_privs")
    _checked(_libc.syscall(_RESTRICT_SELF, ruleset, 0), "Landlock")
    os.close(ruleset)


def _allow(ruleset: int, path: str, access: int) -> None:
    with suppress(FileNotFoundError, PermissionError, NotADirectoryError):  # nothing there that it could use
        descriptor = os.open(path, os.O_PATH)
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            access &= _OF_FILES
        _libc.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", access, descriptor), 0)  # if it fails, less is allowed
        os.close(descriptor)


def _enter_namespaces(network: bool, read: tuple[str, ...] = (), write: tuple[str, ...] = ()) -> None:
    user, group = os.geteuid(), os.getegid()
    _checked(_libc.unshare(_NEW_MOUNTS | _NEW_USER * (user != 0) | _NEW_NETWORK * (not network)), "unshare")
    if user != 0:
        for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    _checked(_libc.mount(None, b"/", None, ctypes.c_ulong(_MS_REC_SLAVE), None), "mount")
    inside = sorted({path for path in (*read, *write) if path.startswith(f"{SHARED_MEMORY}/") and os.path.exists(path)})
    covered = {path: f"/proc/self/fd/{os.open(path, os.O_PATH)}" for path in inside}
    _checked(_libc.mount(b"tmpfs", SHARED_MEMORY.encode(), b"tmpfs", ctypes.c_ulong(_MS_NOSUID_NODEV), None), "mount")
    for path, original in covered.items():  # what the job was granted there must not vanish under its own
        _bind(original, path, writable=path in write)
    if not network:
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _bind(original: str, path: str, writable: bool) -> None:
    """Read-only by its mount, since Landlock lets a job write anywhere in its own /dev/shm."""
    if not os.path.exists(path):
        os.makedirs(path if os.path.isdir(original) else os.path.dirname(path), exist_ok=True)
        if not os.path.isdir(original):
            os.mknod(path)
    place = os.fsencode(path)
    _checked(_libc.mount(os.fsencode(original), place, None, ctypes.c_ulong(_MS_BIND), None), "mount")
    if not writable:
        kept = os.statvfs(path).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)  # a user may not clear these
        _checked(_libc.mount(None, place, None, ctypes.c_ulong(_MS_BIND | _MS_REMOUNT_READ_ONLY | kept), None), "mount")


def _checked(result: int, what: str) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{what}: {os.strerror(ctypes.get_errno())}")
    return result
