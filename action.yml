name: flux-transform
description: Render Flux manifests with typed variables and mirrored images, and commit them.
branding:
  icon: git-commit
  color: blue

inputs:
  # What to render
  config:
    description: The config file. Without this input, .flux-transform.yaml is read if it exists.
  target:
    description: Targets of the config file, one per line. Without target or path, all of them run.
  path:
    description: Input files and folders, one per line, in place of the config file's targets.
  output:
    description: The folder that gets the manifests. It has the same path on the branch.
  mode:
    description: What to do with path, one of render (the default), build and recursive.

  # Where it goes
  branch:
    description: The branch to commit to. The default is the current one. A missing one starts as an orphan.
  commit-message:
    description: The commit's message. Its first line is also the pull request's title.
    default: Render manifests
  author-name:
    description: The name of the commit's author.
    default: github-actions[bot]
  author-email:
    description: The address of the commit's author.
    default: 41898282+github-actions[bot]@users.noreply.github.com
  token:
    description: The token for pushes and pull requests. Any but the job's own replaces the checkout's credentials.
    default: ${{ github.token }}
  pull-request:
    description: Open or update one pull request, in place of a push to the branch.
    default: "false"
  sign-commits:
    description: Make the commit through GitHub's API, which signs it for the job's token or a GitHub App's.
    default: "false"
  diff:
    description: Commit nothing, and keep one comment on the pull request with what it does to the cluster.
    default: "false"
  check:
    description: Write nothing, and fail if the output is out of date.
    default: "false"
  push:
    description: If false, write the output folder into the workspace and commit nothing.
    default: "true"
  explain:
    description: List each change with its rule in the log.
    default: "false"

  # The CLI's options. They have no defaults here, which would override the config file.
  vars:
    description: Variables, one NAME=VALUE per line. Their values are committed, so pass no secrets.
  vars-file:
    description: Files of variables, one per line. Each is dotenv, a flat map, or ConfigMap manifests.
  secret-vars-file:
    description: Files of variables whose values must not reach the output, one per line.
  env:
    description: If true, take variables from the environment.
  env-prefix:
    description: Take the environment variables whose names start with one of these lines.
  always:
    description: If true, substitute even without variables, so that defaults apply.
  undefined:
    description: What an undefined variable gives, one of error (the default), empty and keep.
  schema:
    description: CRD files, or folders of CRDs or JSON schemas, one per line.
  objects:
    description: Files of objects to take live values from, as kubectl get -o yaml prints them, one per line.
  seal:
    description: Whether to opt finished objects out of Flux's substitution. On unless variables are kept for Flux.
  repair-types:
    description: If true, quote literal numbers and booleans in string fields.
  registry:
    description: Pull every image from this host, with an optional path.
  mirror:
    description: One ORIGIN=PREFIX per line, to pull the images of that origin from the prefix.
  library:
    description: If true, add library/ to one-part Docker Hub names.
  keep-host:
    description: If true, keep an image's own host as a path element.
  skip-image:
    description: Globs of images to leave, one per line.
  image-path:
    description: Further fields that hold an image, one KIND:PATH per line.
  oci-sources:
    description: If true, also mirror the oci:// URLs of Flux's sources.
  http-charts:
    description: If true, also mirror the charts of HTTP repositories, as OCI charts.
  pull-secret:
    description: The name of a Secret to give to each pod and source that pulls from the mirror.
  extra-image:
    description: More images to verify, such as those that an operator starts, one per line.
  strict:
    description: If true, fail unless all that the cluster pulls is in the mirror's list.
  strict-images:
    description: If true, fail if an image may have been missed.
  include:
    description: Patterns of the files to transform, one per line. The rest are copied.
  exclude:
    description: Patterns of files to copy as they are, one per line.
  root:
    description: The top of the repository, for a build. The default is the Git root.
  kustomization-file:
    description: A Flux Kustomization that gives a build its path, build fields and postBuild.
  kustomization-name:
    description: Which Kustomization of that file to take.
  source:
    description: Folders that hold other Flux sources or remote bases, one NAME=DIR per line.
  allow-remote-bases:
    description: If true, let kustomize fetch what a kustomization names by URL.
  verify-images:
    description: If true, fail before anything is committed if the mirror lacks an image.
  strict-coverage:
    description: If true, fail if a recursive run does not follow everything.
  charts:
    description: If true, render each HelmRelease, for the types of its values and for its images.
  kube-version:
    description: The version of Kubernetes that charts are rendered for.
  api-versions:
    description: API versions that charts find in the cluster, one per line.
  fetch:
    description: If true, get the sources, charts and remote bases that are not in the checkout from the network.
  cache-dir:
    description: The folder that keeps what is fetched and rendered Helm releases, for actions/cache.
  ignore:
    description: Warnings to accept, one RULE or RULE:GLOB per line.
  relink:
    description: The Flux source, as KIND/NAME, at which each Kustomization of a recursive build will point.
  relink-path:
    description: The path of the output folder within that source, usually the same as output.
  limit:
    description: Limits to change, one NAME=N per line.
  split:
    description: If true, write one file for each object.
  allow-empty:
    description: If true, accept an output without any object.

outputs:
  changed:
    description: Whether any file differed, or with diff any object, as true or false.
    value: ${{ steps.run.outputs.changed }}
  files:
    description: The files that were added, changed or removed, one per line.
    value: ${{ steps.run.outputs.files }}
  commit-sha:
    description: The commit that was pushed or proposed, if any.
    value: ${{ steps.run.outputs.commit-sha }}
  pull-request-url:
    description: The pull request that was opened or updated, if any.
    value: ${{ steps.run.outputs.pull-request-url }}

runs:
  using: composite
  steps:
    - name: Find the program
      id: find
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/cmd/action/find.sh"
      env:
        # A composite action's script sees these two only by way of env.
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}

    # It changes the PATH of the job's later steps, so it runs only if it must.
    - name: Install Go
      if: steps.find.outputs.needs-go == 'true'
      uses: actions/setup-go@v6
      with:
        go-version: stable # go.mod names the oldest Go that works, which lacks security fixes.
        cache: false

    - name: Build the program
      if: steps.find.outputs.needs-build == 'true'
      shell: bash
      run: go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -o "$PROGRAM" ./cmd/action
      env:
        PROGRAM: ${{ steps.find.outputs.program }}
        # What the job sets for its own Go code must not apply.
        GOTOOLCHAIN: auto
        GOWORK: "off"
        GOFLAGS: -mod=readonly
        GOOS: ""
        GOARCH: ""

    - name: Render
      id: run
      shell: bash
      run: '"$FLUX_TRANSFORM_PROGRAM"'
      env:
        FLUX_TRANSFORM_PROGRAM: ${{ steps.find.outputs.program }}
        FLUX_TRANSFORM_MATRIX: ${{ toJSON(matrix) }}
        GITHUB_TOKEN: ${{ github.token }}
        # On Windows, bash would turn a value such as /api into a path.
        MSYS2_ENV_CONV_EXCL: "*"
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_COMMIT-MESSAGE: ${{ inputs.commit-message }}
        INPUT_AUTHOR-NAME: ${{ inputs.author-name }}
        INPUT_AUTHOR-EMAIL: ${{ inputs.author-email }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_PULL-REQUEST: ${{ inputs.pull-request }}
        INPUT_SIGN-COMMITS: ${{ inputs.sign-commits }}
        INPUT_DIFF: ${{ inputs.diff }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_PUSH: ${{ inputs.push }}
        INPUT_EXPLAIN: ${{ inputs.explain }}
        INPUT_VARS: ${{ inputs.vars }}
        INPUT_VARS-FILE: ${{ inputs.vars-file }}
        INPUT_SECRET-VARS-FILE: ${{ inputs.secret-vars-file }}
        INPUT_ENV: ${{ inputs.env }}
        INPUT_ENV-PREFIX: ${{ inputs.env-prefix }}
        INPUT_ALWAYS: ${{ inputs.always }}
        INPUT_UNDEFINED: ${{ inputs.undefined }}
        INPUT_SCHEMA: ${{ inputs.schema }}
        INPUT_OBJECTS: ${{ inputs.objects }}
        INPUT_SEAL: ${{ inputs.seal }}
        INPUT_REPAIR-TYPES: ${{ inputs.repair-types }}
        INPUT_REGISTRY: ${{ inputs.registry }}
        INPUT_MIRROR: ${{ inputs.mirror }}
        INPUT_LIBRARY: ${{ inputs.library }}
        INPUT_KEEP-HOST: ${{ inputs.keep-host }}
        INPUT_SKIP-IMAGE: ${{ inputs.skip-image }}
        INPUT_IMAGE-PATH: ${{ inputs.image-path }}
        INPUT_OCI-SOURCES: ${{ inputs.oci-sources }}
        INPUT_HTTP-CHARTS: ${{ inputs.http-charts }}
        INPUT_PULL-SECRET: ${{ inputs.pull-secret }}
        INPUT_EXTRA-IMAGE: ${{ inputs.extra-image }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_STRICT-IMAGES: ${{ inputs.strict-images }}
        INPUT_INCLUDE: ${{ inputs.include }}
        INPUT_EXCLUDE: ${{ inputs.exclude }}
        INPUT_ROOT: ${{ inputs.root }}
        INPUT_KUSTOMIZATION-FILE: ${{ inputs.kustomization-file }}
        INPUT_KUSTOMIZATION-NAME: ${{ inputs.kustomization-name }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_ALLOW-REMOTE-BASES: ${{ inputs.allow-remote-bases }}
        INPUT_VERIFY-IMAGES: ${{ inputs.verify-images }}
        INPUT_STRICT-COVERAGE: ${{ inputs.strict-coverage }}
        INPUT_CHARTS: ${{ inputs.charts }}
        INPUT_KUBE-VERSION: ${{ inputs.kube-version }}
        INPUT_API-VERSIONS: ${{ inputs.api-versions }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_CACHE-DIR: ${{ inputs.cache-dir }}
        INPUT_IGNORE: ${{ inputs.ignore }}
        INPUT_RELINK: ${{ inputs.relink }}
        INPUT_RELINK-PATH: ${{ inputs.relink-path }}
        INPUT_LIMIT: ${{ inputs.limit }}
        INPUT_SPLIT: ${{ inputs.split }}
        INPUT_ALLOW-EMPTY: ${{ inputs.allow-empty }}
