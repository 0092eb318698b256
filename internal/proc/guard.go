package proc

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// guardScript waits for its input to close, which happens when we dismiss it
// and also when we die, however we die. It then kills what left its process
// group, known on Linux by the mark in its environment, and the group itself.
// A search misses a process that forks or execs just then, so it is repeated
// until $2 in a row find nothing, or until what is left clearly will not die.
const guardScript = `trap '' HUP INT TERM
read -r _
searches=0 clean=0
while [ "$clean" -lt "$2" ] && [ "$searches" -lt 20 ]; do
	searches=$((searches + 1)) clean=$((clean + 1))
	for path in $(grep -lszxF "$1" /proc/[0-9]*/environ); do
		path=${path%/environ} clean=0
		kill -KILL "${path#/proc/}"
	done
done
kill -KILL 0`

// A guard leads the process group of one child and outlives us to end it.
// The kernel's parent-death signal would reach the child but not its helpers.
// While the guard is unreaped, its group's id cannot pass to a stranger.
type guard struct {
	cmd  *exec.Cmd
	life *os.File
	mark string // an environment entry that the child's descendants inherit
}

func startGuard(mayStartDaemons bool) (*guard, error) {
	cleanSearches := "1"
	if mayStartDaemons {
		cleanSearches = "3"
	}
	input, life, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	g := &guard{life: life, mark: "VOLN_VP_GROUP_" + rand.Text() + "=1"}
	g.cmd = exec.Command("/bin/sh", "-c", guardScript, "voln-vp-guard", g.mark, cleanSearches)
	g.cmd.Env = helperEnv()
	g.cmd.Stdin = input
	g.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := g.cmd.Start(); err != nil {
		life.Close()
		return nil, fmt.Errorf("start the process guard: %w", err)
	}
	return g, nil
}

// helperEnv is the environment of our own scripts. It has no guard's mark.
func helperEnv() []string { return []string{"LC_ALL=C", "PATH=/usr/bin:/bin:" + os.Getenv("PATH")} }

func (g *guard) group() int { return g.cmd.Process.Pid }

// fire makes the guard kill all that it watches. It may be called again.
func (g *guard) fire() { g.life.Close() }

// dismiss fires the guard and waits until it has done its work.
func (g *guard) dismiss() {
	g.fire()
	_ = g.cmd.Wait() // It ends by killing itself.
}
