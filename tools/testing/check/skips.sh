# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # for the suites
#
# Tests by what they need, for may_skip: a job states the lists whose need its guest
# does not meet. FIXTURE.absent is a kselftest fixture that suits none of the guest's PMUs.

# Of the kselftests
NEEDS_POWER=({no_watch,parameter,power}.absent)
NEEDS_A_PMU=({crowded,floating}.absent)
NEEDS_INTEL=(intel.absent)
NEEDS_HYBRID=(cores.absent)
NEEDS_X86_DIRECT=({asleep,nmi,owner,pair,rdpmc,watchdog}.absent)
NEEDS_X86_PMU=({exact,skid}.absent "${NEEDS_INTEL[@]}" "${NEEDS_HYBRID[@]}" "${NEEDS_X86_DIRECT[@]}")
NEEDS_SELF_READ=(self_read.absent)
NEEDS_SIM_POWER=({registers,power10}.absent)
NEEDS_EXACT_POWER=({filters,mmcr2}.absent)
NEEDS_OLDER_POWER=({ppc970,power5p,power7}.absent)
NEEDS_CELL=({cell,ps3}.absent)
NEEDS_OUR_POWER=("${NEEDS_EXACT_POWER[@]}" "${NEEDS_OLDER_POWER[@]}" "${NEEDS_CELL[@]}")
NEEDS_MONTECITO=({capture,proc,psr,ranges}.absent)
NEEDS_WATCHPOINTS=(watch.absent)
NEEDS_NO_PMU=(no_pmu.absent)
NEEDS_STOCK_KERNEL=('lockdown.*.*' io_uring.absent power.power.{four_million_instructions,past_32_bits})

# What the plain guest of each architecture skips of them
X86_SKIPS=("${NEEDS_POWER[@]}" "${NEEDS_SIM_POWER[@]}" "${NEEDS_OUR_POWER[@]}" "${NEEDS_SELF_READ[@]}")
X86_64_SKIPS=("${X86_SKIPS[@]}" "${NEEDS_MONTECITO[@]}" "${NEEDS_A_PMU[@]}" "${NEEDS_X86_PMU[@]}")
PPC64LE_SKIPS=("${NEEDS_SIM_POWER[@]}" "${NEEDS_OUR_POWER[@]}" "${NEEDS_MONTECITO[@]}"
	       "${NEEDS_WATCHPOINTS[@]}" "${NEEDS_NO_PMU[@]}" "${NEEDS_X86_PMU[@]}")
# A guest with --pmu and --skid, and one with --sim montecito
X86_PMU_SKIPS=("${X86_SKIPS[@]}" "${NEEDS_MONTECITO[@]}" "${NEEDS_NO_PMU[@]}" "${NEEDS_X86_DIRECT[@]}")
MONTECITO_SKIPS=("${X86_SKIPS[@]}" callers.absent "${NEEDS_A_PMU[@]}" "${NEEDS_X86_PMU[@]}")

# Of the library's tests
LIBRARY_NEEDS_POWER=(global.{takes_the_direct_engine_where_it_can,a_displaced_count_is_flagged})

# Of the command's
COMMAND_NEEDS_POWER=(counts_libpfm4_names multiplexes_hardware_events follows_on_the_direct_engine
		     names_an_event_whose_turn_never_came lists_the_events_of_the_cpu
		     multiplexes_rivals_for_one_counter)
COMMAND_NEEDS_A_PMU=(counts_a_known_loop)
COMMAND_NEEDS_WATCHPOINTS=(profiles_each_event counts_writes_to_a_word_and_none_of_its_own)
