package artifact

import (
	"context"
	"net/http"
	"os"
	"strings"
	"time"
)

// restoreTime is how long a request waits for an archive that is being made.
// After a 404, kustomize-controller would wait half a minute.
const restoreTime = 5 * time.Second

// Server serves the archives of a store by their exact paths. It lists nothing.
type Server struct {
	Store *Store
	// Restore is told of an archive that is missing or damaged, and reports whether its owner will render.
	Restore func(context.Context, Owner) bool
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "only GET and HEAD are allowed", http.StatusMethodNotAllowed)
		return
	}
	file, err := s.open(r.Context(), strings.TrimPrefix(r.URL.Path, "/"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer file.Close()
	w.Header().Set("Content-Type", "application/gzip")
	http.ServeContent(w, r, "", time.Time{}, file)
}

func (s *Server) open(ctx context.Context, name string) (*os.File, error) {
	ctx, cancel := context.WithTimeout(ctx, restoreTime)
	defer cancel()
	file, err := s.Store.open(name)
	if owner, ok := ownerOf(name); err == nil || !ok || !s.Restore(ctx, owner) {
		return file, err
	}
	for err != nil && ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
		file, err = s.Store.open(name)
	}
	return file, err
}
