package main

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"os"
	"slices"
	"strings"
)

// writeChart draws the speed-ups of the first suite, as an SVG bar chart.
func writeChart(path, device string, rows []*row) error {
	const left, top, pitch, width = 130.0, 48.0, 20.0, 560.0
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return r.suite != suites[0] || r.err != nil || r.peer.time == 0 })
	if len(rows) == 0 {
		return fmt.Errorf("-chart needs a kernel that ran beside its twin")
	}
	slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(b.speedUp(), a.speedUp()) })
	unit, bottom := width/math.Ceil(rows[0].speedUp()+0.3), top+pitch*float64(len(rows))

	var svg strings.Builder
	text := func(x, y float64, anchor, s string) {
		fmt.Fprintf(&svg, `<text x="%.0f" y="%.0f" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(s))
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" font-family="sans-serif" font-size="13" fill="#222">`+"\n", left+width+10, bottom+28)
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	text(left, 26, "start", fmt.Sprintf("Go with its checks on, against plain %s: speed-up on %s", rows[0].suite.peer, device))
	for i, r := range rows {
		y := top + pitch*float64(i)
		fmt.Fprintf(&svg, `<rect x="%.0f" y="%.0f" width="%.1f" height="14" fill="#00add8"/>`+"\n", left, y, unit*r.speedUp())
		text(left-8, y+12, "end", r.name)
		text(left+unit*max(1, r.speedUp())+6, y+12, "start", fmt.Sprintf("%.2f", r.speedUp()))
	}
	fmt.Fprintf(&svg, `<path d="M%.0f %.0fV%.0f" stroke="#222" stroke-dasharray="3"/>`+"\n", left+unit, top-6, bottom)
	text(left+unit, bottom+16, "middle", rows[0].suite.peer)
	return os.WriteFile(path, []byte(svg.String()+"</svg>\n"), 0o666)
}
