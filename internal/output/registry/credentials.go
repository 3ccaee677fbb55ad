package registry

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"sync"

	"github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/flux-transform/flux-transform/internal/output/registry/network"
)

// credentialFiles lists where docker, podman and helm keep what `login` was given. The first that knows a host wins.
func credentialFiles(o network.Options) []string {
	return []string{
		cmp.Or(o.Below("DOCKER_CONFIG", "config.json"), o.Below("HOME", ".docker/config.json"), o.Below("USERPROFILE", ".docker/config.json")),
		o.Getenv("REGISTRY_AUTH_FILE"),
		o.Below("XDG_RUNTIME_DIR", "containers/auth.json"),
		cmp.Or(o.Below("XDG_CONFIG_HOME", "containers/auth.json"), o.Below("HOME", ".config/containers/auth.json")),
		cmp.Or(o.Getenv("HELM_REGISTRY_CONFIG"), o.HelmFile("registry/config.json")),
	}
}

// login is what the machine has for one host.
type login struct {
	authn.Authenticator
	// note says which credentials were used, for the message of a refusal.
	note string
}

// keychain looks each host up once, since that may run a helper program.
type keychain struct {
	files  []string
	logins sync.Map // By host: func() login.
}

func (k *keychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	return k.login(target.RegistryStr()).Authenticator, nil
}

func (k *keychain) login(host string) login {
	find, _ := k.logins.LoadOrStore(host, sync.OnceValue(func() login { return k.find(host) }))
	return find.(func() login)()
}

// find passes over a broken file or helper, since a public registry needs neither.
func (k *keychain) find(host string) login {
	note := "this machine has no credentials for " + host
	if host == name.DefaultRegistry {
		host = authn.DefaultAuthKey
	}
	for _, file := range k.files {
		found, err := readCredentials(file, host)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil: // Its text may quote the file.
			note = file + " cannot be read, or its credential helper failed"
		case found != authn.AuthConfig{}:
			return login{authn.FromConfig(found), "the credentials are from " + file}
		}
	}
	return login{authn.Anonymous, note}
}

func readCredentials(path, host string) (authn.AuthConfig, error) {
	file, err := os.Open(path)
	if err != nil {
		return authn.AuthConfig{}, err
	}
	defer file.Close()
	settings, err := config.LoadFromReader(file)
	if err != nil {
		return authn.AuthConfig{}, err
	}
	found, err := settings.GetAuthConfig(host)
	return authn.AuthConfig{
		Username: found.Username, Password: found.Password, Auth: found.Auth,
		IdentityToken: found.IdentityToken, RegistryToken: found.RegistryToken,
	}, err
}
