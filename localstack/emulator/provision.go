package emulator

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"custody/localstack/cfn"
)

// provision creates what the services keep. It takes over what is already
// there, since an endpoint elsewhere outlives this process.
func (e *Emulator) provision(ctx context.Context) error {
	e.tables = map[string]*table{}
	for _, step := range []struct {
		kind   string
		create func(context.Context, *cfn.Resource) error
	}{
		{cfn.Queue, e.createQueue}, {cfn.Queue, e.setRedrive}, {cfn.Bucket, e.createBucket},
		{cfn.Table, e.createTable}, {cfn.Parameter, e.createParameter},
	} {
		for _, resource := range e.Stack.OfType(step.kind) {
			if err := step.create(ctx, resource); err != nil {
				return fmt.Errorf("creating %s: %w", resource.ID, err)
			}
		}
	}
	return nil
}

func (e *Emulator) queues() *sqs.Client { return sqs.NewFromConfig(e.Administrator()) }

func (e *Emulator) buckets() *s3.Client {
	return s3.NewFromConfig(e.Administrator(), func(o *s3.Options) { o.UsePathStyle = true })
}

func (e *Emulator) createQueue(ctx context.Context, queue *cfn.Resource) error {
	attributes := map[string]string{}
	for _, name := range []string{"VisibilityTimeout", "MessageRetentionPeriod"} {
		attributes[name] = queue.Properties.Get(name).String()
	}
	_, err := e.queues().CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &queue.Name, Attributes: attributes})
	return err
}

func (e *Emulator) setRedrive(ctx context.Context, queue *cfn.Resource) error {
	redrive := queue.Properties.Get("RedrivePolicy")
	if !redrive.Exists() {
		return nil
	}
	policy := fmt.Sprintf(`{"deadLetterTargetArn":%q,"maxReceiveCount":"%d"}`, redrive.Get("deadLetterTargetArn").String(),
		redrive.Get("maxReceiveCount").Int())
	_, err := e.queues().SetQueueAttributes(ctx,
		&sqs.SetQueueAttributesInput{QueueUrl: &queue.Ref, Attributes: map[string]string{"RedrivePolicy": policy}})
	return err
}

func (e *Emulator) createBucket(ctx context.Context, bucket *cfn.Resource) error {
	client := e.buckets()
	retention := bucket.Properties.Get("ObjectLockConfiguration", "Rule", "DefaultRetention")
	_, err := client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &bucket.Name, ObjectLockEnabledForBucket: new(retention.Exists())})
	if _, ours := errors.AsType[*s3types.BucketAlreadyOwnedByYou](err); err != nil && !ours {
		return err
	}
	if retention.Exists() {
		// Object Lock has turned versioning on.
		_, err = client.PutObjectLockConfiguration(ctx, &s3.PutObjectLockConfigurationInput{
			Bucket: &bucket.Name,
			ObjectLockConfiguration: &s3types.ObjectLockConfiguration{
				ObjectLockEnabled: s3types.ObjectLockEnabledEnabled,
				Rule: &s3types.ObjectLockRule{DefaultRetention: &s3types.DefaultRetention{
					Mode: s3types.ObjectLockRetentionMode(retention.Get("Mode").String()), Days: new(int32(retention.Get("Days").Int())),
				}},
			},
		})
	} else if status := bucket.Properties.Get("VersioningConfiguration", "Status"); status.Exists() {
		_, err = client.PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{
			Bucket: &bucket.Name, VersioningConfiguration: &s3types.VersioningConfiguration{Status: s3types.BucketVersioningStatus(status.String())},
		})
	}
	if err != nil {
		return err
	}
	return e.notify(ctx, bucket, fmt.Sprintf(`{"Service":"Amazon S3","Event":"s3:TestEvent","Bucket":%q}`, bucket.Name))
}

func (e *Emulator) createTable(ctx context.Context, resource *cfn.Resource) error {
	input := &dynamodb.CreateTableInput{TableName: &resource.Name, BillingMode: dynamotypes.BillingModePayPerRequest}
	if err := errors.Join(
		resource.Properties.Get("AttributeDefinitions").Decode(&input.AttributeDefinitions),
		resource.Properties.Get("KeySchema").Decode(&input.KeySchema),
		resource.Properties.Get("GlobalSecondaryIndexes").Decode(&input.GlobalSecondaryIndexes),
	); err != nil {
		return err
	}
	e.tables[resource.Name] = newTable(resource, input)
	_, err := dynamodb.NewFromConfig(e.Administrator()).CreateTable(ctx, input)
	if _, exists := errors.AsType[*dynamotypes.ResourceInUseException](err); exists {
		return nil
	}
	return err
}

func (e *Emulator) createParameter(ctx context.Context, parameter *cfn.Resource) error {
	_, err := ssm.NewFromConfig(e.Administrator()).PutParameter(ctx, &ssm.PutParameterInput{
		Name: &parameter.Name, Type: ssmtypes.ParameterTypeString, Overwrite: new(true), Value: new(parameter.Properties.Get("Value").String()),
	})
	return err
}
