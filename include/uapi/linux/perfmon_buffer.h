/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The layout of sampling buffers. <linux/perfmon.h> includes this.
 */
#ifndef _UAPI_LINUX_PERFMON_BUFFER_H
#define _UAPI_LINUX_PERFMON_BUFFER_H

#include <linux/types.h>

/* Every buffer starts with a header of this size. */
#define PERFMON_HEADER_SIZE	128

/*
 * Positions count bytes and never wrap. Position p is at offset
 * data_offset + p % data_size. Load head with acquire ordering, read the
 * records from tail up to it, then hand them back with CONSUME.
 */
struct perfmon_ring_header {
	__u32 version;		/* 1 */
	__u32 data_offset;
	__u64 data_size;
	__u64 head;
	__u64 tail;
	__u64 samples;
	__u64 lost;
	__u32 nr_rings;		/* a tree or a cgroup has one for each CPU; otherwise 0 */
	__u32 stride;		/* from one's header to the next */
	__u64 reserved[9];
};

/* Skip records of unknown type by their size. None wraps round the end. */
enum perfmon_record_type {
	PERFMON_RECORD_PAD,
	PERFMON_RECORD_SAMPLE,
	PERFMON_RECORD_MAPPING,		/* struct perfmon_ring_mapping */
	PERFMON_RECORD_NAME,		/* this and the next three: struct perfmon_ring_task */
	PERFMON_RECORD_FORK,		/* a new thread or process */
	PERFMON_RECORD_EXEC,
	PERFMON_RECORD_EXIT,		/* also of a member that escapes from its tree */
	PERFMON_RECORD_CODE,		/* struct perfmon_ring_code */
};

struct perfmon_record {
	__u16 type;		/* enum perfmon_record_type */
	__u16 flags;
	__u32 size;		/* of the whole record; a multiple of 8 */
};

#define PERFMON_SAMPLE_KERNEL	0x1	/* ip is a kernel address */
#define PERFMON_SAMPLE_INEXACT	0x2	/* ip is where the thread entered the kernel, or 0 */
#define PERFMON_SAMPLE_KEYS	0x4	/* a struct perfmon_sample_keys follows the values */
#define PERFMON_SAMPLE_CALLERS	0x8	/* a struct perfmon_sample_callers follows that */

/* Later versions may add parts after the values, each announced by a flag. */
struct perfmon_ring_sample {
	struct perfmon_record record;
	__u64 ip;
	__u64 time;		/* CLOCK_MONOTONIC, in nanoseconds */
	__u64 period;		/* events since this counter was last loaded */
	__u64 event_id;
	__u32 pid;		/* 0 outside the creator's pid namespace */
	__u32 tid;
	__u32 cpu;
	__u16 set;
	__u16 pmd;		/* the counter that overflowed */
	__u64 lost;		/* overflows lost since the sample before */
	__u64 pmds;		/* the registers in values[], lowest first */
	__u64 values[];
};

/*
 * A key leads from a sample to a record in the same ring. It is 0 if there is none.
 * One below PERFMON_KEY_AHEAD means the latest earlier record of the right type
 * with that key. Any other means the next such record that "answers" it, which
 * is in the ring at the latest when the next CONSUME returns.
 */
#define PERFMON_KEY_AHEAD	512
#define PERFMON_NR_KEYS		576

struct perfmon_sample_keys {
	__u16 ip;		/* its mapping */
	__u16 address;		/* that of the data address */
	__u16 name;		/* the thread's */
	__u16 code;		/* with callers: all the code of its process */
};

#define PERFMON_MAX_CALLERS	127	/* in the kernel, and again by frame pointers */

#define PERFMON_CALLERS_KERNEL_CUT	0x1	/* there were more than are given */
#define PERFMON_CALLERS_USER_CUT	0x2	/* likewise, or they are hidden */
#define PERFMON_CALLERS_32_BIT		0x4	/* the thread runs 32-bit code */
#define PERFMON_CALLERS_STACK_TOP	0x8	/* the copy ends where the stack began */

/*
 * words[] has the kernel's return addresses, innermost first. Then come either the
 * user level's, or its registers and a copy of its stack.
 *
 * Registers are in the order of their DWARF numbers, from 0. On POWER the link
 * register follows r31. There a function need not have a frame, or have saved its
 * return address, so each list of addresses begins with the link register. The user
 * level's goes on with the slot of every frame, the innermost one's included.
 */
struct perfmon_sample_callers {
	__u16 flags;		/* PERFMON_CALLERS_* */
	__u16 nr_kernel;
	__u16 nr_user;
	__u16 nr_regs;
	__u64 user_ip;		/* 0 if the user level is left out */
	__u64 stack_start;	/* the address of the copy */
	__u64 stack_size;	/* a page that was not in memory is given as zeros */
	__u64 words[];
};

enum perfmon_mapping_kind {
	PERFMON_MAPPING_NONE,		/* nothing was found there */
	PERFMON_MAPPING_FILE,
	PERFMON_MAPPING_ANONYMOUS,
	PERFMON_MAPPING_HEAP,
	PERFMON_MAPPING_STACK,
	PERFMON_MAPPING_VDSO,
};

/*
 * Check that it holds the sample's address. Anonymous memory that may be the .bss
 * of the file before it has that file, and the offset that would follow on.
 */
struct perfmon_ring_mapping {
	struct perfmon_record record;
	__u64 start;
	__u64 end;
	__u64 offset;
	__u32 file;		/* for PERFMON_IOC_FILE; 0 if none */
	__u16 kind;		/* enum perfmon_mapping_kind */
	__u16 prot;		/* PROT_* */
	__u16 answers;
	__u16 key;		/* for later samples, or 0 */
	__u32 reserved;
};

#define PERFMON_MAX_CODE_MAPPINGS	2048

/* An address space's executable mappings, lowest first. None if they could not be listed. */
struct perfmon_ring_code {
	struct perfmon_record record;
	__u16 answers;
	__u16 key;		/* for later samples, or 0 */
	__u32 count;
	struct perfmon_ring_mapping mappings[];	/* without their records and keys */
};

#define PERFMON_COMM_SIZE	16

struct perfmon_ring_task {
	struct perfmon_record record;
	__u64 time;
	__u32 pid;
	__u32 tid;
	__u32 parent_pid;	/* these two in FORK */
	__u32 parent_tid;
	char name[PERFMON_COMM_SIZE];
	__u16 key;		/* in NAME */
	__u16 reserved[3];
};

#define PERFMON_FILE_OPEN	0x1
#define PERFMON_FILE_KEEP	0x2	/* with OPEN: it is to be opened once more */

/* A mapped file, as it was when a sample fell into it */
struct perfmon_file {
	__u32 file;		/* in */
	__u32 flags;		/* in: PERFMON_FILE_* */
	__s32 fd;		/* out, like all below: read-only, or a negative errno */
	__u32 reserved0;
	__u64 device;
	__u64 inode;
	__u64 size;
	__u64 mtime_ns;
	__u64 ctime_ns;
	__u64 reserved;
	char path[4096];	/* as the process that mapped it saw it */
};

struct perfmon_v20_header {
	__u64 count;
	__u64 offset;		/* of the next entry */
	__u64 reserved0;
	__u64 overflows;	/* times that the buffer filled */
	__u64 size;
	__u32 version;
	__u32 reserved[21];
};

struct perfmon_v28_header {
	__u64 count;
	__u64 offset;
	__u64 overflows;
	__u64 size;
	__u64 min_space;	/* with less left than this, the buffer is full */
	__u32 version;
	__u32 flags;
	__u64 reserved[10];
};

/* An entry of a linear buffer. values[] follows the counter's smpl_pmds. */
struct perfmon_linear_entry {
	__u32 tid;
	union {
		struct {
			__u8 reserved[3];
			__u8 pmd;
		} v20;
		struct {
			__u16 pmd;
			__u16 reserved;
		} v28;
	};
	__u64 last_reset;
	__u64 ip;
	__u64 time;		/* v2.0: cycle counter; v2.8: nanoseconds */
	__u16 cpu;
	__u16 set;
	__u32 pid;
	__u64 values[];
};

#endif /* _UAPI_LINUX_PERFMON_BUFFER_H */
