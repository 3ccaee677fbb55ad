package placeholder

import "fmt"

// NameAdvice says how to mend a name that is not valid.
const NameAdvice = "use only letters, digits and _, and no digit first"

// ValidName reports whether Flux accepts name for a variable.
func ValidName(name string) bool {
	for i, c := range name {
		if isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_'; !isLetter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}

// CheckName returns an error that quotes the name, unless it is valid.
func CheckName(name string) error {
	if ValidName(name) {
		return nil
	}
	return fmt.Errorf("%q is not a variable name: %s", name, NameAdvice)
}
