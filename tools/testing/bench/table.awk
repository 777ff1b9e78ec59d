# SPDX-License-Identifier: GPL-2.0
# Turns bench.tsv into a table, with each target and whether it was met.

BEGIN {
	FS = "\t"
	split("read4 read4-user start-stop4 sample notify switch setup4", names, " ")
	split("0.50 0.025 0.33 0.55 0.70 0.20 0.50", power, " ")
	split("0.60 - 0.50 1.00 1.00 1.10 1.00", x86, " ")
	for (i in names) {
		ratio_target["ppc64le", names[i]] = power[i]
		ratio_target["x86_64", names[i]] = x86[i]
	}
	below["unmonitored-switch/0-contexts"] = 1
	below["unmonitored-switch/1000-contexts"] = 100
	below["context-bytes"] = 8192
	row = "%-8s %-33s %8s %11s %6s %6s  %s\n"
	printf row, "arch", "operation", "perfmon", "perf_event", "floor", "ratio", "target"
}

function verdict(target, met)
{
	missed += !met
	return target (met ? "" : "  MISSED")
}

NR > 1 {
	ratio = target = ""
	if (($1, $2) in ratio_target) {
		ratio = sprintf("%.3f", $3 / $4)
		target = verdict(ratio_target[$1, $2], $3 / $4 <= ratio_target[$1, $2] + 0)
	} else if ($2 ~ /^(stat|record)-[a-z]+-(direct|perf)$/) {
		ratio = sprintf("%.3f", $3 / $4)
		target = verdict("1.00", sprintf("%.2f", $3 / $4) + 0 <= 1)
	} else if ($2 ~ /^chain-(fp|dwarf|bytes-dwarf)-/) {
		ratio = sprintf("%.3f", $3 / $4)
		target = $2 ~ /bytes/ ? verdict("0.10", $3 / $4 < 0.1) : verdict("1.00", $3 <= $4)
	} else if ($2 in below) {
		target = verdict("under " below[$2], $3 < below[$2])
	} else if (split($2, part, "/") == 2) {
		# The small case comes first, and the large may cost 5% more.
		kind = part[2]
		gsub(/[0-9]/, "", kind)
		if (($1, part[1], kind) in small) {
			ratio = sprintf("%.3f", $3 / small[$1, part[1], kind])
			target = verdict("flat", ratio + 0 <= 1.05)
		}
		small[$1, part[1], kind] = $3
	} else {
		ratio = sprintf("%.3f", $3 / $4)
	}
	printf row, $1, $2, $3, $4 ? $4 : "", $5 ? $5 : "", ratio, target
}

END {
	print "\nEmulated instructions, not hardware cycles. Targets missed: " missed + 0
}
