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

[The CLI](cli.md) has the rules that the commands share, and [the glossary](glossary.md) explains the terms. Without a
command, ` + "`flux-transform`" + ` runs [the config file's targets](cli.md#the-config-file); the tables call that "(bare)".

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
	root.InitDefaultVersionFlag()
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

// writeGroup writes a table with a row for each meaning of a flag, and the commands that have it.
func writeGroup(page *strings.Builder, root *cobra.Command, group config.Group) {
	commands := append([]*cobra.Command{root}, root.Commands()...)
	var rows []string
	users := map[string][]string{}
	for _, command := range commands {
		name := strings.Replace(command.Name(), root.Name(), "(bare)", 1)
		for _, match := range flagLine.FindAllStringSubmatch(cli.FlagUsages(command, group), -1) {
			row := "`" + match[1] + "` | " + strings.ReplaceAll(code.ReplaceAllString(match[2], "`$0`"), "|", `\|`)
			if users[row] == nil {
				rows = append(rows, row)
			}
			users[row] = append(users[row], name)
		}
	}
	fmt.Fprintf(page, "\n## %s\n\n| Flag | Meaning | Commands |\n|---|---|---|\n", group)
	for _, row := range rows {
		names := strings.Join(users[row], ", ")
		if len(users[row]) == len(commands) {
			names = "all"
		}
		fmt.Fprintf(page, "| %s | %s |\n", row, names)
	}
}
