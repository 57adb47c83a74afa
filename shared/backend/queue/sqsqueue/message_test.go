package sqsqueue_test

import (
	"slices"
	"strings"
	"testing"

	"custody/shared/backend/queue"
	"custody/shared/backend/queue/sqsqueue"
	"custody/shared/evidence"
)

func TestDecode(t *testing.T) {
	id := strings.Repeat("a1", 16)
	for body, want := range map[string][]queue.Message{
		`{"id":"` + id + `"}`:                            {{ID: evidence.ItemID(id)}},
		`{"Service":"Amazon S3","Event":"s3:TestEvent"}`: nil,
		`{"Records":[{"s3":{"object":{"key":"c/a+b%2B%25%0A%C3%A9"}}},{"s3":{"object":{"key":"c/d"}}}]}`: {{Key: "c/a b+%\né"}, {Key: "c/d"}},
	} {
		if got, err := sqsqueue.Decode(body); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gave %q (%v), want %q", body, got, err, want)
		}
	}
	for _, body := range []string{"", "hello", "{}", "null", `{"id":"short"}`, `{"Records":[{}]}`,
		`{"Records":[{"s3":{"object":{"key":"%zz"}}}]}`} {
		if got, err := sqsqueue.Decode(body); err == nil {
			t.Errorf("%q gave %q", body, got)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"Records":[{"s3":{"object":{"key":"c/a+b"}}}]}`)
	f.Add(`{"id":"` + strings.Repeat("a1", 16) + `"}`)
	f.Fuzz(func(t *testing.T, body string) {
		messages, _ := sqsqueue.Decode(body)
		for _, message := range messages {
			if message.ID.Valid() == (message.Key != "") {
				t.Errorf("%+v does not name exactly one thing", message)
			}
		}
	})
}
