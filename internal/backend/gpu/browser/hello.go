package browser

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
)

// A hello is a page's first message.
type hello struct {
	Token string `json:"token,omitempty"`
	// Version is that of the page's files.
	Version string `json:"version"`
	// Browser has a major version, as in "Chrome 140". System is such as "Android".
	Browser string `json:"browser"`
	System  string `json:"system"`
	// Label is the name that the user gave the device, if any.
	Label string `json:"label"`
	// Instance is random, and the same for each page of one browser.
	Instance string           `json:"instance"`
	Hidden   bool             `json:"hidden"`
	APIs     map[string]About `json:"apis"`
}

// About is what a runner says of its device. Nothing in it can be trusted, though its texts are short and printable.
type About struct {
	// Problem says why there is no device. The rest is then empty.
	Problem string `json:"problem"`
	Name    string `json:"name"`
	Vendor  string `json:"vendor"`
	// Masked says that the browser gives this name to different GPUs.
	Masked   bool `json:"masked"`
	Software bool `json:"software"`
	// Timestamps says that the GPU times its own work. Otherwise the page's clock does.
	Timestamps bool `json:"timestamps"`
	// ErrorNS is how far one reading of the timer may be off.
	ErrorNS  float64          `json:"errorNs"`
	Limits   map[string]int64 `json:"limits"`
	Features []string         `json:"features"`
}

const (
	maxAPIs        = 4
	maxNameRunes   = 120
	maxReasonRunes = 4000
)

// printable bounds a text from a page, and keeps it from steering a terminal.
func printable(text string, maxRunes int, allowed string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) || strings.ContainsRune(allowed, r) {
			return r
		}
		return ' '
	}, text))
	return strings.TrimSpace(string(runes[:min(len(runes), maxRunes)]))
}

// Printable does so for a message or a name that a runner has returned.
func Printable(text string) string { return printable(text, maxReasonRunes, "\n") }

func (h *hello) clean() {
	for _, name := range []*string{&h.Browser, &h.System, &h.Label, &h.Instance} {
		*name = printable(*name, maxNameRunes, "")
	}
	for api, about := range h.APIs {
		if len(h.APIs) > maxAPIs || api != printable(api, maxNameRunes, "") {
			delete(h.APIs, api)
			continue
		}
		about.Name, about.Vendor = cmp.Or(printable(about.Name, maxNameRunes, ""), "GPU"), printable(about.Vendor, maxNameRunes, "")
		about.Problem = printable(about.Problem, 2*maxNameRunes, "")
		for name, limit := range about.Limits {
			about.Limits[name] = min(max(limit, 0), 1<<40)
		}
		h.APIs[api] = about
	}
}

// info has all that is common to the APIs.
func (h *hello) info(api string) gpu.Info {
	about := h.APIs[api]
	info := gpu.Info{
		Name: about.Name, Vendor: about.Vendor, IsCPU: about.Software, FlushesSubnormals: true,
		Timer: "GPU timestamps", TimerError: Duration(about.ErrorNS),
	}
	if !about.Timestamps {
		info.Timer, info.TimerIsBiased = "the page's clock", true
		info.Caveats = []string{h.Browser + " has no GPU timer here, so times are by the page's clock, and include a share of submitting the work."}
	}
	info.Driver = fmt.Sprintf("%s on %s, timed by %s", h.Browser, h.System, info.Timer)
	switch {
	case h.Label != "":
		info.Name = h.Label + " (" + about.Name + ")"
	case about.Masked: // or two models of phone would share rows
		info.Compiler = "browser " + h.Instance
	}
	return info
}

// addressOf tells apart devices of one name, and stays the same when a page joins again.
func addressOf(info gpu.Info) string {
	sum := sha256.Sum256([]byte(info.Identity()))
	return fmt.Sprintf("page-%x", sum[:3])
}

// Duration makes a time of a page's nanoseconds, which can be any number.
func Duration(ns float64) time.Duration { return time.Duration(min(max(ns, 1), float64(time.Hour))) }
