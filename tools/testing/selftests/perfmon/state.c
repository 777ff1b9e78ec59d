// SPDX-License-Identifier: GPL-2.0
/* Every command in every state, in every dialect, on oneself and on another thread */
#include "test.h"

PMU_FIXTURE(state, true);

struct subject {
	int fd;
	enum perfmon_dialect dialect;
	enum perfmon_state state;
	struct worker *other;	/* NULL: the caller */
};

typedef void cell_fn(struct __test_metadata *_metadata, const struct subject *s);

static int target(const struct subject *s)
{
	return s->other ? s->other->pid : SELF;
}

static void run(const struct subject *s, long units)
{
	if (s->other)
		worker_call(*s->other, work, units);
	else
		work(units);
}

/*
 * By how much SECOND grows over three units of work. QEMU adds the kernel's chores
 * on either CPU, so a result that is too high for any state is measured again.
 */
static __u64 progress(const struct subject *s)
{
	int tries = is_exact() ? 1 : 3;
	__u64 before, grown;

	do {
		before = pm_value(s->fd, SECOND);
		run(s, 3);
		grown = pm_value(s->fd, SECOND) - before;
	} while (grown > most_events(3) && --tries);
	return grown;
}

static void enter(struct subject *s)
{
	s->fd = counting(.dialect = s->dialect);
	must(pm_create_set(s->fd, 1, 0, 0));
	if (s->state == PERFMON_STATE_MASKED)
		must(write_pmd(s->fd, .num = FIRST, .value = period(1),
			       .flags = PERFMON_PMD_NOTIFY));
	if (s->state != PERFMON_STATE_UNLOADED) {
		load_and_start(s->fd, target(s));
		run(s, 2);
	}
	require(pm_status(s->fd).state == s->state);
}

static void try_cell(struct __test_metadata *_metadata, cell_fn *cell, enum perfmon_state state)
{
	struct worker other = worker_spawn();

	pin(other.pid, 1);
	for (int dialect = PERFMON_DIALECT_NATIVE; dialect <= PERFMON_DIALECT_V28; dialect++) {
		for (int remote = 0; remote < 2; remote++) {
			struct subject s = { -1, dialect, state, remote ? &other : NULL };

			enter(&s);
			cell(_metadata, &s);
			close(s.fd);
			if (_metadata->exit_code) {
				TH_LOG("in dialect %d, on %s", dialect, remote ? "another" : "self");
				return;
			}
		}
	}
}

#define ROW(command)							\
	static cell_fn command;						\
	TEST_F(state, command##_unloaded)				\
	{								\
		try_cell(_metadata, command, PERFMON_STATE_UNLOADED);	\
	}								\
	TEST_F(state, command##_loaded)					\
	{								\
		try_cell(_metadata, command, PERFMON_STATE_LOADED);	\
	}								\
	TEST_F(state, command##_masked)					\
	{								\
		try_cell(_metadata, command, PERFMON_STATE_MASKED);	\
	}								\
	static void command(struct __test_metadata *_metadata, const struct subject *s)

#define IS(name)		(s->state == PERFMON_STATE_##name)
#define EXPECT_STATE(expected)	EXPECT_IS(pm_status(s->fd).state, expected)

ROW(write_pmcs)
{
	EXPECT_OK(program(s->fd, 0, 3));
	EXPECT_STATE(s->state);
	run(s, 3);
	EXPECT_WORK(pm_value(s->fd, THIRD), IS(LOADED) ? 3 : 0);
}

ROW(write_pmds)
{
	EXPECT_OK(write_pmd(s->fd, .num = SECOND, .value = events(100)));
	EXPECT_STATE(s->state);
	run(s, 3);
	EXPECT_WORK(pm_value(s->fd, SECOND) - events(100), IS(LOADED) ? 3 : 0);
}

ROW(read_pmds)
{
	EXPECT_WORK(pm_value(s->fd, SECOND), IS(LOADED) ? 2 : IS(MASKED) ? 1 : 0);
	EXPECT_STATE(s->state);
}

ROW(write_debug_registers)
{
	struct perfmon_pmc reg = { .num = 0, .value = (unsigned long)&watched_word };

	if (pm_features(s->fd).flags & PERFMON_FEATURE_DEBUG_REGS) {
		EXPECT_OK(pm_call(s->fd, PERFMON_IOC_WRITE_IBRS, &reg, 1));
		EXPECT_OK(pm_call(s->fd, PERFMON_IOC_WRITE_DBRS, &reg, 1));
	} else {
		EXPECT_REFUSED(pm_call(s->fd, PERFMON_IOC_WRITE_IBRS, &reg, 1), NO_DEBUG_REG);
		EXPECT_REFUSED(pm_call(s->fd, PERFMON_IOC_WRITE_DBRS, &reg, 1), NO_DEBUG_REG);
	}
	EXPECT_STATE(s->state);
}

ROW(load)
{
	if (IS(UNLOADED)) {
		EXPECT_OK(pm_load(s->fd, target(s), 0));
		EXPECT_STATE(PERFMON_STATE_LOADED);
	} else {
		EXPECT_REFUSED(pm_load(s->fd, target(s), 0), LOADED);
		EXPECT_STATE(s->state);
	}
	EXPECT_WORK(progress(s), IS(LOADED) ? 3 : 0);
}

ROW(start)
{
	if (!IS(UNLOADED))
		must(pm_stop(s->fd));
	for (int again = 0; again < 2; again++) {
		if (IS(UNLOADED))
			EXPECT_REFUSED(pm_start(s->fd), NOT_LOADED);
		else if (IS(MASKED) && s->dialect == PERFMON_DIALECT_V20)
			EXPECT_REFUSED(pm_start(s->fd), MASKED);
		else
			EXPECT_OK(pm_start(s->fd));
	}
	EXPECT_STATE(s->state);
	EXPECT_WORK(progress(s), IS(LOADED) ? 3 : 0);
	if (IS(MASKED)) {
		must(pm_restart(s->fd));
		EXPECT_WORK(progress(s), s->dialect == PERFMON_DIALECT_V20 ? 0 : 3);
	}
}

ROW(stop)
{
	for (int again = 0; again < 2; again++) {
		if (IS(UNLOADED))
			EXPECT_REFUSED(pm_stop(s->fd), NOT_LOADED);
		else
			EXPECT_OK(pm_stop(s->fd));
	}
	EXPECT_STATE(s->state);
	if (IS(MASKED))
		must(pm_restart(s->fd));
	EXPECT_IS(progress(s), 0);
}

ROW(restart)
{
	if (IS(MASKED))
		EXPECT_OK(pm_restart(s->fd));
	EXPECT_REFUSED(pm_restart(s->fd), NOT_MASKED);
	EXPECT_STATE(IS(UNLOADED) ? PERFMON_STATE_UNLOADED : PERFMON_STATE_LOADED);
	EXPECT_WORK(progress(s), IS(UNLOADED) ? 0 : 3);
}

ROW(unload)
{
	EXPECT_OK(pm_unload(s->fd));
	EXPECT_STATE(PERFMON_STATE_UNLOADED);
	EXPECT_IS(progress(s), 0);
	EXPECT_WORK(pm_value(s->fd, SECOND), IS(LOADED) ? 2 : IS(MASKED) ? 1 : 0);

	/* The message stays until the next load, but the restart is no longer owed. */
	EXPECT_IS(pm_poll(s->fd, 0), IS(MASKED));
	EXPECT_REFUSED(pm_restart(s->fd), NOT_MASKED);
	load_and_start(s->fd, target(s));
	EXPECT_FALSE(pm_poll(s->fd, 0));
	EXPECT_WORK(progress(s), 3);
}

ROW(create_sets)
{
	if (IS(UNLOADED))
		EXPECT_OK(pm_create_set(s->fd, 2, 0, 0));
	else
		EXPECT_REFUSED(pm_create_set(s->fd, 2, 0, 0), LOADED);
	EXPECT_IS(pm_status(s->fd).nr_sets, IS(UNLOADED) ? 3 : 2);
}

ROW(delete_sets)
{
	if (IS(UNLOADED))
		EXPECT_OK(pm_delete_set(s->fd, 1));
	else
		EXPECT_REFUSED(pm_delete_set(s->fd, 1), LOADED);
	EXPECT_IS(pm_status(s->fd).nr_sets, IS(UNLOADED) ? 1 : 2);
}

ROW(set_info)
{
	struct perfmon_set_info info = pm_set_info(s->fd, 0);

	EXPECT_IS(info.runs, !IS(UNLOADED));
	EXPECT_IS(info.active_ns > 0, !IS(UNLOADED));
	EXPECT_IS(info.overflowed_pmds, IS(MASKED) ? REG(FIRST) : 0);
	EXPECT_STATE(s->state);
}

TEST_HARNESS_MAIN
