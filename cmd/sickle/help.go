package main

import (
	"context"
	"fmt"
	"io"
	"os"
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
		if v.summary != "" {
			fmt.Fprintf(w, "  %-8s %s\n", v.name, v.summary)
		}
	}
	fmt.Fprint(w, "\nSICKLE_DEVICE picks a program's device. \"sickle help VERB\" says more about a verb.\n")
}

func (v verb) describe(w io.Writer) {
	fmt.Fprintf(w, "usage: sickle %s %s\n\nsickle %[1]s: %[3]s.\n%s", v.name, v.arguments, v.summary, v.details)
}
