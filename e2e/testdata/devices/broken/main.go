// Command broken is a device that fails on its first write, in the way that its argument names.
package main

import (
	"fmt"
	"os"
	"time"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/program"
)

func main() {
	fmt.Println("broken is process", os.Getpid())
	fail := map[string]func(){
		"panic": func() { panic("a seeded bug") },
		"hang":  func() { time.Sleep(time.Hour) },
		"exit":  func() { os.Exit(0) },
	}[os.Args[1]]
	program.Serve(func(env *model.Env, _ program.Config) (model.Device, error) {
		bank := model.NewBank(env, model.Layout{})
		bank.Add(model.Register{Name: "ADDRESS", Write: func(_, _ uint32) { fail() }})
		return bank, nil
	})
}
