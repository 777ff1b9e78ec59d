# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For big-endian POWER, Debian has compilers and C libraries but no other package. So the
# few that the guest and the tools need are built from its sources. Source this file from bash.

# shellcheck source=tools/testing/vm/arch.sh
. "${BASH_SOURCE[0]%/*}/arch.sh"

PORT_CFLAGS="-O1 -fPIC $WITHOUT_WARNINGS"

# Each recipe runs in a copy of the source, and installs under $root.

port_configure()
{
	./configure -q "--host=$triplet" --prefix=/usr "--libdir=$libdir" "CFLAGS=$PORT_CFLAGS" "$@"
}

port_zlib()
{
	CHOST=$triplet CFLAGS=$PORT_CFLAGS ./configure --prefix=/usr "--libdir=$libdir"
	make install "DESTDIR=$root"
}

port_elfutils()
{
	local zlib directory

	host_packages m4
	zlib=$(cache_port "$arch" zlib)
	port_configure --disable-{debuginfod,libdebuginfod,nls,demangler} --without-{bzlib,lzma,zstd} \
		"CPPFLAGS=-I$zlib/usr/include" "LDFLAGS=-L$zlib$libdir -Wl,-rpath-link,$zlib$libdir"
	for directory in lib libelf libcpu backends libebl libdwelf libdwfl libdw; do
		make -C $directory install "DESTDIR=$root"
	done
	cp version.h "$root/usr/include/elfutils"
}

port_libiberty()
{
	cd libiberty || return
	port_configure
	make
	install -D -m 644 -t "$root$libdir" libiberty.a
	install -D -m 644 -t "$root/usr/include/libiberty" ../include/{ansidecl,demangle,libiberty}.h
}

port_libpfm4()
{
	local with=(ARCH=powerpc "CC=$triplet-gcc" DBG=-w PREFIX=/usr "LIBDIR=$libdir" LDCONFIG=true)

	make -C lib install "${with[@]}" "DESTDIR=$root"
	make -C include install "${with[@]}" "DESTDIR=$root"
}

port_busybox()
{
	cp debian/config/pkg/deb .config
	make oldconfig </dev/null
	make "CROSS_COMPILE=$triplet-" "CFLAGS_EXTRA=$WITHOUT_WARNINGS" busybox
	install -D -t "$root/bin" busybox
}

port_dash()
{
	host_packages autoconf automake
	autoreconf -fi
	port_configure --disable-lineno
	make
	install -D -s "--strip-program=$triplet-strip" -t "$root/bin" src/dash
	ln -s dash "$root/bin/sh"
}

port_jq()
{
	host_packages autoconf automake libtool
	autoreconf -fi
	port_configure --disable-{docs,maintainer-mode,shared,valgrind} --without-oniguruma
	make src/builtin.inc src/version.h
	make jq
	install -D -t "$root/usr/bin" jq
}

# The cross compiler's own
port_libc()
{
	mkdir -p "$root$libdir" "$root/lib" "$root/lib64"
	cp -P "/usr/$triplet"/lib/lib{c,m,dl,pthread,rt,resolv,gcc_s}.so.[0-9] "$root$libdir"
	if [[ $arch == ppc64 ]]; then
		cp -L "/usr/$triplet/lib/ld64.so.1" "$root/lib64"
	else
		cp -L "/usr/$triplet/lib/ld.so.1" "$root/lib"
	fi
}

build_port()
{
	local arch=$1 triplet=${MULTIARCH[$1]} libdir=/usr/lib/${MULTIARCH[$1]} root=$PWD source

	host_compiler "$arch"
	mkdir .source
	if [[ $2 != libc ]]; then
		source=$(cache_source_package "$2")
		cp -a "$source/." .source
	fi
	echo "Compiling; the log is $root/build.log"
	(cd .source && MAKEFLAGS="-s -j$(nproc)" "port_$2" >"$root/build.log" 2>&1)
	rm -rf .source build.log
}

# cache_port ARCH NAME: a tree with that source package installed
cache_port()
{
	[[ $(type -t "port_$2") ]] || die "there is no package $2 for $1; vm/port.sh has the recipes"
	cache_entry "port-$1-$2-$(declare -f "port_$2" | digest)" build_port "$@"
}

# merge_ports ARCH NAME...: into the current directory
merge_ports()
{
	local name tree

	for name in "${@:2}"; do
		tree=$(cache_port "$1" "$name")
		cp -a "$tree/." .
	done
}

# ports_digest NAME...
ports_digest()
{
	declare -f "${@/#/port_}" | digest
}
