package policy

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// Policy is the phases that an index passes through as it ages.
type Policy struct {
	Name     string
	Version  int64
	Modified time.Time
	Phases   []*Phase // in order

	meta       []byte
	deprecated bool
}

// Phase is what happens to an index once it has reached an age.
type Phase struct {
	Name    string
	MinAge  time.Duration
	Actions []*Action // in order

	minAge string // as written
}

var phaseOrder = []string{"hot", "warm", "cold", "delete"}

// Phase returns nil if the policy has none of that name.
func (p *Policy) Phase(name string) *Phase {
	if i := slices.IndexFunc(p.Phases, func(phase *Phase) bool { return phase.Name == name }); i >= 0 {
		return p.Phases[i]
	}
	return nil
}

// Deletes reports whether the policy ends by deleting its index.
func (p *Policy) Deletes() bool {
	last := p.Phase("delete")
	return last != nil && len(last.Actions) > 0
}

// After returns the first phase after the named one, or nil. For "" it returns the first phase.
func (p *Policy) After(name string) *Phase {
	for _, phase := range p.Phases {
		if slices.Index(phaseOrder, phase.Name) > slices.Index(phaseOrder, name) {
			return phase
		}
	}
	return nil
}

// Parse reads the body of a request to store a policy.
func Parse(name string, body []byte) (*Policy, error) {
	if len(name) > 255 || strings.HasPrefix(name, "_") || strings.ContainsAny(name, ", ") {
		return nil, compat.IllegalArgument(
			"invalid policy name [%.300s]: must have at most 255 bytes, no ',' or space, and not start with '_'", name)
	}
	p, given := &Policy{Name: name}, false
	err := parse.ReadStrict(body, func(r *parse.Reader) error {
		return r.Options("put_lifecycle_request", parse.Options{parse.Func("policy", func() error { given = true; return p.read(r) })})
	})
	if err == nil && !given {
		err = compat.IllegalArgument("Required [policy]")
	}
	return p, err
}

func (p *Policy) read(r *parse.Reader) error {
	err := r.Options("lifecycle_policy", parse.Options{
		parse.Func("phases", func() error { return r.Object(func(name string) error { return p.readPhase(r, name) }) }),
		parse.Var("_meta", r.Raw, &p.meta),
		parse.Var("deprecated", r.Bool, &p.deprecated),
	})
	if err != nil {
		return err
	}
	slices.SortFunc(p.Phases, func(a, b *Phase) int { return slices.Index(phaseOrder, a.Name) - slices.Index(phaseOrder, b.Name) })
	for i, phase := range p.Phases {
		for _, earlier := range p.Phases[:i] {
			if phase.MinAge > 0 && phase.MinAge < earlier.MinAge {
				return compat.IllegalArgument("Your policy is configured to run the %s phase (min_age: %s) before the %s phase "+
					"(min_age: %s). "+
					"You should change the phase timing so that the phases will execute in the order of hot, warm, then cold.",
					phase.Name, phase.minAge, earlier.Name, earlier.minAge)
			}
		}
	}
	return nil
}

func (p *Policy) readPhase(r *parse.Reader, name string) error {
	if name == "frozen" {
		return compat.Unsupported("the phase [frozen], which needs searchable snapshots,")
	} else if !slices.Contains(phaseOrder, name) {
		return compat.IllegalArgument("Timeseries lifecycle does not support phase [%s]", name)
	}
	phase := &Phase{Name: name, minAge: "0ms"}
	p.Phases = append(p.Phases, phase)
	err := r.Options("phase", parse.Options{
		parse.Var("min_age", r.String, &phase.minAge),
		parse.Func("actions", func() error { return r.Object(func(name string) error { return phase.readAction(r, name) }) }),
	})
	if err != nil {
		return err
	}
	age, err := parseAge("min_age", phase.minAge)
	phase.MinAge = time.Duration(age)
	if err != nil {
		return err
	}
	return phase.arrange()
}

// MarshalJSON writes the phase as it is read.
func (phase *Phase) MarshalJSON() ([]byte, error) {
	actions := map[string]json.RawMessage{}
	for _, a := range phase.Actions {
		actions[a.Name] = a.written
	}
	return json.Marshal(struct {
		MinAge  string                     `json:"min_age"`
		Actions map[string]json.RawMessage `json:"actions"`
	}{phase.minAge, actions})
}

// MarshalJSON writes the policy in the form that a request has under "policy".
func (p *Policy) MarshalJSON() ([]byte, error) {
	phases := map[string]*Phase{}
	for _, phase := range p.Phases {
		phases[phase.Name] = phase
	}
	return json.Marshal(struct {
		Phases     map[string]*Phase `json:"phases"`
		Meta       json.RawMessage   `json:"_meta,omitempty"`
		Deprecated bool              `json:"deprecated,omitempty"`
	}{phases, p.meta, p.deprecated})
}

type stored struct {
	Version  int64           `json:"Version"`
	Modified time.Time       `json:"Modified"`
	Policy   json.RawMessage `json:"Policy"`
}

// Encode returns the policy with its version, for Decode.
func (p *Policy) Encode() ([]byte, error) {
	body, err := p.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return json.Marshal(stored{p.Version, p.Modified, body})
}

// Decode reverses Encode.
func Decode(name string, data []byte) (*Policy, error) {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, err
	}
	p := &Policy{Name: name, Version: s.Version, Modified: s.Modified}
	return p, parse.ReadStrict(s.Policy, p.read)
}
