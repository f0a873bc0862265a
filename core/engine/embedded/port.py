"""Closes Sail's port once its one client has connected.

Sail asks for no password, and runs any Python that it is sent. It has no way to stop listening, so
its listening socket is swapped for one that nothing can connect to.
"""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_Address = tuple[str, int]
# The server may have a connection in hand that has no descriptor yet.
_SETTLING_S = 0.002


def close_port(port: int) -> bool:
    """Refuse all new connections. Says whether those that exist are all this process's own."""
    listeners = [number for number, own, peer in _sockets() if own[1] == port and peer is None]
    with socket.socket() as unconnected:
        for number in listeners:
            os.dup2(unconnected.fileno(), number, inheritable=False)
    time.sleep(_SETTLING_S)
    ends = {(own, peer) for _, own, peer in _sockets() if peer}
    strangers = [peer for own, peer in ends if own[1] == port and (peer, own) not in ends]
    for number, own, peer in _sockets():
        if own[1] == port and peer in strangers:
            with socket.socket(fileno=os.dup(number)) as connection:
                connection.shutdown(socket.SHUT_RDWR)
    return bool(listeners) and not strangers


def _sockets() -> Iterator[tuple[int, _Address, _Address | None]]:
    """The descriptor, the address and the peer of each TCP socket of this process."""
    for entry in list(Path("/dev/fd").iterdir()):
        with suppress(OSError):  # It has been closed since.
            if not entry.is_socket():
                continue
            with socket.socket(fileno=os.dup(int(entry.name))) as copy:
                is_tcp = copy.type == socket.SOCK_STREAM and copy.family != socket.AF_UNIX
                if is_tcp:
                    yield int(entry.name), _plain(copy.getsockname()), _peer(copy)


def _peer(connection: socket.socket) -> _Address | None:
    try:
        return _plain(connection.getpeername())
    except OSError:
        return None


def _plain(address: _Address) -> _Address:
    """gRPC reaches an IPv4 address through an IPv6 socket."""
    return address[0].removeprefix("::ffff:"), address[1]
