package trace

import (
	"fmt"
	"strings"
)

// decimals follows a file's decimal mark, so that 1,5 reads as 1.5 and a mark
// between thousands is never taken for one.
type decimals struct {
	mark     byte // 0 until a number has one
	markLine int
	certain  bool   // some number had it where no thousands mark could stand
	doubtful string // the first number with the mark
}

// normalise returns a cell with a point for its decimal mark.
func (d *decimals) normalise(cell string, line int) (string, error) {
	cell = strings.Replace(cell, "−", "-", 1)
	point, comma := strings.IndexByte(cell, '.'), strings.IndexByte(cell, ',')
	at := max(point, comma)
	if at < 0 || !strings.ContainsAny(cell[:1], "0123456789+-.,") {
		return cell, nil
	}
	if point >= 0 && comma >= 0 {
		return "", fmt.Errorf("%q has a thousands separator; save the numbers without one", cell)
	}
	if d.mark == 0 {
		d.mark, d.markLine, d.doubtful = cell[at], line, cell
	}
	if cell[at] != d.mark {
		return "", fmt.Errorf("%q has %q where line %d has %q; use one decimal mark, and no thousands separator",
			cell, cell[at], d.markLine, d.mark)
	}
	if point >= 0 {
		return cell, nil
	}
	whole := strings.TrimLeft(cell[:at], "+-")
	fraction, _ := splitUnit(cell[at+1:])
	d.certain = d.certain || len(fraction) != 3 || len(whole) == 0 || len(whole) > 3 || whole[0] == '0'
	return cell[:at] + "." + cell[at+1:], nil
}

// doubt returns an error if, in the whole file, every comma may have separated thousands.
func (d *decimals) doubt() error {
	if d.mark != ',' || d.certain {
		return nil
	}
	return fmt.Errorf("%q may be a fraction or thousands; save the numbers with a decimal point and no thousands separator", d.doubtful)
}
