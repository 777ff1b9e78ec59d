/* SPDX-License-Identifier: MIT */
/*
 * The arguments of the three old interfaces. Each structure has one layout on
 * every architecture; tools/testing/legacy compares them with libpfm's.
 */
#ifndef COMPAT_ABI_H
#define COMPAT_ABI_H

#include <stdint.h>

#define OLD_CTX_BLOCK		0x01
#define OLD_CTX_SYSTEM_WIDE	0x02
#define OLD_CTX_FORMAT		0x04	/* v3 */
#define OLD_CTX_NO_MSG		0x80
#define OLD_CTX_INSECURE	0x10000

#define OLD_REG_NOTIFY		0x1
#define OLD_REG_RANDOM		0x2
#define OLD_REG_NO_EMUL64	0x4

/* v2.0 */

#define V20_SYSCALL		1175
#define V20_VERSION		0x20000
#define V20_MAX_BYTES		16384	/* the original's 4096 could not hold Montecito's PMCs */
#define V20_REG_INVALID		0x40000000U
#define V20_REG_UNAVAILABLE	0x80000000U
#define V20_DEFAULT_FORMAT	{ 0x4d, 0x72, 0xbe, 0xc0, 0x06, 0x64, 0x41, 0x43, \
				  0x82, 0xb4, 0xd3, 0xfd, 0x27, 0x24, 0x3c, 0x97 }
#define V20_FORMAT_TEXT		"4d-72-be-c0-06-64-41-43-82-b4-d3-fd-27-24-3c-97"

enum v20_command {
	V20_WRITE_PMCS = 0x01,
	V20_WRITE_PMDS = 0x02,
	V20_READ_PMDS = 0x03,
	V20_STOP = 0x04,
	V20_START = 0x05,
	V20_CREATE_CONTEXT = 0x08,
	V20_RESTART = 0x0a,
	V20_GET_FEATURES = 0x0c,
	V20_DEBUG = 0x0d,
	V20_GET_PMC_RESET_VAL = 0x0f,
	V20_LOAD_CONTEXT = 0x10,
	V20_UNLOAD_CONTEXT = 0x11,
	V20_WRITE_IBRS = 0x20,
	V20_WRITE_DBRS = 0x21,
};

struct v20_context {
	uint8_t format[16];
	uint64_t flags;
	uint32_t reserved0;
	int32_t fd;
	uint64_t buffer;
	uint64_t reserved[11];
};

/* Follows the context, if that names the default format */
struct v20_format {
	uint64_t size;
	uint32_t flags;
	uint32_t reserved[5];
};

struct v20_reg {
	uint32_t num;
	uint32_t reserved0;
	uint64_t value;
	uint64_t flags;
	uint64_t long_reset;
	uint64_t short_reset;
	uint64_t reset_pmds[4];
	uint64_t random_seed;
	uint64_t random_mask;
	uint64_t last_reset;
	uint64_t smpl_pmds[4];
	uint64_t event_id;
	uint64_t reserved[3];
};

struct v20_debug_reg {
	uint32_t num;
	uint32_t reserved0;
	uint64_t value;
	uint64_t flags;
	uint64_t reserved;
};

struct v20_features {
	uint32_t version;
	uint32_t reserved[9];
};

/* v2.8 */

#define V28_MASK_WORDS		5
#define V28_MAX_BYTES		16384	/* or a page, if that is less: arg_mem_max */
#define V28_DEFAULT_FORMAT	"default"
#define V28_FIRST_IBR		256	/* as PMC numbers */
#define V28_FIRST_DBR		264
#define V28_DEBUG_REGS		8

/* Added to PERFMON_SYSCALL_BASE */
enum v28_call {
	V28_CREATE_CONTEXT,
	V28_WRITE_PMCS,
	V28_WRITE_PMDS,
	V28_READ_PMDS,
	V28_LOAD_CONTEXT,
	V28_START,
	V28_STOP,
	V28_RESTART,
	V28_CREATE_EVTSETS,
	V28_GETINFO_EVTSETS,
	V28_DELETE_EVTSETS,
	V28_UNLOAD_CONTEXT,
	V28_NR_CALLS
};

struct v28_context {
	uint32_t flags;
	uint32_t reserved[15];
};

/* The first half of what libpfm sends instead, until it has been initialised */
struct v22_context {
	char format[16];
	uint32_t flags;
	int32_t fd;
	uint64_t reserved[5];
};

struct v28_format {
	uint64_t size;
	uint32_t flags;
	uint32_t reserved[13];
};

/* Begins every register argument of v2.8 and v3, and is all of v3's short one */
struct old_reg {
	uint16_t num;
	uint16_t set;
	uint32_t flags;
	uint64_t value;
};

struct v28_pmc {
	struct old_reg reg;
	uint64_t reserved[4];
};

struct v28_pmd {
	struct old_reg reg;
	uint64_t long_reset;
	uint64_t short_reset;
	uint64_t last_reset;
	uint64_t switch_count;
	uint64_t reset_pmds[V28_MASK_WORDS];
	uint64_t smpl_pmds[V28_MASK_WORDS];
	uint64_t event_id;
	uint64_t random_mask;
	uint32_t random_seed;
	uint32_t reserved[7];
};

struct v28_start {
	uint16_t set;
	uint16_t reserved[15];
};

/* Also v2.0's, which has no sets */
struct old_load {
	int32_t target;
	uint16_t set;
	uint16_t reserved[13];
};

/* Also v3's */
struct old_set_desc {
	uint16_t set;
	uint16_t reserved0;
	uint32_t flags;
	uint64_t timeout;
	uint64_t reserved[6];
};

struct old_available {
	uint64_t pmcs[V28_MASK_WORDS];
	uint64_t pmds[V28_MASK_WORDS];
};

/* Begins the set information of v2.8 and v3 */
struct old_set_info {
	uint16_t set;
	uint16_t reserved;
	uint32_t flags;		/* reserved in v3 */
	uint64_t overflowed[V28_MASK_WORDS];
	uint64_t runs;
	uint64_t timeout;
	uint64_t duration;
};

struct v28_set_info {
	struct old_set_info info;
	struct old_available available;
	uint64_t reserved[6];
};

/* v3 */

#define V3_NO_TARGET		(-1)

/* Added to PERFMON_SYSCALL_BASE */
enum v3_call {
	V3_CREATE,
	V3_WRITE,
	V3_READ,
	V3_ATTACH,
	V3_SET_STATE,
	V3_CREATE_SETS,
	V3_GETINFO_SETS,
	V3_NR_CALLS
};

enum v3_reg_type {
	V3_PMD = 1,
	V3_PMC,
	V3_PMD_ATTR,
};

enum v3_state {
	V3_START = 1,
	V3_STOP,
	V3_RESTART,
};

struct v3_session_info {
	struct old_available available;
	uint64_t reserved[4];
};

struct v3_pmd {
	struct old_reg reg;
	uint64_t long_reset;
	uint64_t short_reset;
	uint64_t random_mask;
	uint64_t smpl_pmds[V28_MASK_WORDS];
	uint64_t reset_pmds[V28_MASK_WORDS];
	uint64_t switch_count;
	uint64_t event_id;
	uint64_t last_reset;
	uint64_t reserved[8];
};

struct v3_set_info {
	struct old_set_info info;
	uint64_t reserved[4];
};

#endif
