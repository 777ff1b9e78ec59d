# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Each kind of machine boots once, up to where it needs the checkout's files, and is
# kept in the cache from there. Source this file from bash.

# shellcheck source=tools/testing/vm/module.sh
. "${BASH_SOURCE[0]%/*}/module.sh"

# As in inbox/inbox.c
CHUNK_SIZE=$((2 << 20))

build_inbox()
{
	local kernel

	kernel=$(cache_kernel "$1" "$2")
	host_compiler "$1"
	cp "$VM_DIR"/inbox/{Kbuild,inbox.c} .
	shared_make -C "$kernel/build" "M=$PWD" "ARCH=${KERNEL_ARCH[$1]}" \
		"CROSS_COMPILE=${CROSS[$1]}" CONFIG_DEBUG_INFO_BTF_MODULES= modules
	"${CROSS[$1]}strip" --strip-debug inbox.ko
}

# cache_inbox ARCH KERNEL: holds inbox.ko
cache_inbox()
{
	local kernel inputs

	kernel=$(cache_kernel "$1" "$2")
	inputs=$({ stat -c %n%Y "$kernel.done"; cat "$VM_DIR/inbox/inbox.c"; } | digest)
	cache_entry "inbox-$1-$2-$inputs" build_inbox "$1" "$2"
}

# inbox_chunks FILE: how many to ask for. Rounded up, so that machines are alike.
inbox_chunks()
{
	local size

	size=$(stat -c %s "$1")
	echo $(((size / CHUNK_SIZE / 8 + 1) * 8))
}

# inbox_is_waiting CONSOLE
inbox_is_waiting()
{
	grep -qs 'inbox: waiting' "$1"
}

# fill_inbox CONSOLE RAM FILE: backwards, since a running guest watches the first byte
fill_inbox()
{
	local addresses chunk size
	local copy=(dd "if=$3" "of=$2" bs=1M conv=notrunc status=none)

	size=$(stat -c %s "$3")
	mapfile -t addresses < <(sed -n 's/.*inbox: chunk at \([0-9]*\).*/\1/p' "$1")
	for ((chunk = (size - 1) / CHUNK_SIZE; chunk >= 0; chunk--)); do
		"${copy[@]}" "skip=$((chunk * CHUNK_SIZE + !chunk))B" \
			"seek=$((addresses[chunk] + !chunk))B" "count=$((CHUNK_SIZE - !chunk))B"
	done
	"${copy[@]}" "seek=${addresses[0]}B" count=1B
}

# cache_snapshot DESCRIPTION COMMAND [ARG]...: COMMAND makes the files ram, devices and
# console. DESCRIPTION is all that they depend on.
cache_snapshot()
{
	local inputs snapshot

	# Without -icount, a guest has calibrated its clock against the host's.
	inputs=$({ echo "$1"; grep -m1 '^model name' /proc/cpuinfo; } | digest)
	snapshot=$(cache_entry "snapshot-$inputs" "${@:2}")
	touch "$snapshot"
	# They are large, and each change to a kernel or to the guest's scripts orphans some.
	find "$PERFMON_CACHE" -ignore_readdir_race -maxdepth 1 -type d \
		-name "snapshot-${inputs//?/[0-9a-f]}" -mtime +7 -exec rm -rf {} +
	echo "$snapshot"
}
