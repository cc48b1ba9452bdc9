package main

import (
	"fmt"
	"html"
	"math"
	"os"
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
