// Package sources tests that any source comes back byte for byte, however its segments have been merged.
package sources
