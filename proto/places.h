/* Where a daemon lives by default, and how to reach its socket. Each `out` has PATH_MAX bytes. */
#ifndef PROTO_PLACES_H
#define PROTO_PLACES_H

#include "proto/error.h"

#define SYSTEM_CONFIG "/etc/gpud/gpud.conf"
#define SYSTEM_SOCKET "/run/gpud/gpud.sock"
#define SYSTEM_STATE "/var/lib/gpud"

/* How gpud exits when another daemon holds its state folder or socket. */
#define EXIT_ALREADY_RUNNING 3

/* `name` in the calling user's XDG folder for gpud. */
gpud_code place_user_config(char *out, const char *name, gpud_error *error);
gpud_code place_user_state(char *out, const char *name, gpud_error *error);
/* The socket of a daemon that the calling user started by hand. */
gpud_code place_user_socket(char *out, gpud_error *error);

/* Like connect(2) and bind(2), and the path may be longer than sockaddr_un allows. */
int socket_connect(int fd, const char *path);
int socket_bind(int fd, const char *path);

#endif
