package transform_test

import (
	"fmt"
	"log"

	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

func Example() {
	transformer, err := transform.New(transform.Options{
		Variables: map[string]transform.Variable{"PORT": {Value: "8080"}},
		Images:    images.Options{Registry: "registry.example.com"},
	})
	if err != nil {
		log.Fatal(err)
	}
	result := transformer.Stream("pod.yaml", []byte(`apiVersion: v1
kind: Pod
spec:
  containers:
    - image: nginx:1.29 # pinned
      ports: [{containerPort: "${PORT}"}]
      env: [{name: PORT, value: ${PORT}}]
`))
	if err := result.Err(); err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(result.Files[0].Data))
	// Output:
	// apiVersion: v1
	// kind: Pod
	// spec:
	//   containers:
	//     - image: registry.example.com/nginx:1.29 # pinned
	//       ports: [{containerPort: 8080}]
	//       env: [{name: PORT, value: "8080"}]
}

func ExampleResult_Err() {
	transformer, err := transform.New(transform.Options{Variables: map[string]transform.Variable{"N": {Value: "many"}}})
	if err != nil {
		log.Fatal(err)
	}
	result := transformer.Stream("app.yaml", []byte(`apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${NAME}
spec:
  replicas: ${N}
`))
	fmt.Println(result.Err())
	// Output:
	// app.yaml:4:9: variable NAME is not defined [undefined-variable]
	// app.yaml:6:13: the field needs an integer, and gets "many" [wrong-type]
}

func ExampleTransformer_Files() {
	transformer, err := transform.New(transform.Options{Variables: map[string]transform.Variable{"SHARD": {Value: "7"}}})
	if err != nil {
		log.Fatal(err)
	}
	result := transformer.Files([]transform.File{
		{Name: "kustomization.yaml", Data: []byte("patches:\n- {path: shard.yaml, target: {kind: Deployment}}\n")},
		{Name: "shard.yaml", Data: []byte("- {op: add, path: /metadata/labels/shard, value: ${SHARD}}\n")},
		{Name: "deploy.sh", Data: []byte("echo ${SHARD}\n")},
	})
	for _, change := range result.Changes {
		fmt.Println(change.Position(), change.After, change.Rule)
	}
	// Output:
	// shard.yaml:1:50 "7" string-field
}

func ExampleTransformer_ListImages() {
	transformer, err := transform.New(transform.Options{})
	if err != nil {
		log.Fatal(err)
	}
	pod := "{apiVersion: v1, kind: Pod, spec: {containers: [{image: 'nginx:1.29'}]}}"
	for _, image := range transformer.ListImages([]transform.File{{Name: "pod.yaml", Data: []byte(pod)}}).Images {
		fmt.Println(image.Field, image.Reference)
	}
	// Output: spec.containers[0].image nginx:1.29
}
