// Package certs issues the webhook's certificate, shares it between replicas, and keeps the API server trusting it.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// CAKey is where a Secret holds the CA's certificate, as cert-manager's do.
const CAKey = "ca.crt"

// Pair is a serving certificate with its key, and the CA that vouches for it.
type Pair struct {
	tls.Certificate
	CAs []*x509.Certificate
}

// Issue returns the data of a Secret: a certificate for the hosts, from a CA of its own. That CA's
// key is thrown away, so nothing else can ever be signed with it.
func Issue(hosts []string, notBefore, notAfter time.Time) (map[string][]byte, error) {
	caKey, caErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(caErr, err); err != nil {
		return nil, err
	}
	ca := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "sparkwarden CA " + rand.Text()[:8]},
		NotBefore: notBefore, NotAfter: notAfter,
		KeyUsage: x509.KeyUsageCertSign,
		IsCA:     true, BasicConstraintsValid: true, MaxPathLenZero: true,
	}
	leaf := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "sparkwarden webhook"},
		NotBefore: notBefore, NotAfter: notAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			leaf.IPAddresses = append(leaf.IPAddresses, ip)
		} else {
			leaf.DNSNames = append(leaf.DNSNames, host)
		}
	}
	caDER, caErr := x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)
	leafDER, leafErr := x509.CreateCertificate(rand.Reader, leaf, ca, key.Public(), caKey)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return map[string][]byte{
		CAKey:                   pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: caDER}),
		corev1.TLSCertKey:       pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: leafDER}),
		corev1.TLSPrivateKeyKey: keyPEM,
	}, errors.Join(caErr, leafErr, keyErr)
}

// Load reads the data of a Secret.
func Load(data map[string][]byte) (*Pair, error) {
	certificate, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, err
	}
	return &Pair{Certificate: certificate, CAs: ParseBundle(data[CAKey])}, nil
}

// ParseBundle returns the certificates in PEM text; none if it is blank or damaged.
func ParseBundle(text []byte) []*x509.Certificate {
	bundle, err := cert.ParseCertsPEM(text)
	if err != nil {
		return nil
	}
	return bundle
}

// Verify says why a client that trusts the CAs would reject the pair at any of the hosts.
func (p *Pair) Verify(cas []*x509.Certificate, hosts []string) error {
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	for _, ca := range cas {
		options.Roots.AddCert(ca)
	}
	for _, der := range p.Certificate.Certificate[1:] {
		intermediate, err := x509.ParseCertificate(der)
		if err != nil {
			return fmt.Errorf("reading the certificate's chain: %w", err)
		}
		options.Intermediates.AddCert(intermediate)
	}
	for _, options.DNSName = range hosts {
		if _, err := p.Leaf.Verify(options); err != nil {
			return err
		}
	}
	return nil
}

// RenewAt is two thirds into the certificate's life, which leaves months to notice a renewal that fails.
func (p *Pair) RenewAt() time.Time {
	return p.Leaf.NotAfter.Add(-p.Leaf.NotAfter.Sub(p.Leaf.NotBefore) / 3)
}

func (p *Pair) is(other *Pair) bool {
	return p != nil && other != nil && p.Leaf.Equal(other.Leaf)
}
