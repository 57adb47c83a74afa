package sqsqueue

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

// A Task says where the long-running program runs.
type Task struct {
	Cluster    string `json:"cluster"`
	Definition string `json:"definition"`
	Container  string `json:"container"`
	// Subnets are separated by commas.
	Subnets       string `json:"subnets"`
	SecurityGroup string `json:"security_group"`
	// PublicIP is ENABLED or DISABLED.
	PublicIP string `json:"public_ip"`
}

// A Launcher implements queue.Launcher on Fargate.
type Launcher struct {
	ECS  *ecs.Client
	Task Task
}

// Launch implements queue.Launcher. The program's arguments are id and fence.
func (l *Launcher) Launch(ctx context.Context, id evidence.ItemID, fence int64) error {
	out, err := l.ECS.RunTask(ctx, &ecs.RunTaskInput{
		Cluster: &l.Task.Cluster, TaskDefinition: &l.Task.Definition, LaunchType: types.LaunchTypeFargate,
		// Without the fence in the token, a second launch would get the dead task back.
		ClientToken: new(fmt.Sprintf("%s-%d", id, fence)), StartedBy: new(string(id)),
		PropagateTags: types.PropagateTagsTaskDefinition,
		NetworkConfiguration: &types.NetworkConfiguration{AwsvpcConfiguration: &types.AwsVpcConfiguration{
			Subnets: strings.Split(l.Task.Subnets, ","), SecurityGroups: []string{l.Task.SecurityGroup},
			AssignPublicIp: types.AssignPublicIp(l.Task.PublicIP),
		}},
		Overrides: &types.TaskOverride{ContainerOverrides: []types.ContainerOverride{{
			Name: &l.Task.Container, Command: []string{string(id), strconv.FormatInt(fence, 10)},
		}}},
	})
	if refusal := refusalIn(out, err); refusal != nil {
		err = refusal
	}
	if err != nil {
		return fmt.Errorf("launching a task for %s: %w", id, err)
	}
	return nil
}

// refusalIn returns nil unless the answer to RunTask says that it started nothing.
func refusalIn(out *ecs.RunTaskOutput, err error) *queue.LaunchRefusal {
	const prefix = "ECS started no task: "
	if err == nil && len(out.Tasks) == 0 {
		// ECS reports a lack of capacity or quota inside a successful reply.
		var reasons []string
		for _, failure := range out.Failures {
			reasons = append(reasons, strings.TrimSpace(aws.ToString(failure.Reason)+" "+aws.ToString(failure.Detail)))
		}
		return &queue.LaunchRefusal{Reason: prefix + strings.Join(reasons, "; ")}
	}
	answer, answered := errors.AsType[smithy.APIError](err)
	response, _ := errors.AsType[*smithyhttp.ResponseError](err)
	// A conflict says that the token has been used, and so that there is a task.
	if !answered || response == nil || response.HTTPStatusCode()/100 != 4 || answer.ErrorCode() == "ConflictException" {
		return nil
	}
	return &queue.LaunchRefusal{Reason: prefix + answer.ErrorCode() + ": " + answer.ErrorMessage()}
}
