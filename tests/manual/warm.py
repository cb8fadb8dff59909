"""`tremaux` for a shell, without the cost of starting it: each call is a fork of one process.

`warm.py serve SOCKET` is that process. `warm.py call SOCKET ARG...` hands it the arguments, the
folder and the three streams, and exits as the command does.
"""

import marshal
import os
import socket
import sys


def call(address, *args):
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [marshal.dumps((args, os.getcwd(), os.getpgrp()))], [0, 1, 2])
        status = server.recv(1)
    sys.exit(status[0] if status else 255)


def serve(address):
    import multiprocessing
    from contextlib import suppress

    from tremaux import cli

    parent = os.getppid()
    for name in cli.tremaux.list_commands(None):
        cli.tremaux.get_command(None, name)
    for module in ("numpy", "numba"):
        __import__(module)
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        print("ready", flush=True)
        listener.settimeout(1)
        while os.getppid() == parent:
            with suppress(TimeoutError), listener.accept()[0] as caller:
                multiprocessing.get_context("fork").Process(target=_answer, args=[caller]).start()


def _answer(caller):
    from tremaux import cli

    request, streams, _, _ = socket.recv_fds(caller, 2**16, 3)
    args, folder, group = marshal.loads(request)
    os.setpgid(0, group)  # so that it ends with a shell that has run out of time
    os.chdir(folder)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with open(0, closefd=False) as sys.stdin:
        caller.send(bytes([cli.run(args)]))


if __name__ == "__main__":
    {"call": call, "serve": serve}[sys.argv[1]](*sys.argv[2:])
