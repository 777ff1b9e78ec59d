// SPDX-License-Identifier: MIT
/* The reader's side of the ring */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "internal.h"

/* Pairs with the module's release, after it has written a record. */
static uint64_t load_head(const struct perfmon_ring_header *ring)
{
	return __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
}

/* The next sample before @head, or NULL. Moves @position past it. */
static const struct perfmon_ring_sample *next_sample(const struct perfmon *pm, uint64_t *position,
						     uint64_t head)
{
	const char *data = (const char *)pm->ring + pm->ring->data_offset;

	while (*position < head) {
		const struct perfmon_ring_sample *sample;
		const struct perfmon_record *record;

		record = (const void *)(data + *position % pm->ring->data_size);
		*position += record->size;
		if (record->type != PERFMON_RECORD_SAMPLE)
			continue;
		sample = (const void *)record;
		if (sample->event_id < pm->head.nr_events)
			return sample;
	}
	return NULL;
}

/* For each event, the periods of all its samples, drained or not */
void perfmon_sum_periods(const struct perfmon *pm, uint64_t *sums)
{
	uint64_t position = pm->ring->tail, head = load_head(pm->ring);
	const struct perfmon_ring_sample *sample;

	for (unsigned int i = 0; i < pm->head.nr_events; i++)
		sums[i] = pm->events[i].drained;
	while ((sample = next_sample(pm, &position, head)))
		sums[sample->event_id] += sample->period;
}

long perfmon_drain(struct perfmon *pm, perfmon_sample_fn callback, void *data)
{
	const struct perfmon_ring_sample *record;
	struct perfmon_consume consume = {};
	uint64_t position, head;
	long count = 0;

	if (!pm->ring)
		return perfmon_fail(EINVAL, "the context does not sample; open it with a period");
	position = pm->ring->tail;
	head = load_head(pm->ring);
	if (position == head)
		return 0;

	while ((record = next_sample(pm, &position, head))) {
		struct perfmon_sample sample = {
			.ip = record->ip,
			.address = record->pmds ? record->values[0] : 0,
			.time = record->time,
			.period = record->period,
			.lost = record->lost,
			.event = record->event_id,
			.flags = record->record.flags,
			.pid = record->pid,
			.tid = record->tid,
			.cpu = record->cpu,
		};

		pm->events[sample.event].drained += sample.period;
		callback(&sample, data);
		count++;
	}
	consume.tail = position;
	return perfmon_ioctl(pm, PERFMON_IOC_CONSUME, &consume, 1) ? -1 : count;
}

int perfmon_wait(struct perfmon *pm, int timeout_ms)
{
	struct pollfd waiter = { .fd = pm->fd, .events = POLLIN };
	struct perfmon_msg message;

	if (!pm->model)
		return perfmon_fail(EINVAL, "at the register level, read() the messages yourself");
	if (!pm->ended && timeout_ms && poll(&waiter, 1, timeout_ms) < 0 && errno != EINTR)
		return perfmon_fail_errno("cannot wait for samples");
	while (read(pm->fd, &message, sizeof(message)) == sizeof(message))
		if (message.type == PERFMON_MSG_END)
			pm->ended = true;
	return !pm->ended;
}
