package web

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"sync"
)

//go:embed web/*.js web/*.css
var web embed.FS

// The modules are joined into one, so their top-level names must differ, and none may use another as it loads.
var (
	script = sync.OnceValue(func() string {
		return regexp.MustCompile(`(?m)^import [^;]*;\n`).ReplaceAllString(joined("web/*.js"), "") + "start();\n"
	})
	style = sync.OnceValue(func() string { return joined("web/*.css") })
)

func joined(pattern string) string {
	var text strings.Builder
	names, _ := fs.Glob(web, pattern) // embedded files cannot fail to be read
	for _, name := range names {
		data, _ := web.ReadFile(name)
		text.Write(data)
	}
	return text.String()
}

// policy lets nothing run or load but the page's own script and style, and lets no text become markup.
func policy() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; script-src " + hash(script()) + "; style-src " + hash(style()) +
		"; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
}

// The empty icon keeps a browser from asking for one.
const shell = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<link rel="icon" href="data:,">
<style>%s</style>
<body>
<noscript>This page draws its charts with a script of its own. "warpsweep pareto" gives the fronts as text.</noscript>
<script type="application/json" id="boot">%s</script>
<script type="module">%s</script>
</html>
`

// boot tells the script what to show: a page, or where to keep fetching a page and its status, or the list of sweeps.
type boot struct {
	Page      *Page  `json:"page,omitempty"`
	PageURL   string `json:"page_url,omitempty"`
	StatusURL string `json:"status_url,omitempty"`
	ListURL   string `json:"list_url,omitempty"`
}

// Write writes the page as one HTML file that needs nothing else.
func (p *Page) Write(w io.Writer) error { return writeHTML(w, policy(), p.Name, boot{Page: p}) }

func writeHTML(w io.Writer, policy, title string, b boot) error {
	data, err := json.Marshal(b) // which escapes <, so no text can end the element
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, shell, policy, html.EscapeString(title+" · warpsweep"), style(), data, script())
	return err
}
