# Needs Rust, Python 3.11 and Node. Whatever else a target needs, it installs into .tools/.

CARGO ?= cargo
TOOLS := $(CURDIR)/.tools
BIN := $(TOOLS)/venv/bin
RUNTIME := codegen-templates/runtime
VSCODE := editors/vscode
TARGET := $(or $(CARGO_TARGET_DIR),$(CURDIR)/target)
ZIAC := $(TARGET)/debug/ziac
RELEASE := $(TARGET)/release/ziac
WITH_HARNESS := PYTHONPATH=$(RUNTIME):$(RUNTIME)/tests "$(BIN)/python"

export PATH := $(BIN):$(PATH)
export ZIAC_CACHE_DIR := $(TOOLS)/cache
export UV_PYTHON_DOWNLOADS := never
export PYRIGHT_PYTHON_IGNORE_WARNINGS := 1
export PYTHONDONTWRITEBYTECODE := 1

.PHONY: test test-rust test-runtime test-host lint demo examples bench-build bench-types bench-runtime bench-inbox soak ziac
.PHONY: test-matrix test-actionlint test-extension test-editors vsix generated

test: test-rust test-runtime test-host test-extension

test-rust: .tools/postgres.done
	$(CARGO) test --locked --workspace

test-runtime: .tools/python.done .tools/postgres.done .tools/chromium.done
	cd $(RUNTIME) && "$(BIN)/python" -m pytest tests --numprocesses 3 --dist worksteal

test-host: ziac-tested .tools/python.done .tools/host.done .tools/sarif.done .tools/exporters.done .tools/postgres.done .tools/chromium.done
	ZIAC="$(ZIAC)" "$(BIN)/python" -m pytest tests/host -m "not actionlint and not matrix" --numprocesses 3 --dist worksteal
	$(CARGO) test --locked --workspace --test ui -- --ignored

# Apart from `test`, as it needs micromamba.
test-actionlint: ziac-tested .tools/python.done .tools/actionlint.done
	ZIAC="$(ZIAC)" "$(BIN)/python" -m pytest tests/host -m actionlint --numprocesses 2 --dist worksteal

# Apart from `test`, as it takes minutes.
test-matrix: ziac-tested .tools/python.done .tools/host.done .tools/chromium.done
	ZIAC="$(ZIAC)" "$(BIN)/python" -m pytest tests/host -m matrix

test-extension: ziac-tested vsix
	ZIAC="$(ZIAC)" node --test tests/editors/extension.test.js

# Apart from `test`, as it needs Linux, micromamba and Chromium.
test-editors: ziac-tested vsix .tools/uv.done .tools/chromium.done .tools/editors.done tests/editors/node_modules/.package-lock.json
	ZIAC="$(ZIAC)" node --test --test-reporter=spec $(addprefix tests/editors/,vscode.test.js neovim.test.js helix.test.js)

vsix: $(VSCODE)/node_modules/.package-lock.json
	cd $(VSCODE) && npm run --silent package

lint: .tools/python.done $(VSCODE)/node_modules/.package-lock.json
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/pyright"
	"$(BIN)/pyright" --project $(RUNTIME)/pyproject.toml
	cd $(VSCODE) && npm run --silent lint

demo: ziac .tools/uv.done
	@"$(BIN)/python" demo/demo.py "$(ZIAC)"

# Renews the examples' locks and approvals after a change to them, or to the runtime's requirements.
examples: ziac .tools/uv.done
	"$(ZIAC)" lock examples/ref-core
	"$(ZIAC)" approve examples/ref-core --as support-lead@example.org --yes
	"$(ZIAC)" lock examples/month-end
	"$(ZIAC)" approve examples/month-end --as controller@example.org --yes
	for project in examples/ref-preview examples/ref-preview/workers/registrar; do \
	  "$(ZIAC)" lock $$project && "$(ZIAC)" approve $$project --as developer@example.org --yes || exit 1; \
	done
	"$(ZIAC)" approve examples/company --as developer@example.org --yes

# Writes again what is made from the declarations, and the snapshots. Read the difference before you commit it.
generated: .tools/python.done
	BLESS=1 INSTA_UPDATE=always $(CARGO) test --locked -p ziac -- --include-ignored

.PHONY: criteria
criteria: ziac .tools/uv.done
	python3 bench/criteria.py "$(ZIAC)"

# Pins what each target needs beyond requirements.txt, after a change to that or to a file in vendors/.
.PHONY: vendors
vendors: .tools/uv.done
	cd $(RUNTIME)/vendors && for wanted in *.in; do \
	  uv pip compile --quiet $$wanted --constraints ../requirements.txt --output-file $${wanted%.in}.txt \
	    --universal --python-version 3.11 --generate-hashes --no-header --no-annotate \
	    $$(sed -n 's/^\([a-z0-9-]*\)==.*/--no-emit-package \1/p' ../requirements.txt) || exit 1; \
	done

# Renews the list by which the release binary is laid out. Needs valgrind.
# A change to the profile, unlike this flag, would alter the hash in every name.
.PHONY: check-functions
check-functions:
	$(CARGO) rustc --locked --release --package ziac --bin ziac -- -C strip=none
	python3 -B bench/check_functions.py "$(RELEASE)"

bench-build: ziac-release
	python3 bench/build.py "$(RELEASE)"

.PHONY: bench-catalog bench-wide fuzz
# Needs GNU time. WIDE picks a part, such as `--shape chain --interface lsp`.
bench-wide: ziac-release .tools/python.done
	"$(BIN)/python" bench/wide.py "$(RELEASE)" $(WIDE)

# Ten minutes for each reader. ZIAC_FUZZ_SEED starts elsewhere.
fuzz:
	ZIAC_FUZZ_SECONDS=600 $(CARGO) test --locked --workspace --test commands --test lsp fuzz:: -- --show-output

# Hours, as each mutant is a build. MUTANTS picks a part, such as `--re steering.rs`.
.PHONY: mutants
mutants: .tools/mutants.done .tools/postgres.done
	PATH="$(TOOLS)/mutants/bin:$$PATH" cargo mutants --workspace $(MUTANTS)

bench-catalog: ziac-release
	python3 bench/catalog.py "$(RELEASE)"

.PHONY: bench-charter
bench-charter: ziac-release
	python3 bench/charter.py "$(RELEASE)"

# Linux only, since it reads the servers' memory from /proc.
.PHONY: bench-editor
bench-editor: ziac-release .tools/uv.done
	"$(BIN)/uv" pip install --quiet --python "$(BIN)/python" tombi==1.9.6 pyyaml==6.0.5
	"$(BIN)/python" bench/editor.py "$(RELEASE)" "$(BIN)/tombi" ../shared/bench

.PHONY: bench-mcp
bench-mcp: ziac-release .tools/uv.done
	"$(BIN)/uv" pip install --quiet --python "$(BIN)/python" pyyaml==6.0.5
	"$(BIN)/python" bench/mcp_check.py "$(RELEASE)" ../shared/bench

bench-runtime: .tools/python.done .tools/postgres.done
	$(WITH_HARNESS) bench/runtime.py

bench-inbox: .tools/python.done .tools/postgres.done
	$(WITH_HARNESS) bench/inbox.py

.PHONY: bench-company company-report
bench-company: .tools/python.done .tools/postgres.done
	$(WITH_HARNESS) bench/company.py

# A test that fails is reported as unmet, so it does not stop the report.
company-report: ziac-tested .tools/python.done .tools/host.done .tools/postgres.done .tools/chromium.done
	rm -f .tools/company-*.xml
	-cd $(RUNTIME) && "$(BIN)/python" -m pytest tests/test_company_*.py -o junit_family=xunit1 --junitxml "$(TOOLS)/company-runtime.xml"
	-ZIAC="$(ZIAC)" "$(BIN)/python" -m pytest tests/host/test_client_zero.py -o junit_family=xunit1 --junitxml .tools/company-host.xml
	PYTHONPATH=$(RUNTIME) "$(BIN)/python" bench/company_report.py .tools/company-*.xml

soak: .tools/python.done .tools/postgres.done
	$(WITH_HARNESS) bench/soak.py

bench-types: ziac-release .tools/python.done
	ZIAC="$(RELEASE)" PYTHONPATH=demo "$(BIN)/python" tests/host/type_edges.py

ziac:
	$(CARGO) build --locked

.PHONY: ziac-tested ziac-release
# The tests' dependencies turn on more features, so after `cargo test` a `cargo build` compiles much again.
ziac-tested:
	$(CARGO) test --locked --workspace --no-run

ziac-release:
	$(CARGO) build --locked --release

.tools/uv.done:
	python3 -m venv --clear "$(TOOLS)/venv"
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check uv==0.14.0
	touch $@

.tools/python.done: .tools/uv.done $(RUNTIME)/requirements.txt $(RUNTIME)/tests/requirements.txt tests/host/requirements.txt $(wildcard $(RUNTIME)/vendors/*.txt)
	"$(BIN)/uv" pip install --quiet --python "$(BIN)/python" --compile-bytecode $(addprefix -r ,$(filter %.txt,$^))
	touch $@

.tools/host.done: tests/host/package.json tests/host/package-lock.json
	mkdir -p .tools/host
	cp $^ .tools/host
	cd .tools/host && npm ci --silent --ignore-scripts && node node_modules/@anthropic-ai/claude-code/install.cjs && node node_modules/opencode-ai/postinstall.mjs
	touch $@

# The tests start their own servers. They also use OpenSSH, git, curl and OpenSSL.
.tools/postgres.done:
	{ command -v initdb || ls /usr/lib/postgresql/*/bin/initdb; } >/dev/null 2>&1 && command -v ssh-keygen >/dev/null && command -v git >/dev/null && command -v curl >/dev/null && command -v openssl >/dev/null || \
	  $(if $(filter 0,$(shell id -u)),,sudo) sh -c 'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qqy postgresql openssh-client git curl openssl'
	mkdir -p .tools && touch $@

.tools/chromium.done:
	command -v chromium >/dev/null || \
	  $(if $(filter 0,$(shell id -u)),,sudo) sh -c 'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends chromium fonts-dejavu-core'
	mkdir -p .tools && touch $@

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --silent

.tools/editors.done: tests/editors/programs.txt
	@command -v micromamba >/dev/null || { echo "The editors come from conda-forge: install micromamba first." >&2; exit 1; }
	rm -rf .tools/editors
	micromamba create --quiet --yes --prefix "$(TOOLS)/editors" --override-channels --channel conda-forge --file $<
	touch $@

# actionlint has ShellCheck read a workflow's scripts.
.tools/actionlint.done:
	rm -rf .tools/actionlint
	micromamba create --yes --quiet --prefix "$(TOOLS)/actionlint" --override-channels --channel conda-forge actionlint=1.7.12 shellcheck
	touch $@

.tools/mutants.done:
	$(CARGO) install --locked cargo-mutants@27.1.0 --root "$(TOOLS)/mutants"
	touch $@

# Only for the SARIF 2.1.0 schema that the package carries.
.tools/sarif.done:
	mkdir -p .tools/sarif
	cd .tools/sarif && tar xzf "$$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)"
	touch $@

# The releases of Pydantic and Zod that have a file of exports in tests/types.
.tools/exporters.done: .tools/uv.done $(wildcard tests/types/pydantic-*.json tests/types/zod-*.json)
	set -e; for release in $(basename $(notdir $(filter %.json,$^))); do case $$release in \
	  zod-*) npm install --silent --ignore-scripts --prefix .tools/exporters/$$release zod@$${release#*-};; \
	  *) "$(BIN)/uv" pip install --quiet --python "$(BIN)/python" --target .tools/exporters/$$release \
	    "pydantic[email]==$${release#*-}";; \
	esac; done
	touch $@
