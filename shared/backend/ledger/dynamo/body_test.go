package dynamo

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"custody/shared/backend/store"
	"custody/shared/backend/store/memstore"
	"custody/shared/evidence"
)

func TestTheDictionariesNeverChange(t *testing.T) {
	for format, want := range map[byte]evidence.Digest{
		plainBody:  "9a6e2185fa4de4224dd67799332b73f78d067dbdecd30471b32f4db2f3c3347e",
		joinedBody: "72d8fec634408e6847fecafc08c03b60365144fab5f490c6423f87d32e779052",
	} {
		if got := evidence.SumSHA256(dictionaryOf(format)); got != want {
			t.Errorf("dictionary %d has the digest %s; stored bodies need the old one, so add a format", format, got)
		}
	}
}

func TestABodyThatCannotBeTrustedIsRefused(t *testing.T) {
	table := &Table{Spill: new(memstore.Blobs)}
	stored := item{}
	large := make([]byte, 2*maxInline)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	if err := table.setBody(t.Context(), stored, large); err != nil {
		t.Fatal(err)
	}
	if got, err := table.body(t.Context(), stored); err != nil || !bytes.Equal(got, large) {
		t.Fatalf("read %d bytes (%v)", len(got), err)
	}
	other, _ := table.codec.pack(plainBody, []byte("{}"))
	if err := table.Spill.Put(t.Context(), spillKey(textOf(stored[attrSpill])), store.Bytes(other)); err != nil {
		t.Fatal(err)
	}
	if _, err := table.body(t.Context(), stored); err == nil || !strings.Contains(err.Error(), "altered") {
		t.Errorf("a replaced body gave %v", err)
	}
	for _, damaged := range [][]byte{nil, other[:2]} {
		if _, err := table.codec.unpack(damaged); err == nil {
			t.Errorf("the body %x was read", damaged)
		}
	}
	_, err := table.codec.unpack([]byte{joinedBody + 1})
	if _, newer := errors.AsType[*evidence.NewerFormat](err); !newer {
		t.Errorf("a later release's body gave %v", err)
	}
}
