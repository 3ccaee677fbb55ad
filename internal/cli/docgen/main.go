// Command docgen writes the manual's page of flags, from the help that the command prints.
//
//	docgen FILE
package main

//go:generate go run . ../../../docs/flags.md

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flux-transform/flux-transform/internal/cli"
	"github.com/flux-transform/flux-transform/internal/config"
)

const introduction = `# Flags

<!-- Written by "make generate", from the help of each command. -->

[The CLI](cli.md) has the rules that the commands share. ` + "`flux-transform COMMAND --help`" + ` lists the flags that one takes.

## Commands

| Command | Does |
|---|---|
`

var (
	flagLine = regexp.MustCompile(`(?m)^ +((?:-\w, )?--\S+(?: \S+)?) {2,}(.*)$`)
	// code is what Markdown would misread in a flag's meaning, and other flags.
	code = regexp.MustCompile(`--[a-z-]+|\$[{$]|oci://`)
)

func main() {
	root := new(cli.App).Command()
	var page strings.Builder
	page.WriteString(introduction)
	for _, command := range root.Commands() {
		fmt.Fprintf(&page, "| `%s` | %s |\n", command.Use, command.Short)
	}
	for _, group := range cli.Groups() {
		writeGroup(&page, root, group)
	}
	if err := os.WriteFile(os.Args[1], []byte(page.String()), 0o644); err != nil {
		log.Fatal(err)
	}
}

// writeGroup writes a table with a row for each meaning of a flag. A row names the commands if they are few.
func writeGroup(page *strings.Builder, root *cobra.Command, group config.Group) {
	var rows []string
	users := map[string][]string{}
	for _, command := range root.Commands() {
		for _, match := range flagLine.FindAllStringSubmatch(cli.FlagUsages(command, group), -1) {
			row := "`" + match[1] + "` | " + strings.ReplaceAll(code.ReplaceAllString(match[2], "`$0`"), "|", `\|`)
			if users[row] == nil {
				rows = append(rows, row)
			}
			users[row] = append(users[row], command.Name())
		}
	}
	fmt.Fprintf(page, "\n## %s\n\n| Flag | Meaning |\n|---|---|\n", group)
	for _, row := range rows {
		if len(users[row]) <= 2 {
			row += " (`" + strings.Join(users[row], "`, `") + "`)"
		}
		fmt.Fprintf(page, "| %s |\n", row)
	}
}
