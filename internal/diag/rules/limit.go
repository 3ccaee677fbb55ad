package rules

import (
	"fmt"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
)

// PastLimit words a diagnostic of the rule Limit. Its fix is a format for the term.
func PastLimit(what, name string, limit int) (message, fix string, term advice.Term) {
	return fmt.Sprintf("%s: the limit %s is %d", what, name, limit), "if the input is as you mean it, raise the limit: %s", advice.Option("limit", name+"=N")
}
