/* The SQLite connection. It blocks, and one thread at a time uses it: the main thread during
 * start-up, the store's thread afterwards. */
#ifndef DAEMON_STORE_DATABASE_H
#define DAEMON_STORE_DATABASE_H

#include <sqlite3.h>

#include "proto/message.h"

typedef struct database database;

/* Creates or upgrades it. Another program's file, or a newer gpud's, is refused untouched. */
gpud_code database_open(const char *path, database **out, gpud_error *error);
void database_close(database *self);

typedef struct sql_value {
    int type; /* SQLITE_INTEGER, SQLITE_TEXT, SQLITE_BLOB or SQLITE_NULL */
    int64_t integer;
    ProtobufCBinaryData bytes;
} sql_value;

sql_value sql_integer(uint64_t value);
sql_value sql_integer_or_null(uint64_t value); /* NULL for 0 */
sql_value sql_blob(ProtobufCBinaryData bytes); /* these three give NULL for nothing */
sql_value sql_string(const char *text);
sql_value sql_text(ProtobufCBinaryData bytes); /* a blob unless it is UTF-8, to spare readers */

typedef struct sql_arguments {
    const sql_value *values;
    size_t count;
} sql_arguments;

#define SQL_WITH(...)                                                                              \
    ((sql_arguments){(const sql_value[]){__VA_ARGS__},                                             \
                     sizeof((const sql_value[]){__VA_ARGS__}) / sizeof(sql_value)})
#define SQL_PLAIN ((sql_arguments){NULL, 0})

typedef void sql_row_function(sqlite3_stmt *row, void *context);

/* Runs one statement to its end. `sql` is a constant: it is compiled once, by its address. */
gpud_code database_query(database *self, const char *sql, sql_arguments arguments,
                         sql_row_function *on_row, void *context, gpud_error *error);
gpud_code database_run(database *self, const char *sql, sql_arguments arguments, gpud_error *error);
/* The first column of the last row, or 0 if there is none. */
gpud_code database_integer(database *self, const char *sql, sql_arguments arguments,
                           uint64_t *value, gpud_error *error);

gpud_code database_begin(database *self, gpud_error *error);
/* Commits and syncs if `so_far` is GPUD_OK. Otherwise, or if that fails, rolls back. */
gpud_code database_end(database *self, gpud_code so_far, gpud_error *error);

#endif
