package merge

import (
	"cmp"
	"math/rand/v2"
	"sort"

	"github.com/taut-search/taut/engine/segment"
)

// storedRun is documents of a source that are all copied, or all cut anew.
type storedRun struct {
	segment.StoredRun
	source    *source
	kept      int
	rewritten bool
}

// storedWriter is the working memory of writeStored.
type storedWriter struct {
	*merger
	runs   []storedRun
	reader segment.StoredReader
	err    error // of reading a sample
}

func (m *merger) writeStored() error {
	w := &storedWriter{merger: m}
	for _, s := range m.sources {
		runs, err := s.StoredRuns()
		if err != nil {
			return err
		}
		for _, run := range runs {
			if kept := s.keptOf(run.First, run.End); kept > 0 {
				w.runs = append(w.runs, storedRun{StoredRun: run, source: s, kept: kept})
			}
		}
	}
	if m.storage.Compact {
		return w.writeCompact()
	}
	packer := w.newPacker()
	for _, run := range w.runs {
		if err := w.copy(&run, packer); err != nil {
			return err
		}
	}
	packer.Flush()
	return nil
}

func (w *storedWriter) newPacker() *segment.Packer {
	return &segment.Packer{Compression: w.storage.Compression, Emit: w.w.AddStored}
}

// isWorthKeeping says whether a run of a compact segment pays for having a codec of its own.
func (w *storedWriter) isWorthKeeping(run *storedRun) bool {
	const mostRuns, mostDocsPerKept = 32, 4
	return run.kept*mostRuns >= w.DocCount() && run.kept*mostDocsPerKept >= int(run.End-run.First)
}

func (w *storedWriter) writeCompact() error {
	compactor, err := w.w.Compactor(w.storage.Compression, w.storage.FindValues)
	if err != nil {
		return err
	}
	defer compactor.Close()
	for i := range w.runs {
		run := &w.runs[i]
		run.rewritten = !w.isWorthKeeping(run) || !compactor.Keep(run.StoredRun, run.kept)
		if run.rewritten {
			compactor.Rewrite(run.kept)
		}
	}
	rewrites, err := compactor.Start(w.sample)
	if err := cmp.Or(err, w.err); err != nil {
		return err
	}
	copies := w.newPacker()
	for _, run := range w.runs {
		if run.rewritten {
			err = w.rewrite(&run, compactor, rewrites)
		} else {
			rewrites.Flush()
			err = w.copy(&run, copies)
			copies.Flush()
		}
		if err != nil {
			return err
		}
	}
	rewrites.Flush()
	return nil
}

// copy takes whole blocks as they are, where it can.
func (w *storedWriter) copy(run *storedRun, packer *segment.Packer) error {
	s := run.source
	for i, end := s.StoredBlockOf(run.First), run.First; end < run.End; i++ {
		if err := w.interrupted(); err != nil {
			return err
		}
		block, first := s.StoredBlock(i)
		end = first + uint32(block.Docs)
		if block.Reusable(w.storage.Compression) && s.keptOf(first, end) == block.Docs {
			packer.Flush()
			w.w.AddStored(block)
			continue
		}
		for doc := first; doc < end; doc++ {
			if _, kept := s.renumber(doc); !kept {
				continue
			}
			record, err := w.reader.ReadRecord(s.Segment, doc)
			if err != nil {
				return err
			}
			packer.Add(record)
		}
	}
	return nil
}

func (w *storedWriter) rewrite(run *storedRun, compactor *segment.Compactor, packer *segment.Packer) error {
	const docsPerCheck = 256
	for doc := run.First; doc < run.End; doc++ {
		if doc%docsPerCheck == 0 && w.interrupted() != nil {
			return w.interrupted()
		}
		merged, kept := run.source.renumber(doc)
		if !kept {
			continue
		}
		unpacked, err := w.reader.Unpack(run.source.Segment, doc)
		if err != nil {
			return err
		}
		record := compactor.Cut(merged, unpacked)
		packer.Add(&record)
	}
	return nil
}

// sample yields groups of neighbours from all over the runs that are rewritten. Neighbours share the cost of their block.
func (w *storedWriter) sample(yield func(uint32, *segment.Unpacked) bool) {
	const groupDocs, mostGroups, mostBytes = 8, 8192, 64 << 20
	ends, groups := make([]int, len(w.runs)), 0 // of each run's groups
	for i, run := range w.runs {
		if run.rewritten {
			groups += (int(run.End-run.First) + groupDocs - 1) / groupDocs
		}
		ends[i] = groups
	}
	picks := rand.New(rand.NewPCG(1, 1)).Perm(min(groups, mostGroups))
	read := 0
	for _, pick := range picks {
		group := pick * groups / len(picks)
		i := sort.SearchInts(ends, group+1)
		run := &w.runs[i]
		end := int(run.End) - (ends[i]-1-group)*groupDocs
		for doc := uint32(max(end-groupDocs, int(run.First))); doc < uint32(end); doc++ {
			merged, kept := run.source.renumber(doc)
			if !kept {
				continue
			}
			unpacked, err := w.reader.Unpack(run.source.Segment, doc)
			w.err = cmp.Or(w.err, err)
			if err != nil || !yield(merged, unpacked) {
				return
			}
			read += len(unpacked.Source)
			if read > mostBytes {
				return
			}
		}
	}
}
