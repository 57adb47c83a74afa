package mapi

import (
	"encoding/hex"
	"strings"
	"testing"
)

// The two examples of [MS-OXRTFCP] section 3.
const (
	helloWorld  = "2d0000002b0000004c5a4675f1c5c7a703000a007263706731323542320af32068656c090020627705b06c647d0a800fa0"
	overlapping = "1a0000001c0000004c5a4675e2d44b51410004205758595a0d6e7d010eb0"
)

func unhex(t testing.TB, s string) []byte {
	t.Helper()
	data, err := hex.DecodeString(s)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestDecompressRTF(t *testing.T) {
	const hello = "{\\rtf1\\ansi\\ansicpg1252\\pard hello world}\r\n"
	for _, c := range []struct{ name, data, want, fault string }{
		{"from the dictionary", helloWorld, hello, ""},
		{"a run that reads itself", overlapping, `{\rtf1 WXYZWXYZWXYZWXYZWXYZ}`, ""},
		{"uncompressed", "0e000000020000004d454c41000000007b7d", "{}", ""},
		{"a declared size of 4 GB", strings.Replace(helloWorld, "2b000000", "ffffffff", 1), hello, ""},
		{"cut short", helloWorld[:72], hello[:32], "cut short"},
		{"a changed letter", strings.Replace(helloWorld, "68656c", "6a656c", 1), strings.Replace(hello, "hello", "jello", 1), "checksum"},
		{"no header", "2d00", "", "header"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := decompressRTF(unhex(t, c.data), NewReading())
			if string(got) != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
				t.Errorf("got the error %v, want one that says %q", err, c.fault)
			}
		})
	}
}

func FuzzDecompressRTF(f *testing.F) {
	f.Add(unhex(f, helloWorld))
	f.Add(unhex(f, overlapping))
	f.Fuzz(func(t *testing.T, data []byte) {
		if rtf, _ := decompressRTF(data, NewReading()); len(rtf) > 9*len(data) {
			t.Errorf("%d bytes became %d", len(data), len(rtf))
		}
	})
}
