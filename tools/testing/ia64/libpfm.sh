# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# libpfm 3's Itanium back end and its perfmonctl() examples, built for x86-64
# and the simulated Montecito. Documentation/itanium.md lists every change made
# here. Source this file after vm/cache.sh.

IA64_LIBPFM_SCRIPT=$(realpath "${BASH_SOURCE[0]}")
IA64_INSTRUCTIONS=${IA64_LIBPFM_SCRIPT%/*}/../sim/montecito/user.h
IA64_STATIC_EXAMPLES=(self syst task task_smpl notify_self notify_self_fork)

# edit FILE OLD NEW: replace a pattern that must be there
edit()
{
	grep -q -- "$2" "$1" || die "libpfm's $1 has no $2"
	sed -i "s/$2/$3/" "$1"
}

# replace_instruction FILE MNEMONIC STATEMENT
replace_instruction()
{
	edit "$1" "_*asm.*\"$2.*" "$3"
}

replace_ia64_instructions()
{
	local public=include/perfmon/pfmlib_comp_ia64.h private=lib/pfmlib_priv_comp_ia64.h

	replace_instruction $public 'sum psr.up' 'montecito_execute(MONTECITO_SUM_PSR_UP, 0);'
	replace_instruction $public 'rum psr.up' 'montecito_execute(MONTECITO_RUM_PSR_UP, 0);'
	replace_instruction $public 'mov %0=pmd' \
		'value = montecito_execute(MONTECITO_MOV_FROM_PMD, regnum);'
	replace_instruction $public popcnt 'ret = __builtin_popcountl(v);'
	replace_instruction $private 'mov %0=cpuid' \
		'r = montecito_execute(MONTECITO_MOV_FROM_CPUID, regnum);'
	replace_instruction $private getf.exp 'exp = 0xffff + __builtin_ilogb(d);'
	replace_instruction examples/mont_dear.c popcnt 'result = __builtin_popcountl(x);'
	replace_instruction examples/mont_rr.c 'rum psr.ac' ''
}

change_constants()
{
	local example

	edit examples/self.c 'alarm(10)' 'alarm(1)'
	for example in notify_self{,2,3,_fork}; do
		edit "examples/$example.c" '\(define SMPL_PERIOD\).*' '\1 10000000UL'
	done
	edit examples/mont_rr.c '\(define TEST_DATA_COUNT\).*' '\1 1'
	edit examples/mont_rr.c '\(define N_LOOP\).*' '\1 10000UL'
	edit examples/mont_dear.c '\(define SMPL_PERIOD\).*' '\1 (1)'
	edit examples/mont_dear.c 'buf_size = getpagesize()' 'buf_size = 1024'
	edit examples/mont_dear.c 'do_test(100000)' 'do_test(64000 * 1024)'
}

port_examples()
{
	# ia64 passes the siginfo to every handler; x86 only to those that ask.
	edit examples/notify_self2.c 'act.sa_handler =' 'act.sa_flags = SA_SIGINFO; &'
	edit examples/notify_self2.c 'struct siginfo' siginfo_t
	# This one was written for Itanium 2 alone.
	edit examples/multiplex.c PFMLIB_ITANIUM2_PMU PFMLIB_MONTECITO_PMU
	edit examples/multiplex.c '"CPU_CYCLES"' '"CPU_OP_CYCLES_ALL"'
}

build_ia64_examples()
{
	local example
	# -O0 keeps the examples' loops, which have no effect that a compiler must respect.
	local cc=(gcc -O0 -w -pthread -Iinclude -include "$IA64_INSTRUCTIONS" -D_GNU_SOURCE
		  -DTARGET_IA64 -DCONFIG_PFMLIB_ARCH_IA64 -D__NR_perfmonctl=1175)

	host_packages gcc libc6-dev
	cp -r "$1"/{include,lib} .
	cp -r "$1/examples_ia64_v2.0" examples
	# Take libpfm's ia64 branches, while the C library's headers still see x86-64.
	sed -i 's/__ia64__/TARGET_IA64/; s/__x86_64__/TARGET_X86_64/' include/perfmon/*.h lib/*.[ch]
	replace_ia64_instructions
	change_constants
	port_examples

	"${cc[@]}" -c lib/pfmlib_{common,priv,os_linux,os_linux_v2,os_linux_v3}.c \
		lib/pfmlib_{gen_ia64,itanium,itanium2,montecito}.c
	mkdir bin
	for example in self syst task{,_attach,_attach_timeout,_smpl} notify_self{,2,3,_fork} \
		       multiplex showreset whichpmu mont_dear mont_rr; do
		"${cc[@]}" -o "bin/ia64-$example" "examples/$example.c" ./*.o -lm
	done
	for example in "${IA64_STATIC_EXAMPLES[@]}"; do
		"${cc[@]}" -s -static -o "bin/ia64-$example-static" "examples/$example.c" ./*.o -lm
	done
	rm ./*.o
}

# cache_ia64_examples: holds bin/ia64-NAME for each example
cache_ia64_examples()
{
	local papi inputs

	papi=$(cache_source_package papi)
	inputs=$(cat "$IA64_LIBPFM_SCRIPT" "$IA64_INSTRUCTIONS" | digest)
	cache_entry "ia64-examples-$inputs" build_ia64_examples "$papi/src/libpfm-3.y"
}
