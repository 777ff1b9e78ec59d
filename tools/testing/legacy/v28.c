// SPDX-License-Identifier: GPL-2.0
/* The calls of v2.8, through the shim or the supervisor. Run with "--model generic". */
#include <limits.h>
#include <pthread.h>
#include <sys/resource.h>

#include "old.h"

#define THREADS		4

static int create(uint32_t flags)
{
	return pfm(V28_CREATE_CONTEXT, &(struct v28_context){ .flags = flags }, NULL, NULL, 0UL);
}

/* Count page faults on PMD0 of a set, and notify after each period, if there is one. */
static int program(int fd, uint16_t set, uint64_t period)
{
	const struct v28_pmc pmcs[] = {
		{ { CONTROL(0), set, .value = FAULT_CONTROL } },
		{ { CONFIG(0), set, OLD_REG_NO_EMUL64, FAULT_CONFIG } },
	};
	const struct v28_pmd pmd = { { 0, set, period ? OLD_REG_NOTIFY : 0, -period }, -period };

	return pfm(V28_WRITE_PMCS, fd, pmcs, 2) ?: pfm(V28_WRITE_PMDS, fd, &pmd, 1);
}

static int load(int fd, int target)
{
	return pfm(V28_LOAD_CONTEXT, fd, &(struct old_load){ .target = target });
}

static int start_on_self(int fd)
{
	return load(fd, gettid()) ?: pfm(V28_START, fd, NULL);
}

static int64_t value(int fd, uint16_t set)
{
	struct v28_pmd pmd = { { .set = set } };

	return pfm(V28_READ_PMDS, fd, &pmd, 1) ?: (int64_t)pmd.reg.value;
}

static size_t longest_vector(void)
{
	FILE *file = fopen("/sys/kernel/perfmon/arg_mem_max", "r");
	char text[32];
	size_t bytes = atol(fgets(text, sizeof(text), file));

	fclose(file);
	return bytes;
}

TEST(counts)
{
	int fd = create(0);

	ASSERT_EQ(0, program(fd, 0, 0) ?: start_on_self(fd));
	touch(1000);
	errno = EDOM;
	EXPECT_EQ(0, pfm(V28_STOP, fd) ?: errno != EDOM);
	touch(1000);
	EXPECT_EQ(0, pfm(V28_UNLOAD_CONTEXT, fd));
	EXPECT_FAULTS(1000, value(fd, 0));
	EXPECT_EQ(0, fcntl(fd, F_GETFD));
	EXPECT_EQ(O_RDONLY, fcntl(fd, F_GETFL) & O_ACCMODE);
}

TEST(close_frees_the_thread_at_once)
{
	for (int round = 0; round < 20; round++) {
		int fd = create(0);

		ASSERT_EQ(0, program(fd, 0, 0) ?: start_on_self(fd));
		close(fd);
	}
}

TEST(a_read_changes_three_members)
{
	struct v28_pmd written = { { .value = 11 }, .switch_count = 3 }, pmd, expected;
	int fd = create(0);

	ASSERT_EQ(0, pfm(V28_WRITE_PMDS, fd, &written, 1));
	memset(&pmd, 0x5a, sizeof(pmd));
	pmd.reg.num = 0;
	pmd.reg.set = 0;
	expected = pmd;
	expected.reg.value = 11;
	expected.last_reset = 11;
	expected.switch_count = 3;
	ASSERT_EQ(0, pfm(V28_READ_PMDS, fd, &pmd, 1));
	EXPECT_EQ(0, memcmp(&expected, &pmd, sizeof(pmd)));
}

TEST(vector_limits)
{
	int fd = create(0), most = longest_vector() / sizeof(struct v28_pmd);
	char *edge = edge_of_memory(PROT_READ), *pmds = edge - most * sizeof(struct v28_pmd);

	EXPECT_EQ(0, pfm(V28_WRITE_PMDS, fd, pmds, most));
	EXPECT_ERRNO(E2BIG, pfm(V28_WRITE_PMDS, fd, pmds, most + 1));
	EXPECT_ERRNO(EINVAL, pfm(V28_WRITE_PMDS, fd, pmds, -1));
	EXPECT_ERRNO(EINVAL, pfm(V28_WRITE_PMDS, fd, pmds, INT_MAX));
	EXPECT_ERRNO(EFAULT, pfm(V28_WRITE_PMDS, fd, edge - 8, 1));
	EXPECT_ERRNO(EFAULT, pfm(V28_READ_PMDS, fd, pmds, 1));
	EXPECT_ERRNO(EFAULT, pfm(V28_WRITE_PMDS, fd, -8UL, 1));
	EXPECT_ERRNO(EFAULT, pfm(V28_LOAD_CONTEXT, fd, NULL));
	EXPECT_ERRNO(EFAULT, pfm(V28_START, fd, edge));
	EXPECT_EQ(0, pfm(V28_WRITE_PMCS, fd, NULL, 0));
	EXPECT_EQ(0, pfm(V28_READ_PMDS, fd, NULL, 0));
	/* The original fetched 200 bytes for each of these. */
	EXPECT_ERRNO(EINVAL, pfm(V28_DELETE_EVTSETS, fd, edge - sizeof(struct old_set_desc), 1));
}

TEST(other_descriptors)
{
	const int fds[] = { -1, 999, STDIN_FILENO, open("/", O_RDONLY) };
	struct v28_set_info any = {};

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		for (int call = V28_WRITE_PMCS; call < V28_NR_CALLS; call++) {
			EXPECT_ERRNO(EBADF, pfm(call, fds[i], &any, 1));
			EXPECT_ERRNO(EBADF, pfm(call, fds[i], &any, 0));
		}
	}
	EXPECT_ERRNO(ENOSYS, pfm(V28_NR_CALLS, 0));
	EXPECT_ERRNO(ENOSYS, pfm(-1, 0));
	EXPECT_EQ(0, fcntl(fds[3], F_SETOWN, getpid()));
	EXPECT_EQ(getpid(), fcntl(fds[3], F_GETOWN));
}

TEST(a_vector_is_applied_up_to_its_bad_element)
{
	static const struct v28_pmd bad[] = {
		{ { .num = NO_SUCH_REG } },
		{ { .num = 256 } },
		{ { .set = 9 } },
		{ { .flags = OLD_REG_NO_EMUL64 } },
		{ .smpl_pmds = { [4] = 1 } },
		{ .reset_pmds = { [1] = 1 } },
	};
	static const struct v28_pmc bad_pmcs[] = {
		{ { V28_FIRST_IBR } }, { { CONFIG(0), .flags = OLD_REG_NOTIFY } },
	};
	struct v28_pmd later = { { .num = 1 } };

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		/* Of two bad ones, the shim may find the second before the module sees the first. */
		struct v28_pmd pmds[] = { { { .value = 7 } }, bad[i], later, bad[3] };
		struct v28_pmd readings[] = { { { .num = 0 } }, later };
		int fd = create(0);

		EXPECT_ERRNO(EINVAL, pfm(V28_WRITE_PMDS, fd, pmds, 4));
		EXPECT_ERRNO(EINVAL, pfm(V28_READ_PMDS, fd, readings, 2));
		EXPECT_EQ(7, readings[0].reg.value);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad_pmcs); i++) {
		struct v28_pmc pmcs[] = {
			{ { CONTROL(0), .value = FAULT_CONTROL } },
			bad_pmcs[i],
			{ { CONTROL(1), .value = FAULT_CONTROL } },
		};
		int fd = create(0);

		EXPECT_ERRNO(EINVAL, pfm(V28_WRITE_PMCS, fd, pmcs, 3));
		EXPECT_EQ(0, value(fd, 0));
		EXPECT_ERRNO(EINVAL, pfm(V28_READ_PMDS, fd, &later, 1));
	}
}

TEST(formats)
{
	struct v28_format format = { .size = 5000, .flags = 7 };
	char *short_name = edge_of_memory(PROT_READ | PROT_WRITE) - 2;
	int free_fd = next_descriptor(), fd;
	static const struct v28_context context;
	const struct perfmon_v28_header *header;

	strcpy(short_name, "d");
	EXPECT_ERRNO(EINVAL, pfm(V28_CREATE_CONTEXT, &context, short_name, &format, sizeof(format)));
	EXPECT_ERRNO(EINVAL, pfm(V28_CREATE_CONTEXT, &context, "defaults", &format, sizeof(format)));
	EXPECT_ERRNO(EINVAL, pfm(V28_CREATE_CONTEXT, &context, "default", &format, 32UL));
	EXPECT_ERRNO(EFAULT, pfm(V28_CREATE_CONTEXT, &context, short_name + 2, &format, 64UL));
	EXPECT_ERRNO(EFAULT, pfm(V28_CREATE_CONTEXT, NULL, NULL, NULL, 0UL));
	EXPECT_EQ(free_fd, pfm(V28_CREATE_CONTEXT, &context, NULL, NULL, 0UL));

	fd = pfm(V28_CREATE_CONTEXT, &context, "default", &format, sizeof(format));
	header = mmap(NULL, format.size, PROT_READ, MAP_PRIVATE, fd, 0);
	ASSERT_NE(MAP_FAILED, header);
	close(fd);
	EXPECT_EQ(5000, header->size);
	EXPECT_EQ(7, header->flags);
	EXPECT_EQ(0x10000, header->version);
}

TEST(create_before_libpfm_is_initialised)
{
	struct v22_context plain = { .flags = OLD_CTX_SYSTEM_WIDE }, sampler = { "default" };
	struct v28_format format = { .size = 5000 };

	ASSERT_LT(0, pfm(V28_CREATE_CONTEXT, &plain, NULL, 0UL));
	EXPECT_EQ(0, load(plain.fd, 0));
	ASSERT_LT(0, pfm(V28_CREATE_CONTEXT, &sampler, &format, sizeof(format)));
	EXPECT_NE(MAP_FAILED, mmap(NULL, format.size, PROT_READ, MAP_PRIVATE, sampler.fd, 0));
}

TEST(out_of_descriptors)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = next_descriptor();
	setrlimit(RLIMIT_NOFILE, &limit);
	EXPECT_ERRNO(EMFILE, create(0));
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

TEST(load_targets)
{
	int fd = create(0), system_wide = create(OLD_CTX_SYSTEM_WIDE);

	EXPECT_ERRNO(ESRCH, load(fd, 0));
	EXPECT_ERRNO(ESRCH, load(fd, -1));
	EXPECT_ERRNO(EINVAL, load(system_wide, -1));
	EXPECT_ERRNO(EINVAL, pfm(V28_LOAD_CONTEXT, fd, &(struct old_load){ gettid(), .set = 1 }));
	/* Unknown flags were never checked. */
	EXPECT_EQ(0, load(create(0xffff0000), gettid()));
	EXPECT_ERRNO(EEXIST, load(fd, gettid()));
}

TEST(sets)
{
	struct old_set_desc sets[] = {
		{ 5, .flags = PERFMON_SET_SWITCH_TIME, .timeout = 1000000000000 },
		{ 6, .flags = 0x10000 },
	};
	struct v28_set_info info[] = { { { .set = 0 } }, { { .set = 5 } } };
	int fd = create(0);

	EXPECT_ERRNO(EINVAL, pfm(V28_CREATE_EVTSETS, fd, sets, 2));
	EXPECT_ERRNO(EINVAL, pfm(V28_GETINFO_EVTSETS, fd, &(struct v28_set_info){ { 6 } }, 1));
	ASSERT_EQ(0, program(fd, 0, 0) ?: program(fd, 5, 0) ?: load(fd, gettid()));
	ASSERT_EQ(0, pfm(V28_START, fd, &(struct v28_start){ .set = 5 }));
	touch(500);
	ASSERT_EQ(0, pfm(V28_UNLOAD_CONTEXT, fd));
	EXPECT_EQ(0, value(fd, 0));
	EXPECT_FAULTS(500, value(fd, 5));

	ASSERT_EQ(0, pfm(V28_GETINFO_EVTSETS, fd, info, 2));
	EXPECT_EQ(PERFMON_SET_SWITCH_TIME, info[1].info.flags);
	EXPECT_EQ(1, info[1].info.runs);
	EXPECT_LT(0, info[1].info.duration);
	EXPECT_BETWEEN(sets[0].timeout / 2, sets[0].timeout - 1, info[1].info.timeout);
	EXPECT_EQ(0x1ff, info[1].available.pmds[0]);
	EXPECT_EQ(0xffffff, info[0].available.pmcs[0]);
	EXPECT_EQ(0, info[0].available.pmcs[4]);

	EXPECT_EQ(0, pfm(V28_DELETE_EVTSETS, fd, sets, 1));
	EXPECT_ERRNO(EINVAL, value(fd, 5));
	sets[1] = sets[0];
	EXPECT_EQ(0, pfm(V28_CREATE_EVTSETS, fd, sets, 2));
}

static __thread volatile sig_atomic_t own_fd, own_signals;
static volatile sig_atomic_t stray_signals;

/* It makes calls of its own, perhaps in the middle of one. */
static void on_overflow(int signal, siginfo_t *info, void *state)
{
	struct perfmon_v28_msg message;

	if (info->si_fd == own_fd && read(own_fd, &message, sizeof(message)) == 64 &&
	    (pid_t)message.tid == gettid() && value(own_fd, 0) >= 0 && !pfm(V28_RESTART, own_fd))
		own_signals++;
	else
		stray_signals++;
}

static void *sample_self(void *flags)
{
	own_fd = create((uintptr_t)flags);
	if (program(own_fd, 0, 10) || load(own_fd, gettid()) || signal_to(own_fd, gettid()) ||
	    pfm(V28_START, own_fd, NULL))
		return NULL;
	while (own_signals < 50 && !stray_signals) {
		touch(3);
		close(create(0));
	}
	pfm(V28_UNLOAD_CONTEXT, own_fd);
	return (void *)(long)own_signals;
}

TEST(a_thread_id_as_owner_gets_its_own_signals)
{
	pthread_t threads[THREADS];
	void *signals;

	handle(SIGIO, on_overflow, SA_RESTART);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, sample_self, NULL);
	EXPECT_LE(50, (long)sample_self(NULL));
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &signals);
		EXPECT_LE(50, (long)signals);
	}
	EXPECT_EQ(0, stray_signals);
}

TEST(blocking_on_oneself)
{
	handle(SIGIO, on_overflow, SA_RESTART);
	EXPECT_LE(50, (long)sample_self((void *)OLD_CTX_BLOCK));
	EXPECT_EQ(0, stray_signals);
}

TEST(a_process_id_as_owner_stays_one)
{
	struct f_owner_ex owner;
	int fd = create(0);

	ASSERT_EQ(0, load(fd, getppid()) ?: signal_to(fd, getpid()));
	ASSERT_EQ(0, fcntl(fd, F_GETOWN_EX, &owner));
	EXPECT_EQ(F_OWNER_PID, owner.type);
	EXPECT_ERRNO(ESRCH, fcntl(fd, F_SETOWN, INT_MAX));
}

TEST_HARNESS_MAIN
