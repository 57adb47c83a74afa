package stack

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
)

// sealedStreams counts the row table's stream and the event table's.
const sealedStreams = 2

// A Sealer is the function that adds events to the log.
type Sealer struct {
	lambda   *lambda.Client
	function string
}

// Stopped says why a stream is not reaching the sealer, or returns "". A function that is
// never called reports neither errors nor lag, so only Lambda's own account shows this.
func (s *Sealer) Stopped(ctx context.Context) (string, error) {
	out, err := s.lambda.ListEventSourceMappings(ctx, &lambda.ListEventSourceMappingsInput{FunctionName: &s.function})
	if err != nil {
		return "", fmt.Errorf("asking after the sealer: %w", err)
	}
	for _, mapping := range out.EventSourceMappings {
		state := aws.ToString(mapping.State)
		result := aws.ToString(mapping.LastProcessingResult)
		if state != "Enabled" || strings.HasPrefix(result, "PROBLEM") {
			return fmt.Sprintf("its event source mapping %s is %s, with the last result %q", aws.ToString(mapping.UUID), state, result), nil
		}
	}
	if len(out.EventSourceMappings) < sealedStreams {
		return fmt.Sprintf("it has %d of its %d event source mappings", len(out.EventSourceMappings), sealedStreams), nil
	}
	return "", nil
}
