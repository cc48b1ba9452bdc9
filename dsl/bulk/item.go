// Package bulk reads the bodies that carry many operations, or a change to one
// document: _bulk, _update, _mget and _msearch. It finds documents in a body but
// does not parse them, and what it returns points into that body.
package bulk

import (
	"fmt"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/source"
)

// MaxIDLength is the longest document id, in bytes.
const MaxIDLength = 512

// Action is the kind of a write.
type Action uint8

// The actions of a bulk request.
const (
	Index Action = iota
	Create
	Update
	Delete
)

var actionNames = [...]string{Index: "index", Create: "create", Update: "update", Delete: "delete"}

func (a Action) String() string { return actionNames[a] }

// VersionType says who numbers a document's versions.
type VersionType uint8

// With an external type, a write must bring a greater version, or at least an equal one.
const (
	Internal VersionType = iota
	External
	ExternalGTE
)

func (t VersionType) String() string { return [...]string{"internal", "external", "external_gte"}[t] }

// ParseVersionType reads a version_type.
func ParseVersionType(text string) (VersionType, error) {
	switch text {
	case "internal":
		return Internal, nil
	case "external", "external_gt":
		return External, nil
	case "external_gte":
		return ExternalGTE, nil
	default:
		return 0, compat.IllegalArgument("No version type match [%s]", text)
	}
}

// Optional is a number that may be absent.
type Optional struct {
	Value int64
	Set   bool
}

// Item is one write.
type Item struct {
	Action      Action
	VersionType VersionType
	Index       string
	ID          []byte // nil asks for a generated id
	Routing     []byte
	Source      []byte  // of Index and Create
	Change      *Change // of Update
	// Templates names the dynamic template to use for a path that is not mapped yet.
	Templates map[string]string

	Version, IfSeqNo, IfPrimaryTerm Optional

	Pipeline                        string
	RequireAlias, RequireDataStream bool
}

// Change is the body of an update.
type Change struct {
	Doc            []byte
	Upsert         []byte         // indexed if the document is missing
	Script         *script.Script // in place of Doc
	ScriptedUpsert bool           // the script runs on Upsert too
	DocAsUpsert    bool           // Upsert is Doc
	// IngestsResult sends whatever the update writes through the index's pipelines, as _update does. In a bulk, only Upsert goes.
	IngestsResult   bool
	DetectNoop      bool
	RetryOnConflict int
	Fetch           *source.Filter // what to return of the result; nil for nothing
}

// SetOpType applies an op_type to an index action.
func (it *Item) SetOpType(opType string) error {
	switch lower := strings.ToLower(opType); {
	case lower != "index" && lower != "create":
		return compat.IllegalArgument("opType must be 'create' or 'index', found: [%s]", opType)
	case lower == "create" && it.Action == Index:
		it.Action = Create
	}
	return nil
}

// Validate refuses an item whose parts contradict each other.
func (it *Item) Validate() error {
	problem := it.missingPart()
	if problem == "" {
		problem = it.versionProblem()
	}
	if problem == "" {
		problem = it.compareAndSetProblem()
	}
	if problem != "" {
		return compat.ValidationFailed(problem)
	}
	return nil
}

func (it *Item) missingPart() string {
	switch {
	case it.Index == "":
		return "index is missing"
	case len(it.ID) == 0 && (it.Action == Update || it.Action == Delete):
		return "id is missing"
	case len(it.ID) > MaxIDLength:
		return fmt.Sprintf("id [%.600s] is too long, must be no longer than %d bytes but was: %d", it.ID, MaxIDLength, len(it.ID))
	case it.Action == Update && it.Change.Doc == nil && it.Change.Script == nil:
		return "script or doc is missing"
	case it.Action == Update && it.Change.Doc != nil && it.Change.Script != nil:
		return "can't provide both script and doc"
	case it.ID == nil && (it.Version.Set || it.IfSeqNo.Set):
		return "an id must be provided if version type or value are set"
	}
	return ""
}

func (it *Item) versionProblem() string {
	switch {
	case !it.Version.Set && it.VersionType == Internal:
		return ""
	case it.Action == Create && it.VersionType != Internal:
		return "create operations only support internal versioning. use index instead"
	case it.Action == Create:
		return "create operations do not support explicit versions. use index instead"
	case it.Action == Update || it.VersionType == Internal:
		return "internal versioning can not be used for optimistic concurrency control. " +
			"Please use `if_seq_no` and `if_primary_term` instead"
	case !it.Version.Set:
		return "an external version type needs a version"
	case it.Version.Value < 0:
		return fmt.Sprintf("illegal version value [%d] for an external version type", it.Version.Value)
	}
	return ""
}

func (it *Item) compareAndSetProblem() string {
	switch {
	case !it.IfSeqNo.Set && !it.IfPrimaryTerm.Set:
		return ""
	case !it.IfPrimaryTerm.Set || it.IfPrimaryTerm.Value == 0:
		return "ifSeqNo is set, but primary term is [0]"
	case !it.IfSeqNo.Set:
		return fmt.Sprintf("ifSeqNo is unassigned, but primary term is [%d]", it.IfPrimaryTerm.Value)
	case it.IfSeqNo.Value < 0 || it.IfPrimaryTerm.Value < 0:
		return "sequence numbers and primary terms must be non negative"
	case it.Version.Set:
		return "compare and write operations can not use versioning"
	case it.Action == Create:
		return "create operations do not support compare and set. use index instead"
	case it.Action == Update && it.Change.RetryOnConflict > 0:
		return "compare and write operations can not be retried"
	case it.Action == Update && it.Change.Upsert != nil:
		return "compare and write operations can not be used with upsert"
	}
	return ""
}
