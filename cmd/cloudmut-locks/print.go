package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// text returns a name from the store, in quotes unless it can be read as it is.
func text(name string) string {
	switch {
	case name == "":
		return "-"
	case !utf8.ValidString(name), strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }), name != strings.TrimSpace(name):
		return strconv.Quote(name)
	}
	return name
}

func printTable(tickets []keyedmutex.Ticket) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KEY\tSTATE\tHOLDER\tHOST\tPID\tFOR\tID")
	for _, t := range tickets {
		state, age := t.State, "?"
		if t.Shared {
			state += ",shared"
		}
		if !t.Since.IsZero() {
			age = max(time.Since(t.Since), 0).Round(time.Second).String()
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\t%s\n", text(t.Key), state, text(t.Holder), text(t.Host), t.PID, age, text(t.ID))
	}
	return table.Flush()
}

// printJSON also escapes what package json leaves as it is, and a terminal would obey.
func printJSON(tickets []keyedmutex.Ticket) error {
	data, err := json.MarshalIndent(append([]keyedmutex.Ticket{}, tickets...), "", "  ")
	if err != nil {
		return err
	}
	var escaped strings.Builder
	for _, r := range string(data) {
		if strconv.IsPrint(r) || r == '\n' {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	_, err = fmt.Println(escaped.String())
	return err
}
