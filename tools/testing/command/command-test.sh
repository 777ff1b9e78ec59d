# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2034 # for the scripts that source this one
#
# What the tests of the command share. Each runs in an empty directory of its own.

# shellcheck source=tools/testing/check/ktap.sh
. ktap.sh

# Page faults that a process takes to start and end, at most
STARTUP=200

in_new_directory()
{
	cd "$(mktemp -d)" && chmod 777 . && "$@"
}

# check FUNCTION [NEEDED_EVENT]. ONLY=FUNCTION in the environment leaves out all others.
check()
{
	[ "${ONLY:-$1}" = "$1" ] || return 0
	if [ $# -gt 1 ] && ! perfmon stat -e "$2" true 2>/dev/null; then
		ktap_skip "$1" "this machine cannot count $2"
	else
		ktap_test "$1" in_new_directory "$1"
	fi
}

# run STATUS COMMAND [ARG]...: all that it prints goes to $out
run()
{
	wanted=$1
	shift
	status=0
	out=$("$@" 2>&1) || status=$?
	[ "$status" = "$wanted" ] && return
	printf '%s\nstatus %s instead of %s from: %s\n' "$out" "$status" "$wanted" "$*"
	return 1
}

output()
{
	printf '%s\n' "$out"
}

# says EXTENDED_REGEX...
says()
{
	for regex; do
		expect_match "$regex" "$out" || return
	done
}

never_says()
{
	! says "$1" >/dev/null && return
	printf 'a line matches: %s\n%s\n' "$1" "$out"
	return 1
}

# refuses EXTENDED_REGEX ARG...: perfmon fails with that message
refuses()
{
	message=$1
	shift
	run 125 perfmon "$@" && says "$message"
}

as_member()
{
	su member -c '"$@"' sh "$@"
}

# between LOW VALUE HIGH
between()
{
	[ "$1" -le "$2" ] && [ "$2" -le "$3" ] && return
	printf '%s is not between %s and %s\n%s\n' "$2" "$1" "$3" "${out-}"
	return 1
}

# number COLUMN EXTENDED_REGEX: from the first line of $out that matches, without commas
number()
{
	output | tr -d '#,' | grep -E -e "$2" | awk -v "n=$1" 'NR == 1 { print $n }'
}

# count EVENT: from stat's plain table
count()
{
	number 1 " $1 "
}

# samples FUNCTION: from record's table
samples()
{
	number 2 "%.* $1( |\$)"
}

# eventually COMMAND [ARG]...
eventually()
{
	tries=1200
	until "$@" 2>/dev/null; do
		tries=$((tries - 1))
		[ "$tries" -gt 0 ] || { echo "never true: $*"; return 1; }
		sleep 0.05
	done
}

# has_threads PID N
has_threads()
{
	grep -qx "Threads:.$2" "/proc/$1/status"
}

# contexts task|sys N
contexts()
{
	[ "$(cat "/sys/kernel/perfmon/$1_sessions_count")" = "$2" ]
}

# variants PROGRAM: it, and its 32-bit build where there is one
variants()
{
	echo "$1"
	[ "$PERFMON_VM_ARCH" = ppc64le ] || echo "${1}32"
}

# chain EXTENDED_REGEX: the samples on the folded lines of $out whose chains end so
chain()
{
	output | grep -E -e "$1 [0-9]+\$" | awk '{ sum += $NF } END { print sum + 0 }'
}

# expect_chain SAMPLES EXTENDED_REGEX
expect_chain()
{
	between "$1" "$(chain "$2")" "$1"
}
