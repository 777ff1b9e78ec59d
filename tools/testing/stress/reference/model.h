/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rules of Documentation/ioctl.md, applied one event at a time. It shares no
 * code with the module, and has no clock, no CPUs and nothing deferred.
 */
#ifndef REFERENCE_MODEL_H
#define REFERENCE_MODEL_H

#include <linux/perfmon.h>
#include <stdbool.h>

#define MODEL_SETS	3
#define MODEL_COUNTERS	3	/* numbered from 0 here, in masks too */

struct model_counter {
	struct perfmon_pmd written;
	__u64 value;
	__u64 last_reset;
	__u64 switch_left;
	int event;		/* that it counts, or -1 */
	bool in_use;
};

struct model_set {
	bool exists;
	bool switches;
	__u64 runs;
	struct model_counter counters[MODEL_COUNTERS];
};

struct model {
	enum perfmon_dialect dialect;
	enum perfmon_format format;
	__u64 capacity;		/* samples */

	bool loaded, started, masked, switch_wanted, reader_called;
	bool notified;		/* of the overflow that masked it */
	unsigned int active;
	unsigned int to_reload;	/* at the restart */
	struct model_set sets[MODEL_SETS];

	__u64 overflows, samples, lost, notifications;
	__u64 stored;		/* samples now in the buffer */
	__u64 unread, merged;	/* messages */
};

/* Those that can be refused return the reason, or 0. */
int model_create_set(struct model *model, unsigned int set, bool switches);
int model_delete_set(struct model *model, unsigned int set);
int model_program(struct model *model, unsigned int set, unsigned int counter, int event);
int model_write_pmd(struct model *model, const struct perfmon_pmd *pmd);
int model_load(struct model *model, unsigned int set, bool start);
int model_unload(struct model *model);
int model_start(struct model *model, int set);	/* -1: the active one */
int model_stop(struct model *model);
int model_restart(struct model *model);
int model_consume(struct model *model, __u64 samples);
/* Returns how many messages the one read stands for, itself included. */
__u64 model_read(struct model *model);
void model_event(struct model *model, int event);

#endif
