// Package recipes shows cloudmut in the situations that a provider meets, one to
// a file. Each file stands alone, and begins with the part of an SDK that it
// needs. The fake behind that is in the file's test. docs/recipes.md is the index.
package recipes
