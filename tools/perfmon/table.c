// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "table.h"

/* libiberty's callbacks get no context. */
static size_t key_size;

static hashval_t hash_key(const void *key)
{
	return iterative_hash(key, key_size, 0);
}

static int keys_are_equal(const void *a, const void *b)
{
	return !memcmp(a, b, key_size);
}

static void **slot_for(htab_t *hash, htab_hash hash_function, htab_eq are_equal, const void *key)
{
	*hash = *hash ?: must(htab_create_alloc(0, hash_function, are_equal, NULL, calloc, free));
	return must(htab_find_slot(*hash, key, INSERT));
}

void *table_get(struct table *table, const void *key)
{
	void **slot;

	key_size = table->key_size;
	slot = slot_for(&table->hash, hash_key, keys_are_equal, key);
	if (!*slot) {
		*slot = memcpy(must(calloc(1, table->entry_size)), key, key_size);
		append(table->entries, table->count, *slot);
	}
	return *slot;
}

void table_free(struct table *table)
{
	while (table->count)
		free(table->entries[--table->count]);
	free(table->entries);
	if (table->hash)
		htab_delete(table->hash);
	*table = (struct table){ .key_size = table->key_size, .entry_size = table->entry_size };
}

static int texts_are_equal(const void *a, const void *b)
{
	return !strcmp(a, b);
}

const char *intern(const char *text)
{
	static htab_t texts;
	void **slot;

	if (!text)
		return NULL;
	slot = slot_for(&texts, htab_hash_string, texts_are_equal, text);
	*slot = *slot ?: must(strdup(text));
	return *slot;
}

const char *intern_and_free(char *text)
{
	const char *interned = intern(text);

	free(text);
	return interned;
}
