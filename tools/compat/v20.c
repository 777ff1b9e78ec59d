// SPDX-License-Identifier: MIT
/* perfmonctl(). It maps memory into the caller, which a seccomp listener cannot do. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "context.h"
#include "record.h"
#include "report.h"
#include "v20.h"

/* A number too large for the module becomes one that no model has. */
static uint16_t narrow(uint32_t num)
{
	return num < PERFMON_NO_REG ? num : PERFMON_NO_REG - 1;
}

/* Each element's flags tell whether it was the one at fault. */
static void mark(const struct call *call, int err, uint64_t *flags, size_t index)
{
	*flags &= ~(uint64_t)(V20_REG_INVALID | V20_REG_UNAVAILABLE);
	if (err && call->error.index == index)
		*flags |= V20_REG_INVALID;
}

static int mark_regs(const struct call *call, int err, struct v20_reg *regs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		mark(call, err, &regs[i].flags, i);
	return err;
}

static int map_buffer(struct call *call, struct record *record, size_t size)
{
	void *buffer = caller_map(call, size);

	if (buffer == MAP_FAILED)
		return call_refuse(call, errno, "the buffer cannot be mapped");
	/* If another record has this address, the program has unmapped that buffer. */
	for (struct record *other = NULL; (other = record_next(other));) {
		void *same = buffer;

		if (other->table == record->table)
			atomic_compare_exchange_strong(&other->buffer, &same, NULL);
	}
	record->map_size = size;
	record->buffer = buffer;
	return 0;
}

static int create_context(struct call *call, void *arg, size_t count)
{
	static const uint8_t default_format[] = V20_DEFAULT_FORMAT, no_format[16];
	struct perfmon_create create = { .dialect = PERFMON_DIALECT_V20, .cookie = call->their_fd };
	struct v20_context *context = arg;
	const struct v20_format *format;
	struct record *record;
	int err;

	if (!memcmp(context->format, default_format, sizeof(default_format))) {
		format = call_memory(call, call->argument + count * sizeof(*context), sizeof(*format), false);
		if (!format)
			return call->failure;
		create.format = PERFMON_FORMAT_V20;
		create.buffer_size = format->size;
	} else if (memcmp(context->format, no_format, sizeof(no_format))) {
		return call_refuse(call, EINVAL, "the only sampling format is the default one");
	}
	err = context_create(call, context->flags & ~OLD_CTX_INSECURE, &create);
	if (err)
		return err;

	record = record_add(caller_table(call), call->their_fd);
	if (!record)
		return call_refuse(call, ENOMEM, "there is no memory to keep track of the context");
	if (create.format) {
		if (map_buffer(call, record, create.map_size)) {
			record_remove(record);
			return call->failure;
		}
		context->buffer = (uintptr_t)record->buffer;
	}
	context->fd = caller_give(call, call->fd);
	call->fd = -1;
	return 0;
}

/* The program may have unmapped the buffer, and have something else there by now. */
static bool is_still_mapped(pid_t table, uintptr_t start, size_t size)
{
	char path[80], target[sizeof(PERFMON_DEVICE)], *end;
	struct digits digits;

	end = stpcpy(path, "/proc/");
	end = stpcpy(end, table ? digits_of(&digits, table, 10) : "self");
	end = stpcpy(end, "/map_files/");
	end = stpcpy(end, digits_of(&digits, start, 16));
	end = stpcpy(end, "-");
	stpcpy(end, digits_of(&digits, start + size, 16));
	return readlink(path, target, sizeof(target)) >= (ssize_t)strlen(PERFMON_DEVICE) &&
	       !memcmp(target, PERFMON_DEVICE, strlen(PERFMON_DEVICE));
}

void v20_closing(struct call *call, struct record *record, const struct perfmon_status *status)
{
	void *buffer = atomic_exchange(&record->buffer, NULL);

	if (status && status->dialect == PERFMON_DIALECT_V20 &&
	    !(status->flags & PERFMON_CTX_SYSTEM_WIDE) && status->target == caller_thread(call))
		ioctl(call->fd, PERFMON_IOC_UNLOAD, NULL);
	if (buffer && is_still_mapped(record->table, (uintptr_t)buffer, record->map_size))
		caller_unmap(call, buffer, record->map_size);
}

static int describe_pmc(struct call *call, uint32_t num, size_t index,
			struct perfmon_reg_info *info)
{
	*info = (struct perfmon_reg_info){ .num = narrow(num), .kind = PERFMON_REG_PMC };
	if (!call_issue(call, PERFMON_IOC_REG_INFO, info, 1))
		return 0;
	if (!call->rule)
		call->error.index = index;
	return call->failure;
}

/*
 * v2.0 gives a counter's overflow actions (notify, sample, reset) with its PMC, and
 * the module takes them with the PMD. These are the PMD writes that a vector implies.
 */
struct actions {
	struct perfmon_pmd *pmds;
	uint8_t origin[PERFMON_MAX_REGS];	/* each one's index in the vector of PMCs */
	size_t count;
};

static void add_action(struct actions *actions, int pmd, const struct v20_reg *reg, size_t index)
{
	size_t slot = 0;

	while (slot < actions->count && actions->pmds[slot].num != pmd)
		slot++;
	actions->count += slot == actions->count;
	actions->origin[slot] = index;
	actions->pmds[slot] = (struct perfmon_pmd){
		.num = pmd,
		.flags = PERFMON_PMD_KEEP_VALUES | context_pmd_flags(reg->flags),
		.smpl_pmds = reg->smpl_pmds[0],
		.reset_pmds = reg->reset_pmds[0],
		.event_id = reg->event_id,
	};
}

/*
 * On Itanium PMC n drives counter n alone. Elsewhere one PMC may drive several,
 * or several PMCs one, so there an element that asks for nothing changes nothing.
 */
static int gather_actions(struct call *call, struct actions *actions, uint64_t counters,
			  const struct v20_reg *reg, size_t index)
{
	struct perfmon_reg_info info;
	uint64_t driven;

	if (describe_pmc(call, reg->num, index, &info))
		return call->failure;
	driven = info.pmds & counters;
	if (!driven && context_pmd_flags(reg->flags)) {
		call_refuse(call, EINVAL, "NOTIFY and RANDOM need a PMC that drives a counter");
		call->error.index = index;
		return call->failure;
	}
	if (driven != 1ULL << reg->num && !context_pmd_flags(reg->flags) && !reg->smpl_pmds[0] &&
	    !reg->reset_pmds[0] && !reg->event_id)
		return 0;

	for (; driven; driven &= driven - 1)
		add_action(actions, __builtin_ctzll(driven), reg, index);
	return 0;
}

static int check_actions(struct call *call, struct actions *actions, const struct v20_reg *regs,
			 size_t count)
{
	struct perfmon_features features;
	int err = context_features(call, &features);

	if (err)
		return err;
	actions->pmds = call_alloc(call, __builtin_popcountll(features.counters),
				   sizeof(*actions->pmds));
	if (!actions->pmds)
		return call->failure;
	for (size_t i = 0; i < count && !err; i++)
		err = gather_actions(call, actions, features.counters, &regs[i], i);

	if (call_try(call, PERFMON_IOC_WRITE_PMDS, actions->pmds, actions->count)) {
		if (call->error.index < actions->count) {
			call->error.index = actions->origin[call->error.index];
			call->error.reg = regs[call->error.index].num;
			call->command = PERFMON_IOC_WRITE_PMCS;
		}
		return call->failure;
	}
	return err;
}

/* The actions are checked first, so that their write cannot fail after the PMCs'. */
static int write_pmcs(struct call *call, void *arg, size_t count)
{
	struct perfmon_pmc *pmcs = call_alloc(call, count, sizeof(*pmcs));
	struct actions actions = {};
	struct v20_reg *regs = arg;
	int err;

	if (!pmcs)
		return call->failure;
	for (size_t i = 0; i < count; i++)
		pmcs[i] = (struct perfmon_pmc){ .num = narrow(regs[i].num), .value = regs[i].value };

	if (check_actions(call, &actions, regs, count)) {
		/* An earlier element may be at fault too, and it is the first that counts. */
		if (call->error.index < count)
			call_try(call, PERFMON_IOC_WRITE_PMCS, pmcs, call->error.index);
		return mark_regs(call, call->failure, regs, count);
	}
	err = context_write(call, PERFMON_IOC_WRITE_PMCS, pmcs, count) ?:
	      call_issue(call, PERFMON_IOC_WRITE_PMDS, actions.pmds, actions.count);
	return mark_regs(call, err, regs, count);
}

static int write_pmds(struct call *call, void *arg, size_t count)
{
	struct perfmon_pmd *pmds = call_alloc(call, count, sizeof(*pmds));
	struct v20_reg *regs = arg;

	if (!pmds)
		return call->failure;
	for (size_t i = 0; i < count; i++) {
		pmds[i] = (struct perfmon_pmd){
			.num = narrow(regs[i].num),
			.flags = PERFMON_PMD_KEEP_ACTIONS,
			.value = regs[i].value,
			.long_reset = regs[i].long_reset,
			.short_reset = regs[i].short_reset,
			.random_mask = regs[i].random_mask,
			/* The module takes 0 for "unpredictable"; v2.0 repeated with any seed. */
			.random_seed = (uint32_t)regs[i].random_seed ?: 1,
		};
	}
	return mark_regs(call, context_write(call, PERFMON_IOC_WRITE_PMDS, pmds, count), regs,
			 count);
}

static int read_pmds(struct call *call, void *arg, size_t count)
{
	struct perfmon_reading *readings = call_alloc(call, count, sizeof(*readings));
	struct v20_reg *regs = arg;
	int err;

	if (!readings)
		return call->failure;
	for (size_t i = 0; i < count; i++)
		readings[i].num = narrow(regs[i].num);
	err = context_read(call, readings, count);
	for (size_t i = 0; i < count && !err; i++) {
		regs[i].value = readings[i].value;
		regs[i].last_reset = readings[i].last_reset;
	}
	return mark_regs(call, err, regs, count);
}

static int write_debug_regs(struct call *call, unsigned long command, struct v20_debug_reg *regs,
			    size_t count)
{
	struct perfmon_pmc *pmcs = call_alloc(call, count, sizeof(*pmcs));
	int err;

	if (!pmcs)
		return call->failure;
	for (size_t i = 0; i < count; i++)
		pmcs[i] = (struct perfmon_pmc){ .num = narrow(regs[i].num), .value = regs[i].value };
	err = context_write(call, command, pmcs, count);
	for (size_t i = 0; i < count; i++)
		mark(call, err, &regs[i].flags, i);
	return err;
}

static int write_ibrs(struct call *call, void *arg, size_t count)
{
	return write_debug_regs(call, PERFMON_IOC_WRITE_IBRS, arg, count);
}

static int write_dbrs(struct call *call, void *arg, size_t count)
{
	return write_debug_regs(call, PERFMON_IOC_WRITE_DBRS, arg, count);
}

static int get_pmc_reset_val(struct call *call, void *arg, size_t count)
{
	struct perfmon_create create = { .dialect = PERFMON_DIALECT_V20 };
	int err = context_create(call, 0, &create);
	struct perfmon_reg_info info;
	struct v20_reg *regs = arg;

	for (size_t i = 0; i < count && !err; i++) {
		err = describe_pmc(call, regs[i].num, i, &info);
		if (!err)
			regs[i].value = info.initial;
	}
	return mark_regs(call, err, regs, count);
}

static int load_context(struct call *call, const struct old_load *load)
{
	struct perfmon_status status = {};
	int err = call_issue(call, PERFMON_IOC_STATUS, &status, 1);

	if (err)
		return err;
	if (load->target == caller_thread(call))
		return context_load(call, PERFMON_TARGET_SELF, 0);
	if (load->target < 2)
		return call_refuse(call, EPERM, "load_pid must be a thread's id, and not init's");
	if (status.flags & PERFMON_CTX_SYSTEM_WIDE)
		return call_refuse(call, EINVAL, "system-wide, load_pid must be the caller's own id");
	return context_load(call, load->target, 0);
}

struct command {
	const char *name;
	size_t size;		/* of an element; 0 if there is no argument */
	bool single;
	bool no_context;	/* it is served on a descriptor of its own */
	int (*serve)(struct call *call, void *arg, size_t count);
};

#define REG	sizeof(struct v20_reg)
#define DBREG	sizeof(struct v20_debug_reg)

static const struct command commands[] = {
	[V20_WRITE_PMCS] = { "PFM_WRITE_PMCS", REG, .serve = write_pmcs },
	[V20_WRITE_PMDS] = { "PFM_WRITE_PMDS", REG, .serve = write_pmds },
	[V20_READ_PMDS] = { "PFM_READ_PMDS", REG, .serve = read_pmds },
	[V20_WRITE_IBRS] = { "PFM_WRITE_IBRS", DBREG, .serve = write_ibrs },
	[V20_WRITE_DBRS] = { "PFM_WRITE_DBRS", DBREG, .serve = write_dbrs },
	[V20_LOAD_CONTEXT] = { "PFM_LOAD_CONTEXT", sizeof(struct old_load), .single = true },
	[V20_UNLOAD_CONTEXT] = { .name = "PFM_UNLOAD_CONTEXT" },
	[V20_START] = { .name = "PFM_START" },
	[V20_STOP] = { .name = "PFM_STOP" },
	[V20_RESTART] = { .name = "PFM_RESTART" },
	[V20_CREATE_CONTEXT] = { "PFM_CREATE_CONTEXT", sizeof(struct v20_context), .single = true,
				 .no_context = true, .serve = create_context },
	[V20_GET_PMC_RESET_VAL] = { "PFM_GET_PMC_RESET_VAL", REG, .no_context = true,
				    .serve = get_pmc_reset_val },
	[V20_GET_FEATURES] = { "PFM_GET_FEATURES", sizeof(struct v20_features), .single = true,
			       .no_context = true },
	[V20_DEBUG] = { "PFM_DEBUG", sizeof(unsigned int), .single = true, .no_context = true },
};

static int dispatch(struct call *call, enum v20_command number, void *arg, size_t count)
{
	switch (number) {
	case V20_LOAD_CONTEXT:
		return load_context(call, arg);
	case V20_UNLOAD_CONTEXT:
		return context_command(call, PERFMON_IOC_UNLOAD);
	case V20_START:
		return context_start(call, NULL);
	case V20_STOP:
		return context_command(call, PERFMON_IOC_STOP);
	case V20_RESTART:
		return context_command(call, PERFMON_IOC_RESTART);
	case V20_GET_FEATURES:
		((struct v20_features *)arg)->version = V20_VERSION;
		return 0;
	case V20_DEBUG:
		/* The module has tracepoints instead of a log that anyone can turn on. */
		return 0;
	default:
		return commands[number].serve(call, arg, count);
	}
}

static void *fetch_argument(struct call *call, const struct command *command,
			    unsigned long address, int count)
{
	if (count < 1 || (command->single && count != 1))
		call_refuse(call, EINVAL, command->single ? "the count must be 1" :
							    "the count must be at least 1");
	else if ((size_t)count > V20_MAX_BYTES / command->size)
		call_refuse(call, E2BIG, "a vector may have at most 16384 bytes");
	else
		return call_memory(call, address, count * command->size,
				   command != &commands[V20_DEBUG]);
	return NULL;
}

long v20_serve(struct call *call, int number, const unsigned long args[])
{
	const struct command *command;
	void *arg = NULL;
	int count = args[3];
	int err;

	call->name = "perfmonctl";
	if ((size_t)number >= ARRAY_SIZE(commands) || !commands[number].name)
		return call_refuse(call, EINVAL, "there is no such command");
	command = &commands[number];
	call->name = command->name;
	if (command->size) {
		call->argument = args[2];
		arg = fetch_argument(call, command, args[2], count);
		if (!arg)
			return call->failure;
		count = call_elements(call, count);
	}

	if (!command->no_context)
		return call_use(call, args[0]) ?: dispatch(call, number, arg, count);
	err = call_open(call) ?: dispatch(call, number, arg, count);
	if (call->fd >= 0)
		plain_close(call->fd);
	return err;
}
