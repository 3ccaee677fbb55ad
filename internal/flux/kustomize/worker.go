package kustomize

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/openapi/kubernetesapi"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/worker"
)

// Task is the worker's side of a build.
var Task = worker.Task{Name: "kustomize", Do: serve}

// message goes from the worker to its parent: a question about a path, or the end of the build.
type message struct {
	Path         string
	WantsContent bool

	IsDone bool
	// Objects are in JSON.
	Objects [][]byte
	Error   string
}

// reply answers a question about a path.
type reply struct {
	// Path has no symbolic links. It is empty if nothing is there, or may be read.
	Path    string
	IsDir   bool
	Content []byte
	// Missing has the paths of the kustomization files that a folder lacks. kustomize tries each, and need not ask again.
	Missing []string
}

// kustomize has a worker build a folder, and answers its questions.
func (v *view) kustomize(ctx context.Context, dir string) ([][]byte, error) {
	limits := fault.WorkerLimits(v.Limits)
	limits.AllowsIO = v.AllowRemote // Else a URL that kustomize puts together would get past checkRemote.
	var last message
	err := v.Workers.Run(ctx, Task.Name, limits, func(ctx context.Context, c *worker.Conn) error {
		err := worker.Send(c, dir)
		for err == nil {
			last, err = worker.Receive[message](c)
			if err != nil || last.IsDone {
				break
			}
			err = worker.Send(c, v.answer(ctx, last))
		}
		return err
	})
	if err == nil && last.Error != "" {
		err = errors.New(last.Error)
	}
	return last.Objects, err
}

func (v *view) answer(ctx context.Context, question message) reply {
	path := filepath.Clean(question.Path)
	if question.WantsContent {
		content, err := v.readFile(ctx, path)
		if err != nil {
			return reply{}
		}
		return reply{Path: path, Content: content}
	}
	file, err := v.stat(path)
	if err != nil || file.Left.IsChosen() {
		return reply{}
	}
	found := reply{Path: v.resolve(path), IsDir: file.IsDir}
	if !file.IsDir {
		return found
	}
	for _, name := range layout.KustomizationNames() {
		if name = filepath.Join(found.Path, name); name != v.top && !v.hasFile(name) {
			found.Missing = append(found.Missing, name)
		}
	}
	return found
}

func serve(c *worker.Conn) error {
	dir, err := worker.Receive[string](c)
	if err != nil {
		return err
	}
	files := &parentFiles{FileSystem: filesys.MakeEmptyDirInMemory(), conn: c}
	objects, err := files.build(dir)
	// Flux reloads kustomize's schema for each build. That takes longer than most builds, and only a custom schema needs it.
	if openapi.GetSchemaVersion() != kubernetesapi.DefaultOpenAPI {
		openapi.ResetOpenAPI()
		openapi.Schema() // Once the built-in schema is loaded, a custom one adds to it.
		objects, err = files.build(dir)
		openapi.ResetOpenAPI()
	}
	end := message{IsDone: true, Objects: objects}
	if err != nil {
		end.Error = err.Error()
	}
	return worker.Send(c, end)
}

// parentFiles is the file system that kustomize gets. It has the methods that a build uses, and is otherwise empty.
type parentFiles struct {
	filesys.FileSystem
	conn *worker.Conn
	// missing is that of the last folder that was asked for.
	missing []string
}

// build runs kustomize with the options of Flux's Build, and returns the objects as JSON.
func (p *parentFiles) build(dir string) ([][]byte, error) {
	return worker.Recovering(func() ([][]byte, error) {
		options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
		resources, err := krusty.MakeKustomizer(options).Run(p, dir)
		if err != nil {
			return nil, err
		}
		objects := make([][]byte, resources.Size())
		for i, resource := range resources.Resources() {
			if objects[i], err = asFluxReads(resource); err != nil {
				return nil, fmt.Errorf("%s %s: %w", resource.GetKind(), resource.GetName(), err)
			}
		}
		return objects, nil
	})
}

func (p *parentFiles) ask(question message) (reply, error) {
	if err := worker.Send(p.conn, question); err != nil {
		return reply{}, err
	}
	answer, err := worker.Receive[reply](p.conn)
	if err == nil && answer.Path == "" {
		err = fs.ErrNotExist
	}
	return answer, err
}

func (p *parentFiles) ReadFile(path string) ([]byte, error) {
	if slices.Contains(p.missing, path) {
		return nil, fs.ErrNotExist
	}
	answer, err := p.ask(message{Path: path, WantsContent: true})
	return answer.Content, err
}

func (p *parentFiles) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	answer, err := p.ask(message{Path: path})
	p.missing = answer.Missing
	if err != nil || answer.IsDir {
		return filesys.ConfirmedDir(answer.Path), "", err
	}
	return filesys.ConfirmedDir(filepath.Dir(answer.Path)), filepath.Base(answer.Path), nil
}

// RemoveAll is how kustomize removes its clone of a remote base.
func (*parentFiles) RemoveAll(path string) error { return os.RemoveAll(path) }
