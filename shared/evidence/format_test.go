package evidence

import (
	"reflect"
	"testing"
)

func TestClearNewerReachesEveryDepth(t *testing.T) {
	type inner struct {
		Old string
		New string `since:"2"`
	}
	type outer struct {
		Pointer, Nil *inner
		Slice        []inner
		Map          map[string]inner
		New          []inner `since:"2"`
	}
	both, old := inner{Old: "old", New: "new"}, inner{Old: "old"}
	full := func() outer {
		return outer{Pointer: new(both), Slice: []inner{both}, Map: map[string]inner{"key": both}, New: []inner{both}}
	}
	for _, test := range []struct {
		name   string
		format int
		want   outer
	}{
		{name: "format 1", format: 1, want: outer{Pointer: &old, Slice: []inner{old}, Map: map[string]inner{"key": old}}},
		{name: "format 2", format: 2, want: full()},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := full()
			ClearNewer(&got, test.format)
			if !reflect.DeepEqual(got, test.want) {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
		})
	}
}
