/* It holds the blob, so that deleting or replacing it meanwhile does no harm. */
#include "daemon/connections/download.h"

#include "daemon/connections/pump.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "daemon/store/blob_file.h"
#include "proto/files.h"

typedef struct download {
    call *call;
    buffer *ring;
    blob *blob;
    int fd;
    uv_work_t work;
    gpud_error error;
} download;

static void end_download(void *context, const gpud_error *outcome) {
    download *self = context;
    file_close(&self->fd);
    spool_release(&self->call->server->spool, self->blob);
    buffer_give_back(&self->ring);
    call_conclude(self->call, outcome);
    free(self);
}

static void open_blob(uv_work_t *work) {
    download *self = CONTAINER_OF(work, download, work);
    blob_file_open(self->call->server->spool.folder, self->blob->id, &self->fd, &self->error);
}

static void after_opening(uv_work_t *work, int status) {
    (void)status;
    download *self = CONTAINER_OF(work, download, work);
    if (self->error.code != GPUD_OK) {
        end_download(self, &self->error);
        return;
    }
    pump_start(&(pump_order){.call = self->call,
                             .ring = self->ring,
                             .to_client = true,
                             .arrays = {{0, self->fd, self->blob->bytes}},
                             .count = 1,
                             .on_end = end_download,
                             .context = self});
}

void download_start(call *from, const blob *sent, uint32_t ring) {
    download *self = NEW(download);
    *self = (download){.call = from, .blob = spool_hold(&from->server->spool, sent->id), .fd = -1};
    if (from->connection == NULL ||
        buffer_borrow(from->connection, ring, &self->ring, &self->error) != GPUD_OK) {
        end_download(self, &self->error);
    } else {
        uv_queue_work(from->server->loop, &self->work, open_blob, after_opening);
    }
}
