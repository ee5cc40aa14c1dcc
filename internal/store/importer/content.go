package importer

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/warpsweep/warpsweep/internal/base/textfile"
)

// What files begin with.
const (
	gzipMagic        = "\x1f\x8b"
	arrowMagic       = "ARROW1\x00"
	arrowStreamMagic = "\xff\xff\xff\xff"
	parquetMagic     = "PAR1"
)

// readContent returns the content of a file that may be gzipped, and whether its compressed data ends early.
func readContent(r io.Reader, limitBytes int64) (data []byte, truncated bool, err error) {
	data, err = textfile.ReadAll(r, limitBytes)
	if err == nil && bytes.HasPrefix(data, []byte(gzipMagic)) {
		data, err = gunzip(data, limitBytes)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return data, true, nil
	case errors.As(err, new(*textfile.TooLargeError)):
		return nil, false, tooLarge(limitBytes)
	}
	return data, false, err
}

// gunzip measures the content first, so that refusing it takes no memory. With an error, it returns what it had read.
func gunzip(compressed []byte, limitBytes int64) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, fmt.Errorf("decompressing: %w", err)
	}
	size, _ := io.CopyN(io.Discard, reader, limitBytes+1) // the second reading meets any error again
	if size > limitBytes {
		return nil, tooLarge(limitBytes)
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if err = reader.Reset(bytes.NewReader(compressed)); err == nil {
		_, err = data.ReadFrom(reader)
	}
	if err != nil {
		err = fmt.Errorf("decompressing: %w", err)
	}
	return data.Bytes(), err
}

func readSheet(data []byte, options Options, limitBytes int64) (*sheet, error) {
	begins := func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }
	switch {
	case begins(arrowMagic), begins(arrowStreamMagic):
		return readColumnar(formatArrow, []part{{Data: data}}, limitBytes)
	case begins(parquetMagic) && bytes.IndexByte(data, 0) >= 0: // and is no CSV file with a column PAR1
		return readColumnar(formatParquet, []part{{Data: data}}, limitBytes)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	start := bytes.TrimSpace(text)
	if len(start) == 0 {
		return nil, errors.New("the file is empty")
	}
	read := readCSV
	if header := findNsightHeader(text); header >= 0 {
		read = func(text []byte) (*sheet, error) { return readNsight(text, header, options) }
	} else if start[0] == '{' || start[0] == '[' {
		// A crash can leave the last block of a cache as zeros.
		read, text = readJSON, bytes.TrimRight(text, "\x00 \t\r\n")
	}
	if notText, isBinary := errors.AsType[*textfile.NotTextError](textfile.Check(text)); isBinary {
		return nil, fmt.Errorf("line %d: the file is not Arrow, Parquet or UTF-8 text; "+
			"unpack it if it is an archive, or save it as UTF-8 CSV or JSON", notText.Line)
	}
	return read(text)
}
