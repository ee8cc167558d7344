/* A hash table from 64-bit ids to pointers. All zeros is an empty one. */
#ifndef DAEMON_ID_MAP_H
#define DAEMON_ID_MAP_H

#include <stdint.h>

typedef struct id_map {
    struct id_entry *entries;
} id_map;

/* `id` must not be there yet, and `value` is not NULL. */
void id_map_put(id_map *self, uint64_t id, void *value);
/* These return NULL if `id` is not there. */
void *id_map_get(const id_map *self, uint64_t id);
void *id_map_take(id_map *self, uint64_t id);
/* Empties the map, passing each value to `destroy`. */
void id_map_clear(id_map *self, void (*destroy)(void *value));

#endif
