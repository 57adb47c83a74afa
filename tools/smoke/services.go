package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func (s *smoke) alarm(ctx context.Context, _ string) (string, error) {
	var actions string
	err := await(ctx, func() (_ bool, err error) {
		actions, err = aws(ctx, "AlarmHistoryItems[].HistorySummary", "cloudwatch", "describe-alarm-history",
			"--alarm-name", "custody-"+s.name+"-mismatch", "--history-item-type", "Action", "--start-date", s.started.Format(time.RFC3339))
		return actions != "" && actions != "None", err
	})
	if err != nil {
		return "", fmt.Errorf("waiting for the alarm: %w", err)
	}
	if !strings.HasPrefix(actions, "Successfully") {
		return "", errors.New(actions)
	}
	return "See that the email has come, if you set AlarmEmail and confirmed it.", nil
}

func (s *smoke) export(ctx context.Context, _ string) (string, error) {
	export := filepath.Join(s.scratch, "export")
	keyFile := filepath.Join(s.scratch, "key")
	key, err := s.custodyOutput(ctx, []int{0}, "key")
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(keyFile, key, 0o600); err != nil {
		return "", err
	}
	// Athena sees only an export that goes to the bucket.
	for _, command := range [][]string{{"export"}, {"export", "--out", export}, {"verify", export, "--key", keyFile, "--read-data"}} {
		if _, err := s.custodyOutput(ctx, []int{0}, command...); err != nil {
			return "", err
		}
	}
	return "", nil
}

func (s *smoke) athena(ctx context.Context, _ string) (string, error) {
	items, err := s.items(ctx, "")
	if err != nil {
		return "", err
	}
	workGroup := "custody-" + s.name
	id, err := aws(ctx, "QueryExecutionId", "athena", "start-query-execution", "--work-group", workGroup,
		"--query-execution-context", "Database="+strings.ReplaceAll(workGroup, "-", "_"), "--query-string", "SELECT count(*) FROM items")
	if err != nil {
		return "", err
	}
	var state string
	err = await(ctx, func() (_ bool, err error) {
		state, err = aws(ctx, "QueryExecution.Status.[State,StateChangeReason]", "athena", "get-query-execution", "--query-execution-id", id)
		return !strings.HasPrefix(state, "QUEUED") && !strings.HasPrefix(state, "RUNNING"), err
	})
	if err != nil {
		return "", err
	}
	if !strings.HasPrefix(state, "SUCCEEDED") {
		return "", fmt.Errorf("the query ended as %s", state)
	}
	// The first row holds the column's name.
	count, err := aws(ctx, "ResultSet.Rows[1].Data[0].VarCharValue", "athena", "get-query-results", "--query-execution-id", id)
	if err == nil && count != strconv.Itoa(len(items)) {
		err = fmt.Errorf("the query counts %s items, and the ledger has %d", count, len(items))
	}
	return "", err
}

func (s *smoke) redeploy(ctx context.Context, collection string) (string, error) {
	before, err := s.custodyOutput(ctx, []int{0}, "key")
	if err != nil {
		return "", err
	}
	if _, err := execute(ctx, []int{0}, "make", "deploy", "MATTER="+s.name); err != nil {
		return "", err
	}
	after, err := s.custodyOutput(ctx, []int{0}, "key")
	if err != nil {
		return "", err
	}
	if !bytes.Equal(before, after) {
		return "", errors.New("the deployment replaced the matter's signing key")
	}
	return s.parse(ctx, collection)
}
