# What the jobs of nightly.yml, and those that "scripts/nightly gitlab" generates, extend.
.nightly-debian:
  image: golang:1.26-trixie
  variables:
    GOTOOLCHAIN: auto
  before_script:
    - apt-get update
    - apt-get install -y --no-install-recommends mmdebstrap

.nightly-measure:
  stage: measure
  timeout: 5h
  variables:
    RUNNER_SCRIPT_TIMEOUT: 280m # leaves time to pack what was measured
  script:
    - scripts/nightly measure "$NIGHTLY_JOB"
  after_script:
    - scripts/nightly pack "$NIGHTLY_JOB"
  artifacts:
    when: always
    paths: [hipmatrix-nightly/archives]

.nightly-hosted:
  extends: [.nightly-measure, .nightly-debian]
  variables:
    NIGHTLY_EXECUTOR: local

# A Windows runner's shell is PowerShell.
.nightly-windows:
  extends: .nightly-measure
  script:
    - go build -o "$env:TEMP/hipmatrix-$env:CI_JOB_ID/" ./cmd/...
    - '& "$env:TEMP/hipmatrix-$env:CI_JOB_ID/hipmatrix.exe" nightly measure $env:NIGHTLY_JOB'
  after_script:
    - '& "$env:TEMP/hipmatrix-$env:CI_JOB_ID/hipmatrix.exe" nightly pack $env:NIGHTLY_JOB'
    - Remove-Item -Recurse "$env:TEMP/hipmatrix-$env:CI_JOB_ID"

.nightly-keep:
  extends: .nightly-debian
  stage: keep
  when: always
  script:
    - scripts/nightly keep
