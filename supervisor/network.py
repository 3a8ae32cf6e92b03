"""What a job's own TCP sockets receive. /proc has no such counter, so it comes from the kernel's sock_diag."""

import os
import socket
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress

_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_REQUEST_DUMP = 0x301
_ERROR, _DONE = 2, 3
_INET_DIAG_INFO = 2
_CONNECTED = 1 << 1 | 1 << 4 | 1 << 5 | 1 << 8  # established, or closed by one side only
_HEADER, _MESSAGE = struct.Struct("=IHHII"), struct.Struct("=68xI")  # nlmsghdr; inet_diag_msg, for its inode
_BYTES_RECEIVED = struct.Struct("=128xQ")  # in tcp_info


class NetworkMeter:
    def __init__(self) -> None:
        self._by_socket: dict[int, int] = {}
        self._total = 0

    def received(self, pids: Iterable[int]) -> int | None:
        """Grows as bytes come in. A new connection counts too: a short one is over before the next look."""
        inodes = set(_socket_inodes(pids))
        try:
            now = {inode: count for inode, count in _connections() if inode in inodes} if inodes else {}
        except (OSError, struct.error):
            return None
        self._total += sum(count - self._by_socket.get(inode, -1) for inode, count in now.items())
        self._by_socket = now
        return self._total


def can_read_sockets() -> bool:
    try:
        list(_connections())
    except (OSError, struct.error):
        return False
    return True


def _socket_inodes(pids: Iterable[int]) -> Iterator[int]:
    for pid in pids:
        with suppress(OSError):
            for descriptor in os.listdir(f"/proc/{pid}/fd"):
                with suppress(OSError):
                    if (target := os.readlink(f"/proc/{pid}/fd/{descriptor}")).startswith("socket:["):
                        yield int(target[8:-1])


def _connections() -> Iterator[tuple[int, int]]:
    """The inode and the bytes received of each connected TCP socket."""
    for family in (socket.AF_INET, socket.AF_INET6):
        request = struct.pack("=BBBxI48x", family, socket.IPPROTO_TCP, 1 << (_INET_DIAG_INFO - 1), _CONNECTED)
        with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_SOCK_DIAG) as link:
            link.settimeout(1)
            link.send(_HEADER.pack(_HEADER.size + len(request), _SOCK_DIAG_BY_FAMILY, _REQUEST_DUMP, 0, 0) + request)
            for message in _messages(link):
                offset = _MESSAGE.size
                while offset < len(message):
                    length, kind = struct.unpack_from("=HH", message, offset)
                    if kind == _INET_DIAG_INFO:
                        yield _MESSAGE.unpack_from(message)[0], _BYTES_RECEIVED.unpack_from(message, offset + 4)[0]
                    offset += (length + 3) & ~3


def _messages(link: socket.socket) -> Iterator[bytes]:
    while True:
        packet, offset = link.recv(1 << 16), 0
        while offset < len(packet):
            length, kind, *_ = _HEADER.unpack_from(packet, offset)
            if kind == _DONE:
                return
            if kind == _ERROR:
                raise OSError("the kernel has no sock_diag")
            yield packet[offset + _HEADER.size : offset + length]
            offset += (length + 3) & ~3
