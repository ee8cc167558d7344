/* Jobs in the database. The protocol's Job message is the form in which rows come and go. */
#ifndef DAEMON_STORE_JOB_ROWS_H
#define DAEMON_STORE_JOB_ROWS_H

#include "daemon/store/database.h"

/* `job` is borrowed for the call. */
typedef void job_row_function(const Wire__Job *job, void *context);

/* Inserts the row, or updates what can change in it. Only an insert uses `key`. */
gpud_code job_rows_save(database *db, const Wire__Job *job, ProtobufCBinaryData key,
                        gpud_error *error);
/* `*id` is 0 if that user has no job with that key. */
gpud_code job_rows_find_key(database *db, uint32_t uid, ProtobufCBinaryData key, uint64_t *id,
                            gpud_error *error);

gpud_code job_rows_find(database *db, uint64_t id, job_row_function *on_job, void *context,
                        gpud_error *error);
/* Oldest first. */
gpud_code job_rows_unfinished(database *db, job_row_function *on_job, void *context,
                              gpud_error *error);
/* Newest first. `uid` is whom the query's `mine` means. `*stopped_at` is the lowest id that it
 * could have listed, or 0 if there was none lower. */
gpud_code job_rows_history(database *db, const Wire__JobQuery *query, uint32_t uid, uint32_t limit,
                           job_row_function *on_job, void *context, uint64_t *stopped_at,
                           gpud_error *error);

/* Folds up to `limit` ended jobs into their users' totals: those that ended before `ended_before`,
 * and each user's oldest beyond `per_user`. A job that still has a result stays. */
gpud_code job_rows_fold(database *db, int64_t ended_before, uint64_t per_user, uint64_t limit,
                        uint64_t *folded, gpud_error *error);

#endif
