package awssdk

import (
	"slices"
	"strings"
	"unicode"
)

// AWS names its operations by a verb and a noun. These lists come from the names in its
// service models, and from the operations that those mark as read-only.
var (
	readingVerbs = strings.Fields(`Get List Describe Head Query Search Lookup Filter Select Count Discover View Download Is Check
		Validate Evaluate Simulate Estimate Preview Calculate Compare Decode Decrypt Encrypt Suggest`)
	readingOperations = strings.Fields(`Scan ScanProvisionedProducts Retrieve RetrieveAndGenerate ResolveAlias Sign Verify VerifyMac ReEncrypt
		GenerateMac GenerateRandom GenerateDataKey GenerateDataKeyWithoutPlaintext GenerateDataKeyPair GenerateDataKeyPairWithoutPlaintext
		TestDNSAnswer TestEventPattern TestMetricFilter Geocode ReverseGeocode Autocomplete`)
	deletingVerbs = strings.Fields(`Delete Terminate Deregister Destroy Release`)
)

// split returns the verb and the noun of an operation: Get and Item for BatchGetItem.
func split(operation string) (verb, noun string) {
	for _, prefix := range [...]string{"Batch", "Transact", "Admin"} {
		operation = strings.TrimPrefix(operation, prefix)
	}
	for i, c := range operation {
		if i > 0 && !unicode.IsLower(c) {
			return operation[:i], operation[i:]
		}
	}
	return operation, ""
}

func isRead(operation string) bool {
	verb, _ := split(operation)
	return slices.Contains(readingVerbs, verb) && operation != "CheckInLicense" || slices.Contains(readingOperations, operation)
}

func isDelete(operation string) bool {
	verb, _ := split(operation)
	return slices.Contains(deletingVerbs, verb)
}
