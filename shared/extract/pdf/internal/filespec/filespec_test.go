package filespec

import (
	"errors"
	"reflect"
	"testing"
)

const sample = "%PDF-1.7\r\n1 0 obj\r\n<</AF[<</Desc<41>/EF<</F 2 0 R >>/F(a\\)>>.txt)/UF()>>]/N[1 2 3]>>\r\nendobj\r\n" +
	"2 0 obj\r\n<</Length 19>>stream\r\n<</EF<</F 9 0 R>>>>\r\nendstream\r\nendobj\r\nxref\r\n"

func TestFind(t *testing.T) {
	want := []Spec{{Stream: 2, Name: []byte(`(a\)>>.txt)`), Description: []byte("<41>")}}
	for _, c := range []struct {
		name, file string
		err        error
	}{
		{name: "whole", file: sample},
		{name: "cut short in a stream", file: sample[:len(sample)-35], err: ErrSyntax},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got, err := Find([]byte(c.file)); !reflect.DeepEqual(got, want) || !errors.Is(err, c.err) {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func FuzzFind(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, file []byte) {
		specs, _ := Find(file)
		seen := map[int]bool{}
		for _, spec := range specs {
			if spec.Stream <= 0 || seen[spec.Stream] {
				t.Errorf("stream %d is invalid or listed twice", spec.Stream)
			}
			seen[spec.Stream] = true
		}
	})
}
