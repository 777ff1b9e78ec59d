# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The emulated machines. Source this file from bash.

# shellcheck source=tools/testing/qemu/build.sh
. "${BASH_SOURCE[0]%/*}/../qemu/build.sh"

X86_FEATURES=+smep,+smap,+rdrand
# The CPU that goes with each emulated PMU. The kernel knows an Alder Lake by its number.
declare -A PMU_CPU=([core2]=Penryn [intel]=Westmere [hybrid]="Westmere,model=151,level=26"
		    [amd]=phenom [zen]=EPYC [zen4]="EPYC,family=25,model=17,xlevel=0x80000022")

# Slow steps of the boot that serve no guest: cryptography, the names of constants in
# trace events, and those that parse the kernel's BTF
NEEDLESS_INITCALLS=(jent_mod_init crypto_kdf108_init load_system_certificate_list trace_eval_init
		    cubictcp_register bpf_tcp_ca_kfunc_init bpf_dummy_struct_ops_init)

# Debian 12's own QEMU never raises POWER's PMU interrupt; that of backports does.
cache_qemu()
{
	host_packages libaio1 libbpf1 libcapstone4 libfdt1 libfuse3-3 libglib2.0-0 libgnutls30 \
		libibverbs1 libjpeg62-turbo libnuma1 libpixman-1-0 libpmem1 libpng16-16 \
		librdmacm1 libsasl2-2 libseccomp2 libslirp0 liburing2 libvdeplug2
	cache_packages amd64 --backports qemu-system-x86 qemu-system-ppc qemu-system-data seabios
}

# describe_x86_cpu CPU PMU SKID CYCLES_PER_INSTRUCTION LATE_NMI
describe_x86_cpu()
{
	if [[ ! $2 ]]; then
		qemu=("$(cache_qemu)/usr/bin/qemu-system-x86_64")
		qemu+=(-cpu "${1:-qemu64,$X86_FEATURES}")
		return
	fi
	qemu=("$(cache_pmu_qemu x86_64)/qemu-system-x86_64")
	qemu+=(-cpu "${1:-${PMU_CPU[$2]},$X86_FEATURES},pmu-model=$2,pmu-skid=${3:-0},pmu-cpi=$4,pmu-late=$5")
	# These CPUs' mitigations are slow to emulate, and warn of missing microcode.
	cmdline+=(nmi_watchdog=1 mitigations=off)
}

# describe_machine ARCH CPU PMU SKID CYCLES_PER_INSTRUCTION LATE_NMI: set the arrays qemu and
# cmdline. PMU and SKID may be empty, and on x86 CPU too. The caller adds the character devices
# port0 to port3, which the guest sees as its terminals.
describe_machine()
{
	local root port

	root=$(cache_qemu)
	cmdline=(loglevel=5 panic=-1 oops=panic panic_on_warn=1 panic_print=0xc0
		 cryptomgr.notests ipv6.disable=1 "${NEEDLESS_INITCALLS[@]/#/initcall_blacklist=}")
	case $1 in
	x86_64)
		describe_x86_cpu "${@:2}"
		qemu+=(-M pc -L "$root/usr/share/seabios")
		for port in 0 1 2 3; do
			qemu+=(-device "isa-serial,chardev=port$port,index=$port")
		done
		# A busy host upsets the kernel's checks of its timers.
		cmdline+=(console=ttyS0 reboot=t unknown_nmi_panic
			  no_timer_check tsc=reliable lpj=4000000)
		# Timing /dev/hpet takes a second under -icount.
		cmdline+=("initcall_blacklist=hpet_late_init,hpet_init")
		;;
	ppc64*)
		qemu=("$root/usr/bin/qemu-system-ppc64")
		[[ ! $3 ]] || qemu=("$(cache_pmu_qemu ppc64)/qemu-system-ppc64")
		qemu+=(-cpu "$2" -M "pseries,x-vof=on"
		       -M "cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off")
		for port in 0 1 2 3; do
			qemu+=(-device "spapr-vty,chardev=port$port")
		done
		# With ASLR, QEMU would translate each process's code anew.
		cmdline+=(console=hvc0 norandmaps)
		# With a hash MMU, protecting the kernel's text takes QEMU half a minute.
		[[ ${2^^} != POWER8* ]] || cmdline+=(rodata=off)
		;;
	esac
	qemu+=(-L "$root/usr/share/qemu" -accel tcg -nodefaults -no-user-config -nic none
	       -display none -no-reboot)
}
