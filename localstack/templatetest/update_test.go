package templatetest

import (
	"reflect"
	"slices"
	"testing"

	"custody/localstack/cfn"
	"custody/localstack/testbed"
)

func TestAnUpdateFromFormat1ReplacesNothingThatHoldsData(t *testing.T) {
	old, err := cfn.Load(testbed.Format1Template(t), map[string]string{"MatterName": "acme", "ImageUri": "image"}, endpoint)
	if err != nil {
		t.Fatal(err)
	}
	now := load(t, nil)
	// CloudFormation changes these in place. A change to any other needs looking up first.
	inPlace := map[string][]string{
		cfn.Bucket: {"LifecycleConfiguration"}, cfn.Table: {"StreamSpecification"}, cfn.Key: {}, cfn.Queue: {}, "AWS::Logs::LogGroup": {},
	}
	for kind, changeable := range inPlace {
		if len(old.OfType(kind)) == 0 {
			t.Errorf("the old stack has no %s", kind)
		}
		for _, before := range old.OfType(kind) {
			after := now.Resources[before.ID]
			if after == nil || after.Type != kind {
				t.Errorf("%s has gone", before.ID)
				continue
			}
			for _, name := range slices.Concat(before.Properties.Keys(), after.Properties.Keys()) {
				if !slices.Contains(changeable, name) && !reflect.DeepEqual(before.Properties.Get(name), after.Properties.Get(name)) {
					t.Errorf("%s has another %s", before.ID, name)
				}
			}
		}
	}
	// A stream that is made again loses the events that are waiting in it.
	expect(t, now.Resources["EventTable"], "NEW_IMAGE", "StreamSpecification", "StreamViewType")
	// A policy with another description is a new policy, which nobody has been given.
	for _, id := range []string{"UploaderPolicy", "OperatorPolicy", "AuditorPolicy"} {
		expect(t, now.Resources[id], old.Resources[id].Properties.Get("Description").String(), "Description")
	}
	for name := range old.Parameters {
		if _, kept := now.Parameters[name]; !kept {
			t.Errorf("the parameter %s has gone", name)
		}
	}
	for _, name := range old.Outputs.Keys() {
		if !reflect.DeepEqual(old.Outputs.Get(name, "Value"), now.Outputs.Get(name, "Value")) {
			t.Errorf("the output %s has changed", name)
		}
	}
	before, after := describe(t, old), describe(t, now)
	if before.ID != after.ID || before.Format >= after.Format {
		t.Errorf("the matter %s of format %d becomes %s of format %d", before.ID, before.Format, after.ID, after.Format)
	}
}
