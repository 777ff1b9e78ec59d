// SPDX-License-Identifier: GPL-2.0
/*
 * The parameter "events" lists the latest events that the PMU was given, one a
 * line. Writing to it empties the list.
 */
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/sysfs.h>

#include "log.h"

#define LOG_SIZE	32

static DEFINE_MUTEX(log_lock);
static struct perf_event_attr entries[LOG_SIZE];
static unsigned long logged;

void sim_log_event(const struct perf_event_attr *attr)
{
	mutex_lock(&log_lock);
	entries[logged++ % LOG_SIZE] = *attr;
	mutex_unlock(&log_lock);
}

static int log_show(char *page, const struct kernel_param *param)
{
	unsigned long i;
	int length = 0;

	mutex_lock(&log_lock);
	for (i = logged > LOG_SIZE ? logged - LOG_SIZE : 0; i < logged; i++) {
		const struct perf_event_attr *attr = &entries[i % LOG_SIZE];

		length += sysfs_emit_at(page, length,
			"type=%u config=0x%llx config1=0x%llx user=%d kernel=%d host=%d guest=%d\n",
			attr->type, attr->config, attr->config1, !attr->exclude_user,
			!attr->exclude_kernel, !attr->exclude_host, !attr->exclude_guest);
	}
	mutex_unlock(&log_lock);
	return length;
}

static int log_clear(const char *text, const struct kernel_param *param)
{
	mutex_lock(&log_lock);
	logged = 0;
	mutex_unlock(&log_lock);
	return 0;
}

static const struct kernel_param_ops log_ops = { .get = log_show, .set = log_clear };
module_param_cb(events, &log_ops, NULL, 0644);
MODULE_PARM_DESC(events, "the latest events given to the PMU; write to forget them");
