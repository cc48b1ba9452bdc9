package integration

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/elastic/go-elasticsearch/v9"
	"github.com/elastic/go-elasticsearch/v9/typedapi/core/scroll"
	"github.com/elastic/go-elasticsearch/v9/typedapi/core/search"
	"github.com/elastic/go-elasticsearch/v9/typedapi/types"
	"github.com/elastic/go-elasticsearch/v9/typedapi/types/enums/calendarinterval"
	"github.com/elastic/go-elasticsearch/v9/typedapi/types/enums/searchtype"
)

type v9 struct{ es *elasticsearch.TypedClient }

func newV9(url string) (client, error) {
	es, err := elasticsearch.NewTyped(elasticsearch.WithAddresses(url))
	return v9{es}, err
}

func (c v9) health() (string, error) {
	response, err := c.es.Cluster.Health().Do(context.Background())
	if err != nil {
		return "", err
	}
	return response.Status.String(), nil
}

func (c v9) bulk(index string, events []event, routed bool) error {
	request := c.es.Bulk().Index(index)
	for _, e := range events {
		op := types.IndexOperation{Id_: new(e.id())}
		if routed {
			op.Routing = &e.User
		}
		if err := request.IndexOp(op, e); err != nil {
			return err
		}
	}
	response, err := request.Do(context.Background())
	if err == nil && (response.Errors || len(response.Items) != len(events)) {
		return fmt.Errorf("bulk gave %+v", response)
	}
	return err
}

func (c v9) search(q query) (p page, err error) {
	request := c.es.Search().Index(q.index).SearchType(searchtype.Dfsquerythenfetch).Request(&search.Request{
		From: &q.from, Size: &q.size, Sort: []types.SortCombinations{"_score", "n"},
		Query: &types.Query{Match: map[string]types.MatchQuery{"text": {Query: q.word}}},
		Aggregations: map[string]types.Aggregations{
			"users": {Terms: &types.TermsAggregation{Field: new("user")}},
			"days":  {DateHistogram: &types.DateHistogramAggregation{Field: new("at"), CalendarInterval: &calendarinterval.Day}},
		},
	})
	if q.routing != "" {
		request.Routing(q.routing)
	}
	if q.preference != "" {
		request.Preference(q.preference)
	}
	response, err := request.Do(context.Background())
	if err != nil {
		return p, err
	}
	p.total, p.shards = response.Hits.Total.Value, int(response.Shards_.Successful)
	for _, hit := range response.Hits.Hits {
		p.ids, p.scores = append(p.ids, *hit.Id_), append(p.scores, float64(*hit.Score_))
	}
	for _, b := range response.Aggregations["users"].(*types.StringTermsAggregate).Buckets.([]types.StringTermsBucket) {
		p.buckets = append(p.buckets, fmt.Sprint(b.Key, "=", b.DocCount))
	}
	for _, b := range response.Aggregations["days"].(*types.DateHistogramAggregate).Buckets.([]types.DateHistogramBucket) {
		p.buckets = append(p.buckets, fmt.Sprint(*b.KeyAsString, "=", b.DocCount))
	}
	return p, nil
}

func (c v9) multiGet(index string, ids []string) ([]event, error) {
	response, err := c.es.Mget().Index(index).Ids(ids...).Do(context.Background())
	events := make([]event, len(ids))
	for i := 0; err == nil && i < len(ids); i++ {
		err = json.Unmarshal(response.Docs[i].(*types.GetResult).Source_, &events[i])
	}
	return events, err
}

func (c v9) scroll(index string, size int) (ids []string, err error) {
	first, err := c.es.Search().Index(index).Scroll("1m").Size(size).SortValues([]types.SortCombinations{"n"}).Do(context.Background())
	if err != nil {
		return nil, err
	}
	for hits := first.Hits.Hits; len(hits) > 0; {
		for _, hit := range hits {
			ids = append(ids, *hit.Id_)
		}
		next, err := c.es.Scroll().Request(&scroll.Request{ScrollId: *first.ScrollId_, Scroll: "1m"}).Do(context.Background())
		if err != nil {
			return ids, err
		}
		hits = next.Hits.Hits
	}
	_, err = c.es.ClearScroll().ScrollId(*first.ScrollId_).Do(context.Background())
	return ids, err
}
