// Package cfn works out what CloudFormation would make of a template: each
// resource's name, ARN and properties. It knows the intrinsic functions that
// template.yaml uses, and refuses any other.
package cfn

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Where every emulated stack lives.
const (
	Account = "000000000000"
	Region  = "us-east-1"
)

// A Stack is a template with its parameters applied.
type Stack struct {
	// Resources holds those whose condition is true, by logical id.
	Resources  map[string]*Resource
	Parameters map[string]string
	Outputs    Value
}

// A Resource is one entry of a Stack.
type Resource struct {
	ID, Type string
	// Name is its physical name, and Ref what !Ref gives.
	Name, Ref, ARN string
	// Properties include a function's share of Globals.
	Properties Value
	// Entry holds DependsOn, DeletionPolicy and the like.
	Entry Value
}

// Load reads the template at path. Queue URLs will start with endpoint.
func Load(path string, parameters map[string]string, endpoint string) (*Stack, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r := &resolver{template: Value{plain(&document)}, endpoint: endpoint, visiting: map[string]bool{}}
	r.stack = &Stack{Resources: map[string]*Resource{}}
	if r.stack.Parameters, err = apply(r.template.Get("Parameters"), parameters); err != nil {
		return nil, err
	}
	for _, id := range r.template.Get("Resources").Keys() {
		if condition := r.template.Get("Resources", id, "Condition").String(); condition == "" || r.condition(condition) {
			r.resource(id)
		}
	}
	r.stack.Outputs = r.resolve(r.template.Get("Outputs"))
	if r.err != nil {
		return nil, fmt.Errorf("%s: %w", path, r.err)
	}
	return r.stack, nil
}

// OfType returns the resources of one type, ordered by logical id.
func (s *Stack) OfType(name string) []*Resource {
	var found []*Resource
	for _, id := range slices.Sorted(maps.Keys(s.Resources)) {
		if s.Resources[id].Type == name {
			found = append(found, s.Resources[id])
		}
	}
	return found
}

// Find returns the resource of this type that has this name, Ref or ARN, or nil.
func (s *Stack) Find(kind, name string) *Resource {
	for _, r := range s.Resources {
		if r.Type == kind && (r.Name == name || r.Ref == name || r.ARN == name) {
			return r
		}
	}
	return nil
}

// AlarmMetrics returns how many metrics the alarms read, which is what they are billed by.
func (s *Stack) AlarmMetrics() (count int) {
	for _, alarm := range s.OfType("AWS::CloudWatch::Alarm") {
		// One of an alarm's Metrics is its expression.
		count += max(len(alarm.Properties.Get("Metrics").List())-1, 1)
	}
	return count
}

// apply checks the given values as CloudFormation would, and adds the defaults.
func apply(declared Value, given map[string]string) (map[string]string, error) {
	for name := range given {
		if !declared.Get(name).Exists() {
			return nil, fmt.Errorf("the template has no parameter %s; it has %s", name, strings.Join(declared.Keys(), ", "))
		}
	}
	values := map[string]string{}
	for _, name := range declared.Keys() {
		rules := declared.Get(name)
		value, ok := given[name]
		if !ok && !rules.Get("Default").Exists() {
			return nil, fmt.Errorf("parameter %s needs a value", name)
		} else if !ok {
			value = rules.Get("Default").String()
		}
		if broken := violation(rules, value); broken != "" {
			return nil, fmt.Errorf("parameter %s cannot be %q: see its %s in the template", name, value, broken)
		}
		values[name] = value
	}
	return values, nil
}

// violation names the rule of a parameter that value breaks, if any.
func violation(rules Value, value string) string {
	n, err := strconv.Atoi(value)
	matches, _ := regexp.MatchString(rules.Get("AllowedPattern").String(), value)
	switch {
	case !matches:
		return "AllowedPattern"
	case rules.Get("AllowedValues").Exists() && !slices.Contains(rules.Get("AllowedValues").Strings(), value):
		return "AllowedValues"
	case rules.Get("Type").String() == "Number" && err != nil:
		return "Type"
	case rules.Get("MaxLength").Exists() && len(value) > rules.Get("MaxLength").Int():
		return "MaxLength"
	case rules.Get("MinValue").Exists() && n < rules.Get("MinValue").Int():
		return "MinValue"
	case rules.Get("MaxValue").Exists() && n > rules.Get("MaxValue").Int():
		return "MaxValue"
	}
	return ""
}
