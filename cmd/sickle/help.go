package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
)

func help(_ context.Context, args []string) error {
	switch len(args) {
	case 0:
		overview(os.Stdout)
		return nil
	case 1:
		v, err := findVerb(args[0])
		if err == nil {
			v.describe(os.Stdout)
		}
		return err
	}
	return usageError("too many arguments")
}

func overview(w io.Writer) {
	fmt.Fprint(w, "Sickle builds Go programs whose closures run on GPUs and on the CPU's vector units.\n\n"+
		"usage: sickle VERB [arguments]\n\n")
	for _, v := range verbs() {
		fmt.Fprintf(w, "  %-8s %s\n", v.name, v.summary)
	}
	fmt.Fprint(w, "\n\"sickle help VERB\" says more about a verb. Others, such as env and mod, go to the go command.\n")
	fmt.Fprint(w, environment)
}

const environment = `
A program reads these when it runs:

  SICKLE_DEVICE  the default device: an ID, a back end, gpu, or a list with commas
  SICKLE_TRACE   a file to write a trace to, which Perfetto opens
  SICKLE_CHECK   on or off: the costly checks of the emu device
  SICKLE_CACHE   the folder of compiled kernels, or off
  SICKLE_CPU     the instructions that the cpu device uses, such as avx2 or neon
  SICKLE_DUMP    a folder to write each stage of each compiled kernel to
`

func (v verb) usage() string {
	return strings.TrimSpace("usage: sickle " + v.name + " " + v.arguments)
}

func (v verb) describe(w io.Writer) {
	fmt.Fprintf(w, "%s\n\nsickle %s: %s.\n%s", v.usage(), v.name, v.summary, v.details)
}
