package device

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
)

func load(t testing.TB, name string) *Profile {
	t.Helper()
	p, err := Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func parse(t testing.TB, text string) *Profile {
	t.Helper()
	p, err := Parse("mine.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func quantity(t testing.TB, p *Profile, key string) Quantity {
	t.Helper()
	quantities := p.Quantities()
	i := slices.IndexFunc(quantities, func(f Quantity) bool { return f.Key == key })
	if i < 0 {
		t.Fatalf("no quantity %s", key)
	}
	return quantities[i]
}

func TestEveryShippedQuantityHasASource(t *testing.T) {
	if len(Names()) < 21 {
		t.Fatalf("only %v are shipped", Names())
	}
	for _, name := range Names() {
		p := load(t, name)
		if p.Name != name || p.Description == "" || p.Vendor == "other" {
			t.Errorf("%s is named %q, described as %q and made by %q", name, p.Name, p.Description, p.Vendor)
		}
		for _, f := range p.Quantities() {
			if f.Provenance == "" || f.Source == "" || strings.Contains(f.Source, unsourced) {
				t.Errorf("%s: %s has no source", name, f.Key)
			}
		}
	}
}

// A field without its tag could not be set from a file, and would not change the fingerprint.
func TestEveryNumberOfAProfileHasAKey(t *testing.T) {
	var check func(reflect.Type)
	check = func(section reflect.Type) {
		for i := range section.NumField() {
			f := section.Field(i)
			if !f.IsExported() || f.Type.Kind() == reflect.String {
				continue
			}
			if f.Tag.Get("key") == "" {
				t.Errorf("%s.%s has no key tag", section.Name(), f.Name)
			}
			if f.Type.Kind() == reflect.Struct {
				check(f.Type)
			}
		}
	}
	check(reflect.TypeFor[Profile]())
}

func TestOnlyProfilesWithoutMeasurementsCarryACaveat(t *testing.T) {
	measured := []string{"v100", "a100", "a40", "l40", "gh200", "mi210", "rx6900xt"}
	for _, name := range Names() {
		caveat := load(t, name).Caveat()
		if slices.Contains(measured, name) != (caveat == "") {
			t.Errorf("%s has the caveat %q", name, caveat)
		}
	}
}

func TestAnUnknownDeviceGetsTheNearestName(t *testing.T) {
	for _, name := range []string{"a1000", "./a100"} {
		if _, err := Load(name); err == nil || !strings.Contains(err.Error(), `did you mean "a100"?`) {
			t.Errorf("Load(%q): %v", name, err)
		}
	}
}

func TestAFileInheritsQuantitiesButNotAnotherDevicesEvidence(t *testing.T) {
	p := parse(t, "sms: 54\nextends: a100\nmemory:\n  read_gbs: {value: 900, measured: my own run}\n")
	if p.Name != "mine" || p.Vendor != "nvidia" || p.Architecture != "sm_80" {
		t.Errorf("got %s by %s, %s", p.Name, p.Vendor, p.Architecture)
	}
	for _, want := range []Quantity{
		{"sms", 54, Assumed, unsourced},
		{"memory.read_gbs", 900.0, Measured, "my own run"},
		{"memory.l1_latency_cycles", 33.0, Assumed, "as on a100 (gpu-benches)"},
		{"limits.warps_per_sm", 64, Published, "cuda-occupancy"},
	} {
		if got := quantity(t, p, want.Key); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	if caveat := p.Caveat(); !strings.Contains(caveat, "backs the latencies of the mine profile") {
		t.Errorf("caveat: %q", caveat)
	}
}

func TestTheFingerprintFollowsEveryQuantityButTheSizeOfMemory(t *testing.T) {
	original := load(t, "a100").Fingerprint()
	reworded := parse(t, "# note\nextends: a100\nname: other\ndescription: words\nsms: {value: 108, measured: counted}\n")
	if reworded.Fingerprint() != original {
		t.Error("words changed the fingerprint")
	}
	p := load(t, "a100")
	seen := map[string]bool{original: true}
	for _, f := range fieldsOf(p) {
		switch v := f.value; v.Kind() {
		case reflect.Bool:
			v.SetBool(!v.Bool())
		case reflect.Float64:
			v.SetFloat(v.Float() + 1e-9)
		case reflect.Array:
			v.Index(2).SetInt(1)
		default:
			v.SetInt(v.Int() + 1)
		}
		isSize := f.key == "memory.dram_gib" || f.key == "memory.usable_share"
		if changed := !seen[p.Fingerprint()]; changed == isSize {
			t.Errorf("%s changes the fingerprint: %v", f.key, changed)
		}
		seen[p.Fingerprint()] = true
	}
}

func TestABadFileIsRefusedWithItsLineAndCause(t *testing.T) {
	const base = "extends: a100\n"
	for text, want := range map[string]string{
		"":                            "mine.yaml: the file is empty",
		"# only a comment\n":          "mine.yaml: the file is empty",
		"- 1\n":                       "mine.yaml: a profile must be a mapping",
		base + "---\n" + base:         "mine.yaml:3: a second document",
		base + "sms: [1\n":            "mine.yaml:2: ",
		base + "sms: 1\nsms: 2\n":     `mine.yaml:3: key "sms" is repeated`,
		"extends: a10\n":              `mine.yaml:1: unknown profile or family "a10"; did you mean "a100"?`,
		"extends: hopper\nsms: 1\n":   "mine.yaml: the profile lacks clock_mhz, memory.",
		base + "vendor: nvida\n":      `mine.yaml:2: unknown vendor "nvida"; did you mean "nvidia"?`,
		base + "clock: 1\nlane: 32\n": `mine.yaml:2: unknown key "clock"`,
		base + "l2_bytes: 4096\n":     "mine.yaml:2: l2_bytes belongs under memory",
		base + "memory.l2_gbs: 1\n":   "mine.yaml:2: write memory.l2_gbs as l2_gbs, nested under memory",
		base + "memory: 3\n":          "mine.yaml:2: memory must be a mapping",
		base + "sms: 0\n":             "mine.yaml:2: sms must be from 1 to 4096, but it is \"0\"",
		base + "sms: 1.5\n":           "mine.yaml:2: sms must be a whole number",
		base + "sms:\n":               "mine.yaml:2: sms must be one value, but it is empty",
		base + "sms: many\n":          `mine.yaml:2: sms must be a number with no unit, but it is "many"`,
		base + "clock_mhz: .nan\n":    "mine.yaml:2: clock_mhz must be finite",
		base + "clock_mhz: NaN\n":     "mine.yaml:2: clock_mhz must be a number",
		base + "lanes: 48\n":          "mine.yaml:2: lanes must be a power of two",
		base + "sms: {value: 1}\n":    "mine.yaml:2: sms needs value and one of",

		base + "sms: -1\n":             "sms must be from 1 to 4096",
		base + "sms: 1000000000000\n":  "sms must be from 1 to 4096",
		base + "sms: 010\n":            "leading zero",
		base + "clock_mhz: 1410,5\n":   "a fraction as 1.5",
		base + "clock_mhz: 1.41\n":     "clock_mhz must be from 50 to",
		base + "clock_mhz: 1410 MHz\n": "a number with no unit",
		base + "architecture: 8.6\n":   `like sm_86, not "8.6"`,
		"extends: mine.yaml\n":         "mine.yaml:1: extends names a shipped profile or family, never a file",

		base + "clock_mhz: {value: 1410,5, assumed: x}\n":    "write a fraction as 1.5",
		base + "memory: {read_gbs: 1,776}\n":                 "a thousand as 1000",
		base + "memory: {read_gbs: 1.776}\n":                 "mine.yaml:2: memory.read_gbs (1.776) is too little for sms (108)",
		base + "memory: {l2_bytes: 1e12}\n":                  "memory.l2_bytes must be from 4096 to",
		base + "execution: {fp64: {lanes_per_sm: 1e-300}}\n": "must be 0.01 or more",
		"extends: m1\nmemory: {l3_latency_cycles: 1e-9}\n":   "must be 1 or more",
		base + "sms: {value: 1, mesured: x}\n":               `did you mean "measured"?`,
		base + "sms: {value: 1, measured: true}\n":           "measured must name a source",
		base + "sms: {assumed: x, measured: y}\n":            "sms needs value and one of",
		base + "memory:\n  sms: 1\n":                         "mine.yaml:3: sms belongs at the top level",
		base + "memory:\n  l2_byte: 1\n":                     `mine.yaml:3: unknown key "l2_byte"; did you mean "l2_bytes"?`,
		base + "memory:\n  line_bytes: 96\n":                 "mine.yaml:3: memory.line_bytes must be a power of two",
		base + "memory:\n  sector_bytes: 48\n":               "mine.yaml:3: memory.sector_bytes must be a power of two",
		base + "memory:\n  shared_banks: 24\n":               "mine.yaml:3: memory.shared_banks must be a power of two",
		base + "memory:\n  line_bytes: 16\n":                 "mine.yaml:3: memory.sector_bytes (32) must not exceed memory.line_bytes (16)",
		base + "memory:\n  l3_bytes: 4096\n":                 "mine.yaml:3: given memory.l3_bytes (4096), memory.l3_gbs (0) is too little",
		base + "memory:\n  l1_bytes: 4096\n":                 "mine.yaml:3: memory.l1_bytes (4096) must exceed",
		base + "memory:\n  l1_holds_shared: 1\n":             "must be true or false",
		base + "limits:\n  block: [1, 2]\n":                  "must be a list of three numbers",
		base + "limits:\n  warps_per_sm: 16\n":               "mine.yaml:3: a block of limits.threads_per_block (1024) must fit",
		base + "limits:\n  shared_bytes_per_sm: 0\n":         "mine.yaml:3: limits.shared_bytes_per_block (166912) plus",
		base + "registers:\n  per_lane: 128\n":               "mine.yaml:3: registers.max (255), rounded up",
		base + "execution:\n  fp32:\n    lanes_per_sm: 0\n":  "mine.yaml:4: execution.fp32.lanes_per_sm (0) must be 0.01 or more",
	} {
		if _, err := Parse("mine.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestAProfileMeansTheSameHoweverItWasSavedOrSpelt(t *testing.T) {
	const clean = "extends: t4\nvendor: nvidia\narchitecture: sm_86\nsms: {value: 10, measured: x}\nclock_mhz: 1000\nlaunch: {kernel_us: 0}\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	respelt := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	want := parse(t, clean)
	for _, text := range []string{
		"\ufeff" + clean, wide, respelt("\n", "\r\n"), "---\n---\n" + clean,
		respelt("t4", "T4", "nvidia", "NVIDIA", "sm_86", "SM_86", "measured", "Measured"),
		respelt("1000", "1e3"), respelt("1000", `"1000"`), respelt("1000", "1_000.0"), respelt(": 0}", ": -0.0}"),
		`{"extends": "t4", "architecture": "sm_86", "sms": {"value": 1e1, "measured": "x"}, "clock_mhz": 1000, "launch": {"kernel_us": 0}}`,
	} {
		if got := parse(t, text); got.Fingerprint() != want.Fingerprint() || !slices.Equal(got.Quantities(), want.Quantities()) {
			t.Errorf("%q is read as another profile", text)
		}
	}
}

func TestAnAbsurdFileIsRefusedInBoundedMemoryAndTime(t *testing.T) {
	testenv.Capped(t, func() {
		laughs := "sources:\n  a0: &a0 [x, x, x, x, x, x, x, x]\n"
		for i := range 25 {
			laughs += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
		}
		for want, text := range map[string]string{
			"over the limit of 1.0 MiB": strings.Repeat("#", 1<<20+1),
			"may nest":                  "sms: " + strings.Repeat("[", 500_000),
			"keys":                      strings.Repeat("a: 1\n", 100_000),
			"aliases written out":       laughs,
		} {
			if _, err := Parse("mine.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	})
}

func TestShippedFilesThatExtendEachOtherAreRefused(t *testing.T) {
	p := &Profile{evidence: newEvidence()}
	err := p.apply("ampere.yaml", []byte("extends: a100"), []string{"ampere"})
	if err == nil || !strings.Contains(err.Error(), "circle: ampere, a100, ampere") {
		t.Errorf("got %v", err)
	}
}

// Users' files state every key and extend nothing, as this one does. It must never be edited.
func TestAFullProfileOfTheFirstReleaseStillLoads(t *testing.T) {
	p, _, err := Find("testdata/first_release.yaml")
	if err != nil || p.SMs != 108 || p.Memory.ReadGBs != 1776 {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestAFileThatExtendsNothingHasTheCommonDefaults(t *testing.T) {
	full := string(load(t, "a100").Template())
	if p := parse(t, strings.Replace(full, "  queueing_cycles:", "  #", 1)); p.Memory.QueueingCycles != 300 {
		t.Errorf("queueing takes %v cycles", p.Memory.QueueingCycles)
	}
}

func FuzzAnAcceptedProfileGivesOccupancyOrAReason(f *testing.F) {
	f.Add("extends: a100\nsms: {value: 4, measured: x}\nregisters: {granule: 3, per_lane: 700}\n")
	f.Add("extends: adreno-650\nlimits:\n  block: [1, 2, 3]\n  warp_granule: 4\nsources: {a: b}\n")
	f.Add("extends: &a t4\nname: *a\nsms: !!int 3\n? a\n: b\n")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Parse("mine.yaml", []byte(text))
		if err != nil {
			return
		}
		if o := p.Occupancy(1, p.RegisterBudget(1), p.Limits.SharedBytesPerBlock); o.BlocksPerSM == 0 && o.Reason == "" {
			t.Errorf("refused without a reason: %+v", o)
		}
	})
}

func TestATemplateKeepsEveryQuantityButClaimsNoMeasurement(t *testing.T) {
	for _, name := range Names() {
		p := load(t, name)
		copied := parse(t, string(p.Template()))
		if copied.Fingerprint() != p.Fingerprint() || copied.Caveat() == "" || len(copied.Citations()) != len(p.Citations()) {
			t.Errorf("%s came back as:\n%s", name, copied.Template())
		}
	}
}

func TestTheManualNamesEveryProfileAndKey(t *testing.T) {
	manual, err := os.ReadFile("../../docs/simulator.md")
	if err != nil {
		t.Fatal(err)
	}
	words := slices.Concat(Names(), families(), RuntimeNames())
	for _, f := range fieldsOf(&Profile{}) {
		words = append(words, strings.Split(f.key, ".")...)
	}
	for _, word := range words {
		if !strings.Contains(string(manual), "`"+word+"`") {
			t.Errorf("docs/simulator.md does not mention `%s`", word)
		}
	}
}

func TestEveryShippedDeviceHasASizeOfMemory(t *testing.T) {
	for _, name := range Names() {
		if memory := load(t, name).Memory; memory.UsableBytes() < 1<<30 || memory.UsableShare >= 1 {
			t.Errorf("%s has %g of %g GiB", name, memory.UsableShare, memory.DRAMGiB)
		}
	}
}
