name: hipmatrix
description: Run a HIP project's tests on every ROCm release, on a runner without an AMD GPU.
branding:
  icon: grid
  color: red

# docs/ci.md describes the inputs. Each reaches the shell as a variable, and is never pasted into a script.
inputs:
  mode:
    description: '"check" judges a pull request. "night" also keeps the history and publishes the site.'
    default: check
  config:
    description: The configuration, if it is not ./matrix.toml.
    default: ""
  baseline:
    description: The expected results, if they are not in ./baseline.toml.
    default: ""
  cases:
    description: Only the cases that match these globs, with commas between them.
    default: ""
  rocm:
    description: In a check, only these releases, with commas between them.
    default: ""
  audit:
    description: In a check, the files and folders to audit, one on each line. Leave it empty for no audit.
    default: .
  oldest:
    description: In a check, the oldest release that the project supports, for the audit.
    default: ""
  executor:
    description: Where the cells run. Only "local" works in a job that has a container.
    default: local
  pages:
    description: At night, "true" makes the site the repository's GitHub Pages site, and "false" does not.
    default: "true"
  artifact:
    description: The name of the job's artifact, which must differ between the jobs of a workflow.
    default: hipmatrix

outputs:
  status:
    description: The exit status of hipmatrix.
    value: ${{ steps.measure.outputs.status }}
  folder:
    description: The folder with the summary, the site, JUnit XML and the proposed baseline.
    value: ${{ steps.measure.outputs.folder }}

runs:
  using: composite
  steps:
    - name: Install hipmatrix
      id: install
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        PAGES: ${{ inputs.pages }}
        CONFIG: ${{ inputs.config }}
        ROCM: ${{ inputs.rocm }}
        VERSION: ${{ github.action_ref }}
      run: |
        if [[ ! ${MODE,,} =~ ^(check|night)$ || ! ${PAGES,,} =~ ^(true|false)$ ]]; then
          echo "::error::The input mode must be check or night, and the input pages true or false."
          exit 2
        fi

        missing=()
        for package in mmdebstrap debian-archive-keyring g++ cmake make git; do
          [[ $(dpkg-query -W -f "\${db:Status-Status}" "$package" 2>/dev/null) == installed ]] || missing+=("$package")
        done
        if ((${#missing[@]})); then
          as_root=(env DEBIAN_FRONTEND=noninteractive)
          ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
          "${as_root[@]}" apt-get -qq update
          "${as_root[@]}" apt-get -qq install -y --no-install-recommends "${missing[@]}"
        fi

        if ! command -v hipmatrix >/dev/null; then
          bin=$RUNNER_TEMP/hipmatrix-bin
          GOTOOLCHAIN=auto go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -o "$bin/" \
            -ldflags "-X github.com/hipmatrix/hipmatrix/internal/version.release=$VERSION" ./cmd/...
          echo "$bin" >>"$GITHUB_PATH"
          PATH=$bin:$PATH
        fi
        hipmatrix --version

        # GitHub never rewrites a cache, so its key covers all that decides which runtimes are needed.
        key=$({ hipmatrix --version; echo "$ROCM"; cat -- "${CONFIG:-matrix.toml}" 2>/dev/null || true; } | sha256sum)
        {
          echo "key=hipmatrix-${key:0:16}"
          echo "cache=${HIPMATRIX_CACHE:-$RUNNER_TEMP/hipmatrix-cache}"
        } >>"$GITHUB_OUTPUT"

    # The two halves of actions/cache, because its own saving step is skipped in a job that fails.
    - name: Restore the runtimes
      id: restore
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.install.outputs.cache }}
        key: ${{ steps.install.outputs.key }}
        restore-keys: hipmatrix-

    - name: Measure
      id: measure
      shell: bash
      env:
        HIPMATRIX_CACHE: ${{ steps.install.outputs.cache }}
        MODE: ${{ inputs.mode }}
        CONFIG: ${{ inputs.config }}
        BASELINE: ${{ inputs.baseline }}
        CASES: ${{ inputs.cases }}
        ROCM: ${{ inputs.rocm }}
        AUDIT: ${{ inputs.audit }}
        OLDEST: ${{ inputs.oldest }}
        EXECUTOR: ${{ inputs.executor }}
      run: |
        # In a container the checkout belongs to another user, and git would refuse it.
        export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0=$GITHUB_WORKSPACE

        work=$(mktemp -d "$RUNNER_TEMP/hipmatrix-XXXXXX")
        args=(--config="$CONFIG" --baseline="$BASELINE" --case="$CASES" --executor="$EXECUTOR")
        if [[ ${MODE,,} == night ]]; then
          args=(nightly all "${args[@]}" --dir="$work" --run-id="nightly-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT")
        else
          args=(check "${args[@]}" --rocm="$ROCM" --oldest="$OLDEST" --github --store="$work/store" --out="$work/out")
          while read -r path; do
            args+=(--audit="$path")
          done <<<"${AUDIT//$'\r'/}"
        fi

        # The last step fails the job, since a red night must be published too.
        status=0
        hipmatrix "${args[@]}" || status=$?
        {
          echo "status=$status"
          echo "folder=$work/out"
          [[ ! -f $work/out/site/index.html ]] || echo "site=$work/out/site"
        } >>"$GITHUB_OUTPUT"

    # Only after a complete run, which has fetched everything.
    - name: Save the runtimes
      if: >-
        steps.restore.outputs.cache-hit != 'true' &&
        (steps.measure.outputs.status == '0' || steps.measure.outputs.status == '1')
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.install.outputs.cache }}
        key: ${{ steps.install.outputs.key }}

    - name: Keep the results
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.measure.outputs.folder }}
        if-no-files-found: ignore
        overwrite: true

    - name: Pack the site
      id: site
      if: inputs.mode == 'night' && inputs.pages == 'true' && steps.measure.outputs.site != ''
      uses: actions/upload-pages-artifact@v4
      with:
        name: ${{ inputs.artifact }}-site-${{ github.run_attempt }}
        path: ${{ steps.measure.outputs.site }}

    - name: Publish the site
      if: steps.site.outcome == 'success'
      uses: actions/deploy-pages@v4
      with:
        artifact_name: ${{ inputs.artifact }}-site-${{ github.run_attempt }}

    - name: Give the verdict
      shell: bash
      env:
        STATUS: ${{ steps.measure.outputs.status }}
      run: exit "$STATUS"
