/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf's file format (perf.data-file-format.txt in the kernel's tree), as far as we write it:
 * a header, the events, the records, a table of feature sections, and those sections.
 * Documentation/profiles.md has what we add, and how the first release's files differ.
 */
#ifndef PERFMON_PERFDATA_FORMAT_H
#define PERFMON_PERFDATA_FORMAT_H

#include <linux/perf_event.h>

#include "object.h"

#define MAGIC			0x32454c4946524550ULL	/* "PERFILE2" */
#define RECORD_FINISHED_ROUND	68
#define RECORD_EVENT_UPDATE	78
#define EVENT_UPDATE_NAME	2
#define MAPPING_HAS_BUILD_ID	0x4000
#define BUILD_ID_HAS_SIZE	0x8000
#define KERNEL_PID		((uint32_t)-1)
#define KERNEL_MAPPING		"[kernel.kallsyms]_stext"
#define ANONYMOUS_MAPPING	"//anon"
#define NAMES_VERSION		1

#define SAMPLE_BASICS	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
			 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define SAMPLE_DATA	(PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)

/* In a chain. perf takes it for the start of a hypervisor's part, which is empty. */
#define CHAIN_IS_CUT		PERF_CONTEXT_HV

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC,
	FEATURE_NAMES = 255,		/* ours; perf passes over it */
	NR_FEATURES
};

struct section {
	uint64_t offset, size;
};

struct header {
	uint64_t magic, size, attr_size;
	struct section attrs, data, event_types;
	uint64_t features[NR_FEATURES / 64];
};

/* Ends every record of the kernel's kinds but a sample */
struct sample_id {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint64_t id;
};

/* How MMAP and MMAP2 begin */
struct mapping_record {
	uint32_t pid, tid;
	uint64_t start, size, offset;
};

/* What MMAP2 has next, before the path */
struct mapping_details {
	uint8_t stamp[offsetof(struct stamp, has_build_id)];
	uint32_t prot, flags;
};

struct build_id_record {
	uint32_t pid;
	uint8_t id[BUILD_ID_SIZE], size, reserved[3];
};

#endif
