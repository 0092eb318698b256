# Copy to .gitlab-ci.yml. It runs the scenarios in three shards, and joins their evidence.
default:
  image: golang:1
  before_script:
    - go install github.com/voln-vp/voln-vp/cmd/voln-vp@latest

scenarios:
  stage: test
  parallel: 3
  script:
    - apt-get update && apt-get install -y --no-install-recommends qemu-system-arm
    # The build must be reproducible, or else done in an earlier stage: shards with different images do not merge.
    - make
    - voln-vp test --shard auto --artifacts evidence --junit junit.xml
  artifacts:
    when: always
    paths: [evidence]
    reports:
      junit: junit.xml

merge:
  stage: deploy
  when: always
  script:
    - voln-vp receipt merge evidence/* --output merged
  artifacts:
    when: always
    paths: [merged]
