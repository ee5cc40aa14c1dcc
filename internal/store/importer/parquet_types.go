package importer

import (
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow/float16"
	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/warpsweep/warpsweep/internal/results/export"
)

// speller returns what makes a cell of a value that is not null.
func speller(of parquet.Type) func(parquet.Value) cell {
	var logical format.LogicalTypeValue
	if annotation := of.LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	return func(v parquet.Value) cell {
		switch logical := logical.(type) {
		case *format.DecimalType:
			return decimalCell(v, int(logical.Scale))
		case *format.IntType:
			if !logical.IsSigned && v.Kind() == parquet.Int32 {
				return cell{bare, strconv.FormatUint(uint64(v.Uint32()), 10)}
			} else if !logical.IsSigned {
				return cell{bare, strconv.FormatUint(v.Uint64(), 10)}
			}
		case *format.Float16Type:
			return cell{bare, export.FormatFloat(float64(float16.FromLEBytes(v.ByteArray()).Float32()), 32)}
		case *format.DateType:
			return cell{quoted, time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int32())).Format(time.DateOnly)}
		case *format.TimestampType:
			return timeCell(time.Unix(0, v.Int64()*int64(logical.Unit.Value.Duration())))
		case *format.UUIDType:
			return cell{quoted, uuid.UUID(v.ByteArray()).String()}
		}
		return physicalCell(v)
	}
}

func physicalCell(v parquet.Value) cell {
	switch v.Kind() {
	case parquet.Float:
		return cell{bare, export.FormatFloat(float64(v.Float()), 32)}
	case parquet.Double:
		return cell{bare, export.FormatFloat(v.Double(), 64)}
	case parquet.Int96: // Spark's timestamps: nanoseconds, and then a Julian day
		const unixEpochDay = 2_440_588
		words := v.Int96()
		return timeCell(time.Unix((int64(words[2])-unixEpochDay)*86_400, int64(words[1])<<32|int64(words[0])))
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return cell{quoted, strings.ToValidUTF8(string(v.ByteArray()), "\uFFFD")}
	}
	return cell{bare, v.String()}
}

func timeCell(t time.Time) cell {
	return cell{quoted, t.UTC().Format("2006-01-02 15:04:05.999999999Z")}
}

func decimalCell(v parquet.Value, scale int) cell {
	digits := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		digits.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		digits.SetInt64(v.Int64())
	default: // big-endian, in two's complement
		if data := v.ByteArray(); len(data) > 0 && digits.SetBytes(data).Bit(8*len(data)-1) == 1 {
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
	}
	if scale == 0 {
		return cell{bare, digits.String()}
	}
	return cell{bare, digits.String() + "e" + strconv.Itoa(-scale)}
}
