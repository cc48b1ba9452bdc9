package server_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

const loneLookup = `{"settings":{"mode":"lookup","number_of_replicas":0,"auto_expand_replicas":false},"mappings":{"properties":{
	"k":{"type":"long"},"s":{"type":"keyword"},"team":{"type":"keyword"}}}}`

// joinedRow is a document of either side. Its keys are both numbers and, in s, terms.
type joinedRow struct {
	keys []int
	team string
}

func loadJoinedRows(c nodetest.Client, random *rand.Rand, index string, count, keys int) (rows []joinedRow) {
	var lines strings.Builder
	for range count {
		row := joinedRow{team: fmt.Sprint("t", random.IntN(7))}
		for range []int{0, 1, 1, 1, 1, 1, 1, 2}[random.IntN(8)] {
			row.keys = append(row.keys, random.IntN(keys))
		}
		row.keys = slices.Compact(row.keys)
		list := strings.ReplaceAll(fmt.Sprint(row.keys), " ", ",")
		fmt.Fprintf(&lines, `{"k":%s,"s":%[1]s,"team":%q}`+"\n", list, row.team)
		rows = append(rows, row)
	}
	indexLines(c, index, lines.String())
	return rows
}

// teamCounts is the obvious way to count rows by the team that they are joined to.
func teamCounts(left, right []joinedRow, enriching bool) string {
	counts, byKey := map[string]int{}, map[int][]joinedRow{}
	for _, r := range right {
		for _, key := range r.keys {
			byKey[key] = append(byKey[key], r)
		}
	}
	for _, l := range left {
		var teams []string
		for _, key := range l.keys {
			for _, r := range byKey[key] {
				if enriching && !slices.Contains(teams, r.team) || !enriching && len(l.keys) == 1 && len(r.keys) == 1 {
					teams = append(teams, r.team)
				}
			}
		}
		if teams == nil {
			teams = []string{"~"}
		}
		for _, team := range teams {
			counts[team]++
		}
	}
	var sorted []string
	for _, team := range slices.Sorted(maps.Keys(counts)) {
		sorted = append(sorted, fmt.Sprint(counts[team]))
	}
	return strings.Join(sorted, ",")
}

// The lookup shard is on one node of three. Few distinct keys are asked for one by one, and many fetch the whole table.
func TestJoinsAcrossNodesAgreeWithALoop(t *testing.T) {
	t.Parallel()
	nodes, random := nodetest.StartCluster(t, 3), rand.New(rand.NewPCG(1, 2))
	n := nodes[0]
	n.Must("PUT", "/teams", loneLookup)
	right := loadJoinedRows(n.Client, random, "teams", 3000, 2000)
	n.Must("PUT", "/_enrich/policy/teams", `{"match":{"indices":"teams","match_field":"k","enrich_fields":["team"]}}`)
	n.Must("POST", "/_enrich/policy/teams/_execute", "")
	for index, keys := range []int{20, 2500} {
		name := fmt.Sprint("facts", index)
		n.Must("PUT", "/"+name, strings.Replace(loneLookup, `"mode":"lookup"`, `"number_of_shards":3`, 1))
		left := loadJoinedRows(n.Client, random, name, 15000, keys)
		for _, node := range nodes {
			for _, join := range []string{"LOOKUP JOIN teams ON k", "LOOKUP JOIN teams ON s", "ENRICH teams ON k", "ENRICH teams ON s"} {
				node.Do("POST", "/_query", esqlBody("FROM "+name+" | "+join+" | STATS c = COUNT(*) BY team | SORT team")).
					Expect(200, "values.*.0", teamCounts(left, right, strings.HasPrefix(join, "ENRICH")))
			}
		}
	}
}

func TestAMissingLookupShardFailsTheQuery(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Must("PUT", "/teams?wait_for_active_shards=0",
		strings.Replace(loneLookup, `"mode"`, `"routing.allocation.require._name":"none","mode"`, 1))
	n.Must("PUT", "/facts", `{"settings":{"number_of_shards":2}}`)
	indexLines(n.Client, "facts", `{"k":1}`) // The other shard joins nothing, and succeeds.
	for _, source := range []string{"FROM facts", "ROW k = 1"} {
		n.Do("POST", "/_query?allow_partial_results", esqlBody(source+" | LOOKUP JOIN teams ON k | STATS COUNT(team)")).
			ExpectError(503, "lookup_unavailable_exception", "[teams]")
	}
}

func TestJoinsNeedPrivileges(t *testing.T) {
	t.Parallel()
	n := secured(t)
	n.Must("PUT", "/teams", loneLookup)
	indexLines(n.Client, "teams", `{"k":1,"team":"red"}`+"\n"+`{"k":1,"team":"blue"}`)
	n.Must("PUT", "/teams/_alias/reds", `{"filter":{"term":{"team":"red"}}}`)
	n.Must("PUT", "/_enrich/policy/teams", `{"match":{"indices":"teams","match_field":"k","enrich_fields":["team"]}}`)
	n.Must("POST", "/_enrich/policy/teams/_execute", "")
	addUser(n, "reader", onIndices(`"reds"`, `"read"`))
	addUser(n, "enricher", `{"cluster":["monitor_enrich"],"indices":[{"names":["reds"],"privileges":["read"]}]}`)
	ask := func(user, command string) nodetest.Reply {
		return n.As(user, nodetest.Password).Do("POST", "/_query", esqlBody("ROW k = 1 | "+command+" | KEEP team"))
	}
	ask("reader", "LOOKUP JOIN teams ON k").Expect(403)
	ask("reader", "LOOKUP JOIN reds ON k").Expect(200, "values", `[["red"]]`)
	ask("reader", "ENRICH teams").ExpectError(403, "security_exception", "monitor_enrich")
	ask("enricher", "ENRICH teams").Expect(200, "values", `[[["red","blue"]]]`)
}
