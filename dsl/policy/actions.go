package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/parse"
)

// Action is one step of a phase. Any may change settings first; the fields
// after Settings are each for the action that they name.
type Action struct {
	Name     string
	Settings settings.Values

	Rollover       Conditions
	MaxSegments    int    // forcemerge
	SnapshotPolicy string // wait_for_snapshot
	Shrink         struct {
		Shards        int
		MaxShardBytes int64
		Writable      bool
	}

	written []byte
}

// The actions that do more than change settings.
const (
	Rollover        = "rollover"
	ReadOnly        = "readonly"
	Shrink          = "shrink"
	ForceMerge      = "forcemerge"
	WaitForSnapshot = "wait_for_snapshot"
	Delete          = "delete"
)

type actionKind struct {
	name, phases string
	read         func(*Action, *parse.Reader) error
}

// actionKinds are in the order in which a phase takes them. With no followers and
// every node in every tier, unfollow, migrate and freeze have nothing to do.
var actionKinds = []actionKind{
	{"set_priority", "hot warm cold", readPriority},
	{"unfollow", "hot warm cold", readNothing},
	{Rollover, "hot", readRollover},
	{ReadOnly, "hot warm cold", readNothing},
	{"allocate", "warm cold", readAllocate},
	{"migrate", "warm cold", func(a *Action, r *parse.Reader) error {
		return r.Options(a.Name, parse.Options{parse.Var("enabled", r.Bool, new(bool))})
	}},
	{"freeze", "cold", readNothing},
	{Shrink, "hot warm", readShrink},
	{ForceMerge, "hot warm", readForceMerge},
	{WaitForSnapshot, "delete", readWaitForSnapshot},
	{Delete, "delete", func(a *Action, r *parse.Reader) error {
		return r.Options(a.Name, parse.Options{parse.Var("delete_searchable_snapshot", r.Bool, new(bool))})
	}},
}

var missingActions = []string{"downsample", "searchable_snapshot"}

func rankOf(name string) int {
	return slices.IndexFunc(actionKinds, func(kind actionKind) bool { return kind.name == name })
}

func (phase *Phase) readAction(r *parse.Reader, name string) error {
	rank := rankOf(name)
	if slices.Contains(missingActions, name) {
		return compat.Unsupported("the lifecycle action [%s]", name)
	} else if rank < 0 || !strings.Contains(actionKinds[rank].phases, phase.Name) {
		return compat.IllegalArgument("invalid action [%s] defined in phase [%s]", name, phase.Name)
	}
	a := &Action{Name: name, Settings: settings.Values{}}
	phase.Actions = append(phase.Actions, a)
	if err := r.Raw(&a.written); err != nil {
		return err
	}
	err := parse.ReadStrict(a.written, func(r *parse.Reader) error { return actionKinds[rank].read(a, r) })
	return cmp.Or(err, settings.Index.Validate(a.Settings))
}

// arrange orders the actions, and checks that they go together.
func (phase *Phase) arrange() error {
	slices.SortFunc(phase.Actions, func(a, b *Action) int { return rankOf(a.Name) - rankOf(b.Name) })
	rolled := phase.Name != "hot"
	for _, a := range phase.Actions {
		rolled = rolled || a.Name == Rollover
		if a.EndsWrites() && !rolled {
			return compat.IllegalArgument("the [%s] action(s) may not be used in the [hot] phase without an accompanying [rollover] action",
				a.Name)
		}
	}
	return nil
}

// EndsWrites reports whether the action is only for an index that is no longer written to.
func (a *Action) EndsWrites() bool {
	return a.Name == ReadOnly || a.Name == Shrink || a.Name == ForceMerge
}

// setting reads an option that becomes a setting of the index.
func (a *Action) setting(r *parse.Reader, name string) func() error {
	return func() error {
		value := settings.Value{Null: r.Null()}
		defer func() { a.Settings[name] = value }()
		if value.Null {
			return nil
		}
		return r.String(&value.Text)
	}
}

func readNothing(a *Action, r *parse.Reader) error { return r.Options(a.Name, nil) }

func readPriority(a *Action, r *parse.Reader) error {
	return r.Options(a.Name, parse.Options{parse.Func("priority", a.setting(r, settings.Priority.Name))})
}

func readRollover(a *Action, r *parse.Reader) error {
	if err := a.Rollover.Read(r); err != nil || len(a.Rollover) > 0 {
		return err
	}
	return compat.IllegalArgument("At least one max_* rollover condition must be set.")
}

func readAllocate(a *Action, r *parse.Reader) error {
	options := parse.Options{
		parse.Func("number_of_replicas", a.setting(r, settings.NumberOfReplicas.Name)),
		parse.Func("total_shards_per_node", a.setting(r, settings.IndexTotalShardsPerNode.Name)),
	}
	for _, filter := range []string{"include", "exclude", "require"} {
		options = append(options, parse.Func(filter, func() error {
			return r.Object(func(attribute string) error { return a.setting(r, "index.routing.allocation."+filter+"."+attribute)() })
		}))
	}
	if err := r.Options(a.Name, options); err != nil || len(a.Settings) > 0 {
		return err
	}
	return compat.IllegalArgument(
		"At least one of include, exclude, require, number_of_replicas or total_shards_per_node must be set for action [allocate]")
}

func readShrink(a *Action, r *parse.Reader) (err error) {
	var size string
	err = r.Options(a.Name, parse.Options{
		parse.Var("number_of_shards", r.Int, &a.Shrink.Shards),
		parse.Var("max_primary_shard_size", r.String, &size),
		parse.Var("allow_write_after_shrink", r.Bool, &a.Shrink.Writable),
	})
	if err == nil && size != "" {
		a.Shrink.MaxShardBytes, err = settings.Bytes("max_primary_shard_size", size)
	}
	if err == nil && (a.Shrink.Shards < 0 || a.Shrink.Shards > 0 == (a.Shrink.MaxShardBytes > 0)) {
		err = compat.IllegalArgument("Either [number_of_shards] or [max_primary_shard_size] must be set, and greater than 0")
	}
	return err
}

func readForceMerge(a *Action, r *parse.Reader) error {
	err := r.Options(a.Name, parse.Options{
		parse.Var("max_num_segments", r.Int, &a.MaxSegments),
		parse.Func("index_codec", a.setting(r, settings.Codec.Name)),
	})
	if err == nil && a.MaxSegments <= 0 {
		err = compat.IllegalArgument("[max_num_segments] must be a positive integer")
	}
	return err
}

func readWaitForSnapshot(a *Action, r *parse.Reader) error {
	err := r.Options(a.Name, parse.Options{parse.Var("policy", r.String, &a.SnapshotPolicy)})
	if err == nil && a.SnapshotPolicy == "" {
		err = compat.IllegalArgument("policy name must be specified")
	}
	return err
}
