package stack_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"custody/shared/backend/ledger"
	"custody/shared/matter/stack"
)

// A network stands in for the HTTP client, so these tests open no socket.
type network = func() (*http.Response, error)

func answer(status int, body io.Reader) (*http.Response, error) {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(body), ContentLength: -1}, nil
}

func healthy() (*http.Response, error) { return answer(http.StatusOK, strings.NewReader("{}")) }

func unreachable() (*http.Response, error) {
	return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ENETUNREACH}
}

func noNames() (*http.Response, error) {
	return nil, &net.OpError{Op: "dial", Net: "tcp", Err: &net.DNSError{Err: "no such host", IsNotFound: true}}
}

func cutReply() (*http.Response, error) {
	return answer(http.StatusOK, iotest.ErrReader(&net.OpError{Op: "read", Net: "tcp", Err: syscall.EHOSTUNREACH}))
}

func serverError() (*http.Response, error) {
	return answer(http.StatusInternalServerError, strings.NewReader("{}"))
}

func TestACommandWaitsForTheNetwork(t *testing.T) {
	for _, test := range []struct {
		name     string
		trouble  network
		lasts    time.Duration
		survives bool
		// within bounds the time to give up.
		within                      time.Duration
		fromStart, worker, canceled bool
	}{
		{name: "no route", trouble: unreachable, lasts: 10 * time.Minute, survives: true},
		{name: "no name server", trouble: noNames, lasts: 10 * time.Minute, survives: true},
		{name: "replies that are cut", trouble: cutReply, lasts: 10 * time.Minute, survives: true},
		{name: "not for ever", trouble: unreachable, lasts: time.Hour, within: 15 * time.Minute},
		{name: "not after Ctrl-C", trouble: unreachable, lasts: time.Hour, canceled: true, within: time.Minute},
		{name: "not for an address that never answered", trouble: unreachable, lasts: time.Hour, fromStart: true, within: 4 * time.Second},
		{name: "not for the server's own errors", trouble: serverError, lasts: time.Hour, within: 4 * time.Second},
		{name: "not in a worker", trouble: unreachable, lasts: time.Hour, worker: true, within: 4 * time.Second},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			synctest.Test(t, func(t *testing.T) {
				var troubleEnds time.Time
				config := aws.Config{
					Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1"),
					Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
						return aws.Credentials{AccessKeyID: "dummy", SecretAccessKey: "dummy"}, nil
					}),
					HTTPClient: smithyhttp.ClientDoFunc(func(*http.Request) (*http.Response, error) {
						if time.Now().Before(troubleEnds) {
							return test.trouble()
						}
						return healthy()
					}),
				}
				notices := 0
				if !test.worker {
					(&stack.Patience{Notify: func() { notices++ }}).Adjust(&config)
				}
				m, err := stack.New(config, `{"format": 1, "id": "test", "row_table": "rows"}`)
				if err != nil {
					t.Fatal(err)
				}
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				answered := func() bool {
					_, err := m.Table.Load(ctx, ledger.MatterID())
					return errors.Is(err, ledger.ErrNotFound)
				}
				if !test.fromStart && !answered() {
					t.Fatal("the first request failed")
				}
				if test.canceled {
					time.AfterFunc(30*time.Second, cancel)
				}
				start := time.Now()
				troubleEnds = start.Add(test.lasts)
				survived := answered()
				if took := time.Since(start); survived != test.survives || !survived && took > test.within {
					t.Errorf("after %v the request has succeeded: %v", took, survived)
				}
				if survived && (notices < 5 || notices > 11) {
					t.Errorf("the user was told %d times in ten minutes", notices)
				}
			})
		})
	}
}
