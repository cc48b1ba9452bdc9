// Package style holds the rules of style that golangci-lint has no linter for. "make lint" runs its tests.
package style
