// SPDX-License-Identifier: GPL-2.0
/*
 * Where the kernel cannot charge a perf event's memory to anyone, each user may
 * have only so many. One descriptor can hold hundreds, so RLIMIT_NOFILE, which
 * bounds them under perf_event_open(), would not do.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "perf_private.h"

struct perfmon_quota {
	struct hlist_node node;
	kuid_t user;
	unsigned int events;
};

unsigned int perfmon_max_user_events = 16384;

static DEFINE_MUTEX(quota_lock);
static DEFINE_HASHTABLE(quotas, 5);

/* A user can have many ids inside a user namespace, so all those count as its creator. */
static kuid_t responsible_user(void)
{
	struct user_namespace *ns = current_user_ns();
	kuid_t user = current_uid();

	for (; ns->parent; ns = ns->parent)
		user = ns->owner;
	return user;
}

static struct perfmon_quota *find_or_add(kuid_t user)
{
	struct perfmon_quota *quota;

	hash_for_each_possible(quotas, quota, node, __kuid_val(user))
		if (uid_eq(quota->user, user))
			return quota;

	quota = kzalloc(sizeof(*quota), GFP_KERNEL_ACCOUNT);
	if (quota) {
		quota->user = user;
		hash_add(quotas, &quota->node, __kuid_val(user));
	}
	return quota;
}

/* Count one more event for the caller. *@result is to be returned, whoever frees the event. */
int perfmon_quota_take(struct perfmon_quota **result)
{
	unsigned int most = READ_ONCE(perfmon_max_user_events), events = 0;
	struct perfmon_quota *quota;

	mutex_lock(&quota_lock);
	quota = find_or_add(responsible_user());
	if (quota)
		events = ++quota->events;
	mutex_unlock(&quota_lock);

	if (!quota)
		return -ENOMEM;
	if (events > most && !capable(CAP_SYS_RESOURCE)) {
		perfmon_quota_return(quota);
		return -EDQUOT;
	}
	*result = quota;
	return 0;
}

void perfmon_quota_return(struct perfmon_quota *quota)
{
	mutex_lock(&quota_lock);
	if (!--quota->events) {
		hash_del(&quota->node);
		kfree(quota);
	}
	mutex_unlock(&quota_lock);
}
