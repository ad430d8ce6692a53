package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/sickle/sickle/bench/kernels"
)

// limits are a device's peak rates a second, or 0 where unknown.
type limits struct{ bytes, flops32, flops64 float64 }

// rate is the work that the Go side does in a second.
func (r *row) rate(amount int) float64 { return float64(amount) / r.ours.time.Seconds() }

// share is how close the Go side comes to the limit that binds it.
func (r *row) share(peak limits) float64 {
	return max(r.rate(r.job.Bytes)/peak.bytes, r.rate(r.job.Flops32)/peak.flops32, r.rate(r.job.Flops64)/peak.flops64)
}

func (r *row) speedUp() float64 { return r.peer.time.Seconds() / r.ours.time.Seconds() }

// figure formats x, or a dash for something that was not measured.
func figure(format string, x float64) string {
	if x <= 0 || math.IsInf(x, 0) || math.IsNaN(x) {
		return "-"
	}
	return fmt.Sprintf(format, x)
}

func milliseconds(d time.Duration) string { return figure("%.3f", 1e3*d.Seconds()) }

func report(out io.Writer, rows []*row, peak limits) {
	if peak != (limits{}) {
		fmt.Fprintf(out, "limits: %.0f GB/s, %.0f GFLOP/s in float32, %.0f in float64\n", peak.bytes/1e9, peak.flops32/1e9, peak.flops64/1e9)
	}
	copier := rows[slices.IndexFunc(rows, func(r *row) bool { return r.Name == kernels.DeviceCopy })]
	for _, s := range suites {
		own := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return r.suite != s })
		if len(own) == 0 {
			continue
		}
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
		fmt.Fprintf(table, "\n%s\tGo ms\t%s ms\tspeed-up\tGB/s\tof copy\tGFLOP/s\tof limit\tfirst ms\tblock\tresults\t\n", s.Name, s.Peer)
		var speedUps []float64
		for _, r := range own {
			results := "-"
			if r.err != nil {
				results = "FAILED"
			} else if r.peer.time > 0 {
				results = "agree"
				speedUps = append(speedUps, r.speedUp())
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t\n",
				r.Name, milliseconds(r.ours.time), milliseconds(r.peer.time), figure("%.2f", r.speedUp()),
				figure("%.0f", r.rate(r.job.Bytes)/1e9), figure("%.0f%%", 100*r.rate(r.job.Bytes)/copier.rate(copier.job.Bytes)),
				figure("%.0f", r.rate(r.job.Flops32+r.job.Flops64)/1e9), figure("%.0f%%", 100*r.share(peak)),
				figure("%.0f", 1e3*r.first.Seconds()), r.peer.note, results)
		}
		table.Flush()
		if n := len(speedUps); s.Mean && n > 1 {
			slices.Sort(speedUps)
			fmt.Fprintf(out, "speed-up over %d of %d: geometric mean %.2f, without the best %.2f, least %.2f\n",
				n, len(own), geometricMean(speedUps), geometricMean(speedUps[:n-1]), speedUps[0])
		}
	}
	if tasks, _ := ofLibrary(rows); tasks != nil {
		reportLibrary(out, tasks)
	}
}

func geometricMean(xs []float64) float64 {
	var logs float64
	for _, x := range xs {
		logs += math.Log(x)
	}
	return math.Exp(logs / float64(len(xs)))
}
