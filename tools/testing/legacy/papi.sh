# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds PAPI and papi-client.c in the cache. Source this file from bash.

# shellcheck source=tools/testing/vm/userland.sh
. "${BASH_SOURCE[0]%/*}/../vm/userland.sh"

# PAPI with its perfmon2 component and its own copy of libpfm 3
build_papi()
{
	local out=$PWD papi

	host_compiler x86_64
	papi=$(cache_source_package papi)
	cp -r "$papi/src" source
	cd source || return
	# On any kernel, this component crashes PAPI 7.0: it loads its presets before there is
	# a thread to hold these two variables. Make them globals. The manual lists this change.
	sed -i -e 's/_papi_hwi_my_thread->tls_papi_event_code/event_code_in_use/g' \
		-e '1i static int event_code_in_use = -1, event_code_in_use_changed = -1;' papi_internal.c
	make -s -C libpfm-3.y/lib ARCH=x86_64 DBG=-w libpfm.a
	./configure -q --with-perfmon=2.82 "--with-pfm-root=$PWD/libpfm-3.y" --with-shared-lib=no \
		--with-tests= CFLAGS=-w
	make -s libpapi.a OPTFLAGS=-O0 >/dev/null
	cp libpapi.a papi.h papiStdEventDefs.h "$out"
	cd .. && rm -r source
}

build_papi_client()
{
	local papi

	papi=$(cache_entry "papi-$(declare -f build_papi | digest)" build_papi)
	gcc -O1 -Wall -Werror -s -isystem "$papi" -o papi-client "$1" "$papi/libpapi.a" -ldl -pthread
}

# cache_papi_client: holds papi-client
cache_papi_client()
{
	local source=$TOP/tools/testing/legacy/papi-client.c

	cache_entry "papi-client-$(cat "$source" "${BASH_SOURCE[0]}" | digest)" \
		build_papi_client "$source"
}
