# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The module's folders, each of which may use only those after it. Source this file from bash.

LAYERS='abi context scope arch engine instance output base kcompat'
# Members of the kernel's structures that only kcompat/ may touch
PRIVATE_STATE='hw\.|oncpu|task_works|self_exec_id|exec_update_lock|in_execve|exec_state|fa_file'
PRIVATE_STATE+='|event_init|pmu_disable|pmu_enable|total_time_|overflow_handler_context|cap_effective'

# rank(FOLDER) is 0 for a name that is no layer; folder(PATH) is "" for main.c.
# shellcheck disable=SC2016 # for awk
LAYERS_AWK='
	function rank(name) { return index(" " layers " ", " " name " ") }
	function folder(path) {
		sub(/.*kernel\/perfmon\//, "", path)
		return sub(/\/.*/, "", path) ? path : ""
	}
	function fault(text) { print text; faults = 1 }
	END { exit faults }'

# check_includes TREE: that no source under TREE/kernel/perfmon includes a header from above
check_includes()
{
	# shellcheck disable=SC2016 # for awk
	find "$1/kernel/perfmon" -mindepth 2 -name '*.[ch]' ! -name '*.mod.c' -print0 | sort -z |
		xargs -0 awk -v "layers=$LAYERS" -v "private=${PRIVATE_STATE//\\/\\\\}" '
		FNR == 1 {
			own = folder(FILENAME)
			if (!rank(own))
				fault(FILENAME ": " own "/ is not one of the layers")
		}
		/^#[ \t]*include "[^"]*\// {
			split($0, part, /["\/]/)
			if (part[2] == ".." || rank(part[2]) < rank(own))
				fault(FILENAME ":" FNR ": " own "/ may not use " part[2] "/")
		}
		own != "kcompat" && ($0 ~ "->(" private ")" || /event->(state|count|pmu|destroy)/) {
			fault(FILENAME ":" FNR ": only kcompat/ may touch that")
		}'"$LAYERS_AWK"
}

# check_symbols TREE: the same for the objects built there, whatever declared their symbols
check_symbols()
{
	find "$1/kernel/perfmon" -name '*.o' -print0 | xargs -0 nm --print-file-name --extern-only |
		awk -v "layers=$LAYERS" '
		{ file = $1; sub(/:.*/, "", file) }
		$(NF - 1) == "U" { uses[file, $NF]; next }
		{ home[$NF] = folder(file) }
		END {
			for (use in uses) {
				split(use, part, SUBSEP)
				if (part[2] in home && rank(home[part[2]]) < rank(folder(part[1])))
					fault(part[1] " uses " part[2] " from above")
			}
			if (!length(home))
				fault("no object has been built")
		}'"$LAYERS_AWK"
}
