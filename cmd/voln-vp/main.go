// Command voln-vp tests unmodified firmware and kernel images on emulated
// boards, and proves what was checked.
package main

import (
	"os"

	"github.com/voln-vp/voln-vp/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
