plugins: [every_name.py]
schemes:
  - plain: {volume_size: 64MiB}
  - by-hand: {volume_size: 64MiB}
  - reversed: {volume_size: 64MiB}
workloads:
  - tour: {note: every-name.yaml, files: 20}
  - seq-write: {size: 1MiB}
rounds: 1
min_duration: 0
