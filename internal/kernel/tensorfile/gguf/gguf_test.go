package gguf

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

const firstPart, secondPart = "../testdata/model-00001-of-00002.gguf", "../testdata/model-00002-of-00002.gguf"

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func openBytes(t testing.TB, path string, data []byte) (*File, error) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return Open(path)
}

func TestEitherPartOfASplitModelGivesItsWholeHeader(t *testing.T) {
	for _, path := range []string{firstPart, secondPart} {
		f, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		architecture, _ := f.String("general.architecture")
		blocks, _ := f.Int("llama.block_count")
		tokens, _ := f.Len("tokenizer.ggml.tokens")
		heads := f.Ints("llama.attention.head_count_kv")
		if architecture != "llama" || blocks != 2 || tokens != 3 || !slices.Equal(heads, []int64{2, 4}) || len(f.Tensors) != 7 {
			t.Errorf("got %q, %d blocks, %d tokens, heads %v and %d tensors", architecture, blocks, tokens, heads, len(f.Tensors))
		}
		if _, found := f.Int("general.architecture"); found {
			t.Error("a text is taken for a number")
		}
		if got, _ := f.Tensor("experts"); !slices.Equal(got.Shape, []int64{2, 4, 96}) || got.Scheme != quant.Q5_0 || got.Bytes != 24*22 || got.Path != firstPart {
			t.Errorf("got %+v", got)
		}
		if got, _ := f.Tensor("q3_k"); got.Type != "Q3_K" || got.Scheme != "" || got.Bytes != 110 || got.Path != secondPart {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAFileCutAnywhereSaysSo(t *testing.T) {
	whole, path := contents(t, firstPart), filepath.Join(t.TempDir(), "m.gguf")
	const padding = 32
	for size := 0; size < len(whole)-padding; size += 7 {
		if _, err := openBytes(t, path, whole[:size]); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("at %d bytes: %v", size, err)
		}
	}
}

func TestADamagedFileSaysWhatIsWrong(t *testing.T) {
	whole, folder := contents(t, firstPart), t.TempDir()
	with := func(at int, value any) []byte {
		data := slices.Clone(whole)
		if _, err := binary.Encode(data[at:], binary.LittleEndian, value); err != nil {
			t.Fatal(err)
		}
		return data
	}
	// The first tensor's name is followed by its count of dimensions, two of them, its type and its offset.
	dimensions := bytes.Index(whole, []byte("q4_k")) + 8
	testenv.Capped(t, func() {
		for _, c := range []struct {
			want string
			data []byte
		}{
			{"unknown tensor type 999", with(dimensions+16, uint32(999))},
			{"unknown tensor type Q4_2", with(dimensions+16, uint32(4))},
			{"rows of 100 values", with(dimensions, uint64(100))},
			{"cut short", with(dimensions+20, uint64(1<<64-32))},
			{"damaged", with(dimensions+8, uint64(1<<60))},
			{"claims over", with(8, uint64(1<<40))},
			{"cut short", with(16, uint64(1<<40))},
			{"version 50331648", with(4, []byte{0, 0, 0, 3})},
			{"Git LFS", []byte("version https://git-lfs.github.com/spec/v1")},
			{"not a GGUF file", with(0, []byte("GGML"))},
		} {
			if _, err := openBytes(t, filepath.Join(folder, "m.gguf"), c.data); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("want %q, got %v", c.want, err)
			}
		}
	})
	if _, err := openBytes(t, filepath.Join(folder, filepath.Base(firstPart)), whole); err == nil || !strings.Contains(err.Error(), "its part model-00002") {
		t.Errorf("with a part missing: %v", err)
	}
}

func FuzzEveryTensorLiesInItsFile(f *testing.F) {
	f.Add(contents(f, firstPart))
	f.Add(contents(f, secondPart))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := openBytes(t, filepath.Join(t.TempDir(), "m.gguf"), data)
		if err != nil {
			return
		}
		for _, tensor := range file.Tensors {
			if tensor.Offset < 0 || tensor.Bytes < 0 || tensor.Offset+tensor.Bytes > int64(len(data)) {
				t.Errorf("%+v is in %d bytes", tensor, len(data))
			}
		}
	})
}
