package doccheck_test

import (
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const rootDir = "../.."

var (
	root        = os.DirFS(rootDir)
	goBlock     = regexp.MustCompile("(?ms)^([^\n]*)\n[ \t]*```go[^\n]*\n(.*?)^[ \t]*```")
	origin      = regexp.MustCompile(`<!-- from (\S+\.go) -->`)
	link        = regexp.MustCompile(`\]\(([^)#:\s]*)(#[^)]*)?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9 _-]`)
	testName    = regexp.MustCompile("`((?:Test|Fuzz|Benchmark)[A-Z]\\w+)`")
)

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := fs.ReadFile(root, name)
	require.NoError(t, err)
	return string(data)
}

func pages(t *testing.T) []string {
	t.Helper()
	docs, err := fs.Glob(root, "docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, docs)
	reference, err := fs.Glob(root, "docs/reference/*.md")
	require.NoError(t, err)
	return slices.Concat(docs, reference, []string{"README.md", "CHANGELOG.md", "SECURITY.md"})
}

// flush drops indentation, and makes whole lines the only thing that can match.
func flush(text string) string {
	flushed := "\n"
	for line := range strings.Lines(text) {
		flushed += strings.TrimSpace(line) + "\n"
	}
	return flushed
}

// drift returns a complaint for each Go block of page that is not in the file that it names.
func drift(files fs.FS, page string) (complaints []string) {
	for _, block := range goBlock.FindAllStringSubmatch("\n"+page, -1) {
		from := origin.FindStringSubmatch(block[1])
		if from == nil {
			complaints = append(complaints, "no <!-- from FILE --> above:\n"+block[2])
		} else if source, err := fs.ReadFile(files, from[1]); err != nil {
			complaints = append(complaints, err.Error())
		} else if !strings.Contains(flush(string(source)), flush(block[2])) {
			complaints = append(complaints, fmt.Sprintf("not in %s:\n%s", from[1], block[2]))
		}
	}
	return complaints
}

func TestDriftIsNoticed(t *testing.T) {
	files := fstest.MapFS{"a.go": {Data: []byte("func f() {\n\tone()\n\ttwo()\n\tthree()\n}\n")}}
	for page, complaints := range map[string]int{
		"<!-- from a.go -->\n```go\none()\ntwo()\n```\n":   0,
		"<!-- from a.go -->\n```go\none()\nthree()\n```\n": 1,
		"<!-- from a.go -->\n```go\nne()\n```\n":           1,
		"<!-- from b.go -->\n```go\none()\n```\n":          1,
		"```go\none()\n```\n\n```go\ntwo()\n```\n":         2,
	} {
		assert.Len(t, drift(files, page), complaints, page)
	}
}

func TestSnippetsComeFromCompiledFiles(t *testing.T) {
	linux := build.Default
	linux.GOOS = "linux"
	for _, name := range pages(t) {
		page := read(t, name)
		assert.Empty(t, drift(root, page), name)
		for _, from := range origin.FindAllStringSubmatch(page, -1) {
			compiled, _ := linux.MatchFile(filepath.Join(rootDir, path.Dir(from[1])), path.Base(from[1]))
			assert.True(t, compiled && !strings.Contains(from[1], "testdata/"), "%s: %s is not compiled", name, from[1])
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	readme := read(t, "README.md")
	for _, name := range pages(t) {
		assert.True(t, name == "README.md" || strings.Contains(readme, "]("+name+")"), "the README does not link to %s", name)
	}
}

// anchorsOf returns the fragments that GitHub gives to a page's headings.
func anchorsOf(page string) (anchors []string) {
	for _, h := range heading.FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, "#"+strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, name := range pages(t) {
		for _, to := range link.FindAllStringSubmatch(goBlock.ReplaceAllString(read(t, name), ""), -1) {
			target := name
			if to[1] != "" {
				target = path.Join(path.Dir(name), to[1])
			}
			if _, err := fs.Stat(root, target); assert.NoError(t, err, name) && to[2] != "" {
				assert.Contains(t, anchorsOf(read(t, target)), to[2], "%s links to %s", name, target)
			}
		}
	}
}

func TestTestsThatTheDocsNameExist(t *testing.T) {
	var tests strings.Builder
	require.NoError(t, fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, "_test.go") {
			tests.WriteString(read(t, name))
		}
		return err
	}))
	for _, name := range pages(t) {
		for _, test := range testName.FindAllStringSubmatch(read(t, name), -1) {
			assert.True(t, strings.Contains(tests.String(), "\nfunc "+test[1]+"("), "%s names %s", name, test[1])
		}
	}
}
