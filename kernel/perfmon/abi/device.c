// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/perfmon as a file. A mapping holds the file open, so release comes only
 * when the last descriptor and the last mapping are both gone.
 */
#include <linux/module.h>
#include <linux/poll.h>

#include "context/commands.h"
#include "device.h"
#include "status.h"

static int device_open(struct inode *inode, struct file *file)
{
	file->private_data = perfmon_context_alloc();
	return file->private_data ? stream_open(inode, file) : -ENOMEM;
}

static int device_flush(struct file *file, fl_owner_t owner)
{
	if (current->flags & PF_EXITING)
		perfmon_stop_blocking(file->private_data);
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	perfmon_context_close(file->private_data);
	return 0;
}

static ssize_t device_read(struct file *file, char __user *to, size_t size, loff_t *unused)
{
	struct perfmon_context *ctx = file->private_data;

	if (!perfmon_context_model(ctx))
		return -EINVAL;
	return perfmon_messages_read(&ctx->output.messages, to, size, file->f_flags & O_NONBLOCK);
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct perfmon_context *ctx = file->private_data;

	poll_wait(file, &ctx->output.messages.readers, table);
	/* Pairs with wq_has_sleeper() in perfmon_messages_wake(). */
	smp_mb();
	return perfmon_messages_waiting(&ctx->output.messages) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int device_fasync(int fd, struct file *file, int on)
{
	struct perfmon_context *ctx = file->private_data;

	return fasync_helper(fd, file, on, &ctx->output.messages.fasync);
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	return perfmon_context_mmap(file->private_data, vma);
}

static void device_show_fdinfo(struct seq_file *seq, struct file *file)
{
	perfmon_status_show(file->private_data, seq);
}

static const struct file_operations device_ops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.flush = device_flush,
	.release = device_release,
	.read = device_read,
	.poll = device_poll,
	.fasync = device_fasync,
	.mmap = device_mmap,
	.unlocked_ioctl = perfmon_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.show_fdinfo = device_show_fdinfo,
};

/* The udev rule gives it to the perfmon group. */
struct miscdevice perfmon_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "perfmon",
	.fops = &device_ops,
	.mode = 0660,
};
