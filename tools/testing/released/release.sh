# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The first release, taken from git's history and built into the cache. Source this
# file from bash.

# shellcheck source=tools/testing/vm/userland.sh
. "${BASH_SOURCE[0]%/*}/../vm/userland.sh"

RELEASE=fe5a8066760e51d71451237a86df4ad8c79e8465

# build_release ARCH: by the release's own makefiles, and against its own headers
build_release()
{
	local bin=source/build/$1/bin

	mkdir source released
	git -C "$TOP" archive "$RELEASE" Documentation include tools | tar -xC source
	host_compiler "$1"
	TOP=$PWD/source shared_make -C source/tools "ARCH=$1" WERROR= \
		testing/selftests/perfmon testing/tools
	# tools-test-plan is left out: it is linked with the old library's insides.
	cp "$bin"/{perfmon-selftest*,tools-test-{library,registers,inline},example-*} released
}

# cache_release ARCH: holds source/, built, and released/ with the tests but no library
cache_release()
{
	host_packages git
	git -C "$TOP" cat-file -e "$RELEASE^{commit}" 2>/dev/null ||
		die "the release, commit ${RELEASE:0:12}, is not in this tree's git history:" \
		    "use a full clone, or run 'git fetch --unshallow'"
	cache_entry "release-$1-${RELEASE:0:12}" build_release "$1"
}
