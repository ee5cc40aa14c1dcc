package device

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// Provenance says how a quantity is known.
type Provenance string

// From the strongest evidence to the weakest.
const (
	Measured  Provenance = "measured"
	Published Provenance = "published"
	// Fitted is chosen so that the simulator matches some measurements, which its source names.
	Fitted  Provenance = "fitted"
	Assumed Provenance = "assumed"
)

// A Quantity is one value of a profile, with the evidence for it.
type Quantity struct {
	// Key is its path in a profile file: memory.l2_bytes.
	Key        string     `json:"key"`
	Value      any        `json:"value"`
	Provenance Provenance `json:"provenance"`
	// Source is a few words, or the short name of a citation.
	Source string `json:"source"`
}

// Text returns the value as a profile file spells it.
func (f Quantity) Text() string {
	switch v := f.Value.(type) {
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case [3]int:
		return fmt.Sprintf("[%d, %d, %d]", v[0], v[1], v[2])
	default:
		return fmt.Sprint(v)
	}
}

// An origin says why a quantity has its value, and where that is written.
type origin struct {
	provenance Provenance
	source     string
	place      place
}

// evidence is not changed once its profile is read, so copies of a profile share it.
type evidence struct {
	origins   map[string]origin // by key
	citations map[string]string // by short name
}

func newEvidence() evidence {
	return evidence{origins: map[string]origin{}, citations: map[string]string{}}
}

func (e evidence) clone() evidence {
	return evidence{origins: maps.Clone(e.origins), citations: maps.Clone(e.citations)}
}

func (e evidence) quantities(fields []field) []Quantity {
	quantities := make([]Quantity, len(fields))
	for i, f := range fields {
		o := e.origins[f.key]
		quantities[i] = Quantity{Key: f.key, Value: f.value.Interface(), Provenance: o.provenance, Source: o.source}
	}
	return quantities
}

// cited returns the citations that some quantity's source names.
func (e evidence) cited() map[string]string {
	cited := map[string]string{}
	for _, o := range e.origins {
		for _, word := range strings.FieldsFunc(o.source, func(r rune) bool { return strings.ContainsRune(" ,;:()", r) }) {
			if citation, ok := e.citations[word]; ok {
				cited[word] = citation
			}
		}
	}
	return cited
}

// fingerprint hashes the quantities' values, and any other words that decide results.
func fingerprint(fields []field, words ...string) string {
	text := fmt.Appendf(nil, "%q\n", words)
	for _, f := range fields {
		if f.tag.Get("fingerprint") != "no" {
			text = fmt.Appendf(text, "%s=%v\n", f.key, f.value.Interface())
		}
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}
