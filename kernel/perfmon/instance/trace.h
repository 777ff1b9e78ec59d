/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM perfmon

#if !defined(PERFMON_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define PERFMON_TRACE_H

#include <linux/tracepoint.h>

#include "live.h"

#define PERFMON_TRACE_ASSIGN(inst) do {					\
	__entry->tid = (inst)->task ? (inst)->task->pid : -1;		\
	__entry->cpu = (inst)->task ? -1 : (inst)->target_cpu;		\
	__entry->set = (inst)->live->id;				\
} while (0)

DECLARE_EVENT_CLASS(perfmon_instance,
		    TP_PROTO(const struct perfmon_instance *inst),
		    TP_ARGS(inst),
		    TP_STRUCT__entry(__field(pid_t, tid) __field(int, cpu) __field(u16, set)),
		    TP_fast_assign(PERFMON_TRACE_ASSIGN(inst);),
		    TP_printk("tid=%d cpu=%d set=%u", __entry->tid, __entry->cpu, __entry->set));

DEFINE_EVENT(perfmon_instance, perfmon_load,
	     TP_PROTO(const struct perfmon_instance *inst), TP_ARGS(inst));
DEFINE_EVENT(perfmon_instance, perfmon_unload,
	     TP_PROTO(const struct perfmon_instance *inst), TP_ARGS(inst));
DEFINE_EVENT(perfmon_instance, perfmon_restart,
	     TP_PROTO(const struct perfmon_instance *inst), TP_ARGS(inst));

TRACE_EVENT(perfmon_overflow,
	    TP_PROTO(const struct perfmon_instance *inst, u64 pmds),
	    TP_ARGS(inst, pmds),
	    TP_STRUCT__entry(__field(pid_t, tid) __field(int, cpu) __field(u16, set)
			     __field(u64, pmds)),
	    TP_fast_assign(PERFMON_TRACE_ASSIGN(inst); __entry->pmds = pmds;),
	    TP_printk("tid=%d cpu=%d set=%u pmds=0x%llx",
		      __entry->tid, __entry->cpu, __entry->set, __entry->pmds));

TRACE_EVENT(perfmon_set_switch,
	    TP_PROTO(const struct perfmon_instance *inst, const struct perfmon_live_set *next),
	    TP_ARGS(inst, next),
	    TP_STRUCT__entry(__field(pid_t, tid) __field(int, cpu) __field(u16, set)
			     __field(u16, next)),
	    TP_fast_assign(PERFMON_TRACE_ASSIGN(inst); __entry->next = next->id;),
	    TP_printk("tid=%d cpu=%d set=%u next=%u",
		      __entry->tid, __entry->cpu, __entry->set, __entry->next));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH instance
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
