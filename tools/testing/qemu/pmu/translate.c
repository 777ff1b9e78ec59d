// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What translated code does for the PMU. On entry a block takes the cost of all its
 * instructions from the budget of its privilege level, and calls the PMU if that is
 * overdrawn. If a fault cuts the block short, the rest is refunded; for that, each
 * instruction's unwinding data hold the cost from there to the block's end.
 *
 * An instruction that reads or writes a counter must be the last of its block.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/helper-gen.h"
#include "exec/translation-block.h"
#include "exec/translator.h"
#include "tcg/tcg-op.h"

#include "pmu.h"

/* Among the parameters of insn_start */
#define COST_PARAM	2

static void add_tally(TCGOp *insn, enum pmu_tally tally)
{
	tcg_set_insn_start_param(insn, COST_PARAM,
				 tcg_get_insn_start_param(insn, COST_PARAM) | PMU_ONE(tally));
}

/* The instruction being translated counts towards @tally, once at most. */
void x86_pmu_gen_tally(DisasContextBase *block, enum pmu_tally tally)
{
	add_tally(block->insn_start, tally);
}

/* An instruction with a REP prefix is about to run again. */
void x86_pmu_gen_repeat(DisasContextBase *block)
{
	size_t offset = offsetof(CPUX86State, pmu.repeats[pmu_level(block->tb->flags)]);
	TCGv_i64 repeats = tcg_temp_new_i64();

	tcg_gen_ld_i64(repeats, tcg_env, offset);
	tcg_gen_addi_i64(repeats, repeats, 1);
	tcg_gen_st_i64(repeats, tcg_env, offset);
}

static void note_access(DisasContextBase *block, TCGOp *insn, TCGOp *access, enum pmu_tally tally)
{
	const TCGOpDef *def = &tcg_op_defs[access->opc];
	TCGTemp *address = arg_temp(access->args[def->nb_oargs + def->nb_iargs - 1]);

	add_tally(insn, tally);
	/* Only an instruction that runs alone can be sampled. */
	if (block->num_insns == 1) {
		tcg_ctx->emit_before_op = access;
		tcg_gen_st_i64(temp_tcgv_i64(address), tcg_env,
			       offsetof(CPUX86State, pmu.data_address));
	}
}

static void find_accesses(DisasContextBase *block)
{
	TCGOp *op, *insn = NULL;

	QTAILQ_FOREACH(op, &tcg_ctx->ops, link) {
		switch (op->opc) {
		case INDEX_op_insn_start:
			insn = op;
			break;
		case INDEX_op_qemu_ld_i32:
		case INDEX_op_qemu_ld_i64:
		case INDEX_op_qemu_ld_i128:
			note_access(block, insn, op, PMU_LOADS);
			break;
		case INDEX_op_qemu_st8_i32:
		case INDEX_op_qemu_st_i32:
		case INDEX_op_qemu_st_i64:
		case INDEX_op_qemu_st_i128:
			note_access(block, insn, op, PMU_STORES);
			break;
		default:
			break;
		}
	}
}

/* Turn each instruction's cost into that of the rest of the block. Returns the first. */
static TCGOp *sum_costs(void)
{
	TCGOp *op, *first = NULL;
	uint64_t cost = 0;

	QTAILQ_FOREACH_REVERSE(op, &tcg_ctx->ops, link) {
		if (op->opc != INDEX_op_insn_start)
			continue;
		cost += tcg_get_insn_start_param(op, COST_PARAM) + PMU_ONE(PMU_STEPS);
		tcg_set_insn_start_param(op, COST_PARAM, cost);
		first = op;
	}
	return first;
}

/* The block is translated, so its cost is known: put the payment in front of it. */
void x86_pmu_gen_charge(DisasContextBase *block)
{
	size_t offset = offsetof(CPUX86State, pmu.budget[pmu_level(block->tb->flags)]);
	TCGv_i64 budget = tcg_temp_new_i64(), cost;
	TCGLabel *paid = gen_new_label();
	TCGOp *first;

	find_accesses(block);
	first = sum_costs();
	cost = tcg_constant_i64(tcg_get_insn_start_param(first, COST_PARAM));

	tcg_ctx->emit_before_op = first;
	tcg_gen_ld_i64(budget, tcg_env, offset);
	tcg_gen_sub_i64(budget, budget, cost);
	tcg_gen_st_i64(budget, tcg_env, offset);
	tcg_gen_not_i64(budget, budget);
	tcg_gen_brcondi_i64(TCG_COND_TSTEQ, budget, PMU_GUARDS, paid);
	gen_helper_pmu_overdrawn(tcg_env, cost);
	gen_set_label(paid);
	tcg_ctx->emit_before_op = NULL;
}
