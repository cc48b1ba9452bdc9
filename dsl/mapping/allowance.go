package mapping

import (
	"strings"

	"github.com/taut-search/taut/engine/memory"
)

// allowance reserves what a large document takes while it is analysed, which its length does not tell.
// The writers of a document and of its nested documents share one.
type allowance struct {
	account *memory.Account
	bytes   int
	refusal error // the first, which must not be taken for a malformed value
}

// allowanceFor returns nil for a document that is too short to need one, or that cannot be refused.
func allowanceFor(in *Document) *allowance {
	if in.Account == nil || len(in.Source) <= memory.Small {
		return nil
	}
	return &allowance{account: in.Account, bytes: SourceCopies * len(in.Source)}
}

// SourceCopies is how often a document's source is held while it is written, beside its terms and values.
const SourceCopies = 2

// reserve accounts for what the writer has added since the last call, and for the tokens of the value in hand.
func (w *writer) reserve(tokens int) error {
	const perToken = 72 // in the analyzer's list, and then in the document
	a, size := w.allowance, w.doc.Footprint()
	a.bytes += size - w.reserved
	w.reserved = size
	if a.refusal == nil {
		a.refusal = a.account.Ensure(a.bytes + perToken*tokens)
	}
	return a.refusal
}

// reserveShape accounts for a shape that is about to be read, from GeoJSON or well-known text.
func (w *writer) reserveShape(text string) error {
	const perComma = 160 // a position, which may be a geometry of its own
	if w.allowance == nil {
		return nil
	}
	w.allowance.bytes += perComma * strings.Count(text, ",")
	return w.reserve(0)
}

// use sets the allowance for the writer's next document. It may be nil.
func (w *writer) use(a *allowance) {
	w.allowance, w.tokens.Reserve = a, nil
	if a != nil {
		w.tokens.Reserve = w.reserve
	}
}
