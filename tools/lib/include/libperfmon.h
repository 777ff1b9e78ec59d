/* SPDX-License-Identifier: MIT */
/*
 * libperfmon: count and sample events by name. See libperfmon(3).
 *
 * A function that fails returns -1 or NULL, sets errno, and leaves a sentence
 * for perfmon_errmsg(). Structures that the library hands out may grow at the end.
 */
#ifndef LIBPERFMON_H
#define LIBPERFMON_H

#include <linux/perfmon.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One context: some events, on a thread, a process, a cgroup or a CPU */
struct perfmon;

#define PERFMON_OPEN_CPU	0x01	/* the target is a CPU */
#define PERFMON_OPEN_START	0x02	/* start at once */
#define PERFMON_OPEN_ON_EXEC	0x04	/* start at the target's next exec */
#define PERFMON_OPEN_MULTIPLEX	0x08	/* events that do not fit may take turns */
#define PERFMON_OPEN_SAMPLE	0x10	/* sample; a period implies it */
#define PERFMON_OPEN_RANDOM	0x20	/* vary each period by up to an eighth */
#define PERFMON_OPEN_ADDRESS	0x40	/* samples carry the data address */
#define PERFMON_OPEN_LOSSLESS	0x80	/* the target sleeps while the buffer is full */
#define PERFMON_OPEN_ANY_BUFFER	0x100	/* take less if the limits refuse buffer_size */
#define PERFMON_OPEN_MAPPINGS	0x200	/* samples carry their mappings and their thread's name */
#define PERFMON_OPEN_TASKS	0x400	/* forks, execs and exits go to perfmon_on_task() */
#define PERFMON_OPEN_CALLERS	0x800	/* MAPPINGS, and perfmon_callers() by unwind tables */
#define PERFMON_OPEN_FRAME_POINTERS 0x1000 /* the same by frame pointers, which is cheaper */

#define PERFMON_OPEN_CGROUP	0x10000	/* the target is a descriptor of a cgroup's directory */
#define PERFMON_OPEN_PROCESS	0x20000	/* it is a process, with its present and future threads */
/* Each of these implies PERFMON_OPEN_PROCESS. */
#define PERFMON_OPEN_CHILDREN	0x40000	/* and the processes that it forks from now on */
#define PERFMON_OPEN_PRESENT_ONLY 0x80000 /* but not its future threads */
#define PERFMON_OPEN_MEMBERS	0x100000 /* keep counts for perfmon_read_members() */

/* Zero is the default for every member but the first. */
struct perfmon_options {
	uint32_t size;		/* sizeof(struct perfmon_options) */
	uint32_t flags;		/* PERFMON_OPEN_* */
	int32_t target;		/* thread or process id, 0 for the caller; or see flags */
	uint32_t engine;	/* enum perfmon_engine_id; 0: direct if it can serve */
	uint64_t period;	/* events between samples; 0: to suit each event */
	uint64_t buffer_size;	/* bytes; a process or a cgroup has so many on each CPU */
	uint64_t turn_ns;	/* for which multiplexed events count at a time */
	uint64_t frequency;	/* samples in a second of running, in place of a period */
	uint64_t stack_size;	/* the most that is copied for PERFMON_OPEN_CALLERS */
	uint64_t range_start;	/* a PMU that can counts only data addresses about from here */
	uint64_t range_end;	/* to just before here */
};

/* struct perfmon_options options = PERFMON_OPTIONS(.period = 100000); */
#define PERFMON_OPTIONS(...)	{ .size = sizeof(struct perfmon_options), __VA_ARGS__ }

struct perfmon *perfmon_open(const char *events, const struct perfmon_options *options);
struct perfmon *perfmon_open_like(const struct perfmon *other,
				  const struct perfmon_options *options);
void perfmon_close(struct perfmon *pm);
int perfmon_start(struct perfmon *pm);
int perfmon_stop(struct perfmon *pm);

#define PERFMON_LEVEL_USER	0x1
#define PERFMON_LEVEL_KERNEL	0x2

#define PERFMON_EVENT_TIME	0x1	/* counts nanoseconds */
#define PERFMON_EVENT_ANY_LEVEL	0x2	/* counts at both levels, whichever was asked for */

struct perfmon_event {
	const char *name;	/* without its levels */
	uint32_t flags;		/* PERFMON_EVENT_* */
	uint32_t levels;	/* PERFMON_LEVEL_* */
	uint64_t period;	/* on average, or the first for a frequency; 0 if not sampled */
	uint64_t control;	/* these three as the generic model's PMCs */
	uint64_t config;
	uint64_t config1;
};

unsigned int perfmon_nr_events(const struct perfmon *pm);
#ifndef __cplusplus
const struct perfmon_event *perfmon_event(const struct perfmon *pm, unsigned int index);
#endif

typedef int (*perfmon_name_fn)(const char *name, const char *source, const char *description,
			       void *data);

int perfmon_list_events(perfmon_name_fn callback, void *data);

/* Ways in which a count is not simply the number of events */
#define PERFMON_COUNT_CLOCK	0x1	/* nanoseconds stand in for cycles */
#define PERFMON_COUNT_PARTIAL	0x2	/* some events went uncounted */
#define PERFMON_COUNT_NEVER_RAN	0x4	/* it has not counted yet */
#define PERFMON_COUNT_SHARED	0x8	/* it takes turns with other events */

struct perfmon_count {
	uint64_t value;
	uint64_t scaled;	/* value * total_ns / active_ns */
	uint64_t active_ns;	/* for which this event counted */
	uint64_t total_ns;	/* for which the context did */
	uint32_t flags;		/* PERFMON_COUNT_* */
	uint32_t reserved[7];
};

int perfmon_read_counts(struct perfmon *pm, struct perfmon_count *counts, unsigned int room);

#define PERFMON_MEMBER_PROCESS	0x1	/* the sum of a process's threads */
#define PERFMON_MEMBER_GONE	0x2	/* its counts are final, and are not given again */

struct perfmon_member {
	uint64_t id;		/* among threads, or among processes, no other has it */
	uint32_t flags;		/* PERFMON_MEMBER_* */
	uint32_t pid;
	uint32_t tid;		/* 0 for a process */
	const char *name;
	const struct perfmon_count *counts;	/* one for each event */
};

typedef void (*perfmon_member_fn)(const struct perfmon_member *member, void *data);

int perfmon_read_members(struct perfmon *pm, perfmon_member_fn callback, void *data);

/* It lasts until perfmon_close(). */
struct perfmon_mapped_file {
	const char *path;	/* as the process that mapped it saw it */
	uint64_t device;
	uint64_t inode;
	uint64_t size;
	uint64_t mtime_ns;
	uint64_t ctime_ns;
	void *data;		/* yours; NULL at first */
};

/* As struct perfmon_ring_mapping */
struct perfmon_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint32_t kind;		/* enum perfmon_mapping_kind */
	uint32_t prot;
	struct perfmon_mapped_file *file;	/* or NULL */
};

int perfmon_open_mapped_file(struct perfmon *pm, const struct perfmon_mapped_file *file, int pid);

struct perfmon_sample {
	uint64_t ip;
	uint64_t address;	/* with PERFMON_OPEN_ADDRESS */
	uint64_t time;		/* CLOCK_MONOTONIC, in nanoseconds */
	uint64_t period;	/* the events that it stands for */
	uint64_t lost;		/* samples, since the one before */
	uint32_t event;		/* index in the list */
	uint32_t flags;		/* PERFMON_SAMPLE_* */
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	/* With PERFMON_OPEN_MAPPINGS, until the callback returns; NULL if not known */
	const char *name;
	const struct perfmon_mapping *mapping;		/* of ip */
	const struct perfmon_mapping *data_mapping;	/* of address */
	uint64_t latency;	/* of the access to address, in cycles; 0 if not known */
};

struct perfmon_frame {
	uint64_t address;	/* within the call, or where an interrupt or a signal struck */
	uint32_t flags;		/* PERFMON_SAMPLE_KERNEL */
	const struct perfmon_mapping *mapping;	/* NULL in the kernel, or if not known */
};

struct perfmon_chain {
	uint32_t flags;		/* PERFMON_CALLERS_KERNEL_CUT and PERFMON_CALLERS_USER_CUT */
	uint32_t count;
	const struct perfmon_frame *frames;	/* from the sample's own caller outwards */
};

/* In the callback of perfmon_drain(), for the sample that it was given */
const struct perfmon_chain *perfmon_callers(struct perfmon *pm);

typedef void (*perfmon_sample_fn)(const struct perfmon_sample *sample, void *data);
typedef void (*perfmon_task_fn)(const struct perfmon_ring_task *record, void *data);

void perfmon_on_task(struct perfmon *pm, perfmon_task_fn callback, void *data);
long perfmon_drain(struct perfmon *pm, perfmon_sample_fn callback, void *data);
int perfmon_wait(struct perfmon *pm, int timeout_ms);

/* The register level */
#ifndef __cplusplus
struct perfmon *perfmon_create(struct perfmon_create *create);
#endif
int perfmon_ioctl(struct perfmon *pm, unsigned long command, void *args, unsigned int count);
int perfmon_fd(const struct perfmon *pm);

/* The calling thread's latest failure */
const char *perfmon_errmsg(void);
const struct perfmon_error *perfmon_last_error(void);
size_t perfmon_explain(char *text, size_t size, unsigned long command,
		       const struct perfmon_error *error);

/* perfmon_read() and perfmon_read_pmds(), always through the kernel */
int perfmon_read_ioctl(struct perfmon *pm, uint64_t *values, unsigned int room);
int perfmon_read_pmds_ioctl(struct perfmon *pm, unsigned int set, uint64_t pmds,
			    uint64_t *values);

/* How every struct perfmon begins. It is for the inline functions below alone. */
struct perfmon_inline {
	const struct perfmon_self *self;
	uintptr_t thread;		/* thread pointer of the only thread that may use it */
	const uint64_t *process;	/* a word that changes in a forked child */
	uint64_t opened_in;		/* what that word was */
	uint64_t pmds;			/* of the events; all ones if that is not enough */
	uint32_t nr_events;
	uint8_t event_of[12];		/* by PMD */
	struct {
		uint32_t pmd;
		uint32_t counter;	/* as RDPMC numbers them */
	} places[12];			/* by event, on x86 */
};

#ifdef __powerpc64__

static inline uintptr_t perfmon_inline_thread(void)
{
	uintptr_t pointer;

	__asm__ volatile("mr %0,13" : "=r"(pointer));
	return pointer;
}

/* The instruction holds the register's number, so this cannot be a loop. */
#define PERFMON_INLINE_PMD(n, pmds, self, place, next, values)				\
	do {										\
		uint64_t hardware;							\
		if (!((pmds) & 1 << (n)))						\
			break;								\
		__asm__ volatile("mfspr %0,770+%1" : "=r"(hardware) : "i"(n) : "memory");	\
		(values)[(place) ? (place)[n] : (next)++] = (self)->base[n] + hardware;	\
	} while (0)

/* Returns whether it could. PMD n goes to values[place[n]], or without @place to the next. */
__attribute__((always_inline))
static inline int perfmon_inline_read(const struct perfmon_inline *head, unsigned int set,
				      uint64_t pmds, const uint8_t *place, uint64_t *values)
{
	const volatile struct perfmon_self *self = head->self;
	unsigned int next;
	uint32_t seq;

	/* Any other thread would add its own hardware counters to this one's base. */
	if (head->thread != perfmon_inline_thread() || head->opened_in != *head->process)
		return 0;
	do {
		seq = self->seq;
		if (self->set != set || (pmds & ~self->live))
			return 0;
		next = 0;
		PERFMON_INLINE_PMD(1, pmds, self, place, next, values);
		PERFMON_INLINE_PMD(2, pmds, self, place, next, values);
		PERFMON_INLINE_PMD(3, pmds, self, place, next, values);
		PERFMON_INLINE_PMD(4, pmds, self, place, next, values);
		PERFMON_INLINE_PMD(5, pmds, self, place, next, values);
		PERFMON_INLINE_PMD(6, pmds, self, place, next, values);
	} while (__builtin_expect(self->seq != seq, 0));
	return 1;
}

#elif defined(__x86_64__)

static inline uintptr_t perfmon_inline_thread(void)
{
	uintptr_t pointer;

	__asm__ volatile("mov %%fs:0,%0" : "=r"(pointer));
	return pointer;
}

static inline int64_t perfmon_inline_rdpmc(uint32_t counter)
{
	int32_t low;

	__asm__ volatile("rdpmc" : "=a"(low) : "c"(counter) : "rdx", "memory");
	return low;
}

/* Returns whether it could. The values go by event, or without @place by PMD. */
__attribute__((always_inline))
static inline int perfmon_inline_read(const struct perfmon_inline *head, unsigned int set,
				      uint64_t pmds, const uint8_t *place, uint64_t *values)
{
	const volatile struct perfmon_self *self = head->self;
	const __u64 *base;
	uint64_t left, *next;
	uint32_t seq;

	/* Any other thread would add its own hardware counters to this one's base. */
	if (head->thread != perfmon_inline_thread() || head->opened_in != *head->process)
		return 0;
	do {
		seq = self->seq;
		if (self->set != set || (pmds & ~self->live))
			return 0;
		/* These barriers keep the plain loads of the bases between those of seq. */
		__asm__ volatile("" : : : "memory");
		base = head->self->base;
		for (left = place ? head->nr_events : 0; left--;)
			values[left] = perfmon_inline_rdpmc(head->places[left].counter) + base[head->places[left].pmd];
		for (left = place ? 0 : pmds, next = values; left; left &= left - 1) {
			unsigned int n = __builtin_ctzll(left);

			*next++ = perfmon_inline_rdpmc(n < 16 ? n : 1U << 30 | (n - 16)) + base[n];
		}
		__asm__ volatile("" : : : "memory");
	} while (__builtin_expect(self->seq != seq, 0));
	return 1;
}

#else

static inline uintptr_t perfmon_inline_thread(void)
{
	return 0;
}

#define perfmon_inline_read(...)	0

#endif

/*
 * One value for each event; @values has @room for so many. Returns 0 if all are
 * plain counts, or else the PERFMON_COUNT_* flags of all the events together.
 */
__attribute__((always_inline))
static inline int perfmon_read(struct perfmon *pm, uint64_t *values, unsigned int room)
{
	const struct perfmon_inline *head = (const struct perfmon_inline *)(void *)pm;

	if (__builtin_expect(room >= head->nr_events &&
			     perfmon_inline_read(head, 0, head->pmds, head->event_of, values), 1))
		return 0;
	return perfmon_read_ioctl(pm, values, room);
}

/* The registers in the mask @pmds, lowest first. Returns as perfmon_read() does. */
__attribute__((always_inline))
static inline int perfmon_read_pmds(struct perfmon *pm, unsigned int set, uint64_t pmds,
				    uint64_t *values)
{
	if (__builtin_expect(perfmon_inline_read((const struct perfmon_inline *)(void *)pm, set,
						 pmds, (const uint8_t *)NULL, values), 1))
		return 0;
	return perfmon_read_pmds_ioctl(pm, set, pmds, values);
}

#ifdef __cplusplus
}

#include "libperfmon.hpp"
#endif

#endif
