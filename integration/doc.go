// Package integration tests the taut binary from outside: real processes, driven
// by Elasticsearch's official clients.
package integration
