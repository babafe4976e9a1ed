package http

import (
	"errors"
	"io"
	"net/http"

	"github.com/waybill/waybill/internal/setting"
)

// limited fails past the size, where io.LimitReader would seem to have reached the end.
func limited(r io.Reader, size setting.Size) io.Reader {
	return http.MaxBytesReader(nil, io.NopCloser(r), int64(size))
}

func isTooLarge(err error) bool {
	_, is := errors.AsType[*http.MaxBytesError](err)
	return is
}
