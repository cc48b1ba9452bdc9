package engine

import "slices"

// Epoch is the start of a run of operations that one primary term numbered.
type Epoch struct {
	Term       int64 `json:"Term"` // negative for the operations that Salvage saved
	FirstSeqNo int64 `json:"FirstSeqNo"`
}

// History says which term numbered each operation of a shard. Two copies that
// agree on one operation's number and term agree on all before it.
type History struct {
	Epochs   []Epoch `json:"Epochs"`
	MaxSeqNo int64   `json:"MaxSeqNo"` // -1 if there are no operations
}

func (h *History) append(op *Op) {
	if n := len(h.Epochs); n == 0 || h.Epochs[n-1].Term != op.Term {
		h.Epochs = append(slices.Clip(h.Epochs), Epoch{Term: op.Term, FirstSeqNo: op.SeqNo}) // copies may share the old array
	}
	h.MaxSeqNo = op.SeqNo
}

// TermOf returns the term of an operation that the history has.
func (h History) TermOf(seqNo int64) int64 {
	for _, epoch := range slices.Backward(h.Epochs) {
		if epoch.FirstSeqNo <= seqNo {
			return epoch.Term
		}
	}
	return 0
}

// LastShared returns the last sequence number up to which two histories are the
// same, or -1.
func (h History) LastShared(other History) int64 {
	shared := min(h.MaxSeqNo, other.MaxSeqNo)
	for _, epoch := range slices.Concat(h.Epochs, other.Epochs) {
		if at := epoch.FirstSeqNo; at <= shared && h.TermOf(at) != other.TermOf(at) {
			shared = at - 1
		}
	}
	return shared
}

// History returns the shard's history so far. The caller must not change it.
func (e *Engine) History() History {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.history
}

// MaxSeqNo returns the number of the last operation, or -1.
func (e *Engine) MaxSeqNo() int64 { return e.History().MaxSeqNo }
