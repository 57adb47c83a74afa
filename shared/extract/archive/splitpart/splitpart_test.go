package splitpart_test

import (
	"strings"
	"testing"

	"custody/shared/extract/archive/splitpart"
	"custody/shared/testkit/extracttest"
)

func TestParts(t *testing.T) {
	for _, name := range []string{"set.z02", "SET.7Z.002", "set.zip.010"} {
		if got := extracttest.Read(t, splitpart.Format(), extracttest.Input(t, name, []byte("\xff\x03"))); !strings.Contains(got.Detail,
			"multi-volume") {
			t.Errorf("%s: %q", name, got.Detail)
		}
	}
	for name, content := range map[string]string{"notes.z01": "plain text", "scan.001": "\xff\x03"} {
		if _, ok := splitpart.Format().Sniff(extracttest.Input(t, name, []byte(content))); ok {
			t.Errorf("%s was taken for a part", name)
		}
	}
}
