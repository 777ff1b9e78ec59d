# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A cache of unpacked Debian packages and of what is built from them, shared by
# all checkouts. Source this file from bash.
#
# A function named cache_* prints the directory of its entry and nothing else.
# Take it in a plain assignment, dir=$(cache_...): inside a condition, or after
# "local", bash would ignore a failure.

set -euo pipefail
shopt -s inherit_errexit

PERFMON_CACHE=${PERFMON_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perfmon}
[[ $PERFMON_CACHE == /* ]] || PERFMON_CACHE=$PWD/$PERFMON_CACHE
DEBIAN_SUITE=bookworm
# For building other people's code. Preparing its warnings is a fifth of the compiler's work.
# shellcheck disable=SC2034 # for those who source this file
WITHOUT_WARNINGS='-w -Wno-all -ftrack-macro-expansion=0'

die()
{
	echo "${0##*/}: $*" >&2
	exit 2
}

[[ $PERFMON_CACHE != *[[:space:]\"\#\$%\&\'\(\)*,:\;\<=\>?\[\\\`\|]* ]] ||
	die "make cannot work in the cache '$PERFMON_CACHE': set PERFMON_CACHE to a path" \
	    "without spaces or special characters"

# digest: a short name for the bytes on standard input
digest()
{
	local sum

	sum=$(sha256sum)
	echo "${sum:0:12}"
}

# host_packages PACKAGE...: install those that this machine lacks
host_packages()
{
	local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)

	# Another job may have unpacked a package and not yet set it up.
	[[ ! -e $PERFMON_CACHE/host.lock ]] || flock --shared "$PERFMON_CACHE/host.lock" true
	for package; do
		[[ -e /var/lib/dpkg/info/$package.list ||
		   -e /var/lib/dpkg/info/$package:amd64.list ]] &&
			[[ -e /usr/share/doc/$package ]] && continue
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) == installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0

	echo "Installing ${missing[*]}" >&2
	((EUID == 0)) || apt=(sudo "${apt[@]}")
	mkdir -p "$PERFMON_CACHE"
	(
		flock 9
		"${apt[@]}" update || true	# one dead source must not stop the others
		"${apt[@]}" -o DPkg::Lock::Timeout=600 install -y --no-install-recommends \
			"${missing[@]}"
	) 9>"$PERFMON_CACHE/host.lock" >&2 </dev/null
}

# cache_entry NAME COMMAND [ARG]...: unless the entry exists, run COMMAND in its
# empty directory. The entry exists only once COMMAND has succeeded. It is made
# in place, so it may hold its own path. Put a digest of the inputs in NAME.
cache_entry()
{
	local dir=$PERFMON_CACHE/$1

	shift
	if [[ ! -e $dir.done || ! -d $dir ]]; then
		mkdir -p "$PERFMON_CACHE"
		(
			flock 9
			[[ -e $dir.done && -d $dir ]] && exit
			echo "Preparing $dir" >&2
			rm -rf "$dir.done" "$dir"
			mkdir "$dir"
			cd "$dir"
			umask 022
			unset MAKEFLAGS MFLAGS MAKELEVEL O ARCH
			"$@"
			touch "$dir.done"
		) 9>"$dir.lock" >&2 </dev/null
	fi
	[[ -e $dir.done ]] || die "could not prepare $dir"
	echo "$dir"
}

# The host's mirror for a Debian suite, if it has one
apt_mirror()
{
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
		awk -v suite="$1" '$1 == suite && $2 == "main" && (!uri || uri !~ /debian/) {
			uri = $3
		} END { print uri }'
}

# apt_sources SUITE: the host's mirror serves every suite.
apt_sources()
{
	local key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]' main security

	main=$(apt_mirror "$DEBIAN_SUITE")
	security=$(apt_mirror "$DEBIAN_SUITE-security")
	[[ $main ]] || die "apt has no source for Debian 12 ($DEBIAN_SUITE)"
	echo "deb $key $main $1 main"
	echo "deb-src $key $main $1 main"
	# Debian 11's backports have left the mirrors.
	[[ $1 == bullseye ]] || echo "deb $key $main $1-backports main"
	[[ $1 != "$DEBIAN_SUITE" || ! $security ]] || echo "deb $key $security $1-security main"
}

apt_configure()
{
	apt_sources "$1" >sources.list
	cat >apt.conf <<-END
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
		#clear APT::Default-Release;
		Dir::State "$PWD";
		Dir::State::status "$PWD/status";
		Dir::Cache "$PWD";
		Dir::Cache::srcpkgcache "";
		Dir::Etc::sourcelist "$PWD/sources.list";
		Dir::Etc::sourceparts "$PWD/empty";
		Dir::Etc::preferences "$PWD/status";
		Dir::Etc::preferencesparts "$PWD/empty";
		Acquire::Languages "none";
		Acquire::Retries "5";
		APT::Install-Recommends "false";
		APT::Sandbox::User "root";
	END
	mkdir -p empty lists/partial archives/partial
	touch status
}

# private_apt SUITE ARCH TOOL [ARG]...: apt-get or apt-cache as on an empty machine of
# that Debian suite and architecture. The host's own apt state is left alone.
private_apt()
{
	local base=${1%-backports} arch=$2 tool=$3 name=apt prefer=() dir

	[[ $1 == "$base" ]] || prefer=(-t "$1")
	[[ $base == "$DEBIAN_SUITE" ]] || name+=-$base
	shift 3
	dir=$(cache_entry "$name" apt_configure "$base")
	(
		flock 9
		# The mirror drops superseded packages, so old lists are of no use.
		if [[ ! $(find "$dir" -maxdepth 1 -name updated -mmin -720) ]]; then
			apt-get -c "$dir/apt.conf" -qq -o APT::Architectures=amd64,i386,ppc64el \
				--error-on=any update >&2
			touch "$dir/updated"
		fi
		"$tool" -c "$dir/apt.conf" -o "APT::Architecture=$arch" \
			-o "APT::Architectures=$arch" -o "Dir::Cache::pkgcache=$arch.bin" \
			"${prefer[@]}" "$@"
	) 9>"$dir/use.lock"
}

# unpack_packages ARCH [--deps] [--backports | --suite SUITE] PACKAGE...: into the current
# directory. SUITE is one such as bullseye, trixie or trixie-backports.
unpack_packages()
{
	local arch=$1 fetch=(download) suite=$DEBIAN_SUITE deb

	shift
	while [[ $1 == --* ]]; do
		case $1 in
		--deps) fetch=(install -y --download-only -o "Dir::Cache::archives=$PWD/.debs") ;;
		--backports) suite=$DEBIAN_SUITE-backports ;;
		--suite) suite=$2; shift ;;
		*) die "unpack_packages: unknown option $1" ;;
		esac
		shift
	done
	mkdir -p .debs/partial
	(cd .debs && private_apt "$suite" "$arch" apt-get -qq "${fetch[@]}" "$@") ||
		die "could not fetch $* for $arch from $suite"
	for deb in .debs/*.deb; do
		dpkg-deb -x "$deb" . || die "could not unpack $deb"
	done
	rm -r .debs
}

# cache_packages ARCH [OPTION]... PACKAGE...: unpacked under one root, as above.
# ARCH is Debian's name: amd64, i386 or ppc64el.
cache_packages()
{
	cache_entry "$1-${*: -1}-$(digest <<<"$*")" unpack_packages "$@"
}

unpack_source_package()
{
	host_packages dpkg-dev xz-utils
	private_apt "${2:-$DEBIAN_SUITE}" amd64 apt-get -qq source --download-only --only-source "$1"
	dpkg-source --no-check -x ./*.dsc .tree >/dev/null
	rm ./*
	find .tree -mindepth 1 -maxdepth 1 -exec mv -t . {} +
	rmdir .tree
}

# cache_source_package NAME [SUITE]: the source tree, with Debian's patches applied
cache_source_package()
{
	cache_entry "source-$1${2:+-$2}" unpack_source_package "$@"
}

unpack_kernel_source()
{
	local release_option=()

	host_packages xz-utils
	[[ $1 == 6.1 ]] || release_option=(--backports)
	mkdir .package
	(cd .package && unpack_packages amd64 "${release_option[@]}" "linux-source-$1")
	tar -I 'xz -T0' -xf ".package/usr/src/linux-source-$1.tar.xz" --strip-components=1
	rm -r .package
}

# cache_kernel_source 6.1|6.12: a pristine tree. Build with O=, or in a copy.
cache_kernel_source()
{
	cache_entry "linux-$1" unpack_kernel_source "$1"
}
