/* Guards around protobuf-c, whose decoder spends some 50 bytes on each 2-byte unknown field. */
#include "proto/message.h"

#include <stdlib.h>
#include <string.h>

#include "proto/array.h"
#include "proto/bounds.h"

static void *allocate_within_budget(void *context, size_t size) {
    size_t *budget = context;
    if (size > *budget) {
        return NULL;
    }
    *budget -= size;
    return malloc(size);
}

static void release(void *context, void *memory) {
    (void)context;
    free(memory);
}

void *message_unpack(const ProtobufCMessageDescriptor *type, const uint8_t *data, size_t length) {
    /* A page of short jobs, the densest honest message, grows about 12 times. */
    size_t budget = min_u64((32 * length) + (64 * KIB), length + (8 * MIB));
    ProtobufCAllocator allocator = {allocate_within_budget, release, &budget};
    return protobuf_c_message_unpack(type, &allocator, length, data);
}

ProtobufCBinaryData message_pack(const void *message) {
    ProtobufCBinaryData packed = {.len = protobuf_c_message_get_packed_size(message)};
    packed.data = malloc(packed.len + 1);
    if (packed.data != NULL) {
        protobuf_c_message_pack(message, packed.data);
    }
    return packed;
}

void *message_clone(const void *message) {
    ProtobufCBinaryData packed = message_pack(message);
    if (packed.data == NULL) {
        return NULL;
    }
    const ProtobufCMessage *base = message;
    void *copy = protobuf_c_message_unpack(base->descriptor, NULL, packed.len, packed.data);
    free(packed.data);
    return copy;
}

void message_free(void *message) {
    protobuf_c_message_free_unpacked(message, NULL);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the schema, in which no message contains itself
bool message_has_unknown_fields(const ProtobufCMessage *message) {
    if (message->n_unknown_fields > 0) {
        return true;
    }
    const char *base = (const char *)message;
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const void *quantifier = base + field->quantifier_offset;
        if (field->type != PROTOBUF_C_TYPE_MESSAGE ||
            ((field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) &&
             *(const uint32_t *)quantifier != field->id)) {
            continue;
        }
        const void *member = base + field->offset;
        ProtobufCMessage *const *children = (ProtobufCMessage *const *)member;
        size_t count = 1;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            children = *(ProtobufCMessage * *const *)member;
            count = *(const size_t *)quantifier;
        }
        for (size_t k = 0; k < count; k++) {
            if (children[k] != NULL && message_has_unknown_fields(children[k])) {
                return true;
            }
        }
    }
    return false;
}

ProtobufCBinaryData bytes_from_string(const char *text) {
    return (ProtobufCBinaryData){text != NULL ? strlen(text) : 0, (uint8_t *)text};
}

bool bytes_equal(ProtobufCBinaryData a, ProtobufCBinaryData b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

Wire__ArrayType array_to_wire(const gpud_array_type *type) {
    Wire__ArrayType wire = WIRE__ARRAY_TYPE__INIT;
    wire.dtype = type->dtype;
    wire.n_shape = type->rank;
    wire.shape = (uint64_t *)type->shape;
    return wire;
}

gpud_code array_from_wire(const Wire__ArrayType *wire, gpud_array_type *type, gpud_error *error) {
    if (wire == NULL) {
        return fail(error, GPUD_INVALID, "an array has no type");
    }
    type->dtype = (gpud_dtype)wire->dtype;
    type->rank = (uint32_t)wire->n_shape;
    for (size_t i = 0; i < min_u64(wire->n_shape, GPUD_MAX_RANK); i++) {
        type->shape[i] = wire->shape[i];
    }
    return array_check(type, error);
}

uint64_t wire_array_bytes(const Wire__ArrayType *wire) {
    uint64_t bytes = gpud_dtype_size((gpud_dtype)wire->dtype);
    for (size_t i = 0; i < wire->n_shape; i++) {
        bytes *= wire->shape[i];
    }
    return bytes;
}

Wire__Error error_to_wire(const gpud_error *error) {
    Wire__Error wire = WIRE__ERROR__INIT;
    wire.code = error->code;
    wire.message = (char *)error->message;
    return wire;
}

gpud_code error_from_wire(const Wire__Error *wire, gpud_error *error) {
    gpud_code code = error_never_ok((gpud_code)wire->code);
    return fail(error, code, "%s", wire->message);
}

const Wire__Payload *payload_find(Wire__Payload *const *payloads, size_t count, size_t index) {
    for (size_t i = 0; i < count; i++) {
        if (payloads[i]->index == index) {
            return payloads[i];
        }
    }
    return NULL;
}
