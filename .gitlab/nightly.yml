# Include this file in .gitlab-ci.yml and add a pipeline schedule.
# The logic is in `hipmatrix nightly`, which scripts/nightly builds and calls; docs/nightly.md says how to set this up.
include:
  - local: .gitlab/nightly-jobs.yml

.nightly-rules:
  variables:
    NIGHTLY_RUN: nightly-$CI_PIPELINE_ID
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

nightly-plan:
  extends: [.nightly-rules, .nightly-debian]
  stage: build
  script:
    - scripts/nightly gitlab >nightly-pipeline.yml
  artifacts:
    paths: [nightly-pipeline.yml]

# The child pipeline measures, and pushes what arrived to the history branch.
nightly-measure:
  extends: .nightly-rules
  stage: test
  allow_failure: true # the verdict names each job whose results are absent
  trigger:
    include:
      - artifact: nightly-pipeline.yml
        job: nightly-plan
    strategy: depend
    forward:
      pipeline_variables: true

pages:
  extends: [.nightly-rules, .nightly-debian]
  stage: deploy
  script:
    - scripts/nightly publish
    - cp -r hipmatrix-nightly/out/site public
  artifacts:
    when: always
    paths: [public, hipmatrix-nightly/out]
    reports:
      junit: hipmatrix-nightly/out/junit.xml

# A job of its own, because GitLab publishes no site from a job that failed.
nightly-verdict:
  extends: .nightly-rules
  image: debian:trixie-slim
  stage: deploy
  needs: [pages]
  script:
    - scripts/nightly verdict
