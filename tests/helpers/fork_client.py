"""Stands in for `python ARGUMENT...`, and has `fork_server` run it. Imports little, to start fast.

Usage: python -IS fork_client.py SOCKET_PATH ARGUMENT...
"""

import marshal
import os
import socket
import sys
from pathlib import Path

if __name__ == "__main__":
    socket_path, *arguments = sys.argv[1:]
    # The server's libraries have already read their thread limit of 1.
    if os.environ.get("OMP_NUM_THREADS") != "1":
        os.execv(sys.executable, [sys.executable, *arguments])
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(socket_path)
        socket.send_fds(connection, [b"\0"], [1, 2])
        connection.sendall(marshal.dumps((arguments, str(Path.cwd()), dict(os.environ))))
        sys.exit(marshal.load(connection.makefile("rb")))
