package emulator

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"sync"

	"custody/localstack/cfn"
)

// tasks holds the processes that stand for Fargate tasks.
type tasks struct {
	mu sync.Mutex
	// byToken gives the ARN of the task that each client token started.
	byToken map[string]string
	// running holds each task's process, by access key.
	running map[string]*os.Process
}

func (t *tasks) has(accessKey string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.running[accessKey] != nil
}

// SignalTasks sends a signal to every running task, and returns how many there were.
func (e *Emulator) SignalTasks(signal os.Signal) int {
	e.tasks.mu.Lock()
	defer e.tasks.mu.Unlock()
	signalled := 0
	for _, process := range e.tasks.running {
		if process.Signal(signal) == nil {
			signalled++
		}
	}
	return signalled
}

// RunningTasks returns how many tasks are running.
func (e *Emulator) RunningTasks() int {
	e.tasks.mu.Lock()
	defer e.tasks.mu.Unlock()
	return len(e.tasks.running)
}

func (e *Emulator) routeECS(x *exchange) error {
	var input struct {
		Cluster, TaskDefinition, ClientToken string
		Overrides                            struct{ ContainerOverrides []struct{ Command []string } }
	}
	if err := x.decode(&input); err != nil {
		return err
	}
	if x.Operation != "RunTask" {
		return x.unknown()
	}
	cluster := e.Stack.Find(cfn.Cluster, input.Cluster)
	definition := e.Stack.Find(cfn.TaskDefinition, input.TaskDefinition)
	if cluster == nil || definition == nil || len(input.ClientToken) > 64 {
		return e.invalid(x, "InvalidParameterException",
			"RunTask needs the stack's cluster and task definition, and a token of up to 64 characters")
	}
	x.need("ecs:RunTask", definition.ARN, "ecs:cluster", cluster.ARN)
	for _, role := range []string{"TaskRoleArn", "ExecutionRoleArn"} {
		x.need("iam:PassRole", definition.Properties.Get(role).String(), "iam:PassedToService", "ecs-tasks.amazonaws.com")
	}
	x.answer = func() (*http.Response, error) {
		var args []string
		for _, override := range input.Overrides.ContainerOverrides {
			args = override.Command
		}
		arn, err := e.runTask(definition, input.ClientToken, args)
		if err != nil {
			// ECS reports a lack of capacity or quota inside a successful reply.
			return respondJSON(map[string]any{"tasks": []any{}, "failures": []any{map[string]string{"reason": err.Error()}}})
		}
		return respondJSON(map[string]any{"tasks": []any{map[string]string{"taskArn": arn}}, "failures": []any{}})
	}
	return nil
}

// runTask starts the program that is named like the container's entry point.
func (e *Emulator) runTask(definition *cfn.Resource, token string, args []string) (arn string, err error) {
	e.tasks.mu.Lock()
	defer e.tasks.mu.Unlock()
	if arn, ok := e.tasks.byToken[token]; ok {
		return arn, nil
	}
	if reason := e.faults.get().RefuseTasks; reason != "" {
		e.meter.fault("RefuseTasks")
		return "", errors.New(reason)
	}
	container := definition.Properties.Get("ContainerDefinitions").List()[0]
	entryPoint := container.Get("EntryPoint").Strings()[0]
	program := path.Base(entryPoint)
	if _, err := os.Stat(filepath.Join(e.options.Programs, program)); err != nil {
		return "", err
	}
	role := e.Stack.Find(cfn.Role, definition.Properties.Get("TaskRoleArn").String())
	accessKey := fmt.Sprint(role.ID, ".", len(e.tasks.byToken)+1)
	cmd, cleanUp, err := e.command(e.ctx, launch{program: program, entryPoint: entryPoint, args: args, accessKey: accessKey})
	if err != nil {
		return "", err
	}
	for _, variable := range container.Get("Environment").List() {
		cmd.Env = append(cmd.Env, variable.Get("Name").String()+"="+variable.Get("Value").String())
	}
	if err := cmd.Start(); err != nil {
		cleanUp()
		return "", err
	}
	arn = cfn.ARN("ecs", "task/"+accessKey)
	e.tasks.byToken[token] = arn
	e.tasks.running[accessKey] = cmd.Process
	e.meter.add(role.ID, "ecs:Tasks", 1)
	e.work.Go(func() {
		lift := e.memory.impose(accessKey, definition.Properties.Get("Memory").Int())
		e.report(program, cmd.Wait())
		lift()
		cleanUp()
		e.tasks.mu.Lock()
		defer e.tasks.mu.Unlock()
		delete(e.tasks.running, accessKey)
	})
	return arn, nil
}
