#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# check-kernel.sh KDIR: fail, and say why, if the module cannot serve the kernel
# whose build tree that is. It needs no compiler, so that DKMS can ask first.

config=$1/include/config/auto.conf
version=$1/include/generated/uapi/linux/version.h
status=0

refuse()
{
	echo "perfmon: $*" >&2
	status=1
}

is_set()
{
	grep -qx "CONFIG_$1=y" "$config"
}

# needs OPTION REASON
needs()
{
	is_set "$1" || refuse "this kernel lacks CONFIG_$1, which the module needs $2"
}

if [ ! -r "$config" ] || [ ! -r "$version" ]; then
	refuse "the kernel in $1 is not configured: run \"make modules_prepare\" there"
	exit 1
fi

code=$(awk '$2 == "LINUX_VERSION_CODE" { print $3 }' "$version")
release=$((code >> 16)).$((code >> 8 & 255)).$((code & 255))
# The first with exec_update_lock
[ "$code" -ge $((5 << 16 | 10 << 8 | 6)) ] ||
	refuse "Linux $release is too old: the module needs 5.10.6 or later"

needs MODULES "to be loaded"
needs 64BIT "to update a counter in one store"
needs PROC_FS "to ask who may watch a thread"
needs SYSFS "for its settings"
# Itanium has neither; a patch gives it hooks, and the module drives its PMU.
if ! is_set IA64; then
	needs PERF_EVENTS "to count"
	needs TRACEPOINTS "to follow threads"
fi
exit $status
