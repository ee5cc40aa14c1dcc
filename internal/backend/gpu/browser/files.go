package browser

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"sync"
	"time"
)

//go:embed page/*.html page/*.css page/*.js
var embedded embed.FS

// site returns the page's files by their paths, and a version that changes with any of them.
var site = sync.OnceValues(func() (files map[string][]byte, version string) {
	names, _ := fs.Glob(embedded, "page/*") // neither can fail on embedded files
	files, hash := map[string][]byte{}, sha256.New()
	for _, name := range names {
		files["/"+path.Base(name)], _ = embedded.ReadFile(name)
		hash.Write(files["/"+path.Base(name)])
	}
	version = fmt.Sprintf("%x", hash.Sum(nil)[:8])
	files["/index.html"] = bytes.Replace(files["/index.html"], []byte("VERSION"), []byte(version), 1)
	return files, version
})

// serveFile needs no token, since the files are the same for everyone.
func serveFile(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Path
	if name == "/" {
		name = "/index.html"
	}
	files, _ := site()
	if files[name] == nil {
		http.NotFound(w, r)
		return
	}
	for header, value := range map[string]string{
		"Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
		"Referrer-Policy":         "no-referrer",
		"X-Content-Type-Options":  "nosniff",
		"Cache-Control":           "no-store",
		// Browsers give an isolated page a finer clock.
		"Cross-Origin-Opener-Policy":   "same-origin",
		"Cross-Origin-Embedder-Policy": "require-corp",
	} {
		w.Header().Set(header, value)
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(files[name]))
}
