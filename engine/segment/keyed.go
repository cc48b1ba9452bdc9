package segment

import (
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/document"
)

// A key is read through a Field that shows its run of terms in a shared field (see document.KeyShares).
//
// Version 1 gave each key a field of its own, and such a field is preferred. It is always complete: a merge
// asks each of its sources for the field by name, and so also copies the key out of their shared fields.

// maxOpenKeys bounds the Fields that a segment keeps for keys. Others are opened again when they are wanted.
const maxOpenKeys = 256

// keyedFields opens the keys of a segment that has shared fields.
type keyedFields struct {
	owners map[string]bool

	mu   sync.Mutex
	open map[string]*Field
}

// findKeyOwners returns nil if no field is a shared one.
func findKeyOwners(fields []*Field) (k *keyedFields) {
	for _, f := range fields {
		owner, isShared := document.OwnerOfShared(f.name)
		if !isShared {
			continue
		}
		if k == nil {
			k = &keyedFields{owners: map[string]bool{}, open: map[string]*Field{}}
		}
		k.owners[owner] = true
	}
	return k
}

// field returns the Field of a key by its full name, or nil.
func (k *keyedFields) field(s *Segment, name string) *Field {
	k.mu.Lock()
	f := k.open[name]
	k.mu.Unlock()
	for dot := strings.LastIndexByte(name, '.'); dot > 0 && f == nil; dot = strings.LastIndexByte(name[:dot], '.') {
		if owner, key := name[:dot], name[dot+1:]; k.owners[owner] {
			f = s.byName[document.SharedField(owner, document.ShareOfKey(key))].openKey(name, key)
			k.keep(f)
		}
	}
	return f
}

func (k *keyedFields) keep(f *Field) {
	if f == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for name := range k.open { // in random order
		if len(k.open) < maxOpenKeys {
			break
		}
		delete(k.open, name)
	}
	k.open[f.name] = f
}

// openKey returns a shared field's part for one key, or nil if it has none.
func (f *Field) openKey(name, key string) *Field {
	if f.Terms() == nil {
		return nil
	}
	prefix, it := document.AppendKey(nil, key), f.terms.Iterator()
	it.SeekCeil(prefix)
	first := it.Ordinal()
	it.SeekCeil(append(prefix, 0xFF)) // no UTF-8 holds that byte
	end := it.Ordinal()
	if first == end {
		return nil
	}
	part := &Field{segment: f.segment, name: strings.Clone(name), entry: f.entry, ordinals: f.ordinals, present: f.present}
	part.entry.Terms = uint32(end - first)
	part.terms = &Terms{
		entry: &part.entry, data: f.terms.data, offsets: f.terms.offsets, index: f.terms.index, first: first, end: end, prefix: prefix,
	}
	if end-first < f.terms.Len() {
		part.measure(f.ordinals)
	}
	return part
}

// measure reads a key's postings, and replaces the figures of its shared field with its own.
func (f *Field) measure(shared *Column) {
	docs, blocks := roaring.New(), make([]blockBounds, f.segment.BlockCount())
	var postings Postings
	var values, tokens uint64
	for it := f.terms.Iterator(); it.Next(); {
		postings.Reset(new(it.List()))
		values += uint64(it.DocFreq())
		for i := range postings.BlockCount() {
			postings.Load(i)
			docs.AddMany(postings.Docs())
			extraFreqs := postings.ExtraFreqs()
			for at, doc := range postings.Docs() {
				blocks[doc/BlockDocs].add(int64(it.Ordinal()))
				tokens += 1 + uint64(extraFreqs[at])
			}
		}
	}
	docs.RunOptimize()
	present := NewDocSet(docs)
	f.present = func() (*DocSet, error) { return present, nil }
	f.entry.Docs, f.entry.DocsWithAny, f.entry.Tokens = uint32(present.Count()), uint32(present.Count()), tokens
	if shared != nil {
		f.entry.Ordinals = columnEntry{Max: int64(f.terms.Len() - 1), Values: values, MultiValued: values > uint64(present.Count())}
		f.ordinals = &Column{entry: &f.entry.Ordinals, window: newWindow(f, shared, blocks)}
	}
}
