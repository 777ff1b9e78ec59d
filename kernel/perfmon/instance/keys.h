/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keys tie each sample to a record of its mapping and of its thread's name, in the
 * same ring. The instance remembers what it has reported, so that is done once.
 */
#ifndef PERFMON_INSTANCE_KEYS_H
#define PERFMON_INSTANCE_KEYS_H

#include "instance.h"
#include "output/files.h"

/* inst->keys is freed with kfree() once no work pins the instance. */
int perfmon_keys_create(struct perfmon_instance *inst, struct perfmon_files *files);

/* Under the gate: fill in the sample's keys, and which callers it gets. @address is the data's, or 0. */
void perfmon_keys_find(struct perfmon_instance *inst, struct task_struct *task, u64 address);

/* With no lock held: write, or for ever give up, the records that keys are waiting for. */
void perfmon_keys_answer(struct perfmon_instance *inst);
void perfmon_keys_withdraw(struct perfmon_instance *inst);

#endif
