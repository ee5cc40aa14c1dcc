package browser

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultPort     = 8234
	minTokenLength  = 16
	certificatePath = "/certificate.crt"
)

// Options configures [Listen]. Only Folder and Log are required.
type Options struct {
	// Folder keeps the token, the port and any certificate that is made.
	Folder string
	// Address is HOST or HOST:PORT. The default is loopback, and the last port or else a free one.
	Address string
	// CertFile and KeyFile are PEM. Without them, a certificate is made for any address but loopback.
	CertFile, KeyFile string
	// URL is where pages reach the server, if that is through a proxy or by another name.
	URL string
	// Token takes the place of the one in Folder.
	Token string
	Log   *slog.Logger
}

// A Server lets pages join this process.
type Server struct {
	// Link has the token after its #, which a browser sends in no request.
	Link string
	// Fingerprint is the SHA-256 of the certificate, if it was made here.
	Fingerprint string
	// IsLocal says that only this machine can open the link.
	IsLocal bool

	closers []func()
}

// Listen returns a server that has started. Its error gives the remedy.
func Listen(ctx context.Context, options Options) (_ *Server, err error) {
	if options.Token != "" && len(options.Token) < minTokenLength {
		return nil, fmt.Errorf("a token needs at least %d characters", minTokenLength)
	}
	kept, err := claimState(options.Folder)
	if err != nil {
		return nil, fmt.Errorf("cannot keep the link's token: %w; set XDG_CACHE_HOME to a folder that you can write", err)
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx)) // pages stay while a worker drains
	s := &Server{closers: []func(){func() { _ = kept.file.Close() }, stop}}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	listener, err := listenAt(ctx, options.Address, cmp.Or(kept.Port, defaultPort))
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, func() { _ = listener.Close() })
	at := listener.Addr().(*net.TCPAddr).AddrPort()
	base, config, err := s.secure(options, at, kept)
	if err != nil {
		return nil, err
	}
	token, mux := cmp.Or(options.Token, kept.Token), http.NewServeMux()
	mux.Handle("/", Handler(ctx, token, options.Log, base.Host))
	if s.Fingerprint != "" {
		mux.HandleFunc("GET "+certificatePath, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/x-x509-ca-cert")
			_, _ = w.Write(kept.Certificate.Authority)
		})
	}
	if config != nil {
		s.serve(tls.NewListener(listener, config), mux)
	} else {
		s.serve(listener, onlyAt(base.Hostname(), mux))
	}
	base.Path = strings.TrimSuffix(base.Path, "/") + "/"
	s.Link, s.IsLocal = base.String()+"#token="+url.QueryEscape(token), options.URL == "" && at.Addr().IsLoopback()

	lending, err := listenAt(ctx, "127.0.0.1:0", 0)
	if err != nil {
		return nil, err
	}
	kept.Port, kept.Lender, kept.LenderKey = int(at.Port()), lending.Addr().String(), rand.Text()
	s.serve(lending, lender{kept.LenderKey, s.Link})
	return s, kept.save()
}

// Close ends the pages' connections. It may be called again.
func (s *Server) Close() {
	for _, closeOne := range slices.Backward(s.closers) {
		closeOne()
	}
	s.closers = nil
}

func (s *Server) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: helloTimeout, IdleTimeout: time.Minute, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError), // browsers hang up on a certificate until it is accepted
	}
	go func() { _ = server.Serve(listener) }() // it ends only when it is closed
	s.closers = append(s.closers, func() { _ = server.Close() })
}

func listenAt(ctx context.Context, address string, usualPort int) (net.Listener, error) {
	var config net.ListenConfig
	if _, _, err := net.SplitHostPort(address); err == nil {
		return config.Listen(ctx, "tcp", address)
	}
	host := cmp.Or(strings.Trim(address, "[]"), "127.0.0.1")
	if listener, err := config.Listen(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(usualPort))); err == nil {
		return listener, nil
	}
	return config.Listen(ctx, "tcp", net.JoinHostPort(host, "0"))
}

// secure returns the URL of the page, and nil if it needs no TLS.
func (s *Server) secure(options Options, at netip.AddrPort, kept *state) (base *url.URL, config *tls.Config, err error) {
	host := at.Addr().Unmap().String()
	if at.Addr().IsUnspecified() {
		host = hostAddress()
	}
	var certificate tls.Certificate
	if options.CertFile != "" || options.KeyFile != "" {
		if certificate, err = tls.LoadX509KeyPair(options.CertFile, cmp.Or(options.KeyFile, options.CertFile)); err != nil {
			return nil, nil, fmt.Errorf("cannot use the certificate and its key: %w", err)
		}
		names := certificate.Leaf.DNSNames
		if first := slices.IndexFunc(names, func(name string) bool { return !strings.HasPrefix(name, "*") }); first >= 0 && certificate.Leaf.VerifyHostname(host) != nil {
			host = names[first]
		}
	}
	base = &url.URL{Scheme: "https", Host: net.JoinHostPort(host, strconv.Itoa(int(at.Port())))}
	if options.URL != "" {
		if base, err = url.Parse(options.URL); err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
			return nil, nil, errors.New("the link's URL must be such as https://lab.example.com:8234")
		}
	}
	switch {
	case certificate.Leaf != nil:
	case at.Addr().IsLoopback():
		if options.URL == "" {
			base.Scheme = "http"
		}
		return base, nil, nil
	default:
		if certificate, err = s.ownCertificate(base.Hostname(), kept); err != nil {
			return nil, nil, fmt.Errorf("making a certificate: %w", err)
		}
	}
	return base, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

func (s *Server) ownCertificate(host string, kept *state) (_ tls.Certificate, err error) {
	if !kept.Certificate.suits(host) {
		if kept.Certificate, err = makeCertificate(host); err != nil {
			return tls.Certificate{}, err
		}
	}
	s.Fingerprint = fmt.Sprintf("%x", sha256.Sum256(kept.Certificate.Leaf))
	return kept.Certificate.forTLS()
}

// hostAddress is the first IPv4 address of an interface that is up. A bridge for containers comes after the real ones.
func hostAddress() string {
	interfaces, _ := net.Interfaces()
	for _, i := range interfaces {
		addresses, _ := i.Addrs()
		for _, address := range addresses {
			network, isIP := address.(*net.IPNet)
			if isIP && i.Flags&net.FlagRunning != 0 && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
				return network.IP.String()
			}
		}
	}
	return "127.0.0.1"
}

// onlyAt keeps out another site that points its own name at loopback. With TLS, the certificate does that.
func onlyAt(name string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if net.ParseIP(host) == nil && !strings.EqualFold(host, "localhost") && !strings.EqualFold(host, name) {
			http.Error(w, "This server does not answer to that name. Behind a proxy, give it --browser-url.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
