"""A client written from docs/protocol.md, for what gpuctl would never send."""

import fcntl
import os
import socket
import struct

from google.protobuf import descriptor_pb2, message_factory
from harness import PATIENCE

INVALID, NOT_FOUND, DENIED, LIMIT, UNSUPPORTED, PROTOCOL = 1, 2, 3, 6, 11, 12
FLOAT32 = 11
COMPLETED = 3
SEALS = fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SEAL


def header(length, kind=1, fds=0):
    return struct.pack("<IBBH", length, kind, fds, 0)


def make_memfd(size=1 << 20, seals=SEALS):
    fd = os.memfd_create("ring", os.MFD_ALLOW_SEALING)
    os.ftruncate(fd, size)
    fcntl.fcntl(fd, fcntl.F_ADD_SEALS, seals)
    return fd


def vecadd(count, inline=None, **fields):
    """A JobRequest. `inline` is a pair of arrays."""
    operand = {"type": {"dtype": FLOAT32, "shape": [count]}}
    payloads = [{"index": i, "data": array.tobytes()} for i, array in enumerate(inline or [])]
    operation = {"op": b"vecadd", "inputs": [operand, operand]}
    return {"operation": operation, "inline_inputs": payloads, **fields}


class Wire:
    def __init__(self, site, greet=True):
        described = (site.build / "libexec/gpud-tests/gpud.descriptors").read_bytes()
        types = message_factory.GetMessages(
            descriptor_pb2.FileDescriptorSet.FromString(described).file
        )
        self.Request, self.Reply = types["wire.Request"], types["wire.Reply"]
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(site.socket))
        self.socket.settimeout(PATIENCE)
        self.stream = self.socket.makefile("rb")
        self.tag = 0
        if greet:
            assert self.ask(hello={"oldest_version": 1, "newest_version": 1}).welcome.version == 1

    def close(self):
        self.stream.close()
        self.socket.close()

    def encode(self, tag=None, **body):
        self.tag += tag is None
        return self.Request(tag=tag or self.tag, **body).SerializeToString()

    def send_bytes(self, body, fd=None):
        frame = header(len(body), fds=fd is not None) + body
        if fd is None:
            self.socket.sendall(frame)
        else:
            socket.send_fds(self.socket, [frame], [fd])

    def send(self, fd=None, **body):
        self.send_bytes(self.encode(**body), fd)
        return self.tag

    def receive(self):
        """None once the daemon has closed the connection."""
        try:
            head = self.stream.read(8)
        except ConnectionResetError:
            return None
        if not head:
            return None
        return self.Reply.FromString(self.stream.read(struct.unpack("<I", head[:4])[0]))

    def ask(self, **body):
        self.send(**body)
        return self.receive()

    def attach(self, fd, id=1):
        reply = self.ask(fd=fd, attach_buffer={"id": id})
        os.close(fd)
        return reply
