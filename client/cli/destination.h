/* Where a result goes, by -o, --out-format and --json: to a file, or to stdout. */
#ifndef CLIENT_CLI_DESTINATION_H
#define CLIENT_CLI_DESTINATION_H

#include "client/cli/session.h"

/* The name in -o @NAME, or NULL. */
const char *destination_array(const session *self);
/* Whether the user ends up with all of the values, rather than a glimpse or none. */
bool destination_is_complete(const session *self);

/* Fails now if the options disagree, or the file cannot be written. */
gpud_code destination_open(const session *self, gpud_output **output, gpud_error *error);
/* After the job: says what a cast lost, and warns of a raw result that is not of the type that this
 * command line would read. `launched` is whether it made the job. `output` and `job` may be NULL.
 */
void destination_say_notes(session *self, const gpud_output *output, const gpud_job *job,
                           bool launched);
/* After the job: prints what belongs on stdout, which is its values unless they went to a file,
 * and the job itself with --json. `output` may be NULL. */
gpud_code destination_print(session *self, const gpud_output *output, const gpud_job *job,
                            gpud_error *error);

#endif
