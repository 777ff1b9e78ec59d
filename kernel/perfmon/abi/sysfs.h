/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_ABI_SYSFS_H
#define PERFMON_ABI_SYSFS_H

int perfmon_sysfs_init(void);
void perfmon_sysfs_exit(void);

#endif
