# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # the runner's options, and its directory "work"
#
# A guest's life, from its boot or its snapshot to its end. This is a part of the runner.

# shellcheck source=tools/testing/vm/qemu.sh
. "${BASH_SOURCE[0]%/*}/qemu.sh"
# shellcheck source=tools/testing/vm/snapshot.sh
. "${BASH_SOURCE[0]%/*}/snapshot.sh"
# shellcheck source=tools/testing/vm/userland.sh
. "${BASH_SOURCE[0]%/*}/userland.sh"

# The RAM is a file already, so the migration stream need only hold the devices.
LEAVE_OUT_RAM='migrate_set_capability x-ignore-shared on'

# Sets qemu, cmdline, image, inbox and initrds.
choose_machine()
{
	local each

	image=$(cache_kernel "$arch" "$kernel")/vmlinux
	inbox=$(cache_inbox "$arch" "$kernel")/inbox.ko
	initrds=()
	for each in "${user_arches[@]}"; do
		[[ ! $sanitize ]] || initrds+=("$(cache_initrd "$each" libubsan1 libasan8)")
	done
	for each in "${user_arches[@]}"; do
		initrds+=("$(cache_base_initrd "$each")")
	done
	for each in "${packages[@]}"; do
		initrds+=("$(cache_initrd "$arch" "$each")")
	done

	describe_machine "$arch" "$cpu" "$pmu" "$skid" $((1 << icount_shift)) "$late_nmi"
	qemu+=(-smp "$smp" -m "$mem")
	((!icount)) || qemu+=(-icount "shift=$icount_shift,sleep=off")
	((leak_scan)) || cmdline+=(kmemleak=off)
	# Without PCI, ACPI's interpreter fails to start, and leaks as it unwinds.
	[[ $arch-$kernel != x86_64-debug ]] || cmdline+=(initcall_blacklist=acpi_init)
	# perf_event has no driver for Cell's PMU.
	[[ $sim != cell ]] || cmdline+=(initcall_blacklist=init_ppc64_pmu)
	# See false_alarms; judge still finds every other warning.
	[[ $arch-$kernel != ppc64le-debug ]] || cmdline+=(panic_on_warn=0)
	cmdline+=("inbox_chunks=$(inbox_chunks "$work/files")" "${append[@]}")
}

# start_guest RAM_OPTIONS [QEMU_ARGUMENT]...: sets guest, monitor and relays
start_guest()
{
	local escaped=${work//,/,,}

	rm -f "$work/monitor"
	mkfifo "$work/monitor"
	exec {monitor}<>"$work/monitor"
	# QEMU opens its files anew, which only a pipe is sure to take well.
	exec 3> >(cat)
	relays=("$!")
	exec 4> >(cat >&2 3>&-)
	relays+=("$!")
	setpriv --pdeathsig KILL "${qemu[@]}" -monitor stdio -M memory-backend=ram \
		-object "memory-backend-file,id=ram,size=$mem,mem-path=$escaped/ram,$1" "${@:2}" \
		-chardev "file,id=port0,path=$escaped/console,append=on" \
		-chardev file,id=port1,path=/dev/fd/3 -chardev file,id=port2,path=/dev/fd/4 \
		-chardev "file,id=port3,path=$escaped/result" \
		<&"$monitor" >"$work/answers" 2>"$work/qemu" &
	guest=$!
	exec 3>&- 4>&-
}

# await_guest SECONDS [SECONDS_IN_ALL]
await_guest()
{
	local timed_out=0

	if ! guest_ends_within "$1"; then
		timed_out=1
		# The kernel answers with a backtrace of each CPU.
		echo nmi >&"$monitor"
		guest_ends_within 10 || kill -KILL "$guest"
	fi
	wait "$guest" 2>/dev/null || ((timed_out)) || die "QEMU failed: $(<"$work/qemu")"
	wait "${relays[@]}" || true
	((!timed_out)) || fail 124 "timed out after ${2-$1} s"
}

boot_until_inbox_waits()
{
	local limit=$((timeout + 120)) start=$SECONDS

	cp -r "$VM_DIR/guest" "$work/base"
	cp "$inbox" "$work/base"
	chmod -R a+rX "$work/base"
	{ cat "${initrds[@]/%//initrd}"; pack_directory "$work/base"; } >"$work/initrd"
	start_guest share=on -kernel "$image" -initrd "$work/initrd" -append "${cmdline[*]}"
	until inbox_is_waiting "$work/console"; do
		if guest_ends_within 0.2 || ((SECONDS - start > limit)); then
			await_guest 1 "$limit"
			fail 125 "the guest did not boot"
		fi
	done
}

# Into the current directory
take_snapshot()
{
	boot_until_inbox_waits
	printf '%s\n' "$LEAVE_OUT_RAM" 'migrate file:devices' 'info migrate' quit >&"$monitor"
	await_guest 120
	grep -q 'status: completed' "$work/answers" || die "QEMU saved nothing: $(<"$work/answers")"
	cp --sparse=always "$work/ram" "$work/console" .
	rm "$work/ram"
}

boot_afresh()
{
	boot_until_inbox_waits
	fill_inbox "$work/console" "$work/ram" "$work/files"
}

resume_snapshot()
{
	local description snapshot

	# QEMU 10.0 resumes POWER's other CPUs as stopped, until the guest starts them anew.
	[[ $arch == x86_64 ]] || cmdline+=(restart_cpus=1)
	description=$(echo "${qemu[*]} ${cmdline[*]} $inbox"
		      stat -c %n%Y "${initrds[@]/%/.done}"
		      cd "$VM_DIR/guest" && find . -type f | sort | xargs sha256sum)
	snapshot=$(cache_snapshot "$description" take_snapshot)
	cp "$snapshot"/{ram,console} "$work"
	fill_inbox "$work/console" "$work/ram" "$work/files"
	start_guest share=off -incoming defer 5<"$snapshot/devices"
	printf '%s\n' "$LEAVE_OUT_RAM" 'migrate_incoming file:/dev/fd/5' >&"$monitor"
}

guest_ends_within()
{
	timeout --foreground "$1" tail --pid "$guest" -s 0.05 -f /dev/null
}

# fail STATUS REASON
fail()
{
	local log

	log=$(mktemp "$TOP/build/console-XXXXXX.log")
	tr -d '\r' <"$work/console" >"$log"
	{
		tail -n 300 "$log"
		echo "${0##*/}: $2 ($arch, kernel $kernel); the kernel's log is in $log"
	} >&2
	exit "$1"
}
