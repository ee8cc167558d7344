/* Keeps uthash's large macros in one file. */
#include "daemon/id_map.h"

#include "daemon/memory.h"

#define uthash_malloc(size) must_have(malloc(size))
#include <uthash.h>

typedef struct id_entry {
    uint64_t id;
    void *value;
    UT_hash_handle hh;
} id_entry;

// NOLINTBEGIN(readability-function-cognitive-complexity, clang-analyzer-*): uthash's macros
static id_entry *find(const id_map *self, uint64_t id) {
    id_entry *entry = NULL;
    HASH_FIND(hh, self->entries, &id, sizeof id, entry);
    return entry;
}

void id_map_put(id_map *self, uint64_t id, void *value) {
    id_entry *entry = NEW(id_entry);
    entry->id = id;
    entry->value = value;
    HASH_ADD(hh, self->entries, id, sizeof entry->id, entry);
}

void *id_map_take(id_map *self, uint64_t id) {
    id_entry *entry = find(self, id);
    if (entry == NULL) {
        return NULL;
    }
    void *value = entry->value;
    HASH_DELETE(hh, self->entries, entry);
    free(entry);
    return value;
}

void id_map_clear(id_map *self, void (*destroy)(void *value)) {
    while (self->entries != NULL) {
        destroy(id_map_take(self, self->entries->id));
    }
}
// NOLINTEND(readability-function-cognitive-complexity, clang-analyzer-*)

void *id_map_get(const id_map *self, uint64_t id) {
    const id_entry *entry = find(self, id);
    return entry != NULL ? entry->value : NULL;
}
