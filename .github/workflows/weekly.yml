# Each week: runs every shard of the tests, tests with the newest libraries, and builds and self-tests each
# image whose media anyone can download.
# It has been checked with actionlint, and has not run yet.
name: weekly

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard:
          - default
          - simulations
          - programs
          - native
          - wine
          - catalogue
          - questions
          - kernels
          - targets
          - servers
          - inspect
          - layers
          - workloads
          - machines
          - meters
          - recovery
          - copies
          - plug-ins
          - delivery
          - course
          - class-server
          - image-debian-12
          - image-debian-12-i386
          - image-debian-13-cloud
          - kvm-clock
          - kvm-cpus
          - kvm-drive
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # The runner has Chromium and Go already.
      - name: Install the programs without which tests skip
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends \
            fio hyperfine poppler-utils postgresql r-base-core texlive-latex-recommended
          GOBIN="$RUNNER_TEMP" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
          sudo install "$RUNNER_TEMP/actionlint" /usr/local/bin
      - name: Leave the lab its counted clock, which a busy runner cannot disturb
        if: ${{ !startsWith(matrix.shard, 'kvm') }}
        run: sudo rm -f /dev/kvm
      # Loop devices and mounts need root.
      - run: sudo make test-shard SHARD="$SHARD"
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: .shards
          include-hidden-files: true

  # A failure here tells of a new release that would break `make lock` or an install of the wheel.
  newest-libraries:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make test LOCK=

  selftest:
    runs-on: ubuntu-24.04
    timeout-minutes: 355
    strategy:
      fail-fast: false
      matrix:
        image:
          - almalinux-9
          - debian-12
          - debian-12-i386
          - debian-13
          - debian-13-cloud
          - debian-13-extra
          - rocky-9
          - ubuntu-22.04
          - ubuntu-24.04
          - windows-10
          - windows-11
          - windows-8.1
    env:
      IMAGE: ${{ matrix.image }}
    steps:
      # The job runs what it downloads, so it leaves no token on the disk.
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Open /dev/kvm
        run: |
          echo 'KERNEL=="kvm", MODE="0666"' | sudo tee /etc/udev/rules.d/99-kvm.rules
          sudo udevadm control --reload
          sudo udevadm trigger --settle --name-match=kvm
      - name: Make room for Windows
        if: startsWith(matrix.image, 'windows')
        run: sudo rm -rf /usr/local/lib/android /usr/local/.ghcup /usr/share/{dotnet,swift} /opt/hostedtoolcache
      - run: make .venv/installed
      # It ends before the job does, which leaves time to keep the files.
      - run: .venv/bin/python .github/selftest.py "$IMAGE" selftest
        timeout-minutes: 340
      - name: The clock is kvm
        run: jq --exit-status '.clock == "kvm"' selftest/manifest.json
      - name: Collect a stopped build's screen
        if: failure()
        run: mkdir -p selftest && find ~/.cache/cryptbench/images -name screen.png -exec cp {} selftest \;
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: selftest-${{ matrix.image }}
          path: |
            selftest/selftest.txt
            selftest/screen.png
