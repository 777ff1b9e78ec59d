// SPDX-License-Identifier: MIT
/* The seven system calls of v3 */
#include <errno.h>
#include <string.h>

#include "syscalls.h"

#define CREATE_FLAGS	(OLD_CTX_BLOCK | OLD_CTX_SYSTEM_WIDE | OLD_CTX_FORMAT | OLD_CTX_NO_MSG | \
			 OLD_CTX_INSECURE)

static const char *const names[V3_NR_CALLS] = {
	[V3_CREATE] = "pfm_create",
	[V3_WRITE] = "pfm_write",
	[V3_READ] = "pfm_read",
	[V3_ATTACH] = "pfm_attach",
	[V3_SET_STATE] = "pfm_set_state",
	[V3_CREATE_SETS] = "pfm_create_sets",
	[V3_GETINFO_SETS] = "pfm_getinfo_sets",
};

static int create(struct call *call, const unsigned long args[])
{
	struct perfmon_create create = { .dialect = PERFMON_DIALECT_V28 };
	struct v3_session_info *info;
	uint32_t flags = args[0];

	if (flags & ~CREATE_FLAGS)
		return call_refuse(call, EINVAL, "one of the flags is not known");
	if (flags & OLD_CTX_FORMAT && sys_format(call, &create, args[2], args[3], args[4]))
		return call->failure;
	if (context_create(call, flags, &create))
		return call->failure;
	if (!args[1])
		return 0;
	info = call_memory(call, args[1], sizeof(*info), true);
	return info ? sys_available(call, &info->available) : call->failure;
}

/* args: the address, then the size in bytes */
static int fetch(struct call *call, struct vector *vector, const unsigned long args[],
		 size_t stride, bool writable)
{
	if (!args[1] || args[1] % stride)
		return call_refuse(call, EINVAL, "the size must be that of one or more elements");
	return vector_fetch(call, vector, args[0], args[1] / stride, stride, writable);
}

static void widen_reg(struct v28_pmd *wide, const void *element)
{
	*wide = (struct v28_pmd){ .reg = *(const struct old_reg *)element };
}

static void widen_pmd(struct v28_pmd *wide, const void *element)
{
	const struct v3_pmd *pmd = element;

	*wide = (struct v28_pmd){
		.reg = pmd->reg,
		.long_reset = pmd->long_reset,
		.short_reset = pmd->short_reset,
		.switch_count = pmd->switch_count,
		.event_id = pmd->event_id,
		.random_mask = pmd->random_mask,
	};
	memcpy(wide->smpl_pmds, pmd->smpl_pmds, sizeof(wide->smpl_pmds));
	memcpy(wide->reset_pmds, pmd->reset_pmds, sizeof(wide->reset_pmds));
}

static int write_regs(struct call *call, enum v3_reg_type type, const unsigned long args[])
{
	struct vector vector;

	switch (type) {
	case V3_PMC:
		return fetch(call, &vector, args, sizeof(struct old_reg), false) ?:
		       sys_write_pmcs(call, &vector);
	case V3_PMD:
		return fetch(call, &vector, args, sizeof(struct old_reg), false) ?:
		       sys_write_pmds(call, &vector, widen_reg);
	case V3_PMD_ATTR:
		return fetch(call, &vector, args, sizeof(struct v3_pmd), false) ?:
		       sys_write_pmds(call, &vector, widen_pmd);
	default:
		return call_refuse(call, EINVAL, "there is no such type of register");
	}
}

static void deliver_reg(void *element, const struct perfmon_reading *reading)
{
	((struct old_reg *)element)->value = reading->value;
}

static void deliver_pmd(void *element, const struct perfmon_reading *reading)
{
	struct v3_pmd *pmd = element;

	pmd->reg.value = reading->value;
	pmd->last_reset = reading->last_reset;
	pmd->switch_count = reading->switch_left;
}

static int read_regs(struct call *call, enum v3_reg_type type, const unsigned long args[])
{
	struct vector vector;

	switch (type) {
	case V3_PMD:
		return fetch(call, &vector, args, sizeof(struct old_reg), true) ?:
		       sys_read_pmds(call, &vector, deliver_reg);
	case V3_PMD_ATTR:
		return fetch(call, &vector, args, sizeof(struct v3_pmd), true) ?:
		       sys_read_pmds(call, &vector, deliver_pmd);
	default:
		return call_refuse(call, EINVAL, "only PMDs can be read");
	}
}

static int set_state(struct call *call, enum v3_state state)
{
	switch (state) {
	case V3_START:
		return context_start(call, NULL);
	case V3_STOP:
		return context_command(call, PERFMON_IOC_STOP);
	case V3_RESTART:
		return context_command(call, PERFMON_IOC_RESTART);
	default:
		return call_refuse(call, EINVAL, "the state must be start, stop or restart");
	}
}

long v3_serve(struct call *call, int number, const unsigned long args[])
{
	struct vector vector;

	if (number >= V3_NR_CALLS) {
		call->name = "a call of v2.8";
		return call_refuse(call, ENOSYS, "the program was started with --abi 3");
	}
	call->name = names[number];
	if (number == V3_CREATE)
		return sys_create(call, create, args);
	if ((int)args[1])
		return call_refuse(call, EINVAL, "the flags must be 0");
	if (call_use(call, args[0]))
		return call->failure;

	switch (number) {
	case V3_WRITE:
		return write_regs(call, args[2], args + 3);
	case V3_READ:
		return read_regs(call, args[2], args + 3);
	case V3_ATTACH:
		if ((int)args[2] == V3_NO_TARGET)
			return context_command(call, PERFMON_IOC_UNLOAD);
		return sys_load(call, args[2], 0);
	case V3_SET_STATE:
		return set_state(call, args[2]);
	case V3_CREATE_SETS:
		return fetch(call, &vector, args + 2, sizeof(struct old_set_desc), false) ?:
		       sys_change_sets(call, PERFMON_IOC_CREATE_SETS, &vector);
	default:
		return fetch(call, &vector, args + 2, sizeof(struct v3_set_info), true) ?:
		       sys_set_info(call, &vector, false);
	}
}
