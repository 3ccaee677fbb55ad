package kustomize

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	gnostic "github.com/google/gnostic-models/openapiv2"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"k8s.io/kube-openapi/pkg/validation/spec"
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
	// HasOpenAPI is set once a kustomization has brought a schema of its own.
	HasOpenAPI bool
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
		return reply{Path: path, Content: content, HasOpenAPI: v.hasOpenAPI}
	}
	file, err := v.stat(path)
	if err != nil || file.Left.IsChosen() {
		return reply{}
	}
	return reply{Path: v.resolve(path), IsDir: file.IsDir}
}

func serve(c *worker.Conn) error {
	dir, err := worker.Receive[string](c)
	if err != nil {
		return err
	}
	files := &parentFiles{FileSystem: filesys.MakeEmptyDirInMemory(), conn: c}
	objects, err := files.build(dir)
	// Flux reloads kustomize's schema for each build. That takes longer than most builds, and only a custom schema needs it.
	if files.hasOpenAPI {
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
	conn       *worker.Conn
	hasOpenAPI bool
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
	p.hasOpenAPI = p.hasOpenAPI || answer.HasOpenAPI
	return answer, err
}

func (p *parentFiles) ReadFile(path string) ([]byte, error) {
	answer, err := p.ask(message{Path: path, WantsContent: true})
	if !p.hasOpenAPI && layout.IsKustomizationFile(filepath.Base(path)) && bytes.Contains(answer.Content, []byte("patches")) {
		_ = useDefinitionsOnce() // Without them, kustomize loads its whole schema when it needs it.
	}
	return answer.Content, err
}

func (p *parentFiles) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	answer, err := p.ask(message{Path: path})
	if err != nil || answer.IsDir {
		return filesys.ConfirmedDir(answer.Path), "", err
	}
	return filesys.ConfirmedDir(filepath.Dir(answer.Path)), filepath.Base(answer.Path), nil
}

func (p *parentFiles) Exists(path string) bool {
	_, err := p.ask(message{Path: path})
	return err == nil
}

func (p *parentFiles) IsDir(path string) bool {
	answer, err := p.ask(message{Path: path})
	return err == nil && answer.IsDir
}

// RemoveAll is how kustomize removes its clone of a remote base.
func (*parentFiles) RemoveAll(path string) error { return os.RemoveAll(path) }

// definitions returns the types in kustomize's built-in schema, which say how a patch merges lists.
// Most of the schema is the API's paths, which kustomize would decode too, to learn what it has in a table already.
func definitions() (spec.Definitions, error) {
	const version = kubernetesapi.DefaultOpenAPI
	encoded := kubernetesapi.OpenAPIMustAsset[version](filepath.Join("kubernetesapi", strings.ReplaceAll(version, ".", "_"), "swagger.pb"))
	var document gnostic.Document
	wanted := document.ProtoReflect().Descriptor().Fields().ByName("definitions").Number()
	for len(encoded) > 0 {
		number, _, length := protowire.ConsumeField(encoded)
		if length < 0 {
			return nil, protowire.ParseError(length)
		}
		if number == wanted {
			var swagger spec.Swagger
			err := proto.Unmarshal(encoded[:length], &document)
			if err == nil {
				_, err = swagger.FromGnostic(&document)
			}
			return swagger.Definitions, err
		}
		encoded = encoded[length:]
	}
	return nil, errors.New("the schema has no definitions")
}

// useDefinitions spares kustomize the loading of its schema, until that is reset.
func useDefinitions() error {
	types, err := definitions()
	if err == nil {
		openapi.AddDefinitions(types)
		openapi.SuppressBuiltInSchemaUse()
	}
	return err
}

// useDefinitionsOnce calls useDefinitions once for each worker, since kustomize has one schema in each process.
var useDefinitionsOnce = sync.OnceValue(useDefinitions)
