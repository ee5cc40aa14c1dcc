package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/warpsweep/warpsweep/internal/host/child"
	"github.com/warpsweep/warpsweep/internal/results/column"
)

// The Arrow and Parquet libraries allocate for whatever length a file claims, and
// a Go program cannot recover from running out of memory. So a child decodes
// those formats, under a limit on its memory.
var decoder = child.Role[decodeRequest, decodeReply]{Name: "import", Handle: decode}

func init() { decoder.Enter() }

type decodeRequest struct {
	Format     string
	Parts      []part
	LimitBytes int64
}

type decodeReply struct {
	Table   table
	Failure string
}

// readColumnar reads an Arrow or Parquet table.
func readColumnar(format string, parts []part, limitBytes int64) (*sheet, error) {
	pool := decoder.NewPool(1)
	defer pool.Close()
	reply, err := pool.Call(context.Background(), &decodeRequest{format, parts, limitBytes}, maxDecodeTime)
	if crash, ok := errors.AsType[*child.Crash](err); ok && !crash.External {
		cause, _, _ := strings.Cut(crash.Output, "\n")
		err = fmt.Errorf("it is damaged, or needs over %s of memory (%s)", humanize.IBytes(uint64(maxDecodeBytes(limitBytes))), cause)
	} else if err == nil && reply.Failure != "" {
		err = errors.New(reply.Failure)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the file as %s: %w", format, err)
	}

	s := &sheet{format: format, rows: reply.Table.Rows, notes: reply.Table.Notes}
	s.readExportMetadata(reply.Table.Metadata)
	for _, decoded := range reply.Table.Columns {
		c, err := s.declare(decoded.Name, "")
		if err != nil {
			return nil, err
		}
		c.unit, c.cells = decoded.Unit, decoded.Cells
		if s.isExport && decoded.Role == column.RoleMetric {
			c.role = column.RoleMetric
		}
	}
	s.recogniseExport()
	return s, nil
}

// decode does not recover: the libraries panic on most damage, and the parent reports the crash.
func decode(request *decodeRequest) *decodeReply {
	if err := limitMemory(maxDecodeBytes(request.LimitBytes)); err != nil {
		return &decodeReply{Failure: "limiting the decoder's memory: " + err.Error()}
	}
	read := decodeArrow
	if request.Format == formatParquet {
		read = decodeParquet
	}
	whole := &table{}
	for _, p := range request.Parts {
		t := &table{limitBytes: request.LimitBytes - whole.textBytes}
		err := cmp.Or(read(t, p.Data), t.checkLengths(), t.addPartitions(p.Path))
		if len(request.Parts) == 1 {
			whole = t
		} else if err == nil {
			err = whole.addPart(t, p.Path)
		}
		if err != nil {
			return &decodeReply{Failure: strings.TrimPrefix(p.Path+": "+err.Error(), ": ")}
		}
	}
	return &decodeReply{Table: *whole}
}

// limitMemory lets this process's address space grow by at most growthBytes. Only Linux has this limit.
// RLIMIT_DATA would not do: it does not count Go's reservations, and so grants the allocation that crosses it.
func limitMemory(growthBytes int64) error {
	runtime.GOMAXPROCS(2)                 // since each thread's stack counts too
	debug.SetMemoryLimit(growthBytes / 2) // and so does garbage
	if runtime.GOOS != "linux" {
		return nil
	}
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages uint64
	var limit syscall.Rlimit
	_, err = fmt.Sscan(string(statm), &pages)
	if err := cmp.Or(err, syscall.Getrlimit(syscall.RLIMIT_AS, &limit)); err != nil {
		return err
	}
	limit.Cur = min(limit.Cur, pages*uint64(os.Getpagesize())+uint64(growthBytes))
	return syscall.Setrlimit(syscall.RLIMIT_AS, &limit)
}
