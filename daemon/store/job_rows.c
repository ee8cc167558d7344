/* The SQL for the jobs table. Saving and reading list the columns in the same order. */
#include "daemon/store/job_rows.h"

#include <stdio.h>

#include "daemon/memory.h"
#include "proto/text.h"
#include "proto/units.h"
#include "scheduler/scheduler.h"

#define FIXED_COLUMNS                                                                              \
    "id, uid, user, name, kind, op, attached, submitted_at, bytes_in, bytes_out, operation, plan"
#define CHANGING_COLUMNS                                                                           \
    "state, reason, error, devices, device_uuids, attempts, started_at, ended_at, queue_ns, "      \
    "compile_ns, copy_in_ns, kernel_ns, copy_out_ns, total_ns, device_ns, report"
#define CHANGING_VALUES                                                                            \
    "?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24, ?25, ?26, ?27, ?28"
#define HAS_RESULT                                                                                 \
    "EXISTS (SELECT 1 FROM job_blobs WHERE job_id = jobs.id AND stored_at IS NOT NULL)"
#define SELECT_JOBS "SELECT " FIXED_COLUMNS ", " CHANGING_COLUMNS ", " HAS_RESULT " FROM jobs "

#define DEVICE_LIST_BYTES (SCHEDULER_MAX_DEVICES * 48)

static ProtobufCBinaryData pack(const void *message) {
    ProtobufCBinaryData packed = {0};
    if (message != NULL) {
        packed = message_pack(message);
        must_have(packed.data);
    }
    return packed;
}

gpud_code job_rows_save(database *db, const Wire__Job *job, ProtobufCBinaryData key,
                        gpud_error *error) {
    char devices[DEVICE_LIST_BYTES];
    char uuids[DEVICE_LIST_BYTES];
    devices[0] = uuids[0] = '\0';
    for (size_t i = 0; i < job->n_devices; i++) {
        text_append(devices, sizeof devices, "%s%u", i > 0 ? "," : "", job->devices[i]);
        text_append(uuids, sizeof uuids, "%s%s", i > 0 ? "," : "", job->device_uuids[i]);
    }
    ProtobufCBinaryData operation = pack(job->operation);
    ProtobufCBinaryData plan = pack(job->plan);
    ProtobufCBinaryData report = pack(job->report);
    const Wire__Timings *times = job->timings;
    gpud_code code = database_run(
        db,
        "INSERT INTO jobs (" FIXED_COLUMNS ", " CHANGING_COLUMNS ", request_key) VALUES "
        "(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, " CHANGING_VALUES ", ?29) "
        "ON CONFLICT (id) DO UPDATE SET (" CHANGING_COLUMNS ") = (" CHANGING_VALUES ")",
        SQL_WITH(
            sql_integer(job->id), sql_integer(job->uid), sql_text(job->user), sql_text(job->name),
            sql_string(gpud_kind_name((gpud_kind)job->kind)), sql_string(job->op),
            sql_integer(job->attached != 0), sql_integer((uint64_t)job->submitted_at),
            sql_integer(job->bytes_in), sql_integer(job->bytes_out), sql_blob(operation),
            sql_blob(plan), sql_string(gpud_state_name((gpud_state)job->state)),
            sql_string(job->reason), sql_string(job->error), sql_string(devices), sql_string(uuids),
            sql_integer(job->attempts), sql_integer_or_null((uint64_t)job->started_at),
            sql_integer_or_null((uint64_t)job->ended_at), sql_integer(times->queue),
            sql_integer(times->compile), sql_integer(times->copy_in), sql_integer(times->kernel),
            sql_integer(times->copy_out), sql_integer(times->total), sql_integer(job->device_time),
            sql_blob(report), sql_blob(key)),
        error);
    free(operation.data);
    free(plan.data);
    free(report.data);
    return code;
}

gpud_code job_rows_find_key(database *db, uint32_t uid, ProtobufCBinaryData key, uint64_t *id,
                            gpud_error *error) {
    return database_integer(db, "SELECT id FROM jobs WHERE uid = ? AND request_key = ?",
                            SQL_WITH(sql_integer(uid), sql_blob(key)), id, error);
}

typedef struct cursor {
    sqlite3_stmt *row;
    int column;
} cursor;

static uint64_t next_integer(cursor *at) {
    return (uint64_t)sqlite3_column_int64(at->row, at->column++);
}

static char *next_string(cursor *at) {
    const unsigned char *text = sqlite3_column_text(at->row, at->column++);
    return text != NULL ? (char *)text : "";
}

static ProtobufCBinaryData next_bytes(cursor *at) {
    const void *data = sqlite3_column_blob(at->row, at->column);
    return (ProtobufCBinaryData){(size_t)sqlite3_column_bytes(at->row, at->column++), (void *)data};
}

static void *next_message(cursor *at, const ProtobufCMessageDescriptor *type) {
    ProtobufCBinaryData packed = next_bytes(at);
    return packed.len > 0 ? message_unpack(type, packed.data, packed.len) : NULL;
}

typedef struct device_lists {
    uint32_t indices[SCHEDULER_MAX_DEVICES];
    char *uuids[SCHEDULER_MAX_DEVICES];
    char text[DEVICE_LIST_BYTES];
} device_lists;

static void next_devices(cursor *at, device_lists *lists, Wire__Job *job) {
    const char *indices = next_string(at);
    snprintf(lists->text, sizeof lists->text, "%s", next_string(at));
    char *uuids = lists->text;
    size_t count = 0;
    uint64_t index = 0;
    while (count < SCHEDULER_MAX_DEVICES && uuids != NULL && scan_count(&indices, &index)) {
        lists->indices[count] = (uint32_t)index;
        lists->uuids[count++] = strsep(&uuids, ",");
        indices += *indices == ',';
    }
    job->n_devices = job->n_device_uuids = count;
    job->devices = lists->indices;
    job->device_uuids = lists->uuids;
}

typedef struct job_reader {
    job_row_function *on_job;
    void *context;
} job_reader;

static void read_job(sqlite3_stmt *row, void *context) {
    const job_reader *reader = context;
    cursor at = {row, 0};
    device_lists devices;
    Wire__Timings times = WIRE__TIMINGS__INIT;
    Wire__Job job = WIRE__JOB__INIT;
    job.id = next_integer(&at);
    job.uid = (uint32_t)next_integer(&at);
    job.user = next_bytes(&at);
    job.name = next_bytes(&at);
    job.kind = gpud_kind_parse(next_string(&at));
    job.op = next_string(&at);
    job.attached = next_integer(&at) != 0;
    job.submitted_at = (int64_t)next_integer(&at);
    job.bytes_in = next_integer(&at);
    job.bytes_out = next_integer(&at);
    job.operation = next_message(&at, &wire__operation__descriptor);
    job.plan = next_message(&at, &wire__plan__descriptor);
    job.state = gpud_state_parse(next_string(&at));
    job.reason = next_string(&at);
    job.error = next_string(&at);
    next_devices(&at, &devices, &job);
    job.attempts = (uint32_t)next_integer(&at);
    job.started_at = (int64_t)next_integer(&at);
    job.ended_at = (int64_t)next_integer(&at);
    times.queue = next_integer(&at);
    times.compile = next_integer(&at);
    times.copy_in = next_integer(&at);
    times.kernel = next_integer(&at);
    times.copy_out = next_integer(&at);
    times.total = next_integer(&at);
    job.timings = &times;
    job.device_time = next_integer(&at);
    job.report = next_message(&at, &wire__report__descriptor);
    job.has_result = next_integer(&at) != 0;
    reader->on_job(&job, reader->context);
    message_free(job.operation);
    message_free(job.plan);
    message_free(job.report);
}

gpud_code job_rows_find(database *db, uint64_t id, job_row_function *on_job, void *context,
                        gpud_error *error) {
    return database_query(db, SELECT_JOBS "WHERE id = ?", SQL_WITH(sql_integer(id)), read_job,
                          &(job_reader){on_job, context}, error);
}

gpud_code job_rows_unfinished(database *db, job_row_function *on_job, void *context,
                              gpud_error *error) {
    return database_query(db, SELECT_JOBS "WHERE ended_at IS NULL ORDER BY id", SQL_PLAIN, read_job,
                          &(job_reader){on_job, context}, error);
}

/* The + keeps the planner walking the ids, which is the order wanted. */
#define HISTORY_FILTER                                                                             \
    "id < ?2 AND id >= ?7 AND +ended_at IS NOT NULL AND (?3 IS NULL OR user = ?3) AND "            \
    "(?4 IS NULL OR name = ?4) AND (?5 IS NULL OR state = ?5) ORDER BY id DESC LIMIT ?6"

/* However little a filter matches, one page does not keep the writes waiting. */
#define ROWS_EXAMINED "id < ?2 ORDER BY id DESC LIMIT 1 OFFSET 10000"

gpud_code job_rows_history(database *db, const Wire__JobQuery *query, uint32_t uid, uint32_t limit,
                           job_row_function *on_job, void *context, uint64_t *stopped_at,
                           gpud_error *error) {
    sql_value below = sql_integer(query->cursor != 0 ? query->cursor : INT64_MAX);
    TRY(database_integer(db,
                         query->mine ? "SELECT id FROM jobs WHERE uid = ?1 AND " ROWS_EXAMINED
                                     : "SELECT id FROM jobs WHERE " ROWS_EXAMINED,
                         SQL_WITH(sql_integer(uid), below), stopped_at, error));
    const char *sql = query->mine ? SELECT_JOBS "WHERE uid = ?1 AND " HISTORY_FILTER
                                  : SELECT_JOBS "WHERE " HISTORY_FILTER;
    const char *state = query->state != 0 ? gpud_state_name((gpud_state)query->state) : NULL;
    return database_query(db, sql,
                          SQL_WITH(sql_integer(uid), below, sql_text(query->user),
                                   sql_text(query->name), sql_string(state), sql_integer(limit),
                                   sql_integer(*stopped_at)),
                          read_job, &(job_reader){on_job, context}, error);
}

static void count_row(sqlite3_stmt *row, void *context) {
    (void)row;
    (*(uint64_t *)context)++;
}

gpud_code job_rows_fold(database *db, int64_t ended_before, uint64_t per_user, uint64_t limit,
                        uint64_t *folded, gpud_error *error) {
    *folded = 0;
    TRY(database_query(db,
                       "DELETE FROM jobs WHERE id IN (SELECT id FROM jobs WHERE ended_at < ? AND "
                       "NOT " HAS_RESULT " LIMIT ?) RETURNING id",
                       SQL_WITH(sql_integer((uint64_t)ended_before), sql_integer(limit)), count_row,
                       folded, error));
    for (uint64_t from = 0; *folded < limit;) {
        TRY(database_integer(db, "SELECT min(uid) + 1 FROM users WHERE uid >= ? AND job_rows > ?",
                             SQL_WITH(sql_integer(from), sql_integer(per_user)), &from, error));
        if (from == 0) {
            break;
        }
        /* Jobs that have not ended are not history, so they do not push any out. */
        TRY(database_query(
            db,
            "DELETE FROM jobs WHERE id IN (SELECT id FROM jobs WHERE uid = ?1 AND "
            "+ended_at IS NOT NULL AND NOT " HAS_RESULT " AND id < (SELECT id FROM jobs WHERE "
            "uid = ?1 AND +ended_at IS NOT NULL ORDER BY id LIMIT 1 OFFSET max(0, "
            "(SELECT job_rows FROM users WHERE uid = ?1) - ?2 - "
            "(SELECT count(*) FROM jobs WHERE ended_at IS NULL AND +uid = ?1))) "
            "ORDER BY id LIMIT ?3) RETURNING id",
            SQL_WITH(sql_integer(from - 1), sql_integer(per_user), sql_integer(limit - *folded)),
            count_row, folded, error));
    }
    return GPUD_OK;
}
