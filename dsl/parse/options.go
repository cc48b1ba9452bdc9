package parse

import (
	"slices"
	"strings"
)

// Options is a table that says how to read each key of an options object. If a key is listed twice, the
// later entry counts. A table that is written at the place of its use stays on the stack.
type Options []Option

// Option is one entry of a table. Var, Optional, Func and Others make one.
type Option struct {
	key    string
	read   func() error
	other  func(key string) error
	onNull nullRule
}

// nullRule says what a null means for one option.
type nullRule uint8

const (
	absentUnlessStrict nullRule = iota
	alwaysAbsent
	passedToReader
)

// Var is an option that read stores in target, as in Var("size", r.Int, &size).
func Var[T any](key string, read func(*T) error, target *T) Option {
	return Option{key: key, read: func() error { return read(target) }}
}

// Optional is Var for a target that stays nil if the option is absent or null, even under ReadStrict.
func Optional[T any](key string, read func(*T) error, target **T) Option {
	return Option{key: key, onNull: alwaysAbsent, read: func() error {
		*target = new(T)
		return read(*target)
	}}
}

// Func is an option whose value is consumed by read.
func Func(key string, read func() error) Option { return Option{key: key, read: read} }

// StringFunc is an option whose value is a string, which is passed to use.
func (r *Reader) StringFunc(key string, use func(string) error) Option {
	return Func(key, func() error { return r.StringTo(use) })
}

// Others takes the keys that no entry names, even if their value is null. It serves objects that hold a
// field's name beside their options, and those that refuse an unknown key in words of their own.
func Others(read func(key string) error) Option { return Option{other: read} }

// Nullable marks an option for which null has a meaning, so that its reader sees it.
func (o Option) Nullable() Option {
	o.onNull = passedToReader
	return o
}

// NullIsAbsent marks an option whose null counts as absent even under ReadStrict.
func (o Option) NullIsAbsent() Option {
	o.onNull = alwaysAbsent
	return o
}

// With returns the table with the entries of another added. Like append, it may reuse the table's memory.
func (t Options) With(more Options) Options { return append(t, more...) }

// Without removes some keys from the table, in place.
func (t Options) Without(keys ...string) Options {
	return slices.DeleteFunc(t, func(o Option) bool { return slices.Contains(keys, o.key) })
}

// Only removes all but some keys from the table, in place.
func (t Options) Only(keys ...string) Options {
	return slices.DeleteFunc(t, func(o Option) bool { return !slices.Contains(keys, o.key) })
}

// Options reads an options object by the entries of some tables, under the rules in the package comment.
// The error for an unknown key calls the object owner.
func (r *Reader) Options(owner string, tables ...Options) error {
	return r.Members(func(key []byte) error { return r.option(owner, key, tables) })
}

// Option reads the value of one key, for a caller that has already opened the object.
func (r *Reader) Option(owner, key string, tables ...Options) error {
	return r.option(owner, Text(key).Bytes(), tables)
}

// Pull reads one option from its JSON, as an entry of a table would. It is for parts such as processors and
// token filters, which get their options from a map and ask for them one by one. An absent option, whose
// value is nil, leaves the target as it is.
func Pull[T any](key string, value []byte, read func(*Reader, *T) error, target *T) error {
	if value == nil {
		return nil
	}
	return Read(value, func(r *Reader) error {
		return r.Option(key, key, Options{Func(key, func() error { return read(r, target) })})
	})
}

func (r *Reader) option(owner string, key []byte, tables []Options) error {
	var other func(string) error
	for t := len(tables) - 1; t >= 0; t-- {
		table := tables[t]
		for i := len(table) - 1; i >= 0; i-- {
			o := &table[i]
			if o.other != nil && other == nil {
				other = o.other
			}
			if o.other != nil || o.key != string(key) {
				continue
			}
			if o.onNull == absentUnlessStrict && r.Absent() || o.onNull == alwaysAbsent && r.Null() {
				return nil
			}
			return o.read()
		}
	}
	if other != nil {
		return other(string(key))
	}
	return r.unknownAmong(owner, string(key), keysOf(tables))
}

// Absent consumes the next value if it is a null that counts as absent.
func (r *Reader) Absent() bool { return !r.strict && r.Null() }

// keysOf copies the keys. Returning the tables' own strings would move every table to the heap.
func keysOf(tables []Options) (keys []string) {
	for _, table := range tables {
		for _, o := range table {
			keys = append(keys, strings.Clone(o.key))
		}
	}
	slices.Sort(keys)
	return keys
}

// AtLeast is an integer option with a lower bound. refuse words the error for a smaller value.
func (r *Reader) AtLeast(key string, least int, target *int, refuse func() error) Option {
	return Func(key, func() error {
		err := r.Int(target)
		if err == nil && *target < least {
			return refuse()
		}
		return err
	})
}

// OneOf reads one of some lower-case words, written in any case, and returns its index. refuse words the
// error for any other.
func (r *Reader) OneOf(words []string, refuse func(word string) error) (int, error) {
	var word string
	err := r.String(&word)
	if err != nil {
		return 0, err
	}
	i, found := ToChoice(word, words)
	if !found {
		return 0, refuse(word)
	}
	return i, nil
}

// ToChoice finds a word, written in any case, among some lower-case words.
func ToChoice(word string, words []string) (index int, found bool) {
	index = slices.Index(words, strings.ToLower(word))
	return index, index >= 0
}
