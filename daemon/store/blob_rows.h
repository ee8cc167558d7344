/* Which jobs hold which blobs. Each row is one reference to its blob. */
#ifndef DAEMON_STORE_BLOB_ROWS_H
#define DAEMON_STORE_BLOB_ROWS_H

#include "daemon/store/database.h"

/* What a blob counts for in a quota: even an empty one takes a file and a row. */
static inline uint64_t blob_charge(uint64_t bytes) {
    return round_up(max_u64(bytes, 1), 4096);
}

typedef struct blob_row {
    uint64_t job;
    bool is_output;
    uint32_t position;
    uint64_t blob;
    uint32_t uid;
    uint64_t bytes;
} blob_row;

/* The blobs of the rows that a deletion took out, to be released once it is committed. */
typedef struct dropped_blobs {
    uint64_t *ids; /* the caller's to free */
    size_t count, capacity;
    uint64_t bytes;
} dropped_blobs;

gpud_code blob_rows_add(database *db, const blob_row *row, gpud_error *error);
gpud_code blob_rows_each(database *db, void (*on_row)(const blob_row *row, void *context),
                         void *context, gpud_error *error);
/* `*blob` is 0 if there is none. */
gpud_code blob_rows_find_output(database *db, uint64_t job, uint32_t position, uint64_t *blob,
                                gpud_error *error);
gpud_code blob_rows_mark_fetched(database *db, uint64_t job, uint32_t position, gpud_error *error);

/* Drops its rows, but for a result that it keeps, whose age counts from now. */
gpud_code blob_rows_end_job(database *db, uint64_t job, bool keeps_result, gpud_error *error);
gpud_code blob_rows_drop_outputs(database *db, uint64_t job, dropped_blobs *dropped,
                                 gpud_error *error);
gpud_code blob_rows_drop_expired(database *db, int64_t stored_before, uint64_t limit,
                                 dropped_blobs *dropped, gpud_error *error);
/* Drops results that their owner has fetched, oldest first, until `bytes` are free. If there are
 * too few, it drops none. */
gpud_code blob_rows_drop_fetched(database *db, uint32_t uid, uint64_t bytes, dropped_blobs *dropped,
                                 gpud_error *error);

#endif
