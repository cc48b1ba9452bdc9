// Package shapes tests taut against the requests that well-known programs send,
// and the shapes in which typed clients expect its responses.
package shapes
