// SPDX-License-Identifier: MIT
/* From what the module has recorded of a sample's callers to its chain */
#include <errno.h>
#include <stdlib.h>

#include "unwind.h"

static bool add_frame(struct chain_builder *builder, struct perfmon_frame frame)
{
	if (builder->chain.count == MAX_FRAMES)
		return false;
	builder->frames[builder->chain.count++] = frame;
	return true;
}

/* Whatever a broken stack leads to, it does not become a frame. */
bool perfmon_add_user_frame(struct perfmon *pm, uint64_t address)
{
	const struct perfmon_mapping *mapping = perfmon_code_at(pm->delivery.code, address);

	return mapping &&
	       add_frame(builder_of(pm), (struct perfmon_frame){ .address = address, .mapping = mapping });
}

static void add_kernel_frames(struct chain_builder *builder, const struct perfmon_sample_callers *callers)
{
	const __u64 *addresses = callers->words;
	bool link_was_saved = HAS_LINK_REGISTER && callers->nr_kernel > 1 && addresses[0] == addresses[1];

	for (unsigned int i = link_was_saved; i < callers->nr_kernel; i++)
		add_frame(builder, (struct perfmon_frame){
			.address = addresses[i] - 1,
			.flags = PERFMON_SAMPLE_KERNEL,
		});
}

/* Returns whether it got to the end. */
static bool follow_frame_pointers(struct perfmon *pm)
{
	const struct perfmon_sample_callers *callers = pm->delivery.callers;
	const __u64 *address = callers->words + callers->nr_kernel, *end = address + callers->nr_user;

	/* The link register, then the innermost frame's slot, then its caller's */
	if (HAS_LINK_REGISTER && address < end) {
		struct power_frame frame = perfmon_power_frame(pm);

		if (!frame.saved && !perfmon_add_user_frame(pm, *address - 1))
			return false;
		address += 1 + frame.allocated + !frame.saved;
	}
	/* The outermost frame may return nowhere. */
	for (; address < end && *address; address++)
		if (!perfmon_add_user_frame(pm, *address - 1))
			return false;
	return address + 1 >= end;
}

static bool add_user_frames(struct perfmon *pm)
{
	const struct perfmon_sample_callers *callers = pm->delivery.callers;

	if (pm->delivery.sample->flags & PERFMON_SAMPLE_KERNEL && !perfmon_add_user_frame(pm, callers->user_ip))
		return false;
	return callers->nr_regs ? perfmon_unwind(pm) : follow_frame_pointers(pm);
}

const struct perfmon_chain *perfmon_callers(struct perfmon *pm)
{
	const struct perfmon_sample_callers *callers = pm->delivery.callers;
	struct chain_builder *builder;

	if (!pm->delivery.sample) {
		perfmon_fail(EINVAL, pm->has_callers ? "callers can be had only in the callback of perfmon_drain()" :
			     "the samples have no callers; open with PERFMON_OPEN_CALLERS");
		return NULL;
	}
	pm->unwinder = pm->unwinder ?: calloc(1, sizeof(*builder));
	builder = builder_of(pm);
	if (!builder) {
		perfmon_fail_errno("cannot unwind");
		return NULL;
	}
	builder->ops = (struct unwinder){ perfmon_unwind_forget, perfmon_unwind_free };
	builder->chain = (struct perfmon_chain){
		.flags = callers->flags & (PERFMON_CALLERS_KERNEL_CUT | PERFMON_CALLERS_USER_CUT),
		.frames = builder->frames,
	};

	add_kernel_frames(builder, callers);
	if (callers->user_ip && !add_user_frames(pm))
		builder->chain.flags |= PERFMON_CALLERS_USER_CUT;
	return &builder->chain;
}
