/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The benchmark runs under QEMU's -icount with one CPU, where a nanosecond is
 * an instruction. Each operation is written once and run on both sides.
 */
#ifndef BENCH_H
#define BENCH_H

#include <linux/perf_event.h>

#include "device.h"
#include "oracle.h"

#define NR_EVENTS	4
#define MEGABYTE	(1024 * 1024)

#ifdef __powerpc64__
#define IS_POWER	1
#else
#define IS_POWER	0
#endif

/* Four hardware events at user level: their raw codes, and their names for the library */
extern __u64 events[NR_EVENTS];
extern char event_names[];

/* The one that perfmon's side uses */
extern enum perfmon_engine_id engine;

/* What now() counts. Only x86's emulated PMU can tell the accesses to its registers. */
extern enum meter { INSTRUCTIONS, PMU_WRITES, PMU_READS } meter;

enum mode {
	COUNT,		/* all the events */
	SAMPLE,		/* the first, into a ring */
	NOTIFY,		/* the first, with a SIGIO for each overflow */
};

struct setup {
	enum mode mode;
	int tid;		/* 0: the caller */
	__u64 period;
	size_t ring_size;
	unsigned int sets;	/* for perfmon; 0 is 1 */
	__u64 switch_count;	/* likewise */
};

struct counters {
	int fd[NR_EVENTS];
	unsigned int nr_fds;
	void *mapping;
	size_t map_size;
};

/* One way to count. open() leaves the counters stopped. */
struct side {
	void (*open)(struct counters *counters, const struct setup *setup);
	void (*start)(struct counters *counters);
	void (*stop)(struct counters *counters);
	void (*read)(struct counters *counters, __u64 values[NR_EVENTS]);
	void (*restart)(struct counters *counters);
	/* Empties the ring, and returns how many samples it held. */
	unsigned int (*drain)(struct counters *counters);
};

/* vector_side is perfmon_side, reading by READ_PMDS and not by SNAPSHOT. */
extern const struct side perfmon_side, vector_side, perf_side;

/* measure.c */
typedef double batch_fn(void *arg);

double median_of(batch_fn *batch, void *arg);
void close_counters(struct counters *counters);
void require_counting(const struct side *side, struct counters *counters);
void wait_for_hooks_to_go(void);
void report(const char *operation, double perfmon, double perf_event, double floor);

__u64 now(void);

/* operations.c: what the meter shows for each. @setup gives the sets and the ring's size. */
typedef double operation_fn(const struct side *side, struct setup setup);

operation_fn cost_of_read, cost_of_start_stop, cost_of_sample, cost_of_notify, cost_of_switch,
	     cost_of_setup, cost_of_set_switch;
double cost_of_empty_ioctl(void);
double cost_of_bare_switch(void);

/* self_read.c */
double cost_of_self_read(void);
double cost_of_perf_self_read(void);

void run_scale(void);

#endif
