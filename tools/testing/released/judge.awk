# SPDX-License-Identifier: GPL-2.0
#
# Reads the file "outdated" and then the old tests' KTAP, which it passes on. The failure
# of an outdated test becomes a skip. A last result says whether "wanted" tests reported.

FILENAME == ARGV[1] {
	if (/^[^#\t]/)
		reason[name = $1] = ""
	else if (sub(/^\t/, " "))
		reason[name] = reason[name] $0
	next
}

{ sub(/\r$/, "") }

# A program with no test for this machine
$0 == "1..0" { next }

/^(not )?ok / { reported++ }

/^not ok / {
	any_variant = $4
	sub(/\..*\./, ".*.", any_variant)
	why = reason[$4] reason[any_variant]
	if (why)
		$0 = "ok " $3 " outdated." $4 " # SKIP" why
}

{
	print
	fflush()
}

END {
	print "1..1"
	if (reported == wanted)
		print "ok 1 all " wanted " tests ran"
	else
		print "not ok 1 " reported + 0 " tests ran instead of " wanted
}
