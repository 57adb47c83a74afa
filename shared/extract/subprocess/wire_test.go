package subprocess

import (
	"bytes"
	"io"
	"testing"
	"unicode/utf8"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// FuzzReceive feeds the parent whatever a broken helper might send.
func FuzzReceive(f *testing.F) {
	var seed bytes.Buffer
	out := newSender(&seed)
	out.frame(kindText, []byte("café"))
	out.frame(kindAskPasswords, nil)
	out.encode(kindBeginChild, &childStart{Child: extract.Child{Path: "a"}})
	_, _ = out.Write([]byte("bytes"))
	out.encode(kindEndChild, &evidence.Fault{Code: evidence.Partial, Detail: "Cut."})
	out.encode(kindOutcome, &outcome{})
	if err := out.flush(); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Add(seed.Bytes()[:seed.Len()/2])
	f.Fuzz(func(t *testing.T, frames []byte) {
		var got recorder
		x := exchange{job: new(extract.Job), to: &got}
		err := x.receive(newScanner(bytes.NewReader(frames)), newSender(io.Discard), new(watch))
		if err == nil && (!x.finished || x.child != nil && x.result.Fault == nil) {
			t.Error("an unfinished job succeeded")
		}
		if !utf8.Valid(got.text.Bytes()) {
			t.Error("the text is not UTF-8")
		}
	})
}
