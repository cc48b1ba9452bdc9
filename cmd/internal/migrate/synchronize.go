package migrate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/taut-search/taut/cmd/internal/client"
)

// noSeqNo is the highest sequence number of a shard that was never written to.
const noSeqNo = -1

// highestSeqNos returns the highest sequence number of each shard. It rises with every write and
// deletion, whether or not a search can see that yet.
func highestSeqNos(ctx context.Context, server *client.Client, name, uuid string, shards int) ([]int64, error) {
	var reply struct {
		Indices map[string]struct {
			UUID   string `json:"uuid"`
			Shards map[int][]struct {
				SeqNo *struct {
					Max int64 `json:"max_seq_no"`
				} `json:"seq_no"`
			} `json:"shards"`
		} `json:"indices"`
	}
	if err := server.Get(ctx, client.Path(name, "_stats", "docs")+"?level=shards", &reply); err != nil {
		return nil, err
	}
	stats := reply.Indices[name]
	var highest []int64
	for number := range shards {
		var ofCopies []int64
		for _, shardCopy := range stats.Shards[number] {
			if shardCopy.SeqNo != nil {
				ofCopies = append(ofCopies, shardCopy.SeqNo.Max)
			}
		}
		if ofCopies == nil {
			return nil, problem(fmt.Sprintf("its shard %d is not available on %s", number, server.URL))
		}
		highest = append(highest, slices.Max(ofCopies))
	}
	if stats.UUID != uuid {
		return nil, problem("another index has taken its name on " + server.URL)
	}
	return highest, nil
}

func (m *migration) sourceSeqNos(ctx context.Context, i *index) ([]int64, error) {
	return highestSeqNos(ctx, m.source, i.name, m.state.Indices[i.name].SourceUUID, i.shards())
}

func (m *migration) targetSeqNos(ctx context.Context, i *index) ([]int64, error) {
	return highestSeqNos(ctx, m.target, i.name, m.state.Indices[i.name].TargetUUID, i.shards())
}

// A permission says what a run may do to a copy. Each includes the ones before it.
type permission uint8

const (
	// mayCompare allows only reading. It is for a copy that may have been in use for a long time.
	mayCompare permission = iota
	// mayWrite also allows indexing. It is for a copy from an interrupted run, in which documents
	// that the source lacks may have been written by someone else.
	mayWrite
	// mayDelete also allows deleting. It is for a copy to which nobody else has written.
	mayDelete
)

const overwriteAdvice = "--overwrite makes the copy equal to the source, and discards what others have written to it"

// synchronize brings a copy up to date, if the changes on both sides since the last run allow that
// safely.
func (m *migration) synchronize(ctx context.Context, i *index) error {
	source, err := m.sourceSeqNos(ctx, i)
	if err != nil {
		return err
	}
	target, err := m.targetSeqNos(ctx, i)
	if err != nil {
		return err
	}
	saved := m.state.Indices[i.name]
	sourceUnchanged := saved.Verified && slices.Equal(source, saved.SourceSeqNos)
	targetUnchanged := slices.Equal(target, saved.TargetSeqNos)
	switch {
	case sourceUnchanged && targetUnchanged:
		m.meter.Printf("%s: an earlier run verified it, and nothing has been written since", i.name)
		i.documents, i.publishable = saved.Documents, true
		if m.isRedefined(i) {
			return m.prepare(ctx, i)
		}
		return nil
	case targetUnchanged || m.Overwrite:
		return m.catchUp(ctx, i, source, mayDelete)
	case sourceUnchanged:
		m.meter.Printf("%s: an earlier run verified it, and only taut has been written to since", i.name)
		i.leftAlone, i.publishable = true, !saved.Done
		return nil
	case saved.TargetSeqNos != nil:
		return problem("the source has changes to copy, but others have written to the copy on taut: " + overwriteAdvice)
	case saved.Verified:
		// The copy was verified by a release that did not record sequence numbers.
		return m.catchUp(ctx, i, source, mayCompare)
	}
	return m.catchUp(ctx, i, source, mayWrite)
}

// catchUp copies and verifies everything that the source had at the given sequence numbers. It
// fails if the source has been written to since.
func (m *migration) catchUp(ctx context.Context, i *index, source []int64, allowed permission) error {
	if err := m.refreshSource(ctx, i, source); err != nil {
		return err
	}
	saved := m.state.Indices[i.name]
	var failure error
	if allowed >= mayWrite {
		// A copy that was published gets its blocks back even if this run fails.
		i.publishable = saved.Done
		failure = m.copyChanges(ctx, i)
	}
	if failure == nil {
		failure = m.verify(ctx, i, source, allowed)
	}
	if failure != nil && (!isProblem(failure) || allowed < mayDelete) {
		return failure
	}
	target, err := m.targetSeqNos(ctx, i)
	if err != nil {
		return errors.Join(failure, err)
	}
	err = m.state.update(func() {
		saved.TargetSeqNos = target
		if failure == nil {
			saved.Verified = true
			saved.SourceSeqNos = source
			saved.Documents = i.documents
		}
	})
	if err != nil {
		return err
	}
	if failure != nil {
		return failure
	}
	m.meter.Printf("%s: %d documents copied and verified", i.name, i.documents)
	i.publishable = true
	return nil
}

// refreshSource makes every write up to the given sequence numbers searchable on the source. It
// also reads the mappings again, because those writes may have added fields.
func (m *migration) refreshSource(ctx context.Context, i *index, seqNos []int64) error {
	if !m.Refreshed {
		err := refresh(ctx, m.source, i.name)
		if client.Status(err) == http.StatusForbidden {
			err = m.checkAllVisible(ctx, i, seqNos)
		}
		if err != nil {
			return err
		}
	}
	latest, err := describe(ctx, m.source, i.name)
	if err != nil {
		return err
	}
	i.Mappings = latest.Mappings
	i.documents, err = count(ctx, m.source, i.name)
	return err
}

// checkAllVisible returns an error unless a search finds the last write of each shard. It also
// fails if that write was a deletion, which no search can find.
func (m *migration) checkAllVisible(ctx context.Context, i *index, seqNos []int64) error {
	return m.eachShard(ctx, i, func(ctx context.Context, s shard) error {
		if seqNos[s.number] == noSeqNo {
			return nil
		}
		if _, found, err := s.firstFrom(ctx, seqNos[s.number]); found || err != nil {
			return err
		}
		return problem("a search may not see its last writes, and the source's user may not refresh it: " +
			"give that user the privilege maintenance, or have the index refreshed and give --refreshed")
	})
}
