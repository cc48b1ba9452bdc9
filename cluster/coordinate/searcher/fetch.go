package searcher

import (
	"context"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// The coordinator's side of the fetch phase. Each shard first sends a batch of its hits, which
// for most pages is all of them. While the response is written, a shard whose batch has run
// out is asked for its next. So a page of any size holds about one batch of memory.

// batchBytes returns the size of all shards' batches together, or 0 if the page needs all its hits at once.
func (g *gather) batchBytes() int {
	if r := g.request; !r.parsed.Grouped && !r.parsed.Profile {
		return r.Output.Batch()
	}
	return 0
}

// fetchList names some of a shard's hits. Its batch is in proportion to its part of the page.
func (g *gather) fetchList(at int, wanted []search.Hit) fetchList {
	list := fetchList{Context: g.progress[at].Context, Count: len(wanted), Committed: g.request.Output.Started()}
	if len(wanted) == 0 {
		return list
	}
	list.FirstDoc = wanted[0].Doc
	if batch := g.batchBytes(); batch > 0 {
		list.MaxBytes = max(batch*len(g.page.Hits(at))/g.pageHits, memory.Small)
	}
	for i := 0; i < len(wanted) && g.request.parsed.Collapse != nil; i++ {
		list.Docs = append(list.Docs, wanted[i].Doc)
	}
	return list
}

// fetchFirstBatches also names the shards without hits, which ends their contexts. A shard that
// is refused memory fails the whole page, which would otherwise have gaps although every copy is healthy.
func (g *gather) fetchFirstBatches(ctx context.Context) error {
	g.eachContextNode(func(node string, positions []int) {
		message := fetchRequest{Shards: make([]fetchList, len(positions))}
		for i, at := range positions {
			message.Shards[i] = g.fetchList(at, g.page.Hits(at))
		}
		g.fetch(ctx, node, positions, &message)
	})
	for i, target := range g.targets {
		if len(g.page.Hits(i)) > 0 && compat.IsMemoryRefusal(target.Err) {
			return target.Err
		}
	}
	return nil
}

// fetchMore returns a shard's next batch. A failure is that of the whole page, whose _shards is already written.
func (g *gather) fetchMore(ctx context.Context, at int, remaining []search.Hit) ([][]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	g.progress[at].dropDocs()
	g.fetch(ctx, g.targets[at].Node, []int{at}, &fetchRequest{Shards: []fetchList{g.fetchList(at, remaining)}})
	return g.progress[at].docs, g.targets[at].Err
}

func (g *gather) fetch(ctx context.Context, node string, positions []int, message *fetchRequest) {
	reply, err := fetchAction.Call(ctx, g.service.node.Transport, node, message)
	for i, at := range positions {
		g.targets[at].Err = err
		if err == nil {
			g.progress[at].shardReply = reply.Shards[i]
			g.targets[at].Err = reply.Shards[i].decode(nil)
		}
	}
}

func (g *gather) fetchedBytes() (size int) {
	for i := range g.progress {
		for _, doc := range g.progress[i].docs {
			size += len(doc)
		}
	}
	return size
}

// rewind takes the shards of a scroll back to the start of a page that has failed, so that
// asking for it again skips no hit. Only contexts that were queried for this page may be given.
func (s *Service) rewind(ctx context.Context, queried []heldContext) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), freeTimeout)
	defer cancel()
	coordinate.ByNode(queried, func(h heldContext) string { return h.Node }, func(node string, group []heldContext) {
		var message fetchRequest
		for _, h := range group {
			message.Shards = append(message.Shards, fetchList{Context: h.Context, Rewind: true})
		}
		_, _ = fetchAction.Call(ctx, s.node.Transport, node, &message) // The page's own error is the one to report.
	})
}
