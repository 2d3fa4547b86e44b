name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: make test

  # The job above may not open /dev/kvm, and so tests the counted clock.
  kvm:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Open /dev/kvm
        run: |
          echo 'KERNEL=="kvm", MODE="0666"' | sudo tee /etc/udev/rules.d/99-kvm.rules
          sudo udevadm control --reload
          sudo udevadm trigger --settle --name-match=kvm
      - run: make lab && make run
      - name: The clock is kvm
        run: jq --exit-status '.clock == "kvm"' results/latest/manifest.json
      - run: make down
