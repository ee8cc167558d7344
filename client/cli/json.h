/* JSON on stdout, in plain ASCII, so that no name in it can steer a terminal. */
#ifndef CLIENT_CLI_JSON_H
#define CLIENT_CLI_JSON_H

#include <jansson.h>

#include "client/lib/gpud.h"

/* Bytes that are not UTF-8 become U+FFFD. */
json_t *json_text(const char *bytes);
json_t *json_text_or_null(const char *bytes); /* null for the empty string */
json_t *json_time(int64_t microseconds);      /* null for 0 */
json_t *json_of_type(const gpud_array_type *type);
json_t *json_of_devices(const uint32_t *devices, size_t count);
json_t *json_of_job(const gpud_job *job);

/* These take over `value`. */
void json_print(json_t *value);
/* Prints an object but for its closing brace, so that the caller can add a member. */
void json_print_open(json_t *value);

/* A list that is printed as it grows. It starts as all zeros. */
typedef struct json_list {
    size_t count;
} json_list;

void json_list_add(json_list *self, json_t *value);
void json_list_finish(const json_list *self);

#endif
