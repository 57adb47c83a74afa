package rules

import (
	"errors"
	"testing"
)

func TestTermsPastedOneALineAreRefused(t *testing.T) {
	file := []byte("rules:\n  - id: names\n    reason: Privileged\n    terms:\n      Bluebird\n      Ada Lovelace\n")
	_, err := ParseNew(file)
	if mistake, ok := errors.AsType[*Mistake](err); !ok || mistake.Line != 5 {
		t.Errorf("got %v", err)
	}
	if _, err := Parse(file); err != nil {
		t.Errorf("a stored file gave %v", err)
	}
}

func TestAccentsApartFromTheirLetters(t *testing.T) {
	set, err := ParseNew([]byte("rules: [{id: names, reason: Privacy, terms: [Renée Müller]}]"))
	if err != nil {
		t.Fatal(err)
	}
	if got := set.Redact("Paid Ren´ee M¨uller today"); got != "Paid [REDACTED] today" {
		t.Errorf("got %q", got)
	}
}
