// SPDX-License-Identifier: GPL-2.0
/*
 * The ioctl: moving arguments in and results out. User memory is never touched
 * with a lock held, so nobody can stall a context by stalling a page fault.
 */
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "context/commands.h"
#include "describe.h"
#include "device.h"
#include "status.h"

#define COPY_IN		BIT(0)
#define COPY_OUT	BIT(1)
#define COPY_BOTH	(COPY_IN | COPY_OUT)
#define VECTOR		BIT(2)	/* otherwise one element, or none if they have no size */
#define OPTIONAL	BIT(3)	/* that one element may be left out */
#define DRY_RUN		BIT(4)
#define UNCREATED	BIT(5)	/* may come before CREATE */
#define UNLOCKED	BIT(6)	/* takes the mutex itself, if it has to */
#define COMMITS		BIT(7)	/* has both an effect and a result */

/* Every element is a whole number of these. */
struct chunk {
	u64 low, high;
};

/* Vectors up to this size need no allocation. */
#define ON_STACK	(512 / sizeof(struct chunk))

struct command {
	int (*run)(struct perfmon_context *ctx, struct perfmon_request *req);
	u32 chunks;	/* in an element */
	u32 flags;
};

#define NR(name) _IOC_NR(PERFMON_IOC_##name)
#define OF(type) (sizeof(struct perfmon_##type) / sizeof(struct chunk) + \
		  BUILD_BUG_ON_ZERO(sizeof(struct perfmon_##type) % sizeof(struct chunk)))

/* With no element, these go to run_bare(). */
#define BARE_COMMANDS (BIT(NR(START)) | BIT(NR(STOP)) | BIT(NR(RESTART)) | BIT(NR(SNAPSHOT)))

static const struct command commands[] = {
	[NR(FEATURES)] = { perfmon_features, OF(features), COPY_BOTH | UNCREATED },
	[NR(CREATE)] = { perfmon_context_create, OF(create), COPY_BOTH | UNCREATED | COMMITS },
	[NR(WRITE_PMCS)] = { perfmon_write_pmcs, OF(pmc), COPY_IN | VECTOR | DRY_RUN },
	[NR(WRITE_PMDS)] = { perfmon_write_pmds, OF(pmd), COPY_IN | VECTOR | DRY_RUN },
	[NR(READ_PMDS)] = { perfmon_read_pmds, OF(reading), COPY_BOTH | VECTOR | UNLOCKED },
	[NR(WRITE_IBRS)] = { perfmon_write_ibrs, OF(pmc), COPY_IN | VECTOR | DRY_RUN },
	[NR(WRITE_DBRS)] = { perfmon_write_dbrs, OF(pmc), COPY_IN | VECTOR | DRY_RUN },
	[NR(LOAD)] = { perfmon_load, OF(load), COPY_IN },
	[NR(UNLOAD)] = { perfmon_unload },
	[NR(START)] = { perfmon_start_with_set, OF(start), COPY_IN | OPTIONAL },
	[NR(STOP)] = {},
	[NR(RESTART)] = {},
	[NR(CONSUME)] = { perfmon_consume, OF(consume), COPY_IN | UNLOCKED },
	[NR(CREATE_SETS)] = { perfmon_create_sets, OF(set_desc), COPY_IN | VECTOR },
	[NR(DELETE_SETS)] = { perfmon_delete_sets, OF(set_desc), COPY_IN | VECTOR },
	[NR(SET_INFO)] = { perfmon_set_info, OF(set_info), COPY_BOTH | VECTOR },
	[NR(STATUS)] = { perfmon_status, OF(status), COPY_OUT },
	[NR(REG_INFO)] = { perfmon_reg_info, OF(reg_info), COPY_BOTH | VECTOR },
	[NR(SNAPSHOT)] = {},
	[NR(STALL_INFO)] = { perfmon_stall_info, OF(stall_info), COPY_BOTH | VECTOR },
	[NR(TALLIES)] = { perfmon_tallies, OF(tally), COPY_BOTH | VECTOR | COMMITS },
	[NR(FILE)] = { perfmon_file, OF(file), COPY_BOTH | UNLOCKED | COMMITS },
};

/*
 * Most vectors are a few dozen bytes, for which copy_from_user() and its checks
 * cost more than the command. These two return false at a fault.
 */
static __always_inline bool copy_in(struct chunk *to, const struct chunk __user *from, size_t nr)
{
	size_t i = nr;

	if (!user_read_access_begin(from, nr * sizeof(*from)))
		return false;
	while (i--) {
		unsafe_get_user(to[i].low, &from[i].low, fault);
		unsafe_get_user(to[i].high, &from[i].high, fault);
	}
	user_read_access_end();
	return true;

fault:
	user_read_access_end();
	return false;
}

static __always_inline bool copy_out(struct chunk __user *to, const struct chunk *from, size_t nr)
{
	size_t i = nr;

	if (!user_write_access_begin(to, nr * sizeof(*to)))
		return false;
	while (i--) {
		unsafe_put_user(from[i].low, &to[i].low, fault);
		unsafe_put_user(from[i].high, &to[i].high, fault);
	}
	user_write_access_end();
	return true;

fault:
	user_write_access_end();
	return false;
}

static int check_call(const struct command *command, struct perfmon_request *req)
{
	u32 wanted = !!command->chunks;

	if (command->flags & VECTOR) {
		if (req->count > PERFMON_MAX_VECTOR)
			return perfmon_refuse(&req->err, PERFMON_E_TOO_LONG, PERFMON_F_COUNT,
					      PERFMON_MAX_VECTOR);
	} else if (req->count != wanted && (req->count || !(command->flags & OPTIONAL))) {
		return perfmon_refuse(&req->err, PERFMON_E_COUNT, PERFMON_F_COUNT, wanted);
	}
	if (likely(!req->flags))
		return 0;
	return perfmon_check_flags(req->flags, command->flags & DRY_RUN ? PERFMON_CALL_DRY_RUN : 0,
				   &req->err);
}

/* The commands that cost little more than the system call */
static __always_inline int run_bare(struct perfmon_context *ctx, unsigned int nr,
				    struct perfmon_error *err)
{
	switch (nr) {
	case NR(START):
		return perfmon_start(ctx, err);
	case NR(STOP):
		return perfmon_stop(ctx, err);
	case NR(RESTART):
		return perfmon_restart(ctx, err);
	default:
		return perfmon_snapshot(ctx, err);
	}
}

static noinline int run_locked(struct perfmon_context *ctx, const struct command *command,
			       struct perfmon_request *req)
{
	int ret;

	if (mutex_lock_killable(&ctx->mutex))
		return perfmon_fail(&req->err, PERFMON_E_INTERRUPTED);
	perfmon_scope_release_if_detached(&ctx->scope);
	if (ctx->model || (command->flags & UNCREATED))
		ret = command->run(ctx, req);
	else
		ret = perfmon_fail(&req->err, PERFMON_E_NOT_CREATED);
	mutex_unlock(&ctx->mutex);
	return ret;
}

static int copy_and_run(struct perfmon_context *ctx, const struct command *command,
			struct perfmon_request *req, struct chunk __user *args, size_t chunks)
{
	u32 flags = command->flags;
	int ret;

	if ((flags & COPY_IN) && !copy_in(req->args, args, chunks))
		goto fault;
	/* Find out now that the result cannot be stored, not when it is too late. */
	if (unlikely(flags & COMMITS) && !copy_out(args, req->args, chunks))
		goto fault;

	ret = flags & UNLOCKED ? command->run(ctx, req) : run_locked(ctx, command, req);
	if (ret || !(flags & COPY_OUT) || copy_out(args, req->args, chunks))
		return ret;
fault:
	return perfmon_refuse(&req->err, PERFMON_E_FAULT, PERFMON_F_ARGS, (unsigned long)args);
}

static __always_inline int run_command(struct perfmon_context *ctx, unsigned int nr,
				       struct perfmon_request *req, struct chunk __user *args)
{
	const struct command *command = &commands[array_index_nospec(nr, ARRAY_SIZE(commands))];
	struct chunk small[ON_STACK] __uninitialized;	/* filled whole before use */
	size_t chunks;
	int ret;

	ret = check_call(command, req);
	if (ret)
		return ret;
	if (unlikely(!req->count) && (BARE_COMMANDS >> nr & 1))
		return run_bare(ctx, nr, &req->err);

	chunks = array_index_nospec(req->count, PERFMON_MAX_VECTOR + 1) * command->chunks;
	req->args = small;
	if (unlikely(chunks > ARRAY_SIZE(small))) {
		req->args = kvmalloc_array(chunks, sizeof(*small), GFP_KERNEL_ACCOUNT);
		if (!req->args)
			return perfmon_fail(&req->err, PERFMON_E_NO_MEMORY);
	}
	ret = copy_and_run(ctx, command, req, args, chunks);
	if (unlikely(chunks > ARRAY_SIZE(small)))
		kvfree(req->args);
	return ret;
}

static noinline int run_call(struct perfmon_context *ctx, unsigned int nr,
			     struct perfmon_call __user *call)
{
	struct perfmon_request req = {};
	u64 args = 0;
	int ret;

	if (call) {
		if (!user_read_access_begin(call, sizeof(*call)))
			return -EFAULT;
		unsafe_get_user(args, &call->args, fault);
		unsafe_get_user(req.count, &call->count, fault);
		unsafe_get_user(req.flags, &call->flags, fault);
		user_read_access_end();
	}

	ret = run_command(ctx, nr, &req, u64_to_user_ptr(args));
	if (unlikely(ret) && call && copy_to_user(&call->error, &req.err, sizeof(req.err)))
		return -EFAULT;
	return ret;

fault:
	user_read_access_end();
	return -EFAULT;
}

long perfmon_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	unsigned int nr = cmd - PERFMON_IOC(0);

	if (nr >= ARRAY_SIZE(commands))
		return -ENOTTY;
	if (!arg && (BARE_COMMANDS >> nr & 1))
		return run_bare(file->private_data, nr, NULL);
	return run_call(file->private_data, nr, (struct perfmon_call __user *)arg);
}
