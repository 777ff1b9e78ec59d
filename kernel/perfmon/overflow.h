/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_OVERFLOW_H
#define PERFMON_OVERFLOW_H

#include <linux/uaccess.h>

#include "context.h"

/* Under the gate */
void perfmon_serve(struct perfmon_context *ctx);
void perfmon_pay_resets(struct perfmon_context *ctx);
void perfmon_unmask(struct perfmon_context *ctx);

/* What users may see of a PMD */
static inline u64 perfmon_pmd_shown(const struct perfmon_context *ctx,
				    const struct perfmon_set *set, unsigned int num)
{
	u64 value = set->pmds[num].value;

	if (value >= TASK_SIZE_MAX && (ctx->model->address_pmds >> num & 1) && !ctx->show_kernel)
		return 0;
	return value;
}

/* Store the PMDs in @pmds at @to. Returns the end. */
static inline void *perfmon_copy_pmds(const struct perfmon_context *ctx, u64 *to, u64 pmds)
{
	unsigned int num;

	perfmon_for_each_reg(num, pmds)
		*to++ = perfmon_pmd_shown(ctx, ctx->set, num);
	return to;
}

#endif
