# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds libpfm 3.10 and its examples in the cache, from Debian's papi source
# package. Source this file from bash.

# shellcheck source=tools/testing/vm/userland.sh
. "${BASH_SOURCE[0]%/*}/../vm/userland.sh"

declare -A LIBPFM_ARCH=([x86_64]=x86_64 [i386]=ia32 [ppc64le]=powerpc [ppc64]=powerpc [ppc]=powerpc)
STATIC_EXAMPLES=(task_smpl self_smpl_multi pfmsetup)
ARCHIVE_EXAMPLES=(task_smpl)

libpfm_source()
{
	local papi

	papi=$(cache_source_package papi)
	echo "$papi/src/libpfm-3.y"
}

# Documentation/old-programs.md lists these changes. There must be no others.
adapt_libpfm()
{
	sed -i 's/struct siginfo \*/siginfo_t */' examples_v[23].x/notify_self2.c
	sed -i 's|#include <sys/wait.h>|&\n#include <sys/resource.h>|' \
		examples_v[23].x/task_smpl_user.c
	[[ $1 == ppc64le ]] || return 0
	sed -i 's/\(define PV_POWER7\s*\)0x003F/\10x004E/' lib/powerpc_reg.h
	sed -i 's/= POWER7_PME_PM_RUN_CYC;/= POWER7_PME_PM_CYC;/' lib/pfmlib_gen_powerpc.c
}

# Print the programs of one directory of examples.
all_examples()
{
	local source name

	for source in "$1"/*.c; do
		name=$(basename "$source" .c)
		# The first is a helper, and libpfm's own Makefile leaves the second out.
		[[ $name != detect_pmcs && $name != self_view ]] || continue
		# It wants two cycle counters at different levels, which libpfm refuses on POWER.
		[[ $name != rtop || $arch != ppc* ]] || continue
		echo "$name"
	done
}

# place_examples VERSION DESTINATION LDFLAGS LIBRARY PROGRAM...
place_examples()
(
	cd "examples_v$1.x" || return
	"${libpfm_make[@]}" "LDFLAGS=-s $3" "PFMLIB=../lib/$4" "${@:5}"
	mkdir -p "$out/$2"
	mv -t "$out/$2" "${@:5}"
)

build_libpfm()
{
	local arch=$1 source version programs out=$PWD/libpfm-$1
	# Its warnings are errors by default, and today's compiler has many more.
	local libpfm_make=(make -s -j2 "ARCH=${LIBPFM_ARCH[$1]}" "CC=${CROSS[$1]}gcc" DBG=-w)

	host_compiler "$arch"
	[[ $arch != x86_64 ]] || host_packages libncurses-dev
	source=$(libpfm_source)
	cp -r "$source" source
	cd source || return
	adapt_libpfm "$arch"
	(cd lib && "${libpfm_make[@]}" "AR=${CROSS[$arch]}ar")

	place_examples 2 static -static libpfm.a "${STATIC_EXAMPLES[@]}"
	if [[ $arch == i386 || $arch == ppc ]]; then
		place_examples 2 v2 '' libpfm.a "${ARCHIVE_EXAMPLES[@]}"
		place_examples 3 v3 '' libpfm.a "${ARCHIVE_EXAMPLES[@]}"
	else
		# With a copy of the event tables in each, they would double the time of a boot.
		install -m 644 lib/libpfm.so.3 "$out"
		for version in 2 3; do
			mapfile -t programs < <(all_examples "examples_v$version.x")
			place_examples "$version" "v$version" "-Wl,-rpath,'\$\$ORIGIN/..'" libpfm.so.3 \
				"${programs[@]}"
		done
	fi
	cd .. && rm -r source
}

# cache_libpfm ARCH: holds libpfm-ARCH/{v2,v3,static}/PROGRAM
cache_libpfm()
{
	cache_entry "libpfm3-$1-$(digest <"${BASH_SOURCE[0]}")" build_libpfm "$1"
}

build_cell_sample()
{
	local source

	host_compiler ppc64
	source=$(libpfm_source)
	cp -r "$source" source
	make -s -j2 -C source/lib ARCH=cell "CC=${CROSS[ppc64]}gcc" "AR=${CROSS[ppc64]}ar" DBG=-w libpfm.a
	mkdir libpfm-cell
	"${CROSS[ppc64]}gcc" -O2 -s -Wall -isystem source/include -o libpfm-cell/cell-sample "$1" source/lib/libpfm.a
	rm -r source
}

# cache_cell_sample: holds libpfm-cell/cell-sample
cache_cell_sample()
{
	local program=$TOP/tools/testing/legacy/cell-sample.c

	cache_entry "libpfm3-cell-$(digest <"$program")" build_cell_sample "$program"
}
