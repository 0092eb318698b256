#!/usr/bin/env bash
# Builds the archives, the Debian packages and their checksums into dist/. It publishes nothing.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
cd "$(dirname "$0")/.."

git rev-parse -q --verify HEAD >/dev/null 2>&1 || die "a release names its commit, so it needs a Git checkout"
conda_need goreleaser bin/goreleaser goreleaser=2.11.2

# What differs from one host to the next must not reach the files.
umask 022
export LC_ALL=C TZ=UTC CGO_ENABLED=0 GOFLAGS=-mod=readonly
unset GOOS GOARCH GOEXPERIMENT

# licence_files prints the licences of each package that is linked in, and of the directories above it in its module.
licence_files() {
	local os name root dir
	for os in linux darwin; do
		GOOS=$os go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}' ./cmd/voln-vp
	done | sort -u | while IFS='|' read -r name root dir; do
		[ -n "$name" ] || continue
		[ -n "$(licences_in "$root")" ] || die "$name has no licence file"
		for (( ; ${#dir} >= ${#root}; )); do
			licences_in "$dir" | while read -r file; do printf '%s|%s\n' "$name${file#"$root"}" "$file"; done
			dir=${dir%/*}
		done
	done | sort -u
}

licences_in() {
	find "$1/" -maxdepth 1 -type f \( -iname 'licen[sc]e*' -o -iname 'copying*' -o -iname 'notice*' \) ! -name '*.go' | sed 's|//|/|g' | sort
}

licences() {
	local title file
	{
		licences_in . | sed 's,^\./\(.*\),voln-vp/\1|&,'
		echo "The Go standard library|$(go env GOROOT)/LICENSE"
		licence_files
	} | while IFS='|' read -r title file; do
		printf '==== %s ====\n\n' "$title"
		cat "$file"
		echo
	done
}

rm -rf dist
extras=dist/extras
mkdir -p $extras/completions $extras/doc
say "writing the completions, the manual page and the licences"
go build -trimpath -buildvcs=true -o $extras/voln-vp ./cmd/voln-vp
$extras/voln-vp completion bash >$extras/completions/voln-vp.bash
$extras/voln-vp completion zsh >$extras/completions/_voln-vp
$extras/voln-vp completion fish >$extras/completions/voln-vp.fish
$extras/voln-vp man >$extras/voln-vp.1
gzip -9nk $extras/voln-vp.1
licences >$extras/doc/LICENSES.txt

# Go names the version after the commit's tag or, where it has none, after its time and hash.
RELEASE_VERSION=$(go version -m $extras/voln-vp | awk '$1 == "mod" { sub(/^v/, "", $3); print $3 }')
RELEASE_DATE=$(git log -1 --date=format-local:%Y-%m-%dT%H:%M:%SZ --format=%cd)
RELEASE_MAINTAINER=${RELEASE_MAINTAINER:-$(git log -1 --format='%cn <%ce>')}
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export RELEASE_VERSION RELEASE_DATE RELEASE_MAINTAINER SOURCE_DATE_EPOCH
[[ $RELEASE_VERSION == [0-9]* ]] || die "Go found no version for this checkout; build from a clone, not from a worktree"
[[ $RELEASE_VERSION != *+dirty ]] || say "the checkout has changes, so nobody else can build these files again"

# As a snapshot, GoReleaser needs no tag and no remote.
say "building $RELEASE_VERSION"
"$cache/tools/goreleaser/bin/goreleaser" release --snapshot --parallelism 1 >dist/goreleaser.log 2>&1 || {
	cat dist/goreleaser.log >&2
	exit 1
}
mv dist/build/{*.tar.gz,*.deb,SHA256SUMS} dist/
rm -r dist/build $extras dist/goreleaser.log
cat dist/SHA256SUMS
