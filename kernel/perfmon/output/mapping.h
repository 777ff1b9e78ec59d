/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_OUTPUT_MAPPING_H
#define PERFMON_OUTPUT_MAPPING_H

#include "files.h"
#include "space.h"

/*
 * Fill in @record for the mapping at @address, or leave it alone if there is none. Unless
 * @file_pages is NULL, the mapping must still be of that address space. May sleep.
 */
void perfmon_mapping_describe(struct mm_struct *mm, unsigned long address, const void *file_pages,
			      struct perfmon_files *files, struct perfmon_ring_mapping *record);

/*
 * A record of all the code in @mm, to be freed with kvfree(), or NULL. While @stamp is
 * not empty and holds, the record is still true. May sleep.
 */
struct perfmon_ring_code *perfmon_mapping_list_code(struct mm_struct *mm, struct perfmon_files *files,
						    struct perfmon_code_stamp *stamp);

#endif
