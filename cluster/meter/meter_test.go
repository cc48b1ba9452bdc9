package meter

import (
	"maps"
	"strconv"
	"testing"
)

func TestCountingAllocatesNothing(t *testing.T) {
	var s Shard
	labels := []string{"a", "b"}
	if n := testing.AllocsPerRun(99, func() { s.EndQuery(s.Queries.Begin(), labels) }); n > 0 {
		t.Errorf("a query allocates %v times", n)
	}
	if all, b := s.Queries.Read(), maps.Collect(s.Groups())["b"].Queries.Read(); all.Count != 100 || all.Current != 0 || b.Count != 100 {
		t.Errorf("counted %+v, and %+v under a label", all, b)
	}
}

func TestLabelsAreBounded(t *testing.T) {
	var s Shard
	for i := range 2 * maxGroups {
		s.EndFetch(s.Fetches.Begin(), []string{strconv.Itoa(i)})
	}
	if n := len(maps.Collect(s.Groups())); n != maxGroups {
		t.Errorf("kept %d labels", n)
	}
}
