package admin

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/segment"
)

var diskUsageAction = transport.NewAction[diskUsageRequest, engine.DiskUsage]("admin/disk_usage")

type diskUsageRequest struct {
	StateVersion uint64
	Shard        state.ShardID
	Flush        bool
}

// AppendDiskUsage appends what each field of some indices takes on disk, in their primaries. Without a
// flush, that leaves out the documents that are in no segment yet.
func (s *MaintenanceService) AppendDiskUsage(ctx context.Context, dst []byte, selector *coordinate.Selector, flush bool) ([]byte, error) {
	current, indices, err := resolveIndices(ctx, s.node.Master, selector)
	if err != nil {
		return dst, err
	}
	var shards coordinate.Shards
	usages := make([]engine.DiskUsage, len(indices))
	for i := range indices {
		calls := callsOnPrimaries(indices[i : i+1])
		for _, usage := range s.askDiskUsage(ctx, calls, diskUsageRequest{StateVersion: current.Version, Flush: flush}) {
			usages[i].Bytes += usage.Bytes
			for name, field := range usage.Fields {
				usages[i].AddField(shownField(name), field)
			}
		}
		for _, c := range calls {
			shards.Count(&c.Target)
		}
	}
	dst = shards.AppendJSON(append(dst, `{"_shards":`...), false)
	for i, index := range indices {
		dst = appendIndexUsage(compat.AppendKey(dst, index.Name), &usages[i])
	}
	return append(dst, '}'), nil
}

func (s *MaintenanceService) askDiskUsage(ctx context.Context, calls []*copyCall, request diskUsageRequest) []engine.DiskUsage {
	const shardsAtOnce = 5
	usages := make([]engine.DiskUsage, len(calls))
	coordinate.AtMost(shardsAtOnce, len(calls), func(i int) {
		c, request := calls[i], request
		if c.Err != nil {
			return
		}
		request.Shard = c.ID
		var usage *engine.DiskUsage
		usage, c.Err = diskUsageAction.Call(ctx, s.node.Transport, c.Node, &request)
		if c.Err == nil {
			usages[i] = *usage
		}
	})
	return usages
}

func (s *MaintenanceService) serveDiskUsage(ctx context.Context, r *diskUsageRequest) (*engine.DiskUsage, error) {
	local, err := s.node.Shards.Readable(ctx, r.Shard, r.StateVersion)
	if err != nil {
		return nil, err
	}
	if r.Flush {
		if err := local.Engine().Flush(); err != nil {
			return nil, local.Error(err)
		}
	}
	usage, err := local.Engine().DiskUsage(ctx)
	return &usage, local.Error(err)
}

// shownField returns the field that a user knows some part of a segment by.
func shownField(name string) string {
	switch name {
	case segment.ShareField:
		return mapping.IDField
	case segment.ChildField:
		return mapping.NestedPathField
	case segment.DeletedAtField:
		return "_tombstone"
	}
	if owner, isShared := document.OwnerOfShared(name); isShared {
		return owner
	}
	if _, owner, isPart := strings.Cut(name, ":"); isPart && name[0] == '.' { // as of a shape
		return owner
	}
	return strings.TrimSuffix(name, "#millis")
}

func appendIndexUsage(dst []byte, usage *engine.DiskUsage) []byte {
	var all engine.FieldUsage
	for _, field := range usage.Fields {
		all.Add(field)
	}
	dst = appendSize(append(dst, '{'), "store_size", usage.Bytes)
	dst = appendFieldUsage(compat.AppendKey(dst, "all_fields"), all)
	dst = append(compat.AppendKey(dst, "fields"), '{')
	for _, name := range slices.Sorted(maps.Keys(usage.Fields)) {
		dst = appendFieldUsage(compat.AppendKey(dst, name), usage.Fields[name])
	}
	return append(dst, "}}"...)
}

// appendFieldUsage shows no points and no term vectors, as taut keeps neither.
func appendFieldUsage(dst []byte, u engine.FieldUsage) []byte {
	dst = appendSize(append(dst, '{'), "total", u.Total())
	dst = append(appendSize(append(compat.AppendKey(dst, "inverted_index"), '{'), "total", u.Terms), '}')
	dst = appendSize(dst, "stored_fields", u.Stored)
	dst = appendSize(dst, "doc_values", u.Columns)
	dst = appendSize(dst, "points", 0)
	dst = appendSize(dst, "norms", u.Norms)
	dst = appendSize(dst, "term_vectors", 0)
	return append(appendSize(dst, "knn_vectors", u.Vectors), '}')
}

func appendSize(dst []byte, name string, bytes int64) []byte {
	dst = compat.AppendString(compat.AppendKey(dst, name), compat.FormatBytes(bytes))
	return strconv.AppendInt(compat.AppendKey(dst, name+"_in_bytes"), bytes, 10)
}
