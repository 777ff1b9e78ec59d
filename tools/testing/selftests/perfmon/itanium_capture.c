// SPDX-License-Identifier: GPL-2.0
/* The event address registers and the branch trace, in samples and in handlers */
#include <pthread.h>

#include "itanium.h"

PMU_FIXTURE(capture, is_model("montecito"));

static int sampling_data_addresses(struct perfmon_create create, __u32 flags)
{
	int fd = pmu_create(pmu, create);

	set_pmc(fd, 4, DATA_EAR_EVENTS | USER);
	set_pmc(fd, 40, USER);
	sample_every(fd, 1, .smpl_pmds = D_EAR, .flags = flags);
	return fd;
}

static const struct perfmon_create with_ring = {
	.format = PERFMON_FORMAT_RING,
	.buffer_size = 1 << 20,
};

TEST_F(capture, data_addresses_in_samples)
{
	int fd = sampling_data_addresses(with_ring, 0);
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	__u64 position = 0, first = fresh_page(0), seen = 0;

	load_and_start(fd, SELF);
	for (int i = 0; i < 50; i++) {
		work(1);
		pace();
	}
	must(pm_stop(fd));
	while ((sample = pm_ring_next(ring, &position))) {
		EXPECT_IS(sample->pmds, D_EAR);
		EXPECT_IS(sample->values[0], first + seen++ * PAGE);
		EXPECT_IS(sample->values[1] >> 14, 1);
		EXPECT_IS(sample->values[2], (sample->ip & ~0xfULL) | PMD36_VALID);
		EXPECT_TRUE(is_oracle_ip(sample->ip));
	}
	EXPECT_IS(seen, 50);
}

#define RANGE_PAGES 256

static __u64 captured[4 * RANGE_PAGES][3];
static unsigned int captures;

static void read_capture(int signal, siginfo_t *info, void *context)
{
	require(captures < ARRAY_SIZE(captured));
	captured[captures][0] = pm_value(info->si_fd, 32);
	captured[captures][1] = pm_value(info->si_fd, 33);
	captured[captures][2] = pm_value(info->si_fd, 36);
	captures++;
	must(pm_restart(info->si_fd));
}

static void check_handler(struct __test_metadata *_metadata, enum perfmon_dialect dialect)
{
	volatile char *pages = data_pages(4 * RANGE_PAGES), *range = pages + RANGE_PAGES * PAGE;
	int fd = sampling_data_addresses((struct perfmon_create){ .dialect = dialect },
					 PERFMON_PMD_NOTIFY);

	restrict_data(fd, range, RANGE_PAGES * PAGE);
	on_signal(SIGIO, read_capture);
	pm_signal_me(fd, SIGIO);
	load_and_start(fd, SELF);
	store_to_pages(pages, 4 * RANGE_PAGES);
	must(pm_stop(fd));

	ASSERT_EQ(captures, RANGE_PAGES);
	for (unsigned int i = 0; i < captures; i++) {
		EXPECT_IS(captured[i][0], (unsigned long)range + i * PAGE);
		EXPECT_IS(captured[i][1] >> 14, 1);
		EXPECT_IS(captured[i][2] & PMD36_VALID, PMD36_VALID);
	}
}

TEST_F(capture, handler_reads_addresses_in_range_with_no_buffer)
{
	check_handler(_metadata, PERFMON_DIALECT_NATIVE);
}

TEST_F(capture, so_does_a_v20_handler)
{
	check_handler(_metadata, PERFMON_DIALECT_V20);
}

#define CPUS		2
#define CPU_PAGES	512

static pthread_barrier_t barrier;

/* Returns how many of this thread's pages were sampled, in order, on its CPU. */
static void *sample_own_cpu(void *arg)
{
	struct perfmon_create create = with_ring;
	const struct perfmon_ring_sample *sample;
	const struct perfmon_ring_header *ring;
	volatile char *pages = data_pages(CPU_PAGES);
	unsigned long cpu = (unsigned long)arg, found = 0;
	__u64 position = 0;
	int fd;

	pin(0, cpu);
	create.flags = PERFMON_CTX_SYSTEM_WIDE;
	fd = sampling_data_addresses(create, 0);
	ring = pm_map(fd);
	load_and_start(fd, SELF);
	pthread_barrier_wait(&barrier);
	store_to_pages(pages, CPU_PAGES);
	pthread_barrier_wait(&barrier);
	must(pm_stop(fd));

	while ((sample = pm_ring_next(ring, &position))) {
		require(sample->cpu == cpu);
		if (sample->tid == (__u32)gettid())
			found += sample->values[0] == (unsigned long)pages + found * PAGE;
	}
	return (void *)found;
}

/* No PMC has its pm bit set. */
TEST_F(capture, system_wide_on_each_cpu)
{
	pthread_t threads[CPUS];
	void *found;

	pthread_barrier_init(&barrier, NULL, CPUS);
	for (long cpu = 0; cpu < CPUS; cpu++)
		require(!pthread_create(&threads[cpu], NULL, sample_own_cpu, (void *)cpu));
	for (int cpu = 0; cpu < CPUS; cpu++) {
		pthread_join(threads[cpu], &found);
		EXPECT_IS((unsigned long)found, CPU_PAGES);
	}
}

TEST_F(capture, each_thread_keeps_its_own)
{
	struct worker other = worker_spawn();
	int fd = context(), others = context();
	__u64 address = fresh_page(0);

	set_pmc(fd, 40, USER);
	set_pmc(others, 40, USER);
	load_and_start(others, other.pid);
	load_and_start(fd, SELF);
	work(1);
	worker_call(other, work, 5);
	EXPECT_IS(pm_value(fd, 32), address);
	EXPECT_NE(pm_value(others, 32), address);
	EXPECT_NE(pm_value(others, 32), 0);
	worker_exit(other);
}

/* The I-EAR's pm bit is bit 4. */
static void check_code_addresses(struct __test_metadata *_metadata, __u32 flags, __u64 pm)
{
	const unsigned char x86_return = 0xc3;
	char *code = (char *)aligned_pages(1, PROT_READ | PROT_EXEC);
	int file = memfd_create("code", 0), fd = context(.flags = flags);

	require(pwrite(file, &x86_return, 1, 0x40) == 1);
	require(mmap(code, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, file, 0) == code);
	set_pmc(fd, 4, L1I_EAR_EVENTS | USER);
	set_pmc(fd, 37, 0x2000 | pm | USER);
	sample_every(fd, 1, .flags = PERFMON_PMD_NOTIFY);
	load_and_start(fd, SELF);
	((void (*)(void))(code + 0x40))();
	EXPECT_IS(pm_value(fd, 34), (unsigned long)code + 0x40 + 1);
	EXPECT_IS(pm_value(fd, 35), 0xfff);
}

TEST_F(capture, code_addresses_despite_pm)
{
	check_code_addresses(_metadata, 0, 0x10);
}

TEST_F(capture, code_addresses_system_wide)
{
	check_code_addresses(_metadata, PERFMON_CTX_SYSTEM_WIDE, 0);
}

/* The simulator's branches are system calls. */
TEST_F(capture, branch_trace_is_rewound_at_each_sample)
{
	int fd = pmu_create(pmu, with_ring);
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	__u64 position = 0, seen = 0;

	set_pmc(fd, 4, ETB_EVENT | USER);
	set_pmc(fd, 39, 0x300 | USER);
	sample_every(fd, 3, .smpl_pmds = REG(38) | 0xfULL << 48, .reset_pmds = REG(38));
	load_and_start(fd, SELF);
	for (int i = 0; i < 30; i++) {
		getppid();
		pace();
	}
	must(pm_stop(fd));

	for (; (sample = pm_ring_next(ring, &position)); seen++) {
		EXPECT_IS(sample->values[0], 3);
		EXPECT_RANGE(sample->values[1], (unsigned long)getppid - 16,
			     (unsigned long)getppid + 32);
		EXPECT_IS(sample->values[3], sample->values[1]);
		EXPECT_IS(sample->values[4], 0);
	}
	EXPECT_IS(seen, 10);
}

TEST_HARNESS_MAIN
