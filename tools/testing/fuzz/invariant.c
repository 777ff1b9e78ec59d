// SPDX-License-Identifier: GPL-2.0
/* What must be true of the module's answers, whatever the other actors do */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"

#define IS_ZERO(member)	is_zero(&(member), sizeof(member))

void violated(const char *file, int line, const char *what)
{
	dprintf(STDOUT_FILENO, "# %s:%d: untrue in round %llu: %s\n", file, line, shared->round,
		what);
	tally(violations);
}

bool is_zero(const void *bytes, size_t size)
{
	return !size || (!*(const char *)bytes && !memcmp(bytes, bytes + 1, size - 1));
}

static bool is_padded(const char name[PERFMON_NAME_SIZE])
{
	size_t length = strnlen(name, PERFMON_NAME_SIZE - 1);

	return length && is_zero(name + length, PERFMON_NAME_SIZE - length);
}

static bool may_see_kernel(void)
{
	return shared->role == ROLE_ROOT || shared->role == ROLE_MIXED;
}

/* The kernel is in the upper half on every architecture that has a guest. */
void check_address(__u64 address)
{
	invariant(may_see_kernel() || !(address >> 63));
}

void check_refusal(int ret, const struct perfmon_call *call)
{
	const struct perfmon_error *error = &call->error;

	invariant(error->reason && error->reason < PERFMON_NR_REASONS);
	invariant(ret == pm_errno(error->reason));
	invariant(error->field < PERFMON_NR_FIELDS);
	invariant(error->index == PERFMON_NO_INDEX || error->index < call->count);
	tally(reasons[error->reason % PERFMON_NR_REASONS]);
}

static void note_sights(const struct perfmon_status *status)
{
	const bool seen[NR_SIGHTS] = {
		[SEEN_MASKED] = status->state == PERFMON_STATE_MASKED,
		[SEEN_DISPLACED] = status->why & PERFMON_WHY_DISPLACED,
		[SEEN_LOSS] = status->lost,
		[SEEN_THROTTLE] = status->throttles,
		[SEEN_END_BY_EXIT] = status->end == PERFMON_END_EXIT,
		[SEEN_END_BY_EXEC] = status->end == PERFMON_END_EXEC,
		[SEEN_END_BY_OFFLINE] = status->end == PERFMON_END_CPU_OFFLINE,
		[SEEN_GROWN_TREE] = status->threads > 1,
		[SEEN_ESCAPE] = status->escaped,
		[SEEN_CGROUP] = status->flags & PERFMON_CTX_CGROUP && status->active_ns,
	};

	for (int i = 0; i < NR_SIGHTS; i++)
		if (seen[i])
			tally(sights[i]);
}

static void check_status(const struct perfmon_status *status)
{
	__u64 rings = status->flags & SPREAD ? sysconf(_SC_NPROCESSORS_CONF) : 1;
	bool loaded = status->state != PERFMON_STATE_UNLOADED;

	invariant(is_padded(status->model) && model_number(status->model) >= 0);
	invariant(IS_ZERO(status->reserved));
	invariant(status->state <= PERFMON_STATE_MASKED);
	invariant(loaded == !(status->why & PERFMON_WHY_UNLOADED));
	invariant((status->state == PERFMON_STATE_MASKED) == !!(status->why & PERFMON_WHY_MASKED));
	invariant(loaded ? status->end == PERFMON_END_NONE : status->target == -1);
	invariant(status->nr_sets >= 1 && status->nr_sets <= 1024);
	invariant(status->skipped <= status->overflows);
	invariant(status->samples + status->lost == (status->format ? status->overflows : 0));
	invariant(status->map_size - rings * status->buffer_size < rings * getpagesize());
	invariant(status->escaped <= status->threads && status->untallied <= status->threads);
	invariant(!status->threads || status->flags & PERFMON_CTX_TREE);
	invariant(!status->format == !status->capacity);
	/* No round lasts an hour, so more is a sum that went below zero. */
	invariant(status->active_ns < 3600e9 && status->uncounted_ns < 3600e9);
	if (shared->role == ROLE_MEMBER)
		invariant(!loaded || !(status->flags & (PERFMON_CTX_SYSTEM_WIDE | PERFMON_CTX_CGROUP)));
	note_sights(status);
}

/* All members are in the round's pid namespace. */
static void check_tally(const struct perfmon_tally *tally)
{
	size_t used = __builtin_popcountll(tally->pmds);

	if (!tally->flags)
		return invariant(IS_ZERO(*tally));
	invariant(tally->pid && tally->tid && tally->thread && tally->process && !tally->reserved0);
	invariant(tally->active_ns < 3600e9 && used <= PERFMON_TALLY_PMDS);
	invariant(is_zero(tally->counts + used, sizeof(tally->counts) - used * sizeof(*tally->counts)));
}

static void check_element(unsigned int command, const void *element)
{
	const struct perfmon_features *features = element;
	const struct perfmon_reading *reading = element;
	const struct perfmon_reg_info *reg = element;
	const struct perfmon_stall_info *stall = element;
	const struct perfmon_set_info *set = element;
	const struct perfmon_create *create = element;
	const struct perfmon_file *file = element;

	switch (command) {
	case PERFMON_IOC_FEATURES:
		invariant(is_padded(features->model) && IS_ZERO(features->reserved));
		break;
	case PERFMON_IOC_CREATE:
		invariant(is_padded(create->model) && is_zero(create->reserved + 1, sizeof(create->reserved) - 8));
		invariant(!create->stack_size || create->flags & PERFMON_CTX_CALLERS);
		break;
	case PERFMON_IOC_READ_PMDS:
		invariant(reading->flags < 2 * PERFMON_READ_NEVER_RAN);
		invariant(reading->num < PERFMON_MAX_REGS && !(reading->switch_left >> 32));
		break;
	case PERFMON_IOC_SET_INFO:
		invariant(!set->reserved0 && IS_ZERO(set->reserved));
		invariant(set->flags & PERFMON_SET_SWITCH_TIME || !set->timeout_left_ns);
		if (set->set && set->runs > 2)
			tally(sights[SEEN_SET_SWITCH]);
		break;
	case PERFMON_IOC_STALL_INFO:
		invariant(!stall->reserved0 && !stall->reserved);
		invariant(stall->stalled_ns <= stall->active_ns);
		break;
	case PERFMON_IOC_STATUS:
		check_status(element);
		break;
	case PERFMON_IOC_TALLIES:
		check_tally(element);
		break;
	case PERFMON_IOC_FILE:
		invariant(!file->reserved0 && file->inode && memchr(file->path, 0, sizeof(file->path)));
		break;
	case PERFMON_IOC_REG_INFO:
		invariant(is_padded(reg->name) && IS_ZERO(reg->reserved));
		break;
	}
}

void check_result(unsigned int command, const void *args, __u32 count)
{
	invariant(count <= MAX_VECTOR);
	for (__u32 i = 0; i < count; i++)
		check_element(command, args + i * commands[_IOC_NR(command)].size);
}

void check_message(const void *message, size_t size, __u16 dialect)
{
	const struct perfmon_v20_msg *v20 = message;
	const struct perfmon_v28_msg *v28 = message;
	const struct perfmon_msg *native = message;

	tally(sights[SEEN_MESSAGE]);
	invariant(native->type >= PERFMON_MSG_OVERFLOW && native->type <= PERFMON_MSG_WATERMARK);
	if (dialect == PERFMON_DIALECT_V20) {
		invariant(size == sizeof(*v20) && IS_ZERO(v20->reserved));
		invariant(is_zero(v20->pmds + 1, sizeof(v20->pmds) - sizeof(__u64)));
	} else if (dialect == PERFMON_DIALECT_V28) {
		invariant(size == sizeof(*v28));
		invariant(is_zero(v28->pmds + 1, sizeof(v28->pmds) - sizeof(__u64)));
		check_address(v28->ip);
	} else {
		invariant(size == sizeof(*native));
		invariant(!native->reserved0 && IS_ZERO(native->reserved));
		invariant((native->type == PERFMON_MSG_OVERFLOW) == !!native->pmds);
		check_address(native->ip);
	}
}

/* Returns its size. */
static size_t check_callers(const struct perfmon_sample_callers *callers, bool in_kernel)
{
	invariant(callers->nr_kernel <= (in_kernel ? PERFMON_MAX_CALLERS : 0));
	invariant(callers->nr_user <= PERFMON_MAX_CALLERS && !(callers->nr_user && callers->nr_regs));
	invariant(!(callers->user_ip >> 63) && !(callers->stack_start >> 63));
	invariant(callers->user_ip || !(callers->nr_user || callers->nr_regs || callers->stack_size));
	return sizeof(*callers) + 8 * (callers->nr_kernel + callers->nr_user + callers->nr_regs) +
	       callers->stack_size;
}

static void check_sample(const struct perfmon_ring_sample *sample, const struct perfmon_status *status)
{
	const struct model *model = &shared->models[model_number(status->model)];
	__u64 more_pmds = status->flags & PERFMON_CTX_TASK_PMDS ? TASK_PMDS : 0;
	bool keyed = status->flags & PERFMON_CTX_MAPPINGS, chained = status->flags & PERFMON_CTX_CALLERS;
	size_t size = sizeof(*sample) + 8 * (__builtin_popcountll(sample->pmds) + keyed);
	int address = model_address_pmd(model);

	tally(sights[SEEN_SAMPLE]);
	if (chained)
		size += check_callers((const void *)sample + size, sample->record.flags & PERFMON_SAMPLE_KERNEL);
	invariant(sample->record.size == size);
	invariant((sample->record.flags ^ keyed * PERFMON_SAMPLE_KEYS ^ chained * PERFMON_SAMPLE_CALLERS) <=
		  PERFMON_SAMPLE_INEXACT);
	invariant(sample->pmd < PERFMON_MAX_REGS && (model->features.counters | more_pmds) & REG(sample->pmd));
	invariant(!(sample->pmds & ~(model->features.pmds | more_pmds)));
	invariant(sample->tid || !(status->flags & PERFMON_CTX_TREE));
	invariant(!(sample->ip >> 63) || sample->record.flags & PERFMON_SAMPLE_KERNEL);
	if (sample->record.flags & PERFMON_SAMPLE_KERNEL)
		tally(sights[SEEN_KERNEL_SAMPLE]);
	check_address(sample->ip);
	if (address >= 0 && sample->pmds & REG(address))
		check_address(sample->values[__builtin_popcountll(sample->pmds & (REG(address) - 1))]);
}

static void check_code(const struct perfmon_ring_code *code, const struct perfmon_status *status)
{
	invariant(status->flags & PERFMON_CTX_CALLERS);
	invariant(code->record.size == sizeof(*code) + code->count * sizeof(*code->mappings));
	invariant(code->key < PERFMON_KEY_AHEAD && code->answers >= PERFMON_KEY_AHEAD);
	for (__u32 i = 1; i < code->count; i++)
		invariant(code->mappings[i - 1].end <= code->mappings[i].start);
}

static void check_record(const struct perfmon_record *record, const struct perfmon_status *status)
{
	const struct perfmon_ring_mapping *mapping = (const void *)record;
	const struct perfmon_ring_task *task = (const void *)record;

	if (record->type == PERFMON_RECORD_SAMPLE)
		return check_sample((const void *)record, status);

	tally(sights[SEEN_RECORD]);
	if (record->type == PERFMON_RECORD_CODE)
		return check_code((const void *)record, status);
	invariant(status->flags & (record->type <= PERFMON_RECORD_NAME ? PERFMON_CTX_MAPPINGS :
									 PERFMON_CTX_TASKS));
	if (record->type == PERFMON_RECORD_MAPPING) {
		invariant(record->size == sizeof(*mapping) && !mapping->reserved);
		invariant(mapping->start <= mapping->end && !(mapping->end >> 63));
		invariant(mapping->key < PERFMON_KEY_AHEAD && mapping->answers < PERFMON_NR_KEYS);
	} else {
		invariant(record->type <= PERFMON_RECORD_EXIT && record->size == sizeof(*task));
		invariant(IS_ZERO(task->reserved) && (task->tid || !(status->flags & PERFMON_CTX_TREE)));
	}
}

/* The tail may be anywhere, but each lap starts with a record. */
static void check_ring(const struct perfmon_ring_header *ring, size_t size,
		       const struct perfmon_status *status)
{
	__u64 end = PERFMON_HEADER_SIZE + ring->head % ring->data_size;
	__u64 at = PERFMON_HEADER_SIZE;

	invariant(ring->version == 1 && ring->data_offset == at && IS_ZERO(ring->reserved));
	invariant(ring->tail <= ring->head && ring->head - ring->tail <= ring->data_size);
	if (status->flags & SPREAD)
		invariant(ring->samples <= status->samples && ring->lost <= status->lost);
	else
		invariant(ring->samples == status->samples && ring->lost == status->lost);

	while (at < end && at + sizeof(struct perfmon_record) <= size) {
		const struct perfmon_record *record = (const void *)ring + at;

		at += record->size;
		if (record->type == PERFMON_RECORD_PAD || !record->size || at > end)
			return invariant(!"records lie between the start of a lap and the head");
		if (at <= size)
			check_record(record, status);
	}
}

/* Entries do not say how long they are, so only the first can be found. */
static void check_linear(const void *copy, const struct perfmon_status *status)
{
	const struct perfmon_linear_entry *entry = copy + PERFMON_HEADER_SIZE;
	const struct perfmon_v20_header *v20 = copy;
	const struct perfmon_v28_header *v28 = copy;

	invariant(v20->offset >= PERFMON_HEADER_SIZE && v20->offset <= status->buffer_size);
	invariant(v20->count <= status->samples);
	if (status->format == PERFMON_FORMAT_V20)
		invariant(!v20->reserved0 && IS_ZERO(v20->reserved) && IS_ZERO(entry->v20.reserved));
	else
		invariant(IS_ZERO(v28->reserved) && !entry->v28.reserved);
	check_address(entry->ip);
}

/* @copy is the start of a buffer, taken while nothing was added to it. */
void check_buffer(const void *copy, size_t size, const struct perfmon_status *status)
{
	const struct perfmon_ring_header *ring = copy;

	if (status->flags & SPREAD && ring->stride < size)
		size = ring->stride;
	if (status->format == PERFMON_FORMAT_RING)
		check_ring(copy, size, status);
	else
		check_linear(copy, status);

	if (status->format == PERFMON_FORMAT_RING ? !ring->head : !status->samples)
		invariant(is_zero(copy + PERFMON_HEADER_SIZE, size - PERFMON_HEADER_SIZE));
	if (status->buffer_size < size)
		invariant(is_zero(copy + status->buffer_size, size - status->buffer_size));
}
