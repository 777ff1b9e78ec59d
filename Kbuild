# SPDX-License-Identifier: GPL-2.0

obj-m := perfmon.o

ccflags-y := -I$(src)/include/uapi -I$(src)/kernel/perfmon
# Every instruction here is counted with the user's program. The tracepoints stay.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# One directory under arch/ adds the host's models. Without one, generic serves.
perfmon-arch := $(if $(filter montecito,$(PERFMON_SIM)),ia64,$(SRCARCH))

# Each folder uses only those that come after it; "make lint" checks that.
perfmon-files := main
perfmon-files += $(addprefix abi/,describe device ioctl status sysfs)
perfmon-files += $(addprefix context/,access context control leftovers load pmc pmd read sets)
perfmon-files += $(addprefix scope/,cgroup claim cpu follow hooks parts resident scope tally thread \
	tree turns $(if $(CONFIG_TRACEPOINTS),tracepoints))
perfmon-files += $(addprefix arch/,arch models $(if $(CONFIG_PERF_EVENTS),generic/generic))
perfmon-files += $(addprefix engine/,direct \
	$(if $(CONFIG_PERF_EVENTS),perf perf_bind perf_common perf_float perf_idle perf_pool perf_quota \
	perf_stall))
perfmon-files += $(addprefix instance/,call defer hold instance keys ledger live notify overflow \
	period starvation switch task_record throttle timer)
perfmon-files += $(addprefix output/,buffer callers files linear mapping messages output ring \
	$(if $(CONFIG_MMU_NOTIFIER),space))
perfmon-files += $(addprefix base/,dialect error linger)
perfmon-files += $(addprefix kcompat/,ptrace_access $(if $(CONFIG_PERF_EVENTS),perf_event) \
	$(if $(CONFIG_TRACEPOINTS),tracepoints))
perfmon-y := $(perfmon-files:%=kernel/perfmon/%.o)

-include $(src)/kernel/perfmon/arch/$(perfmon-arch)/Kbuild
# Last, since it must know every object
include $(src)/kernel/perfmon/kcompat/Kbuild
