"""Which user of this machine is at the other end of a TCP socket. Linux tells, as sock_diag(7) describes."""

import ipaddress
import os
import socket
import struct
from pathlib import Path

Address = tuple[str, int]

_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_NLM_F_REQUEST = 1
_ALL = 0xFFFFFFFF
_TCP_LISTEN = 10
# The kernel's nlmsghdr, followed by inet_diag_req_v2 or by inet_diag_msg.
_REQUEST = struct.Struct("=IHH8x BB2xI 2s2s16s16s4xII")
_REPLY = struct.Struct("=4xH10x xB2x 48x 12xII")
_OVERFLOW_UID = 65534


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_own_client(client: Address, server: Address) -> bool:
    """Whether this process's user is known to hold the client's end of that connection."""
    return _is_own(client, server, is_listener=False) is True


def is_own_listener(address: Address) -> bool | None:
    """The result is None if nothing listens there, or if the system does not tell."""
    return _is_own(address, (address[0], 0), is_listener=True)


def _is_own(local: Address, remote: Address, *, is_listener: bool) -> bool | None:
    family = socket.AF_INET6 if ":" in local[0] else socket.AF_INET
    try:
        request = _REQUEST.pack(
            *(_REQUEST.size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, family, socket.IPPROTO_TCP, _ALL),
            *(port.to_bytes(2, "big") for _, port in (local, remote)),
            *(socket.inet_pton(family, host) for host, _ in (local, remote)),
            *(_ALL, _ALL),
        )
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(request)
            kind, state, uid, inode = _REPLY.unpack_from(kernel.recv(8192, socket.MSG_DONTWAIT))
        # A socket that its process has closed has no inode and is reported as root's. And for a
        # connection that is gone, the kernel answers with whatever listens on that port.
        if kind != _SOCK_DIAG_BY_FAMILY or not inode or (state == _TCP_LISTEN) != is_listener:
            return None
        # In a user namespace, all users from outside it are reported under this one number.
        if uid == os.geteuid() == _OVERFLOW_UID and str(_ALL) not in Path("/proc/self/uid_map").read_text():
            return None
    except (OSError, AttributeError, struct.error):
        return None
    return bool(uid == os.geteuid())
