package helm

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"text/template"
	"time"
)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// certificate has the fields of sprig's.
type certificate struct{ Cert, Key string }

// chance has a repeatable stand-in for every template function that gives another result each time.
// Its keys are only noise, which also saves the seconds that real ones take.
type chance struct {
	*rand.Rand
	again bool
}

func madeUpFunctions(again bool) template.FuncMap {
	c := chance{rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, again)))), again}
	from := func(alphabet string) func(int) string { return func(n int) string { return c.text(alphabet, n) } }
	functions := template.FuncMap{
		"randAlphaNum": from(letters + digits), "randAlpha": from(letters), "randNumeric": from(digits), "randAscii": from(letters + digits),
		"randBytes": c.bytes, "shuffle": c.shuffle, "uuidv4": c.uuid, "bcrypt": c.bcrypt, "now": c.now, "keys": c.keys, "values": c.values,
		"randInt":         func(low, high int) int { return low + c.IntN(high-low) },
		"htpasswd":        func(user, password string) string { return user + ":" + c.bcrypt(password) },
		"encryptAES":      func(_, text string) string { return c.bytes(len(text)/16*16 + 32) },
		"ago":             func(any) string { return (time.Duration(c.IntN(1e6)) * time.Second).String() },
		"genPrivateKey":   func(string) string { return c.pem("PRIVATE KEY") },
		"buildCustomCert": customCertificate,
	}
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		functions[name], functions[name+"WithKey"] = c.certificate, c.certificate
	}
	return functions
}

func (c chance) text(alphabet string, length int) string {
	text := make([]byte, max(length, 0))
	for i := range text {
		text[i] = alphabet[c.IntN(len(alphabet))]
	}
	return string(text)
}

func (c chance) bytes(length int) string {
	return base64.StdEncoding.EncodeToString([]byte(c.text(letters, length)))
}

func (c chance) shuffle(text string) string {
	runes := []rune(text)
	c.Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
	return string(runes)
}

func (c chance) uuid() string {
	hex := c.text(digits+"abcdef", 30)
	return hex[:8] + "-" + hex[8:12] + "-4" + hex[12:15] + "-a" + hex[15:18] + "-" + hex[18:]
}

func (c chance) bcrypt(string) string { return "$2a$10$" + c.text(letters+digits, 53) }

func (c chance) pem(label string) string {
	return fmt.Sprintf("-----BEGIN %s-----\n%s\n-----END %[1]s-----\n", label, c.bytes(48))
}

func (c chance) certificate(...any) certificate {
	return certificate{c.pem("CERTIFICATE"), c.pem("PRIVATE KEY")}
}

func customCertificate(cert, key string) (certificate, error) {
	decodedCert, certErr := base64.StdEncoding.DecodeString(cert)
	decodedKey, keyErr := base64.StdEncoding.DecodeString(key)
	return certificate{string(decodedCert), string(decodedKey)}, cmp.Or(certErr, keyErr)
}

func (c chance) now() time.Time {
	if c.again {
		return time.Date(2027, 2, 2, 13, 1, 1, 1e6, time.UTC)
	}
	return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
}

// keys stands in for sprig's function, which has the random order of Go's maps.
func (c chance) keys(tables ...Values) []string {
	keys := []string{}
	for _, table := range tables {
		sorted := slices.Sorted(maps.Keys(table))
		if c.again {
			slices.Reverse(sorted)
		}
		keys = append(keys, sorted...)
	}
	return keys
}

func (c chance) values(table Values) []any {
	values := []any{}
	for _, key := range c.keys(table) {
		values = append(values, table[key])
	}
	return values
}
