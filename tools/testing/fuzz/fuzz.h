/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run is a series of rounds. A round is a pid namespace of actors, which are
 * threads and processes that take steps. The seed and the round's number decide
 * each actor's choices; the scheduler decides how they interleave.
 */
#ifndef FUZZ_H
#define FUZZ_H

#include <sys/types.h>

#include "lib/pmu.h"
#include "lib/random.h"

#define COUNT_OF(array)	(sizeof(array) / sizeof((array)[0]))

#define NR_COMMANDS	(_IOC_NR(PERFMON_IOC_FILE) + 1)
#define MAX_MODELS	24
#define MAX_VECTOR	1024
#define NR_TIDS		8

/* Contexts live at fixed descriptors, so that no call can stray to another file. */
#define NR_SLOTS	6
#define FIRST_SLOT	100
#define SHARED_FD	99
#define CGROUP_FD	98

#define SPREAD		(PERFMON_CTX_TREE | PERFMON_CTX_CGROUP)
#define TASK_PMDS	(REG(PERFMON_PMD_MAJOR_FAULTS + 1) - REG(PERFMON_PMD_CLOCK))

/* A copy of this program whose exec raises privilege */
#define SETGID_COPY	"/tmp/perfmon-fuzz-setgid"

enum role {
	ROLE_ROOT,
	ROLE_MIXED,	/* root, whose children give it up and keep its contexts */
	ROLE_MEMBER,
	ROLE_SYS_GROUP,	/* may count in the kernel, but may not see its addresses */
	NR_ROLES
};

struct model {
	struct perfmon_features features;
	struct perfmon_reg_info pmcs[PERFMON_MAX_REGS];
	__u64 writable_pmds;
};

/* What the run has come across */
enum sight {
	SEEN_STEP,
	SEEN_MESSAGE,
	SEEN_SIGNAL,
	SEEN_MAPPING,
	SEEN_SAMPLE,
	SEEN_KERNEL_SAMPLE,
	SEEN_MASKED,
	SEEN_DISPLACED,
	SEEN_LOSS,
	SEEN_THROTTLE,
	SEEN_SET_SWITCH,
	SEEN_END_BY_EXIT,
	SEEN_END_BY_EXEC,
	SEEN_END_BY_OFFLINE,
	SEEN_FORK,
	SEEN_THREAD,
	SEEN_EXEC,
	SEEN_HOTPLUG,
	SEEN_ROUND,
	SEEN_STANDSTILL,
	SEEN_GROWN_TREE,
	SEEN_ESCAPE,
	SEEN_CGROUP,
	SEEN_RECORD,
	NR_SIGHTS
};

/* Mapped by every process of the run, and again after an exec */
struct shared {
	__u64 seed;
	__u64 round;
	enum role role;
	bool verbose;
	bool alone;
	unsigned int nr_models;
	struct model models[MAX_MODELS];
	pid_t tids[NR_TIDS];		/* of recent actors, dead or alive */

	unsigned long violations;
	unsigned long calls[NR_COMMANDS + 1];	/* the last: unknown commands */
	unsigned long successes[NR_COMMANDS + 1];
	unsigned long reasons[PERFMON_NR_REASONS];
	unsigned long loads[MAX_MODELS];
	unsigned long sights[NR_SIGHTS];
};

extern struct shared *shared;

#define tally(counter)	__atomic_fetch_add(&shared->counter, 1, __ATOMIC_RELAXED)

/* What a process believes of a descriptor. Other actors make it wrong at times. */
struct slot {
	unsigned int model;
	unsigned int nr_sets;
	__u32 flags;
	__u16 format;
	bool loaded;
	__u64 head;
};

extern struct slot slots[NR_SLOTS];

static inline int slot_fd(const struct slot *slot)
{
	return FIRST_SLOT + (slot - slots);
}

static inline const struct model *slot_model(const struct slot *slot)
{
	return &shared->models[slot->model];
}

/* actor.c */
void actor_main(__u64 seed, unsigned int steps) __attribute__((noreturn));

/* arguments.c: fills in plausible elements, and returns how many */
extern const struct command {
	const char *name;
	size_t size;
	unsigned int weight;
	__u32 (*make)(struct slot *slot, void *args);
} commands[NR_COMMANDS];

__u64 any_number(void);
unsigned int any_bit_of(__u64 mask);
__u16 any_set(const struct slot *slot);

/* events.c */
void models_discover(void);
int model_number(const char *name);
int model_address_pmd(const struct model *model);
__u32 make_events(const struct slot *slot, __u16 set, struct perfmon_pmc *pmcs);

/* call.c. These return 0 or a negative errno. */
void call_init(void);
int call_checked(int fd, unsigned int command, void *args, __u32 count, __u32 flags);
int call_command(struct slot *slot, unsigned int command);
int call_any(struct slot *slot);

/* mapping.c */
void step_inspect_buffer(struct slot *slot);
void map_self_page(struct slot *slot);
void step_map_anyhow(struct slot *slot);

/* invariant.c */
#define invariant(truth) (!(truth) ? violated(__FILE__, __LINE__, #truth) : (void)0)
void violated(const char *file, int line, const char *what);

bool is_zero(const void *bytes, size_t size);
void check_address(__u64 address);
void check_refusal(int ret, const struct perfmon_call *call);
void check_result(unsigned int command, const void *args, __u32 count);
void check_message(const void *message, size_t size, __u16 dialect);
void check_buffer(const void *copy, size_t size, const struct perfmon_status *status);

#endif
