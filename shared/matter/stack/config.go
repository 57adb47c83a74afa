package stack

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

func loadConfig(ctx context.Context) (aws.Config, error) {
	loaded, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	if err != nil {
		return loaded, fmt.Errorf("cannot read the AWS settings: %w", err)
	}
	if loaded.Region == "" {
		return loaded, errors.New("no AWS region is set; set AWS_REGION or AWS_PROFILE, or for the emulator run: . .local/env")
	}
	return loaded, nil
}

// signIn fetches credentials at once, so that their absence has a message of its own.
func signIn(ctx context.Context) (aws.Config, error) {
	loaded, err := loadConfig(ctx)
	if err != nil {
		return loaded, err
	}
	if _, err := loaded.Credentials.Retrieve(ctx); err != nil {
		if ctx.Err() != nil {
			return loaded, context.Cause(ctx)
		}
		return loaded, fmt.Errorf("no usable AWS credentials; set AWS_PROFILE or AWS_ACCESS_KEY_ID, or run aws sso login (%s)", innermost(err))
	}
	return tuned(loaded), nil
}

// tuned suits the SDK's defaults to many short requests at once.
func tuned(c aws.Config) aws.Config {
	client, ok := c.HTTPClient.(*awshttp.BuildableClient)
	if c.HTTPClient == nil {
		client = awshttp.NewBuildableClient()
		ok = true
	}
	if ok {
		c.HTTPClient = client.WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConns = 256
			t.MaxIdleConnsPerHost = 64
			t.ResponseHeaderTimeout = time.Minute
		})
	}
	if c.Retryer == nil {
		c.Retryer = func() aws.Retryer { return briefRetryer() }
	}
	return c
}

// tableConnections leaves room for S3 and for temporary files among the 1,024 files that a
// function may have open. A batch, with its children in hand, can want more than that at once.
const tableConnections = 320

// boundConnections makes further requests wait for a connection. DynamoDB's replies are
// read whole, so nothing holds one connection while it waits for another.
func boundConnections(options *dynamodb.Options) {
	client, ok := options.HTTPClient.(*awshttp.BuildableClient)
	if !ok {
		return
	}
	options.HTTPClient = client.WithTransportOptions(func(t *http.Transport) {
		t.MaxConnsPerHost = tableConnections
		t.MaxIdleConns = tableConnections
		t.MaxIdleConnsPerHost = tableConnections
	})
}

// briefRetryer waits 3 seconds in all at most, since a worker holds its slot meanwhile.
// Longer trouble is for the queue's backoff.
func briefRetryer() *retry.Standard {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = 6
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return rand.N(50 * time.Millisecond << min(attempt, 7)), nil
		})
	})
}

// explain shortens an error from the SDK to the part that a user can act on.
func explain(what string, err error) error {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return fmt.Errorf("%s: AWS answered %s: %s", what, api.ErrorCode(), api.ErrorMessage())
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%s: %w; check the network and AWS_ENDPOINT_URL", what, network)
	}
	return fmt.Errorf("%s: %w", what, err)
}

func innermost(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}
