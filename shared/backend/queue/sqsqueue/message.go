package sqsqueue

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

// Decode returns the prompts in a message: one of ours, or an S3 event. S3's
// test event has none. An error means that the message will never be readable.
func Decode(body string) ([]queue.Message, error) {
	var message struct {
		ID      evidence.ItemID `json:"id"`
		Event   string
		Records []struct {
			S3 struct{ Object struct{ Key string } }
		}
	}
	if err := json.Unmarshal([]byte(body), &message); err != nil {
		return nil, fmt.Errorf("the message is not the JSON of a prompt or an S3 event: %w", err)
	}
	switch {
	case message.ID.Valid():
		return []queue.Message{{ID: message.ID}}, nil
	case message.Event == "s3:TestEvent":
		return nil, nil
	case len(message.Records) == 0:
		return nil, errors.New("the message names no item and no object")
	}
	var prompts []queue.Message
	for _, record := range message.Records {
		// Events carry keys form-encoded.
		key, err := url.QueryUnescape(record.S3.Object.Key)
		if err != nil || key == "" {
			return nil, errors.New("the S3 event has no readable key")
		}
		prompts = append(prompts, queue.Message{Key: key})
	}
	return prompts, nil
}
