// Package s3store keeps evidence and blobs in S3 buckets.
package s3store

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/sync/semaphore"

	"custody/shared/backend/store"
)

// A transfer moves inFlight pieces of partSize at once, so a download holds
// 40 MiB, counting the piece being read. An upload holds none. The downloads
// from one bucket share sparePieces more, with which a lone one hides the wait
// for each reply on a fast link.
const (
	partSize    = 8 << 20
	inFlight    = 4
	sparePieces = 12
)

type bucket struct {
	spare  *semaphore.Weighted
	client *s3.Client
	name   string
}

// failure names the object in err, and gives S3's answers the store's meanings.
func (b bucket) failure(doing, key string, err error) error {
	switch code := codeOf(err); code {
	case "NoSuchKey", "NoSuchVersion", "NotFound":
		err = store.ErrNotFound
	}
	return fmt.Errorf("%s %q: %w", doing, "s3://"+b.name+"/"+key, err)
}

func codeOf(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return ""
}

func statusOf(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}

func taken(err error) bool { return statusOf(err) == http.StatusPreconditionFailed }

// listedKey decodes a key from a listing. We ask for encoded keys because XML
// cannot carry every character that a key can.
func listedKey(key *string, encoding types.EncodingType) (string, error) {
	if encoding != types.EncodingTypeUrl {
		return aws.ToString(key), nil
	}
	return url.QueryUnescape(aws.ToString(key))
}

// optional returns nil for the empty string, which S3 would take as a value.
func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func newBucket(client *s3.Client, name string) bucket {
	return bucket{client: client, name: name, spare: semaphore.NewWeighted(sparePieces)}
}
