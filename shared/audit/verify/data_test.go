package verify_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/production/redaction"
	"custody/shared/proof"
)

func digestOf(content string) evidence.Digest { return evidence.SumSHA256([]byte(content)) }

// addUpload stores another version of dead.txt, and records the digest of other content for it.
func (s *scene) addUpload(stored, recorded string) {
	upload := ledger.Upload{Version: s.Store("acme/dead.txt", stored), SHA256: digestOf(recorded)}
	s.Edit(evidence.RootID("acme", "dead.txt"), ledger.Reuploaded, func(row *ledger.Row) {
		row.Item.Custody.Uploads = append(row.Item.Custody.Uploads, upload)
	})
}

func (s *scene) addRow(class ledger.Class, data string) {
	s.Edit(evidence.DeriveID("other"), "noted", func(row *ledger.Row) {
		row.Class = class
		row.Data = []byte(data)
	})
}

func putting(key, content string) func(*scene) {
	return func(s *scene) { s.Must(s.Derived.Put(s.t.Context(), key, strings.NewReader(content))) }
}

// addRules stores rules as a redaction does, and returns their key.
func (s *scene) addRules() string {
	id, err := redaction.Vault{Blobs: s.Derived}.KeepRules(s.t.Context(), []byte("rules: [{preset: ssn}]"))
	s.Must(err)
	s.addRow("redaction", fmt.Sprintf(`{"rules":%q}`, id))
	return "redact/rules/" + string(id)
}

func (s *scene) addProof() {
	_, err := proof.WriteReceipt(s.t.Context(), s.Matter, s.t.TempDir(), proof.Options{Decisions: new(proof.Decisions)})
	s.Must(err)
}

type forbidden struct{}

func (forbidden) Error() string       { return "access denied" }
func (forbidden) HTTPStatusCode() int { return http.StatusForbidden }

// A refusingStore refuses every key with a prefix.
type refusingStore struct {
	store.Blobs
	prefix string
}

func (r refusingStore) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	if strings.HasPrefix(key, r.prefix) {
		return nil, forbidden{}
	}
	return r.Blobs.Open(ctx, key)
}

func TestReadingTheDataCoversEverythingStored(t *testing.T) {
	delivery := fmt.Sprintf(`{"documents_sha256":%q}`, digestOf("list"))
	passwords := string(store.WithDigest([]byte(`["sesame"]`)))
	altered := strings.Replace(passwords, "sesame", "sesamo", 1)
	archive := evidence.RootID("acme", "x.zip")
	for _, test := range []struct {
		name          string
		prepare       func(*scene)
		problem, note string
	}{
		{
			name:    "an altered upload that is not in use",
			prepare: func(s *scene) { s.addUpload("altered", "rejected") },
			problem: `the stored upload 2 of item`,
		},
		{
			name:    "an intact upload that is not in use",
			prepare: func(s *scene) { s.addUpload("rejected", "rejected") },
			note:    "11 stored objects",
		},
		{
			name:    "a damaged repeat of an intact file",
			prepare: func(s *scene) { s.addUpload("altered", "dead") },
			note:    "1 repeated upload could not be read as uploaded",
		},
		{
			name: "an altered hash list",
			prepare: func(s *scene) {
				list := &ledger.HashList{Collection: "acme", Name: "sums", Size: 4, SHA256: digestOf("sums")}
				list.Version = s.Store(store.HashListKey("acme", "sums"), "soms")
				s.Edit(ledger.HashListID("acme", "sums", list.Version), ledger.Loaded, func(row *ledger.Row) {
					row.Class = ledger.HashListClass
					row.HashList = list
				})
			},
			problem: `the stored hash list "acme/sums" was altered`,
		},
		{
			name:    "a lost list of a delivery",
			prepare: func(s *scene) { s.addRow("delivery", delivery) },
			problem: ".jsonl.gz, which delivery",
		},
		{
			name: "a lost redacted PDF",
			prepare: func(s *scene) {
				s.addRow("redaction", fmt.Sprintf(`{"state":"published","output":{"fence":2,"pdf_sha256":%q}}`, digestOf("pdf")))
			},
			problem: "0002.pdf, which redaction",
		},
		{
			name:    "a lost list of a production",
			prepare: func(s *scene) { s.addRow("production", fmt.Sprintf(`{"files_sha256":%q}`, digestOf("list"))) },
			problem: ".jsonl, which production",
		},
		{
			name: "a lost file of a production's proof",
			prepare: func(s *scene) {
				s.addRow("proof", fmt.Sprintf(`{"header":"{\"files_sha256\":\"%s\"}"}`, digestOf("list")))
			},
			problem: "which proof",
		},
		{
			name:    "lost images of a produced document",
			prepare: func(s *scene) { s.addRow("imaging", fmt.Sprintf(`{"batches":[%q]}`, digestOf("pages"))) },
			problem: "which imaging",
		},
		{
			name: "a lost page of a redaction",
			prepare: func(s *scene) {
				plan := fmt.Sprintf(`{"pages":[{"image":%q}]}`, digestOf("page"))
				s.Must(s.Derived.Put(s.t.Context(), "redact/plans/"+string(digestOf(plan)), strings.NewReader(plan)))
				s.addRow("redaction", fmt.Sprintf(`{"plan_sha256":%q}`, digestOf(plan)))
			},
			problem: "which is page 1 of redact/plans/",
		},
		{
			name: "an altered object that no event names",
			prepare: func(s *scene) {
				s.Must(s.Derived.Put(s.t.Context(), "redact/pages/"+string(digestOf("page")), strings.NewReader("altered")))
			},
			problem: "the stored object redact/pages/",
		},
		{name: "intact passwords", prepare: putting("passwords/a", passwords), note: "11 stored objects"},
		{name: "altered passwords", prepare: putting("passwords/a", altered), problem: "passwords/a was altered"},
		{name: "passwords cut short", prepare: putting("passwords/a", passwords[:5]), problem: "passwords/a was altered"},
		{name: "passwords of format 1", prepare: putting("passwords/a", `["sesame"]`), note: "an earlier release kept no digest"},
		{name: "an altered draft", prepare: putting("redact/drafts/a/b", altered), problem: "redact/drafts/a/b was altered"},
		{name: "an altered reading", prepare: putting("redact/readings/a", altered), problem: "redact/readings/a was altered"},
		{
			name: "an intact list of children", note: "Each item in 1 stored list of children",
			prepare: putting("children/"+string(archive), string(evidence.ChildID(archive, "first"))+"\n"),
		},
		{
			name: "an altered list of children", problem: "did not come out of that parent",
			prepare: putting("children/"+string(archive), string(evidence.ChildID(archive, "none"))+"\n"+string(archive)+"\n"),
		},
		{name: "intact rules", prepare: func(s *scene) { s.addRules() }, note: "11 stored objects"},
		{name: "altered rules", prepare: func(s *scene) { putting(s.addRules(), "rules: []")(s) }, problem: "or else redact/salt was"},
		{name: "lost rules", prepare: func(s *scene) { s.Must(s.Derived.Delete(s.t.Context(), s.addRules())) }, problem: "is missing"},
		{name: "an intact secret", prepare: (*scene).addProof, note: "11 stored objects"},
		{
			name: "an altered secret", problem: "secrets/proof-salt was altered",
			prepare: func(s *scene) {
				s.addProof()
				putting("secrets/proof-salt", strings.Repeat("x", 32))(s)
			},
		},
		{
			name: "a secret that an auditor may not read", note: "Not checked: 1 stored object",
			prepare: func(s *scene) {
				s.addProof()
				s.Derived = refusingStore{Blobs: s.Derived, prefix: "secrets/"}
			},
		},
		{
			name: "a list that an auditor may not read",
			prepare: func(s *scene) {
				s.addRow("delivery", delivery)
				s.Derived = refusingStore{Blobs: s.Derived, prefix: "deliveries/"}
			},
			note: "Not checked: 1 stored object",
		},
		{
			name:    "a text that is refused",
			prepare: func(s *scene) { s.Derived = refusingStore{Blobs: s.Derived, prefix: store.BlobKey(digestOf("DEAD"))} },
			problem: "cannot be read: access denied",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScene(t)
			test.prepare(s)
			s.export()
			s.options.Data = s.Matter
			result, problems := s.verify()
			if (problems == "") != (test.problem == "") || result.Problems > 1 || !strings.Contains(problems, test.problem) {
				t.Errorf("want the problem %q, got:\n%s", test.problem, problems)
			}
			if !strings.Contains(result.Summary(), test.note) {
				t.Errorf("want %q, got:\n%s", test.note, result.Summary())
			}
		})
	}
}
