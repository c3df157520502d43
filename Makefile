PYTHON ?= python3
VENV := $(CURDIR)/.venv
BIN := $(VENV)/bin
EXTRAS := docx,langchain,llamaindex,mcp,pdf,plot,tokens
RUN := . "$(BIN)/activate" &&

.PHONY: sample test test-slow test-cluster lint benchmark-tools

sample: .venv/installed  ## Set everything up, and run the job on the sample corpus
	$(RUN) hacseg run --config conf/sample.toml

test: .venv/test-tools
	$(RUN) pytest

test-slow: .venv/test-tools  ## A standalone cluster, killed drivers and full disks
	$(RUN) pytest -m slow

test-cluster: .venv/test-tools  ## HDFS, YARN, S3, catalogs and older Sparks; ONLY= picks by name
	$(RUN) pytest -m cluster -k "$(ONLY)"

lint: .venv/test-tools
	$(RUN) ruff check . && ruff format --check . && mypy

benchmark-tools: .venv/test-tools
	$(RUN) pip install --quiet --group benchmark

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install --quiet "pip>=25.1"
	"$(BIN)/pip" install --quiet --editable .
	$(RUN) sh conf/supply-java.sh
	touch $@

.venv/test-tools: .venv/installed
	"$(BIN)/pip" install --quiet --editable ".[$(EXTRAS)]" --group test
	touch $@
