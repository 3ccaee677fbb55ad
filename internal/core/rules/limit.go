package rules

import "fmt"

// PastLimit words a diagnostic of the rule Limit.
func PastLimit(what, name string, limit int) (message, fix string) {
	return fmt.Sprintf("%s: the limit %s is %d", what, name, limit), "if the input is as you mean it, raise the limit: --limit " + name + "=N"
}
