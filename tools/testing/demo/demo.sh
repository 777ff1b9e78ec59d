# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh

# show TITLE COMMAND
show()
{
	printf '\n== %s\n$ %s\n' "$1" "$2"
	# Not on the terminal, or "record" would rewrite a line of progress.
	status=0
	sh -c "$2" >output 2>&1 || status=$?
	cat output
	return $status
}
