# shellcheck shell=bash
# What the set-up scripts share. Each function is quick when it has nothing to do,
# and says what it will install before it does.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/voln-vp

say() { printf '==> %s\n' "$*" >&2; }

die() {
	printf 'error: %s\n' "$*" >&2
	exit 1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# apt_need PROOF PACKAGE... installs Debian packages unless PROOF, a command or a file, is there.
apt_need() {
	local proof=$1
	shift
	if command -v "$proof" >/dev/null || [[ $proof == /* && -e $proof ]]; then return; fi
	command -v apt-get >/dev/null || die "$proof is missing; install your system's equivalent of: $*"
	say "$proof is missing: installing $* with apt-get"
	# An unrelated source that fails to update must not stop the installation.
	as_root apt-get update -qq >&2 || true
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# conda_client prints the first conda client on PATH, and fails if there is none.
conda_client() {
	command -v micromamba || command -v mamba || command -v conda
}

# conda_need NAME PROOF SPEC... makes the conda-forge environment $cache/tools/NAME unless it holds the file PROOF.
conda_need() {
	local prefix=$cache/tools/$1 proof=$2 client
	shift 2
	[ ! -e "$prefix/$proof" ] || [ -e "$prefix.unfinished" ] || return 0
	if ! client=$(conda_client); then
		[ -z "${CI:-}" ] || die "installing $* needs micromamba, mamba or conda on PATH"
		say "cannot install $* without micromamba, mamba or conda on PATH; what needs it will be left out"
		return
	fi
	say "installing $* from conda-forge into $prefix"
	mkdir -p "$cache/tools"
	touch "$prefix.unfinished"
	rm -rf "$prefix"
	"$client" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null
	rm "$prefix.unfinished"
}

debian_mirror() {
	# shellcheck disable=SC2016 # apt expands the field.
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# debian_apt SUITE ARCH TOOL ARGUMENT... runs apt-get or apt-cache on another Debian
# suite and architecture, with state of its own, so that the system is untouched.
debian_apt() {
	local suite=$1 arch=$2 tool=$3 state=$cache/apt/$1-$2
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg mirror
	shift 3
	# Package versions come and go, so lists older than an hour are fetched again.
	if [ -z "$(find "$state/updated" -mmin -60 2>/dev/null)" ]; then
		apt_need "$keyring" debian-archive-keyring
		mirror=${DEBIAN_MIRROR:-$(debian_mirror)}
		if [ -z "$mirror" ]; then
			as_root apt-get update -qq >&2 || true
			mirror=$(debian_mirror)
		fi
		[ -n "$mirror" ] || die "this system has no Debian mirror; set DEBIAN_MIRROR to the URL of one"
		mkdir -p "$state"/{lists/partial,cache/archives/partial,none}
		: >"$state/status"
		echo "deb [arch=$arch signed-by=$keyring] $mirror $suite main" >"$state/sources.list"
		cat >"$state/apt.conf" <<-END
			Dir::Etc::SourceList "$state/sources.list";
			Dir::Etc::SourceParts "$state/none";
			Dir::State::Lists "$state/lists";
			Dir::State::status "$state/status";
			Dir::Cache "$state/cache";
			APT::Architecture "$arch";
			#clear APT::Architectures;
			APT::Architectures { "$arch"; };
			#clear APT::Update::Post-Invoke;
			#clear APT::Update::Post-Invoke-Success;
			APT::Sandbox::User "$(id -un)";
			Acquire::Languages "none";
		END
		apt-get -c "$state/apt.conf" -qq --error-on=any update >&2
		touch "$state/updated"
	fi
	"$tool" -c "$state/apt.conf" "$@"
}

# debian_unpack SUITE ARCH DIRECTORY PACKAGE... unpacks packages into DIRECTORY unless it exists.
# The directory appears whole or not at all, and its file `packages` lists the versions.
debian_unpack() {
	local suite=$1 arch=$2 dest=$3 work deb
	shift 3
	[ ! -d "$dest" ] || return 0
	say "unpacking $* from Debian $suite ($arch) into $dest"
	mkdir -p "$(dirname "$dest")"
	work=$(mktemp -d "$dest.XXXXXX")
	(cd "$work" && debian_apt "$suite" "$arch" apt-get -qq download "$@")
	for deb in "$work"/*.deb; do
		dpkg-deb -x "$deb" "$work/root"
		dpkg-deb --show "$deb" >>"$work/root/packages"
	done
	mv -T "$work/root" "$dest"
	rm -rf "$work"
}
