package sqsqueue

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

// Decode returns what an SQS message asks for: it is one of ours, or an S3 event. S3's
// test event asks for nothing. An error means that the message will never be readable.
func Decode(body string) ([]queue.Message, error) {
	var message struct {
		ID      evidence.ItemID `json:"id"`
		Event   string
		Records []struct {
			S3 struct{ Object struct{ Key string } }
		}
	}
	if err := json.Unmarshal([]byte(body), &message); err != nil {
		return nil, fmt.Errorf("the message is not JSON that names an item or an object: %w", err)
	}
	switch {
	case message.ID.Valid():
		return []queue.Message{{ID: message.ID}}, nil
	case message.Event == "s3:TestEvent":
		return nil, nil
	case len(message.Records) == 0:
		return nil, errors.New("the message names no item and no object")
	}
	var messages []queue.Message
	for _, record := range message.Records {
		// Events carry keys form-encoded.
		key, err := url.QueryUnescape(record.S3.Object.Key)
		if err != nil || key == "" {
			return nil, errors.New("the S3 event has no readable key")
		}
		messages = append(messages, queue.Message{Key: key})
	}
	return messages, nil
}
