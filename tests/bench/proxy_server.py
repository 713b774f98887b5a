"""Usage: proxy_server.py MEBIBYTES. Prints its port, and answers each request with that much.

A slow server would flatter the proxy. So it uses sendfile(), and on Linux it turns BBR's pacing off.
"""
import os
import socket
import sys
import tempfile

MEBIBYTE = 1 << 20
size = int(sys.argv[1]) * MEBIBYTE
with tempfile.TemporaryFile() as piece, socket.create_server(("127.0.0.1", 0)) as server:
    piece.write(b"x" * MEBIBYTE)
    piece.flush()
    if sys.platform == "linux":
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno")
    print(server.getsockname()[1], flush=True)
    while True:
        with server.accept()[0] as client, client.makefile("rb") as request:
            while request.readline().strip():
                pass
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % size)
            left = size
            while left:
                left -= os.sendfile(client.fileno(), piece.fileno(), 0, min(left, MEBIBYTE))
