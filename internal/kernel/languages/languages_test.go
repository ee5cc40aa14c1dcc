package languages

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/host/testenv"
)

func TestEachLanguageIsFoundByItsExtensionsAndRunsOnAKnownTarget(t *testing.T) {
	for _, l := range All {
		for _, extension := range l.Extensions {
			if got := Of("dir.cu/K" + strings.ToUpper(extension)); got != l {
				t.Errorf("%s is read as %s, and not %s", extension, got.Name, l.Name)
			}
		}
		for _, target := range l.Targets {
			kind, _, _ := strings.Cut(target, ":")
			if !slices.ContainsFunc(targetinfo.Kinds(), func(k targetinfo.Kind) bool { return k.Name == kind }) {
				t.Errorf("%s runs on %q, which is no kind of target", l.Name, kind)
			}
		}
		if len(l.Targets) > 0 && !l.Assembly && !l.IsProgram() && (l.Define == nil || (l.Preprocessor == nil) == (l.Insert == nil)) {
			t.Errorf("%s needs Define, and either a Preprocessor or Insert", l.Name)
		}
	}
	if got := Of("k.inl").Name; got != "CUDA" {
		t.Errorf("an unknown extension is read as %s", got)
	}
}

func TestOnlyALanguagesOwnPackageNamesItsExtensions(t *testing.T) {
	extensions := map[string]bool{}
	for _, l := range All {
		for _, extension := range l.Extensions {
			extensions[strconv.Quote(extension)] = true
		}
	}
	module, allowed := os.DirFS("../../.."), 0
	testenv.Must(t, fs.WalkDir(module, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(module, name)
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(name, -1, len(text)), text, nil, 0)
		for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
			switch {
			case !extensions[literal]:
			case name == "cmd/warpsweep/recommend.go" && literal == `".py"`: // a file that it writes, which is no kernel
			case strings.HasPrefix(name, "internal/kernel/language/"):
				allowed++
			default:
				t.Errorf("%s names %s; make what it needs a field of language.Language", name, literal)
			}
		}
		return err
	}))
	if allowed < len(extensions) {
		t.Errorf("the languages' packages name %d of the %d extensions", allowed, len(extensions))
	}
}
