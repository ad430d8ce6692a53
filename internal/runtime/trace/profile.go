package trace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"
)

// row is a kernel's totals.
type row struct {
	kernel, source             string
	launches                   int
	running, compiling         time.Duration
	copying                    time.Duration
	bytesToDevice, bytesToHost int64
}

// repeat is the copies of one piece of ordinary memory, or of several alike.
type repeat struct {
	Span             // the first of them
	slices           int
	toDevice, toHost int
	total            time.Duration
}

// batching is the totals of all batches.
type batching struct{ calls, launches, kernels int }

func (b *batching) add(s Span) {
	if s.Kind == Batch {
		b.calls++
	} else if s.Kind == Kernel && s.Batched > 0 {
		b.launches += s.Batched
		b.kernels++
	}
}

func (b *batching) print(w io.Writer) (err error) {
	if b.calls > 0 {
		_, err = fmt.Fprintf(w, "\nbatches: %d, which ran %d launches as %d kernels\n", b.calls, b.launches, b.kernels)
	}
	return err
}

// Summarise reads a trace, and prints a table by kernel. It then points out
// ordinary memory that was copied again and again.
func Summarise(w io.Writer, trace io.Reader) error {
	var file struct{ TraceEvents []event[Span] }
	if err := json.NewDecoder(trace).Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("read the trace: %w", err)
	}
	rows, repeats := map[[2]string]*row{}, map[[2]uint64]*repeat{}
	var batches batching
	for _, e := range file.TraceEvents {
		if e.Phase != phaseComplete {
			continue
		}
		s := e.Args
		s.Kind, s.Length = e.Category, time.Duration(e.Duration*float64(time.Microsecond))
		batches.add(s)
		if s.Kind == Batch {
			continue
		}
		what, where := s.title()
		entry(rows, [2]string{what, where}, row{kernel: what, source: where}).add(s)
		if s.Site != nil {
			s.Source = s.Call
		}
		if s.Ordinary && s.Kernel != "" {
			entry(repeats, [2]uint64{s.Address, uint64(s.Bytes)}, repeat{Span: s}).add(s)
		}
	}
	if len(rows) == 0 {
		_, err := fmt.Fprintln(w, "sickle: the program launched no kernel")
		return err
	}
	return errors.Join(printRows(w, slices.Collect(maps.Values(rows))), batches.print(w),
		printRepeats(w, slices.Collect(maps.Values(repeats))))
}

func entry[K comparable, V any](m map[K]*V, key K, first V) *V {
	if m[key] == nil {
		m[key] = &first
	}
	return m[key]
}

func (r *row) add(s Span) {
	switch s.Kind {
	case Kernel:
		r.launches++
		r.running += s.Length
	case Compile:
		r.compiling += s.Length
	case ToDevice:
		r.copying += s.Length
		r.bytesToDevice += s.Bytes
	case ToHost:
		r.copying += s.Length
		r.bytesToHost += s.Bytes
	}
}

func (r *repeat) add(s Span) {
	r.total += s.Length
	if s.Kind == ToDevice {
		r.toDevice++
	} else {
		r.toHost++
	}
}

func printRows(w io.Writer, rows []*row) error {
	slices.SortFunc(rows, func(a, b *row) int {
		return cmp.Or(cmp.Compare(b.running+b.copying, a.running+a.copying), cmp.Compare(a.source, b.source))
	})
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "launches\ttotal\teach\tcompile\tcopy\tto device\tto host\t  kernel")
	for _, r := range rows {
		name := cmp.Or(r.kernel, "(buffers, Copy and Fill)")
		if r.source != "" {
			name += " (" + filepath.Base(r.source) + ")"
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\t  %s\n", r.launches,
			duration(r.running), duration(r.running/time.Duration(max(r.launches, 1))),
			duration(r.compiling), duration(r.copying),
			size(r.bytesToDevice), size(r.bytesToHost), name)
	}
	return table.Flush()
}

func printRepeats(w io.Writer, repeats []*repeat) error {
	structures := slices.DeleteFunc(slices.Clone(repeats), func(r *repeat) bool { return !r.Structure })
	plain := slices.DeleteFunc(repeats, func(r *repeat) bool { return r.Structure })
	return errors.Join(
		advise(w, plain, "These slices were copied again and again. A sickle.Buffer would keep them on the device"),
		advise(w, structures,
			"These structures were sent again and again. sickle.NewDeepBuffer would keep them on the device"))
}

func advise(w io.Writer, repeats []*repeat, advice string) error {
	const fewestCopies, fewestBytes, mostLines = 3, 1 << 10, 10
	repeats = slices.DeleteFunc(repeats, func(r *repeat) bool {
		return max(r.toDevice, r.toHost) < fewestCopies || r.Bytes < fewestBytes
	})
	if len(repeats) == 0 {
		return nil
	}
	repeats = mergeAlike(repeats)
	slices.SortFunc(repeats, func(a, b *repeat) int { return cmp.Compare(b.total, a.total) })
	text := "\n" + advice + ":\n"
	for _, r := range repeats[:min(len(repeats), mostLines)] {
		what := size(r.Bytes)
		if r.slices > 1 && !r.Structure {
			what = fmt.Sprintf("%d slices of %s", r.slices, what)
		}
		text += fmt.Sprintf("  %s used at %s: %d times to the device and %d back, in %s\n",
			what, filepath.Base(cmp.Or(r.Source, r.Kernel)), r.toDevice, r.toHost, duration(r.total))
	}
	_, err := io.WriteString(w, text)
	return err
}

// mergeAlike adds up the slices of one size that one kernel uses.
func mergeAlike(repeats []*repeat) []*repeat {
	type likeness struct {
		source string
		bytes  int64
	}
	merged := map[likeness]*repeat{}
	for _, r := range repeats {
		m := entry(merged, likeness{r.Source, r.Bytes}, repeat{Span: r.Span})
		m.slices++
		m.toDevice += r.toDevice
		m.toHost += r.toHost
		m.total += r.total
	}
	return slices.Collect(maps.Values(merged))
}

// duration keeps three digits.
func duration(d time.Duration) string {
	if d == 0 {
		return "-"
	}
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}

func size(bytes int64) string {
	if bytes == 0 {
		return "-"
	}
	n, units := float64(bytes), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for n >= 1024 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprintf("%.4g %s", n, units[0])
}
