// SPDX-License-Identifier: MIT
/*
 * A refusal of the module, as a sentence. Signal handlers and the shim call
 * this, so it uses nothing from the C library.
 */
#include "explain.h"

#define NAME_IN(table, index)	\
	((index) < sizeof(table) / sizeof((table)[0]) ? (table)[index] : NULL)
#define NR(name)		_IOC_NR(PERFMON_IOC_##name)

static const char *const commands[] = {
	[NR(FEATURES)] = "FEATURES",
	[NR(CREATE)] = "CREATE",
	[NR(WRITE_PMCS)] = "WRITE_PMCS",
	[NR(WRITE_PMDS)] = "WRITE_PMDS",
	[NR(READ_PMDS)] = "READ_PMDS",
	[NR(WRITE_IBRS)] = "WRITE_IBRS",
	[NR(WRITE_DBRS)] = "WRITE_DBRS",
	[NR(LOAD)] = "LOAD",
	[NR(UNLOAD)] = "UNLOAD",
	[NR(START)] = "START",
	[NR(STOP)] = "STOP",
	[NR(RESTART)] = "RESTART",
	[NR(CONSUME)] = "CONSUME",
	[NR(CREATE_SETS)] = "CREATE_SETS",
	[NR(DELETE_SETS)] = "DELETE_SETS",
	[NR(SET_INFO)] = "SET_INFO",
	[NR(STATUS)] = "STATUS",
	[NR(REG_INFO)] = "REG_INFO",
	[NR(SNAPSHOT)] = "SNAPSHOT",
	[NR(STALL_INFO)] = "STALL_INFO",
	[NR(TALLIES)] = "TALLIES",
	[NR(FILE)] = "FILE",
};

static const char *const fields[PERFMON_NR_FIELDS] = {
	[PERFMON_F_ARGS] = "args",
	[PERFMON_F_COUNT] = "count",
	[PERFMON_F_FLAGS] = "flags",
	[PERFMON_F_RESERVED] = "reserved",
	[PERFMON_F_MODEL] = "model",
	[PERFMON_F_DIALECT] = "dialect",
	[PERFMON_F_FORMAT] = "format",
	[PERFMON_F_BUFFER_SIZE] = "buffer_size",
	[PERFMON_F_WATERMARK] = "watermark",
	[PERFMON_F_NUM] = "num",
	[PERFMON_F_SET] = "set",
	[PERFMON_F_VALUE] = "value",
	[PERFMON_F_SMPL_PMDS] = "smpl_pmds",
	[PERFMON_F_RESET_PMDS] = "reset_pmds",
	[PERFMON_F_SWITCH_COUNT] = "switch_count",
	[PERFMON_F_TIMEOUT] = "timeout_ns",
	[PERFMON_F_TARGET] = "target",
	[PERFMON_F_TAIL] = "tail",
	[PERFMON_F_KIND] = "kind",
	[PERFMON_F_FREQUENCY] = "frequency",
	[PERFMON_F_RING] = "ring",
	[PERFMON_F_FILE] = "file",
	[PERFMON_F_STACK_SIZE] = "stack_size",
};

/* The error's value goes where a rule has %u, %d or %x. */
static const char *const rules[PERFMON_NR_REASONS] = {
	[PERFMON_E_NONE] = "the module gave no reason",
	[PERFMON_E_FAULT] = "the argument is not in memory that can be read and written",
	[PERFMON_E_NO_MEMORY] = "the kernel is out of memory",
	[PERFMON_E_INTERRUPTED] = "a fatal signal interrupted the call",
	[PERFMON_E_UNKNOWN_FLAG] = "the flags %x are not known here",
	[PERFMON_E_RESERVED] = "a reserved field must be zero",
	[PERFMON_E_COUNT] = "the number of elements must be %u",
	[PERFMON_E_TOO_LONG] = "a vector may have at most %u elements",
	[PERFMON_E_BAD_VALUE] = "%u is not one of the choices",
	[PERFMON_E_FLAG_CONFLICT] = "the flags %x exclude each other",

	[PERFMON_E_NOT_CREATED] = "the context has not been created yet",
	[PERFMON_E_CREATED] = "the context has been created already",
	[PERFMON_E_NO_MODEL] = "this machine has no such PMU model; see /sys/kernel/perfmon/models",
	[PERFMON_E_BUFFER_SMALL] = "the buffer must have at least %u bytes",
	[PERFMON_E_BUFFER_LARGE] = "the buffer may have at most %u bytes",
	[PERFMON_E_MEMLOCK] = "the buffer does not fit in RLIMIT_MEMLOCK (ulimit -l), %u bytes",
	[PERFMON_E_BUFFER_TOTAL] =
		"all buffers together would pass /sys/kernel/perfmon/smpl_buffer_mem_max, %u bytes",
	[PERFMON_E_WATERMARK] = "the watermark may be at most %u, and only a ring has one",

	[PERFMON_E_NO_PMC] = "the PMU model has no such PMC",
	[PERFMON_E_NO_PMD] = "the PMU model has no PMD%u",
	[PERFMON_E_NO_DEBUG_REG] = "the PMU model has no such debug register",
	[PERFMON_E_PMC_BITS] = "the bits %x may not be set in this register",
	[PERFMON_E_PMC_CONFLICT] = "this setting does not go with that of PMC%u",
	[PERFMON_E_READ_ONLY] = "PMD%u cannot be written or reset",
	[PERFMON_E_NOT_COUNTER] = "this PMD is not a counter, so it cannot overflow",
	[PERFMON_E_NOT_IN_USE] = "this PMD was never set up; write it, or its PMC, first",

	[PERFMON_E_NO_SET] = "the context has no set %u",
	[PERFMON_E_SET_ZERO] = "set 0 cannot be deleted",
	[PERFMON_E_SET_TWICE] = "the vector names this set twice",
	[PERFMON_E_TOO_MANY_SETS] = "a context may have at most %u sets",
	[PERFMON_E_NO_TIMEOUT] = "a set that switches on time needs a timeout",

	[PERFMON_E_LOADED] = "the context is loaded; unload it first",
	[PERFMON_E_NOT_LOADED] = "the context is not loaded onto a thread or a CPU",
	[PERFMON_E_NOT_MASKED] = "no overflow has masked the context, so there is nothing to restart",
	[PERFMON_E_MASKED] = "an overflow has masked the context; restart it first",
	[PERFMON_E_IS_RING] = "a ring is emptied by CONSUME, not by RESTART",
	[PERFMON_E_NOT_RING] = "the context has no ring",
	[PERFMON_E_POSITION] = "the position must lie between the ring's tail and its head, %u",

	[PERFMON_E_NO_THREAD] = "there is no such thread, or it has exited",
	[PERFMON_E_KERNEL_THREAD] = "a kernel thread can be monitored only through its CPU",
	[PERFMON_E_THREAD_ACCESS] =
		"monitoring this thread needs the right to read it by ptrace, or CAP_PERFMON",
	[PERFMON_E_THREAD_BUSY] = "process %d is monitoring this thread already",
	[PERFMON_E_BLOCK_SELF] = "a thread cannot block on its own overflow: nobody could restart it",
	[PERFMON_E_BLOCK_ACCESS] =
		"blocking this thread needs the right to read it by ptrace, or CAP_KILL",
	[PERFMON_E_NO_CPU] = "there is no such CPU, or it is offline",
	[PERFMON_E_CPU_ACCESS] =
		"monitoring a CPU needs CAP_PERFMON, or the group in /sys/kernel/perfmon/sys_group",
	[PERFMON_E_CPU_BUSY] = "process %d is monitoring this CPU already",
	[PERFMON_E_KERNEL_ACCESS] =
		"the kernel level needs CAP_PERFMON, or the group in /sys/kernel/perfmon/sys_group",
	[PERFMON_E_LOCKDOWN] = "the kernel's lockdown forbids monitoring the kernel level",

	[PERFMON_E_PMU_BUSY] =
		"the PMU is in use, by perf_event or by the module's other engine; 'perfmon doctor' says who has it",
	[PERFMON_E_DEBUG_BUSY] = "a debugger is using the debug registers",
	[PERFMON_E_NO_EVENT] = "this machine cannot count the event",
	[PERFMON_E_BAD_EVENT] = "the event is not valid (perf_event's errno is %u, if it was asked)",
	[PERFMON_E_FOREIGN_EVENT] = "the event's code means something else on this CPU",
	[PERFMON_E_NO_LEVEL] = "the event counts at neither user level nor kernel level",
	[PERFMON_E_NO_COUNTER] = "every counter or breakpoint that could serve the event is taken",
	[PERFMON_E_NO_INTERRUPT] = "the event cannot signal an overflow, so it cannot be sampled",
	[PERFMON_E_BREAKPOINT] =
		"a breakpoint needs a user address, aligned to a length of 1, 2, 4 or 8 bytes",
	[PERFMON_E_TOO_MANY_EVENTS] = "a context may have at most %u distinct events",
	[PERFMON_E_KERNEL_SUPPORT] = "the kernel lacks a hook that this needs; its log says which",
	[PERFMON_E_NOT_MAPPED] = "the page at PERFMON_MMAP_SELF must be mapped first",
	[PERFMON_E_USER_EVENTS] =
		"you have more perf events than /sys/kernel/perfmon/max_user_events allows",
	[PERFMON_E_SCOPE] = "this does not suit what the context watches",
	[PERFMON_E_NO_CGROUP] = "the descriptor is not that of a version 2 cgroup's directory",
	[PERFMON_E_NOT_TALLIED] = "the context was not asked to keep each thread's counts",
	[PERFMON_E_NO_RING] = "the context has only %u rings",
	[PERFMON_E_NO_FILE] = "no mapping record has named file %u",
	[PERFMON_E_FREQUENCY] = "the frequency must be from 1 to %u",
	[PERFMON_E_NO_CALLERS] = "the module has no call chains for this architecture",
	[PERFMON_E_STACK_SIZE] = "the copy of the stack must be a multiple of 8 bytes, up to %u",
};

struct sentence {
	char *text;
	size_t size;
	size_t length;		/* as if there were room for all of it */
};

static void put_char(struct sentence *out, char c)
{
	if (out->length + 1 < out->size)
		out->text[out->length] = c;
	out->length++;
}

static void put_text(struct sentence *out, const char *text)
{
	while (*text)
		put_char(out, *text++);
}

static void put_number(struct sentence *out, __u64 value, unsigned int base)
{
	if (value >= base)
		put_number(out, value / base, base);
	put_char(out, "0123456789abcdef"[value % base]);
}

static void put_format(struct sentence *out, const char *format, __u64 value)
{
	for (; *format; format++) {
		if (*format != '%') {
			put_char(out, *format);
		} else if (*++format == 'x') {
			put_text(out, "0x");
			put_number(out, value, 16);
		} else if (*format == 'd' && (__s64)value < 0) {
			put_char(out, '-');
			put_number(out, -value, 10);
		} else {
			put_number(out, value, 10);
		}
	}
}

/* One more part of the list that says where the fault is */
static void put_place(struct sentence *out, const char *format, __u64 value)
{
	if (out->length)
		put_text(out, ", ");
	put_format(out, format, value);
}

static const char *register_format(unsigned long command)
{
	switch (command) {
	case PERFMON_IOC_WRITE_PMCS:
		return "PMC%u";
	case PERFMON_IOC_WRITE_PMDS:
	case PERFMON_IOC_READ_PMDS:
	case PERFMON_IOC_LOAD:
		return "PMD%u";
	case PERFMON_IOC_WRITE_IBRS:
		return "IBR%u";
	case PERFMON_IOC_WRITE_DBRS:
		return "DBR%u";
	default:
		return "register %u";
	}
}

size_t perfmon_explain(char *text, size_t size, unsigned long command,
		       const struct perfmon_error *error)
{
	const char *name = command ? NAME_IN(commands, _IOC_NR(command)) : NULL;
	const char *field = NAME_IN(fields, error->field);
	const char *rule = NAME_IN(rules, error->reason);
	struct sentence out = { .text = text, .size = size };

	if (name)
		put_text(&out, name);
	if (error->index != PERFMON_NO_INDEX)
		put_place(&out, "element %u", error->index);
	if (error->reg != PERFMON_NO_REG) {
		/* An event that is refused while the context is loaded is blamed on its PMD. */
		if (command == PERFMON_IOC_WRITE_PMCS && error->index == PERFMON_NO_INDEX &&
		    error->reason >= PERFMON_E_PMU_BUSY)
			command = PERFMON_IOC_LOAD;
		put_place(&out, register_format(command), error->reg);
		if (error->set)
			put_format(&out, " of set %u", error->set);
	}
	if (field) {
		put_place(&out, "field ", 0);
		put_text(&out, field);
	}
	if (out.length)
		put_text(&out, ": ");

	if (rule)
		put_format(&out, rule, error->value);
	else
		put_format(&out, "reason %u, which is newer than this library", error->reason);
	if (size)
		text[out.length < size ? out.length : size - 1] = '\0';
	return out.length;
}
