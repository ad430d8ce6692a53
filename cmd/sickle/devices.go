package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/sickle/sickle/internal/runtime"
	_ "github.com/sickle/sickle/offload" // the plugins
)

func devices(_ context.Context, args []string) error {
	if err := parseFlags(new(flag.FlagSet), args, 0); err != nil {
		return err
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, d := range runtime.Devices() {
		info := d.Info()
		fmt.Fprintf(w, "%s\t%s", d.ID(), info.Name)
		if info.MemoryBytes > 0 {
			fmt.Fprintf(w, ", %.1f GiB", float64(info.MemoryBytes)/(1<<30))
		}
		fmt.Fprintln(w)
	}
	for _, b := range runtime.Backends() {
		if len(b.Devices) == 0 {
			why := strings.TrimPrefix(fmt.Sprint(b.Err), b.Name+": ")
			fmt.Fprintf(w, "no %s device: %s\n", b.Name, strings.ReplaceAll(why, "\n", "; "))
		}
	}
	return w.Flush()
}
