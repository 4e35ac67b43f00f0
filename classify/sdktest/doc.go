// Package sdktest holds classify against the errors of the real SDKs. It is a
// module of its own, so that users of classify do not depend on them.
package sdktest
