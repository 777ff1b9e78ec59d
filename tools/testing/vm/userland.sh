# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The guests' user space, and what the tools are built with. Source this file
# from bash.

# shellcheck source=tools/testing/vm/port.sh
. "${BASH_SOURCE[0]%/*}/port.sh"

TOOL_LIBRARIES=(libdw1 libelf1 libpfm4)
TOOL_HEADERS=(libdw-dev libelf-dev libiberty-dev libpfm4-dev zlib1g-dev)
TOOL_PORTS=(zlib elfutils libiberty libpfm4)

# host_tool_packages: install what a native build of the tools needs
host_tool_packages()
{
	host_packages gcc libc6-dev make "${TOOL_HEADERS[@]}"
}

# cache_sysroot ARCH: the libraries that the tools link with, for a cross build
cache_sysroot()
{
	host_compiler "$1"
	case $1 in
	ppc64)
		cache_entry "sysroot-$1-$(ports_digest "${TOOL_PORTS[@]}")" merge_ports "$1" "${TOOL_PORTS[@]}"
		;;
	ppc)
		# Only the shim and some tests are built for it.
		cache_port "$1" libc
		;;
	*)
		cache_packages "${DEBIAN_ARCH[$1]}" "${TOOL_HEADERS[@]}" "${TOOL_LIBRARIES[@]}" \
			zlib1g liblzma5 libbz2-1.0
		;;
	esac
}

# pack_directory DIRECTORY: print it as an initramfs. The kernel reads any
# number of those, one after another.
pack_directory()
{
	(cd "$1" && find . -mindepth 1 | cpio --quiet -o -H newc -R 0:0)
}

# Copy from the tree $2 each shared library that the tree $1 needs and lacks.
add_needed_libraries()
{
	local name path added=1

	while ((added)); do
		added=0
		for name in $(find "$1" -type f -exec readelf -d {} + 2>/dev/null |
			      sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u); do
			[[ ! $(find "$1" -name "$name") ]] || continue
			path=$(find "$2" -name "$name" -printf %P -quit)
			[[ $path ]] || die "no package supplies $name"
			install -D "$2/$path" "$1/$path"
			added=1
		done
	done
}

pack_packages()
{
	local arch=$1

	shift
	host_packages binutils cpio
	mkdir root dependencies
	(cd root && unpack_packages "$arch" libc6 "$@")
	(cd dependencies && unpack_packages "$arch" --deps "$@")
	# Every byte is copied at each boot, by an emulated CPU.
	rm -rf root/usr/share/{doc,info,lintian,locale,man} root/usr/lib/*/gconv \
		root/lib/*/lib{mvec,nsl,nss_hesiod}.so*
	add_needed_libraries root dependencies
	pack_directory root >initrd
	rm -r root dependencies
}

pack_ports()
{
	host_packages cpio
	mkdir root
	(cd root && merge_ports "$@" && rm -rf usr/{include,share} usr/lib/*/{*.a,pkgconfig})
	pack_directory root >initrd
	rm -r root
}

# cache_initrd ARCH PACKAGE...: holds initrd, with the packages' own files and
# the shared libraries that those need
cache_initrd()
{
	local name

	if [[ $1 == ppc64 || $1 == ppc ]]; then
		for name in "${@:2}"; do
			cache_port "$1" "$name" >/dev/null
		done
		cache_entry "initrd-$1-${*: -1}-$(ports_digest "${@:2}")" pack_ports "$@"
	else
		cache_entry "initrd-$1-${*: -1}-$(digest <<<"$*")" pack_packages "${DEBIAN_ARCH[$1]}" "${@:2}"
	fi
}

# cache_base_initrd ARCH: the same for what every guest has
cache_base_initrd()
{
	case $1 in
	i386) cache_initrd "$1" libgcc-s1 ;;
	ppc) cache_initrd "$1" libc ;;
	ppc64) cache_initrd "$1" libc "${TOOL_PORTS[@]}" dash busybox ;;
	*) cache_initrd "$1" "${TOOL_LIBRARIES[@]}" libgcc-s1 dash busybox ;;
	esac
}
