// SPDX-License-Identifier: GPL-2.0
/* Compiles only if our description of the old interfaces agrees with libpfm's headers. */
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <linux/perfmon.h>
#include <perfmon/perfmon.h>
#include <perfmon/perfmon_dfl_smpl.h>

#include "abi.h"

#define SAME(theirs, ours)	_Static_assert((theirs) == (ours), #theirs)
#define SIZE_OF(type, member)	sizeof(((type *)0)->member)

#define SIZE(theirs, ours)	_Static_assert(sizeof(theirs) == sizeof(struct ours), #theirs)
#define MEMBER(theirs, their, ours, our)						\
	_Static_assert(offsetof(theirs, their) == offsetof(struct ours, our) &&		\
		       SIZE_OF(theirs, their) == SIZE_OF(struct ours, our), #theirs "." #their)

/* v2.8 */

SIZE(pfarg_ctx_t, v28_context);
MEMBER(pfarg_ctx_t, ctx_flags, v28_context, flags);

SIZE(pfarg_pmc_t, v28_pmc);
MEMBER(pfarg_pmc_t, reg_num, v28_pmc, reg.num);
MEMBER(pfarg_pmc_t, reg_set, v28_pmc, reg.set);
MEMBER(pfarg_pmc_t, reg_flags, v28_pmc, reg.flags);
MEMBER(pfarg_pmc_t, reg_value, v28_pmc, reg.value);

SIZE(pfarg_pmd_t, v28_pmd);
MEMBER(pfarg_pmd_t, reg_num, v28_pmd, reg.num);
MEMBER(pfarg_pmd_t, reg_set, v28_pmd, reg.set);
MEMBER(pfarg_pmd_t, reg_flags, v28_pmd, reg.flags);
MEMBER(pfarg_pmd_t, reg_value, v28_pmd, reg.value);
MEMBER(pfarg_pmd_t, reg_long_reset, v28_pmd, long_reset);
MEMBER(pfarg_pmd_t, reg_short_reset, v28_pmd, short_reset);
MEMBER(pfarg_pmd_t, reg_last_reset_val, v28_pmd, last_reset);
MEMBER(pfarg_pmd_t, reg_ovfl_switch_cnt, v28_pmd, switch_count);
MEMBER(pfarg_pmd_t, reg_reset_pmds, v28_pmd, reset_pmds);
MEMBER(pfarg_pmd_t, reg_smpl_pmds, v28_pmd, smpl_pmds);
MEMBER(pfarg_pmd_t, reg_smpl_eventid, v28_pmd, event_id);
MEMBER(pfarg_pmd_t, reg_random_mask, v28_pmd, random_mask);
MEMBER(pfarg_pmd_t, reg_random_seed, v28_pmd, random_seed);

SIZE(pfarg_start_t, v28_start);
MEMBER(pfarg_start_t, start_set, v28_start, set);

SIZE(pfarg_load_t, old_load);
MEMBER(pfarg_load_t, load_pid, old_load, target);
MEMBER(pfarg_load_t, load_set, old_load, set);

SIZE(pfarg_setdesc_t, old_set_desc);
MEMBER(pfarg_setdesc_t, set_id, old_set_desc, set);
MEMBER(pfarg_setdesc_t, set_flags, old_set_desc, flags);
MEMBER(pfarg_setdesc_t, set_timeout, old_set_desc, timeout);

SIZE(pfarg_setinfo_t, v28_set_info);
MEMBER(pfarg_setinfo_t, set_id, v28_set_info, info.set);
MEMBER(pfarg_setinfo_t, set_flags, v28_set_info, info.flags);
MEMBER(pfarg_setinfo_t, set_ovfl_pmds, v28_set_info, info.overflowed);
MEMBER(pfarg_setinfo_t, set_runs, v28_set_info, info.runs);
MEMBER(pfarg_setinfo_t, set_timeout, v28_set_info, info.timeout);
MEMBER(pfarg_setinfo_t, set_act_duration, v28_set_info, info.duration);
MEMBER(pfarg_setinfo_t, set_avail_pmcs, v28_set_info, available.pmcs);
MEMBER(pfarg_setinfo_t, set_avail_pmds, v28_set_info, available.pmds);

SIZE(pfarg_ovfl_msg_t, perfmon_v28_msg);
MEMBER(pfarg_ovfl_msg_t, msg_type, perfmon_v28_msg, type);
MEMBER(pfarg_ovfl_msg_t, msg_ovfl_pid, perfmon_v28_msg, pid);
MEMBER(pfarg_ovfl_msg_t, msg_active_set, perfmon_v28_msg, set);
MEMBER(pfarg_ovfl_msg_t, msg_ovfl_cpu, perfmon_v28_msg, cpu);
MEMBER(pfarg_ovfl_msg_t, msg_ovfl_tid, perfmon_v28_msg, tid);
MEMBER(pfarg_ovfl_msg_t, msg_ovfl_ip, perfmon_v28_msg, ip);
MEMBER(pfarg_ovfl_msg_t, msg_ovfl_pmds, perfmon_v28_msg, pmds);

SIZE(pfarg_msg_t, perfmon_v28_msg);
MEMBER(pfarg_msg_t, type, perfmon_v28_msg, type);

SIZE(pfm_dfl_smpl_arg_t, v28_format);
MEMBER(pfm_dfl_smpl_arg_t, buf_size, v28_format, size);
MEMBER(pfm_dfl_smpl_arg_t, buf_flags, v28_format, flags);

SIZE(pfm_dfl_smpl_hdr_t, perfmon_v28_header);
MEMBER(pfm_dfl_smpl_hdr_t, hdr_count, perfmon_v28_header, count);
MEMBER(pfm_dfl_smpl_hdr_t, hdr_cur_offs, perfmon_v28_header, offset);
MEMBER(pfm_dfl_smpl_hdr_t, hdr_overflows, perfmon_v28_header, overflows);
MEMBER(pfm_dfl_smpl_hdr_t, hdr_buf_size, perfmon_v28_header, size);
MEMBER(pfm_dfl_smpl_hdr_t, hdr_min_buf_space, perfmon_v28_header, min_space);
MEMBER(pfm_dfl_smpl_hdr_t, hdr_version, perfmon_v28_header, version);
MEMBER(pfm_dfl_smpl_hdr_t, hdr_buf_flags, perfmon_v28_header, flags);

SIZE(pfm_dfl_smpl_entry_t, perfmon_linear_entry);
MEMBER(pfm_dfl_smpl_entry_t, pid, perfmon_linear_entry, tid);
MEMBER(pfm_dfl_smpl_entry_t, ovfl_pmd, perfmon_linear_entry, v28.pmd);
MEMBER(pfm_dfl_smpl_entry_t, last_reset_val, perfmon_linear_entry, last_reset);
MEMBER(pfm_dfl_smpl_entry_t, ip, perfmon_linear_entry, ip);
MEMBER(pfm_dfl_smpl_entry_t, tstamp, perfmon_linear_entry, time);
MEMBER(pfm_dfl_smpl_entry_t, cpu, perfmon_linear_entry, cpu);
MEMBER(pfm_dfl_smpl_entry_t, set, perfmon_linear_entry, set);
MEMBER(pfm_dfl_smpl_entry_t, tgid, perfmon_linear_entry, pid);

SAME(PFM_FL_NOTIFY_BLOCK, OLD_CTX_BLOCK);
SAME(PFM_FL_SYSTEM_WIDE, OLD_CTX_SYSTEM_WIDE);
SAME(PFM_FL_OVFL_NO_MSG, OLD_CTX_NO_MSG);
SAME(PFM_REGFL_OVFL_NOTIFY, OLD_REG_NOTIFY);
SAME(PFM_REGFL_RANDOM, OLD_REG_RANDOM);
SAME(PFM_REGFL_NO_EMUL64, OLD_REG_NO_EMUL64);
SAME(PFM_SETFL_OVFL_SWITCH, PERFMON_SET_SWITCH_OVERFLOW);
SAME(PFM_SETFL_TIME_SWITCH, PERFMON_SET_SWITCH_TIME);
SAME(PFM_MSG_OVFL, PERFMON_MSG_OVERFLOW);
SAME(PFM_MSG_END, PERFMON_MSG_END);

/* v3 */

SIZE(pfarg_sinfo_t, v3_session_info);
MEMBER(pfarg_sinfo_t, sif_avail_pmcs, v3_session_info, available.pmcs);
MEMBER(pfarg_sinfo_t, sif_avail_pmds, v3_session_info, available.pmds);

SIZE(pfarg_pmr_t, old_reg);
MEMBER(pfarg_pmr_t, reg_num, old_reg, num);
MEMBER(pfarg_pmr_t, reg_set, old_reg, set);
MEMBER(pfarg_pmr_t, reg_flags, old_reg, flags);
MEMBER(pfarg_pmr_t, reg_value, old_reg, value);

SIZE(pfarg_pmd_attr_t, v3_pmd);
MEMBER(pfarg_pmd_attr_t, reg_num, v3_pmd, reg.num);
MEMBER(pfarg_pmd_attr_t, reg_set, v3_pmd, reg.set);
MEMBER(pfarg_pmd_attr_t, reg_flags, v3_pmd, reg.flags);
MEMBER(pfarg_pmd_attr_t, reg_value, v3_pmd, reg.value);
MEMBER(pfarg_pmd_attr_t, reg_long_reset, v3_pmd, long_reset);
MEMBER(pfarg_pmd_attr_t, reg_short_reset, v3_pmd, short_reset);
MEMBER(pfarg_pmd_attr_t, reg_random_mask, v3_pmd, random_mask);
MEMBER(pfarg_pmd_attr_t, reg_smpl_pmds, v3_pmd, smpl_pmds);
MEMBER(pfarg_pmd_attr_t, reg_reset_pmds, v3_pmd, reset_pmds);
MEMBER(pfarg_pmd_attr_t, reg_ovfl_swcnt, v3_pmd, switch_count);
MEMBER(pfarg_pmd_attr_t, reg_smpl_eventid, v3_pmd, event_id);
MEMBER(pfarg_pmd_attr_t, reg_last_value, v3_pmd, last_reset);

SIZE(pfarg_set_desc_t, old_set_desc);
MEMBER(pfarg_set_desc_t, set_id, old_set_desc, set);
MEMBER(pfarg_set_desc_t, set_flags, old_set_desc, flags);
MEMBER(pfarg_set_desc_t, set_timeout, old_set_desc, timeout);

SIZE(pfarg_set_info_t, v3_set_info);
MEMBER(pfarg_set_info_t, set_id, v3_set_info, info.set);
MEMBER(pfarg_set_info_t, set_ovfl_pmds, v3_set_info, info.overflowed);
MEMBER(pfarg_set_info_t, set_runs, v3_set_info, info.runs);
MEMBER(pfarg_set_info_t, set_timeout, v3_set_info, info.timeout);
MEMBER(pfarg_set_info_t, set_duration, v3_set_info, info.duration);

SAME(PFM_FL_SMPL_FMT, OLD_CTX_FORMAT);
SAME(PFM_RW_PMD, V3_PMD);
SAME(PFM_RW_PMC, V3_PMC);
SAME(PFM_RW_PMD_ATTR, V3_PMD_ATTR);
SAME(PFM_NO_TARGET, V3_NO_TARGET);
SAME(PFM_ST_START, V3_START);
SAME(PFM_ST_STOP, V3_STOP);
SAME(PFM_ST_RESTART, V3_RESTART);

/* v2.0's headers are for Itanium, whose types any little-endian LP64 machine shares. */
#ifdef __LP64__
#undef __ia64__
#define __ia64__
#include <perfmon/perfmon_compat.h>
#include <perfmon/perfmon_default_smpl.h>

SIZE(pfarg_context_t, v20_context);
MEMBER(pfarg_context_t, ctx_smpl_buf_id, v20_context, format);
MEMBER(pfarg_context_t, ctx_flags, v20_context, flags);
MEMBER(pfarg_context_t, ctx_fd, v20_context, fd);
MEMBER(pfarg_context_t, ctx_smpl_vaddr, v20_context, buffer);

SIZE(pfm_default_smpl_arg_t, v20_format);
MEMBER(pfm_default_smpl_arg_t, buf_size, v20_format, size);
MEMBER(pfm_default_smpl_arg_t, flags, v20_format, flags);
SAME(offsetof(pfm_default_smpl_ctx_arg_t, buf_arg), sizeof(struct v20_context));

SIZE(pfarg_reg_t, v20_reg);
MEMBER(pfarg_reg_t, reg_num, v20_reg, num);
MEMBER(pfarg_reg_t, reg_value, v20_reg, value);
MEMBER(pfarg_reg_t, reg_flags, v20_reg, flags);
MEMBER(pfarg_reg_t, reg_long_reset, v20_reg, long_reset);
MEMBER(pfarg_reg_t, reg_short_reset, v20_reg, short_reset);
MEMBER(pfarg_reg_t, reg_reset_pmds, v20_reg, reset_pmds);
MEMBER(pfarg_reg_t, reg_random_seed, v20_reg, random_seed);
MEMBER(pfarg_reg_t, reg_random_mask, v20_reg, random_mask);
MEMBER(pfarg_reg_t, reg_last_reset_val, v20_reg, last_reset);
MEMBER(pfarg_reg_t, reg_smpl_pmds, v20_reg, smpl_pmds);
MEMBER(pfarg_reg_t, reg_smpl_eventid, v20_reg, event_id);

SIZE(pfarg_dbreg_t, v20_debug_reg);
MEMBER(pfarg_dbreg_t, dbreg_num, v20_debug_reg, num);
MEMBER(pfarg_dbreg_t, dbreg_value, v20_debug_reg, value);
MEMBER(pfarg_dbreg_t, dbreg_flags, v20_debug_reg, flags);

SIZE(pfarg_features_t, v20_features);
MEMBER(pfarg_features_t, ft_version, v20_features, version);

SIZE(pfm_ovfl_msg_t, perfmon_v20_msg);
MEMBER(pfm_ovfl_msg_t, msg_type, perfmon_v20_msg, type);
MEMBER(pfm_ovfl_msg_t, msg_ctx_fd, perfmon_v20_msg, cookie);
MEMBER(pfm_ovfl_msg_t, msg_ovfl_pmds, perfmon_v20_msg, pmds);

SIZE(pfm_msg_t, perfmon_v20_msg);
MEMBER(pfm_msg_t, pfm_end_msg.msg_ctx_fd, perfmon_v20_msg, cookie);

SIZE(pfm_default_smpl_hdr_t, perfmon_v20_header);
MEMBER(pfm_default_smpl_hdr_t, hdr_count, perfmon_v20_header, count);
MEMBER(pfm_default_smpl_hdr_t, hdr_cur_offs, perfmon_v20_header, offset);
MEMBER(pfm_default_smpl_hdr_t, hdr_overflows, perfmon_v20_header, overflows);
MEMBER(pfm_default_smpl_hdr_t, hdr_buf_size, perfmon_v20_header, size);
MEMBER(pfm_default_smpl_hdr_t, hdr_version, perfmon_v20_header, version);

SIZE(pfm_default_smpl_entry_t, perfmon_linear_entry);
MEMBER(pfm_default_smpl_entry_t, pid, perfmon_linear_entry, tid);
MEMBER(pfm_default_smpl_entry_t, ovfl_pmd, perfmon_linear_entry, v20.pmd);
MEMBER(pfm_default_smpl_entry_t, last_reset_val, perfmon_linear_entry, last_reset);
MEMBER(pfm_default_smpl_entry_t, ip, perfmon_linear_entry, ip);
MEMBER(pfm_default_smpl_entry_t, tstamp, perfmon_linear_entry, time);
MEMBER(pfm_default_smpl_entry_t, cpu, perfmon_linear_entry, cpu);
MEMBER(pfm_default_smpl_entry_t, set, perfmon_linear_entry, set);
MEMBER(pfm_default_smpl_entry_t, tgid, perfmon_linear_entry, pid);

SAME(PFM_WRITE_PMCS, V20_WRITE_PMCS);
SAME(PFM_WRITE_PMDS, V20_WRITE_PMDS);
SAME(PFM_READ_PMDS, V20_READ_PMDS);
SAME(PFM_STOP, V20_STOP);
SAME(PFM_START, V20_START);
SAME(PFM_CREATE_CONTEXT, V20_CREATE_CONTEXT);
SAME(PFM_RESTART, V20_RESTART);
SAME(PFM_GET_FEATURES, V20_GET_FEATURES);
SAME(PFM_DEBUG, V20_DEBUG);
SAME(PFM_GET_PMC_RESET_VAL, V20_GET_PMC_RESET_VAL);
SAME(PFM_LOAD_CONTEXT, V20_LOAD_CONTEXT);
SAME(PFM_UNLOAD_CONTEXT, V20_UNLOAD_CONTEXT);
SAME(PFM_WRITE_IBRS, V20_WRITE_IBRS);
SAME(PFM_WRITE_DBRS, V20_WRITE_DBRS);
SAME(PFM_REG_RETFL_EINVAL, V20_REG_INVALID);
SAME((uint32_t)PFM_REG_RETFL_NOTAVAIL, V20_REG_UNAVAILABLE);
#endif
