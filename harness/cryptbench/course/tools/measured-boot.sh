#!/bin/sh
# measured-boot FILE...: does to PCR 16 what firmware does to the others during a boot.
set -e
tpm2_pcrreset 16
for file; do
    digest=$(sha256sum <"$file")
    tpm2_pcrextend "16:sha256=${digest%% *}"
done
tpm2_pcrread sha256:16
