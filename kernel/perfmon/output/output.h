/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that a context sends to its user unasked: samples, messages, and the page
 * through which a thread reads its counters. One instance writes to it, under
 * that instance's gate.
 */
#ifndef PERFMON_OUTPUT_OUTPUT_H
#define PERFMON_OUTPUT_OUTPUT_H

#include "buffer.h"
#include "messages.h"

struct vm_area_struct;

struct perfmon_output {
	struct perfmon_buffer buffer;
	struct perfmon_self *self;	/* NULL until mapped; output only, like the buffer */
	u32 self_seq, snapshot_seq;
	u64 notifications;
	struct perfmon_messages messages;
};

void perfmon_output_init(struct perfmon_output *output);
int perfmon_output_create(struct perfmon_output *output, const struct perfmon_model *model,
			  const struct perfmon_create *args, unsigned int rings,
			  struct perfmon_error *err);
void perfmon_output_destroy(struct perfmon_output *output);
int perfmon_output_mmap(struct perfmon_output *output, struct vm_area_struct *vma,
			bool *new_self_page);

#endif
