package registry

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/credentials"
	"github.com/docker/cli/cli/config/types"
	"github.com/google/go-containerregistry/pkg/authn"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// credentialFiles lists where docker, podman and helm keep what `login` was given. The first that knows a repository wins.
func credentialFiles(o network.Options) []string {
	return []string{
		cmp.Or(o.Below("DOCKER_CONFIG", "config.json"), o.Below("HOME", ".docker/config.json"), o.Below("USERPROFILE", ".docker/config.json")),
		o.Getenv("REGISTRY_AUTH_FILE"),
		o.Below("XDG_RUNTIME_DIR", "containers/auth.json"),
		cmp.Or(o.Below("XDG_CONFIG_HOME", "containers/auth.json"), o.Below("HOME", ".config/containers/auth.json")),
		cmp.Or(o.Getenv("HELM_REGISTRY_CONFIG"), o.HelmFile("registry/config.json")),
	}
}

// login is what the machine has for one repository.
type login struct {
	authn.Authenticator
	// note says which credentials were used, for the message of a refusal.
	note string
}

// keychain finds the login for a repository.
type keychain struct {
	files []string
	// lookups lets a helper program run only once.
	lookups memo.Map[lookup, types.AuthConfig]
}

// lookup names the credentials for a host in a file. key is that of the file's best entry, or empty.
type lookup struct{ file, host, key string }

func (k *keychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	return k.login(target).Authenticator, nil
}

// login passes over a broken file or helper, since a public registry needs neither.
func (k *keychain) login(target authn.Resource) login {
	repository := scopeOf(target.String())
	note := "this machine has no credentials for " + repository
	for _, file := range k.files {
		found, err := k.read(file, repository)
		given := authn.AuthConfig{
			Username: found.Username, Password: found.Password, Auth: found.Auth,
			IdentityToken: found.IdentityToken, RegistryToken: found.RegistryToken,
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil: // Its text may quote the file.
			note = file + " cannot be read, or its credential helper failed"
		case given != authn.AuthConfig{}:
			return login{authn.FromConfig(given), "the credentials are from " + file}
		}
	}
	return login{authn.Anonymous, note}
}

// read returns what one file has for a repository. As in Podman, a helper for the host wins, and then the longest key.
func (k *keychain) read(path, repository string) (types.AuthConfig, error) {
	file, err := os.Open(path)
	if err != nil {
		return types.AuthConfig{}, err
	}
	defer file.Close()
	settings, err := config.LoadFromReader(file)
	if err != nil {
		return types.AuthConfig{}, err
	}
	host, _, _ := strings.Cut(repository, "/")
	key := longestKey(settings.AuthConfigs, repository)
	return k.lookups.Try(context.Background(), lookup{path, host, key}, func() (types.AuthConfig, error) {
		if helper := settings.CredentialHelpers[host]; helper != "" { // Docker's own lookup misses docker.io here.
			return credentials.NewNativeStore(settings, helper).Get(host)
		}
		if host == imageref.DockerHub {
			host = authn.DefaultAuthKey
		}
		// Docker would take the entry of any namespace for the whole host, so it is shown only the right one.
		settings.AuthConfigs = map[string]types.AuthConfig{host: settings.AuthConfigs[key]}
		return settings.GetAuthConfig(host)
	})
}

// longestKey returns the key with the longest scope that holds a repository, or "".
func longestKey(entries map[string]types.AuthConfig, repository string) (best string) {
	longest := 0
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if scope := scopeOf(key); len(scope) > longest && strings.HasPrefix(repository+"/", scope+"/") {
			best, longest = key, len(scope)
		}
	}
	return best
}

// scopeOf returns the host or the namespace that a key stands for. A URL, such as Docker writes, stands for its host.
func scopeOf(key string) string {
	_, address, isURL := strings.Cut(key, "://")
	host, namespace, _ := strings.Cut(cmp.Or(address, key), "/")
	if isURL || namespace == "v1/" || namespace == "v2/" {
		namespace = ""
	}
	return strings.TrimSuffix(imageref.CanonicalHost(host)+"/"+namespace, "/")
}
