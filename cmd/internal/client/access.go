package client

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
)

// Access holds the flags for authenticating to a server, and for verifying its certificate.
type Access struct {
	User        string `env:"USER" placeholder:"NAME" help:"Sign in as this user."`
	Password    string `env:"PASSWORD" placeholder:"TEXT" help:"The user's password. Other local users can see a flag, but not the variable."`
	APIKey      string `name:"api-key" env:"API_KEY" placeholder:"KEY" help:"Sign in with this encoded API key."`
	CACert      string `name:"ca-cert" env:"CA_CERT" placeholder:"FILE" help:"Trust the authority in this PEM file."`
	Fingerprint string `name:"ca-fingerprint" env:"CA_FINGERPRINT" placeholder:"SHA256" help:"Trust the authority or certificate with this fingerprint."`
}

func (a Access) sign(request *http.Request) {
	if a.APIKey != "" {
		request.Header.Set("Authorization", "ApiKey "+a.APIKey)
	} else if a.User != "" {
		request.SetBasicAuth(a.User, a.Password)
	}
}

// trust returns the TLS configuration for the flags, or nil to use the system's authorities.
func (a Access) trust() (*tls.Config, error) {
	switch {
	case a.CACert != "" && a.Fingerprint != "":
		return nil, errors.New("give an authority's file or its fingerprint, not both")
	case a.Fingerprint != "":
		// The standard verification needs the authority in advance, so verifyFingerprint replaces
		// it.
		return &tls.Config{InsecureSkipVerify: true, VerifyConnection: a.verifyFingerprint}, nil
	case a.CACert == "":
		return nil, nil
	}
	text, err := os.ReadFile(a.CACert)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no PEM certificate", a.CACert)
	}
	return &tls.Config{RootCAs: roots}, nil
}

// verifyFingerprint checks that the server's certificate is signed by, or is, the one with the
// fingerprint. It is not enough that the server presents that certificate, because anyone can.
func (a Access) verifyFingerprint(connection tls.ConnectionState) error {
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	for _, certificate := range connection.PeerCertificates {
		sum := sha256.Sum256(certificate.Raw)
		if strings.EqualFold(hex.EncodeToString(sum[:]), strings.ReplaceAll(a.Fingerprint, ":", "")) {
			options.Roots.AddCert(certificate)
		} else {
			options.Intermediates.AddCert(certificate)
		}
	}
	if _, err := connection.PeerCertificates[0].Verify(options); err != nil {
		return errors.New("the server has no valid certificate from the authority with that fingerprint: " + err.Error())
	}
	return nil
}
