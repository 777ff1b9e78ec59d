# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # for the scripts that source this one
#
# What each tool calls an architecture. Source this file from bash.

VM_DIR=$(realpath "${BASH_SOURCE[0]%/*}")
TOP=${VM_DIR%/tools/testing/vm}
# shellcheck source=tools/testing/vm/cache.sh
. "$VM_DIR/cache.sh"

declare -A DEBIAN_ARCH=([x86_64]=amd64 [i386]=i386 [ppc64le]=ppc64el
			[ppc64]=ppc64 [ppc]=powerpc)
declare -A DEBIAN_FLAVOUR=([x86_64]=amd64 [ppc64le]=powerpc64le)
declare -A KERNEL_ARCH=([x86_64]=x86 [ppc64le]=powerpc [ppc64]=powerpc)
declare -A MULTIARCH=([x86_64]=x86_64-linux-gnu [i386]=i386-linux-gnu
		      [ppc64le]=powerpc64le-linux-gnu [ppc64]=powerpc64-linux-gnu [ppc]=powerpc-linux-gnu)
declare -A CROSS=([x86_64]='' [i386]=i686-linux-gnu- [ppc64le]=powerpc64le-linux-gnu-
		  [ppc64]=powerpc64-linux-gnu- [ppc]=powerpc-linux-gnu-)
# The 32-bit programs that a guest runs too
declare -A COMPAT_ARCH=([x86_64]=i386 [ppc64]=ppc)

# host_compiler ARCH: install the compiler and the C library for ARCH
host_compiler()
{
	local packages=(gcc libc6-dev make)

	[[ ! ${CROSS[$1]} ]] ||
		packages+=("gcc-${CROSS[$1]%-}" "libc6-dev-${DEBIAN_ARCH[$1]}-cross")
	host_packages "${packages[@]}"
}

# From here on, reuse what any checkout has compiled before.
share_compiled_objects()
{
	host_packages ccache
	export PATH=/usr/lib/ccache:$PATH CCACHE_DIR=$PERFMON_CACHE/ccache CCACHE_BASEDIR=$TOP
	export CCACHE_MAXSIZE=2G CCACHE_DEPEND=1 CCACHE_NOHASHDIR=1
}

# shared_make [ARG]...
shared_make()
(
	host_packages make
	share_compiled_objects
	env -u MAKEFLAGS -u O -u CC -u CFLAGS -u LDFLAGS make -s -j2 "$@"
)

# borrow_name DIRECTORY: ccache only knows Kbuild's files again by the same path,
# so all checkouts take turns at one name for DIRECTORY. Sets "alias" to that
# name, which is this shell's until it ends.
borrow_name()
{
	alias=$PERFMON_CACHE/modules/${1##*/}
	mkdir -p "${alias%/*}"
	exec 8>"$alias.lock"
	flock 8
	ln -sfn "$1" "$alias"
}
