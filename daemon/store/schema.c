/* To change the layout, add a step. Never edit one that has been released. */
#include "daemon/store/schema.h"

#include "proto/basics.h"

const char *const schema_migrations[] = {
    "CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;"
    "INSERT INTO counters VALUES ('next_job_id', 1), ('starts', 0);"

    "CREATE TABLE jobs ("
    "  id INTEGER PRIMARY KEY, uid INTEGER NOT NULL, user TEXT NOT NULL, name TEXT,"
    "  kind TEXT NOT NULL, op TEXT, attached INTEGER NOT NULL, submitted_at INTEGER NOT NULL,"
    "  bytes_in INTEGER NOT NULL, bytes_out INTEGER NOT NULL, operation BLOB, plan BLOB,"
    "  state TEXT NOT NULL, reason TEXT, error TEXT, devices TEXT, device_uuids TEXT,"
    "  attempts INTEGER NOT NULL, started_at INTEGER, ended_at INTEGER,"
    "  queue_ns INTEGER NOT NULL, compile_ns INTEGER NOT NULL, copy_in_ns INTEGER NOT NULL,"
    "  kernel_ns INTEGER NOT NULL, copy_out_ns INTEGER NOT NULL, total_ns INTEGER NOT NULL,"
    "  device_ns INTEGER NOT NULL, report BLOB, request_key BLOB);"
    "CREATE INDEX jobs_by_user ON jobs (uid);"
    "CREATE INDEX jobs_by_end ON jobs (ended_at);"
    "CREATE UNIQUE INDEX jobs_by_key ON jobs (uid, request_key) WHERE request_key IS NOT NULL;"

    "CREATE TABLE job_blobs ("
    "  job_id INTEGER NOT NULL, is_output INTEGER NOT NULL, position INTEGER NOT NULL,"
    "  blob INTEGER NOT NULL, uid INTEGER NOT NULL, bytes INTEGER NOT NULL,"
    "  stored_at INTEGER, fetched INTEGER NOT NULL DEFAULT 0,"
    "  UNIQUE (job_id, is_output, position));"
    "CREATE INDEX results_by_age ON job_blobs (stored_at) WHERE is_output;"
    "CREATE INDEX results_fetched ON job_blobs (uid, job_id) WHERE fetched;"

    "CREATE TABLE arrays ("
    "  uid INTEGER NOT NULL, name TEXT NOT NULL, blob INTEGER NOT NULL, type BLOB NOT NULL,"
    "  job_id INTEGER NOT NULL, created_at INTEGER NOT NULL, PRIMARY KEY (uid, name)) WITHOUT "
    "ROWID;"

    "CREATE TABLE users ("
    "  uid INTEGER PRIMARY KEY, user TEXT NOT NULL, job_rows INTEGER NOT NULL,"
    "  folded_jobs INTEGER NOT NULL DEFAULT 0, folded_queue_ns REAL NOT NULL DEFAULT 0,"
    "  folded_device_ns REAL NOT NULL DEFAULT 0, folded_bytes_in REAL NOT NULL DEFAULT 0,"
    "  folded_bytes_out REAL NOT NULL DEFAULT 0);"
    "CREATE TRIGGER count_job AFTER INSERT ON jobs BEGIN"
    "  INSERT INTO users (uid, user, job_rows) VALUES (new.uid, new.user, 1)"
    "  ON CONFLICT (uid) DO UPDATE SET user = new.user, job_rows = job_rows + 1;"
    "END;"
    "CREATE TRIGGER fold_job AFTER DELETE ON jobs BEGIN"
    "  UPDATE users SET job_rows = job_rows - 1, folded_jobs = folded_jobs + 1,"
    "    folded_queue_ns = folded_queue_ns + old.queue_ns,"
    "    folded_device_ns = folded_device_ns + old.device_ns,"
    "    folded_bytes_in = folded_bytes_in + old.bytes_in,"
    "    folded_bytes_out = folded_bytes_out + old.bytes_out WHERE uid = old.uid;"
    "END;"

    "CREATE VIEW job_timings AS SELECT id, user, name, kind, op, state, devices, device_uuids,"
    "  datetime(submitted_at / 1000000, 'unixepoch') AS submitted_at,"
    "  queue_ns / 1e3 AS queue_us, compile_ns / 1e3 AS compile_us,"
    "  copy_in_ns / 1e3 AS copy_in_us, kernel_ns / 1e3 AS kernel_us,"
    "  copy_out_ns / 1e3 AS copy_out_us, total_ns / 1e3 AS total_us, bytes_in, bytes_out"
    "  FROM jobs;"

    "CREATE VIEW user_totals AS SELECT users.uid, users.user, folded_jobs + job_rows AS jobs,"
    "  (folded_queue_ns + total(queue_ns)) / 1e3 AS queue_us,"
    "  (folded_device_ns + total(device_ns)) / 1e3 AS device_us,"
    "  folded_bytes_in + total(bytes_in) AS bytes_in,"
    "  folded_bytes_out + total(bytes_out) AS bytes_out"
    "  FROM users LEFT JOIN jobs USING (uid) GROUP BY users.uid;",
};

const unsigned schema_version = COUNT_OF(schema_migrations);
