// Package doccheck has only tests, which hold the README and docs/ to the code.
//
// A Go block in a page is a run of lines from a compiled file, indentation
// aside. The line above the block names the file:
//
//	<!-- from path/from/the/root.go -->
package doccheck
