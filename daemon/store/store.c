/* Each turn takes everything that is waiting, commits the writes, and then runs the reads. Tasks
 * are reported in the order in which they ran. One failed write fails its whole group. */
#include "daemon/store/store.h"

#include "daemon/memory.h"
#include "daemon/store/ballast.h"
#include "daemon/thread.h"

typedef STAILQ_HEAD(task_list, store_task) task_list;

struct store {
    database *db;
    int folder;
    pthread_t thread;
    uv_async_t doorbell;
    uint64_t unfinished; /* the loop's alone */
    monitor monitor;     /* guards the rest */
    task_list writes, reads, finished;
    bool closing;
};

static void move_all(task_list *to, task_list *from) {
    STAILQ_INIT(to);
    STAILQ_CONCAT(to, from);
}

static void hand_back(store *self, task_list *tasks) {
    if (!STAILQ_EMPTY(tasks)) {
        monitor_enter(&self->monitor);
        STAILQ_CONCAT(&self->finished, tasks);
        monitor_leave(&self->monitor);
        uv_async_send(&self->doorbell);
    }
}

static void commit_together(const store *self, task_list *writes) {
    database *db = self->db;
    gpud_error error = {0};
    gpud_code code = database_begin(db, &error);
    store_task *task = NULL;
    STAILQ_FOREACH(task, writes, link) {
        code = code == GPUD_OK ? task->work(task, db, &error) : code;
    }
    if (database_end(db, code, &error) != GPUD_OK) {
        STAILQ_FOREACH(task, writes, link) {
            task->error = error;
        }
    }
    if (error.code == GPUD_NO_SPACE) {
        ballast_drop(self->folder);
    }
}

static void *run_thread(void *context) {
    store *self = context;
    for (bool closing = false; !closing;) {
        task_list writes;
        task_list reads;
        monitor_enter(&self->monitor);
        while (STAILQ_EMPTY(&self->writes) && STAILQ_EMPTY(&self->reads) && !self->closing) {
            monitor_wait(&self->monitor);
        }
        closing = self->closing;
        move_all(&writes, &self->writes);
        move_all(&reads, &self->reads);
        monitor_leave(&self->monitor);

        if (!STAILQ_EMPTY(&writes)) {
            commit_together(self, &writes);
        }
        hand_back(self, &writes);
        store_task *task = NULL;
        STAILQ_FOREACH(task, &reads, link) {
            task->work(task, self->db, &task->error);
        }
        hand_back(self, &reads);
    }
    return NULL;
}

static void report_finished(uv_async_t *doorbell) {
    store *self = doorbell->data;
    task_list finished;
    monitor_enter(&self->monitor);
    move_all(&finished, &self->finished);
    monitor_leave(&self->monitor);
    for (store_task *task = STAILQ_FIRST(&finished), *next; task != NULL; task = next) {
        next = STAILQ_NEXT(task, link);
        if (--self->unfinished == 0) {
            uv_unref((uv_handle_t *)doorbell);
        }
        task->done(task);
    }
}

store *store_start(uv_loop_t *loop, database *db, int folder) {
    store *self = NEW(store);
    self->folder = folder;
    self->db = db;
    STAILQ_INIT(&self->writes);
    STAILQ_INIT(&self->reads);
    STAILQ_INIT(&self->finished);
    monitor_init(&self->monitor);
    uv_async_init(loop, &self->doorbell, report_finished);
    self->doorbell.data = self;
    uv_unref((uv_handle_t *)&self->doorbell);
    self->thread = thread_start(run_thread, self);
    return self;
}

static void free_store(uv_handle_t *doorbell) {
    free(doorbell->data);
}

void store_stop(store *self) {
    monitor_enter(&self->monitor);
    self->closing = true;
    monitor_wake_and_leave(&self->monitor);
    pthread_join(self->thread, NULL);
    monitor_destroy(&self->monitor);
    uv_close((uv_handle_t *)&self->doorbell, free_store);
}

static void enqueue(store *self, task_list *list, store_task *task, store_work *work,
                    store_done *done) {
    *task = (store_task){.work = work, .done = done};
    self->unfinished++;
    uv_ref((uv_handle_t *)&self->doorbell);
    monitor_enter(&self->monitor);
    STAILQ_INSERT_TAIL(list, task, link);
    monitor_wake_and_leave(&self->monitor);
}

void store_write(store *self, store_task *task, store_work *work, store_done *done) {
    enqueue(self, &self->writes, task, work, done);
}

void store_read(store *self, store_task *task, store_work *work, store_done *done) {
    enqueue(self, &self->reads, task, work, done);
}
