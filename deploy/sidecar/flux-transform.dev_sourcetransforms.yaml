---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: sourcetransforms.flux-transform.dev
spec:
  group: flux-transform.dev
  names:
    categories:
    - fluxcd
    kind: SourceTransform
    listKind: SourceTransformList
    plural: sourcetransforms
    shortNames:
    - stf
    singular: sourcetransform
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.sourceRef.name
      name: Source
      type: string
    - jsonPath: .status.counts.objects
      name: Objects
      type: integer
    - jsonPath: .spec.suspend
      name: Suspended
      priority: 1
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SourceTransform renders a Flux source, and publishes the result as an
          ExternalArtifact of the same name.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: SourceTransformSpec says what to render, and how.
            properties:
              allowEmpty:
                description: AllowEmpty publishes an artifact without any object,
                  from which Flux prunes everything.
                type: boolean
              always:
                description: Always substitutes even when there is no variable, so
                  that defaults apply.
                type: boolean
              build:
                description: Build runs kustomize before the transform. Without it,
                  the source's files keep their layout.
                properties:
                  buildMetadata:
                    description: BuildMetadata has kustomize annotate each object
                      with where it came from.
                    items:
                      enum:
                      - originAnnotations
                      - transformerAnnotations
                      type: string
                    type: array
                  components:
                    description: Components lists kustomize components, from Path.
                    items:
                      type: string
                    type: array
                  ignoreMissingComponents:
                    description: IgnoreMissingComponents passes over components that
                      do not exist.
                    type: boolean
                  images:
                    description: Images changes the names, tags and digests of images,
                      before they are mirrored.
                    items:
                      description: Image contains an image name, a new name, a new
                        tag or digest, which will replace the original name and tag.
                      properties:
                        digest:
                          description: |-
                            Digest is the value used to replace the original image tag.
                            If digest is present NewTag value is ignored.
                          type: string
                        name:
                          description: Name is a tag-less image name.
                          type: string
                        newName:
                          description: NewName is the value used to replace the original
                            name.
                          type: string
                        newTag:
                          description: NewTag is the value used to replace the original
                            tag.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  namePrefix:
                    description: NamePrefix goes before the name of every object.
                    type: string
                  nameSuffix:
                    description: NameSuffix goes after the name of every object.
                    type: string
                  patches:
                    description: Patches lists strategic merge and JSON patches.
                    items:
                      description: |-
                        Patch contains an inline StrategicMerge or JSON6902 patch, and the target the patch should
                        be applied to.
                      properties:
                        patch:
                          description: |-
                            Patch contains an inline StrategicMerge patch or an inline JSON6902 patch with
                            an array of operation objects.
                          type: string
                        target:
                          description: Target points to the resources that the patch
                            document should be applied to.
                          properties:
                            annotationSelector:
                              description: |-
                                AnnotationSelector is a string that follows the label selection expression
                                https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/#api
                                It matches with the resource annotations.
                              type: string
                            group:
                              description: |-
                                Group is the API group to select resources from.
                                Together with Version and Kind it is capable of unambiguously identifying and/or selecting resources.
                                https://github.com/kubernetes/community/blob/master/contributors/design-proposals/api-machinery/api-group.md
                              type: string
                            kind:
                              description: |-
                                Kind of the API Group to select resources from.
                                Together with Group and Version it is capable of unambiguously
                                identifying and/or selecting resources.
                                https://github.com/kubernetes/community/blob/master/contributors/design-proposals/api-machinery/api-group.md
                              type: string
                            labelSelector:
                              description: |-
                                LabelSelector is a string that follows the label selection expression
                                https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/#api
                                It matches with the resource labels.
                              type: string
                            name:
                              description: Name to match resources with.
                              type: string
                            namespace:
                              description: Namespace to select resources from.
                              type: string
                            version:
                              description: |-
                                Version of the API Group to select resources from.
                                Together with Group and Kind it is capable of unambiguously identifying and/or selecting resources.
                                https://github.com/kubernetes/community/blob/master/contributors/design-proposals/api-machinery/api-group.md
                              type: string
                          type: object
                      required:
                      - patch
                      type: object
                    type: array
                  path:
                    description: Path is the folder to build. The default is the top
                      of the source.
                    type: string
                  targetNamespace:
                    description: TargetNamespace sets the namespace of every object.
                    type: string
                type: object
              charts:
                description: |-
                  Charts renders each HelmRelease with the chart that source-controller has fetched, to type its
                  values and to move the chart's images to the mirror. It needs Build.
                type: boolean
              dependsOn:
                description: |-
                  DependsOn lists Kustomizations that must be ready before a new artifact is
                  published; those that share the upstream source, at its revision.
                items:
                  description: Dependency names a Flux Kustomization.
                  properties:
                    name:
                      description: Name is the Kustomization's name.
                      minLength: 1
                      type: string
                    namespace:
                      description: Namespace defaults to that of the SourceTransform.
                        Another one needs --no-cross-namespace-refs=false.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              exclude:
                description: Exclude lists patterns of files that are copied as they
                  are.
                items:
                  type: string
                type: array
              ignore:
                description: Ignore lists the errors to accept. With image-collision,
                  two images may get one name in the mirror.
                items:
                  enum:
                  - image-collision
                  type: string
                type: array
              images:
                description: Images says where images are pulled from.
                properties:
                  httpCharts:
                    description: HTTPCharts turns each HelmRepository of HTTP into
                      one of OCI in the mirror.
                    type: boolean
                  imagePath:
                    description: ImagePath lists more fields that hold a reference,
                      each as KIND:PATH.
                    items:
                      type: string
                    type: array
                  keepHost:
                    description: KeepHost keeps the origin's host as the first path
                      element after the prefix.
                    type: boolean
                  library:
                    description: Library adds library/ to one-part Docker Hub names.
                    type: boolean
                  mirror:
                    additionalProperties:
                      type: string
                    description: Mirror maps an origin, which is a host with an optional
                      path, to the prefix that replaces it.
                    type: object
                  ociSources:
                    description: OCISources also mirrors the oci:// URLs of OCIRepository
                      and HelmRepository objects.
                    type: boolean
                  pullSecret:
                    description: PullSecret names the Secret that pods and sources
                      log in to the mirror with. It must exist in their namespaces.
                    type: string
                  registry:
                    description: 'Registry is the prefix for every image that Mirror
                      does not cover: a host, optionally with a path.'
                    minLength: 1
                    type: string
                  skipImage:
                    description: SkipImage lists globs of references to leave.
                    items:
                      type: string
                    type: array
                  strictImages:
                    description: StrictImages turns each warning about an image that
                      was left into an error.
                    type: boolean
                type: object
              include:
                description: Include limits the transform to files that match, as
                  in .gitignore. Others are copied.
                items:
                  type: string
                type: array
              limits:
                description: Limits lower the controller's limits.
                properties:
                  buildMemory:
                    description: BuildMemory bounds the memory of one build, in bytes.
                    minimum: 1
                    type: integer
                  buildSeconds:
                    description: BuildSeconds bounds the time of one build.
                    minimum: 1
                    type: integer
                  depth:
                    description: Depth bounds the nesting of lists and maps.
                    minimum: 1
                    type: integer
                  documentBytes:
                    description: DocumentBytes bounds one YAML document.
                    minimum: 1
                    type: integer
                  fileBytes:
                    description: FileBytes bounds one file.
                    minimum: 1
                    type: integer
                  files:
                    description: Files bounds the number of files.
                    minimum: 1
                    type: integer
                  nodes:
                    description: Nodes bounds the nodes of one document, with aliases
                      expanded.
                    minimum: 1
                    type: integer
                  outputBytes:
                    description: OutputBytes bounds what one document may grow to.
                    minimum: 1
                    type: integer
                  placeholderDepth:
                    description: PlaceholderDepth bounds the nesting of placeholders.
                    minimum: 1
                    type: integer
                  treeBytes:
                    description: TreeBytes bounds all files together.
                    minimum: 1
                    type: integer
                type: object
              recursive:
                description: |-
                  Recursive gives each Flux Kustomization in the output a SourceTransform of its own, which is
                  recursive too and has the Images, Ignore, Charts, Undefined and AllowEmpty of this one. It needs Build.
                type: boolean
              repairTypes:
                description: RepairTypes quotes a literal number or boolean in a field
                  that must be a string.
                type: boolean
              schema:
                description: Schema lists CRD files, and folders of CRDs or JSON schemas,
                  in the source. They win over the cluster's.
                items:
                  type: string
                type: array
              seal:
                description: |-
                  Seal opts each object that still holds a placeholder or an escape out of Flux's own
                  substitution. By default it is on if substitution runs, except under keep.
                type: boolean
              serviceAccountName:
                description: ServiceAccountName is the account, in this namespace,
                  that live objects are read as.
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
              sourceRef:
                description: SourceRef is the source to render.
                properties:
                  kind:
                    description: Kind is the source's kind.
                    enum:
                    - GitRepository
                    - OCIRepository
                    - Bucket
                    - ExternalArtifact
                    type: string
                  name:
                    description: Name is the source's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: Namespace defaults to that of the SourceTransform.
                      Another one needs --no-cross-namespace-refs=false.
                    type: string
                required:
                - kind
                - name
                type: object
              substitute:
                additionalProperties:
                  type: string
                description: Substitute gives variables their values. It wins over
                  ValuesFrom and SubstituteFrom.
                type: object
              substituteFrom:
                description: SubstituteFrom lists ConfigMaps and Secrets of variables,
                  in this namespace. A later one wins.
                items:
                  description: SubstituteReference names a ConfigMap or a Secret whose
                    entries are variables.
                  properties:
                    kind:
                      description: Kind is ConfigMap or Secret.
                      enum:
                      - ConfigMap
                      - Secret
                      type: string
                    name:
                      description: Name is the object's name.
                      minLength: 1
                      type: string
                    optional:
                      description: Optional takes a missing object as empty.
                      type: boolean
                  required:
                  - kind
                  - name
                  type: object
                type: array
              suspend:
                description: Suspend stops new artifacts. The last one is still served.
                type: boolean
              undefined:
                description: Undefined says what becomes of a placeholder whose variable
                  has no value. The default is error.
                enum:
                - error
                - empty
                - keep
                type: string
              valuesFrom:
                description: ValuesFrom lists variables that take their values from
                  the fields of live objects.
                items:
                  description: LiveValue is a variable that takes its value from a
                    field of an object.
                  properties:
                    default:
                      description: Default is the value while the object or its field
                        is missing or empty.
                      type: string
                    name:
                      description: Name is the variable's name.
                      pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                      type: string
                    pattern:
                      description: Pattern is a regular expression (RE2) that the
                        field must match.
                      type: string
                    sourcePath:
                      description: SourcePath is a JSONPath to one field. It may end
                        in a slice of a string, such as [0:-6].
                      minLength: 1
                      type: string
                    sourceRef:
                      description: SourceRef is the object.
                      properties:
                        apiVersion:
                          description: APIVersion gives the object's group and version.
                            Without it and Group, the kind is a core one.
                          type: string
                        group:
                          description: Group stands in for APIVersion, whatever the
                            version.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          minLength: 1
                          type: string
                        name:
                          description: Name is the object's name.
                          minLength: 1
                          type: string
                        namespace:
                          description: Namespace defaults to that of the SourceTransform.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    value:
                      description: Value is the result, with \1 or $1 for a group
                        of Pattern. The default is its only group, or else the whole
                        match.
                      type: string
                  required:
                  - name
                  - sourcePath
                  - sourceRef
                  type: object
                  x-kubernetes-validations:
                  - message: value needs a pattern
                    rule: '!has(self.value) || has(self.pattern)'
                maxItems: 200
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - sourceRef
            type: object
            x-kubernetes-validations:
            - message: include and exclude have no effect with build
              rule: '!has(self.build) || !has(self.include) && !has(self.exclude)'
            - message: recursive needs build
              rule: has(self.build) || !has(self.recursive) || !self.recursive
            - message: charts needs build
              rule: has(self.build) || !has(self.charts) || !self.charts
          status:
            default:
              observedGeneration: -1
            description: SourceTransformStatus is what was last published, and how
              the last attempt went.
            properties:
              artifact:
                description: Artifact is the last good output. Its revision is the
                  source's, followed by its own digest.
                properties:
                  digest:
                    description: Digest is the digest of the file in the form of '<algorithm>:<checksum>'.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: |-
                      LastUpdateTime is the timestamp corresponding to the last update of the
                      Artifact.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Metadata holds upstream information such as OCI annotations.
                    type: object
                  path:
                    description: |-
                      Path is the relative file path of the Artifact. It can be used to locate
                      the file in the root of the Artifact storage on the local file system of
                      the controller managing the Source.
                    type: string
                  revision:
                    description: |-
                      Revision is a human-readable identifier traceable in the origin source
                      system. It can be a Git commit SHA, Git tag, a Helm chart version, etc.
                    type: string
                  size:
                    description: Size is the number of bytes in the file.
                    format: int64
                    type: integer
                  url:
                    description: |-
                      URL is the HTTP address of the Artifact as exposed by the controller
                      managing the Source. It can be used to retrieve the Artifact for
                      consumption, e.g. by another controller applying the Artifact contents.
                    type: string
                required:
                - digest
                - lastUpdateTime
                - path
                - revision
                - url
                type: object
              conditions:
                description: Conditions are Ready, and Reconciling or Stalled while
                  that is false. ReleasesWaiting is there while a release lacks its
                  chart.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              counts:
                description: Counts describes Artifact.
                properties:
                  changes:
                    description: Changes counts the values that were changed, images
                      too.
                    type: integer
                  images:
                    description: Images counts the image references that were mirrored.
                    type: integer
                  moved:
                    description: Moved counts the Kustomizations in the output that
                      were given a SourceTransform.
                    type: integer
                  notMoved:
                    description: NotMoved counts those that have to stay on stock
                      Flux. Diagnostics says why.
                    type: integer
                  objects:
                    description: Objects counts the objects that the output holds
                      or generates.
                    type: integer
                  warnings:
                    description: Warnings counts the warnings.
                    type: integer
                required:
                - changes
                - images
                - objects
                - warnings
                type: object
              diagnostics:
                description: Diagnostics are the first faults of the last render,
                  errors first.
                items:
                  description: Diagnostic is a fault at a place in the source. It
                    never holds a secret value.
                  properties:
                    column:
                      description: Column counts characters, from 1.
                      type: integer
                    field:
                      description: Field is a path in that object.
                      type: string
                    file:
                      description: File is a path in the source, or a field of the
                        spec.
                      type: string
                    fix:
                      description: Fix says what to do about it.
                      type: string
                    line:
                      description: Line counts from 1.
                      type: integer
                    message:
                      description: Message says what is wrong.
                      type: string
                    object:
                      description: Object is Kind/name or Kind/namespace/name.
                      type: string
                    rule:
                      description: Rule names the sort of fault.
                      type: string
                    severity:
                      description: Severity is error or warning.
                      type: string
                  required:
                  - message
                  - rule
                  - severity
                  type: object
                type: array
              inventory:
                description: |-
                  Inventory is a versioned digest of which objects Artifact holds, so that
                  none of them is held back later. It is only for the controller.
                type: string
              lastAttemptedRevision:
                description: LastAttemptedRevision is the revision of the source that
                  Diagnostics and Waiting are about.
                type: string
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt holds the value of the most recent
                  reconcile request value, so a change of the annotation value
                  can be detected.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions
                  are about.
                format: int64
                type: integer
              sourceRevision:
                description: SourceRevision is the revision of the source that Artifact
                  was made from.
                type: string
              waiting:
                description: Waiting lists the first places that lack a live value
                  or a chart, and what each waits for.
                items:
                  description: Diagnostic is a fault at a place in the source. It
                    never holds a secret value.
                  properties:
                    column:
                      description: Column counts characters, from 1.
                      type: integer
                    field:
                      description: Field is a path in that object.
                      type: string
                    file:
                      description: File is a path in the source, or a field of the
                        spec.
                      type: string
                    fix:
                      description: Fix says what to do about it.
                      type: string
                    line:
                      description: Line counts from 1.
                      type: integer
                    message:
                      description: Message says what is wrong.
                      type: string
                    object:
                      description: Object is Kind/name or Kind/namespace/name.
                      type: string
                    rule:
                      description: Rule names the sort of fault.
                      type: string
                    severity:
                      description: Severity is error or warning.
                      type: string
                  required:
                  - message
                  - rule
                  - severity
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a SourceTransform cannot take its own ExternalArtifact as its source
          rule: self.spec.sourceRef.kind != 'ExternalArtifact' || self.spec.sourceRef.name
            != self.metadata.name || has(self.spec.sourceRef.__namespace__)
    served: true
    storage: true
    subresources:
      status: {}
