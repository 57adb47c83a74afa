package evidence

import (
	"fmt"
	"reflect"
	"strconv"
)

// Format is the version of the rows, events and exports that this release writes.
//
// An export is verified by the rules of its own version, so whatever a later
// version adds must say so. A key of an event, of a record or of the reconciliation
// has a tag such as since:"2", and one with no tag is from format 1. A column is
// added at the end of its table, in package manifest.
const Format = 2

// ClearNewer zeroes each field that format did not have, at any depth below pointer.
func ClearNewer(pointer any, format int) {
	if format < Format {
		clearNewer(reflect.ValueOf(pointer), format)
	}
}

func clearNewer(v reflect.Value, format int) {
	switch v.Kind() {
	case reflect.Pointer:
		clearNewer(v.Elem(), format)
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return
		}
		for i := range v.Len() {
			clearNewer(v.Index(i), format)
		}
	case reflect.Map:
		// A map's values cannot be changed in place, so each is copied and put back.
		for key, value := range v.Seq2() {
			copied := reflect.New(value.Type()).Elem()
			copied.Set(value)
			clearNewer(copied, format)
			v.SetMapIndex(key, copied)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch {
			case !field.IsExported():
			case Since(field) > format:
				value.SetZero()
			default:
				clearNewer(value, format)
			}
		}
	}
}

// Since returns the format that brought a field.
func Since(field reflect.StructField) int {
	since, _ := strconv.Atoi(field.Tag.Get("since"))
	return max(since, 1)
}

// A NewerFormat is the refusal of something that a later release stored.
type NewerFormat struct {
	What         string
	Found, Known int
}

func (e *NewerFormat) Error() string {
	return fmt.Sprintf("this %s has format version %d, and this release of Custody reads up to %d; install a newer release",
		e.What, e.Found, e.Known)
}
