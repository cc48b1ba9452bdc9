package client

import (
	"context"
	"fmt"
	"net/http"
)

// BulkBytes is the size at which a bulk request is full.
const BulkBytes = 4 << 20

// Item is one action of a bulk request. Neither line holds a line break.
type Item struct {
	Action   []byte
	Document []byte // nil for a deletion
}

// Bulk sends items in order, and retries those that the server rejected with 429. It returns an
// error or nil for each item. query is empty, or starts with "&".
func (c *Client) Bulk(ctx context.Context, index, query string, items []Item) ([]*Error, error) {
	path := Path(index, "_bulk") + "?filter_path=items.*.status,items.*.error" + query
	refusals := make([]*Error, len(items))
	for next := 0; next < len(items); {
		var positions []int
		for size := 0; next < len(items) && size < BulkBytes; next++ {
			positions = append(positions, next)
			size += len(items[next].Document)
		}
		for attempt := 1; ; attempt++ {
			var err error
			if positions, err = c.send(ctx, path, items, positions, refusals); err != nil {
				return nil, err
			}
			if len(positions) == 0 {
				break
			}
			if attempt == maxAttempts {
				return nil, refusals[positions[0]]
			}
			if err := pause(ctx, attempt); err != nil {
				return nil, err
			}
		}
	}
	return refusals, nil
}

// send makes one request of the items at some positions, and returns those to send again.
func (c *Client) send(ctx context.Context, path string, items []Item, positions []int, refusals []*Error) (again []int, err error) {
	var body []byte
	for _, i := range positions {
		body = append(append(body, items[i].Action...), '\n')
		if items[i].Document != nil {
			body = append(append(body, items[i].Document...), '\n')
		}
	}
	var reply struct {
		Items []map[string]struct {
			Status int
			Error  *Error
		}
	}
	if err := c.Do(ctx, http.MethodPost, path, body, &reply); err != nil {
		return nil, err
	}
	if len(reply.Items) != len(positions) {
		return nil, fmt.Errorf("%s answered for %d of %d documents", c.URL, len(reply.Items), len(positions))
	}
	for n, i := range positions {
		for _, result := range reply.Items[n] {
			refusals[i] = result.Error
			if result.Error != nil {
				result.Error.Status = result.Status
			}
			if result.Status == http.StatusTooManyRequests {
				again = append(again, i)
			}
		}
	}
	return again, nil
}
