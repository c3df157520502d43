#!/bin/sh
# Runs the job on YARN. Call it from the clone, with hacseg's environment active:
#
#   python -m hacseg.spark.bundle dist/hacseg.tar.gz
#   conf/submit-yarn.sh cluster conf/nightly.toml [flags of `hacseg run`]
#
# The first argument is the deploy mode, client or cluster. PYTHON names an interpreter on the
# cluster's machines, of the same minor version as the one that built the bundle. By default it is
# named after the active one, as in python3.15.
set -eu
mode=$1 config=$2
shift 2
: "${BUNDLE:=dist/hacseg.tar.gz}" "${CORES:=4}" "${SPARK_SUBMIT:=spark-submit}"
: "${PYTHON:=$(python -c 'import sys; print("python%d.%d" % sys.version_info[:2])')}"

driver_python=$(command -v python) config_path=$config
if [ "$mode" = cluster ]; then
    driver_python=$PYTHON config_path=$(basename "$config")
fi

# Each core has a Python worker, which lives outside the JVM's heap and needs up to 1.5 GB.
exec "$SPARK_SUBMIT" --master yarn --deploy-mode "$mode" \
    --archives "$BUNDLE#bundle" --files "$config" \
    --executor-cores "$CORES" --executor-memory "${CORES}g" --driver-memory 2g \
    --conf spark.executor.memoryOverhead="$((1536 * CORES + 512))m" \
    --conf spark.driver.memoryOverhead=2g \
    --conf spark.pyspark.python="$PYTHON" \
    --conf spark.pyspark.driver.python="$driver_python" \
    --conf spark.executorEnv.PYTHONPATH=bundle \
    --conf spark.yarn.appMasterEnv.PYTHONPATH=bundle \
    --conf spark.yarn.maxAppAttempts=1 \
    jobs/segment_corpus.py --config "$config_path" "$@"
