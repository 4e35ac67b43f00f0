package classify_test

import (
	"errors"
	"fmt"

	"github.com/cloudmut/cloudmut/classify"
)

func Example() {
	err := errors.New(`creating script: Code="ServiceIsInMaintenance" Message="[Conflict] Come back soon."`)

	v := classify.Of(err)
	fmt.Println(v.Kind, v.Ambiguous)
	fmt.Println(v.Reason)
	// Output:
	// busy false
	// code ServiceIsInMaintenance is in the Azure table
}

func ExampleRules() {
	rules := classify.Rules{
		// The role was made a moment ago, so this refusal will pass.
		{Code: "AccessDenied", Message: "sts:AssumeRole", Kind: classify.Propagating},
		// Nobody is removing the dependants, so waiting is of no use.
		{Code: "DependencyViolation", Kind: classify.Invalid},
	}
	err := errors.New("AccessDenied: no right to sts:AssumeRole")
	fmt.Println(classify.Of(err).Kind, rules.Of(err).Kind)
	// Output: denied propagating
}

func ExampleMark() {
	err := classify.Mark(errors.New("the index is rebuilding"), classify.Verdict{Kind: classify.Busy})
	flattened := fmt.Errorf("updating table: %s", err.Error())
	fmt.Println(flattened)
	fmt.Println(classify.Of(flattened).Kind)
	// Output:
	// updating table: the index is rebuilding [cloudmut: busy]
	// busy
}
