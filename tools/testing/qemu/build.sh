# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds the QEMUs that have our PMUs. Source this file from bash.

# shellcheck source=tools/testing/vm/arch.sh
. "${BASH_SOURCE[0]%/*}/../vm/arch.sh"

PMU_DIR=$TOP/tools/testing/qemu
PMU_QEMU_OPTIONS=(
	--without-default-features --without-default-devices --enable-tcg
	--disable-{download,debug-info,werror,docs,install-blobs,qom-cast-debug,stack-protector}
	--enable-trace-backends=nop -Doptimization=1 "--extra-cflags=$WITHOUT_WARNINGS"
)

# Each of these two changes the source in ./tree, and sets "devices" and "fdt".
add_x86_64_pmu()
{
	patch -s -p1 -d tree <"$PMU_DIR/hooks.patch"
	cp -r "$PMU_DIR/pmu" tree/target/i386
	devices=(I440FX SERIAL_ISA) fdt=disabled
}

add_ppc64_pmu()
{
	host_packages libfdt-dev
	patch -s -p1 -d tree <"$PMU_DIR/power/hooks.patch"
	cp --remove-destination "$PMU_DIR/power/pmu.c" tree/target/ppc/power8-pmu.c
	cp "$PMU_DIR/power/pmu-run.h" tree/target/ppc
	devices=(PSERIES) fdt=system
}

# build_pmu_qemu TARGET
build_pmu_qemu()
{
	local source meson devices fdt

	host_compiler x86_64
	host_packages libglib2.0-dev ninja-build patch pkgconf python3-venv zlib1g-dev
	# The source package of Debian 12's backports is incomplete on the mirrors.
	source=$(cache_source_package qemu trixie)
	meson=$(cache_packages amd64 --backports meson)
	export PATH=$meson/usr/bin:$PATH PYTHONPATH=$meson/usr/lib/python3/dist-packages

	# Hard links will do, since patch replaces the files that it changes.
	cp -al "$source" tree
	patch -s -p1 -d tree <"$PMU_DIR/debian.patch"
	"add_$1_pmu"
	printf 'CONFIG_%s=y\n' "${devices[@]}" >"tree/configs/devices/$1-softmmu/small.mak"

	# With paths relative to the tree, a change to the PMU compiles little anew.
	share_compiled_objects
	export CCACHE_BASEDIR=$PWD/tree
	mkdir tree/build
	(cd tree/build && ../configure "--target-list=$1-softmmu" "--with-devices-$1=small" "-Dfdt=$fdt" \
		"${PMU_QEMU_OPTIONS[@]}" >/dev/null)
	ninja -C tree/build --quiet "-j$(nproc)" "qemu-system-$1"
	mv "tree/build/qemu-system-$1" .
	rm -rf tree
}

# cache_pmu_qemu x86_64|ppc64: holds qemu-system-TARGET
cache_pmu_qemu()
{
	local files=("$PMU_DIR"/{hooks.patch,pmu/*}) inputs

	[[ $1 == x86_64 ]] || files=("$PMU_DIR"/power/*)
	inputs=$({ echo "${PMU_QEMU_OPTIONS[*]}"; cat "$PMU_DIR/debian.patch" "${files[@]}"; } | digest)
	cache_entry "qemu-pmu-$1-$inputs" build_pmu_qemu "$1"
}
