# SPDX-License-Identifier: GPL-2.0
# Turns bench.tsv into a table, with each target and whether it was met.
# The exit status says whether all were.

BEGIN {
	FS = "\t"
	split("read4 read4-user start-stop4 sample notify switch setup4", names, " ")
	split("0.50 0.025 0.33 0.55 0.70 0.20 0.50", power, " ")
	split("0.45 0.80 0.25 0.55 0.70 0.15 0.50", x86_direct, " ")
	split("0.60 - 0.33 1.00 1.00 0.50 1.00", x86_perf, " ")
	for (i in names) {
		# POWER's targets hold within 5%.
		ratio_target["power/direct", names[i]] = 1.05 * power[i]
		ratio_target["x86/direct", names[i]] = x86_direct[i]
		ratio_target["x86/direct", names[i] "-writes"] = "1.00"
		ratio_target["x86/perf", names[i]] = x86_perf[i]
	}
	below["unmonitored-switch/0-contexts"] = 1
	below["unmonitored-switch/1000-contexts"] = 100
	below["context-bytes"] = 8192
	row = "%-20s %-33s %8s %11s %6s %6s  %s\n"
	printf row, "machine", "operation", "perfmon", "perf_event", "floor", "ratio", "target"
}

function verdict(target, met)
{
	missed += !met
	return target (met ? "" : "  MISSED")
}

NR > 1 {
	ratio = target = ""
	column = $1
	sub(/^(intel|amd)-[^\/]*/, "x86", column)
	if ((column, $2) in ratio_target) {
		ratio = $4 > 0 ? sprintf("%.3f", $3 / $4) : ""
		target = verdict(ratio_target[column, $2], $3 <= ratio_target[column, $2] * $4)
	} else if ($2 ~ /^(stat|record)-[a-z]+-(direct|perf)$/) {
		ratio = sprintf("%.3f", $3 / $4)
		target = verdict("1.00", sprintf("%.2f", $3 / $4) + 0 <= 1)
	} else if ($2 ~ /^chain-(fp|dwarf|bytes-dwarf)-/ && $4 > 0) {
		ratio = sprintf("%.3f", $3 / $4)
		target = $2 ~ /bytes/ ? verdict("0.10", $3 / $4 < 0.1) : verdict("1.00", $3 <= $4)
	} else if ($2 in below) {
		target = verdict("under " below[$2], $3 < below[$2])
	} else if (split($2, part, "/") == 2) {
		# The large case may cost 5% more than the small one. Either may come first.
		kind = part[2]
		gsub(/[0-9]/, "", kind)
		key = $1 SUBSEP part[1] SUBSEP kind
		if (key in cost) {
			ratio = sprintf("%.3f", part[2] + 0 > size[key] ? $3 / cost[key] : cost[key] / $3)
			target = verdict("flat", ratio + 0 <= 1.05)
		}
		cost[key] = $3
		size[key] = part[2] + 0
	} else if ($4 > 0) {
		ratio = sprintf("%.3f", $3 / $4)
	}
	printf row, $1, $2, $3, $4 ? $4 : "", $5 ? $5 : "", ratio, target
}

END {
	print "\nEmulated instructions, not hardware cycles. Targets missed: " missed + 0
	exit missed > 0
}
