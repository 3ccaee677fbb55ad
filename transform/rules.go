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
	ruleSeal        = "seal"
	ruleImage       = "image"
)

// Rules of diagnostics. docs/diagnostics.md explains them.
const (
	ruleSyntax       = "yaml-syntax"
	ruleLimit        = "limit"
	ruleUndefined    = "undefined-variable"
	ruleRequired     = "required-variable"
	ruleMalformed    = "malformed-placeholder"
	ruleWrongType    = "wrong-type"
	ruleBase64       = "not-base64"
	ruleDuplicateKey = "duplicate-key"
	ruleLineFeed     = "line-feed"
	ruleShared       = "shared-file"
	ruleConflict     = "variable-conflict"
	ruleUnsafeEdit   = "unsafe-edit"
	ruleInternal     = "internal"
	ruleDiffers      = "differs-from-flux"
	ruleNotRead      = "not-transformed"
	ruleImageLeft    = "image-left"
	rulePullPolicy   = "pull-policy"
	ruleCollision    = "image-collision"
)
