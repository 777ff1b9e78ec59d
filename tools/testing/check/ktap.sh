# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# KTAP for tests written as scripts, on the host or in a guest.

ktap_count=0
ktap_failures=0

ktap_begin()
{
	echo "KTAP version 1"
}

# ktap_test NAME COMMAND [ARG]...: passes if COMMAND does; else shows its output.
# COMMAND runs in a subshell that stops at the first failure.
ktap_test()
{
	ktap_name=$1
	shift
	ktap_count=$((ktap_count + 1))
	# Not in a condition, where the shell would ignore "set -e" all the way down
	ktap_options=$-
	set +e
	ktap_output=$(set -e; "$@" 2>&1)
	ktap_status=$?
	case $ktap_options in *e*) set -e ;; esac
	if [ "$ktap_status" = 0 ]; then
		echo "ok $ktap_count $ktap_name"
	else
		printf '%s\n' "$ktap_output" | sed 's/^/# /'
		echo "not ok $ktap_count $ktap_name"
		ktap_failures=$((ktap_failures + 1))
	fi
}

# ktap_skip NAME REASON
ktap_skip()
{
	ktap_count=$((ktap_count + 1))
	echo "ok $ktap_count $1 # SKIP $2"
}

ktap_end()
{
	echo "1..$ktap_count"
	[ "$ktap_failures" = 0 ]
}

# expect_equal WANTED GOT
expect_equal()
{
	[ "$1" = "$2" ] && return
	printf 'wanted: %s\ngot:    %s\n' "$1" "$2"
	return 1
}

# expect_match EXTENDED_REGEX TEXT
expect_match()
{
	printf '%s\n' "$2" | grep -E -e "$1" >/dev/null && return
	printf 'no line matches: %s\n%s\n' "$1" "$2"
	return 1
}
