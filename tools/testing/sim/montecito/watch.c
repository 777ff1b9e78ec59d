// SPDX-License-Identifier: GPL-2.0
/*
 * Loads and stores are seen through the guest's four watchpoints, aimed at the
 * first words of the data ranges. They are borrowed from perf only while the
 * driver holds the debug registers.
 *
 * x86 cannot watch for loads alone, or say where an access began. The first
 * watchpoint that an access hits tells, since they are in this order: stores
 * to the word, any access to its first byte, any access to the word.
 */
#include <linux/cpu.h>
#include <linux/hw_breakpoint.h>

#include "kcompat/perf_event.h"
#include "sim.h"

#define WORD		8
#define DATA_RANGES	4

struct aim {
	u64 address;
	enum { STORE, LOAD, FIRST_BYTE, MISALIGNED } kind;
};

struct watchpoints {
	bool borrowed;
	struct irq_work hit;		/* pending until the debug trap is over */
	struct perf_event *events[HBP_NUM];
	struct aim aims[HBP_NUM];	/* a spare one watches for stores to address 0 */
};

static DEFINE_PER_CPU(struct watchpoints, watchpoints);
static DEFINE_MUTEX(borrow_lock);
static unsigned int borrowers;

static void trap_is_over(struct irq_work *work)
{
}

static void on_access(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	const struct aim *aim = event->overflow_handler_context;

	if (!irq_work_queue(this_cpu_ptr(&watchpoints.hit)))
		return;
	sim_retire(&(struct sim_instruction){
		.action = SIM_WATCHED_ACCESS,
		.regs = regs,
		.address = aim->address,
		.store = aim->kind == STORE,
		.misaligned = aim->kind == MISALIGNED,
	});
}

static bool counts(const struct sim_cpu *cpu, enum sim_event event)
{
	unsigned int n;

	for_each_counter(n)
		if (selected_event(cpu, n) == event && bits(cpu->pmc[n], 0, 3))
			return true;
	return false;
}

static void choose_aims(const struct sim_cpu *cpu, struct aim *aims)
{
	bool misaligned = counts(cpu, MISALIGNED_LOADS_RETIRED);
	bool loads = counts(cpu, LOADS_RETIRED);
	unsigned int per_word = misaligned ? 3 : loads ? 2 : 1;
	unsigned int range, used = 0;

	if (!misaligned && !loads && !counts(cpu, STORES_RETIRED))
		return;
	for (range = 0; range < DATA_RANGES; range++) {
		const u64 *pair = &cpu->dbr[2 * range];
		u64 word = pair[0] & (pair[1] | GENMASK_ULL(63, 56)) & -WORD;

		if (!sim_data_range_enabled(cpu, range))
			continue;
		for (; used + per_word <= HBP_NUM && word < TASK_SIZE_MAX &&
		       sim_in_range(pair, word); word += WORD) {
			aims[used++] = (struct aim){ word, STORE };
			if (misaligned) {
				aims[used++] = (struct aim){ word, FIRST_BYTE };
				aims[used++] = (struct aim){ word, MISALIGNED };
			} else if (loads) {
				aims[used++] = (struct aim){ word, LOAD };
			}
		}
	}
}

/* modify_user_hw_breakpoint() sleeps, and this runs in the context switch. */
void sim_watch_update(const struct sim_cpu *cpu)
{
	struct watchpoints *watch = this_cpu_ptr(&watchpoints);
	struct aim aims[HBP_NUM];
	unsigned int i;

	/* Pairs with the store in borrow(). */
	if (!smp_load_acquire(&watch->borrowed))
		return;
	memset(aims, 0, sizeof(aims));
	choose_aims(cpu, aims);
	for (i = 0; i < HBP_NUM; i++)
		if (aims[i].address != watch->aims[i].address || aims[i].kind != watch->aims[i].kind)
			break;
	if (i == HBP_NUM)
		return;

	for (i = 0; i < HBP_NUM; i++)
		if (watch->events[i]->state == PERF_EVENT_STATE_ACTIVE)
			watch->events[i]->pmu->del(watch->events[i], 0);
	for (i = 0; i < HBP_NUM; i++) {
		struct perf_event *event = watch->events[i];
		struct arch_hw_breakpoint *info = counter_arch_bp(event);

		watch->aims[i] = aims[i];
		info->address = aims[i].address;
		info->type = aims[i].kind == STORE ? X86_BREAKPOINT_WRITE : X86_BREAKPOINT_RW;
		info->len = aims[i].kind == FIRST_BYTE ? X86_BREAKPOINT_LEN_1 :
							 X86_BREAKPOINT_LEN_8;
		if (event->state == PERF_EVENT_STATE_ACTIVE)
			event->pmu->add(event, PERF_EF_START);
	}
}

void ia64_hw_put_debug_regs(void)
{
	unsigned int cpu, i;

	mutex_lock(&borrow_lock);
	if (--borrowers)
		goto out;
	for_each_possible_cpu(cpu)
		WRITE_ONCE(per_cpu(watchpoints.borrowed, cpu), false);
	kick_all_cpus_sync();
	for_each_possible_cpu(cpu) {
		struct watchpoints *watch = per_cpu_ptr(&watchpoints, cpu);

		for (i = 0; i < HBP_NUM; i++)
			if (watch->events[i])
				perf_event_release_kernel(watch->events[i]);
		irq_work_sync(&watch->hit);
		memset(watch, 0, sizeof(*watch));
	}
out:
	mutex_unlock(&borrow_lock);
}

static int borrow(unsigned int cpu)
{
	struct watchpoints *watch = per_cpu_ptr(&watchpoints, cpu);
	struct perf_event_attr attr;
	struct perf_event *event;
	unsigned int i;

	if (watch->borrowed)
		return 0;
	watch->hit = IRQ_WORK_INIT_HARD(trap_is_over);
	hw_breakpoint_init(&attr);
	attr.bp_type = HW_BREAKPOINT_W;
	attr.bp_len = WORD;
	for (i = 0; i < HBP_NUM; i++) {
		if (watch->events[i])
			continue;
		event = perfmon_event_create_on_cpu(&attr, cpu, on_access, &watch->aims[i]);
		if (IS_ERR(event))
			return PTR_ERR(event);
		watch->events[i] = event;
	}
	/* Publishes the events to sim_watch_update(). */
	smp_store_release(&watch->borrowed, true);
	return 0;
}

int ia64_hw_get_debug_regs(void)
{
	unsigned int cpu;
	int err = 0;

	mutex_lock(&borrow_lock);
	borrowers++;
	for_each_online_cpu(cpu)
		err = err ?: borrow(cpu);
	mutex_unlock(&borrow_lock);
	if (err)
		ia64_hw_put_debug_regs();
	return err;
}

bool ia64_hw_ptrace_has_debug_regs(struct task_struct *task)
{
	return READ_ONCE(task->thread.ptrace_dr7);
}
