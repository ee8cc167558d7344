/* Decoding and copying protobuf messages, and converting the shared types to and from them. */
#ifndef PROTO_MESSAGE_H
#define PROTO_MESSAGE_H

#include <stdbool.h>

#include "gpud.pb-c.h"
#include "proto/error.h"

/* NULL if the bytes are malformed, or would take more memory than any honest message of their
 * length. The result is the caller's to pass to message_free. */
void *message_unpack(const ProtobufCMessageDescriptor *type, const uint8_t *data, size_t length);
/* `data` is the caller's to free, and NULL if memory ran out. */
ProtobufCBinaryData message_pack(const void *message);
/* A deep copy; NULL if memory ran out. */
void *message_clone(const void *message);
void message_free(void *message);

/* Whether it, or any message in it, has a field from a newer protocol. */
bool message_has_unknown_fields(const ProtobufCMessage *message);

/* These borrow their argument. */
ProtobufCBinaryData bytes_from_string(const char *text);
Wire__ArrayType array_to_wire(const gpud_array_type *type);
Wire__Error error_to_wire(const gpud_error *error);

bool bytes_equal(ProtobufCBinaryData a, ProtobufCBinaryData b);
/* For printf's "%.*s". */
#define BYTES_FOR_PRINTF(bytes) (int)(bytes).len, (bytes).len > 0 ? (const char *)(bytes).data : ""

/* Checks what it reads. `wire` may be NULL, which is an error. */
gpud_code array_from_wire(const Wire__ArrayType *wire, gpud_array_type *type, gpud_error *error);
/* For a type that has been checked. */
uint64_t wire_array_bytes(const Wire__ArrayType *wire);
/* Never yields GPUD_OK. */
gpud_code error_from_wire(const Wire__Error *wire, gpud_error *error);
/* The payload with that index, or NULL. */
const Wire__Payload *payload_find(Wire__Payload *const *payloads, size_t count, size_t index);

#endif
