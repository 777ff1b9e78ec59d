// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "context.h"
#include "record.h"
#include "report.h"
#include "settings.h"

/* Replace @model, which may be "" for the default, by its twin on the engine that was asked for. */
static int move_to_engine(struct call *call, char model[PERFMON_NAME_SIZE])
{
	struct perfmon_features features = {};
	int err;

	if (settings.engine < 0)
		return call_refuse(call, EINVAL, "the engine is direct or perf");
	strcpy(features.model, model);
	err = call_issue(call, PERFMON_IOC_FEATURES, &features, 1);
	if (err || features.engine == (__u32)settings.engine)
		return err;
	if (settings.engine == PERFMON_ENGINE_PERF)
		return call_refuse(call, ENODEV, "this model runs on the direct engine alone");

	if (strlen(features.model) + strlen(PERFMON_DIRECT_SUFFIX) < PERFMON_NAME_SIZE) {
		strcpy(model, strcat(features.model, PERFMON_DIRECT_SUFFIX));
		if (!call_issue(call, PERFMON_IOC_FEATURES, &features, 1))
			return 0;
	}
	return call_refuse(call, ENODEV, "the direct engine has no such model here; see " SYSFS "models");
}

int context_name_model(struct call *call, char model[PERFMON_NAME_SIZE])
{
	if (!settings.model)
		return call_refuse(call, ENOSYS, ENV_FORCE_PMU " names a PMU that has no model");
	if (strlen(settings.model) >= PERFMON_NAME_SIZE)
		return call_refuse(call, ENODEV, ENV_MODEL " is too long for the name of a model");
	strcpy(model, settings.model);
	return settings.engine ? move_to_engine(call, model) : 0;
}

/* On the descriptor from call_open() */
int context_create(struct call *call, uint32_t old_flags, struct perfmon_create *create)
{
	create->flags = (old_flags & OLD_CTX_BLOCK ? PERFMON_CTX_BLOCK : 0) |
			(old_flags & OLD_CTX_SYSTEM_WIDE ? PERFMON_CTX_SYSTEM_WIDE : 0) |
			(old_flags & OLD_CTX_NO_MSG ? PERFMON_CTX_NO_MSG : 0) |
			(old_flags & OLD_CTX_INSECURE ? PERFMON_CTX_USER_CONTROL : 0);
	return context_name_model(call, create->model) ?:
	       call_issue(call, PERFMON_IOC_CREATE, create, 1);
}

int context_features(struct call *call, struct perfmon_features *features)
{
	*features = (struct perfmon_features){};
	return call_issue(call, PERFMON_IOC_FEATURES, features, 1);
}

int context_load(struct call *call, int target, uint16_t set)
{
	struct perfmon_load load = { .target = target, .set = set };
	struct perfmon_status status;
	int err = call_issue(call, PERFMON_IOC_LOAD, &load, 1);

	if (!err && context_status(call->fd, &status))
		report_counters(status.clock_pmds, 0);
	return err;
}

int context_start(struct call *call, struct perfmon_start *start)
{
	int err = call_issue(call, PERFMON_IOC_START, start, !!start);

	if (!err)
		record_note(call, HISTORY_STARTED);
	return err;
}

int context_command(struct call *call, unsigned long command)
{
	return call_issue(call, command, NULL, 0);
}

int context_write(struct call *call, unsigned long command, void *regs, size_t count)
{
	int err = call_issue(call, command, regs, count);

	if (!err)
		record_note(call, HISTORY_WRITTEN);
	return err;
}

int context_read(struct call *call, struct perfmon_reading *readings, size_t count)
{
	int err = call_issue(call, PERFMON_IOC_READ_PMDS, readings, count);

	if (err)
		return err;
	for (size_t i = 0; i < count; i++) {
		uint64_t pmd = 1ULL << readings[i].num;

		if (readings[i].flags)
			report_counters(readings[i].flags & PERFMON_READ_CLOCK ? pmd : 0,
					readings[i].flags & PERFMON_READ_STALLED ? pmd : 0);
	}
	record_note(call, HISTORY_READ);
	return 0;
}

/*
 * Old programs pass a thread's id to F_SETOWN. Today's kernels take it for a process
 * id and drop the signals, so use F_SETOWN_EX instead. A main thread's id is also its
 * process's: it means the thread only if the context is loaded on that thread.
 */
bool context_set_owner(int fd, pid_t owner, int *result)
{
	struct f_owner_ex thread = { .type = F_OWNER_TID, .pid = owner };
	struct perfmon_status status;
	bool is_process;

	if (owner <= 0 || !context_status(fd, &status))
		return false;
	is_process = !tgkill(owner, owner, 0) || errno != ESRCH;
	if (is_process && (status.flags & PERFMON_CTX_SYSTEM_WIDE || status.target != owner))
		return false;
	*result = fcntl(fd, F_SETOWN_EX, &thread) ? -errno : 0;
	return true;
}
