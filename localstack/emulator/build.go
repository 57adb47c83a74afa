package emulator

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// The programs that start a function.
const (
	// runtimeEmulator is AWS's Lambda Runtime Interface Emulator.
	runtimeEmulator = "aws-lambda-rie"
	// sandbox is localstack/cmd/sandbox.
	sandbox = "sandbox"
)

// Build puts every function of the checkout at root, the custody command, the smoke
// check and what BuildRuntime builds into programs. It relinks only what has changed.
func Build(ctx context.Context, root, programs string) error {
	if err := build(ctx, root, programs, "./functions/...", "./cmd/...", "./tools/smoke"); err != nil {
		return err
	}
	return BuildRuntime(ctx, root, programs)
}

// BuildRuntime puts the Runtime Interface Emulator and the sandbox into programs.
func BuildRuntime(ctx context.Context, root, programs string) error {
	return build(ctx, filepath.Join(root, "localstack"), programs,
		"github.com/aws/aws-lambda-runtime-interface-emulator/cmd/"+runtimeEmulator, "./cmd/"+sandbox)
}

func build(ctx context.Context, module, programs string, packages ...string) error {
	args := append([]string{"build", "-ldflags=-s -w", "-o", programs + string(filepath.Separator)}, packages...)
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = module
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", packages, err, output)
	}
	return nil
}
