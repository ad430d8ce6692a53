package main

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/sickle/sickle/bench/library"
)

// A bar is a peer's time over ours. regrouped is 0 unless Reassociate was timed too.
type bar struct {
	label              string
	inOrder, regrouped float64
}

// writeChart draws the library suite as an SVG bar chart, or if that did not run, the first suite.
func writeChart(path, device string, rows []*row) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return r.err != nil || r.peer.time == 0 })
	peer, bars := "the library", libraryBars(rows)
	if bars == nil {
		peer = "plain " + suites[0].Peer
		for _, r := range rows {
			if r.suite == suites[0] {
				bars = append(bars, bar{label: r.Name, inOrder: r.speedUp()})
			}
		}
	}
	if bars == nil {
		return errors.New("-chart needs a kernel that ran beside its peer")
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.inOrder, a.inOrder) })
	return os.WriteFile(path, drawBars(fmt.Sprintf("Go with its checks on, against %s: speed on %s", peer, device), peer, bars), 0o666)
}

// libraryBars has the geometric mean of each task's shapes and spellings.
func libraryBars(rows []*row) (bars []bar) {
	var tasks []string
	inOrder, regrouped := map[string][]float64{}, map[string][]float64{}
	for _, r := range rows {
		task, _, _ := strings.Cut(r.Name, "/")
		switch {
		case r.suite.Name != library.Name && r.suite.Name != library.LearningName:
		case strings.HasSuffix(r.Name, "/"+library.Reassociated):
			regrouped[task] = append(regrouped[task], r.speedUp())
		default:
			tasks, inOrder[task] = append(tasks, task), append(inOrder[task], r.speedUp())
		}
	}
	for _, task := range slices.Compact(tasks) {
		b := bar{label: task, inOrder: geometricMean(inOrder[task])}
		if regrouped[task] != nil {
			b.regrouped = geometricMean(regrouped[task])
		}
		bars = append(bars, b)
	}
	return bars
}

func drawBars(title, peer string, bars []bar) []byte {
	const left, top, pitch, width, roomForFigures = 140.0, 48.0, 20.0, 560.0, 1.2
	longest := 1.0
	for _, b := range bars {
		longest = max(longest, b.inOrder, b.regrouped)
	}
	unit, bottom := width/math.Ceil(longest*roomForFigures), top+pitch*float64(len(bars))

	var svg strings.Builder
	text := func(x, y float64, anchor, s string) {
		fmt.Fprintf(&svg, `<text x="%.0f" y="%.0f" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(s))
	}
	rect := func(y, ratio float64, colour string) {
		fmt.Fprintf(&svg, `<rect x="%.0f" y="%.0f" width="%.1f" height="14" fill="%s"/>`+"\n", left, y, unit*ratio, colour)
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" `, left+width+10, bottom+28)
	svg.WriteString(`font-family="sans-serif" font-size="13" fill="#222">` + "\n" + `<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	text(left, 26, "start", title)
	for i, b := range bars {
		y, figures := top+pitch*float64(i), fmt.Sprintf("%.2f", b.inOrder)
		if b.regrouped > 0 {
			rect(y, b.regrouped, "#b3e6f3")
			figures += fmt.Sprintf(", %.2f with Reassociate", b.regrouped)
		}
		rect(y, b.inOrder, "#00add8")
		text(left-8, y+12, "end", b.label)
		text(left+unit*max(1, b.inOrder)+6, y+12, "start", figures)
	}
	fmt.Fprintf(&svg, `<path d="M%.0f %.0fV%.0f" stroke="#222" stroke-dasharray="3"/>`+"\n", left+unit, top-6, bottom)
	text(left+unit, bottom+16, "middle", peer)
	return []byte(svg.String() + "</svg>\n")
}
