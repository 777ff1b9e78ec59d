/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/perfmon. Documentation/ioctl.md is its manual.
 *
 * One open of the device is one context. Every structure has the same layout
 * for 32-bit and 64-bit callers. Unknown flags and reserved fields that are
 * not zero are refused. A set of registers is a mask with bit n for register n.
 */
#ifndef _UAPI_LINUX_PERFMON_H
#define _UAPI_LINUX_PERFMON_H

#include <linux/ioctl.h>
#include <linux/perfmon_buffer.h>
#include <linux/types.h>

#define PERFMON_DEVICE		"/dev/perfmon"
#define PERFMON_ABI_VERSION	1
#define PERFMON_NAME_SIZE	32
#define PERFMON_MAX_REGS	64	/* PMC and PMD numbers are below this */
#define PERFMON_MAX_FREQUENCY	100000
#define PERFMON_MAX_STACK_SIZE	262144
#define PERFMON_SYSCALL_BASE	9000	/* unassigned; published for old programs */

/*
 * Why a call was refused. Each reason has one errno. The numbers never change.
 * "value" is the member of struct perfmon_error; where a comment does not
 * mention it, it is the content of the offending field.
 */
enum perfmon_reason {
	PERFMON_E_NONE,
	PERFMON_E_FAULT,		/* EFAULT: args cannot be read or written */
	PERFMON_E_NO_MEMORY,		/* ENOMEM */
	PERFMON_E_INTERRUPTED,		/* EINTR: by a fatal signal */
	PERFMON_E_UNKNOWN_FLAG,		/* EINVAL: value = the unknown bits */
	PERFMON_E_RESERVED,		/* EINVAL: a reserved field is not zero */
	PERFMON_E_COUNT,		/* EINVAL: value = the count this command takes */
	PERFMON_E_TOO_LONG,		/* E2BIG: value = the longest vector */
	PERFMON_E_BAD_VALUE,		/* EINVAL: not one of the field's choices */
	PERFMON_E_FLAG_CONFLICT,	/* EINVAL: value = flags that exclude each other */

	PERFMON_E_NOT_CREATED,		/* EINVAL: CREATE comes first */
	PERFMON_E_CREATED,		/* EEXIST: CREATE was done already */
	PERFMON_E_NO_MODEL,		/* ENODEV: no such model on this machine */
	PERFMON_E_BUFFER_SMALL,		/* EINVAL: value = the smallest size */
	PERFMON_E_BUFFER_LARGE,		/* E2BIG: value = the largest size */
	PERFMON_E_MEMLOCK,		/* ENOMEM: value = RLIMIT_MEMLOCK in bytes */
	PERFMON_E_BUFFER_TOTAL,		/* ENOMEM: value = smpl_buffer_mem_max */
	PERFMON_E_WATERMARK,		/* EINVAL: value = the largest; 0 if no ring */

	PERFMON_E_NO_PMC,		/* EINVAL: the model has no such PMC */
	PERFMON_E_NO_PMD,		/* EINVAL: the model has no PMD "value" */
	PERFMON_E_NO_DEBUG_REG,		/* EINVAL: the model has no such IBR or DBR */
	PERFMON_E_PMC_BITS,		/* EINVAL: value = bits that may not be set */
	PERFMON_E_PMC_CONFLICT,		/* EINVAL: does not go with PMC "value" */
	PERFMON_E_READ_ONLY,		/* EINVAL: PMD "value" cannot be written or reset */
	PERFMON_E_NOT_COUNTER,		/* EINVAL: this PMD cannot overflow */
	PERFMON_E_NOT_IN_USE,		/* EINVAL: this PMD was never set up */

	PERFMON_E_NO_SET,		/* EINVAL: no such set */
	PERFMON_E_SET_ZERO,		/* EINVAL: set 0 cannot be deleted */
	PERFMON_E_SET_TWICE,		/* EINVAL: the vector names this set twice */
	PERFMON_E_TOO_MANY_SETS,	/* ENOSPC: value = the limit */
	PERFMON_E_NO_TIMEOUT,		/* EINVAL: switching on time needs a timeout */

	PERFMON_E_LOADED,		/* EBUSY: unload first */
	PERFMON_E_NOT_LOADED,		/* EINVAL: load first */
	PERFMON_E_NOT_MASKED,		/* EBUSY: there is nothing to restart */
	PERFMON_E_MASKED,		/* EINVAL: v2.0 cannot start before the restart */
	PERFMON_E_IS_RING,		/* EINVAL: a ring takes CONSUME, not RESTART */
	PERFMON_E_NOT_RING,		/* EINVAL: CONSUME and records need a ring */
	PERFMON_E_POSITION,		/* EINVAL: not between tail and head; value = head */

	PERFMON_E_NO_THREAD,		/* ESRCH: no such thread, or it has exited */
	PERFMON_E_KERNEL_THREAD,	/* EPERM */
	PERFMON_E_THREAD_ACCESS,	/* EPERM: needs ptrace read access or CAP_PERFMON */
	PERFMON_E_THREAD_BUSY,		/* EBUSY: value = process id of the holder */
	PERFMON_E_BLOCK_SELF,		/* EINVAL: nobody could restart the caller */
	PERFMON_E_BLOCK_ACCESS,		/* EPERM: needs ptrace read access or CAP_KILL */
	PERFMON_E_NO_CPU,		/* EINVAL: no such CPU, or it is offline */
	PERFMON_E_CPU_ACCESS,		/* EPERM: needs CAP_PERFMON or sys_group */
	PERFMON_E_CPU_BUSY,		/* EBUSY: value = process id of the holder */
	PERFMON_E_KERNEL_ACCESS,	/* EPERM: needs CAP_PERFMON or sys_group */
	PERFMON_E_LOCKDOWN,		/* EPERM: lockdown forbids the kernel level */

	PERFMON_E_PMU_BUSY,		/* EBUSY: perf_event or the other engine has the PMU */
	PERFMON_E_DEBUG_BUSY,		/* EBUSY: a debugger has the debug registers */
	PERFMON_E_NO_EVENT,		/* ENOENT: this machine cannot count the event */
	PERFMON_E_BAD_EVENT,		/* EINVAL: value = perf_event's errno, if it refused */
	PERFMON_E_FOREIGN_EVENT,	/* ENOENT: the code means something else on this CPU */
	PERFMON_E_NO_LEVEL,		/* EINVAL: an event with no privilege level */
	PERFMON_E_NO_COUNTER,		/* EBUSY: every counter or breakpoint is taken */
	PERFMON_E_NO_INTERRUPT,		/* EOPNOTSUPP: the event cannot signal an overflow */
	PERFMON_E_BREAKPOINT,		/* EINVAL: not an aligned user address and length */
	PERFMON_E_TOO_MANY_EVENTS,	/* ENOSPC: value = the limit on distinct events */
	PERFMON_E_KERNEL_SUPPORT,	/* EOPNOTSUPP: the kernel lacks a hook; see its log */
	PERFMON_E_NOT_MAPPED,		/* EINVAL: SNAPSHOT needs the page at PERFMON_MMAP_SELF */
	PERFMON_E_USER_EVENTS,		/* ENOSPC: value = max_user_events */
	PERFMON_E_SCOPE,		/* EINVAL: does not suit what the context watches */
	PERFMON_E_NO_CGROUP,		/* EBADF: not a descriptor of a version 2 cgroup */
	PERFMON_E_NOT_TALLIED,		/* EINVAL: the latest load lacked PERFMON_LOAD_TALLY */
	PERFMON_E_NO_RING,		/* EINVAL: value = how many rings there are */
	PERFMON_E_NO_FILE,		/* ENOENT: no mapping record has named this file */
	PERFMON_E_FREQUENCY,		/* EINVAL: value = the highest; the lowest is 1 */
	PERFMON_E_NO_CALLERS,		/* EOPNOTSUPP: no call chains on this architecture */
	PERFMON_E_STACK_SIZE,		/* EINVAL: value = the largest; a multiple of 8 */

	PERFMON_NR_REASONS		/* grows; not part of the ABI */
};

/* The structure member at fault */
enum perfmon_field {
	PERFMON_F_NONE,
	PERFMON_F_ARGS,
	PERFMON_F_COUNT,
	PERFMON_F_FLAGS,
	PERFMON_F_RESERVED,
	PERFMON_F_MODEL,
	PERFMON_F_DIALECT,
	PERFMON_F_FORMAT,
	PERFMON_F_BUFFER_SIZE,
	PERFMON_F_WATERMARK,
	PERFMON_F_NUM,
	PERFMON_F_SET,
	PERFMON_F_VALUE,
	PERFMON_F_SMPL_PMDS,
	PERFMON_F_RESET_PMDS,
	PERFMON_F_SWITCH_COUNT,
	PERFMON_F_TIMEOUT,
	PERFMON_F_TARGET,
	PERFMON_F_TAIL,
	PERFMON_F_KIND,
	PERFMON_F_FREQUENCY,
	PERFMON_F_RING,
	PERFMON_F_FILE,
	PERFMON_F_STACK_SIZE,

	PERFMON_NR_FIELDS		/* grows; not part of the ABI */
};

#define PERFMON_NO_INDEX	0xffffffffU
#define PERFMON_NO_REG		0xffff

struct perfmon_error {
	__u32 reason;		/* enum perfmon_reason */
	__u32 field;		/* enum perfmon_field */
	__u32 index;		/* the element, or PERFMON_NO_INDEX */
	__u16 reg;		/* its register, or PERFMON_NO_REG; from LOAD, a PMD */
	__u16 set;		/* the set of that register */
	__u64 value;
};

/* Check the vector and change nothing. For the four WRITE commands. */
#define PERFMON_CALL_DRY_RUN	0x1

/*
 * The argument of every ioctl. A command with no elements also takes NULL.
 * A vector is applied whole or not at all.
 */
struct perfmon_call {
	__u64 args;		/* address of the first element */
	__u32 count;		/* number of elements */
	__u32 flags;
	struct perfmon_error error;	/* out, only on failure */
};

#define PERFMON_IOC(nr)		_IOWR(0xbf, nr, struct perfmon_call)

/*						  elements */
#define PERFMON_IOC_FEATURES	PERFMON_IOC(0)	/* one perfmon_features */
#define PERFMON_IOC_CREATE	PERFMON_IOC(1)	/* one perfmon_create */
#define PERFMON_IOC_WRITE_PMCS	PERFMON_IOC(2)	/* perfmon_pmc[] */
#define PERFMON_IOC_WRITE_PMDS	PERFMON_IOC(3)	/* perfmon_pmd[] */
#define PERFMON_IOC_READ_PMDS	PERFMON_IOC(4)	/* perfmon_reading[] */
#define PERFMON_IOC_WRITE_IBRS	PERFMON_IOC(5)	/* perfmon_pmc[] */
#define PERFMON_IOC_WRITE_DBRS	PERFMON_IOC(6)	/* perfmon_pmc[] */
#define PERFMON_IOC_LOAD	PERFMON_IOC(7)	/* one perfmon_load */
#define PERFMON_IOC_UNLOAD	PERFMON_IOC(8)	/* none */
#define PERFMON_IOC_START	PERFMON_IOC(9)	/* none, or one perfmon_start */
#define PERFMON_IOC_STOP	PERFMON_IOC(10)	/* none */
#define PERFMON_IOC_RESTART	PERFMON_IOC(11)	/* none */
#define PERFMON_IOC_CONSUME	PERFMON_IOC(12)	/* one perfmon_consume */
#define PERFMON_IOC_CREATE_SETS	PERFMON_IOC(13)	/* perfmon_set_desc[] */
#define PERFMON_IOC_DELETE_SETS	PERFMON_IOC(14)	/* perfmon_set_desc[] */
#define PERFMON_IOC_SET_INFO	PERFMON_IOC(15)	/* perfmon_set_info[] */
#define PERFMON_IOC_STATUS	PERFMON_IOC(16)	/* one perfmon_status */
#define PERFMON_IOC_REG_INFO	PERFMON_IOC(17)	/* perfmon_reg_info[] */
#define PERFMON_IOC_SNAPSHOT	PERFMON_IOC(18)	/* none; see struct perfmon_snapshot */
#define PERFMON_IOC_STALL_INFO	PERFMON_IOC(19)	/* perfmon_stall_info[] */
#define PERFMON_IOC_TALLIES	PERFMON_IOC(20)	/* perfmon_tally[] */
#define PERFMON_IOC_FILE	PERFMON_IOC(21)	/* one perfmon_file */

enum perfmon_engine_id {
	PERFMON_ENGINE_DIRECT = 1,
	PERFMON_ENGINE_PERF,
};

/* x86's models run on the perf engine, and under their name with this added on the direct one. */
#define PERFMON_DIRECT_SUFFIX		"-direct"

#define PERFMON_FEATURE_SELF_READ	0x1	/* see struct perfmon_self */
#define PERFMON_FEATURE_DEBUG_REGS	0x2	/* WRITE_IBRS and WRITE_DBRS */

/* Describes a model. Needs no CREATE. */
struct perfmon_features {
	/* in and out. Empty: the context's model, or before CREATE the default. */
	char model[PERFMON_NAME_SIZE];
	__u32 abi_version;
	__u32 engine;		/* enum perfmon_engine_id */
	__u32 flags;		/* PERFMON_FEATURE_* */
	__u32 counter_width;	/* of the hardware; users always see 64 bits */
	__u64 pmcs;
	__u64 pmds;
	__u64 counters;		/* the PMDs that count and overflow */
	__u32 max_vector;	/* elements */
	__u32 max_sets;
	__u64 max_buffer;	/* bytes */
	__u64 reserved[5];
};

/* Message layout, and the few rules on which the interfaces differ */
enum perfmon_dialect {
	PERFMON_DIALECT_NATIVE,
	PERFMON_DIALECT_V20,
	PERFMON_DIALECT_V28,	/* and v3 */
};

enum perfmon_format {
	PERFMON_FORMAT_NONE,
	PERFMON_FORMAT_RING,
	PERFMON_FORMAT_V20,	/* linear: fills, masks, is emptied by RESTART */
	PERFMON_FORMAT_V28,	/* likewise */
};

#define PERFMON_CTX_BLOCK	0x1	/* the thread sleeps while it is masked */
#define PERFMON_CTX_SYSTEM_WIDE	0x2
#define PERFMON_CTX_NO_MSG	0x4	/* signal an overflow, but queue no message */
#define PERFMON_CTX_USER_CONTROL 0x8	/* Itanium: any target may use psr.up */
#define PERFMON_CTX_SHARE	0x10	/* other contexts may have the same thread or CPU */
#define PERFMON_CTX_TREE	0x20	/* watches a process with all its threads */
#define PERFMON_CTX_CGROUP	0x40	/* watches a cgroup with all below it */
#define PERFMON_CTX_TASK_PMDS	0x80	/* has the PMDs of enum perfmon_task_pmd too */
#define PERFMON_CTX_MAPPINGS	0x10000	/* ring samples carry a struct perfmon_sample_keys */
#define PERFMON_CTX_TASKS	0x20000	/* the ring gets records of forks, execs and exits */
#define PERFMON_CTX_CALLERS	0x40000	/* MAPPINGS, and a struct perfmon_sample_callers too */

/* Counters that the module keeps by itself, on any model. They need no PMC. */
enum perfmon_task_pmd {
	PERFMON_PMD_CLOCK = 24,		/* nanoseconds */
	PERFMON_PMD_SWITCHES,
	PERFMON_PMD_MIGRATIONS,
	PERFMON_PMD_FAULTS,		/* these three cannot be sampled */
	PERFMON_PMD_MINOR_FAULTS,
	PERFMON_PMD_MAJOR_FAULTS,
};

struct perfmon_create {
	char model[PERFMON_NAME_SIZE];	/* in and out; empty: the default */
	__u32 flags;		/* PERFMON_CTX_* */
	__u16 dialect;		/* enum perfmon_dialect */
	__u16 format;		/* enum perfmon_format */
	__u64 buffer_size;	/* bytes of each buffer, with its header */
	__u64 watermark;	/* ring: unread bytes that wake the reader; 0: half */
	__u32 cookie;		/* comes back in v2.0 messages */
	__u32 buffer_flags;	/* comes back in the v2.8 header */
	__u64 map_size;		/* out: of all buffers, rounded up to pages */
	union {
		__u64 reserved[7];
		__u64 stack_size;	/* CALLERS: bytes to copy; 0: follow frame pointers */
	};
};

struct perfmon_pmc {
	__u16 num;
	__u16 set;
	__u32 flags;		/* none yet */
	__u64 value;
};

#define PERFMON_PMD_NOTIFY	0x1	/* on overflow, or when a linear buffer fills */
#define PERFMON_PMD_RANDOM	0x2	/* lengthen each period by random & random_mask */
#define PERFMON_PMD_KEEP_VALUES	0x4	/* ignore the members from value to random_seed */
#define PERFMON_PMD_KEEP_ACTIONS 0x8	/* ignore the others, NOTIFY, RANDOM and ADAPT */
#define PERFMON_PMD_ADAPT	0x10	/* after the first, choose each period to keep "frequency" */

/* A counter overflows when it wraps to 0, so a period P is written as -P. */
struct perfmon_pmd {
	__u16 num;
	__u16 set;
	__u32 flags;		/* PERFMON_PMD_* */
	__u64 value;
	__u64 long_reset;	/* loaded by RESTART */
	__u64 short_reset;	/* loaded when counting carries on */
	__u64 random_mask;
	__u32 random_seed;	/* 0: unpredictable */
	__u32 switch_count;	/* overflows that switch sets; 0: never */
	__u64 smpl_pmds;	/* recorded in this counter's samples */
	__u64 reset_pmds;	/* reloaded along with this counter */
	__u64 event_id;		/* comes back in ring samples */
	union {
		__u64 reserved[3];
		__u64 frequency;	/* overflows in a second of counting */
	};
};

#define PERFMON_READ_CLOCK	0x1	/* nanoseconds stand in for cycles */
#define PERFMON_READ_STALLED	0x2	/* for some time it had no hardware counter */
#define PERFMON_READ_NO_EVENT	0x4	/* no PMC gives this counter an event */
#define PERFMON_READ_NEVER_RAN	0x8	/* its set has not counted yet */

struct perfmon_reading {
	__u16 num;		/* in */
	__u16 set;		/* in */
	__u32 flags;		/* out, like all below: PERFMON_READ_* */
	__u64 value;
	__u64 last_reset;	/* the value last written or reloaded */
	__u64 switch_left;	/* overflows until the set is switched */
};

#define PERFMON_TARGET_SELF	(-1)	/* the calling thread, or its CPU */

#define PERFMON_LOAD_START	0x1	/* start at once */
#define PERFMON_LOAD_START_ON_EXEC 0x2	/* start at the thread's next exec */
/* For a tree */
#define PERFMON_LOAD_CHILDREN	0x4	/* processes that members fork become members */
#define PERFMON_LOAD_PRESENT_ONLY 0x8	/* new threads do not */
#define PERFMON_LOAD_TALLY	0x10	/* keep each thread's totals, for TALLIES */

struct perfmon_load {
	__s32 target;		/* thread or process id, CPU number, or a cgroup's descriptor */
	__u32 flags;		/* PERFMON_LOAD_* */
	__u16 set;		/* the first active set */
	__u16 reserved[11];
};

struct perfmon_start {
	__u16 set;		/* becomes the active set */
	__u16 reserved[7];
};

struct perfmon_consume {
	__u64 tail;		/* the reader is done with all before this position */
	union {
		__u64 reserved;
		__u64 ring;	/* of a tree or a cgroup: which one, from 0 */
	};
};

#define PERFMON_SET_SWITCH_OVERFLOW	0x1
#define PERFMON_SET_SWITCH_TIME		0x2

struct perfmon_set_desc {
	__u16 set;
	__u16 flags;		/* PERFMON_SET_* */
	__u32 reserved0;
	__u64 timeout_ns;	/* of the thread's CPU time, or the CPU's */
	__u64 reserved[2];
};

struct perfmon_set_info {
	__u16 set;		/* in */
	__u16 flags;		/* out, like all below */
	__u32 reserved0;
	__u64 runs;
	__u64 active_ns;
	__u64 timeout_left_ns;
	__u64 overflowed_pmds;	/* at the latest overflow */
	__u64 clock_pmds;	/* see PERFMON_READ_CLOCK */
	__u64 stalled_pmds;	/* see PERFMON_READ_STALLED */
	__u64 reserved[3];
};

/* How long a counter that is flagged PERFMON_READ_STALLED went without counting */
struct perfmon_stall_info {
	__u16 num;		/* in */
	__u16 set;		/* in */
	__u32 reserved0;
	__u64 active_ns;	/* out: of the set */
	__u64 stalled_ns;	/* out: the part of it without a hardware counter */
	__u64 reserved;
};

#define PERFMON_TALLY_PMDS	20

#define PERFMON_TALLY_VALID	0x1	/* without it, the list has ended */
#define PERFMON_TALLY_GONE	0x2	/* it has left the tree, and is not listed again */

/* All output: what one thread of a tree has counted in one set */
struct perfmon_tally {
	__u64 thread;		/* a number that is never used again, unlike an id */
	__u64 process;		/* that of its process's first member */
	__u32 pid;
	__u32 tid;
	__u16 set;
	__u16 flags;		/* PERFMON_TALLY_* */
	__u32 reserved0;
	char name[PERFMON_COMM_SIZE];
	__u64 active_ns;
	__u64 pmds;		/* the counters in counts[], lowest first */
	struct {
		__u64 events;
		__u64 stalled_ns;
	} counts[PERFMON_TALLY_PMDS];
};

enum perfmon_state {
	PERFMON_STATE_UNLOADED,
	PERFMON_STATE_LOADED,
	PERFMON_STATE_MASKED,
};

/* Why a context is not counting. None of them: it counts. */
#define PERFMON_WHY_UNLOADED	0x01
#define PERFMON_WHY_STOPPED	0x02
#define PERFMON_WHY_MASKED	0x04	/* waits for RESTART, or for CONSUME */
#define PERFMON_WHY_DISPLACED	0x08	/* another context has its CPU's PMU */
#define PERFMON_WHY_BEFORE_EXEC	0x10
#define PERFMON_WHY_NO_EVENT	0x20	/* the active set has none */
#define PERFMON_WHY_BUFFER_FULL	0x40

/* What ended the latest load */
enum perfmon_end {
	PERFMON_END_NONE,
	PERFMON_END_UNLOAD,
	PERFMON_END_EXIT,
	PERFMON_END_EXEC,	/* of a privileged or unreadable program */
	PERFMON_END_CPU_OFFLINE,
};

/* All output */
struct perfmon_status {
	char model[PERFMON_NAME_SIZE];
	__u32 engine;		/* enum perfmon_engine_id */
	__u32 flags;		/* PERFMON_CTX_* */
	__u32 state;		/* enum perfmon_state */
	__u32 why;		/* PERFMON_WHY_* */
	__u32 end;		/* enum perfmon_end */
	__s32 target;		/* thread or process id, or CPU; else -1 */
	__u16 dialect;
	__u16 format;
	__u16 active_set;
	__u16 nr_sets;
	__u64 overflows;	/* with a buffer, exactly samples + lost */
	__u64 samples;
	__u64 lost;		/* no room in the buffer, or skipped */
	__u64 skipped;		/* periods that passed before the interrupt came */
	__u64 throttles;	/* times that interrupts were held back */
	__u64 notifications;
	__u64 merged;		/* messages folded into an unread one */
	__u64 active_ns;	/* summed over all sets */
	__u64 uncounted_ns;	/* displaced, between sets, or with a counter stalled */
	__u64 clock_pmds;	/* of the active set */
	__u64 stalled_pmds;	/* of the active set */
	__u64 buffer_size;
	__u64 map_size;
	__u64 capacity;		/* samples that fit, at the active set's largest */
	__u64 lost_records;	/* of forks, execs and exits */
	/* Of a tree's latest load */
	__u64 threads;		/* that are or were members */
	__u64 missed;		/* times that a thread could not be followed */
	__u64 untallied;	/* members that TALLIES leaves out */
	__u64 escaped;		/* members that left by a privileged exec */
	char escaped_to[PERFMON_COMM_SIZE];	/* the latest such program */
	__u64 reserved[3];
};

enum perfmon_reg_kind {
	PERFMON_REG_PMC,
	PERFMON_REG_PMD,
};

struct perfmon_reg_info {
	__u16 num;		/* in */
	__u16 kind;		/* in: enum perfmon_reg_kind */
	__u32 width;		/* out, like all below: bits in hardware */
	char name[PERFMON_NAME_SIZE];
	__u64 initial;
	__u64 writable;
	__u64 pmds;		/* that this PMC controls */
	__u64 reserved[2];
};

enum perfmon_msg_type {
	PERFMON_MSG_OVERFLOW = 1,	/* the context is masked */
	PERFMON_MSG_END,		/* the context was unloaded for you */
	PERFMON_MSG_WATERMARK,		/* a ring, or the tallies, want reading */
};

/* read() returns one message, in the layout of the context's dialect. */
struct perfmon_msg {
	__u32 type;		/* enum perfmon_msg_type */
	__u32 end;		/* enum perfmon_end */
	__u32 pid;
	__u32 tid;
	__u32 cpu;
	__u16 set;
	__u16 reserved0;
	__u64 ip;
	__u64 pmds;		/* all that overflowed */
	__u64 merged;		/* earlier messages that this one stands for */
	__u64 reserved[2];
};

struct perfmon_v20_msg {
	__u32 type;
	__u32 cookie;
	__u64 pmds[4];		/* those that overflowed and asked to notify */
	__u64 reserved[2];
};

struct perfmon_v28_msg {
	__u32 type;
	__u32 pid;
	__u16 set;
	__u16 cpu;
	__u32 tid;
	__u64 ip;
	__u64 pmds[5];
};

/* mmap() offsets. Mappings are read-only and stay live, shared or private. */
#define PERFMON_MMAP_BUFFER	0
#define PERFMON_MMAP_SELF	0x40000000

/*
 * SNAPSHOT reads the active set into the mapped page, which is cheaper than a
 * copy to user memory. Any thread may use it. Load seq before and after the
 * values, with read barriers between, and try again if it is odd or changed.
 * "pmds" leaves out counters that READ_PMDS would flag, and all other PMDs.
 */
struct perfmon_snapshot {
	__u32 seq;
	__u16 set;
	__u16 reserved0;
	__u64 pmds;
	__u64 reserved[6];
	__u64 values[PERFMON_MAX_REGS];
};

/*
 * The page at PERFMON_MMAP_SELF, for reading with no system call. Only the
 * monitored thread may use it, and only for the PMDs in "live": the value of
 * PMD n is base[n] plus the hardware register; on x86, plus the low 32 bits of
 * RDPMC as a signed number. Read seq before and after, and try again if it
 * changed. For any other PMD or set, use an ioctl.
 */
struct perfmon_self {
	__u32 seq;
	__u16 set;		/* the active set */
	__u16 reserved0;
	__u64 live;
	__u64 reserved[6];
	__u64 base[PERFMON_MAX_REGS];
	struct perfmon_snapshot snapshot;
};

/*
 * The "generic" model. Counter n is PMD n, described as perf_event describes
 * an event. It counts once its control register has a type.
 */
#define PERFMON_GENERIC_COUNTERS	8
#define PERFMON_GENERIC_CONTROL(n)	(3 * (n))
#define PERFMON_GENERIC_CONFIG(n)	(3 * (n) + 1)	/* or the breakpoint's address */
#define PERFMON_GENERIC_CONFIG1(n)	(3 * (n) + 2)
#define PERFMON_GENERIC_ADDRESS		8	/* PMD: data address of the overflow */

enum perfmon_generic_type {
	PERFMON_GENERIC_OFF,
	PERFMON_GENERIC_HARDWARE,	/* config is a PERF_COUNT_HW_* */
	PERFMON_GENERIC_SOFTWARE,	/* config is a PERF_COUNT_SW_* */
	PERFMON_GENERIC_CACHE,		/* as for PERF_TYPE_HW_CACHE */
	PERFMON_GENERIC_RAW,		/* as for PERF_TYPE_RAW */
	PERFMON_GENERIC_BREAKPOINT,
};

/* The control register */
#define PERFMON_GENERIC_TYPE_MASK	0xff
#define PERFMON_GENERIC_USER		0x100
#define PERFMON_GENERIC_KERNEL		0x200
#define PERFMON_GENERIC_PRECISE(level)	((level) << 12)	/* 0 to 3, as precise_ip */
#define PERFMON_GENERIC_BP_READ		0x10000
#define PERFMON_GENERIC_BP_WRITE	0x20000
#define PERFMON_GENERIC_BP_EXEC		0x40000
#define PERFMON_GENERIC_BP_LEN(bytes)	((bytes) << 24)	/* 1, 2, 4 or 8 */
/* Count on one kind of core alone, named by its PMU's "type" in sysfs. 0: on every kind. */
#define PERFMON_GENERIC_PMU(type)	((__u64)(type) << 48)

/* In Cell's PMC8 to 15: a signal of hardware thread 0 stands for that of whichever counts. */
#define PERFMON_CELL_OWN_THREAD		(1ULL << 56)

#endif /* _UAPI_LINUX_PERFMON_H */
