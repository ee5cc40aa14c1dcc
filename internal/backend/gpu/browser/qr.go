package browser

import (
	"strings"

	qrcode "github.com/yeqown/go-qrcode/v2"
)

// QR draws a link with half blocks, two rows to a line. Light modules are the ink, as suits a dark terminal.
// With colour, it is right on any.
func QR(link string, colour bool) (string, error) {
	code, err := qrcode.NewWith(link, qrcode.WithErrorCorrectionLevel(qrcode.ErrorCorrectionLow))
	if err != nil {
		return "", err
	}
	var dark bitmap
	if err := code.Save(&dark); err != nil {
		return "", err
	}
	const margin = 4
	start, end := "", "\n"
	if colour {
		start, end = "\x1b[97;40m", "\x1b[0m\n"
	}
	var text strings.Builder
	for y := -margin; y < len(dark)+margin; y += 2 {
		text.WriteString(start)
		for x := -margin; x < len(dark)+margin; x++ {
			text.WriteRune([]rune("█▄▀ ")[dark.at(x, y)+2*dark.at(x, y+1)])
		}
		text.WriteString(end)
	}
	return text.String(), nil
}

// A bitmap is a qrcode.Writer.
type bitmap [][]bool

func (b *bitmap) Write(matrix qrcode.Matrix) error {
	*b = matrix.Bitmap()
	return nil
}

func (*bitmap) Close() error { return nil }

func (b *bitmap) at(x, y int) int {
	if min(x, y) >= 0 && max(x, y) < len(*b) && (*b)[y][x] {
		return 1
	}
	return 0
}
