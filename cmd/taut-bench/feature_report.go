package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/goccy/go-json"
)

// volatileKeys hold what two servers need not agree on.
var volatileKeys = []string{"took", "_shards", "_primary_term", "doc_count_error_upper_bound", "terminated_early", "is_partial",
	"documents_found", "values_loaded"}

// replyDifference says how two replies of any shape differ, or is empty.
func replyDifference(replies pair[[]byte]) string {
	var ours, theirs any
	if err := errors.Join(json.Unmarshal(replies[0], &ours), json.Unmarshal(replies[1], &theirs)); err != nil {
		return fmt.Sprint("undecodable: ", err)
	}
	return valueDifference("", essence(ours), essence(theirs))
}

// essence removes the volatile keys from a reply, and sorts the lists that are sets.
func essence(value any) any {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			essence(element)
		}
	case map[string]any:
		maps.DeleteFunc(value, func(key string, _ any) bool { return slices.Contains(volatileKeys, key) })
		if names, ok := value["matched_queries"].([]any); ok {
			slices.SortFunc(names, func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
		for _, member := range value {
			essence(member)
		}
	}
	return value
}

// printTrials prints a row for each class. The first half of the trials are small, and the second half the same ones, large.
func printTrials(w io.Writer, trials []*trial) {
	// Time may grow a little more than the input, as sorting does and as caches overflow.
	const steepGrowth = 1.5 * growthFactor
	fmt.Fprint(w, "| Class (median ms) | small: taut | peer | ratio | of CPU | large: taut | peer | ratio | of CPU ",
		"| growth: taut | peer |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n")
	var slower, steep, differing []string
	var logRatios pair[float64]
	classes, compared := len(trials)/2, 0
	for i, small := range trials[:classes] {
		large := trials[classes+i]
		if len(small.samples[0]) == 0 || len(large.samples[0]) == 0 {
			continue
		}
		growth, peerGrowth := large.quantile(0, median)/small.quantile(0, median), ""
		if len(small.samples[1]) > 0 && len(large.samples[1]) > 0 {
			compared++
			logRatios[0] += math.Log(small.ratio(median))
			logRatios[1] += math.Log(large.ratio(median))
			peerGrowth = fmt.Sprintf("%.1f×", large.quantile(1, median)/small.quantile(1, median))
			if worst := min(small.ratio(median), large.ratio(median)); worst < 1 {
				slower = append(slower, fmt.Sprintf("%s (%.2f×)", small.name, worst))
			}
		}
		if growth > steepGrowth {
			steep = append(steep, fmt.Sprintf("%s (%.0f×)", small.name, growth))
		}
		if found := cmp.Or(small.differs, large.differs); found != "" {
			differing = append(differing, fmt.Sprintf("- %s: %s\n", small.name, found))
		}
		fmt.Fprintf(w, "| %s | %s | %s | %.1f× | %s |\n", small.name, small.cells(), large.cells(), growth, peerGrowth)
	}
	fmt.Fprintf(w, "\n%d of %d classes ran on both servers. ", compared, classes)
	fmt.Fprintf(w, "The geometric mean of their ratios is %.2f× when small, and %.2f× when large.\n",
		math.Exp(logRatios[0]/float64(compared)), math.Exp(logRatios[1]/float64(compared)))
	fmt.Fprintf(w, "\nSlower than the peer at either size: %s.\n", cmp.Or(strings.Join(slower, ", "), "none"))
	fmt.Fprintf(w, "\nGrowing more than %.0f times: %s.\n", steepGrowth, cmp.Or(strings.Join(steep, ", "), "none"))
	fmt.Fprintf(w, "\nThe answers of %d classes differ.\n%s", len(differing), strings.Join(differing, ""))
}

// cells returns both medians, their ratio and that of the processor time, as far as they are known.
func (t *trial) cells() string {
	cells := [4]string{rounded(t.quantile(0, median))}
	if len(t.samples[1]) > 0 {
		cells[1], cells[2] = rounded(t.quantile(1, median)), fmt.Sprintf("%.2f×", t.ratio(median))
	}
	if t.cpu[0] > 0 && t.cpu[1] > 0 {
		cells[3] = fmt.Sprintf("%.2f×", t.cpuPerRequest(1)/t.cpuPerRequest(0))
	}
	return strings.Join(cells[:], " | ")
}
