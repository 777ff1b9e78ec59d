/* SPDX-License-Identifier: GPL-2.0 */
/* Tables whose entries begin with their key */
#ifndef PERFMON_TABLE_H
#define PERFMON_TABLE_H

#include <libiberty/hashtab.h>

#include "util.h"

struct table {
	size_t key_size, entry_size;
	htab_t hash;
	void **entries;			/* in the order of their making */
	size_t count;
};

/* The key is all before @first_value. It is compared as bytes, so it has no padding. */
#define TABLE(type, first_value)	{ .key_size = offsetof(type, first_value), .entry_size = sizeof(type) }

#define for_each_entry(entry, table) \
	for (size_t index_ = 0; index_ < (table)->count && (entry = (table)->entries[index_]); index_++)

/* Finds the entry with @key, or makes one that is zero beyond it. */
void *table_get(struct table *table, const void *key);
void table_free(struct table *table);

/* The one copy of @text, so that pointers can be compared. NULL stays NULL. */
const char *intern(const char *text);
const char *intern_and_free(char *text);

#endif
