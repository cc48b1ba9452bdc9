package load

import (
	"fmt"
	"slices"
)

// A spreadsheet keeps a date as the days since 1900, or since 1904, and saves that
// number if the cell has lost its format. The file does not say which, so none is converted.
var (
	serial       = pattern(`^[1-9]\d{4}([.,]\d+)?$`)        // 1927 to 2173
	recentSerial = pattern(`^(3[6-9]|4\d)\d{3}([.,]\d+)?$`) // 1998 to 2036
	wordStart    = pattern(`(\p{Ll})(\p{Lu})`)
	dateName     = pattern(`(^|\PL)(date|datum|fecha|datetime|timestamp|created|updated|modified|born|birthday|birthdate|dob|deadline)$|` +
		`^day$|^date(\PL|$)|\PL(at|on)$`)
)

const serialCause = "looks like a date that a spreadsheet saved as its serial number"

func isSerial(cell cell) bool { return serial().MatchString(cell.value) }

// checkSerials returns an error for a serial number in a column that is known to hold dates, from
// the index's mapping, its other values or its name.
func (c *column) checkSerials(values []cell) error {
	at := slices.IndexFunc(values, isSerial)
	if at < 0 {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(values), isSerial)
	namedDate := dateName().MatchString(c.words())
	otherwise := decimal
	switch {
	case c.mappedAsDate, len(others) == 0 && namedDate:
	case len(others) > 0 && !slices.ContainsFunc(others, func(cell cell) bool { return !isDate(cell.value) }):
		otherwise = text
	default:
		return nil
	}
	return fmt.Errorf("line %d: %q in the column %q %s: format the column as a date and save it again, or keep it with --type %q",
		values[at].line, values[at].value, c.name, serialCause, c.name+"="+string(otherwise))
}

// mayBeSerials reports whether all values are in the range of recent serial numbers. That deserves
// only a warning, as they may just as well be salaries.
func (c *column) mayBeSerials() bool {
	return (c.kind == integer || c.kind == decimal) && len(c.sample) > 0 && !slices.ContainsFunc(c.sample, func(cell cell) bool {
		return !recentSerial().MatchString(cell.value) && !isPlaceholder(cell.value)
	})
}
