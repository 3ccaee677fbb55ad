package transform

// Rules of changes. docs/substitution.md explains them.
const (
	ruleTag         = "tag"
	ruleEmpty       = "empty"
	ruleString      = "string-field"
	ruleTyped       = "typed-field"
	ruleIntOrString = "int-or-string-field"
	ruleCollection  = "collection-field"
	ruleQuoted      = "quoted"
	ruleUnquoted    = "unquoted"
	ruleKey         = "key"
	ruleText        = "text"
	ruleRepair      = "repair"
	ruleImage       = "image"
)
