package engine

import (
	"fmt"

	"github.com/taut-search/taut/engine/segment"
)

// ConditionKind is what must hold for a write to go ahead.
type ConditionKind uint8

// The external kinds also make Condition.Version the document's version.
const (
	Always ConditionKind = iota
	IfAbsent
	IfSeqNo
	IfExternalGreater
	IfExternalAtLeast
)

// Condition guards a write.
type Condition struct {
	Kind                 ConditionKind
	SeqNo, Term, Version int64
}

// ConflictError is the outcome of a write whose condition did not hold.
type ConflictError struct {
	Condition
	Current segment.Version // of the document, or of its remembered deletion
	Exists  bool
}

func (c *ConflictError) Error() string {
	switch c.Kind {
	case IfAbsent:
		return fmt.Sprintf("version conflict, document already exists (current version [%d])", c.Current.Version)
	case IfExternalGreater:
		return fmt.Sprintf("version conflict, current version [%d] is higher or equal to the one provided [%d]",
			c.Current.Version, c.Version)
	case IfExternalAtLeast:
		return fmt.Sprintf("version conflict, current version [%d] is higher than the one provided [%d]", c.Current.Version, c.Version)
	}
	required := fmt.Sprintf("version conflict, required seqNo [%d], primary term [%d].", c.SeqNo, c.Term)
	if !c.Exists {
		return required + " but no document was found"
	}
	return fmt.Sprintf("%s current document has seqNo [%d] and primary term [%d]", required, c.Current.SeqNo, c.Current.Term)
}

// nextVersion returns the version that a write gets, or a *ConflictError.
func (c Condition) nextVersion(last lastWrite) (int64, error) {
	version, holds := last.Version.Version+1, true
	switch c.Kind {
	case IfAbsent:
		holds = !last.live
	case IfSeqNo:
		holds = last.live && last.SeqNo == c.SeqNo && last.Term == c.Term
	case IfExternalGreater:
		version, holds = c.Version, !last.known || c.Version > last.Version.Version
	case IfExternalAtLeast:
		version, holds = c.Version, !last.known || c.Version >= last.Version.Version
	}
	if !holds {
		return 0, &ConflictError{Condition: c, Current: last.Version, Exists: last.live}
	}
	return version, nil
}
