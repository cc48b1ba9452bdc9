package snapshot

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/snapshot/repository"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

// Current stands for the snapshots that are running.
const Current = "_current"

var listAction = transport.NewAction[Query, []*repository.Snapshot]("snapshot/list")

// Query selects snapshots by names and patterns. An empty list selects all.
type Query struct {
	Repositories, Snapshots []string
	IgnoreUnavailable       bool
}

// List returns the snapshots of each repository, oldest first.
func (s *Service) List(ctx context.Context, q *Query, t admin.Timeouts) ([]*repository.Snapshot, error) {
	found, err := askMaster(ctx, s, listAction, q, t)
	if err != nil {
		return nil, err
	}
	return *found, nil
}

func (s *Service) serveList(_ context.Context, q *Query) (*[]*repository.Snapshot, error) {
	configs, err := Repositories(s.node.Master.State(), q.Repositories)
	if err != nil {
		return nil, err
	}
	found := []*repository.Snapshot{}
	withCurrent := slices.Contains(q.Snapshots, Current)
	for _, config := range configs {
		all := s.running(config.Name)
		if !withCurrent || len(q.Snapshots) > 1 {
			if all, err = s.snapshotsOf(config); err != nil {
				return nil, err
			}
		}
		for _, record := range all {
			if selects(q.Snapshots, record.Name) || withCurrent && record.State == repository.InProgress {
				found = append(found, record)
			}
		}
	}
	if name := firstMissing(q.Snapshots, func(name string) bool {
		return name == Current || named(found, name) != nil
	}); name != "" && !q.IgnoreUnavailable {
		return nil, Ref{strings.Join(q.Repositories, ","), name}.missing()
	}
	return &found, nil
}

func (s *Service) snapshotsOf(config repository.Config) ([]*repository.Snapshot, error) {
	repo, err := repository.Open(config, s.repoPaths)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	return s.snapshotsIn(repo)
}

// OfPolicies keeps the snapshots whose policy a list of names and patterns selects. In it, _none
// stands for the snapshots that no policy took. An empty list keeps all.
func OfPolicies(records []*repository.Snapshot, expressions []string) []*repository.Snapshot {
	return slices.DeleteFunc(records, func(record *repository.Snapshot) bool {
		id := PolicyOf(record)
		if id == "" {
			return len(expressions) > 0 && !slices.Contains(expressions, "_none")
		}
		return !selects(expressions, id)
	})
}

// Orders maps each value of the sort parameter to a function that returns the key. Numbers are
// padded, so that they compare as text.
var Orders = map[string]func(*repository.Snapshot) string{
	"name":               func(s *repository.Snapshot) string { return s.Name },
	"repository":         func(s *repository.Snapshot) string { return s.Repository },
	"start_time":         func(s *repository.Snapshot) string { return padded(millis(s.Start)) },
	"duration":           func(s *repository.Snapshot) string { return padded(Duration(s).Milliseconds()) },
	"index_count":        func(s *repository.Snapshot) string { return padded(int64(len(s.Indices))) },
	"shard_count":        func(s *repository.Snapshot) string { return padded(int64(countShards(s).Total)) },
	"failed_shard_count": func(s *repository.Snapshot) string { return padded(int64(countShards(s).Failed)) },
}

func padded(n int64) string { return fmt.Sprintf("%019d", n) }

// Paging says which of a list's snapshots to show, and in what order.
type Paging struct {
	Sort         string // one of Orders; empty for the time of the start
	Descending   bool
	From, After  string // the first key, or the Next of the page before
	Offset, Size int    // a Size of 0 means all
}

// Page is the response to a request for snapshots.
type Page struct {
	Snapshots []*Info `json:"snapshots"`
	Next      string  `json:"next,omitempty"`
	Total     int     `json:"total"`
	Remaining int     `json:"remaining"`
}

// Page sorts and cuts a list.
func (p Paging) Page(records []*repository.Snapshot, detail Detail) (*Page, error) {
	after, err := base64.RawURLEncoding.DecodeString(p.After)
	if err != nil || p.After != "" && (p.Offset > 0 || p.From != "") {
		return nil, compat.IllegalArgument("[after] must be the [next] of an earlier page, and rules out [offset] and [from_sort_value]")
	}
	if p.From != "" && p.Sort != "name" && p.Sort != "repository" {
		n, err := strconv.ParseInt(p.From, 10, 64)
		p.From = padded(n)
		if err != nil {
			return nil, compat.IllegalArgument("[from_sort_value] must be a number for this [sort]")
		}
	}
	key := Orders[cmp.Or(p.Sort, "start_time")]
	sign := 1
	if p.Descending {
		sign = -1
	}
	position := func(s *repository.Snapshot) string { return key(s) + " " + s.Name + " " + s.Repository }
	records = slices.DeleteFunc(records, func(s *repository.Snapshot) bool {
		return p.From != "" && sign*strings.Compare(key(s), p.From) < 0
	})
	page := &Page{Snapshots: []*Info{}, Total: len(records)}
	records = slices.DeleteFunc(records, func(s *repository.Snapshot) bool {
		return p.After != "" && sign*strings.Compare(position(s), string(after)) <= 0
	})
	slices.SortFunc(records, func(a, b *repository.Snapshot) int { return sign * strings.Compare(position(a), position(b)) })
	records = records[min(p.Offset, len(records)):]
	if p.Size > 0 && p.Size < len(records) {
		page.Remaining = len(records) - p.Size
		records = records[:p.Size]
		page.Next = base64.RawURLEncoding.EncodeToString([]byte(position(records[p.Size-1])))
	}
	for _, record := range records {
		page.Snapshots = append(page.Snapshots, Describe(record, detail))
	}
	return page, nil
}
