package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/buffer"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/merge"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/translog"
	"github.com/taut-search/taut/engine/vfs"
)

// salvage gathers what can be read of a damaged shard.
//
// It starts from the sound segments of the newest readable commit. The sequence
// numbers that those do not account for are gaps. It fills them from the folder's
// other segments, and then from the translog. Last it works out which of the
// documents are still live.
type salvage struct {
	Config
	out     vfs.FS // takes new segments; it is in memory for a mere report
	store   *store
	names   []string
	commits []*commit // the readable ones, the oldest first
	log     *translog.Remains

	gaps   []seqNoRange
	pieces []*piece
	report Report
}

// seqNoRange includes both of its ends.
type seqNoRange struct{ first, last int64 }

// piece is a segment of the salvaged shard.
type piece struct {
	*segment.Segment
	deletes *roaring.Bitmap
	// committed says that the newest readable commit has it, and so knows its deletes up to then.
	committed bool
}

func newSalvage(config Config, apply bool) (s *salvage, err error) {
	s = &salvage{Config: config, out: config.FS, store: newStore(config.FS, config.Dir)}
	if !apply {
		s.out = vfs.NewMem()
	}
	if err := s.out.MkdirAll(s.Dir); err != nil {
		return nil, err
	}
	s.names, err = s.FS.List(s.Dir)
	return s, err
}

func (s *salvage) release() {
	for _, p := range s.pieces {
		p.Release()
	}
}

// run returns the commit of the salvaged shard.
func (s *salvage) run() (c *commit, err error) {
	if err := s.readCommits(); err != nil {
		return nil, err
	}
	s.log, err = translog.Salvage(s.FS, s.Dir)
	if err != nil {
		return nil, err
	}
	for _, damage := range s.log.Damage {
		s.noteDamage(damage)
	}
	base := &commit{History: History{MaxSeqNo: -1}}
	if len(s.commits) > 0 {
		base = s.commits[len(s.commits)-1]
	}
	if err := s.takeCommitted(base); err != nil {
		return nil, err
	}
	if err := s.takeOtherSegments(base); err != nil {
		return nil, err
	}
	if err := s.takeOperations(); err != nil {
		return nil, err
	}
	slices.SortFunc(s.pieces, func(a, b *piece) int { return cmp.Compare(a.MinSeqNo(), b.MinSeqNo()) })
	s.report.LostDocs = s.lostDocs(base)
	s.deleteSuperseded()
	return s.commit(base)
}

func (s *salvage) noteDamage(damage *vfs.CorruptError) {
	if !slices.ContainsFunc(s.report.Damage, func(known *vfs.CorruptError) bool { return known.Path == damage.Path }) {
		s.report.Damage = append(s.report.Damage, damage)
	}
}

// tolerate notes an error that is damage, and returns any other.
func (s *salvage) tolerate(err error) error {
	damage, isCorrupt := errors.AsType[*vfs.CorruptError](err)
	if !isCorrupt {
		return err
	}
	s.noteDamage(damage)
	return nil
}

func (s *salvage) readCommits() error {
	for _, name := range s.names {
		s.store.lastNumber = max(s.store.lastNumber, storeNumberOf(name))
		if _, isCommit := numberOf(name, commitPrefix); !isCommit {
			continue
		}
		c, err := readCommit(s.FS, s.Dir, name)
		if err == nil {
			s.commits = append(s.commits, c)
		} else if err := s.tolerate(err); err != nil {
			return err
		}
	}
	return nil
}

// takeCommitted takes a commit's sound segments, and finds the gaps.
func (s *salvage) takeCommitted(base *commit) error {
	next, inGap := int64(0), false
	for _, entry := range base.Segments {
		leaf, err := entry.open(s.FS, s.Dir)
		if err == nil {
			err = verifyOrRelease(leaf.Segment)
		}
		if err != nil {
			inGap = true
			if err := s.tolerate(err); err != nil {
				return err
			}
			continue
		}
		s.pieces = append(s.pieces, &piece{Segment: leaf.Segment, deletes: leaf.Deletes.Bitmap(), committed: true})
		if inGap {
			s.gaps = append(s.gaps, seqNoRange{first: next, last: leaf.Segment.MinSeqNo() - 1})
		}
		next, inGap = leaf.Segment.MaxSeqNo()+1, false
	}
	if inGap {
		s.gaps = append(s.gaps, seqNoRange{first: next, last: base.seqNo()})
	}
	s.gaps = append(s.gaps, seqNoRange{first: base.seqNo() + 1, last: math.MaxInt64 - 1})
	return nil
}

func verifyOrRelease(s *segment.Segment) error {
	err := s.Verify()
	if err != nil {
		s.Release()
	}
	return err
}

// fillGaps returns the parts of a range that were gaps, which they no longer are.
func (s *salvage) fillGaps(r seqNoRange) (filled []seqNoRange) {
	var left []seqNoRange
	for _, gap := range s.gaps {
		both := seqNoRange{first: max(gap.first, r.first), last: min(gap.last, r.last)}
		if both.first > both.last {
			left = append(left, gap)
			continue
		}
		filled = append(filled, both)
		if gap.first < both.first {
			left = append(left, seqNoRange{first: gap.first, last: both.first - 1})
		}
		if both.last < gap.last {
			left = append(left, seqNoRange{first: both.last + 1, last: gap.last})
		}
	}
	s.gaps = left
	return filled
}

// takeOtherSegments goes from the newest segment to the oldest, so that a merged
// one is taken before its sources.
func (s *salvage) takeOtherSegments(base *commit) error {
	for _, name := range slices.Backward(s.names) {
		if _, isSegment := numberOf(name, segmentPrefix); !isSegment || base.names(name) {
			continue
		}
		if err := s.takeSegment(name); err != nil {
			return err
		}
	}
	return nil
}

func (s *salvage) takeSegment(name string) error {
	deletes, wasCommitted, err := s.knownDeletes(name)
	if err != nil {
		return err
	}
	found, err := segment.Open(s.FS, filepath.Join(s.Dir, name))
	if err == nil {
		err = verifyOrRelease(found)
	}
	if err != nil && len(s.commits) > 0 && !wasCommitted {
		return nil // a crash leaves such files half written, and the translog has their operations
	} else if err != nil {
		return s.tolerate(err)
	}
	defer found.Release()
	whole := seqNoRange{first: found.MinSeqNo(), last: found.MaxSeqNo()}
	for _, part := range s.fillGaps(whole) {
		if part == whole {
			found.Retain()
			s.pieces = append(s.pieces, &piece{Segment: found, deletes: deletes})
		} else if err := s.takePart(found, segment.NewDocSet(deletes), part); err != nil {
			return err
		}
	}
	return nil
}

// knownDeletes returns a segment's deletes in the newest readable commit that has it.
func (s *salvage) knownDeletes(name string) (deletes *roaring.Bitmap, wasCommitted bool, err error) {
	for _, c := range slices.Backward(s.commits) {
		for _, entry := range c.Segments {
			if entry.Name == name {
				deletes, err = entry.deletes()
				return deletes, true, err
			}
		}
	}
	return roaring.New(), false, nil
}

// takePart copies the documents of a range of sequence numbers into a new segment.
func (s *salvage) takePart(from *segment.Segment, deletes *segment.Deletes, part seqNoRange) error {
	first, _ := from.DocsOf(part.first)
	_, end := from.DocsOf(part.last)
	if first == end {
		return nil
	}
	outside := roaring.New()
	outside.AddRange(0, uint64(first))
	outside.AddRange(uint64(end), uint64(from.DocCount()))
	m := merge.New([]merge.Source{{Segment: from, Omitted: segment.NewDocSet(outside)}}, 0, s.storage(&s.Settings, false))
	path := s.store.newSegment()
	if err := m.Write(context.Background(), s.out, path); err != nil {
		return err
	}
	return s.addWritten(path, m.Deletes([]*segment.Deletes{deletes}).Bitmap())
}

func (s *salvage) addWritten(path string, deletes *roaring.Bitmap) error {
	written, err := segment.Open(s.out, path)
	if err == nil {
		s.pieces = append(s.pieces, &piece{Segment: written, deletes: deletes})
	}
	return err
}

// takeOperations writes the operations that fall into gaps as segments.
func (s *salvage) takeOperations() error {
	var newest Schema
	for _, run := range s.log.Runs {
		if run.Schema != nil {
			newest = *run.Schema
		}
	}
	for _, run := range s.log.Runs {
		first := run.Ops[0].SeqNo
		for _, part := range s.fillGaps(seqNoRange{first: first, last: first + int64(len(run.Ops)) - 1}) {
			if err := s.index(*cmp.Or(run.Schema, &newest), run.Ops[part.first-first:part.last-first+1]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *salvage) index(schema Schema, ops []Op) error {
	parse, err := s.NewParser(schema)
	if err != nil {
		return err
	}
	var doc document.Doc
	for len(ops) > 0 {
		b := buffer.New(s.Settings.compression())
		for ; len(ops) > 0 && b.Size() < defaultBufferBytes; ops = ops[1:] {
			if err := s.addToBuffer(b, &ops[0], parse, &doc); err != nil {
				return err
			}
		}
		path := s.store.newSegment()
		tombstones, err := b.Write(s.out, path)
		b.Free()
		if err != nil {
			return err
		}
		if err := s.addWritten(path, tombstones); err != nil {
			return err
		}
	}
	return nil
}

func (s *salvage) addToBuffer(b *buffer.Buffer, op *Op, parse Parser, doc *document.Doc) error {
	entry := buffer.Entry{Version: segment.Version{SeqNo: op.SeqNo, Term: op.Term, Version: op.Version}}
	if op.Delete {
		entry.DeletedAt, doc = max(s.now().UnixMilli(), 1), nil
	} else {
		doc.Reset()
		if err := parse(op, doc); err != nil {
			return err
		}
	}
	b.Reserve(op.ID, entry, doc)
	b.Fill([]buffer.Content{{ID: op.ID, Routing: op.Routing, Source: op.Source, Doc: doc}})
	return nil
}

func (s *salvage) commit(base *commit) (*commit, error) {
	maxSeqNo := max(base.seqNo(), s.log.LastSeqNo)
	leaves := make([]search.Leaf, len(s.pieces))
	for i, p := range s.pieces {
		leaves[i] = search.Leaf{Segment: p.Segment, Deletes: segment.NewDocSet(p.deletes)}
		maxSeqNo = max(maxSeqNo, p.MaxSeqNo())
	}
	// Without a commit, what lies before the translog may only have been merged away.
	countFrom := base.seqNo() + 1
	if len(s.commits) == 0 && len(s.log.Runs) > 0 {
		countFrom = s.log.Runs[0].Ops[0].SeqNo
	} else if len(s.commits) == 0 {
		countFrom = maxSeqNo + 1
	}
	for _, gap := range s.gaps {
		s.report.LostOps += max(0, min(gap.last, maxSeqNo)-max(gap.first, countFrom)+1)
	}
	s.report.MayLoseMore = len(s.commits) == 0 || s.log.EndIsLost

	salvaged := newSegmentSet(leaves, unsharedHistory(maxSeqNo))
	defer salvaged.Release()
	s.report.Docs = int64(salvaged.LiveDocs())
	return commitOf(salvaged)
}
