# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The guests' kernels, and modules built for them. Source this file from bash.

# shellcheck source=tools/testing/vm/arch.sh
. "${BASH_SOURCE[0]%/*}/arch.sh"

declare -A STOCK_SUITE=([5.10]=bullseye [6.1]=bookworm [6.12]=bookworm-backports
			[latest]=trixie-backports)
# One debug kernel of each version, since lockdep sees different locks in each
declare -A DEBUG_VERSION=([x86_64]=6.1 [ppc64le]=6.12)
# The other checkers' own code, where KASAN would spend most of a guest's time
WITHOUT_KASAN=(debugobjects irq_64 kmemleak lockdep smp_processor_id stacktrace trace_preemptirq
	       unwind_frame update)
# For the kernel alone: the module is built as usual. -O2 would take a third longer.
DEBUG_KCFLAGS="-O1 $WITHOUT_WARNINGS"
# Where -O2 pays all the same: the checkers, and what they call at every step
WITH_O2=(kernel/locking/% kernel/rcu/% kernel/sched/core.o mm/kasan/% mm/kmemleak.o mm/slub.o
	 lib/{debugobjects,rbtree,smp_processor_id,stackdepot}.o kernel/extable.o
	 %/{irq_64,process,stacktrace,trace_preemptirq,unwind_frame}.o)
# A BUILD_BUG() in rmap.h is optimised away only where -O2 inlines it.
WITH_O2+=(mm/memory.o mm/rmap.o)

# dependencies SUITE ARCH PACKAGE PATTERN: those that match. ABI numbers come and go.
dependencies()
{
	private_apt "$1" "$2" apt-cache depends "$3" |
		awk -v "pattern=$4" '$1 == "Depends:" && $2 ~ pattern { print $2 }'
}

# unpack_bzimage FILE: the ELF kernel within, which QEMU starts seconds sooner
unpack_bzimage()
{
	local sectors offset length

	# Fields of the setup header: Documentation/arch/x86/boot.rst
	sectors=$(od -An -tu1 -j$((0x1f1)) -N1 "$1")
	read -r offset length < <(od -An -tu4 -j$((0x248)) -N8 "$1")
	# The payload ends in four bytes of size. zstd reads xz as well.
	dd if="$1" bs=1M iflag=skip_bytes,count_bytes status=none \
		skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4)) | zstd -dc
}

# use_libraries ROOT DIRECTORY...: make the programs in each DIRECTORY, which are from another
# Debian, run on the loader and the libraries that are unpacked under ROOT.
use_libraries()
{
	local libraries=$1/usr/lib/x86_64-linux-gnu:$1/lib/x86_64-linux-gnu loader program

	host_packages patchelf
	loader=$(find "$1" -path '*/x86_64-linux-gnu/ld-linux-x86-64.so.2')
	find "${@:2}" -type f -executable ! -name '*.so*' | while read -r program; do
		patchelf --print-interpreter "$program" &>/dev/null || continue
		# Unlike a RUNPATH, an RPATH also finds the libraries' own libraries.
		patchelf --force-rpath --set-rpath "$libraries" "$program"
		patchelf --set-interpreter "$loader" "$program"
	done
}

# add_own_compiler ARCH SUITE KBUILD_PACKAGE: a kernel's flags suit only the compiler that built it.
add_own_compiler()
{
	local root=$PWD/compiler triplet=${MULTIARCH[$1]} gcc libraries

	gcc=$(grep -o 'gcc-[0-9]*$' build/.kernelvariables)
	[[ ! ${CROSS[$1]} ]] || gcc+=-$triplet
	mapfile -t libraries < <(dependencies "$2" amd64 "$3" ^lib)
	mkdir "$root"
	(cd "$root" && unpack_packages amd64 --suite "$2" --deps "$gcc" "${libraries[@]}")
	use_libraries "$root" "$root"/usr/{bin,lib*/gcc*} usr/lib/linux-kbuild-*
	# Where the compiler looks for its assembler, before it tries the host's
	mkdir -p "$root/usr/$triplet/bin"
	ln -sf "$root/usr/bin/$triplet-as" "$root/usr/$triplet/bin/as"
	cat >>build/.kernelvariables <<-END
		override CROSS_COMPILE = $root/usr/bin/$triplet-
		DEBIAN_KERNEL_USE_CCACHE = \$(CCACHE_DIR)
	END
}

# stock_releases ARCH KERNEL: those that will do, the best first
stock_releases()
{
	local debian=${DEBIAN_ARCH[$1]} flavour=${DEBIAN_FLAVOUR[$1]} suite=${STOCK_SUITE[$2]}

	if [[ $2 == latest ]]; then
		# A mirror may list the newest before it has the files.
		private_apt "$suite" "$debian" apt-cache pkgnames linux-binary- |
			sed -n "s/^linux-binary-\([0-9][^-]*-$flavour\)\$/\1/p" | sort -rV
	else
		dependencies "$suite" "$debian" "linux-image-$flavour" ^linux-image- |
			sed s/^linux-image-//
	fi
}

unpack_stock_kernel()
{
	local arch=$1 debian=${DEBIAN_ARCH[$1]} flavour=${DEBIAN_FLAVOUR[$1]}
	local suite=${STOCK_SUITE[$2]} release image kbuild

	host_packages zstd
	for release in $(stock_releases "$@") ''; do
		[[ $release ]] || die "the mirror has no kernel $2 for $arch in $suite"
		image=$(dependencies "$suite" "$debian" "linux-image-$release" ^linux-binary-)
		(unpack_packages "$debian" --suite "$suite" "${image:-linux-image-$release}" \
			"linux-headers-$release" "linux-headers-${release%-"$flavour"}-common") && break
		find . -mindepth 1 -delete
	done
	echo "Kernel $2 for $arch is $release"
	kbuild=$(dependencies "$suite" "$debian" "linux-headers-$release" ^linux-kbuild-)
	unpack_packages amd64 --suite "$suite" "$kbuild"

	sed -i "s|\([ =]\)/usr/src/|\1$PWD/usr/src/|" "usr/src/linux-headers-$release/Makefile"
	ln -s "usr/src/linux-headers-$release" build
	[[ $suite == "$DEBIAN_SUITE"* ]] || add_own_compiler "$arch" "$suite" "$kbuild"
	# Debian's newer packages keep the image beside the modules.
	image=$(find . -type f \( -path './boot/vmlinu*' -o -path './usr/lib/modules/*/vmlinu*' \))
	if [[ $arch == x86_64 ]]; then
		unpack_bzimage "$image" >vmlinux
	else
		mv "$image" vmlinux
	fi
	rm -rf boot lib/modules usr/lib/modules
}

# options NAME...: those of the files in config/
options()
{
	local name

	for name; do
		grep ^CONFIG_ "$VM_DIR/config/$name.config"
	done
}

# configure_kernel ARCH VERSION NAME...: in ./build. Sets "make" to the command that builds it.
configure_kernel()
{
	local source

	host_compiler "$1"
	host_packages bc bison flex libelf-dev libssl-dev lz4
	source=$(cache_kernel_source "$2")
	make=(nice make -s -C "$source" "O=$PWD/build" "ARCH=${KERNEL_ARCH[$1]}" "CROSS_COMPILE=${CROSS[$1]}")
	options "${@:3}" >wanted.config
	# Only large drivers select this, and it has no prompt of its own.
	printf '%s\n' "$(<"$source/Kconfig")" 'config MMU_NOTIFIER' '	def_bool y' >Kconfig.guest
	make+=("KBUILD_KCONFIG=$PWD/Kconfig.guest")
	"${make[@]}" "KCONFIG_ALLCONFIG=$PWD/wanted.config" allnoconfig
	if grep -vxFf build/.config wanted.config; then
		die "Kconfig dropped the options above"
	fi
}

# build_small_kernel ARCH VERSION NAME...: for a machine that Debian has no kernel for
build_small_kernel()
{
	local make

	configure_kernel "$@"
	"${make[@]}" "-j$(nproc)" "KCFLAGS=$DEBUG_KCFLAGS" \
		"ccflags-remove-y=\$(if \$(filter ${WITH_O2[*]},\$@),-O1)" vmlinux modules
	ln -s build/vmlinux vmlinux
}

build_debug_kernel()
{
	local arch=$1 image=vmlinux make object

	configure_kernel "$arch" "${DEBUG_VERSION[$arch]}" guest debug "$arch"
	# x86's entry point for an ELF kernel runs before KASAN can.
	[[ $arch != x86_64 ]] || image=arch/x86/boot/bzImage
	# An assertion in POWER's switch_mm_irqs_off() is wrong for a CPU going offline.
	echo '#undef CONFIG_DEBUG_VM' >no-debug-vm.h
	[[ $arch != ppc64le ]] || make+=("CFLAGS_mmu_context.o=-include $PWD/no-debug-vm.h")
	make+=("ccflags-remove-y=\$(if \$(filter ${WITH_O2[*]},\$@),-O1)")
	for object in "${WITHOUT_KASAN[@]}"; do
		make+=("KASAN_SANITIZE_$object.o=n")
	done
	# UBSAN is for the module: the kernel's own lapses must not fail a test.
	"${make[@]}" "-j$(nproc)" UBSAN_SANITIZE=n "KCFLAGS=$DEBUG_KCFLAGS" "${image##*/}" modules
	ln -s "build/$image" vmlinux
}

# cache_kernel ARCH 5.10|6.1|6.12|latest|debug: holds vmlinux, and build/ for modules
cache_kernel()
{
	local recipe

	if [[ $2 == debug ]]; then
		recipe=$({ options guest debug "$1"
			   echo "${WITHOUT_KASAN[*]} $DEBUG_KCFLAGS ${WITH_O2[*]}"; } | digest)
		cache_entry "kernel-$1-debug-$recipe" build_debug_kernel "$1"
	elif [[ $1 == ppc64 ]]; then
		# cell-blade and ps3 are never run. The module is linked against them.
		case $2 in
		6.1) set -- ppc64 6.1 guest ppc64 ;;
		cell-blade|ps3) set -- ppc64 6.1 cell "$2" ;;
		*) die "the kernel for ppc64 is 6.1, not $2" ;;
		esac
		cache_entry "kernel-ppc64-$4-$(options "${@:3}" | digest)" build_small_kernel "$@"
	else
		[[ $1-$2 != ppc64le-5.10 ]] || die "Debian's mirrors have Linux 5.10 for x86_64 only"
		cache_entry "kernel-$1-$2" unpack_stock_kernel "$1" "$2"
	fi
}
