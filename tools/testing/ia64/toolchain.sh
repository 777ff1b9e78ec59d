# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Debian has binutils for ia64 but no compiler and no C library, so build them into the cache.
# Source this file after vm/cache.sh.

build_ia64_compiler()
{
	local prefix=$PWD source=$PWD/.work/usr/src/gcc-12 diff

	host_packages g++ make patch xz-utils flex bison libgmp-dev libmpfr-dev libmpc-dev
	mkdir -p .work/src .work/obj
	cd .work || return
	unpack_packages amd64 gcc-12-source
	# Leave out the bulk of the tree: the tests and the other languages' libraries.
	tar -I 'xz -T0' -xf "$source"/gcc-*.tar.xz -C src --strip-components=1 \
		--exclude='gcc/testsuite/[!s]*' --exclude=libgo --exclude=libphobos
	for diff in gcc-gfdl-build ia64-disable-selective-scheduling; do
		patch -s -d src -p2 <"$source/debian/patches/$diff.diff"
	done

	cd obj || return
	# For one kernel and one C library, -O2 would not repay the time that it takes.
	{
		../src/configure --prefix="$prefix" --target=ia64-linux-gnu \
			--enable-languages=c --without-headers --with-newlib \
			--without-{isl,zstd} --enable-checking=no \
			--disable-{bootstrap,nls,shared,threads,multilib,lto,plugin,analyzer} \
			--disable-{gcov,decimal-float,libssp,libgomp,libatomic,libquadmath} \
			--with-as=/usr/bin/ia64-linux-gnu-as --with-ld=/usr/bin/ia64-linux-gnu-ld \
			--with-glibc-version=2.36 --with-sysroot="$prefix/none" \
			{CFLAGS,CXXFLAGS}="-O1 $WITHOUT_WARNINGS" CFLAGS_FOR_TARGET=-O2 MAKEINFO=true &&
		make -j"$(nproc)" all-target-libgcc &&
		make install-strip-gcc install-target-libgcc
	} >"$prefix/build.log" 2>&1 || die "could not build the compiler: see $prefix/build.log"
	cd "$prefix" || return
	rm -r .work
}

# cache_ia64_compiler: holds bin/ia64-linux-gnu-gcc, which has no C library
cache_ia64_compiler()
{
	host_packages binutils-ia64-linux-gnu
	cache_entry ia64-gcc-12-libgcc build_ia64_compiler
}

IA64_TESTING=$(realpath "${BASH_SOURCE[0]%/*}")
IA64_PATCH=$IA64_TESTING/../../../kernel/perfmon/arch/ia64/linux-6.1-pmu-hooks.patch

# ia64_make ARG...: make, for the kernel's build system
ia64_make()
{
	local compiler

	compiler=$(cache_ia64_compiler)
	PATH=$compiler/bin:$PATH make -s -j"$(nproc)" ARCH=ia64 CROSS_COMPILE=ia64-linux-gnu- "$@"
}

# build_ia64_kernel SOURCE TARGET...: in the current directory
build_ia64_kernel()
{
	local build=(-C "$1" O="$PWD")
	# The kernel is linked and never run. The module is compiled as usual.
	local hasty=(-O1 -fno-var-tracking -fno-rename-registers)

	shift
	host_packages gcc libc6-dev make flex bison bc
	ia64_make "${build[@]}" KCONFIG_ALLCONFIG="$IA64_TESTING/kernel.config" allnoconfig
	ia64_make "${build[@]}" "KCFLAGS=$WITHOUT_WARNINGS ${hasty[*]}" "$@" >build.log 2>&1 ||
		die "could not build the kernel: see $PWD/build.log"
}

build_patched_ia64_kernel()
{
	# patch replaces the files that it changes, so the rest can be shared.
	cp -al "$1" .source
	patch -s -d .source -p1 --fuzz=0 <"$IA64_PATCH"
	build_ia64_kernel "$PWD/.source" vmlinux modules
}

# cache_ia64_kernel: the build directory of a patched 6.1, with its Module.symvers
cache_ia64_kernel()
{
	local source inputs

	source=$(cache_kernel_source 6.1)
	inputs=$(cat "$IA64_TESTING/kernel.config" "$IA64_PATCH" | digest)
	cache_entry "ia64-linux-$inputs" build_patched_ia64_kernel "$source"
}

# cache_ia64_stock_headers: enough of an unpatched 6.1 to compile against
cache_ia64_stock_headers()
{
	local source inputs

	source=$(cache_kernel_source 6.1)
	inputs=$(digest <"$IA64_TESTING/kernel.config")
	cache_entry "ia64-headers-$inputs" build_ia64_kernel "$source" modules_prepare
}

build_ia64_libc()
{
	local root=$PWD compiler linux

	compiler=$(cache_ia64_compiler)
	linux=$(cache_kernel_source 6.1)
	host_packages bison gawk python3 rsync xz-utils
	mkdir -p .work/{headers,obj,src}
	cd .work || return
	ia64_make -C "$linux" "O=$PWD/headers" "INSTALL_HDR_PATH=$root/usr" headers_install
	unpack_packages amd64 glibc-source
	tar -xf usr/src/glibc/glibc-*.tar.xz -C src --strip-components=1
	# Character sets, locales and the manual would take a third of the time.
	sed -i -E '/^all-subdirs =/,/[^\\]$/ s/\b(iconvdata|localedata|manual|po|timezone)\b//g' src/Makeconfig

	cd obj || return
	export PATH=$compiler/bin:$PATH
	# The static library cannot be built without the shared one, so this makes both.
	{
		../src/configure --host=ia64-linux-gnu --build=x86_64-linux-gnu --prefix=/usr \
			"--with-headers=$root/usr/include" --disable-{werror,crypt,nscd,build-nscd,timezone-tools} \
			CFLAGS=-O2 CXX=false MAKEINFO=: &&
		make -j"$(nproc)" CXX= &&
		make -j"$(nproc)" CXX= install "DESTDIR=$root"
	} >"$root/build.log" 2>&1 || die "could not build the C library: see $root/build.log"
	cd "$root" || return
	# The host's objdump guessed this.
	sed -i /^OUTPUT_FORMAT/d usr/lib/libc.so
	rm -r .work
}

# cache_ia64_libc: a root for the compiler's --sysroot, with Debian's glibc
cache_ia64_libc()
{
	cache_entry ia64-glibc build_ia64_libc
}

# ia64_cc: a command that compiles against that library. A compiler that was built
# without one has a limits.h of its own, which must come second.
ia64_cc()
{
	local compiler libc

	compiler=$(cache_ia64_compiler)
	libc=$(cache_ia64_libc)
	echo "$compiler/bin/ia64-linux-gnu-gcc --sysroot=$libc -isystem $libc/usr/include"
}

build_ia64_unwinder()
{
	local cc

	cc=$(ia64_cc)
	host_packages autoconf automake libtool
	cp -r "$(cache_source_package libunwind)" .work
	(
		cd .work && autoreconf -fi &&
		./configure --host=ia64-linux-gnu --enable-cxx-exceptions \
			--disable-{shared,tests,documentation,minidebuginfo,zlibdebuginfo} \
			"CC=$cc" CXX=false CXXCPP=cpp "CFLAGS=-O1 -fcommon $WITHOUT_WARNINGS" &&
		make -C src Lcursor_i.h && make -j"$(nproc)" -C src libunwind.la
	) >build.log 2>&1 || die "could not build libunwind: see $PWD/build.log"
	mv .work/src/.libs/libunwind.a .
	rm -r .work
}

# cache_ia64_unwinder: holds libunwind.a, which on ia64 a static program needs
cache_ia64_unwinder()
{
	cache_entry ia64-libunwind build_ia64_unwinder
}
