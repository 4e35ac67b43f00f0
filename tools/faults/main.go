// Command faults shows that the tests can fail. It plants each fault of its list
// in turn, through a build overlay, and fails unless a test notices. Run it from
// the repository's root. An argument picks the faults whose names contain it.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// A fault replaces the one occurrence of sound in file. The tests of pkg must notice.
type fault struct{ name, pkg, file, sound, broken string }

func main() {
	planted, missed := 0, 0
	for _, f := range faults {
		if len(os.Args) > 1 && !strings.Contains(f.name, os.Args[1]) {
			continue
		}
		planted++
		result, err := f.plant()
		if err != nil {
			missed++
			result = "NOT CAUGHT: " + err.Error()
		}
		fmt.Printf("%-52s %s\n", f.name, result)
	}
	fmt.Printf("%d of %d faults caught\n", planted-missed, planted)
	if missed > 0 || planted == 0 {
		os.Exit(1)
	}
}

var failure = regexp.MustCompile(`(?m)^--- FAIL: (\S+)|^((?:panic|fatal error): .*)`)

// plant returns the first test that fails with f in place.
func (f fault) plant() (string, error) {
	source, err := os.ReadFile(f.file)
	if err != nil {
		return "", err
	}
	if n := strings.Count(string(source), f.sound); n != 1 {
		return "", fmt.Errorf("%s has %q %d times; bring the list up to date", f.file, f.sound, n)
	}
	dir, err := os.MkdirTemp("", "faults")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)

	broken, overlay := filepath.Join(dir, "broken.go"), filepath.Join(dir, "overlay.json")
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {f.file: broken}})
	err = errors.Join(err,
		os.WriteFile(overlay, replace, 0o600),
		os.WriteFile(broken, []byte(strings.Replace(string(source), f.sound, f.broken, 1)), 0o600))
	if err != nil {
		return "", err
	}
	output, _ := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-count=1", "-failfast", "-timeout=2m", f.pkg).CombinedOutput()
	if m := failure.FindSubmatch(output); m != nil {
		return string(m[1]) + string(m[2]), nil
	}
	return "", fmt.Errorf("%s", output)
}
