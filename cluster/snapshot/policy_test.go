package snapshot

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/taut-search/taut/cluster/snapshot/repository"
)

func TestRetention(t *testing.T) {
	now := time.Now()
	var records []*repository.Snapshot // each is named after its age in days
	for i, outcome := range []string{
		repository.Success, repository.Failed, repository.Success, repository.Success, repository.Partial, repository.InProgress,
	} {
		start := now.Add(time.Duration(i-6) * 24 * time.Hour)
		records = append(records, &repository.Snapshot{Name: strconv.Itoa(6 - i), State: outcome, Start: start})
	}
	for retention, want := range map[Retention][]string{
		{ExpireAfter: "4d"}:                           {"5", "6"},
		{ExpireAfter: "1h"}:                           {"2", "3", "4", "5", "6"},
		{ExpireAfter: "1h", MinCount: 2}:              {"2", "5", "6"},
		{MaxCount: 2}:                                 {"5", "6"},
		{MinCount: 9}:                                 {"5"},
		{ExpireAfter: "9d", MinCount: 1, MaxCount: 1}: {"4", "6"},
	} {
		var got []string
		for _, record := range retention.expired(records, now) {
			got = append(got, record.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v deletes %v, want %v", retention, got, want)
		}
	}
}
