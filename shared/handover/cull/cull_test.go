package cull_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/handovertest"
	"custody/shared/handover/options"
)

type item = handovertest.Item

var (
	file    = handovertest.File
	archive = handovertest.Archive
	mail    = handovertest.Mail
)

// fates returns the paths that have each fate, in order.
func fates(t *testing.T, m *handovertest.Matter, request cull.Request) map[cull.Fate][]string {
	paths := map[cull.Fate][]string{}
	_, err := cull.Run(t.Context(), m.Matter, request, func(f *cull.Family) error {
		for _, member := range f.Members {
			paths[member.Fate] = append(paths[member.Fate], member.Record.Path)
			slices.Sort(paths[member.Fate])
		}
		return nil
	})
	m.Must(err)
	return paths
}

func only(names ...string) func(*cull.Request) {
	return func(r *cull.Request) {
		r.Options.Only = &options.List{Name: "only.txt"}
		r.Only = func(yield func(*cull.Listed, error) bool) {
			for i := 0; i < len(names) && yield(&cull.Listed{Line: i + 1, Name: names[i]}, nil); i++ {
			}
		}
	}
}

func TestWhatEachFilterKeeps(t *testing.T) {
	m := handovertest.New(t)
	logo := file("logo", "logo").Failing(evidence.NeedsOCR).With(func(i *item) {
		i.Inline = true
		i.Kind = evidence.Image
	})
	m.Collect("c", mail("ann/m", "s", 2020, file("bill", "invoice")), mail("ann/n", "t", 2020, logo),
		file("ann/memo", "pumps"), file("bob/memo", "pumps"))
	for _, test := range []struct {
		name string
		edit func(*cull.Request)
		kept []string
		// others is the fate of at least one of the rest.
		others cull.Fate
	}{
		{
			name: "a custodian, whose copy becomes the master", edit: func(r *cull.Request) { r.Options.KeepCustodians = []string{"bob"} },
			kept: []string{"bob/memo"}, others: cull.Filtered,
		},
		{
			name: "a kind, with its family", edit: func(r *cull.Request) { r.Options.Kinds = []string{"image"} },
			kept: []string{"ann/n", "ann/n/logo"}, others: cull.Filtered,
		},
		{
			name: "no undated families", edit: func(r *cull.Request) { r.Options.SkipUndated = true },
			kept: []string{"ann/m", "ann/m/bill", "ann/n", "ann/n/logo"}, others: cull.Undated,
		},
		{
			name: "a list that names an attachment and a duplicate", edit: only(`C\Ann\m\bill`, string(evidence.RootID("c", "bob/memo"))),
			kept: []string{"ann/m", "ann/m/bill", "bob/memo"}, others: cull.NotListed,
		},
		{
			name: "terms, and what could not be searched", edit: func(r *cull.Request) { r.Options.Terms = []string{"invoice"} },
			kept: []string{"ann/m", "ann/m/bill", "ann/n", "ann/n/logo"}, others: cull.NoHit,
		},
		{
			name: "terms alone", kept: []string{"ann/memo"}, others: cull.NoHit,
			edit: func(r *cull.Request) {
				r.Options.Terms = []string{"pump*"}
				r.Options.SkipUnsearchable = true
			},
		},
		{
			name: "no inline pictures", edit: func(r *cull.Request) { r.Options.SkipInline = true },
			kept: []string{"ann/m", "ann/m/bill", "ann/memo", "ann/n"}, others: cull.InlinePicture,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			request := cull.Request{Options: options.Default()}
			test.edit(&request)
			if got := fates(t, m, request); !slices.Equal(got[cull.New], test.kept) || len(got[test.others]) == 0 {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestAListThatNamesNothingIsRefused(t *testing.T) {
	m := handovertest.New(t)
	m.Collect("c", file("ann/a", "a"))
	request := cull.Request{Options: options.Default()}
	only("ann/a", "ann/b", "ann/a")(&request)
	_, err := cull.Run(t.Context(), m.Matter, request, func(*cull.Family) error { return nil })
	if _, ok := errors.AsType[*options.Error](err); !ok || !strings.Contains(err.Error(), `: line 2 ("ann/b");`) {
		t.Errorf("got %v", err)
	}
}

func TestWithdrawnAndRetiredItemsGoNowhere(t *testing.T) {
	m := handovertest.New(t)
	m.Collect("c", mail("ann/m", "s", 2020, file("old", "pumps")), file("ann/wrong", "pumps"), file("bob/right", "pumps"))
	m.Edit(evidence.RootID("c", "ann/wrong"), func(row *ledger.Row) { row.Item.Record.Withdrawn = "A mistake" })
	m.Edit(evidence.ChildID(evidence.RootID("c", "ann/m"), "0"), func(row *ledger.Row) { row.Item.Record.Retired = true })
	o := options.Default()
	o.Terms = []string{"pumps"}
	want := map[cull.Fate][]string{
		cull.New: {"bob/right"}, cull.NoHit: {"ann/m"}, cull.Superseded: {"ann/m/old"}, cull.Withdrawn: {"ann/wrong"},
	}
	if diff := cmp.Diff(want, fates(t, m, cull.Request{Options: o})); diff != "" {
		t.Error(diff)
	}
}

func TestMastersAndScopes(t *testing.T) {
	type document struct{ Custodians, Paths []string }
	ann, bob, both := []string{"ann"}, []string{"bob"}, []string{"ann", "bob"}
	m := handovertest.New(t)
	// Bob's copy has its attachments in another order, and one under another name.
	a, b := file("a", "a"), file("b", "b")
	m.Collect("c", mail("bob/0", "s", 2020, b, file("c", "a")), mail("ann/2", "s", 2020, a, b), mail("ann/1", "s", 2020, a, b))
	for _, test := range []struct {
		name string
		edit func(*options.Options)
		want []document
	}{
		{name: "across custodians", edit: func(*options.Options) {}, want: []document{
			{Custodians: both, Paths: []string{"ann/1", "ann/2", "bob/0"}},
			{Custodians: both, Paths: []string{"ann/1/a", "ann/2/a", "bob/0/c"}},
			{Custodians: both, Paths: []string{"ann/1/b", "ann/2/b", "bob/0/b"}},
		}},
		{name: "bob first", edit: func(o *options.Options) { o.Custodians = bob }, want: []document{
			{Custodians: []string{"bob", "ann"}, Paths: []string{"bob/0", "ann/1", "ann/2"}},
			{Custodians: []string{"bob", "ann"}, Paths: []string{"bob/0/b", "ann/1/b", "ann/2/b"}},
			{Custodians: []string{"bob", "ann"}, Paths: []string{"bob/0/c", "ann/1/a", "ann/2/a"}},
		}},
		{name: "within a custodian", edit: func(o *options.Options) { o.Dedupe = options.ByCustodian }, want: []document{
			{Custodians: ann, Paths: []string{"ann/1", "ann/2"}},
			{Custodians: ann, Paths: []string{"ann/1/a", "ann/2/a"}},
			{Custodians: ann, Paths: []string{"ann/1/b", "ann/2/b"}},
			{Custodians: bob, Paths: []string{"bob/0"}},
			{Custodians: bob, Paths: []string{"bob/0/b"}},
			{Custodians: bob, Paths: []string{"bob/0/c"}},
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			request := cull.Request{Options: options.Default()}
			test.edit(&request.Options)
			var got []document
			_, err := cull.Run(t.Context(), m.Matter, request, func(f *cull.Family) error {
				for _, d := range f.Documents {
					got = append(got, document{d.Custodians, d.Paths})
				}
				return nil
			})
			if diff := cmp.Diff(test.want, got); diff != "" || err != nil {
				t.Error(diff, err)
			}
		})
	}
}

func TestWhatCountsAsADuplicate(t *testing.T) {
	a, b, torn := file("a.txt", "a"), file("b.txt", "b"), file("t.doc", "t").Failing(evidence.Corrupt)
	to := func(column string) func(*item) { return func(i *item) { i.EmailTo = column } }
	draft := func(i *item) { i.EmailSent = time.Time{} }
	saying := func(text string) func(*item) { return func(i *item) { i.Text = "From: a\n\n" + text } }
	long := "body" + strings.Repeat(" ", 1<<20)
	noBytes := archive("z", file("x", "").Failing(evidence.Encrypted))
	for _, test := range []struct {
		name       string
		one, other item
		same       bool
	}{
		{name: "the same bytes", one: file("1", "a"), other: file("2", "a"), same: true},
		{name: "other bytes", one: a, other: b},
		{name: "one copy failed", one: a.Failing(evidence.Timeout), other: a},
		{name: "no bytes at all", one: noBytes, other: noBytes},
		{name: "an attachment and a file", one: mail("1", "s", 2020, a), other: a},
		{name: "attachments in any order", one: mail("1", "s", 2020, a, b), other: mail("2", "s", 2020, b, a), same: true},
		{name: "one attachment more", one: mail("1", "s", 2020, a), other: mail("2", "s", 2020, a, a)},
		{
			name: "attached mail", same: true,
			one:   mail("1", "s", 2020, mail("3", "t", 2019, a)),
			other: mail("2", "s", 2020, mail("4", "t", 2019, a)),
		},
		{
			name:  "attached mail that varies",
			one:   mail("1", "s", 2020, mail("3", "t", 2019, a)),
			other: mail("2", "s", 2020, mail("4", "t", 2019, b)),
		},
		{
			name: "names, case and order", same: true,
			one:   mail("1", "s", 2020).With(to("B <B@x>, a@x")),
			other: mail("2", "s", 2020).With(to("A <a@x>, b@x")),
		},
		{name: "a blind copy", one: mail("1", "s", 2020), other: mail("2", "s", 2020).With(func(i *item) { i.EmailBcc = "a@x" })},
		{name: "to or cc", one: mail("1", "s", 2020).With(to("a@x")), other: mail("2", "s", 2020).With(func(i *item) { i.EmailCc = "a@x" })},
		{
			name: "a fraction of a second", same: true,
			one:   mail("1", "s", 2020),
			other: mail("2", "s", 2020).With(func(i *item) { i.EmailSent = i.EmailSent.Add(time.Second / 2) }),
		},
		{name: "another time", one: mail("1", "s", 2020), other: mail("2", "s", 2021)},
		{name: "another subject", one: mail("1", "s", 2020), other: mail("2", "S", 2020)},
		{
			name:  "another body",
			one:   mail("1", "s", 2020),
			other: mail("2", "s", 2020).With(func(i *item) { i.EmailBodySHA256 = evidence.SumSHA256(nil) }),
		},
		{
			name: "a body wrapped otherwise", same: true,
			one:   mail("1", "s", 2020).With(saying("bo\ndy\n\nmore")),
			other: mail("2", "s", 2020).With(saying("body\n\nMore.")),
		},
		{
			name:  "more, in a long text",
			one:   mail("1", "s", 2020).With(saying(long + "\nyes")),
			other: mail("2", "s", 2020).With(saying(long + "\nno")),
		},
		{
			name:  "a link in attached mail",
			one:   mail("1", "s", 2020, mail("3", "t", 2019).With(saying("body\ntel:1"))),
			other: mail("2", "s", 2020, mail("4", "t", 2019).With(saying("body\ntel:2"))),
		},
		{name: "drafts", one: mail("1", "s", 2020).With(draft), other: mail("2", "s", 2020).With(draft)},
		{name: "an unreadable member", one: mail("1", "s", 2020, torn), other: mail("2", "s", 2020, torn)},
		{name: "that, in the same bytes", one: mail("1", "s", 2020, torn), other: mail("1", "s", 2020, torn), same: true},
		{
			name: "a scan", same: true,
			one:   mail("1", "s", 2020, a.Failing(evidence.NeedsOCR)),
			other: mail("2", "s", 2020, a.Failing(evidence.NeedsOCR)),
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := handovertest.New(t)
			test.one.Name = "ann/" + test.one.Name
			test.other.Name = "bob/" + test.other.Name
			m.Collect("c", test.one, test.other)
			if got := fates(t, m, cull.Request{Options: options.Default()}); (len(got[cull.Duplicate]) > 0) != test.same {
				t.Errorf("got %q", got)
			}
		})
	}
}
