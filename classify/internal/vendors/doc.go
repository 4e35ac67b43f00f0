// Package vendors holds what is known of each vendor's errors: how they look, and
// what their codes and phrases mean. Packages typed and text read an error's facts
// by these tables, from its type and from its text, and package judge makes the verdict.
//
// # Adding a code or a phrase
//
// Put it into its group in the vendor's file, or into common*.go if many vendors say
// it, and add a case to classify/cases_test.go. Take in only what shows its kind by
// itself, wherever it is met. When in doubt leave it Unknown: a wrong NotFound makes
// a provider forget a live resource, and a wrong Busy is sent again for minutes.
//
// A code either decides, or suggests a kind that a phrase may change (meaning.go). One that
// blames a state, and does not say that the state passes, is wrongState. The first phrase
// that counts wins, so a specific one stands before a generic one. Only a phrase with
// one of the Over flags can overrule a code that decides (common_states.go).
//
// # Adding a vendor
//
// A vendor is one file, and one line in list.go. [Vendor] describes the fields, and
// consul.go is a short example. The SDK is not imported: its errors are read by their
// methods or their fields. Check them against the real SDK in classify/vendortest.
package vendors
