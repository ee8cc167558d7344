/* Frames and their descriptors, through a socket that takes only a little at a time. */
#include "tests/unit/unit.h"

#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/bounds.h"
#include "proto/channel.h"
#include "proto/message.h"

#define FRAMES 200

static size_t length_of(uint32_t number) {
    return number % 7 == 0 ? 100000 : number;
}

static void queue_frames(channel *sender) {
    static uint8_t filler[100000];
    for (uint32_t i = 1; i <= FRAMES; i++) {
        Wire__Payload payload = WIRE__PAYLOAD__INIT;
        payload.index = i;
        payload.data = (ProtobufCBinaryData){length_of(i), filler};
        int fd = i % 3 != 0 ? eventfd(i, 0) : -1;
        assert_ok(channel_queue(sender, &payload.base, fd, NULL));
        if (fd >= 0) {
            close(fd);
        }
    }
}

static void check_frame(frame received, uint32_t number) {
    Wire__Payload *payload =
        message_unpack(&wire__payload__descriptor, received.body, received.length);
    assert_int_equal(payload != NULL ? payload->index : 0, number);
    assert_int_equal(payload != NULL ? payload->data.len : 0, length_of(number));
    message_free(payload);
    eventfd_t value = 0;
    if (received.fd >= 0) {
        eventfd_read(received.fd, &value);
        close(received.fd);
    }
    assert_int_equal(value, number % 3 != 0 ? number : 0);
}

TEST(each_descriptor_arrives_with_its_own_frame) {
    int pair[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair), 0);
    setsockopt(pair[0], SOL_SOCKET, SO_SNDBUF, &(int){5000}, sizeof(int));
    channel sender;
    channel receiver;
    channel_open(&sender, pair[0], MAX_FRAME_BYTES);
    channel_open(&receiver, pair[1], MAX_FRAME_BYTES);
    queue_frames(&sender);
    for (uint32_t expected = 1; expected <= FRAMES;) {
        frame received;
        assert_ok(channel_next(&receiver, &received, NULL));
        if (received.body != NULL) {
            check_frame(received, expected++);
        } else {
            assert_ok(channel_send(&sender, NULL));
            assert_ok(channel_receive(&receiver, NULL));
        }
    }
    assert_int_equal(channel_unsent(&sender), 0);
    channel_close(&sender);
    assert_int_equal(channel_receive(&receiver, NULL), GPUD_UNREACHABLE);
    channel_close(&receiver);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_descriptor_arrives_with_its_own_frame)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
