package security

import (
	"bytes"
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/vfs"
)

// ClusterKeyFile is the name of the key, in the config folder or else among the node's data.
const ClusterKeyFile = "cluster.key"

const (
	authorityYears = 100
	// serverDays is as long as Apple's systems accept.
	serverDays = 820
)

// folder returns the folder for the keys and certificates that a node generates.
func folder(dataPath string) string { return filepath.Join(dataPath, "security") }

// ClusterKey is a certificate authority with its private key, in one PEM file. Any process that
// holds it can join the cluster. It also signs each node's certificate for HTTP, so that clients
// trust all nodes by one fingerprint.
type ClusterKey struct{ authority tls.Certificate }

// NewClusterKey returns the file of a new key.
func NewClusterKey() ([]byte, error) {
	made, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "taut cluster " + rand.Text()[:8]}, NotAfter: time.Now().AddDate(authorityYears, 0, 0),
		IsCA: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}, nil)
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(made.PrivateKey)
	return append(certificatePEM(&made), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), err
}

func certificatePEM(c *tls.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate[0]})
}

// issue makes a key and its certificate, which signs itself if there is no authority.
func issue(template *x509.Certificate, authority *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = time.Now().AddDate(0, 0, -1)
	// The certificate starts a day early, because clocks differ.
	template.BasicConstraintsValid = true
	der, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	return tls.Certificate{Certificate: append([][]byte{der}, authority.Certificate...), PrivateKey: key}, err
}

// OpenClusterKey reads the node's key. If there is none, it generates one, unless the node has to
// share its key with seed hosts.
func OpenClusterKey(values settings.Values) (*ClusterKey, error) {
	config := settings.PathConf.Get(values)
	own := folder(settings.PathData.Get(values))
	if err := vfs.OS.MkdirAll(own); err != nil {
		return nil, err
	}
	file, err := host.ReadInside(config, ClusterKeyFile, maxRecordBytes)
	path := filepath.Join(config, ClusterKeyFile)
	isOwn := errors.Is(err, fs.ErrNotExist)
	if isOwn {
		path = filepath.Join(own, ClusterKeyFile)
		file, err = vfs.ReadFile(vfs.OS, path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		if len(settings.SeedHosts.Get(values)) > 0 && EncryptsTransport(values) {
			return nil, fmt.Errorf("the nodes of a cluster know each other by a shared key, and %s is missing: "+
				`run "taut new-cluster-key" once and copy the file to each node, or copy the key of a running node`,
				filepath.Join(config, ClusterKeyFile))
		}
		if file, err = NewClusterKey(); err == nil {
			err = vfs.WriteAtomic(vfs.OS, path, file)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if isOwn {
		return parseOwnKey(path, file)
	}
	authority, err := tls.X509KeyPair(file, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &ClusterKey{authority}, nil
}

// parseOwnKey reads a key that a node has generated. That is self-signed, so its signature serves as a checksum.
func parseOwnKey(path string, file []byte) (*ClusterKey, error) {
	authority, err := tls.X509KeyPair(file, file)
	if err == nil {
		err = authority.Leaf.CheckSignatureFrom(authority.Leaf)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w. Replace it with a copy from another node. A lone node makes a new one "+
			"if you remove it, and its clients must then trust the new http_ca.crt", path, err)
	}
	return &ClusterKey{authority}, nil
}

// CheckOwnKey verifies the key in a data folder, if there is one.
func CheckOwnKey(dataPath string) error {
	path := filepath.Join(folder(dataPath), ClusterKeyFile)
	file, err := vfs.ReadFile(vfs.OS, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		_, err = parseOwnKey(path, file)
	}
	return err
}

// ForNodes returns the TLS configuration for both ends of a connection between nodes. Each end
// proves that it holds the key.
func (k *ClusterKey) ForNodes() *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{k.authority}, SessionTicketsDisabled: true,
		ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true, // in favour of the stricter check below
		VerifyConnection: func(c tls.ConnectionState) error {
			if len(c.PeerCertificates) == 0 || !bytes.Equal(c.PeerCertificates[0].Raw, k.authority.Certificate[0]) {
				return &transport.RefusedError{
					Reason: "the other node has a different " + ClusterKeyFile + "; all nodes need a copy of the same file",
				}
			}
			return nil
		},
	}
}

// Trust is what clients need to trust a certificate that taut has made.
type Trust struct {
	File        string // the authority's certificate
	Fingerprint string // its SHA-256
}

// ForClients returns the certificate for HTTP: the operator's own, or else a new one
// for the names and addresses that the machine has now.
func (k *ClusterKey) ForClients(values settings.Values) (tls.Certificate, *Trust, error) {
	if settings.HTTPCertificate.IsSet(values) || settings.HTTPKey.IsSet(values) {
		own, err := ownCertificate(values)
		return own, nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "taut node"}, NotAfter: time.Now().AddDate(0, 0, serverDays),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range ownNames(values) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if name != "" {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	made, err := issue(template, &k.authority)
	digest := sha256.Sum256(k.authority.Certificate[0])
	trust := &Trust{filepath.Join(folder(settings.PathData.Get(values)), "http_ca.crt"), hex.EncodeToString(digest[:])}
	return made, trust, cmp.Or(err, vfs.WriteAtomic(vfs.OS, trust.File, certificatePEM(&k.authority)))
}

func ownNames(values settings.Values) []string {
	// A machine may have no name.
	hostname, _ := os.Hostname()
	// If this fails, the settings still name the address that matters.
	addresses, _ := net.InterfaceAddrs()
	names := []string{"localhost", "127.0.0.1", "::1", hostname, settings.NetworkHost.Get(values), settings.PublishHost.Get(values)}
	for _, address := range addresses {
		ip, _, _ := strings.Cut(address.String(), "/")
		names = append(names, ip)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func ownCertificate(values settings.Values) (tls.Certificate, error) {
	var files [2][]byte
	for i, setting := range []*settings.Setting[string]{settings.HTTPCertificate, settings.HTTPKey} {
		var err error
		if files[i], err = host.ReadInside(settings.PathConf.Get(values), setting.Get(values), maxRecordBytes); err != nil {
			return tls.Certificate{}, fmt.Errorf("[%s] must name a PEM file inside the config folder (path.conf): %w", setting.Name, err)
		}
	}
	own, err := tls.X509KeyPair(files[0], files[1])
	if err != nil {
		err = fmt.Errorf("[%s] and [%s]: %w", settings.HTTPCertificate.Name, settings.HTTPKey.Name, err)
	}
	return own, err
}
