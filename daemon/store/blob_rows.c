/* The SQL for the job_blobs table. */
#include "daemon/store/blob_rows.h"

#include "daemon/memory.h"

gpud_code blob_rows_add(database *db, const blob_row *row, gpud_error *error) {
    return database_run(db,
                        "INSERT OR IGNORE INTO job_blobs (job_id, is_output, position, blob, uid, "
                        "bytes) VALUES (?, ?, ?, ?, ?, ?)",
                        SQL_WITH(sql_integer(row->job), sql_integer(row->is_output),
                                 sql_integer(row->position), sql_integer(row->blob),
                                 sql_integer(row->uid), sql_integer(row->bytes)),
                        error);
}

typedef struct row_reader {
    void (*on_row)(const blob_row *row, void *context);
    void *context;
} row_reader;

static void read_row(sqlite3_stmt *columns, void *context) {
    const row_reader *reader = context;
    blob_row row = {
        .job = (uint64_t)sqlite3_column_int64(columns, 0),
        .is_output = sqlite3_column_int(columns, 1) != 0,
        .position = (uint32_t)sqlite3_column_int64(columns, 2),
        .blob = (uint64_t)sqlite3_column_int64(columns, 3),
        .uid = (uint32_t)sqlite3_column_int64(columns, 4),
        .bytes = (uint64_t)sqlite3_column_int64(columns, 5),
    };
    reader->on_row(&row, reader->context);
}

gpud_code blob_rows_each(database *db, void (*on_row)(const blob_row *row, void *context),
                         void *context, gpud_error *error) {
    return database_query(db, "SELECT job_id, is_output, position, blob, uid, bytes FROM job_blobs",
                          SQL_PLAIN, read_row, &(row_reader){on_row, context}, error);
}

#define ONE_OUTPUT "WHERE job_id = ? AND is_output = 1 AND position = ?"

gpud_code blob_rows_find_output(database *db, uint64_t job, uint32_t position, uint64_t *blob,
                                gpud_error *error) {
    return database_integer(db, "SELECT blob FROM job_blobs " ONE_OUTPUT,
                            SQL_WITH(sql_integer(job), sql_integer(position)), blob, error);
}

gpud_code blob_rows_mark_fetched(database *db, uint64_t job, uint32_t position, gpud_error *error) {
    return database_run(db, "UPDATE job_blobs SET fetched = 1 " ONE_OUTPUT,
                        SQL_WITH(sql_integer(job), sql_integer(position)), error);
}

gpud_code blob_rows_end_job(database *db, uint64_t job, bool keeps_result, gpud_error *error) {
    TRY(database_run(db, "DELETE FROM job_blobs WHERE job_id = ? AND NOT (is_output AND ?)",
                     SQL_WITH(sql_integer(job), sql_integer(keeps_result)), error));
    return database_run(db, "UPDATE job_blobs SET stored_at = ? WHERE job_id = ?",
                        SQL_WITH(sql_integer((uint64_t)wall_clock_us()), sql_integer(job)), error);
}

static void note_dropped(sqlite3_stmt *row, void *context) {
    dropped_blobs *dropped = context;
    if (dropped->count == dropped->capacity) {
        dropped->capacity = (2 * dropped->capacity) + 8;
        dropped->ids = must_have(reallocarray(dropped->ids, dropped->capacity, sizeof(uint64_t)));
    }
    dropped->ids[dropped->count++] = (uint64_t)sqlite3_column_int64(row, 0);
    dropped->bytes += blob_charge((uint64_t)sqlite3_column_int64(row, 1));
}

#define DROP_WHERE(condition)                                                                      \
    "DELETE FROM job_blobs WHERE rowid IN (SELECT rowid FROM job_blobs WHERE " condition           \
    ") RETURNING blob, bytes"

gpud_code blob_rows_drop_outputs(database *db, uint64_t job, dropped_blobs *dropped,
                                 gpud_error *error) {
    return database_query(db, DROP_WHERE("job_id = ? AND is_output = 1"),
                          SQL_WITH(sql_integer(job)), note_dropped, dropped, error);
}

gpud_code blob_rows_drop_expired(database *db, int64_t stored_before, uint64_t limit,
                                 dropped_blobs *dropped, gpud_error *error) {
    return database_query(db, DROP_WHERE("is_output AND stored_at < ? LIMIT ?"),
                          SQL_WITH(sql_integer((uint64_t)stored_before), sql_integer(limit)),
                          note_dropped, dropped, error);
}

gpud_code blob_rows_drop_fetched(database *db, uint32_t uid, uint64_t bytes, dropped_blobs *dropped,
                                 gpud_error *error) {
    uint64_t available = 0;
    TRY(database_integer(
        db,
        "SELECT sum(max(bytes + ?2 - 1, ?2) / ?2 * ?2) FROM job_blobs WHERE uid = ?1 AND fetched",
        SQL_WITH(sql_integer(uid), sql_integer(blob_charge(0))), &available, error));
    if (available < bytes) {
        return GPUD_OK;
    }
    for (size_t before = SIZE_MAX; dropped->bytes < bytes && dropped->count != before;) {
        before = dropped->count;
        TRY(database_query(db, DROP_WHERE("uid = ? AND fetched ORDER BY job_id LIMIT 1"),
                           SQL_WITH(sql_integer(uid)), note_dropped, dropped, error));
    }
    return GPUD_OK;
}
