# SPDX-License-Identifier: GPL-2.0
#
# Reads a job's log, which is one KTAP stream or several in a row, and takes its
# exit status in the variable "status". Prints "PASSED FAILED SKIPPED [FAULT]",
# and then the name of each skipped test on a line of its own.
# A fault of the job as a whole counts as one failure.

{ sub(/\r$/, "") }

/^1\.\.[0-9]+/ {
	plans++
	planned += substr($1, 4)
	if (toupper($0) ~ /^1\.\.0 .*# *SKIP/)
		skips[++skipped] = "(a whole program)"
	else if ($1 == "1..0")
		empty = 1
}

/^ *Bail out!/ { bailed = 1 }

/^ *(not )?ok( |$)/ {
	depth = match($0, /[^ ]/)
	if (depth == 1)
		reported++
	# A result that follows deeper ones only sums them up.
	summary = depth < previous_depth
	previous_depth = depth
	if ($1 == "not") {
		if (!summary || !failed)
			failed++
	} else if (!summary) {
		if (match(toupper($0), / *# *SKIP/)) {
			name = substr($0, 1, RSTART - 1)
			sub(/^ *ok *[0-9]* */, "", name)
			skips[++skipped] = name == "" ? "(unnamed)" : name
		} else {
			passed++
		}
	}
}

END {
	if (status == 124)
		fault = "timed out"
	else if (status && (!failed || status >= 125))
		fault = "exit status " status
	else if (bailed)
		fault = "bailed out"
	else if (!(passed + failed + skipped))
		fault = "printed no result"
	else if (empty)
		fault = "a program ran no test"
	else if (!plans)
		fault = "printed no plan"
	else if (planned != reported)
		fault = "planned " planned " results and printed " reported + 0
	print passed + 0, failed + (fault != ""), skipped + 0, fault
	for (i = 1; i <= skipped; i++)
		print skips[i]
}
