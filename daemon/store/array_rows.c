/* The SQL for the arrays table. */
#include "daemon/store/array_rows.h"

#include "daemon/memory.h"

gpud_code array_rows_save(database *db, const array_row *row, gpud_error *error) {
    ProtobufCBinaryData type = message_pack(row->type);
    must_have(type.data);
    gpud_code code = database_run(
        db,
        "REPLACE INTO arrays (uid, name, blob, type, job_id, created_at) VALUES (?, ?, ?, ?, ?, ?)",
        SQL_WITH(sql_integer(row->uid), sql_text(row->name), sql_integer(row->blob), sql_blob(type),
                 sql_integer(row->job), sql_integer((uint64_t)row->created_at)),
        error);
    free(type.data);
    return code;
}

gpud_code array_rows_drop(database *db, uint32_t uid, ProtobufCBinaryData name, gpud_error *error) {
    return database_run(db, "DELETE FROM arrays WHERE uid = ? AND name = ?",
                        SQL_WITH(sql_integer(uid), sql_text(name)), error);
}

typedef struct row_reader {
    void (*on_row)(const array_row *row, void *context);
    void *context;
} row_reader;

static void read_row(sqlite3_stmt *columns, void *context) {
    const row_reader *reader = context;
    const void *packed = sqlite3_column_blob(columns, 3);
    Wire__ArrayType *type = message_unpack(&wire__array_type__descriptor, packed,
                                           (size_t)sqlite3_column_bytes(columns, 3));
    array_row row = {
        .uid = (uint32_t)sqlite3_column_int64(columns, 0),
        .name = bytes_from_string((const char *)sqlite3_column_text(columns, 1)),
        .blob = (uint64_t)sqlite3_column_int64(columns, 2),
        .type = type,
        .job = (uint64_t)sqlite3_column_int64(columns, 4),
        .created_at = sqlite3_column_int64(columns, 5),
    };
    if (type != NULL) {
        reader->on_row(&row, reader->context);
    }
    message_free(type);
}

gpud_code array_rows_each(database *db, void (*on_row)(const array_row *row, void *context),
                          void *context, gpud_error *error) {
    return database_query(db, "SELECT uid, name, blob, type, job_id, created_at FROM arrays",
                          SQL_PLAIN, read_row, &(row_reader){on_row, context}, error);
}
