"""The daemon as a client other than libgpud meets it."""

import contextlib
import fcntl
import mmap
import os
import select
import signal
import socket
import struct

import numpy as np
from harness import LARGE, make_values, wait_until
from wire import (
    COMPLETED,
    INVALID,
    LIMIT,
    PROTOCOL,
    SEALS,
    UNSUPPORTED,
    Wire,
    header,
    make_memfd,
    vecadd,
)


def open_files(site):
    return len(os.listdir(f"/proc/{site.daemon.pid}/fd"))


def test_versions(served):
    wire = Wire(served, greet=False)
    assert wire.ask(list_devices={}).error.code == PROTOCOL
    refusal = wire.ask(hello={"oldest_version": 50, "newest_version": 60}).error
    assert refusal.code == UNSUPPORTED
    assert "50 to 60" in refusal.message
    assert wire.ask(hello={"oldest_version": 1, "newest_version": 60}).welcome.version == 1


def test_a_request_with_unknown_fields_is_refused_whole(served):
    wire = Wire(served)
    unknown = b"\xf8\x07\x01"  # field 127, the number 1
    request = wire.Request(tag=9, submit=vecadd(0))
    request.submit.operation.inputs[1].type.MergeFromString(unknown)
    for body in [request.SerializeToString(), unknown]:
        wire.send_bytes(body)
        assert wire.receive().error.code == UNSUPPORTED
    assert served.json("status") == []


def test_broken_frames_end_only_their_connection(served):
    bystander = Wire(served)
    before = open_files(served)
    for data in [
        b"GET / HTTP/1.1\r\n\r\n",
        header(1 << 30),
        header(0, kind=9),
        header(0, fds=1),
        header(3) + b"\xff\xff\xff",
        header(1_500_000) + b"\xf8\x07\x01" * 500_000,
    ]:
        wire = Wire(served)
        wire.socket.sendall(data)
        assert wire.receive().error.code == PROTOCOL
        assert wire.receive() is None
    for count in [1, 2, 50]:
        wire = Wire(served)
        socket.send_fds(wire.socket, [header(0)], [0] * count)
        while wire.receive() is not None:
            pass
    wait_until(lambda: open_files(served) == before)
    assert len(bystander.ask(list_devices={}).devices.devices) == 1


def test_wrong_requests_get_an_error(served):
    wire = Wire(served)
    two = np.ones(2, np.float32)

    def typed(**array_type):
        return {"operation": {"op": b"vecadd", "inputs": [{"type": array_type}] * 2}}

    for request in [
        {},
        {"operation": {"op": b"vecadd"}},
        {"operation": {"op": b"vecadd", "inputs": [{}, {}]}},
        typed(dtype=99),
        typed(dtype=11, shape=[1] * 65),
        typed(dtype=11, shape=[2**63, 2]),
        vecadd(3, [two, two]),
        vecadd(2, [two, two, two]),
        vecadd(2, [two]),
        vecadd(LARGE, ring=7),
        vecadd(0, name=b"a\0b"),
    ]:
        for verb in ["run", "submit"]:
            assert wire.ask(**{verb: request}).error.code == INVALID, request
    assert served.json("status") == []


def test_only_sealed_memory_is_a_buffer(served):
    wire = Wire(served)
    for fd in [
        make_memfd(seals=fcntl.F_SEAL_GROW),
        make_memfd(seals=SEALS | fcntl.F_SEAL_WRITE),
        os.open(served.log, os.O_RDWR),
        os.eventfd(0),
    ]:
        assert wire.attach(fd).error.code == INVALID
    assert wire.ask(attach_buffer={"id": 1}).error.code == INVALID
    assert wire.attach(make_memfd(1 << 30)).error.code == LIMIT
    codes = [wire.attach(make_memfd(), id).error.code for id in range(1, 10)]
    assert codes == [0] * 8 + [LIMIT]


def test_a_ring_serves_one_request_at_a_time(served):
    wire = Wire(served)
    wire.attach(make_memfd())
    wire.send(run=vecadd(LARGE, ring=1))
    second = wire.send(run=vecadd(LARGE, ring=1))
    while (reply := wire.receive()).tag != second:
        pass
    assert "in use" in reply.error.message


def test_late_answers_to_a_dead_worker_do_not_spoil_the_result(served):
    count = 200_003
    inputs = [make_values(count, np.float32, seed).tobytes() for seed in range(2)]
    output = bytearray(4 * count)
    wire = Wire(served)
    fd = make_memfd()
    ring = mmap.mmap(fd, 0)
    wire.attach(fd)
    tag = wire.send(run=vecadd(count, ring=1))
    assert wire.receive().HasField("started")
    stale = [wire.receive().transfer.id]
    os.kill(served.worker_pid(), signal.SIGKILL)
    while not (reply := wire.receive()).HasField("started"):
        stale.append(reply.transfer.id)
    while (reply := wire.receive()).HasField("transfer"):
        while stale:
            wire.send(tag=tag, transfer_done={"id": stale.pop()})
        part = reply.transfer
        in_ring = slice(part.ring_offset, part.ring_offset + part.length)
        in_array = slice(part.array_offset, part.array_offset + part.length)
        if part.is_output:
            output[in_array] = ring[in_ring]
        else:
            ring[in_ring] = inputs[part.index][in_array]
        wire.send(tag=tag, transfer_done={"id": part.id})
    assert reply.finished.job.state == COMPLETED
    a, b = (np.frombuffer(data, np.float32) for data in inputs)
    assert output == (a + b).tobytes()


def test_a_client_that_never_reads_is_no_longer_read(served):
    wire = Wire(served)
    body = wire.encode(list_ops={})
    frame = header(len(body)) + body
    batch, sent = frame * 1000, 0
    while select.select([], [wire.socket], [], 1)[1]:
        sent += wire.socket.send(batch[sent % len(batch) :])
        assert sent < 50_000_000, "the daemon never stopped reading"
    assert len(served.json("devices")) == 1
    assert all(wire.receive().HasField("ops") for _ in range(sent // len(frame)))


def test_a_descriptor_that_is_slow_to_close_holds_up_nobody(served):
    """A socket with unsent data lingers in its last close, which is the daemon's."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        slow = socket.create_connection(listener.getsockname())
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 3600))
        slow.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            while True:
                slow.send(bytes(65536))
        wire = Wire(served)
        served.daemon.send_signal(signal.SIGSTOP)
        wire.send(fd=slow.fileno(), attach_buffer={"id": 1})
        slow.close()
        served.daemon.send_signal(signal.SIGCONT)
        assert wire.receive().error.code == INVALID
        assert len(served.json("devices")) == 1


def test_one_user_cannot_take_all_of_the_daemons_descriptors(site):
    site.start(wrapper=["prlimit", "--nofile=100"])
    wire = Wire(site)
    assert [wire.attach(make_memfd(), id).error.code for id in [1, 2, 3]] == [0, 0, LIMIT]
