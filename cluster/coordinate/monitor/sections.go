package monitor

import (
	"reflect"
	"slices"
)

// A response is a struct of sections. A field's metric tag is the name by which
// requests ask for it. Going by reflection means that no figure can be forgotten
// in a sum or a selection.

// metricsOf lists a response's metrics, and Elasticsearch's others, which select nothing.
func metricsOf[T any](absent ...string) (names []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		if name := field.Tag.Get("metric"); name != "" {
			names = append(names, name)
		}
	}
	return append(names, absent...)
}

func wants(metrics []string, name string) bool {
	return len(metrics) == 0 || slices.Contains(metrics, name) || slices.Contains(metrics, "_all")
}

// only returns a copy of a response, with just the sections that metrics name.
func only[T any](response *T, metrics []string) *T {
	kept := new(T)
	if response != nil {
		*kept = *response
	}
	for field, value := range reflect.ValueOf(kept).Elem().Fields() {
		if name := field.Tag.Get("metric"); name != "" && !wants(metrics, name) {
			value.SetZero()
		}
	}
	return kept
}

// plus adds term to sum, and returns the sum. Either may be nil, and the result shares no memory
// with term.
func plus[T any](sum, term *T) *T {
	add(reflect.ValueOf(&sum).Elem(), reflect.ValueOf(term), "")
	return sum
}

// add sums numbers, unless their field is tagged sum:"max", and merges maps.
func add(sum, term reflect.Value, rule string) {
	switch term.Kind() {
	case reflect.Int64:
		if rule == "max" {
			sum.SetInt(max(sum.Int(), term.Int()))
		} else {
			sum.SetInt(sum.Int() + term.Int())
		}
	case reflect.Bool:
		sum.SetBool(sum.Bool() || term.Bool())
	case reflect.String:
		sum.Set(term)
	case reflect.Struct:
		for field, value := range term.Fields() {
			add(sum.FieldByIndex(field.Index), value, field.Tag.Get("sum"))
		}
	case reflect.Pointer:
		if !term.IsNil() {
			if sum.IsNil() {
				sum.Set(reflect.New(term.Type().Elem()))
			}
			add(sum.Elem(), term.Elem(), rule)
		}
	case reflect.Map:
		addMaps(sum, term)
	}
}

func addMaps(sum, term reflect.Value) {
	if sum.IsNil() && !term.IsNil() {
		sum.Set(reflect.MakeMap(term.Type()))
	}
	for key, value := range term.Seq2() {
		entry := reflect.New(value.Type()).Elem()
		if present := sum.MapIndex(key); present.IsValid() {
			entry.Set(present)
		}
		add(entry, value, "")
		sum.SetMapIndex(key, entry)
	}
}
