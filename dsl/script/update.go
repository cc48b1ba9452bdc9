package script

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/memory"
)

// Write is a document as an update script sees it in ctx, and as the script leaves it.
type Write struct {
	Op                 string
	Index, ID, Routing string // empty for null
	Version            int64  // or NoVersion
	Source             []byte
	Now                int64 // milliseconds
}

// NoVersion is a _version of null.
const NoVersion = -1

// WriteRules say what a script may do to a Write.
type WriteRules struct {
	Ops []string
	// Moves lets the script change _index, _id, _routing and _version.
	Moves bool
}

func textOrNull(text string) painless.Value {
	if text == "" {
		return painless.Null
	}
	return painless.String(text)
}

// Apply runs a script of the Update context on the write.
func (w *Write) Apply(s *Compiled, rules WriteRules) error {
	account := memory.Account{Pool: s.Memory, Label: "source of a script"}
	defer account.ReleaseAll()
	if err := account.Ensure(parse.Footprint(w.Source)); err != nil {
		return err
	}
	source, err := painless.ParseJSON(w.Source)
	if err != nil {
		return err
	}
	ctx := painless.NewMap()
	ctx.Put("_source", source)
	ctx.Put("op", painless.String(w.Op))
	ctx.Put("_index", textOrNull(w.Index))
	ctx.Put("_id", textOrNull(w.ID))
	ctx.Put("_routing", textOrNull(w.Routing))
	ctx.Put("_version", painless.Null)
	ctx.Put("_now", painless.Long(w.Now))
	if w.Version != NoVersion {
		ctx.Put("_version", painless.Long(w.Version))
	}
	if _, err := s.Run(painless.Ref(ctx)); err != nil {
		return err
	}
	return w.readBack(ctx, rules)
}

func (w *Write) readBack(ctx *painless.Map, rules WriteRules) (err error) {
	take := func(key string) painless.Value {
		v, _ := ctx.Remove(key)
		return v
	}
	w.Op = take("op").Text()
	if w.Op == "none" {
		w.Op = "noop"
	}
	if !slices.Contains(rules.Ops, w.Op) {
		return compat.IllegalArgument("Operation type [%s] not allowed, only [%s] are allowed", w.Op, strings.Join(rules.Ops, ", "))
	}
	for _, part := range []struct {
		key  string
		text *string
	}{{"_index", &w.Index}, {"_id", &w.ID}, {"_routing", &w.Routing}} {
		v := take(part.key)
		if !v.IsNull() && !v.IsString() && !v.IsNumber() {
			return compat.IllegalArgument("%s must be null or a String but was [%s]", part.key, v.TypeName())
		}
		text := ""
		if !v.IsNull() {
			text = new(painless.Machine).ToString(v)
		}
		if text != *part.text && !rules.Moves {
			return compat.IllegalArgument("%s cannot be updated", part.key)
		}
		*part.text = text
	}
	if err := w.readVersion(take("_version"), rules); err != nil {
		return err
	}
	source, _ := take("_source"), take("_now")
	if err := refuseKeys(ctx); err != nil {
		return err
	}
	if source.Map() == nil {
		return compat.IllegalArgument("Expected source to be a Map, instead was [%s]", source.TypeName())
	}
	w.Source, err = painless.AppendJSON(make([]byte, 0, len(w.Source)+64), source)
	return err
}

// refuseKeys names a key that is left in ctx. It may be any value, even one that cannot be printed.
func refuseKeys(ctx *painless.Map) error {
	return painless.Guard(func(*painless.Machine) {
		for key := range ctx.All() {
			painless.Raise(compat.IllegalArgument("Cannot put key [%s] into ctx", key))
		}
	})
}

func (w *Write) readVersion(v painless.Value, rules WriteRules) error {
	version := int64(NoVersion)
	if v.IsNumber() {
		version = v.Long()
	} else if !v.IsNull() {
		return compat.IllegalArgument("_version may only be set to an int or a long but was [%s]", v.TypeName())
	}
	if version != w.Version && !rules.Moves {
		return compat.IllegalArgument("_version cannot be updated")
	}
	w.Version = version
	return nil
}
