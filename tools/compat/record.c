// SPDX-License-Identifier: MIT
/*
 * Records sit in a chain of blocks that only grows, and are claimed by
 * compare-and-swap. So a thread, a signal handler or the child of a fork can
 * walk the chain whatever the others were doing.
 */
#include <sys/mman.h>

#include "record.h"
#include "settings.h"

#define BLOCK_SIZE	4096

enum { RECORD_FREE, RECORD_CLAIMED, RECORD_LIVE };

struct block {
	struct block *next;
	struct record records[BLOCK_SIZE / sizeof(struct record) - 1];
};

_Static_assert(sizeof(struct block) <= BLOCK_SIZE, "block_of() rounds down to a block");

static struct block *_Atomic blocks;

static struct block *block_of(struct record *record)
{
	return (struct block *)((uintptr_t)record & -(uintptr_t)BLOCK_SIZE);
}

static struct record *next_slot(struct record *record)
{
	struct block *block = record ? block_of(record) : NULL;

	if (block && record + 1 < block->records + ARRAY_SIZE(block->records))
		return record + 1;
	block = block ? block->next : blocks;
	return block ? block->records : NULL;
}

static struct record *claim_slot(void)
{
	struct record *record = NULL;
	struct block *block;

	while ((record = next_slot(record))) {
		int state = RECORD_FREE;

		if (atomic_compare_exchange_strong(&record->state, &state, RECORD_CLAIMED))
			return record;
	}

	block = mmap(NULL, BLOCK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (block == MAP_FAILED)
		return NULL;
	block->records[0].state = RECORD_CLAIMED;
	while (!atomic_compare_exchange_weak(&blocks, &block->next, block))
		;
	return block->records;
}

struct record *record_add(pid_t table, int fd)
{
	/* The number may have been freed by dup2() or exec, which go unseen. */
	struct record *record = record_find(table, fd) ?: claim_slot();

	if (record) {
		record->history = 0;
		record->table = table;
		record->fd = fd;
		record->inherited = false;
		record->buffer = NULL;
		record->state = RECORD_LIVE;
	}
	return record;
}

struct record *record_next(struct record *record)
{
	do
		record = next_slot(record);
	while (record && record->state != RECORD_LIVE);
	return record;
}

struct record *record_find(pid_t table, int fd)
{
	struct record *record = NULL;

	do
		record = record_next(record);
	while (record && (record->fd != fd || record->table != table));
	return record;
}

void record_remove(struct record *record)
{
	/* Otherwise record_find() could match the old number while the slot is being reused. */
	record->fd = -1;
	record->state = RECORD_FREE;
}

void record_note(const struct call *call, unsigned int history)
{
	struct record *record;

	/* A refused call is reported as such, even if some of its elements were applied. */
	if (settings.verbosity != VERBOSITY_EXPLAIN || call->failure)
		return;
	record = record_find(caller_table(call), call->their_fd);
	if (record)
		record->history |= history;
}
