// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/perfmon: the administrator's settings, and what old programs
 * read. Documentation/ABI/testing/sysfs-kernel-perfmon describes each file.
 */
#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/sysfs.h>
#include <linux/user_namespace.h>

#include "arch/models.h"
#include "context/access.h"
#include "context/context.h"
#include "engine/perf.h"
#include "instance/throttle.h"
#include "sysfs.h"

/*
 * Old programs expect a page. With large pages, that would be more than a vector
 * of their smallest element, v3's pfarg_pmr, which has 16 bytes.
 */
#define OLD_VECTOR_BYTES	min(PAGE_SIZE, PERFMON_MAX_VECTOR * 16UL)

/* A directory. Those of a register carry its description. */
struct node {
	struct kobject kobj;
	struct list_head entry;
	const char *text;	/* its one file of text */
	u64 initial, reserved, address;
	unsigned int width;
};

/* Children come before their parents. */
static LIST_HEAD(nodes);

#define READ_ONLY(file, format, value)							\
static ssize_t file##_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)\
{											\
	return sysfs_emit(buf, format "\n", value);					\
}											\
static struct kobj_attribute file##_attr = __ATTR_RO(file)

static struct node *to_node(struct kobject *kobj)
{
	return container_of(kobj, struct node, kobj);
}

READ_ONLY(version, "%s", to_node(kobj)->text);
READ_ONLY(model, "%s", to_node(kobj)->text);
READ_ONLY(name, "%s", to_node(kobj)->text);
READ_ONLY(dfl_val, "0x%llx", to_node(kobj)->initial);
READ_ONLY(rsvd_msk, "0x%llx", to_node(kobj)->reserved);
READ_ONLY(addr, "0x%llx", to_node(kobj)->address);
READ_ONLY(width, "%u", to_node(kobj)->width);
READ_ONLY(syscall, "%d", PERFMON_SYSCALL_BASE);
READ_ONLY(arg_mem_max, "%lu", OLD_VECTOR_BYTES);
READ_ONLY(smpl_buffer_mem_cur, "%ld", atomic_long_read(&perfmon_buffer_memory));
READ_ONLY(task_sessions_count, "%d", atomic_read(&perfmon_loaded_threads));
READ_ONLY(sys_sessions_count, "%d", atomic_read(&perfmon_loaded_cpus));

static ssize_t models_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	const struct perfmon_model *model;
	int length = 0;

	list_for_each_entry(model, &perfmon_models, node)
		length += sysfs_emit_at(buf, length, "%s %s\n", model->name, model->engine->name);
	return length;
}

static ssize_t smpl_buffer_mem_max_show(struct kobject *kobj, struct kobj_attribute *attr,
					char *buf)
{
	return sysfs_emit(buf, "%lu\n", READ_ONCE(perfmon_buffer_memory_max));
}

static ssize_t smpl_buffer_mem_max_store(struct kobject *kobj, struct kobj_attribute *attr,
					 const char *buf, size_t count)
{
	unsigned long bytes;
	int ret = kstrtoul(buf, 10, &bytes);

	if (ret)
		return ret;
	WRITE_ONCE(perfmon_buffer_memory_max, bytes);
	return count;
}

static ssize_t max_interrupt_rate_show(struct kobject *kobj, struct kobj_attribute *attr,
				       char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(perfmon_max_interrupt_rate));
}

static ssize_t max_interrupt_rate_store(struct kobject *kobj, struct kobj_attribute *attr,
					const char *buf, size_t count)
{
	unsigned int rate;
	int ret = kstrtouint(buf, 10, &rate);

	if (ret)
		return ret;
	if (rate < PERFMON_MIN_INTERRUPT_RATE)
		return -ERANGE;
	perfmon_change_interrupt_rate(rate);
	return count;
}

static ssize_t max_user_events_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(perfmon_max_user_events));
}

static ssize_t max_user_events_store(struct kobject *kobj, struct kobj_attribute *attr,
				     const char *buf, size_t count)
{
	unsigned int events;
	int ret = kstrtouint(buf, 10, &events);

	if (ret)
		return ret;
	WRITE_ONCE(perfmon_max_user_events, events);
	return count;
}

static ssize_t sys_group_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	kgid_t group = READ_ONCE(perfmon_sys_group);

	if (!gid_valid(group))
		return sysfs_emit(buf, "-1\n");
	return sysfs_emit(buf, "%u\n", from_kgid_munged(current_user_ns(), group));
}

static ssize_t sys_group_store(struct kobject *kobj, struct kobj_attribute *attr,
			       const char *buf, size_t count)
{
	kgid_t group = INVALID_GID;
	s64 gid;
	int ret = kstrtos64(buf, 10, &gid);

	if (ret)
		return ret;
	/* The group gets part of CAP_PERFMON, so the writer must have that, and not only uid 0. */
	if (!perfmon_capable())
		return -EPERM;
	if (gid != -1) {
		group = make_kgid(current_user_ns(), gid);
		if (gid != (gid_t)gid || !gid_valid(group))
			return -ERANGE;
	}
	WRITE_ONCE(perfmon_sys_group, group);
	return count;
}

static struct kobj_attribute models_attr = __ATTR_RO(models);
static struct kobj_attribute smpl_buffer_mem_max_attr = __ATTR_RW(smpl_buffer_mem_max);
static struct kobj_attribute max_interrupt_rate_attr = __ATTR_RW(max_interrupt_rate);
static struct kobj_attribute max_user_events_attr = __ATTR_RW(max_user_events);
static struct kobj_attribute sys_group_attr = __ATTR_RW(sys_group);

static const struct attribute *top_files[] = {
	&version_attr.attr, &syscall_attr.attr, &arg_mem_max_attr.attr, &models_attr.attr,
	&smpl_buffer_mem_max_attr.attr, &smpl_buffer_mem_cur_attr.attr,
	&task_sessions_count_attr.attr, &sys_sessions_count_attr.attr,
	&max_interrupt_rate_attr.attr, &sys_group_attr.attr,
	/* Without the perf engine, the list ends here. */
	IS_ENABLED(CONFIG_PERF_EVENTS) ? &max_user_events_attr.attr : NULL, NULL
};

static const struct attribute *register_files[] = {
	&name_attr.attr, &dfl_val_attr.attr, &rsvd_msk_attr.attr, &addr_attr.attr,
	&width_attr.attr, NULL
};

static const struct attribute *format_files[] = { &version_attr.attr, NULL };
static const struct attribute *pmu_files[] = { &model_attr.attr, NULL };
static const struct attribute *no_files[] = { NULL };

static void free_node(struct kobject *kobj)
{
	kfree(to_node(kobj));
}

static const struct kobj_type node_type = {
	.release = free_node,
	.sysfs_ops = &kobj_sysfs_ops,
};

/* Returns NULL on failure, and if @parent is NULL, so that calls can be chained. */
static struct kobject *add_node(struct kobject *parent, const char *name,
				const struct attribute **files, struct node content)
{
	struct node *node = parent ? kmemdup(&content, sizeof(content), GFP_KERNEL) : NULL;

	if (!node)
		return NULL;
	list_add(&node->entry, &nodes);
	if (kobject_init_and_add(&node->kobj, &node_type, parent, "%s", name) ||
	    sysfs_create_files(&node->kobj, files))
		return NULL;
	return &node->kobj;
}

static bool add_register(struct kobject *pmu, const char *kind, unsigned int num,
			 struct node content)
{
	char name[16];

	snprintf(name, sizeof(name), "%s%u", kind, num);
	return add_node(pmu, name, register_files, content);
}

static bool add_pmu(struct kobject *top, const struct perfmon_model *model)
{
	struct kobject *pmu = add_node(top, "pmu_desc", pmu_files,
				       (struct node) { .text = model->title });
	bool ok = pmu;
	unsigned int num;

	perfmon_for_each_reg(num, model->all_pmcs)
		ok &= add_register(pmu, "pmc", num, (struct node) {
			.text = model->pmcs[num].name,
			.initial = model->pmcs[num].initial,
			.reserved = ~model->pmcs[num].writable,
			.address = model->pmcs[num].address,
			.width = 64,
		});
	perfmon_for_each_reg(num, model->all_pmds)
		ok &= add_register(pmu, "pmd", num, (struct node) {
			.text = model->pmds[num].name,
			.reserved = model->read_only_pmds >> num & 1 ? U64_MAX : 0,
			.address = model->pmds[num].address,
			.width = model->counter_pmds >> num & 1 ? model->counter_width : 64,
		});
	return ok;
}

int perfmon_sysfs_init(void)
{
	const struct node format = { .text = "1.0" };
	struct kobject *top, *formats;

	top = add_node(kernel_kobj, "perfmon", top_files, (struct node) { .text = "2.82" });
	formats = add_node(top, "formats", no_files, (struct node) {});
	if (add_node(formats, "default", format_files, format) &&
	    add_node(formats, "ring", format_files, format) &&
	    add_pmu(top, perfmon_default_model()))
		return 0;

	perfmon_sysfs_exit();
	return -ENOMEM;
}

void perfmon_sysfs_exit(void)
{
	struct node *node, *next;

	list_for_each_entry_safe(node, next, &nodes, entry) {
		list_del(&node->entry);
		kobject_put(&node->kobj);
	}
}
