// Package fuzz holds the fuzz targets of the parsers that have none of their own.
// Each must refuse what it cannot read as the client's fault, and never panic.
package fuzz
