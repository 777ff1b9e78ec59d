// SPDX-License-Identifier: GPL-2.0
/* A sample's callers, the list of its process's code, and who may see them */
#include <link.h>
#include <sys/resource.h>

#include "spread.h"

#define SYS_GROUP	PERFMON_SYSFS "sys_group"
#define BUFFER_SIZE	(1 << 20)
#define STACK_SIZE	8192
#define SECRET		0x5ec2e75ec2e75ec2ULL
#define PLACE		((char *)0x300000000)

#define with_callers(scope, stack)								\
	context(.flags = (scope) | PERFMON_CTX_CALLERS, .format = PERFMON_FORMAT_RING,		\
		.buffer_size = BUFFER_SIZE, .stack_size = (stack))

/* The simulated Itanium has no unwinder, like the real one. */
static bool has_unwinder(void)
{
	return strcmp(getenv("PERFMON_VM_SIM") ?: "", "montecito");
}

PMU_FIXTURE_RESTORING(callers, has_unwinder(), must(write_file(SYS_GROUP, "-1")));

static const struct perfmon_sample_callers *callers_of(const struct perfmon_ring_sample *sample)
{
	require(sample->record.flags & PERFMON_SAMPLE_CALLERS);
	return (const void *)(keys_of(sample) + 1);
}

static const struct perfmon_ring_code *code_of(const struct perfmon_ring_header *ring,
					       const struct perfmon_ring_sample *sample)
{
	const struct perfmon_ring_code *found = NULL;
	__u16 key = keys_of(sample)->code;

	for_each_record(record, ring) {
		const struct perfmon_ring_code *code = (const void *)record;

		if (record->type != PERFMON_RECORD_CODE || !key)
			continue;
		if (record < &sample->record && code->key == key)
			found = code;
		if (record > &sample->record && code->answers == key)
			return code;
	}
	return found;
}

static __u32 file_at(const struct perfmon_ring_code *code, __u64 address)
{
	for (__u32 i = 0; code && i < code->count; i++)
		if (code->mappings[i].start <= address && address < code->mappings[i].end)
			return code->mappings[i].file;
	return 0;
}

TEST_F(callers, show_in_fdinfo)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", with_callers(0, 0));
	EXPECT_TRUE(strstr(read_file(path), "perfmon-flags:\tmappings callers\n"));
}

static long work_over_a_secret(long units)
{
	volatile __u64 secret = SECRET;

	work(units);
	return secret != SECRET;
}

/* Not a function's pointer, which on big-endian POWER leads to data */
static int return_address(struct dl_phdr_info *object, size_t size, void *result)
{
	*(void **)result = __builtin_return_address(0);
	return 1;
}

static unsigned long address_in_libc(void)
{
	void *address;

	dl_iterate_phdr(return_address, &address);
	return (unsigned long)address;
}

struct sight {
	unsigned int samples, secrets, hidden, lists;
};

static struct sight watch(int fd, int target, struct hand *hand)
{
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	struct sight sight = {};

	must(program(fd, 0, 1));
	sample_every(fd, 5);
	load_and_start(fd, target);
	hand_call(hand, work_over_a_secret, 52);
	must(pm_unload(fd));
	for (__u64 position = 0; (sample = pm_ring_next(ring, &position));) {
		const struct perfmon_sample_callers *callers = callers_of(sample);

		if (sample->tid != (__u32)hand->tid || !is_oracle_ip(sample->ip))
			continue;
		sight.samples++;
		sight.secrets += !!memmem(sample, sample->record.size, &(__u64){ SECRET }, sizeof(__u64));
		sight.hidden += callers->flags == PERFMON_CALLERS_USER_CUT && !callers->user_ip &&
				!callers->nr_user && !callers->nr_regs && !callers->stack_size &&
				!keys_of(sample)->code;
		sight.lists += !!file_at(code_of(ring, sample), address_in_libc());
	}
	require(sight.samples >= 5);
	return sight;
}

#define EXPECT_SEEN(seen) ({				\
	struct sight sight = seen;			\
	EXPECT_IS(sight.secrets, sight.samples);	\
	EXPECT_IS(sight.lists, sight.samples);		\
})

#define EXPECT_HIDDEN(seen) ({			\
	struct sight sight = seen;		\
	EXPECT_IS(sight.hidden, sight.samples);	\
	EXPECT_IS(sight.secrets, 0);		\
})

/* Linux 5.10 lets a user lock less than one of these buffers. */
static void become_member(void)
{
	must(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }));
	become(UID_MEMBER, 0);
}

TEST_F(callers, have_the_stack_and_the_code_in_every_scope)
{
	struct hand *hand = crew_spawn();

	EXPECT_SEEN(watch(with_callers(0, STACK_SIZE), hand->tid, hand));
	EXPECT_SEEN(watch(with_callers(PERFMON_CTX_TREE, STACK_SIZE), hand->pid, hand));
	EXPECT_SEEN(watch(with_callers(PERFMON_CTX_SYSTEM_WIDE, STACK_SIZE), 0, hand_thread(hand)));
}

TEST_F(callers, of_other_users_are_hidden_from_sys_group)
{
	struct hand *stranger = crew_spawn(), *own;

	must(write_file(SYS_GROUP, "%u", device_group()));
	become_member();
	own = crew_spawn();
	EXPECT_HIDDEN(watch(with_callers(PERFMON_CTX_SYSTEM_WIDE, STACK_SIZE), 0, stranger));
	EXPECT_HIDDEN(watch(with_callers(PERFMON_CTX_SYSTEM_WIDE, 0), 0, stranger));
	EXPECT_SEEN(watch(with_callers(PERFMON_CTX_SYSTEM_WIDE, STACK_SIZE), 0, own));
}

static void check_kernel_callers(struct __test_metadata *_metadata, unsigned int levels)
{
	int fd = with_callers(0, 0), source = open("/dev/urandom", O_RDONLY);
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	unsigned int deep = 0, in_kernel = 0;
	static char sink[1 << 16];

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_TIME, 1, levels }));
	must(write_pmd(fd, .num = FIRST, .value = -MSEC, .short_reset = -MSEC));
	load_and_start(fd, SELF);
	while (pm_status(fd).samples < 10) {
		must(read(source, sink, sizeof(sink)));
		spin(100000);
	}
	must(pm_unload(fd));
	for (__u64 position = 0; (sample = pm_ring_next(ring, &position));) {
		const struct perfmon_sample_callers *callers = callers_of(sample);

		deep += callers->nr_kernel >= 2;
		in_kernel += callers->nr_kernel;
		for (unsigned int i = 0; i < callers->nr_kernel; i++)
			EXPECT_TRUE(callers->words[i] >> 63);
	}
	EXPECT_IS(deep > 0, !!(levels & LEVEL_KERNEL));
	EXPECT_IS(in_kernel > 0, !!(levels & LEVEL_KERNEL));
}

TEST_F(callers, in_the_kernel_are_shown_only_with_its_addresses)
{
	check_kernel_callers(_metadata, LEVEL_USER | LEVEL_KERNEL);
	become_member();
	check_kernel_callers(_metadata, LEVEL_USER);
}

/* Each takes the last one's place, so the amount of code stays the same. */
static long map_other_code_and_work(long units)
{
	int fd = memfd_create("code", 0);

	must(ftruncate(fd, 1));
	require(mmap(PLACE, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0) == PLACE);
	close(fd);
	return work(units);
}

TEST_F(callers, get_a_new_list_just_when_code_is_replaced)
{
	int fd = with_callers(0, 0);
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	struct hand *hand = crew_spawn();
	unsigned int files = 0, lists = 0;
	__u32 latest = 0;

	must(program(fd, 0, 1));
	sample_every(fd, 5);
	load_and_start(fd, hand->tid);
	for (int i = 0; i < 4; i++)
		hand_call(hand, map_other_code_and_work, 50);
	must(pm_unload(fd));

	for (__u64 position = 0; (sample = pm_ring_next(ring, &position));) {
		__u32 file = file_at(code_of(ring, sample), (unsigned long)PLACE);

		files += file > latest;
		latest = file ?: latest;
	}
	for_each_record(record, ring)
		lists += record->type == PERFMON_RECORD_CODE;
	EXPECT_IS(files, 4);
	EXPECT_RANGE(lists, 4, 9);
}

/* The stack pointer and the frame pointer are @value meanwhile. No signal may come. */
static long spin_on_stack(long value)
{
	unsigned long rounds = 2000000;

#ifdef __powerpc64__
	asm volatile("mr 9,1; mr 1,%1; mtctr %0; 1: bdnz 1b; mr 1,9"
		     : : "r" (rounds), "r" (value) : "r9", "ctr");
#else
	asm volatile("mov %%rsp,%%r8; mov %%rbp,%%r9; mov %1,%%rsp; mov %1,%%rbp; 1: dec %0; jnz 1b;"
		     "mov %%r8,%%rsp; mov %%r9,%%rbp" : "+c" (rounds) : "d" (value) : "r8", "r9", "cc");
#endif
	return 0;
}

TEST_F(callers, survive_any_stack_pointer)
{
	static unsigned long circle[64];
	const unsigned long values[] = {
		0, 1, 4096, -8, -4096, 1UL << 47, (1UL << 47) - 4104, 1UL << 63, 0xffffffff81000000,
		0xc000000000000100, (unsigned long)&circle[40], (unsigned long)&circle[40] + 1,
	};
	struct hand *hand;

	circle[40] = (unsigned long)&circle[40];
	hand = crew_spawn();
	for (__u64 stack = 0; stack <= STACK_SIZE; stack += STACK_SIZE) {
		int fd = with_callers(0, stack);
		const struct perfmon_ring_header *ring = pm_map(fd);
		const struct perfmon_ring_sample *sample;

		must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_TIME, 1, LEVEL_USER }));
		must(write_pmd(fd, .num = FIRST, .value = -MSEC, .short_reset = -MSEC));
		load_and_start(fd, hand->tid);
		for (size_t i = 0; i < ARRAY_SIZE(values); i++)
			hand_call(hand, spin_on_stack, values[i]);
		must(pm_unload(fd));

		EXPECT_GE(pm_status(fd).samples, ARRAY_SIZE(values));
		for (__u64 position = 0; (sample = pm_ring_next(ring, &position));) {
			const struct perfmon_sample_callers *callers = callers_of(sample);

			EXPECT_LT(callers->nr_user, 20);
			EXPECT_FALSE(callers->stack_size && callers->stack_start >> 63);
		}
	}
}

PMU_FIXTURE(asking_for_callers, true);

static int try_create(__u32 flags, __u16 format, __u64 stack_size)
{
	struct perfmon_create create = {
		.flags = flags,
		.format = format,
		.buffer_size = format ? BUFFER_SIZE : 0,
		.stack_size = stack_size,
	};

	return pm_call(pm_open(), PERFMON_IOC_CREATE, &create, 1);
}

TEST_F(asking_for_callers, is_refused_with_the_cause)
{
	EXPECT_REFUSED(try_create(PERFMON_CTX_MAPPINGS, PERFMON_FORMAT_RING, 8), RESERVED);
	if (!has_unwinder()) {
		EXPECT_REFUSED(try_create(PERFMON_CTX_CALLERS, PERFMON_FORMAT_RING, 0), NO_CALLERS);
		return;
	}
	EXPECT_REFUSED(try_create(PERFMON_CTX_CALLERS, PERFMON_FORMAT_V28, 0), NOT_RING);
	EXPECT_REFUSED(try_create(PERFMON_CTX_CALLERS, PERFMON_FORMAT_RING, 12), STACK_SIZE);
	EXPECT_REFUSED(try_create(PERFMON_CTX_CALLERS, PERFMON_FORMAT_RING, 1ULL << 32), STACK_SIZE);
	EXPECT_BLAMED(STACK_SIZE, NO_INDEX, PERFMON_MAX_STACK_SIZE);
	EXPECT_OK(try_create(PERFMON_CTX_CALLERS, PERFMON_FORMAT_RING, PERFMON_MAX_STACK_SIZE));
}

TEST_HARNESS_MAIN
