// Package model tests the whole product against a plain model of it.
//
// A seed gives a history: writes of every kind, mixed with mapping changes, refreshes,
// flushes, merges, closing, resizing, snapshots, restarts and power loss. It runs over
// HTTP on one node or three, with security off or on. There are few ids, the mappings are
// random, the field names are awkward, and the thresholds are so small that rare paths run
// constantly. Every answer is compared with a map of documents, and a 5xx or a failed copy
// fails the test.
//
// A feature joins by adding a row to steps, fieldTypes, queries or carriers.
package model
