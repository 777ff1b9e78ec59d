// SPDX-License-Identifier: GPL-2.0
/* How the costs change with many contexts, many sets and a large buffer */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"

#define CROWD	1000

static int tids[CROWD];
static struct counters held[CROWD];
static pthread_barrier_t gathered;

static void *sleeper(void *tid)
{
	*(int *)tid = gettid();
	pthread_barrier_wait(&gathered);
	for (;;)
		pause();
	return NULL;
}

/* The threads are another process's, so that forking here stays cheap. */
static void gather_crowd(void)
{
	pthread_attr_t attr;
	pthread_t thread;
	int channel[2], i;

	must(pipe(channel));
	if (fork()) {
		close(channel[1]);
		require(read(channel[0], tids, sizeof(tids)) == sizeof(tids));
		return;
	}

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, MEGABYTE / 4);
	pthread_barrier_init(&gathered, NULL, CROWD + 1);
	for (i = 0; i < CROWD; i++)
		require(!pthread_create(&thread, &attr, sleeper, &tids[i]));
	pthread_barrier_wait(&gathered);
	require(write(channel[1], tids, sizeof(tids)) == sizeof(tids));
	close(STDOUT_FILENO);
	for (;;)
		pause();
}

static void load_crowd(const struct side *side, int nr)
{
	int i;

	for (i = 0; i < nr; i++) {
		side->open(&held[i], &(struct setup) { .tid = tids[i] });
		side->start(&held[i]);
	}
}

static void unload_crowd(void)
{
	int i;

	for (i = 0; i < CROWD; i++)
		close_counters(&held[i]);
	wait_for_hooks_to_go();
}

/* Bytes in the kernel's slab objects, which is all that a counting context takes */
static double slab_bytes(void)
{
	unsigned long objects, size;
	double bytes = 0;
	char line[256];
	FILE *file;
	int pass;

	/* The access check leaves procfs inodes in the cache. A pass only ages them. */
	for (pass = 0; pass < 4; pass++)
		must(write_file("/proc/sys/vm/drop_caches", "2"));
	sleep(10);	/* for RCU to free */
	file = fopen("/proc/slabinfo", "re");
	require(file);
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%*s %lu %*u %lu", &objects, &size) == 2)
			bytes += (double)objects * size;
	fclose(file);
	return bytes;
}

static void report_ours(const char *operation, const char *condition, double cost)
{
	char name[64];

	snprintf(name, sizeof(name), "%s/%s", operation, condition);
	report(name, cost, 0, 0);
}

static void report_all(const char *condition, struct setup setup, double bare_switch)
{
	const struct side *side = &perfmon_side;

	report_ours("read4", condition, cost_of_read(side, setup));
	report_ours("start-stop4", condition, cost_of_start_stop(side, setup));
	report_ours("switch", condition, cost_of_switch(side, setup) - bare_switch);
	report_ours("sample", condition, cost_of_sample(side, setup));
	report_ours("notify", condition, cost_of_notify(side, setup));
	if (setup.sets)
		report_ours("set-switch", condition, cost_of_set_switch(side, setup));
	else
		report_ours("setup4", condition, cost_of_setup(side, setup));
}

/* A round is two switches. */
static double extra_per_switch(double bare_switch)
{
	return (cost_of_bare_switch() - bare_switch) / 2;
}

/* Loads the whole crowd. Returns the kernel memory that each member takes. */
static double load_and_weigh(const struct side *side)
{
	double before = slab_bytes();

	load_crowd(side, CROWD);
	return (slab_bytes() - before) / CROWD;
}

void run_scale(void)
{
	struct rlimit files = { 8 * CROWD, 8 * CROWD };
	double bare, memory[2], extra[2], idle[2];

	must(setrlimit(RLIMIT_NOFILE, &files));
	gather_crowd();
	settle();
	wait_for_hooks_to_go();
	bare = cost_of_bare_switch();

	/* First, to include what perf_event keeps for a thread from its first event on */
	memory[0] = load_and_weigh(&perfmon_side);
	extra[0] = extra_per_switch(bare);
	report_all("1000-contexts", (struct setup) {}, bare);
	unload_crowd();
	idle[0] = extra_per_switch(bare);

	load_crowd(&perfmon_side, CROWD / 10);
	report_all("100-contexts", (struct setup) {}, bare);
	unload_crowd();

	memory[1] = load_and_weigh(&perf_side);
	extra[1] = extra_per_switch(bare);
	unload_crowd();
	idle[1] = extra_per_switch(bare);

	report_all("10-sets", (struct setup) { .sets = 10 }, bare);
	report_all("100-sets", (struct setup) { .sets = 100 }, bare);
	report_ours("sample", "1MB",
		    cost_of_sample(&perfmon_side, (struct setup) { .ring_size = MEGABYTE }));
	report_ours("sample", "10MB",
		    cost_of_sample(&perfmon_side, (struct setup) { .ring_size = 10 * MEGABYTE }));
	report("unmonitored-switch/0-contexts", idle[0], idle[1], 0);
	report("unmonitored-switch/1000-contexts", extra[0], extra[1], 0);
	report("context-bytes", memory[0], memory[1], 0);
}
