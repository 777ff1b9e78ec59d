// SPDX-License-Identifier: GPL-2.0
/* Steps that map a context's memory */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

#define INSPECTED	4096

struct mapping {
	char *start;
	size_t size;
};

/* Each thread leaves one behind, which may be a context's last reference. */
static __thread struct mapping kept;

static void keep_or_unmap(struct mapping mapping)
{
	struct mapping old = mapping;

	if (one_in(4)) {
		old = kept;
		kept = mapping;
	}
	if (old.start)
		must(munmap(old.start, old.size));
}

static void check_address_pmd(int fd, const struct perfmon_status *status)
{
	int num = model_address_pmd(&shared->models[model_number(status->model)]);
	struct perfmon_reading reading = { .num = num, .set = status->active_set };

	if (num >= 0 && !call_checked(fd, PERFMON_IOC_READ_PMDS, &reading, 1, 0))
		check_address(reading.value);
}

static void inspect(struct slot *slot, int fd)
{
	struct perfmon_status before, after;
	__u64 copy[INSPECTED / sizeof(__u64)], head;
	const struct perfmon_ring_header *ring;
	struct mapping mapping;

	if (call_checked(fd, PERFMON_IOC_STATUS, &before, 1, 0))
		return;
	check_address_pmd(fd, &before);
	if (!before.format)
		return;

	mapping.size = before.map_size;
	mapping.start = mmap(NULL, mapping.size, PROT_READ, one_in(2) ? MAP_SHARED : MAP_PRIVATE,
			     fd, PERFMON_MMAP_BUFFER);
	require(mapping.start != MAP_FAILED);
	tally(sights[SEEN_MAPPING]);

	must(call_checked(fd, PERFMON_IOC_STATUS, &before, 1, 0));
	ring = (const void *)mapping.start;
	head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	memcpy(copy, mapping.start, sizeof(copy));
	must(call_checked(fd, PERFMON_IOC_STATUS, &after, 1, 0));
	if (before.overflows == after.overflows && head == ring->head)
		check_buffer(copy, sizeof(copy), &after);

	if (after.format == PERFMON_FORMAT_RING) {
		struct perfmon_consume all = { ((struct perfmon_ring_header *)copy)->head };

		slot->head = all.tail;
		if (!one_in(3))
			call_checked(fd, PERFMON_IOC_CONSUME, &all, 1, 0);
		if (after.flags & PERFMON_CTX_MAPPINGS)
			call_checked(fd, PERFMON_IOC_FILE, &(struct perfmon_file){ 1, PERFMON_FILE_OPEN }, 1, 0);
	}
	keep_or_unmap(mapping);
}

/* A descriptor of its own keeps the context from being swapped meanwhile. */
void step_inspect_buffer(struct slot *slot)
{
	int fd = dup(slot_fd(slot));

	if (fd < 0)
		return;
	inspect(slot, fd);
	close(fd);
}

/* SNAPSHOT needs it to have been mapped. */
void map_self_page(struct slot *slot)
{
	struct mapping mapping = { .size = getpagesize() };

	mapping.start = mmap(NULL, mapping.size, PROT_READ, MAP_SHARED, slot_fd(slot),
			     PERFMON_MMAP_SELF);
	if (mapping.start != MAP_FAILED)
		keep_or_unmap(mapping);
}

static void misuse(struct mapping mapping)
{
	size_t page = getpagesize();

	switch (below(4)) {
	case 0:
		invariant(mprotect(mapping.start, page, PROT_READ | PROT_WRITE));
		break;
	case 1:
		invariant(mremap(mapping.start, mapping.size, mapping.size + page,
				 MREMAP_MAYMOVE) == MAP_FAILED);
		break;
	case 2:
		/* Splits the mapping, so that a fault comes from one with an offset */
		must(mprotect(mapping.start, page, PROT_NONE));
		must(mprotect(mapping.start, page, PROT_READ));
		break;
	default:
		madvise(mapping.start, mapping.size,
			ONE_OF(MADV_DONTNEED, MADV_DONTNEED, MADV_PAGEOUT, MADV_COLD, MADV_REMOVE,
			       MADV_FREE, MADV_DODUMP, MADV_POPULATE_WRITE));
	}
	(void)*(volatile char *)(mapping.start + mapping.size - 1);
}

void step_map_anyhow(struct slot *slot)
{
	size_t page = getpagesize();
	struct mapping mapping = { .size = page * ONE_OF(1, 1, 1, 1, 2, 3, 40) };
	int protection = one_in(5) ? PROT_READ | below(8) : PROT_READ;
	int flags = ONE_OF(MAP_SHARED, MAP_PRIVATE) | one_in(8) * MAP_POPULATE;
	off_t offset = ONE_OF(0, 0, PERFMON_MMAP_SELF, PERFMON_MMAP_SELF, page,
			      PERFMON_MMAP_SELF + page, any_number() * page);

	mapping.start = mmap(NULL, mapping.size, protection, flags, slot_fd(slot), offset);
	if (mapping.start == MAP_FAILED)
		return;
	tally(sights[SEEN_MAPPING]);
	invariant(!(protection & PROT_WRITE));
	if (offset) {
		const struct perfmon_self *self = (const void *)mapping.start;

		invariant(offset == PERFMON_MMAP_SELF && mapping.size == page);
		invariant(!self->reserved0 && is_zero(self->reserved, sizeof(self->reserved)));
		invariant(!self->snapshot.reserved0 &&
			  is_zero(self->snapshot.reserved, sizeof(self->snapshot.reserved)));
		invariant(is_zero(self + 1, INSPECTED - sizeof(*self)));
	}
	misuse(mapping);
	keep_or_unmap(mapping);
}
