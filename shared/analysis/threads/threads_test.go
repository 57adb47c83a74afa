package threads_test

import (
	"encoding/base64"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"custody/shared/analysis"
	"custody/shared/analysis/analysistest"
	"custody/shared/analysis/threads"
	"custody/shared/evidence"
)

func TestMain(m *testing.M) {
	// The command line is read later, and can ask for more.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "150"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A mail is sent a minute after the one before it, by Ann and about pumps unless it says otherwise.
type mail struct {
	from, subject, body, links string
	id, references, index      string
	attachments                []string
	edit                       func(*evidence.Record)
}

func (m mail) family(blobs analysistest.Blobs, minute int) *analysis.Family {
	r := blobs.File(fmt.Sprint(minute), "Subject: any\n\n"+m.body+"\n"+m.links)
	r.Kind = evidence.Email
	r.EmailFrom = "Ann Ash <ann@example.com>"
	if m.from != "" {
		r.EmailFrom = m.from
	}
	r.EmailSubject = "Pumps"
	if m.subject != "" {
		r.EmailSubject = m.subject
	}
	r.EmailSent = time.Date(2021, time.May, 3, 9, minute, 0, 0, time.UTC)
	r.EmailBodySHA256 = evidence.SumSHA256([]byte(strings.Join(strings.Fields(m.body), "")))
	r.EmailMessageID = m.id
	r.EmailReferences = m.references
	r.EmailConversationIndex = base64.StdEncoding.EncodeToString([]byte(m.index))
	if m.edit != nil {
		m.edit(r)
	}
	var attachments []*evidence.Record
	for _, content := range m.attachments {
		attachments = append(attachments, blobs.File(content, content))
	}
	return analysistest.Family(r, attachments...)
}

func TestWhenTheFirstOfTwoMailsIsInclusive(t *testing.T) {
	const (
		words        = "We will pay 1,000.50 for the pumps on Monday."
		outlook      = "Agreed.\n\n-----Original Message-----\nFrom: Ash, Ann\nSent: Monday\nSubject: Pumps\n\n"
		disclaimer   = "This message is confidential and is meant only for the person to whom it is addressed, so please delete it."
		conversation = "time..a conversation.."
	)
	first := mail{id: "<1@x>", body: words}
	reply := func(body string) mail { return mail{references: "<1@x>", subject: "RE: Pumps", body: body} }
	for _, test := range []struct {
		name          string
		first, second mail
		// reason is empty if the second covers the first.
		reason string
		apart  bool
	}{
		{name: "quoted and wrapped again", first: first, second: reply("Yes.\n> We will pay 1,000.50\n> for the pumps on Monday.")},
		{name: "not quoted", first: first, second: reply("Yes."), reason: "Message"},
		{name: "an inline answer", first: first, second: reply("> We will pay 1,000.50\nNo.\n> for the pumps on Monday."), reason: "Message"},
		{name: "a changed sum", first: first, second: reply("> We will pay 1,000,50 for the pumps on Monday."), reason: "Message"},
		{name: "part of a word", first: mail{id: "<1@x>", body: "able"}, second: reply("unable"), reason: "Message"},
		{name: "a changed subject", first: first, second: mail{references: "<1@x>", subject: "Lunch", body: words}, reason: "Message"},
		{
			name: "a dropped attachment", reason: "Attachment",
			first: mail{id: "<1@x>", body: words, attachments: []string{"prices"}}, second: reply(words),
		},
		{
			name:   "a forwarded attachment",
			first:  mail{id: "<1@x>", body: words, attachments: []string{"prices"}},
			second: mail{references: "<1@x>", body: words, attachments: []string{"more", "prices"}},
		},
		{name: "a lost link", first: mail{id: "<1@x>", body: words, links: "https://x.example/"}, second: reply(words), reason: "Message"},
		{
			name:  "what Outlook adds",
			first: mail{id: "<1@x>", body: "Ask bo@x.org today"}, second: reply("Ask bo@x.org<mailto:bo@x.org> [cid:logo.png@01] today"),
		},
		{
			name: "a draft", reason: "Draft", second: reply(words),
			first: mail{id: "<1@x>", body: words, edit: func(r *evidence.Record) { r.EmailSent = time.Time{} }},
		},
		{
			name: "read in part", reason: "Unread", second: reply(words),
			first: mail{id: "<1@x>", body: words, edit: func(r *evidence.Record) { r.Status = evidence.Excepted }},
		},
		{name: "by conversation index", first: mail{index: conversation, body: words}, second: mail{index: conversation + "reply", body: words}},
		{
			name: "an absent parent joins two replies", reason: "Message",
			first: mail{references: "<0@x>", body: "One"}, second: mail{references: "<0@x>", subject: "Other", body: "Two"},
		},
		{
			name:  "ids in a cycle",
			first: mail{id: "<1@x>", references: "<2@x>", body: words}, second: mail{id: "<2@x>", references: "<1@x>", body: words},
		},
		{name: "no ids, quoted by Outlook", first: mail{body: words}, second: mail{subject: "AW: [ext] Pumps", body: outlook + words}},
		{name: "no ids, short and attributed", first: mail{body: "Yes"}, second: mail{subject: "Re: Pumps", body: outlook + "Yes"}},
		{
			name: "no ids, quoted in part", reason: "Message",
			first: mail{body: words}, second: mail{subject: "Re: Pumps", body: "> pay 1,000.50 for the pumps on\nToo much."},
		},
		{
			name: "no ids, short and by chance", reason: "Message", apart: true,
			first: mail{from: "cy@example.com", body: "Yes"}, second: mail{subject: "Re: Pumps", body: outlook + "Yes"},
		},
		{
			name: "only a subject and a disclaimer in common", reason: "Message", apart: true,
			first:  mail{from: "cy@example.com", body: disclaimer},
			second: mail{subject: "Re: Pumps", body: outlook + words + "\n" + disclaimer},
		},
		{name: "the same words on another day", first: mail{body: words}, second: mail{body: words}, reason: "Message", apart: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			blobs := analysistest.Blobs{}
			one, two := test.first.family(blobs, 1), test.second.family(blobs, 2)
			if err := analysistest.Apply(t.Context(), threads.Analysis{Source: blobs, Scratch: t.TempDir()}, one, two); err != nil {
				t.Fatal(err)
			}
			a, b := one.Documents[0].Thread, two.Documents[0].Thread
			if a.InclusiveReason != test.reason || (a.CoveredBy == 2) != (test.reason == "") || b.InclusiveReason == "" {
				t.Errorf("got %+v and %+v, want the reason %q", a, b, test.reason)
			}
			if (a.ThreadGroup != b.ThreadGroup) != test.apart || !test.apart && a.ThreadID >= b.ThreadID {
				t.Errorf("the mails are %s and %s", a.ThreadID, b.ThreadID)
			}
		})
	}
}

func TestAnEarlierReleasesMailIsThreadedByItsStoredHeaders(t *testing.T) {
	blobs := analysistest.Blobs{}
	one := mail{id: "<1@x>", body: "Shall we?"}.family(blobs, 1)
	two := mail{subject: "Other", body: "No.", edit: func(r *evidence.Record) {
		r.Extractor = "eml/1"
		r.MediaType = "message/rfc822"
		r.Size = new(int64)
		r.SHA256 = blobs.Add("From x\r\nnot a header\r\nREFERENCES: <0@x>\r\n\t<1@x>\r\n\r\nReferences: <9@x>\r\n")
	}}.family(blobs, 2)
	if err := analysistest.Apply(t.Context(), threads.Analysis{Source: blobs, Scratch: t.TempDir()}, one, two); err != nil {
		t.Fatal(err)
	}
	if got, want := two.Documents[0].ThreadID, one.Documents[0].ThreadID+"-0001"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The chain is longer than the part of the table of mails that is held in memory.
func TestALongChainIsCoveredByItsLastMail(t *testing.T) {
	const length = 4500
	blobs := analysistest.Blobs{}
	var families []*analysis.Family
	for n := range length {
		families = append(families, mail{id: fmt.Sprintf("<%d@x>", n), references: fmt.Sprintf("<%d@x>", n-1), body: "Yes"}.family(blobs, n))
	}
	if err := analysistest.Apply(t.Context(), threads.Analysis{Source: blobs, Scratch: t.TempDir()}, families...); err != nil {
		t.Fatal(err)
	}
	for n, f := range families[:length-1] {
		got, next := f.Documents[0].Thread, families[n+1].Documents[0].Thread
		if got.CoveredBy != length || got.ThreadGroup != next.ThreadGroup || got.ThreadID >= next.ThreadID || len(got.ThreadID) > 255 {
			t.Fatalf("mail %d is %+v, and the next %+v", n, got, next)
		}
	}
}

// drawMails makes conversations in which replies quote faithfully, or cut, alter or interrupt what they quote.
func drawMails(t *rapid.T) []mail {
	word := rapid.SampledFrom([]string{"pay", "not", "10", "-10", "1.0", "Yes", "pumps"})
	var mails []mail
	for n := range rapid.IntRange(2, 9).Draw(t, "mails") {
		m := mail{
			body:        strings.Join(rapid.SliceOfN(word, 0, 7).Draw(t, "own"), " "),
			subject:     rapid.SampledFrom([]string{"Re: Pumps", "Pumps", "Fw: Lunch"}).Draw(t, "subject"),
			attachments: rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 0, 2).Draw(t, "attachments"),
			id:          fmt.Sprintf("<%d@x>", min(n, 6)),
		}
		if parent := n - rapid.IntRange(1, 3).Draw(t, "parent"); parent >= 0 {
			quoted := plainWords(mails[parent].body)
			if at := rapid.IntRange(0, 2*len(quoted)).Draw(t, "change"); at > 0 && at < len(quoted) {
				quoted = slices.Replace(quoted, at, at+rapid.IntRange(0, 1).Draw(t, "cut"), word.Draw(t, "inserted"))
			}
			m.body += "\nOn Monday, Ann wrote:\n> " + strings.Join(quoted, rapid.SampledFrom([]string{" ", "\n> "}).Draw(t, "wrap"))
			m.references = rapid.SampledFrom([]string{mails[parent].id, ""}).Draw(t, "references")
		}
		mails = append(mails, m)
	}
	return mails
}

func plainWords(body string) []string {
	return slices.DeleteFunc(strings.Fields(body), func(word string) bool { return word == ">" })
}

func TestAMailThatIsNotInclusiveIsWhollyInTheOneThatItNames(t *testing.T) {
	scratch := t.TempDir()
	covered := 0
	rapid.Check(t, func(t *rapid.T) {
		mails := drawMails(t)
		// thread returns each mail's fields, with CoveredBy as an index of mails, from 1.
		thread := func(order []int) []analysis.Thread {
			blobs := analysistest.Blobs{}
			var families []*analysis.Family
			for _, n := range order {
				families = append(families, mails[n].family(blobs, n/2))
				families[len(families)-1].Documents[0].Record.ItemID = evidence.RootID("c", fmt.Sprint(n))
			}
			if err := analysistest.Apply(t.Context(), threads.Analysis{Source: blobs, Scratch: scratch}, families...); err != nil {
				t.Fatal(err)
			}
			results := make([]analysis.Thread, len(mails))
			for place, n := range order {
				results[n] = families[place].Documents[0].Thread
				if cover := results[n].CoveredBy; cover != 0 {
					results[n].CoveredBy = int64(order[cover-1]) + 1
				}
			}
			return results
		}
		order := make([]int, len(mails))
		for n := range order {
			order[n] = n
		}
		results := thread(order)
		if shuffled := thread(rapid.Permutation(order).Draw(t, "order")); !slices.Equal(results, shuffled) {
			t.Fatalf("one order gives %+v, and another %+v", results, shuffled)
		}
		for n, result := range results {
			if result.InclusiveReason != "" {
				continue
			}
			covered++
			m, cover, coverResult := mails[n], mails[result.CoveredBy-1], results[result.CoveredBy-1]
			run := func(m mail) string {
				return strings.Join(slices.Concat([]string{""}, plainWords(m.body), []string{""}), " ")
			}
			lacks := func(attachment string) bool { return !slices.Contains(cover.attachments, attachment) }
			if !strings.Contains(run(cover), run(m)) || slices.ContainsFunc(m.attachments, lacks) ||
				strings.Contains(m.subject, "Lunch") != strings.Contains(cover.subject, "Lunch") {
				t.Fatalf("%+v is not all in %+v", m, cover)
			}
			if coverResult.InclusiveReason == "" || coverResult.ThreadGroup != result.ThreadGroup {
				t.Fatalf("%+v is covered by %+v", result, coverResult)
			}
		}
	})
	if covered == 0 {
		t.Error("no mail was ever covered")
	}
}
