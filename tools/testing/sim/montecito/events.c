// SPDX-License-Identifier: GPL-2.0
/*
 * From an instruction to its events: the code range and the opcode matchers tag
 * it on four channels, the data range narrows that, and what is left is
 * captured and counted.
 */
#include "sim.h"

#define CHANNELS	4

/* To the opcode matchers, every access is an ld8 or an st8, on the M unit. */
#define OPCODE_LD8	(4ULL << 37 | 0x03ULL << 30)
#define OPCODE_ST8	(4ULL << 37 | 0x33ULL << 30)
#define UNIT_B		BIT_ULL(48)
#define UNIT_M		BIT_ULL(51)
#define ANY_OPCODE	(GENMASK_ULL(51, 48) | GENMASK_ULL(40, 0))

/* A page fault takes longer than any latency field can say. */
#define LATENCY		0xfff

static unsigned int level_of(const struct sim_instruction *instruction)
{
	return user_mode(instruction->regs) ? LEVEL_USER : LEVEL_KERNEL;
}

static bool touches_data(const struct sim_instruction *instruction)
{
	return instruction->action == SIM_DATA_FAULT || instruction->action == SIM_WATCHED_ACCESS;
}

/* The top byte of the address is always compared. */
bool sim_in_range(const u64 *pair, u64 address)
{
	return !((address ^ pair[0]) & (pair[1] | GENMASK_ULL(63, 56)));
}

static bool pair_matches(const u64 *pair, u64 address, unsigned int level)
{
	return sim_in_range(pair, address) && pair[1] & BIT_ULL(56 + level);
}

static bool ignores_code_range(const struct sim_cpu *cpu, unsigned int channel)
{
	return cpu->pmc[38] & BIT(1 + 3 * channel) || (!channel && bits(cpu->pmc[32], 57, 57));
}

static bool in_code_range(const struct sim_cpu *cpu, unsigned int channel,
			  const struct sim_instruction *instruction)
{
	u64 bundle = instruction->regs->ip & ~0xfULL;
	const u64 *pair = &cpu->ibr[2 * channel];
	bool fine = bits(cpu->pmc[38], 13, 13), inside;

	if (ignores_code_range(cpu, channel))
		return true;
	if (fine)
		inside = channel < 2 && bundle >= pair[0] && bundle <= pair[4];
	else
		inside = pair_matches(pair, bundle, level_of(instruction));
	return inside != (!channel && bits(cpu->pmc[32], 56, 56));
}

static bool opcode_matches(const struct sim_cpu *cpu, unsigned int channel,
			   const struct sim_instruction *instruction)
{
	const u64 *matcher = &cpu->pmc[channel % 2 ? 34 : 32];
	u64 opcode = instruction->store ? OPCODE_ST8 : OPCODE_LD8;

	if (cpu->pmc[36] & BIT(channel))
		return true;
	if (!touches_data(instruction))
		return matcher[0] & UNIT_B;
	return matcher[0] & UNIT_M && !bits((opcode ^ matcher[1]) & ~matcher[0], 0, 40);
}

static bool tagged(const struct sim_cpu *cpu, unsigned int channel,
		   const struct sim_instruction *instruction)
{
	return in_code_range(cpu, channel, instruction) &&
	       opcode_matches(cpu, channel, instruction);
}

/* Instructions are counted by the clock, which is right only with no filter. */
bool sim_tags_everything(const struct sim_cpu *cpu)
{
	return ignores_code_range(cpu, 0) &&
	       (cpu->pmc[36] & BIT(0) || !(~cpu->pmc[32] & ANY_OPCODE));
}

static bool channel_enabled(const struct sim_cpu *cpu, unsigned int channel)
{
	return cpu->pmc[41] & BIT_ULL(45 + channel);
}

/* A channel's two-bit mode: the low bit ignores the data range, the high bit the tag. */
bool sim_data_range_enabled(const struct sim_cpu *cpu, unsigned int pair)
{
	return channel_enabled(cpu, pair) && !(cpu->pmc[41] & BIT(3 + 8 * pair));
}

static bool qualifies(const struct sim_cpu *cpu, const struct sim_instruction *instruction)
{
	unsigned int n;

	if (!touches_data(instruction) || !bits(cpu->pmc[41], 45, 48))
		return tagged(cpu, 0, instruction);

	for (n = 0; n < CHANNELS; n++) {
		if (!channel_enabled(cpu, n))
			continue;
		if (sim_data_range_enabled(cpu, n) &&
		    !pair_matches(&cpu->dbr[2 * n], instruction->address, level_of(instruction)))
			continue;
		if (cpu->pmc[41] & BIT(4 + 8 * n) || tagged(cpu, n, instruction))
			return true;
	}
	return false;
}

static unsigned long counters_of(const struct sim_cpu *cpu, enum sim_event event,
				 unsigned int level)
{
	unsigned long counters = 0;
	unsigned int n;

	for_each_counter(n)
		if (selected_event(cpu, n) == event && sim_monitor_enabled(cpu, n, level))
			counters |= BIT(n);
	return counters;
}

static bool capture_data_address(struct sim_cpu *cpu, const struct sim_instruction *instruction)
{
	enum { CACHE, TLB } mode = bits(cpu->pmc[40], 7, 8);

	if (!sim_monitor_enabled(cpu, 40, level_of(instruction)) || mode > TLB)
		return false;
	cpu->pmd[32] = instruction->address;
	cpu->pmd[33] = mode == TLB ? 3 << 14 : 1 << 14 | LATENCY;
	cpu->pmd[36] = (instruction->regs->ip & ~0xfULL) | BIT(3);
	return true;
}

static bool capture_code_address(struct sim_cpu *cpu, const struct sim_instruction *instruction)
{
	bool cache_mode = bits(cpu->pmc[37], 13, 13);

	if (!sim_monitor_enabled(cpu, 37, level_of(instruction)))
		return false;
	cpu->pmd[34] = (instruction->address & ~0x1fULL) | (cache_mode ? 1 : 3);
	cpu->pmd[35] = cache_mode ? LATENCY : 0;
	return true;
}

static bool capture_branch(struct sim_cpu *cpu, const struct sim_instruction *instruction)
{
	unsigned int next = bits(cpu->pmd[38], 0, 3);
	bool wants_taken = bits(cpu->pmc[39], 9, 9);

	if (!sim_monitor_enabled(cpu, 39, level_of(instruction)) || !wants_taken)
		return false;
	cpu->pmd[48 + next] = (instruction->regs->ip & ~0xfULL) | BIT(0);
	cpu->pmd[38] = (cpu->pmd[38] & BIT(5)) | (next == 15 ? BIT(5) : next + 1);
	return true;
}

/* Makes the captures, and returns the counters that advance. */
static unsigned long observe(struct sim_cpu *cpu, const struct sim_instruction *instruction)
{
	unsigned int level = level_of(instruction);
	unsigned long counters = 0;

	switch (instruction->action) {
	case SIM_DATA_FAULT:
		if (capture_data_address(cpu, instruction))
			counters = counters_of(cpu, DATA_EAR_EVENTS, level);
		return counters | counters_of(cpu, L2DTLB_MISSES, level);
	case SIM_FETCH_FAULT:
		if (capture_code_address(cpu, instruction))
			counters = counters_of(cpu, L1I_EAR_EVENTS, level);
		return counters | counters_of(cpu, ITLB_MISSES_FETCH, level);
	case SIM_WATCHED_ACCESS:
		if (instruction->store)
			return counters_of(cpu, STORES_RETIRED, level);
		if (instruction->misaligned)
			counters = counters_of(cpu, MISALIGNED_LOADS_RETIRED, level);
		return counters | counters_of(cpu, LOADS_RETIRED, level);
	case SIM_BRANCH:
		if (capture_branch(cpu, instruction))
			counters = counters_of(cpu, ETB_EVENT, level);
	}
	return counters;
}

void sim_retire(const struct sim_instruction *instruction)
{
	unsigned long flags;
	struct sim_cpu *cpu = sim_begin(&flags, instruction->regs);

	if (qualifies(cpu, instruction))
		sim_count(cpu, observe(cpu, instruction), 1, instruction->regs);
	sim_end(cpu, flags);
}
