package intercepthttp

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
)

// maxBody is the most of one body that is read into memory. ARM's own limits are 4 MB for a request and 8 MB for an answer.
const maxBody = 8 << 20

// A requestBody is the caller's body, kept so that it can be sent again. The zero value is empty.
type requestBody struct {
	stream io.ReadCloser                 // until it is sent or closed
	again  func() (io.ReadCloser, error) // nil for one that can be sent only once
	length int64                         // of one that was read into memory
	empty  bool
}

// keep makes sure that the body can be sent again, if it can. It copies only one that has no
// GetBody, and one of unknown length only with evenIfUnknown, since that may be a stream with no end.
func (b *requestBody) keep(r *http.Request, evenIfUnknown bool) error {
	switch {
	case r.Body == nil || r.Body == http.NoBody:
		b.empty = true
		return nil
	case r.GetBody != nil:
		b.again = r.GetBody
		return nil
	case r.ContentLength > maxBody || r.ContentLength <= 0 && !evenIfUnknown:
		return nil
	}
	data, err := readUpTo(r.Body, r.ContentLength)
	switch {
	case err != nil:
		return err
	case r.ContentLength > 0 && int64(len(data)) != r.ContentLength:
		return fmt.Errorf("it has %d bytes, but ContentLength is %d", len(data), r.ContentLength)
	case len(data) > maxBody:
		b.stream = readCloser{io.MultiReader(bytes.NewReader(data), r.Body), r.Body}
		return nil
	}
	b.close()
	b.length, b.empty = int64(len(data)), len(data) == 0
	b.again = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	return nil
}

// readUpTo reads r to its end, or to a byte past maxBody. length is what it is said to have, if that is known.
func readUpTo(r io.Reader, length int64) ([]byte, error) {
	data := bytes.NewBuffer(make([]byte, 0, min(max(length, 0), maxBody)+bytes.MinRead))
	_, err := data.ReadFrom(io.LimitReader(r, maxBody+1))
	return data.Bytes(), err
}

func (b *requestBody) canBeSentAgain() bool { return b.empty || b.again != nil || b.stream != nil }

// attachTo gives the body to r, which is about to be sent.
func (b *requestBody) attachTo(r *http.Request) (err error) {
	switch {
	case b.stream != nil:
		r.Body, b.stream = b.stream, nil
	case b.empty && r.Body != nil:
		r.Body, r.ContentLength = http.NoBody, 0
	case !b.empty:
		if b.length > 0 {
			r.GetBody, r.ContentLength, r.TransferEncoding = b.again, b.length, nil
		}
		r.Body, err = b.again()
	}
	return err
}

// copyTo writes the body to w. It reports false for one that can be read only once.
func (b *requestBody) copyTo(w io.Writer) bool {
	if b.empty || b.again == nil {
		return b.empty
	}
	body, err := b.again()
	if err != nil {
		return false
	}
	defer body.Close()
	_, err = io.Copy(w, body)
	return err == nil
}

// checksum tells the body from another.
func (b *requestBody) checksum() uint32 {
	sum := crc32.New(castagnoli)
	b.copyTo(sum) // those that cannot be read again are all taken for the same
	return sum.Sum32()
}

// close closes a body that was never sent.
func (b *requestBody) close() {
	if b.stream != nil {
		_ = b.stream.Close() // the caller gets the reason why it was not, if there is one
		b.stream = nil
	}
}

type readCloser struct {
	io.Reader
	io.Closer
}

// A FailedBody is a body whose Read returns Err.
type FailedBody struct{ Err error }

func (b FailedBody) Read([]byte) (int, error) { return 0, b.Err }
