package browser

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"time"
)

const (
	// certificateLife is under the 398 days that browsers allow.
	certificateLife = 365 * 24 * time.Hour
	renewBefore     = 30 * 24 * time.Hour
)

// A madeCertificate has an authority of its own, since that is all that iOS can be told to trust. The
// authority's key is thrown away once it has signed, so trusting it trusts nothing else. All three are DER.
type madeCertificate struct {
	Authority []byte `json:"authority"`
	Leaf      []byte `json:"leaf"`
	Key       []byte `json:"key"`
}

func makeCertificate(host string) (*madeCertificate, error) {
	var keys [2]*ecdsa.PrivateKey
	for i := range keys {
		var err error
		if keys[i], err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
			return nil, err
		}
	}
	from := time.Now().Add(-24 * time.Hour) // a phone's clock may be behind
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "warpsweep " + rand.Text()[:8]}, NotBefore: from, NotAfter: from.Add(certificateLife),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, NotBefore: from, NotAfter: authority.NotAfter, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if ip := net.ParseIP(host); ip != nil {
		leaf.IPAddresses = []net.IP{ip}
	} else {
		leaf.DNSNames = []string{host}
	}
	var made madeCertificate
	var err error
	if made.Authority, err = x509.CreateCertificate(rand.Reader, authority, authority, &keys[0].PublicKey, keys[0]); err != nil {
		return nil, err
	}
	if made.Leaf, err = x509.CreateCertificate(rand.Reader, leaf, authority, &keys[1].PublicKey, keys[0]); err != nil {
		return nil, err
	}
	made.Key, err = x509.MarshalPKCS8PrivateKey(keys[1])
	return &made, err
}

// suits is false for nil.
func (c *madeCertificate) suits(host string) bool {
	if c == nil {
		return false
	}
	leaf, err := x509.ParseCertificate(c.Leaf)
	return err == nil && leaf.VerifyHostname(host) == nil && time.Until(leaf.NotAfter) > renewBefore
}

func (c *madeCertificate) forTLS() (tls.Certificate, error) {
	key, err := x509.ParsePKCS8PrivateKey(c.Key)
	return tls.Certificate{Certificate: [][]byte{c.Leaf}, PrivateKey: key}, err
}
