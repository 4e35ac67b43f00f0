// Package sdktest tests resthttp under real clients, which the root module must not import.
package sdktest
