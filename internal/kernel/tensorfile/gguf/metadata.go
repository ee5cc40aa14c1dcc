package gguf

import parser "github.com/gpustack/gguf-parser-go"

// String returns the text at a key of the metadata, such as general.architecture.
func (f *File) String(key string) (string, bool) {
	entry, _ := f.metadata.Get(key)
	text, isText := entry.Value.(string)
	return text, isText
}

// Int returns the number at a key, without any fraction.
func (f *File) Int(key string) (int64, bool) {
	entry, found := f.metadata.Get(key)
	if !found || !entry.ValueType.IsNumeric() {
		return 0, false
	}
	return parser.ValueNumeric[int64](entry), true
}

// Ints returns the list at a key that may have a value for each layer: head counts, feed-forward
// lengths and sliding windows. A truth value is 0 or 1. It is nil for anything else.
func (f *File) Ints(key string) (numbers []int64) {
	entry, _ := f.metadata.Get(key)
	list, _ := entry.Value.(parser.GGUFMetadataKVArrayValue)
	for _, item := range list.Array {
		switch {
		case list.Type.IsNumeric():
			numbers = append(numbers, parser.ValueNumeric[int64](parser.GGUFMetadataKV{ValueType: list.Type, Value: item}))
		case item == true:
			numbers = append(numbers, 1)
		case item == false:
			numbers = append(numbers, 0)
		}
	}
	return numbers
}

// Len returns the length of the list at a key, such as tokenizer.ggml.tokens.
func (f *File) Len(key string) (int64, bool) {
	entry, _ := f.metadata.Get(key)
	list, isList := entry.Value.(parser.GGUFMetadataKVArrayValue)
	return int64(list.Len), isList
}
