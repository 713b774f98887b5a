"""Usage: proxy_server.py MEBIBYTES. Prints its port, and answers each request with that much.

It uses sendfile(), so that a slow server does not flatter the proxy.
"""
import socket
import sys
import tempfile

mebibytes = int(sys.argv[1])
with tempfile.TemporaryFile() as piece, socket.create_server(("127.0.0.1", 0)) as server:
    piece.write(b"x" * (1 << 20))
    piece.flush()
    print(server.getsockname()[1], flush=True)
    while True:
        with server.accept()[0] as client, client.makefile("rb") as request:
            while request.readline().strip():
                pass
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (mebibytes << 20))
            for _ in range(mebibytes):
                piece.seek(0)
                client.sendfile(piece)
