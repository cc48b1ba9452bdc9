package reindexer

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/compat/settings"
)

// maxPEMBytes is several times the size of a bundle of all public authorities.
const maxPEMBytes = 4 << 20

// RemoteTLS reads the files that the settings reindex.ssl.* name. Each job does so anew,
// so a renewed certificate needs no restart.
func RemoteTLS(values settings.Values) (*tls.Config, error) {
	roots, err := readAuthorities(values)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}
	if settings.ReindexCertificate.IsSet(values) || settings.ReindexKey.IsSet(values) {
		own, err := readOwnCertificate(values)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{own}
	}
	mode := settings.ReindexVerificationMode.Get(values)
	config.InsecureSkipVerify = mode != "full"
	if mode == "certificate" {
		config.VerifyConnection = func(c tls.ConnectionState) error { return verifyChain(c.PeerCertificates, roots) }
	}
	return config, nil
}

// readAuthorities returns nil for those of the system.
func readAuthorities(values settings.Values) (*x509.CertPool, error) {
	setting := settings.ReindexAuthorities
	if len(setting.Get(values)) == 0 {
		return nil, nil
	}
	roots := x509.NewCertPool()
	for _, file := range setting.Get(values) {
		text, err := readPEM(values, setting.Name, file)
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("[%s]: the file [%s] holds no PEM certificate", setting.Name, file)
		}
	}
	return roots, nil
}

func readOwnCertificate(values settings.Values) (tls.Certificate, error) {
	certificate, err := readPEM(values, settings.ReindexCertificate.Name, settings.ReindexCertificate.Get(values))
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := readPEM(values, settings.ReindexKey.Name, settings.ReindexKey.Get(values))
	if err != nil {
		return tls.Certificate{}, err
	}
	own, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return own, fmt.Errorf("[%s] and [%s]: %w", settings.ReindexCertificate.Name, settings.ReindexKey.Name, err)
	}
	return own, nil
}

func readPEM(values settings.Values, setting, file string) ([]byte, error) {
	text, err := host.ReadInside(settings.PathConf.Get(values), file, maxPEMBytes)
	if err != nil {
		return nil, fmt.Errorf("[%s] must name a PEM file inside the config folder (path.conf): %w", setting, err)
	}
	return text, nil
}

// verifyChain checks who has signed a server's certificate, but not the host that it names.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := chain[0].Verify(options)
	return err
}
