# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds the QEMU that has an x86 PMU. Source this file from bash.

# shellcheck source=tools/testing/vm/arch.sh
. "${BASH_SOURCE[0]%/*}/../vm/arch.sh"

PMU_DIR=$TOP/tools/testing/qemu
PMU_QEMU_OPTIONS=(
	--target-list=x86_64-softmmu --without-default-features --without-default-devices
	--with-devices-x86_64=small --enable-tcg
	--disable-{download,debug-info,werror,docs,install-blobs,fdt,qom-cast-debug,stack-protector}
	--enable-trace-backends=nop -Doptimization=1 "--extra-cflags=$WITHOUT_WARNINGS"
)

build_pmu_qemu()
{
	local source meson

	host_compiler x86_64
	host_packages libglib2.0-dev ninja-build patch pkgconf python3-venv zlib1g-dev
	# The source package of Debian 12's backports is incomplete on the mirrors.
	source=$(cache_source_package qemu trixie)
	meson=$(cache_packages amd64 --backports meson)
	export PATH=$meson/usr/bin:$PATH PYTHONPATH=$meson/usr/lib/python3/dist-packages

	# Hard links will do, since patch replaces the files that it changes.
	cp -al "$source" tree
	patch -s -p1 -d tree <"$PMU_DIR/hooks.patch"
	cp -r "$PMU_DIR/pmu" tree/target/i386
	printf 'CONFIG_%s=y\n' I440FX SERIAL_ISA >tree/configs/devices/x86_64-softmmu/small.mak

	# With paths relative to the tree, a change to the PMU compiles little anew.
	share_compiled_objects
	export CCACHE_BASEDIR=$PWD/tree
	mkdir tree/build
	(cd tree/build && ../configure "${PMU_QEMU_OPTIONS[@]}" >/dev/null)
	ninja -C tree/build --quiet "-j$(nproc)" qemu-system-x86_64
	mv tree/build/qemu-system-x86_64 .
	rm -rf tree
}

# cache_pmu_qemu: holds qemu-system-x86_64
cache_pmu_qemu()
{
	local inputs

	inputs=$({ echo "${PMU_QEMU_OPTIONS[*]}"; cat "$PMU_DIR"/{hooks.patch,pmu/*}; } | digest)
	cache_entry "qemu-pmu-$inputs" build_pmu_qemu
}
