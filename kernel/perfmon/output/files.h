/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that a context's samples fell into. Mapping records name one by its
 * number. A path means nothing once the process and its namespaces are gone, so
 * the table also keeps hold of the file until the reader has opened it.
 */
#ifndef PERFMON_OUTPUT_FILES_H
#define PERFMON_OUTPUT_FILES_H

#include <linux/fs.h>
#include <linux/hash.h>

#include "base/error.h"

struct perfmon_files;

/* These may sleep. The table is for the user who makes it. */
struct perfmon_files *perfmon_files_create(void);
void perfmon_files_destroy(struct perfmon_files *files);
u32 perfmon_files_add(struct perfmon_files *files, struct file *file, bool written);
int perfmon_files_describe(struct perfmon_files *files, struct perfmon_file *args,
			   struct perfmon_error *err);

/* Changes when the file is rewritten, or its inode is reused for another. Safe in an NMI. */
u64 perfmon_inode_stamp(const struct inode *inode, bool written);

static inline u64 perfmon_mix(u64 hash, u64 value)
{
	return rol64((hash ^ value) * GOLDEN_RATIO_64, 29);
}

#endif
