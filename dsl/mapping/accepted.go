package mapping

import (
	"cmp"
	"fmt"

	"github.com/taut-search/taut/engine/document"
)

// wholeSource is listed in _ignored if none of a document's values could be indexed.
const wholeSource = "_source"

// IndexAccepted is Index for a document that a primary has accepted under this
// mapping, as a replica or a replay sees it. It always fills doc and adds no field,
// since an acknowledged write must not be refused.
//
// The outcome can differ from the primary's only if a time limit runs out, or if an
// earlier release logged less than it should have. What cannot be indexed then stays
// in the source and is listed in _ignored, and the result says why.
func (m *Mapping) IndexAccepted(in *Document, doc *document.Doc) (problem error) {
	valueErr, err := m.parseAccepted(in, doc)
	if err == nil {
		return valueErr
	}
	w := new(writer)
	w.reset(m, doc)
	if len(in.Routing) > 0 && len(in.Routing) <= document.MaxTermLength {
		w.addTerm(routingValues, in.Routing)
	}
	w.ignore(&Field{Name: wholeSource})
	return cmp.Or(m.filterSource(in.Source, doc), err)
}

// parseAccepted returns the error of the first value that was left out, and that of the whole document.
func (m *Mapping) parseAccepted(in *Document, doc *document.Doc) (valueErr, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	p := parsers.Get().(*documentParser)
	p.dynamicFields = dynamicFields{hints: in.Templates, accepted: true}
	err = p.parse(m, in, doc)
	valueErr = p.valueErr
	if len(in.Source) <= maxPooledSource {
		parsers.Put(p)
	}
	return valueErr, err
}
