/* Named arrays in the database. Each row is one reference to its blob. */
#ifndef DAEMON_STORE_ARRAY_ROWS_H
#define DAEMON_STORE_ARRAY_ROWS_H

#include "daemon/store/database.h"

typedef struct array_row {
    uint32_t uid;
    ProtobufCBinaryData name;
    uint64_t blob;
    const Wire__ArrayType *type;
    uint64_t job;
    int64_t created_at;
} array_row;

/* Replaces any row of that user and name. */
gpud_code array_rows_save(database *db, const array_row *row, gpud_error *error);
gpud_code array_rows_drop(database *db, uint32_t uid, ProtobufCBinaryData name, gpud_error *error);
gpud_code array_rows_each(database *db, void (*on_row)(const array_row *row, void *context),
                          void *context, gpud_error *error);

#endif
