// SPDX-License-Identifier: GPL-2.0
/*
 * The ioctl: moving arguments in and results out. User memory is never touched
 * with a lock held, so nobody can stall a context by stalling a page fault.
 */
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "control.h"
#include "file.h"
#include "load.h"
#include "register.h"
#include "set.h"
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

/* Vectors up to this size need no allocation. */
#define ON_STACK	512

struct command {
	int (*run)(struct perfmon_context *ctx, struct perfmon_request *req);
	u16 size;
	u16 flags;
};

#define NR(name) _IOC_NR(PERFMON_IOC_##name)
#define OF(type) sizeof(struct perfmon_##type)

/* With no element, these go to run_bare(). */
#define BARE_COMMANDS (BIT(NR(START)) | BIT(NR(STOP)) | BIT(NR(RESTART)) | BIT(NR(SNAPSHOT)))

static const struct command commands[] = {
	[NR(FEATURES)] = { perfmon_model_features, OF(features), COPY_BOTH | UNCREATED },
	[NR(CREATE)] = { perfmon_context_create, OF(create), COPY_BOTH | UNCREATED | COMMITS },
	[NR(WRITE_PMCS)] = { perfmon_write_pmcs, OF(pmc), COPY_IN | VECTOR | DRY_RUN },
	[NR(WRITE_PMDS)] = { perfmon_write_pmds, OF(pmd), COPY_IN | VECTOR | DRY_RUN },
	[NR(READ_PMDS)] = { perfmon_read_pmds, OF(reading), COPY_BOTH | VECTOR | UNLOCKED },
	[NR(WRITE_IBRS)] = { perfmon_write_ibrs, OF(pmc), COPY_IN | VECTOR | DRY_RUN },
	[NR(WRITE_DBRS)] = { perfmon_write_dbrs, OF(pmc), COPY_IN | VECTOR | DRY_RUN },
	[NR(LOAD)] = { perfmon_load, OF(load), COPY_IN },
	[NR(UNLOAD)] = { perfmon_unload },
	[NR(START)] = { perfmon_start_set, OF(start), COPY_IN | OPTIONAL },
	[NR(STOP)] = {},
	[NR(RESTART)] = {},
	[NR(CONSUME)] = { perfmon_consume, OF(consume), COPY_IN | UNLOCKED },
	[NR(CREATE_SETS)] = { perfmon_sets_create, OF(set_desc), COPY_IN | VECTOR },
	[NR(DELETE_SETS)] = { perfmon_sets_delete, OF(set_desc), COPY_IN | VECTOR },
	[NR(SET_INFO)] = { perfmon_sets_info, OF(set_info), COPY_BOTH | VECTOR },
	[NR(STATUS)] = { perfmon_status, OF(status), COPY_OUT },
	[NR(REG_INFO)] = { perfmon_model_reg_info, OF(reg_info), COPY_BOTH | VECTOR },
	[NR(SNAPSHOT)] = {},
};

static int bad_address(struct perfmon_request *req, const void __user *args)
{
	return perfmon_refuse(&req->err, PERFMON_E_FAULT, PERFMON_F_ARGS, (unsigned long)args);
}

static int check_call(const struct command *command, struct perfmon_request *req)
{
	u32 wanted = !!command->size;

	if (command->flags & VECTOR) {
		if (req->count > PERFMON_MAX_VECTOR)
			return perfmon_refuse(&req->err, PERFMON_E_TOO_LONG, PERFMON_F_COUNT,
					      PERFMON_MAX_VECTOR);
	} else if (req->count != wanted && (req->count || !(command->flags & OPTIONAL))) {
		return perfmon_refuse(&req->err, PERFMON_E_COUNT, PERFMON_F_COUNT, wanted);
	}
	return perfmon_check_flags(req->flags, command->flags & DRY_RUN ? PERFMON_CALL_DRY_RUN : 0,
				   &req->err);
}

/* The commands that cost little more than the system call. */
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

static int run_command(struct perfmon_context *ctx, const struct command *command,
		       struct perfmon_request *req)
{
	int ret;

	if (command->flags & UNLOCKED)
		return command->run(ctx, req);

	if (mutex_lock_killable(&ctx->mutex))
		return perfmon_fail(&req->err, PERFMON_E_INTERRUPTED);
	perfmon_release_if_detached(ctx);
	if (ctx->model || (command->flags & UNCREATED))
		ret = command->run(ctx, req);
	else
		ret = perfmon_fail(&req->err, PERFMON_E_NOT_CREATED);
	mutex_unlock(&ctx->mutex);
	return ret;
}

static int copy_and_run(struct perfmon_context *ctx, const struct command *command,
			struct perfmon_request *req, void __user *args, size_t size)
{
	int ret;

	if ((command->flags & COPY_IN) && copy_from_user(req->args, args, size))
		return bad_address(req, args);
	/* Find out now that the result cannot be stored, not when it is too late. */
	if ((command->flags & COMMITS) && copy_to_user(args, req->args, size))
		return bad_address(req, args);

	ret = run_command(ctx, command, req);
	if (!ret && (command->flags & COPY_OUT) && copy_to_user(args, req->args, size))
		return bad_address(req, args);
	return ret;
}

static noinline int any_command(struct perfmon_context *ctx, unsigned int nr,
				struct perfmon_request *req, void __user *args)
{
	const struct command *command;
	u64 small[ON_STACK / sizeof(u64)] __uninitialized;	/* filled whole before use */
	size_t size;
	int ret;

	command = &commands[array_index_nospec(nr, ARRAY_SIZE(commands))];
	ret = check_call(command, req);
	if (ret)
		return ret;
	if (!req->count && (BARE_COMMANDS >> nr & 1))
		return run_bare(ctx, nr, &req->err);

	size = array_index_nospec(req->count, PERFMON_MAX_VECTOR + 1) * (size_t)command->size;
	if (size <= sizeof(small)) {
		req->args = small;
		return copy_and_run(ctx, command, req, args, size);
	}

	req->args = kvmalloc(size, GFP_KERNEL_ACCOUNT);
	if (!req->args)
		return perfmon_fail(&req->err, PERFMON_E_NO_MEMORY);
	ret = copy_and_run(ctx, command, req, args, size);
	kvfree(req->args);
	return ret;
}

/* What any_command() would do, without copying what need not be copied */
static noinline int quick_read(struct perfmon_context *ctx, struct perfmon_request *req,
			       struct perfmon_reading __user *args)
{
	struct perfmon_reading room[ON_STACK / OF(reading)] __uninitialized;
	unsigned long count = array_index_nospec(req->count, ARRAY_SIZE(room) + 1), i;
	/* Indexing the array would have UBSAN call out while user access is open. */
	struct perfmon_reading *readings = room;
	int ret;

	if (!user_read_access_begin(args, count * sizeof(*args)))
		return bad_address(req, args);
	for (i = 0; i < count; i++) {
		unsafe_get_user(readings[i].num, &args[i].num, read_fault);
		unsafe_get_user(readings[i].set, &args[i].set, read_fault);
	}
	user_read_access_end();

	req->args = readings;
	ret = perfmon_read_pmds(ctx, req);
	if (ret)
		return ret;

	if (!user_write_access_begin(args, count * sizeof(*args)))
		return bad_address(req, args);
	for (i = 0; i < count; i++) {
		unsafe_put_user(readings[i].flags, &args[i].flags, write_fault);
		unsafe_put_user(readings[i].value, &args[i].value, write_fault);
		unsafe_put_user(readings[i].last_reset, &args[i].last_reset, write_fault);
		unsafe_put_user(readings[i].switch_left, &args[i].switch_left, write_fault);
	}
	user_write_access_end();
	return 0;

read_fault:
	user_read_access_end();
	return bad_address(req, args);
write_fault:
	user_write_access_end();
	return bad_address(req, args);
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

	if (nr == NR(READ_PMDS) && !req.flags && req.count <= ON_STACK / OF(reading))
		ret = quick_read(ctx, &req, u64_to_user_ptr(args));
	else
		ret = any_command(ctx, nr, &req, u64_to_user_ptr(args));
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
