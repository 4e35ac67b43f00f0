package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Splice puts each block into page, between the lines <!-- bench:name --> and
// <!-- /bench:name -->. A block with no place, or a place with no block, is an
// error: either would leave a figure out of date.
func Splice(page string, blocks map[string]string) (string, error) {
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		begin, end := "<!-- bench:"+name+" -->", "<!-- /bench:"+name+" -->"
		before, rest, _ := strings.Cut(page, begin)
		_, after, found := strings.Cut(rest, end)
		if !found {
			return "", fmt.Errorf("there is no %s followed by %s", begin, end)
		}
		page = before + begin + "\n\n" + blocks[name] + "\n" + end + after
	}
	if places := strings.Count(page, "<!-- bench:"); places != len(blocks) {
		return "", fmt.Errorf("there are %d places for %d tables", places, len(blocks))
	}
	return page, nil
}
