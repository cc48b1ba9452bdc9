// Package tables checks ES|QL and SQL against a naive evaluator, which goes row by row, on seeded random queries.
package tables
