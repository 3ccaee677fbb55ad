package rules_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryRuleIsInTheDocs(t *testing.T) {
	read := func(name string) string {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	docs := read("../../../docs/diagnostics.md") + read("../../../docs/lint.md")
	declared := regexp.MustCompile(`= "(.+)"`).FindAllStringSubmatch(read("rules.go"), -1)
	if len(declared) == 0 {
		t.Fatal("no rule was found")
	}
	for _, rule := range declared {
		if !strings.Contains(docs, "`"+rule[1]+"`") {
			t.Errorf("%s is not in the docs", rule[1])
		}
	}
}
