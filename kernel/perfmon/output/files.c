// SPDX-License-Identifier: GPL-2.0
/*
 * The table of mapped files; see files.h.
 */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "files.h"

#define MAX_FILES	65536
#define MAX_PATH_BYTES	SZ_8M
#define MAX_HELD	1024	/* as many as a process may usually have open */

struct entry {
	struct hlist_node node;
	struct path held;	/* empty unless the reader may open it, and has not yet */
	kuid_t opener;
	u32 number;
	u64 stamp;
	u64 device, inode, size, mtime_ns, ctime_ns;
	char path[];
};

struct perfmon_files {
	struct mutex lock;	/* for all below but the last two, which are fixed */
	DECLARE_HASHTABLE(by_stamp, 9);
	struct xarray by_number;
	unsigned int nr_files, nr_held, path_bytes;
	char scratch[PATH_MAX];
	kuid_t user;
	bool reads_all;
};

static u64 in_ns(struct timespec64 time)
{
	return timespec64_to_ns(&time);
}

/* A file that is @written through its mapping stays the same file. */
u64 perfmon_inode_stamp(const struct inode *inode, bool written)
{
	u64 stamp = perfmon_mix(perfmon_mix(inode->i_sb->s_dev, inode->i_ino), inode->i_generation);

	if (written)
		return stamp;
	/* A program can set the time of modification, but not that of the change. */
	return perfmon_mix(perfmon_mix(stamp, in_ns(inode_get_ctime(inode))), inode->i_size);
}

static bool caller_reads_all(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_DAC_READ_SEARCH);
}

struct perfmon_files *perfmon_files_create(void)
{
	struct perfmon_files *files = kvzalloc(sizeof(*files), GFP_KERNEL_ACCOUNT);

	if (files) {
		mutex_init(&files->lock);
		xa_init_flags(&files->by_number, XA_FLAGS_ACCOUNT);
		files->user = current_fsuid();
		files->reads_all = caller_reads_all();
	}
	return files;
}

void perfmon_files_destroy(struct perfmon_files *files)
{
	struct entry *entry;
	unsigned long number;

	if (!files)
		return;
	xa_for_each(&files->by_number, number, entry) {
		path_put(&entry->held);
		kfree(entry);
		cond_resched();
	}
	xa_destroy(&files->by_number);
	kvfree(files);
}

static struct entry *add_entry(struct perfmon_files *files, struct file *file, u64 stamp)
{
	const struct path *path = file_user_path(file);
	const char *text = d_path(path, files->scratch, sizeof(files->scratch));
	const struct inode *inode = file_inode(file);
	struct entry *entry;
	size_t size;

	if (IS_ERR(text))
		text = "";
	size = strlen(text) + 1;
	if (files->nr_files == MAX_FILES || files->path_bytes + size > MAX_PATH_BYTES)
		return NULL;
	entry = kzalloc(struct_size(entry, path, size), GFP_KERNEL_ACCOUNT);
	if (!entry || xa_insert(&files->by_number, files->nr_files + 1, entry, GFP_KERNEL_ACCOUNT)) {
		kfree(entry);
		return NULL;
	}

	entry->number = ++files->nr_files;
	entry->stamp = stamp;
	entry->device = new_encode_dev(inode->i_sb->s_dev);
	entry->inode = inode->i_ino;
	entry->size = i_size_read(inode);
	entry->mtime_ns = in_ns(inode_get_mtime(inode));
	entry->ctime_ns = in_ns(inode_get_ctime(inode));
	entry->opener = file->f_cred->fsuid;
	memcpy(entry->path, text, size);
	files->path_bytes += size;
	hash_add(files->by_stamp, &entry->node, stamp);

	/* Opening it this way skips the directories above it, which only its opener has passed. */
	if (S_ISREG(inode->i_mode) && files->nr_held < MAX_HELD &&
	    (files->reads_all || uid_eq(files->user, entry->opener))) {
		entry->held = *path;
		path_get(path);
		files->nr_held++;
	}
	return entry;
}

/* Returns the file's number, or 0 if the table is full. */
u32 perfmon_files_add(struct perfmon_files *files, struct file *file, bool written)
{
	u64 stamp = perfmon_inode_stamp(file_inode(file), written);
	struct entry *entry;

	mutex_lock(&files->lock);
	hash_for_each_possible(files->by_stamp, entry, node, stamp)
		if (entry->stamp == stamp && entry->inode == file_inode(file)->i_ino)
			break;
	entry = entry ?: add_entry(files, file, stamp);
	mutex_unlock(&files->lock);
	return entry ? entry->number : 0;
}

/* Returns a descriptor or an error. Either way the table lets go of the file, or can @keep it. */
static int hand_over(struct perfmon_files *files, struct entry *entry, bool keep)
{
	struct path path = {};
	struct file *file;
	int fd;

	/* The descriptor may have changed hands since the table was made. */
	if (!uid_eq(current_fsuid(), entry->opener) && !caller_reads_all())
		return -EPERM;
	mutex_lock(&files->lock);
	if (keep) {
		path = entry->held;
		path_get(&path);
	} else {
		swap(path, entry->held);
		files->nr_held -= !!path.dentry;
	}
	mutex_unlock(&files->lock);
	if (!path.dentry)
		return -ESTALE;

	file = file_open_root(&path, "", O_RDONLY | O_LARGEFILE | O_NONBLOCK, 0);
	path_put(&path);
	if (IS_ERR(file))
		return PTR_ERR(file);
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		fput(file);
	else
		fd_install(fd, file);
	return fd;
}

/* @files may be NULL. */
int perfmon_files_describe(struct perfmon_files *files, struct perfmon_file *args,
			   struct perfmon_error *err)
{
	struct entry *entry = NULL;
	int ret;

	ret = perfmon_check_reserved(args->reserved0, err) ?: perfmon_check_reserved(args->reserved, err) ?:
	      perfmon_check_flags(args->flags, PERFMON_FILE_OPEN | PERFMON_FILE_KEEP, err);
	if (ret)
		return ret;
	if (files) {
		mutex_lock(&files->lock);
		entry = xa_load(&files->by_number, args->file);
		mutex_unlock(&files->lock);
	}
	if (!entry)
		return perfmon_refuse(err, PERFMON_E_NO_FILE, PERFMON_F_FILE, args->file);

	args->fd = -EBADF;
	if (args->flags & PERFMON_FILE_OPEN)
		args->fd = hand_over(files, entry, args->flags & PERFMON_FILE_KEEP);
	args->device = entry->device;
	args->inode = entry->inode;
	args->size = entry->size;
	args->mtime_ns = entry->mtime_ns;
	args->ctime_ns = entry->ctime_ns;
	strscpy_pad(args->path, entry->path, sizeof(args->path));
	return 0;
}
