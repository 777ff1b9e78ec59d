// SPDX-License-Identifier: GPL-2.0
/* /proc/perfmon, from which v2.0 programs learn what the kernel offers */
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "ia64.h"

#define PROC_NAME	"perfmon"
#define DEFAULT_FORMAT	"4d-72-be-c0-06-64-41-43-82-b4-d3-fd-27-24-3c-97 default_format"

#define show(file, label, format, value) seq_printf(file, "%-26s: " format "\n", label, value)

static int show_perfmon(struct seq_file *file, void *data)
{
	const struct perfmon_model *model = &perfmon_ia64_pmu->model;
	unsigned int cpu;

	show(file, "perfmon version", "%s", "2.0");
	show(file, "model", "%s", model->title);
	show(file, "fastctxsw", "%s", "No");
	show(file, "expert mode", "%s", "No");
	show(file, "ovfl_mask", "0x%llx", BIT_ULL(model->counter_width) - 1);
	show(file, "PMU flags", "0x%x", 0);
	show(file, "proc_sessions", "%d", atomic_read(&perfmon_loaded_threads));
	show(file, "sys_sessions", "%d", atomic_read(&perfmon_loaded_cpus));
	show(file, "sys_use_dbregs", "%u", perfmon_ia64_cpu_claims());
	show(file, "ptrace_use_dbregs", "%u", perfmon_ia64_debugged_threads());
	show(file, "format", "%s", DEFAULT_FORMAT);

	for_each_online_cpu(cpu) {
		const struct perfmon_ia64_stats *stats = per_cpu_ptr(&perfmon_ia64_stats, cpu);

		seq_printf(file, "CPU%-2u %-20s: %lu\n", cpu, "overflow intrs", stats->interrupts);
		seq_printf(file, "CPU%-2u %-20s: %lu\n", cpu, "spurious intrs", stats->spurious);
	}
	return 0;
}

int perfmon_ia64_proc_init(void)
{
	return proc_create_single(PROC_NAME, 0444, NULL, show_perfmon) ? 0 : -ENOMEM;
}

void perfmon_ia64_proc_exit(void)
{
	remove_proc_entry(PROC_NAME, NULL);
}
