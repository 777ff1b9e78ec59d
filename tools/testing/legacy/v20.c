// SPDX-License-Identifier: GPL-2.0
/* perfmonctl(). Run with "--model generic --abi 2.0". */
#include <dlfcn.h>
#include <sys/resource.h>

#include "old.h"

#define BUFFER_SIZE	4000

struct sampler {
	struct v20_context context;
	struct v20_format format;
};

static int control(int fd, int command, void *arg, int count)
{
	return syscall(V20_SYSCALL, fd, command, arg, count);
}

static int create(uint64_t flags)
{
	struct v20_context context = { .flags = flags };

	return control(0, V20_CREATE_CONTEXT, &context, 1) ?: context.fd;
}

static int create_sampler(const struct perfmon_v20_header **header)
{
	struct sampler arg = { { .format = V20_DEFAULT_FORMAT }, { .size = BUFFER_SIZE } };
	int err = control(0, V20_CREATE_CONTEXT, &arg, 1);

	*header = (void *)(uintptr_t)arg.context.buffer;
	return err ?: arg.context.fd;
}

/* Count page faults on PMD0, with these flags and this sample. */
static int write_pmcs(int fd, uint64_t flags, uint64_t smpl_pmds)
{
	struct v20_reg pmcs[] = {
		{ CONTROL(0), .value = FAULT_CONTROL, .flags = flags, .smpl_pmds = { smpl_pmds } },
		/* This must not undo what the first asked for. */
		{ CONFIG(0), .value = FAULT_CONFIG },
	};

	return control(fd, V20_WRITE_PMCS, pmcs, 2);
}

static int write_period(int fd, uint64_t period)
{
	struct v20_reg pmd = { .value = -period, .long_reset = -period, .short_reset = -period };

	return control(fd, V20_WRITE_PMDS, &pmd, 1);
}

static int start_on_self(int fd)
{
	struct old_load load = { .target = gettid() };

	return control(fd, V20_LOAD_CONTEXT, &load, 1) ?: control(fd, V20_START, NULL, 0);
}

static bool is_mapped(const void *address)
{
	return !msync((void *)address, 1, MS_ASYNC);
}

TEST(counts_by_symbol)
{
	int (*perfmonctl)(int fd, int command, void *arg, int count);
	struct v20_reg pmd = {};
	int fd = create(0);

	perfmonctl = dlsym(RTLD_DEFAULT, "perfmonctl");
	ASSERT_NE(NULL, perfmonctl);
	ASSERT_EQ(0, write_pmcs(fd, 0, 0));
	ASSERT_EQ(0, start_on_self(fd));
	touch(1000);
	/* The count is not looked at where there is no argument. */
	EXPECT_EQ(0, perfmonctl(fd, V20_STOP, NULL, 7));
	touch(1000);
	EXPECT_EQ(0, perfmonctl(fd, V20_READ_PMDS, &pmd, 1));
	EXPECT_FAULTS(1000, pmd.value);
	EXPECT_EQ(0, perfmonctl(fd, V20_UNLOAD_CONTEXT, NULL, 0));
	EXPECT_EQ(0, fcntl(fd, F_GETFD));
}

TEST(commands_without_a_context)
{
	struct v20_reg pmcs[] = { { CONTROL(1), .value = 7 }, { .num = NO_SUCH_REG } };
	struct v20_features features = {};
	int free_fd = next_descriptor();
	unsigned int on = 1;
	char line[64];
	FILE *proc;

	EXPECT_EQ(0, control(0, V20_GET_FEATURES, &features, 1));
	EXPECT_EQ(0x20000, features.version);
	EXPECT_EQ(0, control(0, V20_DEBUG, &on, 1));
	EXPECT_ERRNO(EINVAL, control(0, V20_GET_PMC_RESET_VAL, pmcs, 2));
	EXPECT_EQ(0, pmcs[0].value);
	EXPECT_EQ(0, pmcs[0].flags);
	EXPECT_EQ(V20_REG_INVALID, pmcs[1].flags);
	EXPECT_EQ(free_fd, next_descriptor());

	proc = fopen("/proc/perfmon", "r");
	ASSERT_NE(NULL, proc);
	EXPECT_STREQ("perfmon version           : 2.0\n", fgets(line, sizeof(line), proc) ?: "");
	fclose(proc);
}

TEST(bad_calls)
{
	static const int unknown[] = { -1, 0, 0x06, 0x07, 0x09, 0x0b, 0x0e, 0x12, 0x22, 1 << 30 };
	struct sampler unknown_format = { { .format = { 1 } }, { .size = BUFFER_SIZE } };
	struct sampler tiny = { { .format = V20_DEFAULT_FORMAT }, { .size = 679 } };
	int fd = create(0), free_fd = next_descriptor();
	static struct v20_reg regs[103];

	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++)
		EXPECT_ERRNO(EINVAL, control(fd, unknown[i], regs, 1));
	EXPECT_ERRNO(EINVAL, control(fd, V20_WRITE_PMDS, regs, 0));
	EXPECT_ERRNO(EINVAL, control(fd, V20_WRITE_PMDS, regs, -1));
	EXPECT_ERRNO(EINVAL, control(0, V20_CREATE_CONTEXT, regs, 2));
	EXPECT_EQ(0, control(fd, V20_WRITE_PMDS, regs, 102));
	EXPECT_ERRNO(E2BIG, control(fd, V20_WRITE_PMDS, regs, 103));
	EXPECT_ERRNO(EFAULT, control(fd, V20_WRITE_PMDS, NULL, 1));
	EXPECT_ERRNO(EFAULT, control(fd, V20_WRITE_PMDS, edge_of_memory(PROT_READ) - 160, 1));
	EXPECT_ERRNO(EBADF, control(-1, V20_WRITE_PMCS, regs, 1));
	EXPECT_ERRNO(EBADF, control(STDIN_FILENO, V20_START, NULL, 0));
	EXPECT_ERRNO(EINVAL, control(0, V20_CREATE_CONTEXT, &unknown_format, 1));
	EXPECT_ERRNO(EINVAL, control(0, V20_CREATE_CONTEXT, &tiny, 1));
	EXPECT_ERRNO(EINVAL, create(OLD_CTX_BLOCK | OLD_CTX_SYSTEM_WIDE));
	EXPECT_ERRNO(EINVAL, control(fd, V20_START, NULL, 0));
	EXPECT_ERRNO(EBUSY, control(fd, V20_RESTART, NULL, 0));
	EXPECT_EQ(free_fd, next_descriptor());
}

TEST(the_first_bad_element_is_marked)
{
	struct v20_reg regs[] = {
		{ CONTROL(1), .value = FAULT_CONTROL, .flags = V20_REG_INVALID | OLD_REG_NOTIFY },
		{ CONTROL(2), .reset_pmds = { 1ULL << NO_SUCH_REG } },
		{ .num = 0x10000 },
	};
	struct v20_reg pmds[] = { { .num = 0, .value = 5 }, { .num = 0x10000 } };
	struct v20_debug_reg ibr = {};
	int fd = create(0);

	EXPECT_ERRNO(EINVAL, control(fd, V20_WRITE_PMCS, regs, 3));
	EXPECT_EQ(OLD_REG_NOTIFY, regs[0].flags);
	EXPECT_EQ(V20_REG_INVALID, regs[1].flags);
	EXPECT_EQ(0, regs[2].flags);
	regs[1].reset_pmds[0] = 0;
	EXPECT_ERRNO(EINVAL, control(fd, V20_WRITE_PMCS, regs, 3));
	EXPECT_EQ(0, regs[1].flags);
	EXPECT_EQ(V20_REG_INVALID, regs[2].flags);

	EXPECT_ERRNO(EINVAL, control(fd, V20_WRITE_PMDS, pmds, 2));
	EXPECT_EQ(V20_REG_INVALID, pmds[1].flags);
	EXPECT_ERRNO(EINVAL, control(fd, V20_WRITE_IBRS, &ibr, 1));
	EXPECT_EQ(V20_REG_INVALID, ibr.flags);

	/* The elements before the bad ones were applied. */
	pmds[0].value = 0;
	pmds[1].num = 1;
	EXPECT_EQ(0, control(fd, V20_READ_PMDS, pmds, 2));
	EXPECT_EQ(5, pmds[0].value);
	pmds[1].num = 3;
	EXPECT_ERRNO(EINVAL, control(fd, V20_READ_PMDS, pmds, 2));
	EXPECT_EQ(V20_REG_INVALID, pmds[1].flags);
}

TEST(the_two_writes_come_in_either_order)
{
	for (int pmds_first = 0; pmds_first < 2; pmds_first++) {
		struct perfmon_v20_msg message;
		struct v20_reg pmd = {};
		int fd = create(0);

		ASSERT_EQ(0, pmds_first ? write_period(fd, 500) : 0);
		ASSERT_EQ(0, write_pmcs(fd, OLD_REG_NOTIFY, 0));
		ASSERT_EQ(0, pmds_first ? 0 : write_period(fd, 500));
		ASSERT_EQ(0, start_on_self(fd));
		touch(400);
		EXPECT_FALSE(has_message(fd, 0));
		touch(100);
		ASSERT_TRUE(has_message(fd, PATIENCE_MS));
		EXPECT_EQ(56, read(fd, &message, sizeof(message)));
		EXPECT_EQ(PERFMON_MSG_OVERFLOW, message.type);
		EXPECT_EQ(fd, (int)message.cookie);
		EXPECT_EQ(1, message.pmds[0]);

		EXPECT_EQ(0, control(fd, V20_RESTART, NULL, 0));
		EXPECT_EQ(0, control(fd, V20_READ_PMDS, &pmd, 1));
		EXPECT_EQ(-500ULL, pmd.last_reset);
		EXPECT_FAULTS(0, pmd.value + 500);
		close(fd);
	}
}

TEST(the_buffer_is_mapped_until_close)
{
	const struct perfmon_linear_entry *entry;
	const struct perfmon_v20_header *header;
	int fd = create_sampler(&header), status;

	ASSERT_LE(0, fd);
	EXPECT_EQ(BUFFER_SIZE, header->size);
	EXPECT_EQ(0x20000, header->version);
	EXPECT_ERRNO(EACCES, mprotect((void *)header, 1, PROT_WRITE));
	ASSERT_EQ(0, write_pmcs(fd, 0, 1) ?: write_period(fd, 100) ?: start_on_self(fd));
	touch(1000);
	EXPECT_EQ(10, header->count);
	EXPECT_EQ(128 + 10 * 48, header->offset);
	entry = (const void *)(header + 1);
	EXPECT_EQ(gettid(), (pid_t)entry->tid);
	EXPECT_EQ(-100ULL, entry->last_reset);

	if (!fork())
		_exit(header->count < 10 || close(fd) || is_mapped(header));
	wait(&status);
	EXPECT_EQ(0, status);
	if (!vfork())
		_exit(close(fd));
	wait(&status);
	EXPECT_TRUE(is_mapped(header));
	EXPECT_EQ(0, close(fd));
	EXPECT_FALSE(is_mapped(header));
}

TEST(close_unmaps_nothing_else)
{
	const struct perfmon_v20_header *first, *second;
	int fd = create_sampler(&first), other;

	munmap((void *)first, BUFFER_SIZE);
	other = create_sampler(&second);
	ASSERT_EQ(first, second);
	close(fd);
	ASSERT_TRUE(is_mapped(second));

	ASSERT_EQ(second, mmap((void *)second, BUFFER_SIZE, PROT_READ,
			       MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	close(other);
	EXPECT_TRUE(is_mapped(second));
}

TEST(many_buffers_at_once)
{
	const struct perfmon_v20_header *headers[300];
	int fds[ARRAY_SIZE(headers)];

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		fds[i] = create_sampler(&headers[i]);
		ASSERT_LE(0, fds[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		EXPECT_TRUE(is_mapped(headers[i]));
		close(fds[i]);
		EXPECT_FALSE(is_mapped(headers[i]));
	}
}

TEST(closing_unloads_despite_a_duplicate)
{
	int fd = create(0), copy = dup(fd);

	ASSERT_EQ(0, write_pmcs(fd, 0, 0) ?: start_on_self(fd));
	close(fd);
	EXPECT_ERRNO(EINVAL, control(copy, V20_STOP, NULL, 0));
	EXPECT_EQ(0, start_on_self(copy));
}

TEST(load_targets)
{
	int fd = create(0), system_wide = create(OLD_CTX_SYSTEM_WIDE);
	struct old_load load = {};

	for (load.target = -1; load.target < 2; load.target++)
		EXPECT_ERRNO(EPERM, control(fd, V20_LOAD_CONTEXT, &load, 1));
	load.target = getppid();
	EXPECT_ERRNO(EINVAL, control(system_wide, V20_LOAD_CONTEXT, &load, 1));
	EXPECT_EQ(0, write_pmcs(system_wide, 0, 0) ?: start_on_self(system_wide));
}

static volatile sig_atomic_t notifications;

static void restart_without_reading(int signal, siginfo_t *info, void *state)
{
	notifications += !control(info->si_fd, V20_RESTART, NULL, 0);
}

/* libpfm's Itanium samplers do this, and the original stopped after 31. */
TEST(notifications_go_on_unread)
{
	int fd = create(0);

	handle(SIGIO, restart_without_reading, 0);
	ASSERT_EQ(0, write_pmcs(fd, OLD_REG_NOTIFY, 0) ?: write_period(fd, 10));
	ASSERT_EQ(0, signal_to(fd, getpid()) ?: start_on_self(fd));
	touch(2000);
	EXPECT_BETWEEN(195, 206, notifications);
}

TEST_HARNESS_MAIN
