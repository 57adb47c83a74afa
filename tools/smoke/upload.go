package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter/stack"
)

// A brokenLink is an HTTP client that can cut an upload short at a known point, as
// killing the command could not: once the first part has been stored.
type brokenLink struct {
	client awssdk.HTTPClient

	mu sync.Mutex
	// cut ends the upload. Once it is nil, the link works.
	cut context.CancelFunc
	// firstParts counts the times that part 1 was stored.
	firstParts int
}

func (l *brokenLink) Do(request *http.Request) (*http.Response, error) {
	part := request.URL.Query().Get("partNumber")
	l.mu.Lock()
	cut := l.cut
	l.mu.Unlock()
	if cut != nil && part == "2" {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	response, err := l.client.Do(request)
	if err != nil || part != "1" || response.StatusCode != http.StatusOK {
		return response, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.firstParts++
	if cut != nil {
		cut()
		l.cut = nil
	}
	return response, nil
}

func (s *smoke) resumeUpload(ctx context.Context, collection string) (string, error) {
	interrupted, cut := context.WithCancel(ctx)
	defer cut()
	link := &brokenLink{client: awshttp.NewBuildableClient(), cut: cut}
	m, err := stack.Open(ctx, s.name, func(config *awssdk.Config) {
		if config.HTTPClient != nil {
			link.client = config.HTTPClient
		}
		config.HTTPClient = link
	})
	if err != nil {
		return "", err
	}
	data := noisyPicture(0, 20_000_000)
	key := collection + "/marsh/photo.png"
	notes := store.Notes{SHA256: evidence.SumSHA256(data), Modified: s.started.Truncate(time.Second), OCR: "off"}
	_, err = m.Evidence.Put(interrupted, key, store.Bytes(data), notes)
	if err == nil {
		return "", errors.New("the upload was not sent in parts, so it could not be interrupted")
	}
	if link.firstParts == 0 {
		return "", err
	}
	if _, err := m.Evidence.Put(ctx, key, store.Bytes(data), notes); err != nil {
		return "", err
	}
	if err := s.custody(ctx, "close", collection); err != nil {
		return "", err
	}
	items, err := s.awaitStatus(ctx, collection, 1, evidence.Extracted)
	switch {
	case err != nil:
		return "", err
	case items[0].SHA256 != string(notes.SHA256):
		return "", fmt.Errorf("the file arrived with the digest %s, and was sent with %s", items[0].SHA256, notes.SHA256)
	case link.firstParts != 1:
		return "", errors.New("the file arrived whole, but its upload started again from the beginning")
	}
	return "", nil
}
