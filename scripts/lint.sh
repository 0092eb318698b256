#!/usr/bin/env bash
# Every static check, on all code.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
cd "$(dirname "$0")/.."

CI=true # No check is left out for want of its tool.
apt_need shellcheck shellcheck
conda_need lint bin/golangci-lint golangci-lint=2.12.2

unformatted=$(gofmt -l .)
[ -z "$unformatted" ] || die "gofmt would change: $unformatted"
git ls-files -z --cached --others --exclude-standard '*.sh' .ci/run | xargs -0 shellcheck -x
go mod tidy -diff
go vet ./...
"$cache/tools/lint/bin/golangci-lint" run --allow-parallel-runners ./...
CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/voln-vp
