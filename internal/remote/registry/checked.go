package registry

import (
	"context"
	"errors"
	"io"
	"io/fs"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/opencontainers/go-digest"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// checkedReader fails in place of its last bytes if the content is not as described, so that no upload of it completes.
type checkedReader struct {
	io.ReadCloser
	want     v1.Descriptor
	verifier digest.Verifier
	read     int64
}

// checked wraps content. A negative size is unknown. A v1.Hash that was parsed has an algorithm that is linked in.
func checked(content io.ReadCloser, want v1.Descriptor) io.ReadCloser {
	return &checkedReader{ReadCloser: content, want: want, verifier: digest.Digest(want.Digest.String()).Verifier()}
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if network.KindOf(err) != "" || errors.As(err, new(*fs.PathError)) ||
		errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return n, err
	}
	// Any other error is the library's own check of the digest, at the end of the content.
	_, _ = r.verifier.Write(p[:n])
	r.read += int64(n)
	sized := r.want.Size >= 0
	atEnd := err != nil || sized && r.read >= r.want.Size
	if atEnd && (!r.verifier.Verified() || sized && r.read != r.want.Size) {
		return 0, network.Errorf(network.WrongDigest, "the content is not that of %s", r.want.Digest)
	}
	return n, err
}
