package engine

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/merge"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/vfs"
)

var histories = flag.Uint64("histories", 40, "how many seeds TestRandomHistories runs")

// awkwardFields has the names that the engine's own fields once had.
var awkwardFields = []string{"_child", "_share", "_deleted_at", "a", "a.b", "é#\x00"}

// awkwardIDs are few, so that nearly every document is dead.
var awkwardIDs = []string{"a", "b", "\x00", "\xff", "a\x00", strings.Repeat("long", 128)}

// parseAwkward reads units that "|" separates: nested documents, and last the root.
// A unit is words, each a field's index and a digit, which is indexed as a term and a
// number. The schema's version decides how each field is described.
func parseAwkward(schema Schema) (Parser, error) {
	rng := rand.New(rand.NewPCG(uint64(schema.Version), 0))
	var fields []*document.Field
	for _, name := range awkwardFields {
		postings := document.Docs + document.Postings(rng.IntN(3))
		fields = append(fields, &document.Field{Name: name, Postings: postings, Norms: rng.IntN(2) == 0, Ordinals: rng.IntN(2) == 0})
	}
	return func(op *Op, root *document.Doc) error {
		units := strings.Split(string(op.Source), "|")
		for i, unit := range units {
			doc := root
			if i < len(units)-1 {
				doc = root.AddChild()
			}
			for position, word := range strings.Fields(unit) {
				doc.Begin(fields[word[0]-'0'])
				doc.AddTerm([]byte(word[1:]), uint32(position))
				doc.AddNumber(int64(word[1] - '0'))
			}
		}
		root.Store("hints", op.Hints)
		return nil
	}, nil
}

// modelDoc is the last write of an id. Its source is empty if that was a delete.
type modelDoc struct {
	source         string
	seqNo, version int64
}

func (d modelDoc) hasWord(prefix string) bool {
	root := d.source[strings.LastIndex(d.source, "|")+1:]
	return slices.ContainsFunc(strings.Fields(root), func(word string) bool { return strings.HasPrefix(word, prefix) })
}

// history drives a primary, and keeps what it must hold after each sequence number.
type history struct {
	*testing.T
	rng    *rand.Rand
	clock  atomic.Int64
	config Config
	fs     *vfs.Mem
	engine *Engine

	term, schema, checkpoint int64
	states                   map[int64]map[string]modelDoc
	ids                      []string
}

func (h *history) state() map[string]modelDoc { return h.states[h.engine.MaxSeqNo()] }

func (h *history) adopt(e *Engine, err error) {
	h.Helper()
	must(h, err)
	h.engine = e
	h.term++
}

func (h *history) randomSource() string {
	var units []string
	for range 1 + h.rng.IntN(2)*h.rng.IntN(3) {
		unit := " "
		for range h.rng.IntN(4) {
			unit += fmt.Sprint(h.rng.IntN(len(awkwardFields)), "", h.rng.IntN(3), " ")
		}
		units = append(units, unit)
	}
	return strings.Join(units, "|")
}

func (h *history) write() {
	if h.rng.IntN(6) == 0 {
		h.schema++
	}
	b := &Batch{Term: h.term, Schema: Schema{Version: h.schema}}
	parse, _ := parseAwkward(b.Schema)
	seqNo, state := h.engine.MaxSeqNo(), h.state()
	var refused []bool
	for range 1 + h.rng.IntN(4) {
		id := h.ids[h.rng.IntN(len(h.ids))]
		w := Write{Op: Op{ID: []byte(id), Delete: h.rng.IntN(5) < 2}}
		if !w.Delete {
			w.Source, w.Doc = []byte(h.randomSource()), new(document.Doc)
			w.Hints = w.Source
			must(h, parse(&w.Op, w.Doc))
		}
		last := state[id]
		version, holds := last.version+1, true
		switch h.rng.IntN(6) {
		case 0:
			w.Condition, holds = Condition{Kind: IfAbsent}, last.source == ""
		case 1:
			version = max(1, last.version+h.rng.Int64N(4)-1)
			w.Condition, holds = Condition{Kind: IfExternalGreater, Version: version}, version > last.version
		}
		if holds {
			seqNo++
			state = maps.Clone(state)
			state[id] = modelDoc{source: string(w.Source), seqNo: seqNo, version: version}
			h.states[seqNo] = state
		}
		b.Writes, refused = append(b.Writes, w), append(refused, !holds)
	}
	must(h, h.engine.Write(b))
	for i, w := range b.Writes {
		if refused[i] != (w.Err != nil) {
			h.Fatalf("a write of %q on %+v gave %v", w.ID, w.Condition, w.Err)
		}
	}
}

// mergeAny merges neighbours that no policy would choose.
func (h *history) mergeAny() {
	e := h.engine
	e.pauseMerges()
	defer e.resumeMerges()
	e.merges.mu.Lock()
	job := e.claim(func(candidates []merge.Candidate) merge.Range {
		from := h.rng.IntN(len(candidates) + 1)
		return merge.Range{From: from, To: min(len(candidates), from+1+h.rng.IntN(3))}
	})
	e.merges.mu.Unlock()
	if job != nil {
		must(h, e.runMerge(job, h.rng.IntN(2) == 0))
	}
}

// forgetDeletes lets the time for which deletes are remembered pass. No replay may
// start before that moment, as a replayed delete is remembered anew.
func (h *history) forgetDeletes() {
	h.checkpoint = h.engine.MaxSeqNo()
	h.engine.SetCheckpoint(h.checkpoint)
	must(h, h.engine.Flush())
	h.clock.Add(int64(h.config.Settings.GCDeletes.Seconds()))
	state := maps.Clone(h.state())
	maps.DeleteFunc(state, func(_ string, d modelDoc) bool { return d.source == "" })
	h.states[h.checkpoint] = state
}

func (h *history) losePower() {
	synced, after := h.engine.SyncedSeqNo(), h.fs.Crash(h.rng)
	must(h, h.engine.Abandon())
	h.fs, h.config.FS = after, after
	h.adopt(OpenVerified(h.config, 1<<30))
	if h.engine.MaxSeqNo() < synced {
		h.Fatalf("operations up to %d were synced, and those up to %d are left", synced, h.engine.MaxSeqNo())
	}
}

func (h *history) copyFiles(pin *Pin, to vfs.FS, dir string) {
	must(h, to.MkdirAll(dir))
	for _, file := range pin.Files {
		data, err := vfs.ReadFile(h.fs, filepath.Join("shard", file.Name))
		must(h, err)
		must(h, vfs.WriteAtomic(to, filepath.Join(dir, file.Name), data))
	}
}

// checkReplica builds a copy from the oldest commit and the translog.
func (h *history) checkReplica() {
	pin, config := h.engine.Pin(), h.config
	defer pin.Release()
	config.FS = vfs.NewMem()
	h.copyFiles(pin, config.FS, "shard")
	replica, err := Adopt(config)
	must(h, err)
	defer replica.Abandon()
	must(h, h.engine.ReadOps(pin.SeqNo+1, h.engine.MaxSeqNo(), replica.Apply))
	h.check(replica, h.state())
}

// checkSplit assembles a shard of some of the documents.
func (h *history) checkSplit() {
	must(h, h.engine.Flush())
	pin, config := h.engine.PinNewest(), h.config
	defer pin.Release()
	config.FS = vfs.NewMem()
	h.copyFiles(pin, config.FS, "shard/loan")
	must(h, Assemble(context.Background(), config, []string{"shard/loan"}, func(id, _ []byte) bool { return id[0] != 'a' }))
	part, err := Adopt(config)
	must(h, err)
	defer part.Abandon()
	state := maps.Clone(h.state())
	maps.DeleteFunc(state, func(id string, _ modelDoc) bool { return id[0] == 'a' })
	h.check(part, state)
}

// checkSalvage loses every commit, which must cost nothing while the translog goes back to the start.
func (h *history) checkSalvage() {
	if h.checkpoint >= 0 || h.engine.MaxSeqNo() < 0 {
		return
	}
	must(h, h.engine.Sync())
	config := h.config
	config.FS = h.fs.Crash(h.rng)
	names, err := config.FS.List("shard")
	must(h, err)
	for _, name := range names {
		if strings.HasPrefix(name, commitPrefix) || strings.HasPrefix(name, segmentPrefix) && h.rng.IntN(3) == 0 {
			must(h, config.FS.Remove(filepath.Join("shard", name)))
		}
	}
	_, err = Salvage(config, "aside", true)
	must(h, err)
	salvaged, err := OpenVerified(config, 1<<30)
	must(h, err)
	defer salvaged.Abandon()
	h.check(salvaged, h.state())
}

func (h *history) checkGets(e *Engine, state map[string]modelDoc, realtime bool) {
	h.Helper()
	for _, id := range h.ids {
		doc, found, err := e.Get([]byte(id), realtime, nil)
		must(h, err)
		want := state[id]
		got := modelDoc{source: string(doc.Source), seqNo: doc.SeqNo, version: doc.Version.Version}
		if found != (want.source != "") || found && (got != want || !strings.HasSuffix(string(doc.Fields), want.source)) {
			h.Fatalf("%q is %+v with %q, want %+v", id, got, doc.Fields, want)
		}
	}
}

func (h *history) check(e *Engine, state map[string]modelDoc) {
	h.Helper()
	h.checkGets(e, state, true)
	must(h, e.Refresh())
	h.checkGets(e, state, false)
	r, err := e.Acquire()
	must(h, err)
	defer r.Release()
	expect := func(q search.Query, prefix string) {
		h.Helper()
		var got, want []int64
		request := &search.Request{Query: search.Bool{Must: []search.Query{q, search.Roots()}}, Size: 9}
		result, err := search.Search(context.Background(), r, request)
		must(h, err)
		for _, hit := range result.Hits {
			got = append(got, r.Version(hit.Doc).SeqNo)
		}
		for _, d := range state {
			if d.source != "" && (prefix == "" || d.hasWord(prefix)) {
				want = append(want, d.seqNo)
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			h.Fatalf("%v finds %v, want %v", q, got, want)
		}
	}
	expect(search.All{}, "")
	expect(search.Slice{ID: 0, Max: 1}, "")
	for i, field := range awkwardFields {
		value := h.rng.Int64N(3)
		expect(search.Exists{Field: field}, fmt.Sprint(i))
		expect(search.Term{Field: field, Term: fmt.Append(nil, value)}, fmt.Sprint(i, "", value))
		expect(search.NumberRange{Field: field, Min: value, Max: value}, fmt.Sprint(i, "", value))
	}
	units := 0
	for _, d := range state {
		if d.source != "" {
			units += 1 + strings.Count(d.source, "|")
		}
	}
	if stats := e.Stats(); r.LiveDocs() != units || stats.Docs != int64(units) || stats.DeletedDocs < 0 {
		h.Fatalf("%d documents are live, with %+v, want %d", r.LiveDocs(), stats, units)
	}
}

func (h *history) step() {
	e := h.engine
	switch h.rng.IntN(40) {
	case 0, 1, 2, 3, 4, 5:
		h.check(e, h.state())
	case 6, 7, 8, 9:
		h.mergeAny()
	case 10:
		must(h, e.ForceMerge(context.Background(), MergeOptions{MaxSegments: h.rng.IntN(3), OnlyDeletes: h.rng.IntN(2) == 0}))
	case 11, 12:
		must(h, e.Flush())
	case 13, 14:
		must(h, e.Sync())
	case 15:
		h.checkpoint += h.rng.Int64N(e.SyncedSeqNo() - h.checkpoint + 1)
		e.SetCheckpoint(h.checkpoint)
	case 16:
		h.forgetDeletes()
	case 17:
		h.losePower()
	case 18:
		must(h, e.Close())
		h.adopt(Open(h.config))
	case 19:
		must(h, errors.Join(e.Sync(), e.Abandon()))
		h.adopt(Rollback(h.config, h.checkpoint+h.rng.Int64N(e.MaxSeqNo()-h.checkpoint+1)))
	case 20:
		h.checkReplica()
	case 21:
		h.checkSplit()
	case 22, 23:
		h.checkSalvage()
	default:
		h.write()
	}
	h.checkGets(h.engine, h.state(), true)
}

// Thresholds are so small that spills, flushes and merges also run in the background all the time.
func TestRandomHistories(t *testing.T) {
	for seed := range *histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 8))
			h := &history{T: t, rng: rng, fs: vfs.NewMem(), checkpoint: -1, states: map[int64]map[string]modelDoc{-1: {}}}
			h.ids = awkwardIDs[:1+rng.IntN(len(awkwardIDs))]
			h.config = configOn(h.fs)
			h.config.NewParser, h.config.Now = parseAwkward, func() time.Time { return time.Unix(1e6+h.clock.Load(), 0) }
			h.config.Buffers = buffersOf([]int64{1, 1 << 30}[rng.IntN(2)])
			h.config.Settings.FlushThreshold = []int64{1, 500, 1 << 30}[rng.IntN(3)]
			h.config.Settings.BestCompression = rng.IntN(4) == 0
			h.adopt(Create(h.config))
			defer func() { _ = h.engine.Abandon() }()
			for range 150 {
				h.step()
			}
			h.check(h.engine, h.state())
		})
	}
}
