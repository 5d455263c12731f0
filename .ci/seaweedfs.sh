# Starts SeaweedFS from conda-forge as an S3 server on loopback, and exports ASSAY_TEST_S3_URL.
weed=$(command -v weed) || {
  micromamba create --yes --quiet --prefix "$scratch/seaweedfs" --channel conda-forge seaweedfs >/dev/null &&
    weed=$scratch/seaweedfs/bin/weed
}
exec {s3_output}< <(exec node test/support/sources/seaweedfs.mjs "$weed")
stop_at_exit $!
read -r -t 120 -u "$s3_output" ASSAY_TEST_S3_URL && export ASSAY_TEST_S3_URL
