// SPDX-License-Identifier: GPL-2.0
/*
 * Hands files to a guest that has booted already, with no driver: the stock
 * kernels have none built in. Loading this module logs the addresses of some
 * chunks of memory and returns once the host has filled them, which it does in
 * a snapshot's RAM. The chunks can then be read from debugfs.
 */

#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/io.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#define CHUNK_SIZE	SZ_2M

static unsigned int nr_chunks;
module_param(nr_chunks, uint, 0);

static struct debugfs_blob_wrapper *chunks;
static struct dentry *directory;

static void inbox_free(void)
{
	unsigned int i;

	debugfs_remove(directory);
	for (i = 0; i < nr_chunks; i++)
		free_pages((unsigned long)chunks[i].data, get_order(CHUNK_SIZE));
	kfree(chunks);
}

static int add_chunk(unsigned int index)
{
	struct debugfs_blob_wrapper *chunk = &chunks[index];
	char name[12];

	/* Below x86's hole for devices, an address is also an offset into the RAM. */
	chunk->data = (void *)__get_free_pages(GFP_KERNEL | GFP_DMA32, get_order(CHUNK_SIZE));
	if (!chunk->data)
		return -ENOMEM;
	chunk->size = CHUNK_SIZE;
	snprintf(name, sizeof(name), "%04u", index);
	debugfs_create_blob(name, 0400, directory, chunk);
	pr_notice("inbox: chunk at %llu\n", (u64)virt_to_phys(chunk->data));
	return 0;
}

static int __init inbox_init(void)
{
	unsigned int i;
	char *first;

	if (!nr_chunks)
		return -EINVAL;
	chunks = kcalloc(nr_chunks, sizeof(*chunks), GFP_KERNEL);
	if (!chunks)
		return -ENOMEM;
	directory = debugfs_create_dir("inbox", NULL);
	for (i = 0; i < nr_chunks; i++) {
		if (add_chunk(i)) {
			inbox_free();
			return -ENOMEM;
		}
	}

	first = chunks[0].data;
	WRITE_ONCE(*first, 0);
	pr_notice("inbox: waiting\n");
	while (!READ_ONCE(*first))
		msleep(20);
	return 0;
}

module_init(inbox_init);
module_exit(inbox_free);
MODULE_DESCRIPTION("Receives files from the host of a test guest");
MODULE_LICENSE("GPL");
