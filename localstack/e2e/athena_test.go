//go:build athena

package e2e

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"custody/localstack/emulator"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// An engine runs a query whose question mark, if it has one, stands for argument.
type engine func(t *testing.T, sql, argument string) []row

// TestAthena is what `make test-athena` runs.
func TestAthena(t *testing.T) {
	engines := os.Getenv("CUSTODY_TEST_ENGINES")
	if engines == "" {
		t.Fatal("run this test with make test-athena")
	}
	started := time.Now()
	d := troubledMatter(t)
	for name, start := range map[string]func(*testing.T, string, deployment) engine{"DuckDB": startDuckDB, "Trino": startTrino} {
		t.Run(name, func(t *testing.T) {
			run := start(t, engines, d)
			checks := answers(d.rows(), started)
			t.Run("every value", func(t *testing.T) {
				sameValues(t, run(t, "SELECT * FROM items", ""), parseRows(t, d.custody(emulator.Auditor, 0, "items")))
			})
			for _, query := range d.Stack.OfType("AWS::Athena::NamedQuery") {
				name := query.Properties.Get("Name").String()
				check := checks[name]
				delete(checks, name)
				t.Run(name, func(t *testing.T) {
					if check == nil {
						t.Fatal("nothing checks this query's answer")
					}
					check(t, func(argument string) []row { return run(t, query.Properties.Get("QueryString").String(), argument) })
				})
			}
			if len(checks) > 0 {
				t.Errorf("the template lacks %v", slices.Sorted(maps.Keys(checks)))
			}
		})
	}
}

const unreadable = `{"Records": "not what S3 sends"`

// troubledMatter holds one of everything that the queries look for, and two
// exports, of which only the second may be seen.
func troubledMatter(t *testing.T) deployment {
	d := deploy(t, map[string]string{"Attempts": "5"})
	uploaded := files{
		"alice/first.eml":  mail(1, recipients, files{"memo.txt": "The same memo.\n", "terms.txt": "Net 30 days.\n"}.zip(t)),
		"alice/inbox.mbox": mailbox(2), "bob/memo's copy é.txt": "The same memo.\n", "bob/empty.txt": "", "bob/also empty.txt": "",
	}
	listed := maps.Clone(uploaded)
	listed["bob/absent.txt"], uploaded["bob/extra.txt"] = "Never uploaded.\n", "On no list.\n"
	d.process(3, uploaded.write(t), "--hashlist", listed.hashList(t))
	d.custody(emulator.Operator, 0, "export")

	add := func(collection string, content files, flags ...string) {
		d.custody(emulator.Uploader, 0, append([]string{"upload", content.write(t), "--collection", collection, "--ocr", "off"}, flags...)...)
		d.custody(emulator.Operator, 0, "close", collection)
		d.custody(emulator.Auditor, 3, "status", "--watch")
	}
	d.SetFaults(emulator.Faults{Fail: 1, Only: func(call emulator.Call) bool {
		return call.Operation == "GetObject" && strings.Contains(call.Resource, "cursed")
	}})
	add("d", files{"carol/cursed.txt": "Given up on.\n", "carol/cursed once.txt": "Retried.\n"})
	d.SetFaults(emulator.Faults{})
	d.custody(emulator.Operator, 3, "retry", "--item", "d/carol/cursed once.txt", "--wait")
	d.custody(emulator.Operator, 0, "write-off", "d/carol/cursed.txt", "--reason", "a test")
	// Straight into the store, since custody upload would notice the difference itself.
	operator := d.Open(t, emulator.Operator)
	for key, content := range (files{"_hashlists/e/SHA256SUMS": fmt.Sprintf("%x  dave/changed.txt\n", sha256.Sum256(nil)),
		"e/dave/changed.txt": "The same memo.\n"}) {
		_, err := operator.Evidence.Put(t.Context(), key, strings.NewReader(content), store.Notes{})
		must(t, err)
	}
	_, err := sqs.NewFromConfig(d.Administrator()).SendMessage(t.Context(), &sqs.SendMessageInput{
		QueueUrl: &d.Stack.Resources["IngestQueue"].Ref, MessageBody: new(unreadable),
	})
	must(t, err)
	await(t, "the message is kept and the changed file is quarantined", func() bool {
		for _, err := range operator.Table.Rows(t.Context(), ledger.MessageClass) {
			must(t, err)
			return tally(d.rows(), "status")["quarantined"] == 1
		}
		return false
	})
	d.custody(emulator.Operator, 0, "export")
	return d
}

// cells holds some columns of a row, as plain writes them.
type cells map[string]string

// want requires exactly these rows, in order. Columns that are not named may hold anything.
func want(t *testing.T, rows []row, wanted ...cells) {
	t.Helper()
	if len(rows) != len(wanted) {
		t.Errorf("got the rows %v, want %v", rows, wanted)
		return
	}
	for i, r := range rows {
		for column, value := range wanted[i] {
			if got := plain(r[column]); got != value {
				t.Errorf("row %d has the %s %q, want %q", i+1, column, got, value)
			}
		}
	}
}

// plain writes a value in one way, whichever engine gave it.
func plain(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case float64:
		return fmt.Sprintf("%.0f", value)
	case string:
		for _, layout := range []string{time.DateTime, time.DateTime + "-07"} {
			if when, err := time.Parse(layout, value); err == nil {
				return when.UTC().Format(time.RFC3339Nano)
			}
		}
	}
	return fmt.Sprint(value)
}

func where(rows []row, column, value string) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return plain(r[column]) != value })
}

func sum(rows []row, column string) (total int) {
	for _, r := range rows {
		var n int
		// A null adds nothing.
		_, _ = fmt.Sscan(plain(r[column]), &n)
		total += n
	}
	return total
}

// sameValues compares an engine's reading of the Parquet with `custody items`.
func sameValues(t *testing.T, got, items []row) {
	if len(got) != len(items) {
		t.Fatalf("the table has %d rows, want %d", len(got), len(items))
	}
	for _, item := range items {
		for column, value := range item {
			want(t, where(got, "item_id", plain(item["item_id"])), cells{column: plain(value)})
		}
	}
}

// A check calls ask with each argument that it has an answer for.
type check func(t *testing.T, ask func(argument string) []row)

func answers(items []row, started time.Time) map[string]check {
	const memo = "alice/first.eml/papers.zip/memo.txt"
	return map[string]check{
		"chain-of-custody": func(t *testing.T, ask func(string) []row) {
			chain := ask("c/" + memo)
			if paths := tally(chain, "path"); len(paths) != 2 || chain[0]["path"] != "alice/first.eml" || plain(chain[0]["seq"]) != "1" {
				t.Errorf("the chain is %v", chain)
			}
			want(t, where(chain, "event_type", "committed"),
				cells{"path": "alice/first.eml", "status": "extracted"},
				cells{"path": memo, "status": "extracted"})
			want(t, chain[len(chain)-1:], cells{"sha256": fmt.Sprintf("%x", sha256.Sum256([]byte("The same memo.\n")))})
			retried := ask(string(evidence.RootID("d", "carol/cursed once.txt")))
			steps := slices.DeleteFunc(retried, func(r row) bool {
				return !slices.Contains([]any{"dead_lettered", "retried", "committed"}, r["event_type"])
			})
			want(t, steps, cells{"event_type": "dead_lettered"}, cells{"event_type": "retried"}, cells{"event_type": "committed"})
			want(t, ask("c/no such file"))
		},
		"exceptions": func(t *testing.T, ask func(string) []row) {
			want(t, ask(""),
				cells{"exception": "empty", "collection": "c", "custodian": "bob", "path": "bob/also empty.txt", "size": "0"},
				cells{"exception": "empty", "collection": "c", "custodian": "bob", "path": "bob/empty.txt", "size": "0"})
		},
		"dead-letters": func(t *testing.T, ask func(string) []row) {
			letters := ask("")
			want(t, letters,
				cells{"class": "item", "path": "carol/cursed.txt", "written_off": "true"},
				cells{"class": "message", "path": "null", "written_off": "false"})
			if len(letters) == 2 && (sum(letters[:1], "attempts") < 5 || !strings.Contains(plain(letters[0]["last_error"]), "an injected failure") ||
				!strings.Contains(plain(letters[1]["data"]), "not what S3 sends")) {
				t.Errorf("the dead letters are %v", letters)
			}
		},
		"integrity-by-collection": func(t *testing.T, ask func(string) []row) {
			want(t, ask(""),
				cells{
					"collection": "c", "files": "7", "matched": "5", "mismatch": "0", "missing": "1",
					"unlisted": "1", "unverified": "0", "unchecked": "0", "of_which_written_off": "0",
				},
				cells{
					"collection": "d", "files": "2", "matched": "0", "mismatch": "0", "missing": "0",
					"unlisted": "0", "unverified": "2", "unchecked": "0", "of_which_written_off": "1",
				},
				cells{
					"collection": "e", "files": "1", "matched": "0", "mismatch": "1", "missing": "0",
					"unlisted": "0", "unverified": "0", "unchecked": "0", "of_which_written_off": "0",
				})
		},
		"inventory": func(t *testing.T, ask func(string) []row) {
			groups := ask("")
			want(t, where(groups, "custodian", "alice"),
				cells{"kind": "container", "media_type": "application/mbox", "items": "1", "not_extracted": "0"},
				cells{"kind": "container", "media_type": "application/zip", "items": "1", "not_extracted": "0"},
				cells{"kind": "document", "media_type": "text/plain", "items": "2", "not_extracted": "0"},
				cells{"kind": "email", "media_type": "message/rfc822", "items": "3", "not_extracted": "0"})
			if sum(groups, "items") != len(items) || sum(groups, "bytes") != sum(items, "size") || sum(groups, "not_extracted") != 5 {
				t.Errorf("the groups do not add up to the %d items: %v", len(items), groups)
			}
		},
		"duplicates": func(t *testing.T, ask func(string) []row) {
			want(t, ask(""),
				cells{"copies": "2", "size": "15", "path": memo},
				cells{"copies": "2", "size": "15", "path": "bob/memo's copy é.txt"})
		},
		"family-tree": func(t *testing.T, ask func(string) []row) {
			for _, member := range []string{"c/" + memo, string(evidence.RootID("c", "alice/first.eml"))} {
				want(t, ask(member),
					cells{"depth": "0", "path": "alice/first.eml"},
					cells{"depth": "1", "path": "alice/first.eml/papers.zip"},
					cells{"depth": "2", "path": memo},
					cells{"depth": "2", "path": "alice/first.eml/papers.zip/terms.txt"})
			}
			want(t, ask("c/bob/memo's copy é.txt"),
				cells{"depth": "0", "parent_id": "null"})
		},
		"throughput-by-hour": func(t *testing.T, ask func(string) []row) {
			hours := ask("")
			committed := append(where(items, "status", "extracted"), where(items, "status", "exception")...)
			if sum(hours, "items") != len(committed) || sum(hours, "bytes") != sum(committed, "size") || sum(hours, "exceptions") != 2 ||
				sum(hours, "failed_attempts") < 8 {
				t.Errorf("%d items were committed, and the hours are %v", len(committed), hours)
			}
			for _, hour := range hours {
				when, err := time.Parse(time.RFC3339, plain(hour["hour_start"]))
				if err != nil || when.Minute() != 0 || when.Before(started.Truncate(time.Hour)) || when.After(time.Now()) {
					t.Errorf("an hour starts at %v (%v)", hour["hour_start"], err)
				}
			}
		},
	}
}

// examples returns the blocks of SQL in a page of the docs.
func examples(t *testing.T, page string) (blocks []string) {
	text, err := os.ReadFile(filepath.Join(account.Root, "docs", page))
	must(t, err)
	for _, match := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no SQL", page)
	}
	return blocks
}
