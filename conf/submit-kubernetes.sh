#!/bin/sh
# Runs the job on Kubernetes, with the driver in a pod. This recipe has not been run on a cluster.
#
#   python -m hacseg.spark.bundle dist/hacseg.tar.gz
#   API=https://HOST:6443 IMAGE=... UPLOADS=s3a://bucket/uploads \
#       conf/submit-kubernetes.sh conf/nightly.toml [flags of `hacseg run`]
#
# IMAGE is a PySpark image with the same minor version of Python as the one that built the bundle,
# and with the jars of your file system. Spark passes the bundle to the pods through UPLOADS.
set -eu
config=$1
shift
: "${API:?}" "${IMAGE:?}" "${UPLOADS:?}" "${SERVICE_ACCOUNT:=spark}" "${EXECUTORS:=4}"
: "${BUNDLE:=dist/hacseg.tar.gz}" "${CORES:=4}" "${SPARK_SUBMIT:=spark-submit}"

# Each core has a Python worker, which lives outside the JVM's heap and needs up to 1.5 GB.
exec "$SPARK_SUBMIT" --master "k8s://$API" --deploy-mode cluster --name hacseg \
    --archives "$BUNDLE#bundle" --files "$config" \
    --executor-cores "$CORES" --executor-memory "${CORES}g" --driver-memory 2g \
    --conf spark.executor.instances="$EXECUTORS" \
    --conf spark.executor.memoryOverhead="$((1536 * CORES + 512))m" \
    --conf spark.driver.memoryOverhead=2g \
    --conf spark.kubernetes.container.image="$IMAGE" \
    --conf spark.kubernetes.authenticate.driver.serviceAccountName="$SERVICE_ACCOUNT" \
    --conf spark.kubernetes.file.upload.path="$UPLOADS" \
    --conf spark.executorEnv.PYTHONPATH=bundle \
    --conf spark.kubernetes.driverEnv.PYTHONPATH=bundle \
    jobs/segment_corpus.py --config "$(basename "$config")" "$@"
