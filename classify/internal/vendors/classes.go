package vendors

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cloudmut/cloudmut/classify/internal/words"
)

// classes are the sorts of word that a pattern can name.
var classes = words.Classes{
	"<any>":      func(words.Word) bool { return true },
	"<name>":     func(w words.Word) bool { return w.Name && w.Raw != "" },
	"<moving>":   isMovingState,
	"<halted>":   isHalted,
	"<passing>":  func(w words.Word) bool { return isMovingState(w) || isOngoing(w) },
	"<lasting>":  isLasting,
	"<resting>":  func(w words.Word) bool { return slices.Contains(restingStates, stateOf(w)) },
	"<starting>": func(w words.Word) bool { return slices.Contains(startingStates, stateOf(w)) },
	"<unusable>": func(w words.Word) bool { return isLasting(w) && !slices.Contains(goneStates, stateOf(w)) },
	"<is>": func(w words.Word) bool {
		return slices.Contains(linkingWords, w.Lower) || strings.HasSuffix(w.Lower, "'is")
	}, // EC2 leaves out a space
	"<hours>":   func(w words.Word) bool { n, _ := strconv.Atoi(w.Raw); return n >= 2*60*60 }, // a number of seconds
	"<page>":    func(w words.Word) bool { return pageStart.MatchString(w.Raw) },
	"<ing>":     isOngoing,
	"<plural>":  func(w words.Word) bool { return plural.MatchString(w.Lower) && !slices.Contains(notPlural, w.Lower) },
	"<role>":    func(w words.Word) bool { return roleField.MatchString(w.Lower) },
	"<rate>":    func(w words.Word) bool { return rateName.MatchString(w.Raw) },
	"<project>": func(w words.Word) bool { return strings.HasPrefix(w.Raw, "projects/") },
	"<place>":   func(w words.Word) bool { return place.MatchString(w.Raw) },
	"<default>": func(w words.Word) bool { return strings.HasSuffix(w.Raw, "-compute@developer.gserviceaccount.com") },
	"<unset>":   func(w words.Word) bool { return unsetHost.MatchString(w.Raw) },
	"<delete>":  func(w words.Word) bool { return strings.HasPrefix(strings.ToLower(w.Raw), "delete") },
}

var (
	linkingWords = strings.Fields(`is are was it's instead`)
	notPlural    = strings.Fields(`credentials alias status address class process was is`)

	plural    = regexp.MustCompile(`^[^.]*s($|\.)`)                               // Kubernetes' "services" and "deployments.apps"
	roleField = regexp.MustCompile(`^[^-_/]*role$`)                               // a parameter such as Config.FleetRole, but not a role's name
	rateName  = regexp.MustCompile(`(?i)permin|persecond|-100s|qps$`)             // one of Google's limits, such as ReadsPerMinutePerUser
	pageStart = regexp.MustCompile(`^[A-Za-z]$`)                                  // of an answer in plain words
	place     = regexp.MustCompile(`^projects/[^/]+(/(zones|regions)/[^/]+)?$`)   // where one of Google's requests looks
	unsetHost = regexp.MustCompile(`^http://localhost/(api/v1/namespaces|apis)/`) // client-go's, when it has no configuration
)
