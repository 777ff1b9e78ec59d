// SPDX-License-Identifier: MIT
/* Counts, through the kernel */
#include <errno.h>
#include <sys/ioctl.h>

#include "internal.h"

static int count_flags(uint32_t read_flags)
{
	return (read_flags & PERFMON_READ_CLOCK ? PERFMON_COUNT_CLOCK : 0) |
	       (read_flags & PERFMON_READ_STALLED ? PERFMON_COUNT_PARTIAL : 0) |
	       (read_flags & (PERFMON_READ_NEVER_RAN | PERFMON_READ_NO_EVENT) ?
		PERFMON_COUNT_NEVER_RAN : 0);
}

static int check_room(const struct perfmon *pm, unsigned int room)
{
	if (!pm->model)
		return perfmon_fail(EINVAL, "the context has no named events; use perfmon_read_pmds()");
	if (room < pm->head.nr_events)
		return perfmon_fail(ERANGE, "there are %u events, but room for only %u",
				    pm->head.nr_events, room);
	return 0;
}

static int read_slots(struct perfmon *pm, struct perfmon_reading *readings)
{
	for (unsigned int i = 0; i < pm->nr_slots; i++)
		readings[i] = (struct perfmon_reading){
			.num = pm->slots[i].pmd,
			.set = pm->slots[i].set,
		};
	return perfmon_ioctl(pm, PERFMON_IOC_READ_PMDS, readings, pm->nr_slots);
}

/* A sampled counter holds only the events since its latest sample. */
static void add_samples(const struct perfmon *pm, struct perfmon_count *counts)
{
	uint64_t lost = __atomic_load_n(&pm->ring->lost, __ATOMIC_RELAXED);
	uint64_t sums[pm->head.nr_events];

	perfmon_sum_periods(pm, sums);
	for (unsigned int i = 0; i < pm->head.nr_events; i++) {
		counts[i].value += sums[i];
		if (pm->head.nr_events == 1 && !pm->adapts)
			counts[i].value += lost * pm->events[i].public.period;
		else if (lost)
			counts[i].flags |= PERFMON_COUNT_PARTIAL;
	}
}

/* The values and the flags. Returns all the flags together. */
static int sum_slots(struct perfmon *pm, struct perfmon_count *counts)
{
	struct perfmon_reading readings[pm->nr_slots];
	unsigned int nr_events = pm->head.nr_events, turns[nr_events];
	int all_flags = 0;

	for (unsigned int i = 0; i < nr_events; i++) {
		counts[i] = (struct perfmon_count){ .flags = PERFMON_COUNT_NEVER_RAN };
		turns[i] = 0;
	}
	/* In this order, a sample that comes in between is not counted twice. */
	if (pm->ring && !is_spread(pm))
		add_samples(pm, counts);
	if (read_slots(pm, readings))
		return -1;

	for (unsigned int i = 0; i < pm->nr_slots; i++) {
		struct perfmon_count *count = &counts[pm->slots[i].event];
		int flags = count_flags(readings[i].flags);

		count->value += readings[i].value;
		/*
		 * Between a wrap and its reset, the sample has the period already. The sum
		 * of a context's parts is never reset.
		 */
		if (pm->ring && (is_spread(pm) || readings[i].value >= readings[i].last_reset))
			count->value -= readings[i].last_reset;
		count->flags |= flags & ~PERFMON_COUNT_NEVER_RAN;
		if (!(flags & PERFMON_COUNT_NEVER_RAN))
			count->flags &= ~PERFMON_COUNT_NEVER_RAN;
		turns[pm->slots[i].event]++;
	}
	for (unsigned int i = 0; i < nr_events; i++) {
		if (turns[i] < pm->nr_sets)
			counts[i].flags |= PERFMON_COUNT_SHARED;
		all_flags |= counts[i].flags;
	}
	return all_flags;
}

static int read_summed(struct perfmon *pm, uint64_t *values)
{
	struct perfmon_count counts[pm->head.nr_events];
	int flags = sum_slots(pm, counts);

	if (flags < 0)
		return -1;
	for (unsigned int i = 0; i < pm->head.nr_events; i++)
		values[i] = counts[i].value;
	return perfmon_remark(flags);
}

/* Cheaper than READ_PMDS. Returns false if a count is flagged, or was being rewritten. */
static bool read_snapshot(struct perfmon *pm, uint64_t *values)
{
	const volatile struct perfmon_snapshot *snapshot = &pm->head.self->snapshot;
	uint32_t seq;
	bool whole;

	if (ioctl(pm->fd, PERFMON_IOC_SNAPSHOT, NULL))
		return false;
	/* Another thread may be taking one. The barriers pair with the module's. */
	seq = __atomic_load_n(&snapshot->seq, __ATOMIC_ACQUIRE);
	whole = !snapshot->set && !(pm->head.pmds & ~snapshot->pmds);
	for (const struct slot *slot = pm->slots; slot < pm->slots + pm->nr_slots; slot++)
		values[slot->event] = snapshot->values[slot->pmd];
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return whole && seq % 2 == 0 && snapshot->seq == seq;
}

static int read_plain(struct perfmon *pm, uint64_t *values)
{
	struct perfmon_reading readings[MAX_PMDS];
	uint32_t flags = 0;

	if (read_slots(pm, readings))
		return -1;
	for (unsigned int i = 0; i < pm->nr_slots; i++) {
		values[pm->slots[i].event] = readings[i].value;
		flags |= readings[i].flags;
	}
	__atomic_store_n(&pm->flagged, !!flags, __ATOMIC_RELAXED);
	return flags ? perfmon_remark(count_flags(flags)) : 0;
}

int perfmon_read_ioctl(struct perfmon *pm, uint64_t *values, unsigned int room)
{
	if (check_room(pm, room))
		return -1;
	if (pm->nr_sets > 1 || pm->ring || pm->task_pmds)
		return read_summed(pm, values);
	if (pm->head.self && !__atomic_load_n(&pm->flagged, __ATOMIC_RELAXED) &&
	    read_snapshot(pm, values))
		return 0;
	return read_plain(pm, values);
}

/* An older module flags a stall, but cannot say how long it was. */
static int read_set_times(struct perfmon *pm, struct perfmon_stall_info *times)
{
	struct perfmon_set_info sets[pm->nr_sets];

	for (unsigned int set = 0; set < pm->nr_sets; set++)
		sets[set] = (struct perfmon_set_info){ .set = set };
	if (perfmon_ioctl(pm, PERFMON_IOC_SET_INFO, sets, pm->nr_sets))
		return -1;
	for (unsigned int i = 0; i < pm->nr_slots; i++)
		times[i].active_ns = sets[times[i].set].active_ns;
	return 0;
}

static int add_times(struct perfmon *pm, struct perfmon_count *counts)
{
	struct perfmon_stall_info times[pm->nr_slots];
	uint64_t set_ns[pm->nr_sets], total_ns = 0;

	for (unsigned int i = 0; i < pm->nr_slots; i++)
		times[i] = (struct perfmon_stall_info){
			.num = pm->slots[i].pmd,
			.set = pm->slots[i].set,
		};
	if (perfmon_ioctl(pm, PERFMON_IOC_STALL_INFO, times, pm->nr_slots) &&
	    (errno != ENOTTY || read_set_times(pm, times)))
		return -1;

	for (unsigned int i = 0; i < pm->nr_slots; i++) {
		struct perfmon_count *count = &counts[pm->slots[i].event];

		set_ns[times[i].set] = times[i].active_ns;
		count->active_ns += times[i].active_ns - times[i].stalled_ns;
		/* The stall may have begun after the values were read. */
		if (times[i].stalled_ns)
			count->flags |= PERFMON_COUNT_PARTIAL;
	}
	for (unsigned int set = 0; set < pm->nr_sets; set++)
		total_ns += set_ns[set];
	for (unsigned int i = 0; i < pm->head.nr_events; i++)
		counts[i].total_ns = total_ns;
	return 0;
}

int perfmon_read_counts(struct perfmon *pm, struct perfmon_count *counts, unsigned int room)
{
	struct perfmon_status status = {};
	int flags = 0;

	if (check_room(pm, room) || sum_slots(pm, counts) < 0 || add_times(pm, counts) ||
	    perfmon_ioctl(pm, PERFMON_IOC_STATUS, &status, 1))
		return -1;

	for (struct perfmon_count *count = counts; count < counts + pm->head.nr_events; count++) {
		/* On the direct engine, a gap means that another context had the whole PMU. */
		if (status.uncounted_ns && status.engine == PERFMON_ENGINE_DIRECT) {
			count->flags |= PERFMON_COUNT_PARTIAL;
			count->total_ns += status.uncounted_ns;
		}
		if (status.missed)
			count->flags |= PERFMON_COUNT_PARTIAL;
		count->scaled = count_scaled(count);
		flags |= count->flags;
	}
	return perfmon_remark(flags);
}

int perfmon_read_pmds_ioctl(struct perfmon *pm, unsigned int set, uint64_t pmds, uint64_t *values)
{
	struct perfmon_reading readings[PERFMON_MAX_REGS];
	unsigned int count = 0;
	uint32_t flags = 0;

	if (set > UINT16_MAX)
		return perfmon_fail(EINVAL, "the context has no set %u", set);
	for (; pmds; pmds &= pmds - 1)
		readings[count++] = (struct perfmon_reading){
			.num = __builtin_ctzll(pmds),
			.set = set,
		};
	if (perfmon_ioctl(pm, PERFMON_IOC_READ_PMDS, readings, count))
		return -1;
	for (unsigned int i = 0; i < count; i++) {
		values[i] = readings[i].value;
		flags |= readings[i].flags;
	}
	return flags ? perfmon_remark(count_flags(flags)) : 0;
}
