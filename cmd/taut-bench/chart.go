package main

import (
	"fmt"
	"html"
	"math"
	"os"
	"slices"
)

// drawChart writes an SVG with a bar for each class: the ratio of medians, on a
// logarithmic scale. It has its own background, so that it reads on any page.
func (r *report) drawChart(path string) error {
	const width, labels, origin, perDoubling, row, top = 760, 200, 260, 55, 15, 44
	x := func(ratio float64) float64 { return origin + perDoubling*min(max(math.Log2(ratio), -1), 8) }
	height := top + row*len(r.classes) + row
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="11" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/><text x="%d" y="16" font-size="13">How many times faster taut answers than the peer (medians)</text>
`, width, height, origin)
	for ratio := 1.0; ratio <= 256; ratio *= 4 {
		svg = fmt.Appendf(svg, `<path d="M%.0f %dV%d" stroke="#ccc"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%.0f×</text>`+"\n",
			x(ratio), top-4, height-8, top-8, ratio)
	}
	for i, l := range r.classes {
		y := top + row*i
		end := x(l.ratio(median))
		colour := "#2a7ab0"
		if end < origin {
			colour = "#c4452d"
		}
		svg = fmt.Appendf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text><path d="M%d %dH%.0f" stroke="%s" `+
			`stroke-width="10"/><text x="%.0f" y="%[2]d">%.1[9]f×</text>`+"\n",
			labels, y+9, html.EscapeString(l.class), origin, y+5, end, colour, max(end, origin)+4, l.ratio(median))
	}
	return os.WriteFile(path, append(svg, "</svg>\n"...), 0o644)
}

// drawCurves writes an SVG of recall against time, which is on a logarithmic scale. Each point is labelled with its effort.
func drawCurves(path, title string, curves [][]curvePoint) error {
	const width, height, left, right, top, bottom = 760, 380, 60, 730, 40, 330
	fastest, slowest, worst := math.Inf(1), 0.0, 0.95
	for _, p := range slices.Concat(curves...) {
		fastest, slowest, worst = min(fastest, p.millis), max(slowest, p.millis), min(worst, p.recall)
	}
	first, last, lowest := math.Floor(math.Log2(fastest)), math.Floor(math.Log2(slowest))+1, math.Floor(worst*20)/20
	x := func(millis float64) float64 { return left + (right-left)*(math.Log2(millis)-first)/(last-first) }
	y := func(recall float64) float64 { return top + (bottom-top)*(1-recall)/(1-lowest) }
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="11" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/><text x="%d" y="16" font-size="13">%s: recall against the median time</text>
`, width, height, left, html.EscapeString(title))
	for power := first; power <= last; power++ {
		svg = fmt.Appendf(svg, `<path d="M%.0f %dV%d" stroke="#ccc"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%g ms</text>`+"\n",
			x(math.Exp2(power)), top, bottom, bottom+16, math.Exp2(power))
	}
	for fifth := range 6 {
		recall := 1 - (1-lowest)*float64(fifth)/5
		svg = fmt.Appendf(svg, `<path d="M%d %.0fH%d" stroke="#ccc"/><text x="%d" y="%.0f" text-anchor="end">%.2f</text>`+"\n",
			left, y(recall), right, left-6, y(recall)+4, recall)
	}
	for i, curve := range curves {
		colour, line := [...]string{"#2a7ab0", "#c4452d"}[i], ""
		for _, p := range curve {
			line += fmt.Sprintf("%.0f,%.0f ", x(p.millis), y(p.recall))
			svg = fmt.Appendf(svg, `<circle cx="%.0f" cy="%.0f" r="3" fill="%s"/><text x="%.0f" y="%.0f">%d</text>`+"\n",
				x(p.millis), y(p.recall), colour, x(p.millis)+4, y(p.recall)+14, p.effort)
		}
		svg = fmt.Appendf(svg, `<polyline points="%s" fill="none" stroke="%s"/><text x="%d" y="%d" fill="%[2]s">num_candidates, with %[5]s</text>`+
			"\n", line, colour, left+260*i, height-10, filterNames[i])
	}
	return os.WriteFile(path, append(svg, "</svg>\n"...), 0o644)
}
