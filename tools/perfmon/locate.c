// SPDX-License-Identifier: GPL-2.0
/* From a sample's addresses to objects and places */
#include <sys/mman.h>

#include "locate.h"

/* It has a mapping of its own, lest a reader of the file take it for part of an earlier one. */
static struct mapped unknown(uint64_t address, uint32_t prot)
{
	return (struct mapped){ address, address, address + 1, 0, prot, unknown_place()->object };
}

static struct mapped in_mapping(uint64_t address, const struct perfmon_mapping *mapping, struct object *object)
{
	uint64_t offset = object->jit_map ? mapping->start : mapping->offset;

	return (struct mapped){ address, mapping->start, mapping->end, offset, mapping->prot, object };
}

/* A sample during an exec or an exit has no user address to be charged to. */
static struct mapped locate_code(struct perfmon *pm, const struct perfmon_frame *frame, uint32_t pid)
{
	if (frame->flags & PERFMON_SAMPLE_KERNEL || !frame->address)
		return (struct mapped){ .address = frame->address, .object = kernel_object() };
	if (!frame->mapping)
		return unknown(frame->address, PROT_READ | PROT_EXEC);
	return in_mapping(frame->address, frame->mapping, object_of_code(pm, frame->mapping, pid));
}

static void locate_callers(struct located *located, struct perfmon *pm, uint32_t pid)
{
	const struct perfmon_chain *callers = perfmon_callers(pm);
	uint32_t i = 0;

	if (!callers)
		die("%s", perfmon_errmsg());
	for (; i < callers->count && callers->frames[i].flags & PERFMON_SAMPLE_KERNEL; i++)
		located->code[located->count++] = locate_code(pm, &callers->frames[i], pid);
	if (callers->flags & PERFMON_CALLERS_KERNEL_CUT)
		located->code[located->count++] = (struct mapped){};
	for (; i < callers->count && located->count < MAX_PLACES - 1; i++)
		located->code[located->count++] = locate_code(pm, &callers->frames[i], pid);
	if (callers->flags & PERFMON_CALLERS_USER_CUT || i < callers->count)
		located->code[located->count++] = (struct mapped){};
}

static struct place *place_of_mapped(const struct mapped *mapped, bool is_data)
{
	if (!mapped->object)
		return cut_place();
	return place_of(mapped->object, mapped->address - mapped->start + mapped->offset, is_data);
}

const struct located *locate(struct perfmon *pm, const struct perfmon_sample *sample)
{
	struct perfmon_frame own = { sample->ip, sample->flags, sample->mapping };
	static struct located located;

	located.code[0] = locate_code(pm, &own, sample->pid);
	located.count = 1;
	if (target.options.flags & PERFMON_OPEN_CALLERS)
		locate_callers(&located, pm, sample->pid);
	for (size_t i = 0; i < located.count; i++)
		located.chain.places[i] = place_of_mapped(&located.code[i], false);
	located.chain.count = located.count;
	if (view.kind == VIEW_CODE)
		return &located;

	/* The code's places have been made all the same, so that the file gets their names. */
	located.data = !sample->data_mapping ? unknown(sample->address, PROT_READ) :
		       in_mapping(sample->address, sample->data_mapping,
				  object_of_data(pm, sample->data_mapping, sample->address, sample->pid));
	located.chain.places[0] = place_of_mapped(&located.data, true);
	located.chain.count = 1;
	return &located;
}
