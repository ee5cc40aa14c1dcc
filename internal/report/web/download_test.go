package web_test

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/results/export"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

// textOfSVG fails unless a file is XML with nothing but shapes, which need no style sheet.
func textOfSVG(t *testing.T, file []byte) string {
	t.Helper()
	var text strings.Builder
	for decoder := xml.NewDecoder(bytes.NewReader(file)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text.String()
		}
		must(t, err)
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			isPainted := slices.ContainsFunc(token.Attr, func(a xml.Attr) bool {
				return a.Name.Local == "fill" && (a.Value == "none" || strings.HasPrefix(a.Value, "rgb("))
			})
			if !isPainted && !slices.Contains([]string{"svg", "g", "title"}, token.Name.Local) {
				t.Errorf("the file has %v", token)
			}
		}
	}
}

func TestEachPlotDownloadsAsSVGAndPNG(t *testing.T) {
	b := open(t, pageOf(t, mixed(t)))
	b.has("figure:not(:has(.save))", 0)
	for name, texts := range map[string][]string{
		"tradeoff sim:large quant=int8": {"Large GPU", "simulated", "quant=int8", "occupancy (%)", "time over the panel’s best"},
		"unroll opencl:0 quant=fp32":    {"A CPU", "measured", "unroll"},
		"importance sim:large":          {"block_x", "alone"},
	} {
		got := textOfSVG(t, b.download(keyed("svg "+name)))
		for _, want := range texts {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %q; it has %s", name, want, got)
			}
		}
	}
	picture, err := png.Decode(bytes.NewReader(b.download(keyed("png unroll sim:large quant=int8"))))
	must(t, err)
	coloured, size := 0, picture.Bounds().Max
	for i := range size.X * size.Y {
		if red, _, blue, _ := picture.At(i%size.X, i/size.X).RGBA(); red>>13 != blue>>13 {
			coloured++
		}
	}
	if size.X < 750 || coloured < size.X*size.Y/10 {
		t.Errorf("the heat map is %v, with %d pixels in colour", size, coloured)
	}
}

func TestUsersTextStaysTextInTheLinkTheCommandAndTheFiles(t *testing.T) {
	words := []any{hostile, "=1+1", " ' @SUM(A1)", "a,b\n\"c\"", "$(exit 1)`\\", "#&%+\x01", "-x"}
	spec := &sweep.Spec{
		Name: "../" + hostile, Targets: []string{hostile}, Objectives: []sweep.Objective{{Column: "time_us"}},
		Axes: []sweep.Axis{{Name: "word", Values: words}, {Name: "=n", Values: []any{int64(-1)}}},
	}
	var rows []sweep.Row
	for i, word := range words {
		rows = append(rows, sweep.Row{
			PointID: fmt.Sprintf("%012d", i), Target: hostile, Device: "\x02" + hostile, Config: sweep.Config{{Name: "word", Value: word}, {Name: "=n", Value: int64(-1)}},
			Outcome: sweep.Outcome{Status: sweep.StatusOK, TimeSource: "imported", TimeUS: new(2.0)},
		})
	}
	sw, err := storetest.New(t).Import(t.Context(), spec, store.Origin{Format: "CSV"}, []store.ImportedTarget{{Device: "\x02" + hostile, Rows: slices.Values(rows)}})
	must(t, err)
	b := open(t, pageOf(t, sw))
	kept := words[:len(words)-1]
	for i := range kept {
		b.click(fmt.Sprintf(".filters .chip:nth-of-type(%d)", i+1))
	}
	b.reload()
	b.shows("#shown", "6 of 7")
	if want, _ := b.surveyed(sw); len(want.front) != len(kept) {
		t.Errorf("the command keeps %v", want.front)
	}
	records, err := csv.NewReader(bytes.NewReader(b.download(keyed("csv")))).ReadAll()
	must(t, err)
	for i, word := range kept {
		field := func(name string) string { return records[i+1][slices.Index(records[0], name)] }
		if field("word") != export.EscapeFormula(word.(string)) || field("'=n") != "-1" || field("target") != hostile {
			t.Errorf("%q is written as %q", word, records[i+1])
		}
	}
	if got := textOfSVG(t, b.download("#parameter .save .link")); !strings.Contains(got, hostile) {
		t.Errorf("the plot has %q", got)
	}
}
