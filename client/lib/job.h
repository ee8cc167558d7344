/* The public form of a job. */
#ifndef CLIENT_LIB_JOB_H
#define CLIENT_LIB_JOB_H

#include "client/lib/gpud.h"
#include "proto/message.h"

/* Takes over `*wire`, which may be NULL for an error, and sets it to NULL. */
gpud_code job_from_wire(Wire__Job **wire, gpud_job **out, gpud_error *error);

#endif
