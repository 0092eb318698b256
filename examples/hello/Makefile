OUT ?= .

$(OUT)/hello.elf: main_arm64.go start_arm64.s
	CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build -buildvcs=false -ldflags='-E main.start -T 0x40201000 -R 0x1000' -o "$@" .
