package monitor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/transport"
)

var hotAction = transport.NewAction[HotRequest, string]("monitor/hot")

// maxStackBytes bounds one look at all goroutines, for which the process stands still.
const maxStackBytes = 4 << 20

// HotRequest asks where a node's goroutines are, in several looks over an interval.
type HotRequest struct {
	Stacks, Snapshots int
	Interval          time.Duration
	Waiting           bool // those that wait, in place of those that run
}

// HotThreads returns a text with each node's commonest stacks.
func (s *Service) HotThreads(ctx context.Context, dst []byte, to NodeSelection, r HotRequest) []byte {
	to.Timeout += r.Interval
	answers := ask(ctx, s, to, hotAction, &r)
	for _, n := range to.Nodes {
		text := cmp.Or(answers.Nodes[n.ID], new("   The node did not answer.\n"))
		dst = fmt.Appendf(dst, "::: {%s}{%s}{%s}\n%s\n", n.Name, n.ID, n.Address, *text)
	}
	return dst
}

func (s *Service) serveHot(ctx context.Context, r *HotRequest) (*string, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "   Hot threads at %s, interval=%v, busiestThreads=%d:\n", time.Now().UTC().Format(time.RFC3339),
		r.Interval, r.Stacks)
	seen, buffer := map[string]int{}, make([]byte, maxStackBytes)
	for range r.Snapshots {
		select {
		case <-time.After(r.Interval / time.Duration(r.Snapshots)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		for _, stack := range strings.Split(string(buffer[:runtime.Stack(buffer, true)]), "\n\n")[1:] { // the first is this one
			head, frames, _ := strings.Cut(stack, "\n")
			if running := strings.Contains(head, "[run"); running != r.Waiting {
				seen[functionsOf(frames)]++
			}
		}
	}
	stacks := slices.SortedFunc(maps.Keys(seen), func(a, b string) int { return cmp.Or(seen[b]-seen[a], cmp.Compare(a, b)) })
	for _, stack := range stacks[:min(r.Stacks, len(stacks))] {
		fmt.Fprintf(&text, "\n   %d goroutines in %d snapshots sharing following elements\n%s", seen[stack], r.Snapshots, stack)
	}
	return new(text.String()), nil
}

// functionsOf drops a stack's arguments and lines, so that the same work reads the same.
func functionsOf(frames string) string {
	var names strings.Builder
	for line := range strings.Lines(frames) {
		if arguments := strings.LastIndex(line, "("); arguments > 0 && strings.HasSuffix(strings.TrimSpace(line), ")") {
			names.WriteString("     " + line[:arguments] + "\n")
		}
	}
	return names.String()
}
