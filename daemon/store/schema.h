/* The database's layout, as the steps that build it. docs/database.md describes it for readers. */
#ifndef DAEMON_STORE_SCHEMA_H
#define DAEMON_STORE_SCHEMA_H

#define SCHEMA_APPLICATION_ID 0x67707564 /* "gpud" */

/* Step N takes a database from version N to N + 1. Version 0 is an empty file. */
extern const char *const schema_migrations[];
extern const unsigned schema_version;

#endif
