/* A file that exists only to be deleted. Freeing space takes a commit, which a full disk refuses;
 * the ballast's room lets the next try through. `spool` is that folder's descriptor. Both block. */
#ifndef DAEMON_STORE_BALLAST_H
#define DAEMON_STORE_BALLAST_H

#include <stdint.h>

void ballast_drop(int spool);
/* Only if that leaves `spare` bytes free. */
void ballast_restore(int spool, uint64_t spare);

#endif
