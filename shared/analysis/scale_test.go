//go:build unix

package analysis_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"custody/shared/analysis"
	"custody/shared/analysis/analysistest"
	"custody/shared/analysis/search"
	"custody/shared/analysis/threads"
	"custody/shared/evidence"
	"custody/shared/testkit/usage"
)

// A mailbox makes its mails as they are asked for, so that only the analysis takes memory.
// Each quotes the one before it, and the words follow Zipf's law, as those of a language do.
type mailbox struct {
	mails, threadLength int
	withIDs             bool
	// texts are used in turn.
	texts []string
}

// word spells a number with letters, so that common words are short.
func word(n uint64) string {
	var letters []byte
	for n = n*7919 + 30; n > 0; n /= 26 {
		letters = append(letters, byte('a'+n%26))
	}
	return string(letters)
}

func newMailbox(mails, threadLength int, withIDs bool) *mailbox {
	box := &mailbox{mails: mails, threadLength: threadLength, withIDs: withIDs}
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 2, 50_000)
	var paragraphs []string
	for range 1009 {
		var text strings.Builder
		for i := range 200 {
			text.WriteString(word(zipf.Uint64()) + []string{" ", " ", " ", ", ", " ", " ", " ", " ", " ", ".\n"}[i%10])
		}
		paragraphs = append(paragraphs, text.String())
	}
	quoted := paragraphs[len(paragraphs)-1]
	for _, own := range paragraphs {
		box.texts = append(box.texts, "From: ann@example.com\n\n"+own+"On Monday, Ann wrote:\n> "+strings.ReplaceAll(quoted, "\n", "\n> "))
		quoted = own
	}
	return box
}

func (m *mailbox) text(n int) string { return m.texts[n%len(m.texts)] }

func (m *mailbox) Content(context.Context, *evidence.Record) (io.ReadCloser, error) {
	return nil, io.ErrUnexpectedEOF
}

func (m *mailbox) Text(_ context.Context, r *evidence.Record) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(m.text(int(r.Position)))), nil
}

func (m *mailbox) families() (families analysis.Families, bytes int64) {
	var digests []evidence.Digest
	for n := range m.texts {
		digests = append(digests, evidence.SumSHA256([]byte(m.text(n))))
		bytes += int64(len(m.text(n)))
	}
	return func(yield func(*analysis.Family, error) bool) {
		for n := range m.mails {
			r := &evidence.Record{ItemID: evidence.RootID("c", fmt.Sprint(n)), Position: int64(n), Status: evidence.Extracted}
			r.TextSHA256 = digests[n%len(digests)]
			r.SHA256 = r.TextSHA256
			r.Kind = evidence.Email
			r.EmailFrom = "ann@example.com"
			r.EmailSent = time.Unix(1e9+int64(n), 0)
			r.EmailSubject = fmt.Sprint("Re: Order ", n/m.threadLength)
			if m.withIDs {
				r.EmailMessageID = fmt.Sprintf("<%d@x>", n)
			}
			if m.withIDs && n%m.threadLength > 0 {
				r.EmailReferences = fmt.Sprintf("<%d@x> <%d@x>", n-n%m.threadLength, n-1)
			}
			if !yield(analysistest.Family(r), nil) {
				return
			}
		}
	}, bytes * int64(m.mails) / int64(len(digests))
}

func measure(b *testing.B, box *mailbox, a analysis.Analysis) {
	families, bytes := box.families()
	stop := usage.WatchHeap()
	before := usage.ProcessorTime(b)
	for b.Loop() {
		for _, err := range a.Apply(b.Context(), families) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
	seconds := (usage.ProcessorTime(b) - before).Seconds() / float64(b.N)
	b.ReportMetric(seconds, "cpu-s/op")
	b.ReportMetric(float64(bytes)/1e6/seconds, "MB/cpu-s")
	b.ReportMetric(float64(stop())/1e6, "peak-heap-MB")
}

func BenchmarkSearch(b *testing.B) {
	var texts []string
	for i := range uint64(10) {
		w := func(n uint64) string { return word(20 + 37*i + n*n*n) }
		texts = append(texts, w(1), w(2)+" "+w(3), w(4)[:3]+"*", "*"+w(5)[1:], w(6)+"~", w(7)[:2]+"%"+w(7)[2:], w(8)+" W/5 "+w(9)[:3]+"*",
			"("+w(10)+" OR "+w(11)+") PRE/10 "+w(12), w(13)+" AND NOT "+w(14), w(15)+" NOT W/3 "+w(16))
	}
	terms, err := search.Parse(texts)
	if err != nil {
		b.Fatal(err)
	}
	for _, mails := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(mails), func(b *testing.B) {
			box := newMailbox(mails, 10, true)
			measure(b, box, search.New(box, terms))
		})
	}
}

func BenchmarkThreads(b *testing.B) {
	for _, shape := range []struct {
		name         string
		threadLength int
		withIDs      bool
	}{
		{name: "threads of 10", threadLength: 10, withIDs: true},
		{name: "one thread", threadLength: 1 << 30, withIDs: true},
		{name: "one thread without ids", threadLength: 1 << 30},
	} {
		for _, mails := range []int{2_000, 20_000} {
			b.Run(fmt.Sprint(shape.name, "/", mails), func(b *testing.B) {
				box := newMailbox(mails, shape.threadLength, shape.withIDs)
				measure(b, box, threads.Analysis{Source: box, Scratch: b.TempDir()})
			})
		}
	}
}
