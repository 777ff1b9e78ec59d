# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds modules away from their sources. Source this file from bash.

# shellcheck source=tools/testing/vm/kernel.sh
. "${BASH_SOURCE[0]%/*}/kernel.sh"

# What a module built from DIRECTORY may be made of, relative to the top
module_sources()
(
	local roots=(Kbuild include kernel tools/testing/sim)

	[[ $1 == . ]] || roots+=("$1")
	cd "$TOP" || return
	{ find "${roots[@]}" -type f \( -name '*.[chS]' -o -name '*.sh' -o -name Kbuild \) \
		! -name '*.mod.c' 2>/dev/null || true; } | sort -u
)

# module_inputs ARCH KERNEL DIRECTORY: a text that changes if the module must be rebuilt
module_inputs()
(
	kernel=$(cache_kernel "$1" "$2")
	cd "$TOP" || return
	stat -c %n%Y "$kernel.done"
	module_sources "$3" | xargs -d '\n' sha256sum
)

# build_module FARM ARCH KERNEL DIRECTORY [MAKE_ARGUMENT]...: build the modules
# of DIRECTORY, which is relative to the top, into FARM/DIRECTORY. Kbuild writes
# beside the sources, so FARM mirrors them with symbolic links. The caller holds
# FARM's lock.
build_module()
{
	local farm=$1 arch=$2 directory=$4 stamp=$1/$4/.inputs
	local alias inputs kernel source sources

	# Kbuild takes seconds to find that it has nothing to do.
	inputs=$({ echo "${*:5}"; module_inputs "${@:2:3}"; } | digest)
	[[ -e $stamp && $(<"$stamp") == "$inputs" ]] && return

	kernel=$(cache_kernel "$arch" "$3")
	shift 4
	mapfile -t sources < <(module_sources "$directory")
	host_compiler "$arch"
	host_packages libelf1
	mkdir -p "$farm"
	find "$farm" -type l -delete
	printf '%s\n' "${sources[@]}" | awk -F/ -v OFS=/ -v farm="$farm" '{ NF--; print farm, $0 }' |
		sort -u | xargs -d '\n' mkdir -p
	for source in "${sources[@]}"; do
		ln -s "$TOP/$source" "$farm/$source"
	done
	rm -f "$stamp"
	(
		borrow_name "$farm"
		# Without BTF, pahole is not needed; but Kbuild would warn that it is another version.
		# shellcheck disable=SC2016 # for make
		shared_make -C "$kernel/build" "M=$(realpath -s "$alias/$directory")" \
			"ARCH=${KERNEL_ARCH[$arch]}" "CROSS_COMPILE=${CROSS[$arch]}" \
			CONFIG_DEBUG_INFO_BTF_MODULES= 'PAHOLE_VERSION=$(CONFIG_PAHOLE_VERSION)' \
			"$@" modules 2>&1 | sed -u "s|$alias/||g" >&2
	) || die "could not build the module in $directory for $arch"
	echo "$inputs" >"$stamp"
}
