package emulator

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/truora/minidyn/interpreter"
	"github.com/truora/minidyn/types"
)

// expressions are those of one DynamoDB operation, with their placeholders.
type expressions struct {
	ConditionExpression, KeyConditionExpression, FilterExpression string
	UpdateExpression, ProjectionExpression                        string

	ExpressionAttributeNames  map[string]string
	ExpressionAttributeValues map[string]*types.Item
}

var placeholder = regexp.MustCompile(`[#:]\w+`)

// check gets a second opinion from minidyn, since kumo accepts expressions that
// DynamoDB would not: bad syntax, reserved words, and placeholders that do not pair up.
func (x expressions) check() error {
	all := []string{x.ConditionExpression, x.KeyConditionExpression, x.FilterExpression, x.UpdateExpression, x.ProjectionExpression}
	for _, expression := range all {
		if len(expression) > maxExpressionBytes {
			return fmt.Errorf("an expression has %d bytes, and may have %d", len(expression), maxExpressionBytes)
		}
	}
	used := slices.Compact(slices.Sorted(slices.Values(placeholder.FindAllString(strings.Join(all, " "), -1))))
	defined := slices.Concat(slices.Sorted(maps.Keys(x.ExpressionAttributeNames)), slices.Sorted(maps.Keys(x.ExpressionAttributeValues)))
	if !slices.Equal(used, defined) {
		return fmt.Errorf("the expressions use the placeholders %v, and the request defines %v", used, defined)
	}
	return x.interpret()
}

// interpret runs each expression on an empty item, for its errors alone.
func (x expressions) interpret() error {
	var language interpreter.Language
	for kind, expression := range map[interpreter.ExpressionType]string{
		interpreter.ExpressionTypeConditional: x.ConditionExpression,
		interpreter.ExpressionTypeKey:         x.KeyConditionExpression,
		interpreter.ExpressionTypeFilter:      x.FilterExpression,
	} {
		if expression == "" {
			continue
		}
		_, err := language.Match(interpreter.MatchInput{
			Expression: expression, ExpressionType: kind, Aliases: x.ExpressionAttributeNames, Attributes: x.ExpressionAttributeValues,
		})
		if err != nil {
			return err
		}
	}
	if x.ProjectionExpression != "" {
		_, err := language.Project(interpreter.ProjectInput{Expression: x.ProjectionExpression, Aliases: x.ExpressionAttributeNames})
		if err != nil {
			return err
		}
	}
	if x.UpdateExpression == "" {
		return nil
	}
	return language.Update(interpreter.UpdateInput{
		Expression: x.UpdateExpression, Item: map[string]*types.Item{},
		Aliases: x.ExpressionAttributeNames, Attributes: x.ExpressionAttributeValues,
	})
}
