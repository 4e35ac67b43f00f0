// Package sdktest tests gcphttp.Transport under the generated clients of
// google.golang.org/api. It is a module so that the root does not depend on them.
package sdktest
