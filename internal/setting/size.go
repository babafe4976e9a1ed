package setting

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Size is a number of bytes.
type Size int64

// Each unit is 1024 of the one before.
var sizeUnits = []string{"B", "KB", "MB", "GB"}

// UnmarshalText reads a setting.
func (s *Size) UnmarshalText(text []byte) error {
	written := strings.ToUpper(strings.TrimSpace(string(text)))
	unit := strings.TrimLeft(written, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(written, unit), 10, 32)
	power := slices.Index(sizeUnits, strings.TrimSpace(unit))
	if err != nil || n == 0 || power < 0 {
		return errors.New("write a whole number and its unit, such as 500KB, 20MB or 2GB")
	}
	*s = Size(n << (10 * power))
	return nil
}

func (s Size) String() string {
	power := 0
	for ; s%1024 == 0 && power < len(sizeUnits)-1; power++ {
		s /= 1024
	}
	return fmt.Sprintf("%d %s", int64(s), sizeUnits[power])
}
