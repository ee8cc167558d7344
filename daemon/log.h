/* The log of the daemon and its workers: one line on stderr for each call, from any thread. */
#ifndef DAEMON_LOG_H
#define DAEMON_LOG_H

#include "proto/basics.h"

/* Control characters are escaped, so anyone's text is safe to include. */
PRINTF_LIKE(1, 2) void log_line(const char *format, ...);

#endif
