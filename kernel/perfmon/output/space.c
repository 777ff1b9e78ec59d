// SPDX-License-Identifier: GPL-2.0
/*
 * Watching address spaces; see space.h. All contexts share one notifier on each.
 */
#include <linux/mm.h>
#include <linux/mmu_notifier.h>
#include <linux/slab.h>

#include "space.h"

struct code_range {
	unsigned long start, end;
};

struct perfmon_space {
	struct mmu_notifier notifier;
	atomic_long_t changes;
	spinlock_t lock;		/* for the next two */
	struct code_range *ranges;	/* of the latest list, lowest first */
	unsigned int nr_ranges;
};

static struct perfmon_space *space_of(struct mmu_notifier *notifier)
{
	return container_of(notifier, struct perfmon_space, notifier);
}

static bool has_code(const struct perfmon_space *space, unsigned long start, unsigned long end)
{
	unsigned int low = 0, high = space->nr_ranges;

	lockdep_assert_held(&space->lock);

	while (low < high) {
		unsigned int middle = low + (high - low) / 2;

		if (space->ranges[middle].end <= start)
			low = middle + 1;
		else
			high = middle;
	}
	return low < space->nr_ranges && space->ranges[low].start < end;
}

static int invalidate(struct mmu_notifier *notifier, const struct mmu_notifier_range *range)
{
	struct perfmon_space *space = space_of(notifier);

	if (range->event != MMU_NOTIFY_UNMAP)
		return 0;
	spin_lock(&space->lock);
	if (has_code(space, range->start, range->end))
		atomic_long_inc(&space->changes);
	spin_unlock(&space->lock);
	return 0;
}

static struct mmu_notifier *alloc_space(struct mm_struct *mm)
{
	struct perfmon_space *space = kzalloc(sizeof(*space), GFP_KERNEL_ACCOUNT);

	if (!space)
		return ERR_PTR(-ENOMEM);
	spin_lock_init(&space->lock);
	return &space->notifier;
}

static void free_space(struct mmu_notifier *notifier)
{
	kfree(space_of(notifier)->ranges);
	kfree(space_of(notifier));
}

static const struct mmu_notifier_ops notifier_ops = {
	.invalidate_range_start = invalidate,
	.alloc_notifier = alloc_space,
	.free_notifier = free_space,
};

void perfmon_stamp_begin(struct perfmon_code_stamp *stamp, struct mm_struct *mm)
{
	struct mmu_notifier *notifier;

	if (mmap_write_lock_killable(mm))
		return;
	notifier = mmu_notifier_get_locked(&notifier_ops, mm);
	mmap_write_unlock(mm);
	if (!IS_ERR(notifier))
		*stamp = (struct perfmon_code_stamp) { .mm = mm, .space = space_of(notifier) };
}

/*
 * munmap() takes a mapping away before it tells the notifiers, and we may list the code
 * in between. The notifier then finds no code there, so a new list is a change too.
 */
void perfmon_stamp_finish(struct perfmon_code_stamp *stamp, const struct perfmon_ring_code *code)
{
	struct perfmon_space *space = stamp->space;
	struct code_range *ranges;
	unsigned int i;

	if (!space)
		return;
	ranges = kmalloc_array(code->count, sizeof(*ranges), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!ranges) {
		perfmon_stamp_drop(stamp);
		return;
	}
	for (i = 0; i < code->count; i++)
		ranges[i] = (struct code_range) { code->mappings[i].start, code->mappings[i].end };

	spin_lock(&space->lock);
	if (space->nr_ranges != i || memcmp(space->ranges, ranges, i * sizeof(*ranges))) {
		swap(space->ranges, ranges);
		space->nr_ranges = i;
		atomic_long_inc(&space->changes);
	}
	stamp->changes = atomic_long_read(&space->changes);
	spin_unlock(&space->lock);
	stamp->exec_vm = stamp->mm->exec_vm;
	kfree(ranges);
}

void perfmon_stamp_drop(struct perfmon_code_stamp *stamp)
{
	if (stamp->space)
		mmu_notifier_put(&stamp->space->notifier);
	*stamp = (struct perfmon_code_stamp) {};
}

bool perfmon_stamp_holds(const struct perfmon_code_stamp *stamp)
{
	return stamp->exec_vm == READ_ONCE(stamp->mm->exec_vm) &&
	       stamp->changes == atomic_long_read(&stamp->space->changes);
}

void perfmon_stamp_outdate(const struct perfmon_code_stamp *stamp)
{
	atomic_long_inc(&stamp->space->changes);
}

/* Notifiers are freed after a grace period, by our code. */
void perfmon_spaces_exit(void)
{
	mmu_notifier_synchronize();
}
