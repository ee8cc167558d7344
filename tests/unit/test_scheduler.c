/* The scheduler's decisions, as traces of "job@device", and its promises under random events. */
#include "tests/unit/unit.h"

#include "proto/text.h"
#include "scheduler/job_state.h"
#include "scheduler/scheduler.h"

#define JOBS 64

static scheduler plan;
static scheduler_user users[3];
static claim jobs[JOBS];

static int reset(void **state) {
    (void)state;
    scheduler_init(&plan);
    for (size_t i = 0; i < COUNT_OF(users); i++) {
        scheduler_user_init(&users[i]);
    }
    memset(jobs, 0, sizeof jobs);
    return 0;
}

static claim *job_of(uint64_t id, size_t user, uint64_t memory) {
    jobs[id] =
        (claim){.id = id, .user = &users[user], .memory_least = memory, .memory_wanted = memory};
    return &jobs[id];
}

static void add(uint64_t id, size_t user, uint64_t memory) {
    scheduler_enqueue(&plan, job_of(id, user, memory));
}

static const char *decide(void) {
    static char trace[256];
    trace[0] = '\0';
    for (const claim *job; (job = scheduler_next(&plan)) != NULL;) {
        text_append(trace, sizeof trace, "%s%d@%u", trace[0] ? " " : "", (int)job->id, job->device);
    }
    return trace;
}

static const char *finish(uint64_t id) {
    scheduler_remove(&plan, &jobs[id]);
    return decide();
}

TEST(jobs_go_to_the_least_loaded_device_that_is_up_and_large_enough) {
    scheduler_add_device(&plan, 24, 8);
    scheduler_add_device(&plan, 80, 8);
    scheduler_add_device(&plan, 80, 8);
    scheduler_set_device_up(&plan, 2, false);
    add(1, 0, 30);
    add(2, 0, 1);
    add(3, 0, 1);
    add(4, 0, 1);
    add(5, 0, 60);
    assert_string_equal(decide(), "1@1 2@0 3@0 4@1");
    assert_int_equal(scheduler_why_waiting(&plan, &jobs[5]), WAIT_MEMORY);
    scheduler_set_device_up(&plan, 2, true);
    assert_string_equal(decide(), "5@2");
}

TEST(users_take_turns_and_attached_jobs_go_first) {
    scheduler_add_device(&plan, 10, 1);
    add(3, 0, 1);
    add(1, 0, 1);
    add(2, 0, 1);
    add(4, 1, 1);
    job_of(5, 0, 1)->attached = true;
    scheduler_enqueue(&plan, &jobs[5]);
    assert_string_equal(decide(), "5@0");
    assert_int_equal(scheduler_why_waiting(&plan, &jobs[1]), WAIT_STREAM);
    assert_int_equal(scheduler_why_waiting(&plan, &jobs[2]), WAIT_OWN_JOBS);
    assert_string_equal(finish(5), "4@0");
    assert_string_equal(finish(4), "1@0");
    assert_string_equal(finish(1), "2@0");
}

TEST(small_jobs_do_not_starve_a_large_one) {
    scheduler_add_device(&plan, 10, 8);
    add(1, 0, 4);
    add(2, 1, 9);
    add(3, 0, 4);
    assert_string_equal(decide(), "1@0");
    assert_string_equal(finish(1), "2@0");
    assert_string_equal(finish(2), "3@0");
    add(4, 1, 9);
    add(5, 0, 1);
    assert_string_equal(decide(), "");
    assert_string_equal(finish(4), "5@0"); /* cancelled, so the device no longer empties for it */
}

static uint32_t next_random(uint32_t below) {
    static uint64_t seed = 1;
    seed = (seed * UINT64_C(6364136223846793005)) + 1;
    return (uint32_t)(seed >> 33) % below;
}

static void check_ledger(const scheduler_device *device, uint32_t index) {
    uint64_t memory = 0;
    uint32_t count = 0;
    uint32_t by_user[COUNT_OF(users)] = {0};
    for (const claim *job = jobs; job < jobs + JOBS; job++) {
        if (job->state == CLAIM_PLACED && job->device == index) {
            assert_ptr_equal(device->running[job->stream], job);
            assert_in_range(job->memory, job->memory_least, job->memory_wanted);
            assert_true(!job->alone || device->jobs == 1);
            assert_true(++by_user[job->user - users] < device->streams);
            memory += job->memory;
            count++;
        }
    }
    assert_int_equal(memory, device->memory_reserved);
    assert_int_equal(count, device->jobs);
    assert_true(memory <= device->memory && count <= device->streams);
}

TEST(random_events_never_oversubscribe_and_every_job_runs) {
    scheduler_add_device(&plan, 100, 4);
    scheduler_add_device(&plan, 30, 2);
    for (int step = 0; step < 50000; step++) {
        uint32_t id = next_random(JOBS);
        if (jobs[id].state == CLAIM_IDLE) {
            claim *job = job_of(id, next_random(COUNT_OF(users)), 1 + next_random(60));
            job->memory_wanted += next_random(50);
            job->alone = next_random(20) == 0;
            job->attached = next_random(4) == 0;
            scheduler_enqueue(&plan, job);
        } else if (jobs[id].state == CLAIM_PLACED || next_random(10) == 0) {
            scheduler_remove(&plan, &jobs[id]);
        }
        decide();
        check_ledger(&plan.devices[0], 0);
        check_ledger(&plan.devices[1], 1);
    }
    for (int turn = 0; turn < JOBS * JOBS; turn++) {
        if (jobs[turn % JOBS].state == CLAIM_PLACED) {
            finish((uint64_t)turn % JOBS);
        }
    }
    assert_true(TAILQ_EMPTY(&plan.turns));
}

TEST(nothing_changes_a_final_state) {
    for (gpud_state from = GPUD_COMPLETED; from <= GPUD_OUT_OF_MEMORY; from++) {
        for (job_event event = 0; event < JOB_EVENT_COUNT; event++) {
            assert_int_equal(job_state_after(from, event), GPUD_STATE_NONE);
        }
    }
    assert_int_equal(job_state_after(GPUD_RUNNING, JOB_INTERRUPT), GPUD_PENDING);
    assert_int_equal(job_state_after(GPUD_PENDING, JOB_SUCCEED), GPUD_STATE_NONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(jobs_go_to_the_least_loaded_device_that_is_up_and_large_enough,
                               reset),
        cmocka_unit_test_setup(users_take_turns_and_attached_jobs_go_first, reset),
        cmocka_unit_test_setup(small_jobs_do_not_starve_a_large_one, reset),
        cmocka_unit_test_setup(random_events_never_oversubscribe_and_every_job_runs, reset),
        cmocka_unit_test(nothing_changes_a_final_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
