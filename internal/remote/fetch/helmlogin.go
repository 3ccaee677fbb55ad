package fetch

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// helmLogin is what `helm repo add` keeps. Its pass_credentials_all is not read: credentials stay with their host.
type helmLogin struct {
	URL        string `yaml:"url"`
	Username   string `yaml:"username"`
	Password   string `yaml:"password"`
	CertFile   string `yaml:"certFile"`
	KeyFile    string `yaml:"keyFile"`
	CAFile     string `yaml:"caFile"`
	SkipVerify bool   `yaml:"insecure_skip_tls_verify"`
}

func readHelmLogins(o network.Options) ([]helmLogin, error) {
	path := cmp.Or(o.Getenv("HELM_REPOSITORY_CONFIG"), o.HelmFile("repositories.yaml"))
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var file struct {
		Repositories []helmLogin `yaml:"repositories"`
	}
	if yaml.Unmarshal(data, &file) != nil { // The parser's message may quote a password.
		return nil, network.Errorf(network.Local, "%s is not a list of Helm repositories", path)
	}
	return file.Repositories, nil
}

// addHelmLogin gives the site of a repository what Helm knows for its URL. A user in the URL wins.
func (f *Fetcher) addHelmLogin(s *site) error {
	logins, err := readHelmLogins(f.options.Network)
	for _, login := range logins {
		known, err := f.site(login.URL)
		if err != nil || origin(known.base) != origin(s.base) || strings.TrimRight(known.base.Path, "/") != strings.TrimRight(s.base.Path, "/") {
			continue
		}
		if login.Username != "" || login.Password != "" {
			known.user = url.UserPassword(login.Username, login.Password)
		}
		s.user = cmp.Or(s.user, known.user)
		if login.CAFile != "" || login.CertFile != "" || login.SkipVerify {
			settings, err := login.tls()
			if err != nil {
				return network.Errorf(network.Local, "the certificates that Helm has for it cannot be used: %v", err)
			}
			s.own = network.NewTransport(f.options.Network, settings)
		}
	}
	return err
}

func (l helmLogin) tls() (*tls.Config, error) {
	settings := &tls.Config{InsecureSkipVerify: l.SkipVerify}
	if l.CAFile != "" {
		authorities, err := os.ReadFile(l.CAFile)
		if err != nil {
			return nil, err
		}
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.New(l.CAFile + " holds no certificate")
		}
	}
	if l.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(l.CertFile, l.KeyFile)
		if err != nil {
			return nil, err
		}
		settings.Certificates = []tls.Certificate{certificate}
	}
	return settings, nil
}
