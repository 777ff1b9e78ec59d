// SPDX-License-Identifier: GPL-2.0
/* Who may monitor what: the table of Documentation/security.md, cell by cell */
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/cgroup.h"
#include "lib/crew.h"
#include "test.h"

#define SYS_GROUP	PERFMON_SYSFS "sys_group"
#define CAP(name)	(1ULL << CAP_##name)

static void restore(void)
{
	must(write_file(SYS_GROUP, "-1"));
	require(eventually(cgroup_remove(CGROUP)));
}

PMU_FIXTURE_RESTORING(access, true, restore());

static void as_member(void)
{
	become(UID_MEMBER, 0);
}

static void as_sys_group(void)
{
	must(write_file(SYS_GROUP, "%u", device_group()));
	become(UID_MEMBER, 0);
}

static void as_cap_perfmon(void)
{
	become(UID_MEMBER, CAP(PERFMON));
}

static void as_root(void)
{
}

static long become_user(long uid)
{
	become(uid, 0);
	return 0;
}

static long hide(long unused)
{
	return prctl(PR_SET_DUMPABLE, 0);
}

static struct worker worker_of(uid_t uid)
{
	struct worker worker = worker_spawn();

	worker_call(worker, become_user, uid);
	return worker;
}

enum target { TARGET_self, TARGET_child, TARGET_undumpable, TARGET_stranger, TARGET_cpu };

/* Each cell holds for a tree as for a thread, and for a cgroup as for a CPU. */
static const __u32 scopes[2][2] = {
	{ 0, PERFMON_CTX_TREE },
	{ PERFMON_CTX_SYSTEM_WIDE, PERFMON_CTX_CGROUP },
};

struct row {
	void (*as_caller)(void);
	enum target target;
};

static void check_load(struct __test_metadata *_metadata, int fd, int target, struct worker other,
		       unsigned int levels, enum perfmon_reason expected)
{
	int ret = pmu_program(pmu, fd, (struct pmu_request){ pmu->event, 1, levels }) ?:
		  pm_load(fd, target, PERFMON_LOAD_START);

	EXPECT_IS(ret, pm_errno(expected));
	EXPECT_IS(pm_error.reason, expected);
	if (ret) {
		EXPECT_IS(pm_status(fd).state, PERFMON_STATE_UNLOADED);
		return;
	}

	if (other.pid)
		worker_call(other, work, 5);
	else
		work(5);
	EXPECT_WORK(pm_value(fd, FIRST), 5);
}

static void check_cell(struct __test_metadata *_metadata, struct row row, unsigned int levels,
		       enum perfmon_reason expected)
{
	enum target target = row.target;
	struct worker other = {};
	int cgroup = -1;

	if (target == TARGET_stranger)
		other = worker_of(UID_OUTSIDER);
	if (target == TARGET_cpu) {
		cgroup = cgroup_open(CGROUP);
		cgroup_move(CGROUP, 0);
	}
	row.as_caller();
	if (target == TARGET_child || target == TARGET_undumpable)
		other = worker_spawn();
	if (target == TARGET_undumpable)
		must(worker_call(other, hide, 0));

	for (int i = 0; i < 2; i++) {
		__u32 scope = scopes[target == TARGET_cpu][i];
		int fd = context(.flags = scope);

		check_load(_metadata, fd, scope == PERFMON_CTX_CGROUP ? cgroup : other.pid ?: SELF, other,
			   levels, expected);
		close(fd);
	}
}

#define CELLS(caller, target, at_user, at_kernel)						\
	static const struct row caller##_##target = { as_##caller, TARGET_##target };		\
	TEST_F(access, caller##_##target##_user)						\
	{											\
		check_cell(_metadata, caller##_##target, LEVEL_USER, PERFMON_E_##at_user);	\
	}											\
	TEST_F(access, caller##_##target##_kernel)						\
	{											\
		check_cell(_metadata, caller##_##target, LEVEL_USER | LEVEL_KERNEL,		\
			   PERFMON_E_##at_kernel);						\
	}

/*    caller		target		user level	kernel level */
CELLS(member,		self,		NONE,		KERNEL_ACCESS)
CELLS(member,		child,		NONE,		KERNEL_ACCESS)
CELLS(member,		undumpable,	THREAD_ACCESS,	KERNEL_ACCESS)
CELLS(member,		stranger,	THREAD_ACCESS,	KERNEL_ACCESS)
CELLS(member,		cpu,		CPU_ACCESS,	KERNEL_ACCESS)
CELLS(sys_group,	self,		NONE,		NONE)
CELLS(sys_group,	child,		NONE,		NONE)
CELLS(sys_group,	undumpable,	THREAD_ACCESS,	THREAD_ACCESS)
CELLS(sys_group,	stranger,	THREAD_ACCESS,	THREAD_ACCESS)
CELLS(sys_group,	cpu,		NONE,		NONE)
CELLS(cap_perfmon,	self,		NONE,		NONE)
CELLS(cap_perfmon,	child,		NONE,		NONE)
CELLS(cap_perfmon,	undumpable,	NONE,		NONE)
CELLS(cap_perfmon,	stranger,	NONE,		NONE)
CELLS(cap_perfmon,	cpu,		NONE,		NONE)
CELLS(root,		self,		NONE,		NONE)
CELLS(root,		child,		NONE,		NONE)
CELLS(root,		undumpable,	NONE,		NONE)
CELLS(root,		stranger,	NONE,		NONE)
CELLS(root,		cpu,		NONE,		NONE)

static int program_kernel(int fd)
{
	return pmu_program(pmu, fd, (struct pmu_request){ pmu->event, 1, LEVEL_KERNEL });
}

TEST_F(access, outsider_cannot_open_the_device)
{
	must(setgroups(0, NULL));
	must(setresgid(UID_OUTSIDER, UID_OUTSIDER, UID_OUTSIDER));
	must(setresuid(UID_OUTSIDER, UID_OUTSIDER, UID_OUTSIDER));
	EXPECT_IS(open(PERFMON_DEVICE, O_RDONLY) < 0 ? errno : 0, EACCES);
}

TEST_F(access, sys_group_is_that_group_only)
{
	must(write_file(SYS_GROUP, "%u", device_group() + 1));
	as_member();
	EXPECT_REFUSED(program_kernel(context()), KERNEL_ACCESS);
}

TEST_F(access, load_checks_the_loader)
{
	int kernel = context(), cpu = counting(.flags = PERFMON_CTX_SYSTEM_WIDE);

	must(pm_create_set(kernel, 1, 0, 0));
	must(pmu_program(pmu, kernel, (struct pmu_request){ pmu->event, 1, LEVEL_KERNEL, 1 }));
	as_member();
	EXPECT_REFUSED(pm_load(kernel, SELF, 0), KERNEL_ACCESS);
	EXPECT_REFUSED(pm_load(cpu, 0, 0), CPU_ACCESS);
}

TEST_F(access, kernel_level_cannot_be_added_later)
{
	int fd;

	as_member();
	fd = counting();
	load_and_start(fd, SELF);
	EXPECT_REFUSED(program_kernel(fd), KERNEL_ACCESS);
	EXPECT_IS(pm_error.field, PERFMON_F_VALUE);
	EXPECT_IS(pm_error.reg, pmu->control_pmc);
}

TEST_F(access, own_process_with_more_capabilities)
{
	struct worker other;

	become(UID_MEMBER, CAP(NET_RAW) | CAP(SETUID) | CAP(SETGID));
	other = worker_spawn();
	as_member();
	EXPECT_REFUSED(pm_load(counting(), other.pid, 0), THREAD_ACCESS);
	EXPECT_BLAMED(TARGET, NO_INDEX, other.pid);
}

/* Unlike libc's call, the kernel's changes one thread. */
static long become_user_alone(long uid)
{
	return syscall(SYS_setresgid, uid, uid, uid) ?: syscall(SYS_setresuid, uid, uid, uid) ?:
	       prctl(PR_SET_DUMPABLE, 1);
}

TEST_F(access, a_tree_needs_the_right_to_every_thread)
{
	struct hand *leader = crew_spawn();

	hand_thread(leader);
	must(hand_call(leader, become_user_alone, UID_MEMBER));
	become(UID_MEMBER, CAP(KILL));
	EXPECT_REFUSED(pm_load(counting(.flags = PERFMON_CTX_TREE), leader->pid, 0), THREAD_ACCESS);
	EXPECT_OK(pm_load(counting(), leader->tid, 0));
	crew_kill();
}

TEST_F(access, cap_sys_ptrace_reaches_any_thread)
{
	struct worker other = worker_of(UID_OUTSIDER);

	become(UID_MEMBER, CAP(SYS_PTRACE));
	EXPECT_OK(pm_load(counting(), other.pid, 0));
}

TEST_F(access, cap_perfmon_alone_cannot_block_a_stranger)
{
	struct worker other = worker_of(UID_OUTSIDER);

	become(UID_MEMBER, CAP(PERFMON) | CAP(KILL) | CAP(SETUID) | CAP(SETGID));
	EXPECT_OK(pm_load(counting(.flags = PERFMON_CTX_BLOCK), other.pid, 0));
	worker_exit(other);
	other = worker_of(UID_OUTSIDER);
	as_cap_perfmon();
	EXPECT_REFUSED(pm_load(counting(.flags = PERFMON_CTX_BLOCK), other.pid, 0), BLOCK_ACCESS);
}

TEST_F(access, user_namespace_gives_no_right)
{
	struct worker other = worker_of(UID_OUTSIDER);

	as_member();
	must(unshare(CLONE_NEWUSER));
	EXPECT_REFUSED(program_kernel(context()), KERNEL_ACCESS);
	EXPECT_REFUSED(pm_load(counting(.flags = PERFMON_CTX_SYSTEM_WIDE), 0, 0), CPU_ACCESS);
	EXPECT_REFUSED(pm_load(counting(), other.pid, 0), THREAD_ACCESS);
}

/* The module asks procfs, so it must not be the one that the caller has mounted. */
TEST_F(access, substitute_proc_gives_no_right)
{
	struct worker other = worker_of(UID_OUTSIDER);
	char path[32];

	must(unshare(CLONE_NEWNS));
	must(mount("none", "/proc", "tmpfs", 0, NULL));
	snprintf(path, sizeof(path), "/proc/%d", other.pid);
	must(mkdir(path, 0755));
	must(symlink("/bin/sh", strcat(path, "/exe")));
	as_member();
	EXPECT_REFUSED(pm_load(counting(), other.pid, 0), THREAD_ACCESS);
}

TEST_HARNESS_MAIN
