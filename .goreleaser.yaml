# scripts/release.sh runs this, and provides dist/extras and the variables.
# Every time and owner is fixed, so that a commit always gives the same bytes.
version: 2
project_name: voln-vp
dist: dist/build

snapshot:
  version_template: "{{ .Env.RELEASE_VERSION }}"

builds:
  - main: ./cmd/voln-vp
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .Env.SOURCE_DATE_EPOCH }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    builds_info:
      owner: root
      group: root
      mode: 0755
    files:
      - src: dist/extras/completions/*
        dst: completions
        strip_parent: true
        info: &document
          owner: root
          group: root
          mode: 0644
          mtime: "{{ .Env.RELEASE_DATE }}"
      - src: dist/extras/doc/*
        strip_parent: true
        info: *document
      - src: dist/extras/voln-vp.1
        strip_parent: true
        info: *document

nfpms:
  - formats: [deb]
    file_name_template: "{{ .PackageName }}_{{ .Version }}_{{ .Arch }}"
    maintainer: "{{ .Env.RELEASE_MAINTAINER }}"
    section: devel
    priority: optional
    description: |-
      Test firmware and kernels on emulated boards
      Boots unmodified images on QEMU and Renode, checks them against scenarios,
      and keeps the evidence of what was observed.
    recommends: [qemu-system-arm, git]
    suggests: [qemu-system-x86, qemu-system-misc, qemu-utils, ovmf, gdb-multiarch]
    mtime: "{{ .Env.RELEASE_DATE }}"
    contents:
      - src: dist/extras/voln-vp.1.gz
        dst: /usr/share/man/man1/voln-vp.1.gz
      - src: dist/extras/completions/voln-vp.bash
        dst: /usr/share/bash-completion/completions/voln-vp
      - src: dist/extras/completions/_voln-vp
        dst: /usr/share/zsh/vendor-completions/_voln-vp
      - src: dist/extras/completions/voln-vp.fish
        dst: /usr/share/fish/vendor_completions.d/voln-vp.fish
      - src: dist/extras/doc/LICENSES.txt
        dst: /usr/share/doc/voln-vp/copyright

checksum:
  name_template: SHA256SUMS

changelog:
  disable: true
