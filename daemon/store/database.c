/* Opens the database, brings its schema up to date, and runs cached statements. Every statement
 * is reset before its call returns, so none keeps the WAL from being reused. */
#include "daemon/store/database.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "daemon/id_map.h"
#include "daemon/memory.h"
#include "daemon/store/schema.h"
#include "proto/text.h"

struct database {
    sqlite3 *handle;
    id_map statements;
};

static gpud_code check(const database *self, int result, gpud_error *error) {
    if (result == SQLITE_OK || result == SQLITE_DONE) {
        return GPUD_OK;
    }
    if (result == SQLITE_FULL || (result == SQLITE_IOERR && error_code_for(sqlite3_system_errno(
                                                                self->handle)) == GPUD_NO_SPACE)) {
        return fail(error, GPUD_NO_SPACE, "the daemon's disk is full; free some space there");
    }
    bool damaged = result == SQLITE_CORRUPT || result == SQLITE_NOTADB;
    return fail(error, GPUD_IO, "the daemon's database failed: %s%s", sqlite3_errmsg(self->handle),
                damaged ? "; restore it from a backup, or move it away to start empty" : "");
}

static gpud_code run_script(database *self, const char *sql, gpud_error *error) {
    return check(self, sqlite3_exec(self->handle, sql, NULL, NULL, NULL), error);
}

static gpud_code read_version(database *self, uint64_t *version, gpud_error *error) {
    uint64_t application = 0;
    uint64_t tables = 0;
    TRY(database_integer(self, "PRAGMA application_id", SQL_PLAIN, &application, error));
    TRY(database_integer(self, "PRAGMA user_version", SQL_PLAIN, version, error));
    TRY(database_integer(self, "SELECT count(*) FROM sqlite_master", SQL_PLAIN, &tables, error));
    if (application != SCHEMA_APPLICATION_ID && (application != 0 || tables > 0)) {
        return fail(error, GPUD_INVALID, "it is another program's; choose another --state-dir");
    }
    if (*version > schema_version) {
        return fail(error, GPUD_UNSUPPORTED,
                    "a newer gpud wrote it (schema %" PRIu64 "; this one knows up to %u); "
                    "upgrade gpud, or choose another --state-dir",
                    *version, schema_version);
    }
    return GPUD_OK;
}

static gpud_code migrate_from(database *self, uint64_t version, gpud_error *error) {
    for (; version < schema_version; version++) {
        TRY(run_script(self, schema_migrations[version], error));
    }
    char stamp[96];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %u",
             SCHEMA_APPLICATION_ID, schema_version);
    return run_script(self, stamp, error);
}

static gpud_code set_up(database *self, const char *path, gpud_error *error) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    TRY(check(self, sqlite3_open_v2(path, &self->handle, flags, NULL), error));
    sqlite3_busy_timeout(self->handle, 5000);
    uint64_t version = 0;
    TRY(read_version(self, &version, error));
    TRY(run_script(self,
                   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                   "PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY",
                   error));
    if (version == schema_version) {
        return GPUD_OK;
    }
    TRY(database_begin(self, error));
    return database_end(self, migrate_from(self, version, error), error);
}

gpud_code database_open(const char *path, database **out, gpud_error *error) {
    database *self = NEW(database);
    gpud_code code = set_up(self, path, error);
    if (code != GPUD_OK) {
        database_close(self);
        return fail(error, code, "cannot use %s: %s", path, error->message);
    }
    *out = self;
    return GPUD_OK;
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

void database_close(database *self) {
    if (self != NULL) {
        id_map_clear(&self->statements, finalize);
        sqlite3_close(self->handle);
        free(self);
    }
}

sql_value sql_integer(uint64_t value) {
    return (sql_value){.type = SQLITE_INTEGER, .integer = (int64_t)value};
}

sql_value sql_integer_or_null(uint64_t value) {
    return value != 0 ? sql_integer(value) : (sql_value){.type = SQLITE_NULL};
}

sql_value sql_blob(ProtobufCBinaryData bytes) {
    return (sql_value){.type = bytes.len > 0 ? SQLITE_BLOB : SQLITE_NULL, .bytes = bytes};
}

sql_value sql_string(const char *text) {
    return sql_text(bytes_from_string(text));
}

sql_value sql_text(ProtobufCBinaryData bytes) {
    sql_value value = sql_blob(bytes);
    for (size_t at = 0, size = 1; size > 0; at += size) {
        uint32_t code_point = 0;
        if (at == bytes.len) {
            value.type = at > 0 ? SQLITE_TEXT : SQLITE_NULL;
            break;
        }
        size = text_decode((const char *)bytes.data + at, bytes.len - at, &code_point);
    }
    return value;
}

static int bind(sqlite3_stmt *statement, int place, const sql_value *value) {
    const char *data = (const char *)value->bytes.data;
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, place, value->integer);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, place, data, (int)value->bytes.len, SQLITE_STATIC);
    case SQLITE_BLOB:
        return sqlite3_bind_blob(statement, place, data, (int)value->bytes.len, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, place);
    }
}

gpud_code database_query(database *self, const char *sql, sql_arguments arguments,
                         sql_row_function *on_row, void *context, gpud_error *error) {
    sqlite3_stmt *statement = id_map_get(&self->statements, (uintptr_t)sql);
    if (statement == NULL) {
        TRY(check(self, sqlite3_prepare_v2(self->handle, sql, -1, &statement, NULL), error));
        id_map_put(&self->statements, (uintptr_t)sql, statement);
    }
    int result = SQLITE_OK;
    for (size_t i = 0; i < arguments.count && result == SQLITE_OK; i++) {
        result = bind(statement, (int)i + 1, &arguments.values[i]);
    }
    while (result == SQLITE_OK || result == SQLITE_ROW) {
        result = sqlite3_step(statement);
        if (result == SQLITE_ROW && on_row != NULL) {
            on_row(statement, context);
        }
    }
    gpud_code code = check(self, result, error);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return code;
}

gpud_code database_run(database *self, const char *sql, sql_arguments arguments,
                       gpud_error *error) {
    return database_query(self, sql, arguments, NULL, NULL, error);
}

static void take_integer(sqlite3_stmt *row, void *context) {
    *(uint64_t *)context = (uint64_t)sqlite3_column_int64(row, 0);
}

gpud_code database_integer(database *self, const char *sql, sql_arguments arguments,
                           uint64_t *value, gpud_error *error) {
    *value = 0;
    return database_query(self, sql, arguments, take_integer, value, error);
}

gpud_code database_begin(database *self, gpud_error *error) {
    return database_run(self, "BEGIN IMMEDIATE", SQL_PLAIN, error);
}

gpud_code database_end(database *self, gpud_code so_far, gpud_error *error) {
    if (so_far == GPUD_OK) {
        so_far = database_run(self, "COMMIT", SQL_PLAIN, error);
    }
    if (!sqlite3_get_autocommit(self->handle)) { /* a full disk may have rolled it back already */
        database_run(self, "ROLLBACK", SQL_PLAIN, NULL);
    }
    return so_far;
}
