// SPDX-License-Identifier: MIT
/* The twelve system calls of v2.8 */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "syscalls.h"

static const char *const names[V28_NR_CALLS] = {
	[V28_CREATE_CONTEXT] = "pfm_create_context",
	[V28_WRITE_PMCS] = "pfm_write_pmcs",
	[V28_WRITE_PMDS] = "pfm_write_pmds",
	[V28_READ_PMDS] = "pfm_read_pmds",
	[V28_LOAD_CONTEXT] = "pfm_load_context",
	[V28_START] = "pfm_start",
	[V28_STOP] = "pfm_stop",
	[V28_RESTART] = "pfm_restart",
	[V28_CREATE_EVTSETS] = "pfm_create_evtsets",
	[V28_GETINFO_EVTSETS] = "pfm_getinfo_evtsets",
	[V28_DELETE_EVTSETS] = "pfm_delete_evtsets",
	[V28_UNLOAD_CONTEXT] = "pfm_unload_context",
};

/*
 * A program that has not called pfm_initialize() sends v2.2's form of create,
 * which names the format inside the structure and returns the descriptor there.
 * With no format and no flags the two forms are the same bytes, so that call is
 * answered in both ways; the descriptor lands in a reserved field of v2.8's.
 */
static bool may_be_v22(const struct v22_context *context, const unsigned long args[])
{
	static const struct v22_context zero;

	if (memcmp(context->reserved, zero.reserved, sizeof(zero.reserved)))
		return false;
	if (!memcmp(context->format, V28_DEFAULT_FORMAT, sizeof(V28_DEFAULT_FORMAT)))
		return true;
	return !args[1] && !memcmp(context->format, zero.format, sizeof(zero.format));
}

static int create(struct call *call, const unsigned long args[])
{
	const struct v28_context *context = call_memory(call, args[0], sizeof(*context), false);
	const struct v22_context *older = (const void *)context;
	struct perfmon_create create = { .dialect = PERFMON_DIALECT_V28 };

	if (!context)
		return call->failure;
	if (!may_be_v22(older, args))
		return sys_format(call, &create, args[1], args[2], args[3]) ?:
		       context_create(call, context->flags, &create);
	if (older->format[0] && sys_default_format(call, &create, args[1], args[2]))
		return call->failure;
	return context_create(call, older->flags, &create);
}

static int create_context(struct call *call, const unsigned long args[])
{
	int fd = sys_create(call, create, args);
	struct v22_context *older;

	if (fd < 0)
		return fd;
	older = caller_memory(call, args[0], sizeof(*older), true);
	if (older && may_be_v22(older, args))
		older->fd = fd;
	return fd;
}

static int fetch(struct call *call, struct vector *vector, const unsigned long args[],
		 size_t stride, bool writable)
{
	int count = args[2];

	if (count < 0 || (size_t)count >= INT_MAX / stride)
		return call_refuse(call, EINVAL, "the count is negative, or absurd");
	return vector_fetch(call, vector, args[1], count, stride, writable);
}

static void widen_pmd(struct v28_pmd *wide, const void *element)
{
	*wide = *(const struct v28_pmd *)element;
}

/* Programs write the same vector again later, so nothing else may change. */
static void deliver_pmd(void *element, const struct perfmon_reading *reading)
{
	struct v28_pmd *pmd = element;

	pmd->reg.value = reading->value;
	pmd->last_reset = reading->last_reset;
	pmd->switch_count = reading->switch_left;
}

static int load_context(struct call *call, unsigned long address)
{
	const struct old_load *load = call_memory(call, address, sizeof(*load), false);

	return load ? sys_load(call, load->target, load->set) : call->failure;
}

static int start(struct call *call, unsigned long address)
{
	const struct v28_start *old;

	if (!address)
		return context_start(call, NULL);
	old = call_memory(call, address, sizeof(*old), false);
	return old ? context_start(call, &(struct perfmon_start){ .set = old->set }) : call->failure;
}

static int getinfo_evtsets(struct call *call, const struct vector *vector)
{
	struct old_available available;
	int err = sys_set_info(call, vector, true) ?: sys_available(call, &available);

	for (size_t i = 0; i < vector->count && !err; i++)
		((struct v28_set_info *)vector_at(vector, i))->available = available;
	return err;
}

long v28_serve(struct call *call, int number, const unsigned long args[])
{
	struct vector vector;

	call->name = names[number];
	if (number == V28_CREATE_CONTEXT)
		return create_context(call, args);
	if (call_use(call, args[0]))
		return call->failure;

	switch (number) {
	case V28_WRITE_PMCS:
		return fetch(call, &vector, args, sizeof(struct v28_pmc), false) ?:
		       sys_write_pmcs(call, &vector);
	case V28_WRITE_PMDS:
		return fetch(call, &vector, args, sizeof(struct v28_pmd), false) ?:
		       sys_write_pmds(call, &vector, widen_pmd);
	case V28_READ_PMDS:
		return fetch(call, &vector, args, sizeof(struct v28_pmd), true) ?:
		       sys_read_pmds(call, &vector, deliver_pmd);
	case V28_LOAD_CONTEXT:
		return load_context(call, args[1]);
	case V28_START:
		return start(call, args[1]);
	case V28_STOP:
		return context_command(call, PERFMON_IOC_STOP);
	case V28_RESTART:
		return context_command(call, PERFMON_IOC_RESTART);
	case V28_CREATE_EVTSETS:
		return fetch(call, &vector, args, sizeof(struct old_set_desc), false) ?:
		       sys_change_sets(call, PERFMON_IOC_CREATE_SETS, &vector);
	case V28_DELETE_EVTSETS:
		return fetch(call, &vector, args, sizeof(struct old_set_desc), false) ?:
		       sys_change_sets(call, PERFMON_IOC_DELETE_SETS, &vector);
	case V28_GETINFO_EVTSETS:
		return fetch(call, &vector, args, sizeof(struct v28_set_info), true) ?:
		       getinfo_evtsets(call, &vector);
	default:
		return context_command(call, PERFMON_IOC_UNLOAD);
	}
}
