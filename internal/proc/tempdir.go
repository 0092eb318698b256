package proc

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// sweepScript removes a directory once its input closes. It tries again because
// a process that dies with us may still be writing, or may have left a read-only directory.
const sweepScript = `trap '' HUP INT TERM
read -r _
for pause in 0 1 1; do
	rm -rf -- "$1" && exit
	sleep "$pause"
	chmod -R u+rwx "$1"
done`

// TempDir makes a directory that only our user can enter. It is gone after
// remove, and also after we die, however we die.
func TempDir(pattern string) (dir string, remove func(), err error) {
	input, life, err := os.Pipe()
	if err != nil {
		return "", nil, err
	}
	defer input.Close()
	if dir, err = os.MkdirTemp("", pattern); err != nil {
		life.Close()
		return "", nil, err
	}
	sweeper := exec.Command("/bin/sh", "-c", sweepScript, "voln-vp-sweeper", dir)
	sweeper.Env, sweeper.Stdin, sweeper.SysProcAttr = helperEnv(), input, &syscall.SysProcAttr{Setpgid: true}
	if err := sweeper.Start(); err != nil {
		life.Close()
		os.Remove(dir)
		return "", nil, fmt.Errorf("start the sweeper of %s: %w", dir, err)
	}
	return dir, func() {
		life.Close()
		_ = sweeper.Wait() // What it cannot remove, we cannot either.
	}, nil
}
