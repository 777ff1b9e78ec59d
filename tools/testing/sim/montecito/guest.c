// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the x86 guest, and does to the PSR what an ia64 processor and the
 * patched kernel would do at each step: system call, switch, fork, exec, exit.
 *
 * Privilege level 0 is a system call, a kernel thread, or the driver at work.
 * Other interrupts and faults belong to the level that they interrupt.
 */
#include <linux/binfmts.h>
#include <linux/kdebug.h>
#include <linux/moduleparam.h>
#include <linux/tracepoint.h>
#include <linux/unistd.h>
#include <linux/user.h>
#include <asm/trap_pf.h>
#include <asm/trapnr.h>

#include "sim.h"
#include "user.h"

#define UD2_LENGTH	2

static bool sim_kernel_patched = true;
module_param(sim_kernel_patched, bool, 0444);
MODULE_PARM_DESC(sim_kernel_patched, "Whether the kernel has the ia64 PMU hooks");

static bool sim_irq_taken;
module_param(sim_irq_taken, bool, 0444);
MODULE_PARM_DESC(sim_irq_taken, "Whether another driver has the PMU's interrupt");

struct thread {
	u32 user_psr;
	bool in_system_call;
};

/* By thread id, which serves as long as the guest keeps its default pid_max */
static struct thread threads[PID_MAX_DEFAULT];
static const struct ia64_pmu_hooks *hooks;

static struct thread *thread_of(struct task_struct *task)
{
	return &threads[task->pid % PID_MAX_DEFAULT];
}

u64 sim_psr(const struct sim_cpu *cpu)
{
	return cpu->level == LEVEL_USER ? thread_of(cpu->task)->user_psr : cpu->kernel_psr;
}

/* An interruption leaves psr.up alone and takes psr.pp from dcr.pp. */
void sim_interruption(struct sim_cpu *cpu)
{
	if (cpu->level == LEVEL_KERNEL)
		return;
	cpu->kernel_psr = (sim_psr(cpu) & IA64_PSR_UP) | (cpu->dcr & IA64_DCR_PP ? IA64_PSR_PP : 0);
	cpu->level = LEVEL_KERNEL;
}

static void run_task(struct sim_cpu *cpu, struct task_struct *task)
{
	cpu->task = task;
	cpu->level = thread_of(task)->in_system_call ? LEVEL_KERNEL : LEVEL_USER;
}

void sim_resume(struct sim_cpu *cpu)
{
	run_task(cpu, current);
}

void sim_resume_work(struct irq_work *work)
{
	unsigned long flags;
	struct sim_cpu *cpu = sim_begin(&flags, NULL);

	sim_resume(cpu);
	sim_end(cpu, flags);
}

void ia64_hw_set_kernel_psr(u64 bits)
{
	unsigned long flags;
	struct sim_cpu *cpu = sim_begin(&flags, NULL);

	/* At user level, this is an interrupt that we did not see begin. */
	if (cpu->level == LEVEL_USER) {
		sim_interruption(cpu);
		irq_work_queue(&cpu->resume);
	}
	cpu->kernel_psr = bits;
	sim_end(cpu, flags);
}

u64 ia64_hw_get_user_psr(struct task_struct *task)
{
	return thread_of(task)->user_psr;
}

void ia64_hw_set_user_psr(struct task_struct *task, u64 psr)
{
	unsigned long flags;
	struct sim_cpu *cpu = sim_begin(&flags, NULL);

	thread_of(task)->user_psr = psr;
	sim_end(cpu, flags);
}

/* As the patch has ia64's ptrace do. A call numbered -1 returns what is in ax. */
static void ask_before_debugging(struct pt_regs *regs)
{
	const struct ia64_pmu_hooks *driver = READ_ONCE(hooks);
	bool allowed = true;

	if (!driver || regs->di != PTRACE_POKEUSR || regs->dx < offsetof(struct user, u_debugreg))
		return;
	rcu_read_lock();
	driver->may_debug(pid_task(find_vpid(regs->si), PIDTYPE_PID), &allowed);
	rcu_read_unlock();
	if (!allowed) {
		regs->orig_ax = -1;
		regs->ax = -EIO;
	}
}

static void on_system_call(void *data, struct pt_regs *regs, long number)
{
	unsigned long flags;
	struct sim_cpu *cpu;

	if (number == __NR_ptrace)
		ask_before_debugging(regs);
	sim_retire(&(struct sim_instruction){ .action = SIM_BRANCH, .regs = regs });
	cpu = sim_begin(&flags, regs);
	thread_of(current)->in_system_call = true;
	sim_interruption(cpu);
	sim_end(cpu, flags);
}

static void on_system_call_return(void *data, struct pt_regs *regs, long result)
{
	unsigned long flags;
	struct sim_cpu *cpu = sim_begin(&flags, NULL);

	thread_of(current)->in_system_call = false;
	sim_resume(cpu);
	sim_end(cpu, flags);
}

static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	const struct ia64_pmu_hooks *driver = READ_ONCE(hooks);
	unsigned long flags;
	struct sim_cpu *cpu;

	cpu = sim_begin(&flags, NULL);
	sim_interruption(cpu);
	sim_end(cpu, flags);

	if (driver)
		driver->context_switch(next);

	cpu = sim_begin(&flags, NULL);
	run_task(cpu, next);
	sim_end(cpu, flags);
}

static const struct thread new_thread = { .user_psr = IA64_PSR_SP, .in_system_call = true };

static void on_fork(void *data, struct task_struct *child)
{
	const struct ia64_pmu_hooks *driver = READ_ONCE(hooks);

	*thread_of(child) = new_thread;
	if (driver)
		driver->fork(child);
}

static void on_migrate(void *data, struct task_struct *task, int cpu)
{
	const struct ia64_pmu_hooks *driver = READ_ONCE(hooks);

	if (driver)
		driver->migrate(task, cpu);
}

static void on_cgroup_change(void *data)
{
	const struct ia64_pmu_hooks *driver = READ_ONCE(hooks);

	if (driver)
		driver->change_cgroup();
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	const struct ia64_pmu_hooks *driver = READ_ONCE(hooks);

	*thread_of(task) = threads[old_pid % PID_MAX_DEFAULT];
	thread_of(task)->user_psr |= IA64_PSR_SP;
	if (driver)
		driver->exec(bprm);
}

static void on_exit(void *data, struct task_struct *task)
{
	const struct ia64_pmu_hooks *driver = READ_ONCE(hooks);

	if (driver)
		driver->exit();
}

static void on_page_fault(void *data, unsigned long address, struct pt_regs *regs,
			  unsigned long error_code)
{
	if (in_nmi())
		return;
	sim_retire(&(struct sim_instruction){
		.action = error_code & X86_PF_INSTR ? SIM_FETCH_FAULT : SIM_DATA_FAULT,
		.regs = regs,
		.address = address,
		.store = error_code & X86_PF_WRITE,
	});
}

/* With psr.sp set, psr.up cannot be changed and the PMDs read as 0. */
static bool execute(struct sim_cpu *cpu, struct pt_regs *regs)
{
	u32 *psr = &thread_of(current)->user_psr;
	bool secure = *psr & IA64_PSR_SP;
	unsigned int n = regs->dx & 0xff;

	switch (regs->ax) {
	case MONTECITO_SUM_PSR_UP:
		*psr |= secure ? 0 : IA64_PSR_UP;
		return true;
	case MONTECITO_RUM_PSR_UP:
		*psr &= secure ? ~0U : ~(u32)IA64_PSR_UP;
		return true;
	case MONTECITO_MOV_FROM_PMD:
		secure |= n >= FIRST_COUNTER && n <= LAST_COUNTER && bits(cpu->pmc[n], 6, 6);
		regs->ax = secure ? 0 : sim_pmd(cpu, n);
		return true;
	case MONTECITO_MOV_FROM_CPUID:
		regs->ax = n == 3 ? sim_cpu_family << 24 : 0;
		return true;
	}
	return false;
}

static int on_trap(struct notifier_block *block, unsigned long kind, void *data)
{
	struct die_args *trap = data;
	unsigned long flags;
	struct sim_cpu *cpu;
	bool done;

	if (kind != DIE_TRAP || trap->trapnr != X86_TRAP_UD || !user_mode(trap->regs))
		return NOTIFY_DONE;
	cpu = sim_begin(&flags, trap->regs);
	done = execute(cpu, trap->regs);
	sim_end(cpu, flags);
	if (!done)
		return NOTIFY_DONE;
	trap->regs->ip += UD2_LENGTH;
	return NOTIFY_STOP;
}

static struct notifier_block trap_notifier = { .notifier_call = on_trap };

static struct probe {
	const char *name;
	void *function;
	struct tracepoint *attached;
} probes[] = {
	{ "task_newtask", on_fork },
	{ "sched_process_exec", on_exec },
	{ "sched_process_exit", on_exit },
	{ "sched_migrate_task", on_migrate },
	{ "cgroup_attach_task", on_cgroup_change },
	{ "sched_switch", on_switch },
	{ "sys_enter", on_system_call },
	{ "sys_exit", on_system_call_return },
	{ "page_fault_user", on_page_fault },
	{ "page_fault_kernel", on_page_fault },
};

static void attach_probe(struct tracepoint *tracepoint, void *data)
{
	struct probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name) &&
	    !tracepoint_probe_register(tracepoint, probe->function, NULL))
		probe->attached = tracepoint;
}

static void detach_probes(void)
{
	struct probe *probe;

	for (probe = probes + ARRAY_SIZE(probes); probe-- > probes;)
		if (probe->attached)
			tracepoint_probe_unregister(probe->attached, probe->function, NULL);
	tracepoint_synchronize_unregister();
}

void ia64_hw_free_irq(void)
{
	unregister_die_notifier(&trap_notifier);
	detach_probes();
	sim_pmu_exit();
}

int ia64_hw_request_irq(irq_handler_t handler)
{
	unsigned int i;

	if (sim_irq_taken)
		return -EBUSY;
	for (i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = new_thread;
	sim_pmu_init(handler);
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		for_each_kernel_tracepoint(attach_probe, &probes[i]);
		if (!probes[i].attached) {
			pr_err("montecito: cannot attach to tracepoint %s\n", probes[i].name);
			detach_probes();
			return -ENODEV;
		}
	}
	register_die_notifier(&trap_notifier);
	pr_info("montecito: this PMU is simulated\n");
	return 0;
}

bool ia64_hw_kernel_patched(void)
{
	return sim_kernel_patched;
}

void ia64_hw_set_hooks(const struct ia64_pmu_hooks *new_hooks)
{
	WRITE_ONCE(hooks, new_hooks);
}
