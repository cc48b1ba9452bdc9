// Package catalog walks all that the typed Go client of Elasticsearch 8.19 can send: endpoints and their
// parameters, queries, aggregations, field types, analysis parts and processors. Each must be supported,
// or be refused by name. The list of refusals in docs/compatibility.md is written from the walk.
package catalog
