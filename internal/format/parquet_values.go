package format

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	metadata "github.com/parquet-go/parquet-go/format"
)

const secondsPerDay = 86400

// A valueFormatter appends a Parquet value as the text that a CSV file would hold.
type valueFormatter func(dst []byte, v parquet.Value) []byte

// formatterFor returns nil for a type that no field can use.
func formatterFor(t parquet.Type) valueFormatter {
	annotation := t.LogicalType()
	if annotation == nil {
		return appendPhysicalValue
	}

	switch logical := annotation.Value.(type) {
	case *metadata.TimestampType:
		return timestampFormatter(logical)
	case *metadata.DecimalType:
		return decimalFormatter(int(logical.Scale))
	case *metadata.DateType:
		return appendDate
	case *metadata.UUIDType:
		return appendUUID
	case *metadata.IntType:
		if logical.IsSigned {
			return appendPhysicalValue
		}
		return appendUnsigned
	case *metadata.TimeType, *metadata.Float16Type:
		return nil
	default:
		return appendPhysicalValue
	}
}

// appendPhysicalValue formats a value by the way in which it is stored, where no logical type changes its meaning.
func appendPhysicalValue(dst []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean())
	case parquet.Int32:
		return strconv.AppendInt(dst, int64(v.Int32()), 10)
	case parquet.Int64:
		return strconv.AppendInt(dst, v.Int64(), 10)
	case parquet.Int96:
		return appendInt96Timestamp(dst, v)
	case parquet.Float:
		return appendFloat(dst, float64(v.Float()), 32)
	case parquet.Double:
		return appendFloat(dst, v.Double(), 64)
	default:
		return append(dst, v.ByteArray()...)
	}
}

func appendUnsigned(dst []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(dst, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(dst, v.Uint64(), 10)
}

// appendFloat leaves the cell empty for NaN, which is how data frames write a missing number.
func appendFloat(dst []byte, v float64, bitSize int) []byte {
	if math.IsNaN(v) {
		return dst
	}
	return strconv.AppendFloat(dst, v, 'f', -1, bitSize)
}

// isInexactFloat reports whether a value is a float so large that several integers round to it.
func isInexactFloat(v parquet.Value) bool {
	switch v.Kind() {
	case parquet.Float:
		return math.Abs(float64(v.Float())) >= firstInexactFloat32
	case parquet.Double:
		return math.Abs(v.Double()) >= firstInexactFloat64
	default:
		return false
	}
}

func appendUUID(dst []byte, v parquet.Value) []byte {
	b := v.ByteArray()
	return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func appendDate(dst []byte, v parquet.Value) []byte {
	days := int64(v.Int32())
	return time.Unix(days*secondsPerDay, 0).UTC().AppendFormat(dst, time.DateOnly)
}

// appendInt96Timestamp formats Hive's and Spark's timestamps, which are nanoseconds of the day and then a Julian day.
func appendInt96Timestamp(dst []byte, v parquet.Value) []byte {
	const julianDayOfUnixEpoch = 2440588

	words := v.Int96()
	nanoseconds := int64(words[1])<<32 | int64(words[0])
	days := int64(words[2]) - julianDayOfUnixEpoch
	return time.Unix(days*secondsPerDay, nanoseconds).UTC().AppendFormat(dst, time.RFC3339Nano)
}

func timestampFormatter(t *metadata.TimestampType) valueFormatter {
	layout := time.RFC3339Nano
	if !t.IsAdjustedToUTC {
		layout = "2006-01-02 15:04:05.999999999" // It has no zone, so that timezone= applies.
	}
	nanosecondsPerUnit := int64(t.Unit.Value.Duration())
	unitsPerSecond := int64(time.Second) / nanosecondsPerUnit

	return func(dst []byte, v parquet.Value) []byte {
		seconds := v.Int64() / unitsPerSecond
		nanoseconds := v.Int64() % unitsPerSecond * nanosecondsPerUnit
		return time.Unix(seconds, nanoseconds).UTC().AppendFormat(dst, layout)
	}
}

// maxDecimalDigits is the precision of Arrow's widest decimal. It bounds the arithmetic that a file can ask for.
const maxDecimalDigits = 76

// decimalFormatter formats Parquet's decimals, which are integers to be divided by 10^scale. It drops trailing zeros
// after the point, so 4500 at a scale of 3 is "4.5". It returns nil for a scale that is out of range.
func decimalFormatter(scale int) valueFormatter {
	if scale < 0 || scale > maxDecimalDigits {
		return nil
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)

	return func(dst []byte, v parquet.Value) []byte {
		var unscaled big.Int
		switch v.Kind() {
		case parquet.Int32:
			unscaled.SetInt64(int64(v.Int32()))
		case parquet.Int64:
			unscaled.SetInt64(v.Int64())
		default:
			// A value this long would be slow to convert, so its cell is left empty.
			if len(v.ByteArray()) > maxDecimalDigits {
				return dst
			}
			setTwosComplement(&unscaled, v.ByteArray())
		}

		digits := []byte(new(big.Rat).SetFrac(&unscaled, divisor).FloatString(scale))
		if scale > 0 {
			digits = bytes.TrimRight(digits, "0")
			digits = bytes.TrimSuffix(digits, []byte("."))
		}
		return append(dst, digits...)
	}
}

// setTwosComplement sets n to a signed, big-endian integer.
func setTwosComplement(n *big.Int, b []byte) {
	n.SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
}
