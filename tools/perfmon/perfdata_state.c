// SPDX-License-Identifier: GPL-2.0
/*
 * Each sample comes with its mapping and its thread's name, but perf wants records
 * that say when those change. It sorts the file by time, while we write one CPU's
 * samples after another's. So each fact is kept with the time for which it holds.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "perfdata.h"

/* perf believes it from @since until it is told something else at @until. */
struct span {
	uint64_t since, until;
};

struct told_mapping {
	struct mapped mapping;
	struct span span;
};

/* A thread; its process too, if it is the first */
struct task {
	uint32_t tid;
	uint64_t changed;		/* the latest time at which anything was said of it */
	char name[PERFMON_COMM_SIZE];
	struct span name_span;
	void *mappings;			/* of struct told_mapping, none overlapping */
};

static void *tasks;

static int compare_tasks(const void *a, const void *b)
{
	return compare(((const struct task *)a)->tid, ((const struct task *)b)->tid);
}

/* Two that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
	const struct mapped *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct task *task_of(uint32_t tid)
{
	struct task key = { .tid = tid }, **found = must(tsearch(&key, &tasks, compare_tasks));

	if (*found == &key)
		*found = memcpy(must(malloc(sizeof(key))), &key, sizeof(key));
	return *found;
}

static bool holds_at(const struct span *span, uint64_t time)
{
	return span->since <= time && time < span->until;
}

/* What is said out of order may be overruled by something later, which is in the file already. */
static struct span say_at(struct task *task, uint64_t time)
{
	struct span span = { time, time < task->changed ? task->changed : NEVER };

	task->changed = MAX(task->changed, time);
	return span;
}

static bool is_same(const struct mapped *a, const struct mapped *b)
{
	return a->start == b->start && a->end == b->end && a->offset == b->offset && a->prot == b->prot &&
	       a->object == b->object;
}

bool perf_lacks_mapping(const struct perfmon_sample *sample, const struct mapped *mapping)
{
	struct task *process = task_of(sample->pid);
	struct told_mapping **found = tfind(mapping, &process->mappings, compare_ranges), *told;

	if (found && is_same(&(*found)->mapping, mapping) && holds_at(&(*found)->span, sample->time))
		return false;
	while ((found = tfind(mapping, &process->mappings, compare_ranges))) {
		told = *found;
		tdelete(told, &process->mappings, compare_ranges);
		free(told);
	}
	told = must(malloc(sizeof(*told)));
	*told = (struct told_mapping){ *mapping, say_at(process, sample->time) };
	must(tsearch(told, &process->mappings, compare_ranges));
	return true;
}

bool perf_lacks_name(const struct perfmon_sample *sample)
{
	struct task *thread = task_of(sample->tid);

	if (!strcmp(thread->name, sample->name) && holds_at(&thread->name_span, sample->time))
		return false;
	strcpy(thread->name, sample->name);
	thread->name_span = say_at(thread, sample->time);
	return true;
}

/* The id has gone to a new thread, or the thread to a new program. */
void perf_starts_afresh(uint32_t tid, uint64_t time)
{
	struct task *task = task_of(tid);

	tdestroy(task->mappings, free);
	*task = (struct task){ .tid = tid, .changed = MAX(task->changed, time) };
}

/* It has exited. A sample of it that comes late is described again. */
void perf_may_forget(uint32_t tid)
{
	struct task *task = task_of(tid);

	tdelete(task, &tasks, compare_tasks);
	tdestroy(task->mappings, free);
	free(task);
}
