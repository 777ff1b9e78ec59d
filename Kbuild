# SPDX-License-Identifier: GPL-2.0

obj-m := perfmon.o

ccflags-y := -I$(src)/include/uapi -I$(src)/kernel/perfmon
# Every instruction here is counted with the user's program. The tracepoints stay.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# One directory under arch/ adds the host's models. Without one, generic serves.
perfmon-arch := $(if $(filter montecito,$(PERFMON_SIM)),ia64,$(SRCARCH))

perfmon-core := main access buffer context control cpu defer dialect error file gate hold ioctl \
		linear load model notify overflow pmc pmd ring set starvation status switch sysfs \
		thread timer engine/direct
perfmon-core += $(if $(CONFIG_PERF_EVENTS),engine/perf engine/perf_pool arch/generic/generic)
# Itanium has no tracepoints, and brings hooks of its own.
perfmon-core += $(if $(filter ia64,$(perfmon-arch)),,tracepoints)
perfmon-y := $(perfmon-core:%=kernel/perfmon/%.o)

-include $(src)/kernel/perfmon/arch/$(perfmon-arch)/Kbuild
# Last, since it must know every object
include $(src)/kernel/perfmon/kcompat/Kbuild
