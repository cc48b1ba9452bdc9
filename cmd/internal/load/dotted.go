package load

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Addresses and versions can look like numbers. 192.168.178.101 and 1.234.567 look like thousands
// grouped with dots, and 3.10 looks like 3.1.
var (
	// No part of an address or a version starts with a zero, as thousands often do.
	dottedGroups = pattern(`^[1-9]\d{0,2}(\.[1-9]\d\d){2,}$`)
	shortVersion = pattern(`^\d{1,4}(\.(0|[1-9]\d{0,2}))?$`)
	trailingZero = pattern(`\.\d+0$`)
	versionName  = pattern(`(^|\PL)(versions?|ver|release|revision|firmware|build|semver)(\PL+(number|no|id))?$`)
)

func isAddress(value string) bool {
	_, err := netip.ParseAddr(value)
	return err == nil
}

func all(values []cell, fit func(string) bool) bool {
	return !slices.ContainsFunc(values, func(cell cell) bool { return !fit(cell.value) })
}

// holdsDottedNames reports whether the values are IP addresses, or are dotted and in a column that
// is named like a version.
func (c *column) holdsDottedNames(values []cell) bool {
	dotted := slices.ContainsFunc(values, func(cell cell) bool { return strings.ContainsAny(cell.value, ".,") })
	return all(values, isAddress) || dotted && versionName().MatchString(c.words()) && !all(values, isDate)
}

// checkShortVersions returns an error for a column with 3.10 beside 3.9 or 3.1. Programs write
// numbers either with all trailing zeros or with none, so these may be versions.
func (c *column) checkShortVersions(values []cell) error {
	if !all(values, shortVersion().MatchString) {
		return nil
	}
	fractionSizes := map[int]bool{}
	for _, cell := range values {
		_, fraction, dotted := strings.Cut(cell.value, ".")
		if dotted {
			fractionSizes[len(fraction)] = true
		}
	}
	at := slices.IndexFunc(values, func(cell cell) bool { return trailingZero().MatchString(cell.value) })
	if at < 0 || len(fractionSizes) == 1 {
		return nil
	}
	ambiguous := values[at]
	return fmt.Errorf("line %d: %q is the same number as %q, but another version: give --type %q or --type %q",
		ambiguous.line, ambiguous.value, strings.TrimRight(ambiguous.value, "0"), c.name+"=text", c.name+"=decimal")
}

// unprovenGroups returns the values that look like thousands grouped with dots, but may be versions
// or addresses. In a column that also has values of another length, only valid addresses are in
// question.
func (c *column) unprovenGroups() []cell {
	values := c.values()
	uniform := all(values, func(value string) bool {
		return dottedGroups().MatchString(value) && strings.Count(value, ".") == strings.Count(values[0].value, ".")
	})
	return slices.DeleteFunc(values, func(cell cell) bool {
		return !dottedGroups().MatchString(cell.value) || !uniform && !isAddress(cell.value)
	})
}

// checkGroups returns an error if a numeric column may hold versions or addresses. Call it after
// the decimal mark has been inferred.
func (c *column) checkGroups() error {
	if c.kind != integer && c.kind != decimal || c.decimal == "comma" {
		return nil
	}
	if unproven := c.unprovenGroups(); len(unproven) > 0 {
		return fmt.Errorf("line %d: %q in the column %q may be a version or an address: "+
			"give --type %q, or --decimal comma if it is a number",
			unproven[0].line, unproven[0].value, c.name, c.name+"=text")
	}
	return nil
}
