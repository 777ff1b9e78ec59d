# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2207 # the words have no spaces
#
# bash completion for perfmon(1)

# The list may have several events, and bash breaks words at a colon.
_perfmon_events()
{
	local done=${cur%"${cur##*,}"} name

	while read -r name; do
		name=${name/%ADDRESS*/}
		[[ $name == rCODE || ${done,,}${name,,} != "${cur,,}"* ]] || COMPREPLY+=("$done$name")
	done < <("${words[0]}" list 2>/dev/null | awk '/^  / { print $1 }')
	__ltrim_colon_completions "$cur"
}

_perfmon()
{
	local cur prev words cword split i
	local with_value='event|pid|tid|cgroup|cpu|interval|output|period|count|freq|engine|range|buffer|top|report'

	with_value+='|repeat|delay|timeout|control|field-separator|call-graph|mmap-pages|sort|callers|folded'
	with_value="@(-[eptGCIocFrDxm]|--@($with_value|flamegraph))"

	_init_completion -s -n : || return
	if ((cword == 1)); then
		COMPREPLY=($(compgen -W 'stat record report compare list doctor help --help --version' -- "$cur"))
		return
	fi

	# What follows the options is a command, with a completion of its own.
	if [[ ${words[1]} == @(stat|record) ]]; then
		for ((i = 2; i <= cword; i++)); do
			# shellcheck disable=SC2053 # a pattern
			if [[ ${words[i]} == $with_value ]]; then
				((i++))
			elif [[ ${words[i]} != -* || ${words[i - 1]} == -- ]]; then
				_perfmon_command "$i"
				return
			fi
		done
	fi

	case $prev in
	-e | --event) _perfmon_events ;;
	-p | --pid) _pids ;;
	-o | --output | --report | --input | --folded | --flamegraph) _filedir ;;
	--sort) COMPREPLY=($(compgen -W 'function object process thread line' -- "$cur")) ;;
	--call-graph) COMPREPLY=($(compgen -W 'dwarf fp' -- "$cur")) ;;
	--engine) COMPREPLY=($(compgen -W 'direct perf' -- "$cur")) ;;
	-G | --cgroup) COMPREPLY=($(cd /sys/fs/cgroup && compgen -d -- "$cur")) ;;
	help) COMPREPLY=($(compgen -W 'stat record report compare list doctor' -- "$cur")) ;;
	*)
		# shellcheck disable=SC2053 # a pattern
		if [[ $prev == $with_value ]]; then
			return
		elif [[ $prev == --data && $split == true ]]; then
			COMPREPLY=($(compgen -W 'symbol mapping' -- "$cur"))
		elif [[ ${words[1]} == report && $cur != -* ]]; then
			_filedir
		else
			COMPREPLY=($(compgen -W "$("${words[0]}" "${words[1]}" --usage 2>/dev/null |
				grep -oE -e '--[a-z][a-z-]*')" -- "$cur"))
		fi
		;;
	esac
}

# _perfmon_command INDEX: COMP_WORDS, unlike words, is also split at = and :
_perfmon_command()
{
	local IFS='' offset=0 rest

	rest=${words[*]:0:$1}
	while [[ $rest ]] && ((offset < COMP_CWORD)); do
		rest=${rest#"${COMP_WORDS[offset++]}"}
	done
	IFS=$' \t\n'
	_command_offset "$offset"
}

complete -F _perfmon perfmon
