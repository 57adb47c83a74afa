// Package stack opens a matter that template.yaml has deployed on AWS.
package stack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"custody/shared/backend/ledger/dynamo"
	"custody/shared/backend/queue/sqsqueue"
	"custody/shared/backend/store/packs"
	"custody/shared/backend/store/packs/dynamoindex"
	"custody/shared/backend/store/s3store"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/matter/settings"
)

// Format is the version of a Description. Format 2 packs small blobs and keeps events in
// the row table, where a release that knows only format 1 would find neither.
const Format = 2

// Variable holds the Description in a function's or a task's environment.
const Variable = "CUSTODY_STACK"

// A Description names a stack's resources. The template writes it, as JSON, to
// the SSM parameter /custody/NAME and to each program's environment.
type Description struct {
	Format int    `json:"format"`
	ID     string `json:"id"`

	RowTable   string `json:"row_table"`
	EventTable string `json:"event_table"`
	BlobTable  string `json:"blob_table"`
	Evidence   string `json:"evidence"`
	Derived    string `json:"derived"`
	Log        string `json:"log"`
	Exports    string `json:"exports"`
	SigningKey string `json:"signing_key"`

	Lanes    map[evidence.Lane]sqsqueue.Lane `json:"lanes"`
	Reserved bool                            `json:"reserved"`
	Task     sqsqueue.Task                   `json:"task"`
	// Sealer and DeadLetter are the names of those functions.
	Sealer     string `json:"sealer"`
	DeadLetter string `json:"deadletter"`

	// Settings holds the template's parameters, under the names of `custody config`.
	Settings map[string]string `json:"settings"`
}

// A Stack is a matter on AWS.
type Stack struct {
	*matter.Matter
	// DynamoDB is the matter's Table and SQS its Queue, for what only they can do.
	DynamoDB *dynamo.Table
	SQS      *sqsqueue.Queue
	Sealer   *Sealer
}

// Open returns the matter aws://name, found with the SDK's usual settings. Each
// adjustment may change those first.
func Open(ctx context.Context, name string, adjustments ...func(*aws.Config)) (*Stack, error) {
	if !regexp.MustCompile(`^[a-z][a-z0-9-]*$`).MatchString(name) {
		return nil, fmt.Errorf("%q cannot name a matter on AWS: use lower-case letters, digits and hyphens, as in aws://acme", name)
	}
	config, err := signIn(ctx)
	if err != nil {
		return nil, err
	}
	for _, adjust := range adjustments {
		adjust(&config)
	}
	out, err := ssm.NewFromConfig(config).GetParameter(ctx, &ssm.GetParameterInput{Name: new("/custody/" + name)})
	if _, absent := errors.AsType[*ssmtypes.ParameterNotFound](err); absent {
		return nil, fmt.Errorf("there is no matter aws://%s in %s; check the name, account and region, "+
			"or deploy it with make deploy MATTER=%s", name, config.Region, name)
	}
	if err != nil {
		return nil, explain("cannot open aws://"+name, err)
	}
	return New(config, aws.ToString(out.Parameter.Value))
}

// FromEnv returns the matter that a function or task belongs to. It makes no request.
func FromEnv(ctx context.Context) (*Stack, error) {
	description := os.Getenv(Variable)
	if description == "" {
		return nil, fmt.Errorf("%s is not set: this program runs as part of a deployed matter", Variable)
	}
	config, err := loadConfig(ctx)
	if err != nil {
		return nil, err
	}
	return New(config, description)
}

// Caller returns the ARN that AWS knows the user by, for an operator's audit events.
func Caller(ctx context.Context, adjustments ...func(*aws.Config)) (string, error) {
	config, err := signIn(ctx)
	if err != nil {
		return "", err
	}
	for _, adjust := range adjustments {
		adjust(&config)
	}
	out, err := sts.NewFromConfig(config).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", explain("cannot learn who is signed in to AWS", err)
	}
	return aws.ToString(out.Arn), nil
}

// New returns the matter with this Description.
func New(config aws.Config, description string) (*Stack, error) {
	var d Description
	err := json.Unmarshal([]byte(description), &d)
	switch {
	case d.Format > Format:
		return nil, &evidence.NewerFormat{What: "stack", Found: d.Format, Known: Format}
	case err != nil:
		return nil, fmt.Errorf("the matter's description is damaged; deploy it again: %w", err)
	case d.Format < 1 || d.ID == "":
		return nil, errors.New("the matter's description is incomplete; deploy it again")
	}
	defaults, err := settings.AWS().With(d.Settings)
	if err != nil {
		return nil, fmt.Errorf("a parameter of the stack is wrong: %w", err)
	}
	config = tuned(config)
	objects := s3.NewFromConfig(config, func(o *s3.Options) {
		// An emulator has no host name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
		// Ranges have no checksum, and whatever is read is hashed anyway.
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	tables := dynamodb.NewFromConfig(config, boundConnections)
	functions := lambda.NewFromConfig(config)
	bucket := s3store.NewBlobs(objects, d.Derived)
	table := &dynamo.Table{Client: tables, RowTable: d.RowTable, EventTable: d.EventTable, Spill: bucket}
	queues := &sqsqueue.Queue{
		SQS: sqs.NewFromConfig(config), Lambda: functions, Lanes: d.Lanes, Reserved: d.Reserved, DeadLetterFunction: d.DeadLetter,
	}
	m := &matter.Matter{
		ID:       d.ID,
		Table:    table,
		Evidence: s3store.NewEvidence(objects, d.Evidence),
		Derived:  packs.New(bucket, &dynamoindex.Index{Client: tables, Table: d.BlobTable}),
		Log:      s3store.NewBlobs(objects, d.Log),
		Exports:  s3store.NewBlobs(objects, d.Exports), ExportsURL: "s3://" + d.Exports + "/",
		Queue:    queues,
		Launcher: &sqsqueue.Launcher{ECS: ecs.NewFromConfig(config), Task: d.Task},
		Key:      &signingKey{client: kms.NewFromConfig(config), id: d.SigningKey},
		// The stack's sealer does this unasked.
		Seal:     func(context.Context) error { return nil },
		Defaults: defaults,
	}
	if d.Format < Format {
		// It has no packs, and no table of them.
		m.Derived = bucket
		m.Table = outdatedTable{m.Table}
		m.Evidence = outdatedEvidence{m.Evidence}
	}
	return &Stack{Matter: m, DynamoDB: table, SQS: queues, Sealer: &Sealer{lambda: functions, function: d.Sealer}}, nil
}
