/* The database's rows, and the steps that upgrade it. */
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <unistd.h>

#include "daemon/store/job_rows.h"
#include "daemon/store/schema.h"

#define PATH "test_store.db"

static gpud_error error;

static int remove_file(void **state) {
    (void)state;
    unlink(PATH);
    return 0;
}

static void keep(const Wire__Job *row, void *context) {
    *(ProtobufCBinaryData *)context = message_pack(row);
}

TEST(a_job_comes_back_as_it_was_saved) {
    Wire__Timings times = WIRE__TIMINGS__INIT;
    times.queue = 1, times.compile = 2, times.copy_in = 3;
    times.kernel = 4, times.copy_out = 5, times.total = 6;
    Wire__Report report = WIRE__REPORT__INIT;
    report.chunks = 7;
    Wire__Job job = WIRE__JOB__INIT;
    job.id = 8, job.uid = 4000000000, job.attempts = 9, job.attached = true;
    job.name = bytes_from_string("\xff name"), job.user = bytes_from_string("user");
    job.kind = GPUD_KIND_OP, job.op = "vecadd";
    job.state = GPUD_FAILED, job.reason = "reason", job.error = "error";
    job.n_devices = job.n_device_uuids = 2;
    job.devices = (uint32_t[]){3, 0}, job.device_uuids = (char *[]){"GPU-a", "GPU-b"};
    job.submitted_at = 10, job.started_at = 11, job.ended_at = 12;
    job.device_time = 13, job.bytes_in = 14, job.bytes_out = 15;
    job.timings = &times, job.report = &report;

    database *db = NULL;
    ProtobufCBinaryData saved = message_pack(&job);
    ProtobufCBinaryData loaded = {0};
    assert_ok(database_open(PATH, &db, &error));
    assert_ok(job_rows_save(db, &job, bytes_from_string(NULL), &error));
    assert_ok(job_rows_find(db, 8, keep, &loaded, &error));
    assert_true(bytes_equal(saved, loaded));
    free(saved.data);
    free(loaded.data);
    database_close(db);
}

static uint64_t ask(const char *sql) {
    database *db = NULL;
    uint64_t value = 0;
    assert_ok(database_open(PATH, &db, &error));
    assert_ok(database_integer(db, sql, SQL_PLAIN, &value, &error));
    database_close(db);
    return value;
}

static void run_directly(const char *sql) {
    sqlite3 *handle = NULL;
    assert_int_equal(sqlite3_open(PATH, &handle), SQLITE_OK);
    assert_int_equal(sqlite3_exec(handle, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(handle);
}

TEST(every_earlier_version_is_upgraded_and_keeps_its_data) {
    for (unsigned version = 0; version <= schema_version; version++) {
        unlink(PATH);
        for (unsigned step = 0; step < version; step++) {
            run_directly(schema_migrations[step]);
        }
        char *stamp = sqlite3_mprintf("PRAGMA application_id = %d; PRAGMA user_version = %u",
                                      SCHEMA_APPLICATION_ID, version);
        run_directly(stamp);
        sqlite3_free(stamp);
        if (version > 0) {
            run_directly("UPDATE counters SET value = 77 WHERE name = 'next_job_id'");
        }
        assert_int_equal(ask("PRAGMA user_version"), schema_version);
        assert_int_equal(ask("SELECT value FROM counters WHERE name = 'next_job_id'"),
                         version > 0 ? 77 : 1);
        assert_int_equal(ask("PRAGMA synchronous"), 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_job_comes_back_as_it_was_saved, remove_file, remove_file),
        cmocka_unit_test_teardown(every_earlier_version_is_upgraded_and_keeps_its_data,
                                  remove_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
