package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/runtime"
	_ "github.com/sickle/sickle/offload" // the plugins
)

func devices(_ context.Context, args []string) error {
	if err := parseFlags(new(flag.FlagSet), args, 0); err != nil {
		return err
	}
	chosen, why, err := runtime.Choose("", 0)
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, d := range runtime.Devices() {
		fmt.Fprintf(w, "%s\t%s", d.ID(), describeDevice(d))
		if d == chosen {
			fmt.Fprintf(w, " [default: %s]", why)
		} else if unfit := d.Unfit(); unfit != "" {
			fmt.Fprintf(w, " [only when named: %s]", oneLine(unfit))
		}
		fmt.Fprintln(w)
	}
	for _, b := range runtime.Backends() {
		if len(b.Devices) == 0 {
			fmt.Fprintf(w, "no %s device: %s\n", b.Name, oneLine(strings.TrimPrefix(fmt.Sprint(b.Err), b.Name+": ")))
		}
	}
	if err != nil {
		fmt.Fprintln(w, "no default:", oneLine(strings.TrimPrefix(err.Error(), "sickle: ")))
	} else {
		listOtherDefaults(w, chosen)
	}
	return w.Flush()
}

var features = []ir.Features{ir.FeatureFloat64, ir.FeatureAtomic64}

func describeDevice(d *runtime.Device) string {
	info := d.Info()
	text := info.Name
	if info.MemoryBytes > 0 {
		text += fmt.Sprintf(", %.1f GiB", float64(info.MemoryBytes)/(1<<30))
	}
	if info.Integrated {
		text += ", integrated"
	}
	for _, f := range features {
		if info.Target.Lacks(f) != 0 {
			text += ", no " + f.String()
		}
	}
	return text
}

// listOtherDefaults says where a program goes whose kernels need what the usual device lacks.
func listOtherDefaults(w io.Writer, usual *runtime.Device) {
	for _, f := range features {
		if d, _, err := runtime.Choose("", f); err == nil && d != usual {
			fmt.Fprintf(w, "a program whose kernels need %s gets %s\n", f, d.ID())
		}
	}
}

func oneLine(text string) string { return strings.NewReplacer("\n\t", "; ", "\n", "; ").Replace(text) }
