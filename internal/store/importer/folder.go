package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/textfile"
)

// A part is one file of a table. In a folder, its path may give columns, as in device=a100/part-0.parquet.
type part struct {
	Path string
	Data []byte
}

// ReadFolder reads a table that is in several Parquet files, as Spark writes any, and others a partitioned one.
func ReadFolder(folder fs.FS, options Options) (*Results, error) {
	var parts []part
	left := int64(maxContentBytes)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		// Such names are the writer's own: _SUCCESS, _temporary, checksums.
		isHidden := err == nil && name != "." && strings.ContainsAny(entry.Name()[:1], "._") && !strings.Contains(entry.Name(), "=")
		switch {
		case isHidden && entry.Name() == "_delta_log":
			return errors.New("this is a Delta table, whose files may hold rows that were deleted; save it as plain Parquet")
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case err != nil || isHidden || entry.IsDir() || path.Ext(name) != ".parquet":
			return err
		}
		file, err := folder.Open(name)
		if err != nil {
			return err
		}
		data, err := textfile.ReadAll(file, left)
		if errors.As(err, new(*textfile.TooLargeError)) {
			err = tooLarge(maxContentBytes)
		}
		parts, left = append(parts, part{name, data}), left-int64(len(data))
		return errors.Join(err, file.Close())
	})
	if err != nil {
		return nil, err
	}
	if parts == nil {
		return nil, errors.New("the folder has no .parquet files; name a file to import anything else")
	}
	s, err := readColumnar(formatParquet, parts, maxContentBytes)
	if err != nil {
		return nil, err
	}
	return s.build(options)
}

// addPart appends a part's rows. A column that only some parts have is null in the others.
func (t *table) addPart(from *table, name string) error {
	before := t.Rows
	if err := t.addRows(int64(from.Rows)); err != nil {
		return err
	}
	t.Metadata, t.Notes, t.textBytes = from.Metadata, append(t.Notes, from.Notes...), t.textBytes+from.textBytes
	for _, c := range from.Columns {
		at := slices.IndexFunc(t.Columns, func(own tableColumn) bool { return own.Name == c.Name })
		if at < 0 {
			at, t.Columns = len(t.Columns), append(t.Columns, tableColumn{Name: c.Name, Unit: c.Unit, Role: c.Role})
		}
		into := &t.Columns[at]
		if into.Unit != c.Unit {
			return fmt.Errorf("%s gives %s in %q, and the files before it in %q", name, c.Name, c.Unit, into.Unit)
		}
		for into.Cells.len() < before {
			into.Cells.add(cell{})
		}
		for row := range from.Rows {
			into.Cells.add(c.Cells.at(row))
		}
	}
	return nil
}

// addPartitions adds the columns that a part's folders give.
func (t *table) addPartitions(name string) error {
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		key, escaped, isPartition := strings.Cut(folder, "=")
		if !isPartition || slices.ContainsFunc(t.Columns, func(c tableColumn) bool { return c.Name == key }) {
			continue
		}
		value, err := url.PathUnescape(escaped)
		if err != nil {
			return err
		}
		v := csvCell(strings.TrimPrefix(value, "__HIVE_DEFAULT_PARTITION__"), false)
		t.Columns = append(t.Columns, tableColumn{Name: key})
		for range t.Rows {
			if err := t.addCell(len(t.Columns)-1, v); err != nil {
				return err
			}
		}
	}
	return nil
}
