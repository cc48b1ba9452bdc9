package migrate

import (
	"context"
	"slices"
	"strconv"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/compat/settings"
)

// A copy keeps its creation date. But a lifecycle counts an index's age from its rollover,
// which is no setting. So the copy gets that time as its origination date.

const creationDate = "index.creation_date"

func (i *index) created() int64 {
	millis, _ := strconv.ParseInt(i.setting(creationDate), 10, 64)
	return millis
}

func (i *index) hasOriginationDate() bool {
	date := i.setting(settings.OriginationDate.Name)
	return date != "" && date != "-1" || i.setting(settings.ParseOriginationDate.Name) == "true"
}

func (i *index) setOriginationDate(millis int64) {
	i.Settings[settings.OriginationDate.Name] = quoted(strconv.FormatInt(millis, 10))
}

// learnAge sets the origination date of an index, given the data stream that it backs, or nil. If
// no policy provides the date, a backing index is taken to have rolled over when the next one was
// created.
func (m *migration) learnAge(ctx context.Context, i *index, s *stream) error {
	if err := m.learnAgeFromPolicy(ctx, i); err != nil || s == nil || i.hasOriginationDate() {
		return err
	}
	names := s.indexNames()
	later := names[slices.Index(names, i.name)+1:]
	if len(later) == 0 {
		return nil
	}
	next, err := describe(ctx, m.source, later[0])
	if err != nil {
		return err
	}
	i.setOriginationDate(max(i.created(), next.created()))
	return nil
}

func (m *migration) learnAgeFromPolicy(ctx context.Context, i *index) error {
	if i.setting(settings.PolicyName.Name) == "" || i.hasOriginationDate() {
		return nil
	}
	var reply struct {
		Indices map[string]struct {
			Date *int64 `json:"lifecycle_date_millis"`
		} `json:"indices"`
	}
	if err := m.source.Get(ctx, client.Path(i.name, "_ilm", "explain"), &reply); err != nil && !isAbsent(err) {
		return err
	}
	date := reply.Indices[i.name].Date
	if date == nil || *date == i.created() {
		return nil
	}
	i.setOriginationDate(*date)
	if *date > i.created() {
		// The index has been rolled over, so its policy must not wait for that.
		i.Settings[settings.IndexingComplete.Name] = quoted("true")
	}
	return nil
}
