package conformance

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/ledgertest"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/matter/stack"
)

// An exchange is a reply that AWS documents and no emulator gives, to a request whose
// URL or body holds want, and does not hold without.
type exchange struct {
	want, without string
	status        int
	reply         string
}

func scripted(t *testing.T, exchanges ...exchange) *matter.Matter {
	var taken atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := r.URL.String() + string(body)
		next := exchanges[min(int(taken.Add(1)), len(exchanges))-1]
		if !strings.Contains(request, next.want) || next.without != "" && strings.Contains(request, next.without) {
			t.Errorf("got %s, want %q without %q", request, next.want, next.without)
		}
		w.WriteHeader(next.status)
		_, _ = io.WriteString(w, next.reply)
	}))
	t.Cleanup(func() {
		server.Close()
		if int(taken.Load()) != len(exchanges) {
			t.Errorf("got %d requests, want %d", taken.Load(), len(exchanges))
		}
	})
	config := aws.Config{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("a", "b", "")}
	m, err := stack.New(config, `{"format": 2, "id": "m", "row_table": "rows", "event_table": "events",
		"evidence": "evidence", "log": "log", "lanes": {"ingest": {"url": "q"}}}`)
	must(t, err)
	return m.Matter
}

func TestACancelledTransactionIsReadForItsReasons(t *testing.T) {
	cancelled := func(row, event string) exchange {
		return exchange{status: 400, reply: `{"__type": "TransactionCanceledException",
			"CancellationReasons": [{"Code": "` + row + `"}, {"Code": "` + event + `"}]}`}
	}
	row := ledgertest.Item("a")
	advance := func(exchanges ...exchange) error {
		return scripted(t, exchanges...).Table.Advance(t.Context(), row, &ledger.Entry{Subject: row.ID, Seq: 1, JSON: []byte("{}")})
	}
	must(t, advance(cancelled("TransactionConflict", "None"), cancelled("None", "ThrottlingError"), exchange{status: 200, reply: "{}"}))
	err := advance(cancelled("TransactionConflict", "None"), cancelled("ConditionalCheckFailed", "None"))
	if !errors.Is(err, ledger.ErrStale) {
		t.Errorf("losing a race gave %v", err)
	}
	// ErrStale would have the ledger try again for ever.
	if err := advance(cancelled("None", "ConditionalCheckFailed")); err == nil || errors.Is(err, ledger.ErrStale) {
		t.Errorf("an event that exists already gave %v", err)
	}
}

func TestFailuresInsideASuccessfulSend(t *testing.T) {
	first := ledgertest.Item("a").ID
	second := ledgertest.Item("b").ID
	must(t, scripted(t,
		exchange{want: string(first), status: 200, reply: `{"Failed": [{"Id": "1", "Code": "InternalError"}]}`},
		exchange{want: string(second), without: string(first), status: 200, reply: `{}`},
	).Queue.Send(t.Context(), evidence.IngestLane, first, second))
	err := scripted(t, exchange{status: 200, reply: `{"Failed": [{"Id": "0", "Code": "KMS.AccessDenied", "SenderFault": true}]}`}).
		Queue.Send(t.Context(), evidence.IngestLane, first)
	if err == nil || !strings.Contains(err.Error(), "KMS.AccessDenied") {
		t.Errorf("got %v", err)
	}
}

func TestAConflictingCreateIsTriedAgain(t *testing.T) {
	err := scripted(t,
		exchange{status: 409, reply: "<Error><Code>ConditionalRequestConflict</Code></Error>"},
		exchange{status: 412, reply: "<Error><Code>PreconditionFailed</Code></Error>"},
	).Log.Create(t.Context(), "a", store.Bytes([]byte("x")))
	if !errors.Is(err, store.ErrExists) {
		t.Errorf("got %v", err)
	}
}

func TestEncodedKeysAreDecodedAcrossPages(t *testing.T) {
	page := func(body string) string {
		return "<ListVersionsResult><EncodingType>url</EncodingType>" + body + "</ListVersionsResult>"
	}
	m := scripted(t,
		exchange{want: "encoding-type=url", status: 200, reply: page("<IsTruncated>true</IsTruncated>" +
			"<NextKeyMarker>c/a+%01%2B</NextKeyMarker>" +
			"<NextVersionIdMarker>new</NextVersionIdMarker><Version><Key>c/a+%01%2B</Key><VersionId>new</VersionId></Version>")},
		exchange{want: "key-marker=c%2Fa%20%01%2B&", status: 200, reply: page("<Version><Key>c/a+%01%2B</Key>" +
			"<VersionId>old</VersionId></Version>" +
			"<DeleteMarker><Key>c/b</Key><VersionId>marker</VersionId></DeleteMarker>" +
			"<Version><Key>c/b</Key><VersionId>under</VersionId></Version>")},
	)
	var got []store.Listing
	for listing, err := range m.Evidence.List(t.Context(), "c/", "") {
		must(t, err)
		got = append(got, listing)
	}
	want := []store.Listing{{Key: "c/a \x01+", Versions: []string{"old", "new"}}, {Key: "c/b", Versions: []string{"under"}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
