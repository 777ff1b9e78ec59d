/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_ABI_DEVICE_H
#define PERFMON_ABI_DEVICE_H

#include <linux/miscdevice.h>

extern struct miscdevice perfmon_device;

long perfmon_ioctl(struct file *file, unsigned int cmd, unsigned long arg);

#endif
