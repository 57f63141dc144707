VERSION := 0.1.0
BUILD ?= build

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Werror
SOURCE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DPROF_VERSION='"$(VERSION)"' -Ilibshared
COMPILE := $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS)
LIBRARIES := -Wl,--as-needed -ldw -lelf -ldeflate -llzma -liberty -lpcre2-8 -lyaml -lunistring -lzstd -lz -lresolv -lm -pthread
# `make dist` puts those libraries here. Unlike a RUNPATH, an RPATH serves their own needs too.
LIBRARIES += -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/bundled'

# A folder that is named after an architecture is built only for that one.
ARCHITECTURE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
NOT_OTHER_ARCHITECTURES := $(patsubst %,-not -path '*/%/*',$(filter-out $(ARCHITECTURE),x86_64 aarch64))

sources_in = $(sort $(shell find $(wildcard $(1)) /dev/null -name '*.c' $(NOT_OTHER_ARCHITECTURES)))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

.PHONY: all clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

# The tools

AGENT_ONLY := libshared/agent libshared/cpython libshared/hotspot
LIBRARY_SOURCES := $(filter-out $(call sources_in,$(AGENT_ONLY)),$(call sources_in,libshared))
LIBRARY := $(BUILD)/obj/libprof.a
TOOLS := $(patsubst cmd/%,$(BUILD)/bin/%,$(wildcard cmd/prof-*))
AGENT := $(BUILD)/lib/libprofagent.so

all: $(TOOLS) $(AGENT)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZERS) -c -o $@ $<

# The assembler embeds the web assets, and the compiler's dependency lists do not see that.
WEB_ASSETS := $(sort $(wildcard libshared/render/web/*))
$(call objects_of,libshared/render/assets.c): $(WEB_ASSETS)
%/render/assets.o: COMPILE += -DWEB_ASSETS='"$(notdir $(WEB_ASSETS))"'

$(LIBRARY): $(call objects_of,$(LIBRARY_SOURCES))
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/bin/%: $$(call objects_of,$$(call sources_in,cmd/$$*)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES)

clean:
	rm -rf $(BUILD)

# async-profiler's commands have a folder of their own, which users may put on PATH.

COMPAT := $(addprefix $(BUILD)/compat/,asprof jfrconv)

# async-profiler.jar looks beside itself for the agent, under our name.
COMPAT_LINKS := $(addprefix $(BUILD)/compat/,libasyncProfiler.so libprofagent.so)

all: $(COMPAT) $(COMPAT_LINKS)

$(COMPAT): $(BUILD)/compat/%: $$(call objects_of,cmd/compat/tools.c $$(call sources_in,cmd/compat/$$*)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES)

$(COMPAT_LINKS): | $(AGENT)
	@mkdir -p $(@D)
	ln -sf ../lib/libprofagent.so $@

# The agent runs inside other people's programs, so it has its own flags: no sanitizer, nothing
# exported by default, and every symbol bound at load, since lazy binding is not signal-safe.

AGENT_SOURCES := $(call sources_in,$(AGENT_ONLY) libshared/sys libshared/wire libshared/unwind)
JDK_HEADERS = $(dir $(realpath $(shell command -v javac)))../include
JNI_FLAGS = -isystem $(JDK_HEADERS) -isystem $(JDK_HEADERS)/linux
AGENT_FLAGS := -O2 -fPIC -fvisibility=hidden -fno-plt -fno-stack-protector -U_FORTIFY_SOURCE -flto -flto-partition=one

$(BUILD)/agent-obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(AGENT_FLAGS) $(JNI_FLAGS) -c -o $@ $<

# The agent carries the classes that rewritten Java code calls.
HOOK_BUNDLE := $(BUILD)/agent-obj/hook-classes
$(HOOK_BUNDLE): $(wildcard libshared/java/hooks/*.java)
	@rm -rf $@.tree && mkdir -p $@.tree
	javac -source 8 -target 8 -Xlint:-options -XDignore.symbol.file -d $@.tree $^
	cat $@.tree/java/prof/*.class > $@

$(BUILD)/agent-obj/libshared/agent/java/hook_classes.o: $(HOOK_BUNDLE)
%/agent/java/hook_classes.o: COMPILE += -DHOOK_BUNDLE='"$(HOOK_BUNDLE)"'

# Until 2.34, glibc had these functions in libraries of their own, and an old dynamic linker insists
# on finding each where it is said to be. So the agent is linked with an outline of each library.
GLIBC_OUTLINES := $(addprefix $(BUILD)/agent-obj/glibc/,libdl.so.2 libpthread.so.0)

$(BUILD)/agent-obj/glibc/%: libshared/agent/glibc/$(ARCHITECTURE)/%.map
	@mkdir -p $(@D)
	sed -n 's/^ \+\(.*\);/void \1(void) {}/p' $< > $@.c
	$(CC) -shared -fPIC -nostdlib -Wl,-soname,$(@F),--version-script,$< -o $@ $@.c

AGENT_LAYOUT := $(BUILD)/agent-obj/layout.ld

$(AGENT_LAYOUT): libshared/agent/hot_functions.txt
	@mkdir -p $(@D)
	{ echo 'SECTIONS { .text.hot : {'; sed -n 's/^[a-z].*/*(.text.& .text.&.*)/p' $<; \
	    echo '} } INSERT BEFORE .text;'; } >$@

AGENT_LINK_FLAGS = -shared -Wl,-soname,libprofagent.so,-Bsymbolic,-z,now,-z,nodelete,-z,noexecstack \
    -ffunction-sections -T $(AGENT_LAYOUT)
AGENT_VERSIONS := libshared/agent/glibc/$(ARCHITECTURE)/versions.map

$(AGENT): $(patsubst %.c,$(BUILD)/agent-obj/%.o,$(AGENT_SOURCES)) $(GLIBC_OUTLINES) $(AGENT_VERSIONS) $(AGENT_LAYOUT)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(AGENT_FLAGS) $(AGENT_LINK_FLAGS) -Wl,--version-script,$(AGENT_VERSIONS) \
	    -o $@ $(filter %.o,$^) -Wl,--no-as-needed $(GLIBC_OUTLINES)

# The agent for programs that use musl. Once it is built, `all` keeps it in step with the tools.

.PHONY: musl
MUSL_CC ?= musl-gcc
MUSL_LIBRARY := $(BUILD)/lib/libprofagent-musl.so
MUSL_AGENT := $(if $(filter musl,$(MAKECMDGOALS))$(wildcard $(MUSL_LIBRARY)),$(MUSL_LIBRARY))
BORROWED_HEADERS := $(BUILD)/musl-obj/headers

all: $(MUSL_AGENT)
musl: all

ifeq ($(filter musl,$(MAKECMDGOALS)) $(ARCHITECTURE),musl aarch64)
$(error the agent for musl is for x86-64 only)
endif

# musl-gcc sees none of the system's headers. We need these, and it must not see glibc's.
$(BORROWED_HEADERS):
	mkdir -p $@
	ln -sf /usr/include/linux /usr/include/asm-generic /usr/include/$(ARCHITECTURE)-linux-gnu/asm \
	    /usr/include/dwarf.h $@

$(BUILD)/musl-obj/%.o: %.c | $(BORROWED_HEADERS)
	@mkdir -p $(@D)
	$(MUSL_CC) $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP $(AGENT_FLAGS) $(JNI_FLAGS) \
	    -isystem $(BORROWED_HEADERS) -include agent/musl.h -DHOOK_BUNDLE='"$(HOOK_BUNDLE)"' -c -o $@ $<

$(BUILD)/musl-obj/libshared/agent/java/hook_classes.o: $(HOOK_BUNDLE)

$(MUSL_LIBRARY): $(patsubst %.c,$(BUILD)/musl-obj/%.o,$(AGENT_SOURCES)) $(AGENT_LAYOUT)
	@mkdir -p $(@D)
	$(MUSL_CC) $(CFLAGS) $(AGENT_FLAGS) $(AGENT_LINK_FLAGS) -Wl,-z,defs,--eh-frame-hdr -o $@ $(filter %.o,$^)

# A build for aarch64 on another machine. `make aarch64 GOALS=...` makes any goals that way.

.PHONY: aarch64 setup-aarch64
AARCH64_ROOT ?= $(abspath $(BUILD))/aarch64-root
AARCH64_CC ?= aarch64-linux-gnu-gcc
AARCH64_CXX ?= aarch64-linux-gnu-g++

setup-aarch64:
	tests/setup-aarch64 "$(AARCH64_ROOT)"

aarch64:
	$(MAKE) $(GOALS) BUILD=$(BUILD)/aarch64 CC='$(AARCH64_CC) --sysroot=$(AARCH64_ROOT)' \
	    CXX='$(AARCH64_CXX) --sysroot=$(AARCH64_ROOT)'

# The APIs

JAR := $(BUILD)/lib/prof.jar
JAR_SOURCES := $(wildcard libshared/java/api/prof/*.java)

all: $(JAR) $(BUILD)/include/prof.h

$(JAR): $(JAR_SOURCES) libshared/java/api/manifest.txt
	@rm -rf $(BUILD)/jar-classes && mkdir -p $(BUILD)/jar-classes $(@D)
	javac --release 8 -Xlint:-options -d $(BUILD)/jar-classes $(JAR_SOURCES)
	jar cfm $@ libshared/java/api/manifest.txt -C $(BUILD)/jar-classes .

$(BUILD)/include/prof.h: libshared/api/prof.h
	@mkdir -p $(@D)
	cp $< $@

# The same under async-profiler's names, and its converter's jar.

COMPAT_JAR_SOURCES := $(wildcard libshared/java/compat/prof/*.java libshared/java/compat/one/profiler/*.java)
CONVERTER_SOURCE := libshared/java/converter/prof/Converter.java

all: $(addprefix $(BUILD)/compat/,async-profiler.jar jfr-converter.jar asprof.h)

$(BUILD)/compat/async-profiler.jar: $(JAR_SOURCES) $(COMPAT_JAR_SOURCES)
	@rm -rf $(BUILD)/compat-classes && mkdir -p $(BUILD)/compat-classes $(@D)
	javac --release 8 -Xlint:-options -d $(BUILD)/compat-classes $^
	jar cf $@ -C $(BUILD)/compat-classes .

$(BUILD)/compat/jfr-converter.jar: $(CONVERTER_SOURCE)
	@mkdir -p $(BUILD)/converter-classes $(@D)
	javac --release 8 -Xlint:-options -d $(BUILD)/converter-classes $^
	jar cfe $@ prof.Converter -C $(BUILD)/converter-classes .

$(BUILD)/compat/asprof.h: libshared/api/asprof.h
	@mkdir -p $(@D)
	cp $< $@

# Installing and packaging

.PHONY: install uninstall dist deb

PREFIX ?= /usr/local
# The recipes take these from the environment, where any character is safe.
install uninstall: export DESTINATION = $(DESTDIR)$(PREFIX)
ZSH_FOLDER ?= share/zsh/site-functions

TOOL_NAMES := $(notdir $(TOOLS))
LINKED_LIBRARIES := libprofagent.so prof.jar
MAN_PAGES := $(wildcard man/*.[1-9])
COMPLETED := $(basename $(notdir $(wildcard completions/*.bash)))

# $(call copy_programs,FOLDER): the parts that find each other, laid out as in the build.
define copy_programs
install -D -m 755 -t "$(1)/bin" $(TOOLS)
install -D -m 644 -t "$(1)/lib" $(AGENT) $(MUSL_AGENT) $(JAR)
rm -rf "$(1)/compat"
cp -RP $(BUILD)/compat "$(1)" && chmod -R go=rX "$(1)/compat"
endef

# $(call copy_shared,FOLDER): the parts that compilers, man and the shells look for.
define copy_shared
install -D -m 644 -t "$(1)/include" $(BUILD)/include/prof.h
install -D -m 644 -t "$(1)/share/doc/prof" README.md LICENSE
install -d "$(1)/share/doc/prof/docs"
cp -R docs/. "$(1)/share/doc/prof/docs" && chmod -R go=rX "$(1)/share/doc/prof"
for page in $(MAN_PAGES); do \
    install -D -m 644 -t "$(1)/share/man/man$${page##*.}" $$page || exit; \
done
for name in $(COMPLETED); do \
    install -D -m 644 completions/$$name.bash "$(1)/share/bash-completion/completions/$$name" || exit; \
done
install -D -m 644 -t "$(1)/$(ZSH_FOLDER)" completions/_*
install -D -m 644 -t "$(1)/share/fish/vendor_completions.d" completions/*.fish
endef

# install(1) replaces a file and never writes into it, so programs that have the old agent go on.
install: all
	$(call copy_programs,$$DESTINATION/lib/prof)
	$(call copy_shared,$$DESTINATION)
	[ -d "$$DESTINATION/bin" ] || install -d "$$DESTINATION/bin"
	ln -sf $(addprefix ../lib/prof/bin/,$(TOOL_NAMES)) "$$DESTINATION/bin"
	ln -sf $(addprefix prof/lib/,$(LINKED_LIBRARIES)) "$$DESTINATION/lib"

SHARED_FILES = $(addprefix bin/,$(TOOL_NAMES)) $(addprefix lib/,$(LINKED_LIBRARIES)) include/prof.h \
    $(foreach page,$(notdir $(MAN_PAGES)),share/man/man$(subst .,,$(suffix $(page)))/$(page)) \
    $(COMPLETED:%=share/bash-completion/completions/%) $(COMPLETED:%=$(ZSH_FOLDER)/_%) \
    $(COMPLETED:%=share/fish/vendor_completions.d/%.fish)

uninstall:
	for file in $(SHARED_FILES); do rm -f "$$DESTINATION/$$file" || exit; done
	rm -rf "$$DESTINATION/lib/prof" "$$DESTINATION/share/doc/prof"

PACKAGES ?= $(BUILD)/packages
DIST_NAME := prof-$(VERSION)-linux-$(ARCHITECTURE)
DIST_TREE := $(PACKAGES)/$(DIST_NAME)
DEB_NAME := prof_$(VERSION)_$(subst x86_64,amd64,$(subst aarch64,arm64,$(ARCHITECTURE)))
DEB_TREE := $(PACKAGES)/deb-root
# The Debian packages whose code is compiled into the tools.
COMPILED_IN := libiberty-dev libxxhash-dev

ifneq ($(and $(filter dist deb,$(MAKECMDGOALS)),$(filter-out $(shell uname -m),$(ARCHITECTURE))),)
$(error packages depend on this machine's libraries, so make them on $(ARCHITECTURE) itself)
endif

# The agent keeps its symbols, by which its own frames are named.
dist: all
	rm -rf "$(DIST_TREE)"
	$(call copy_programs,$(DIST_TREE))
	$(call copy_shared,$(DIST_TREE))
	strip "$(DIST_TREE)"/bin/*
	strip --strip-debug "$(DIST_TREE)"/lib/*.so
	libshared/packaging/copy-licences "$(DIST_TREE)/share/doc/prof/licences" $(COMPILED_IN)
	libshared/packaging/bundle-libraries "$(DIST_TREE)" "$(DIST_TREE)/share/doc/prof/licences"
	tar -czf "$(DIST_TREE).tar.gz" --owner=0 --group=0 --mode=go=rX -C "$(PACKAGES)" $(DIST_NAME)
	rm -rf "$(DIST_TREE)"

deb: all
	rm -rf "$(DEB_TREE)"
	$(MAKE) install DESTDIR="$(DEB_TREE)" PREFIX=/usr ZSH_FOLDER=share/zsh/vendor-completions
	strip "$(DEB_TREE)"/usr/lib/prof/bin/*
	strip --strip-debug "$(DEB_TREE)"/usr/lib/prof/lib/*.so
	libshared/packaging/copy-licences "$(DEB_TREE)/usr/share/doc/prof/licences" $(COMPILED_IN)
	libshared/packaging/build-deb "$(DEB_TREE)" $(VERSION) "$(PACKAGES)/$(DEB_NAME).deb"
	rm -rf "$(DEB_TREE)"

# Tests

.PHONY: check matrix workloads unit-tests sanitize sanitize-build manuals bench soak gate-trial stall-trial loop-trial

# These are written for x86-64's instructions or libc.
LEFT_OUT_ON_aarch64 := exits_test unwind_test borrowed crash own_signals versioned_calls
test_names = $(filter-out $(LEFT_OUT_ON_$(ARCHITECTURE)),$(patsubst $(1)/%.c,%,$(wildcard $(2:%=$(1)/%))))

UNIT_TESTS := $(addprefix $(BUILD)/tests/,$(call test_names,tests/unit,*_test.c $(ARCHITECTURE)/*_test.c))
UNIT_SUPPORT := $(filter-out %_test.c,$(wildcard tests/unit/*.c))

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(call objects_of,$(UNIT_SUPPORT)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(LIBRARY) -lcmocka $(LIBRARIES)

$(BUILD)/tests/lanes_test: $(call objects_of,tests/unit/lanes/writers.c libshared/agent/lanes.c)

unit-tests: $(UNIT_TESTS)

$(BUILD)/generators/%: $(BUILD)/obj/tests/generators/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES)

$(BUILD)/generators/wrap_classes: $(call objects_of,$(call sources_in,libshared/agent/bytecode))

workloads: $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/generators/*.c))

# Programs whose true profile is known. The Java ones run on any JDK from 8.
WORKLOAD_COMPILE = $(CC) -D_GNU_SOURCE -O2 -g -fomit-frame-pointer -Wall -Wextra -Werror $(JNI_FLAGS)
WORKLOAD_NAMES := $(call test_names,tests/workloads/native,*.c)
WORKLOAD_FILES := $(filter-out lib%,$(WORKLOAD_NAMES)) $(addsuffix .so,$(filter lib%,$(WORKLOAD_NAMES)))

workloads: $(addprefix $(BUILD)/workloads/,$(WORKLOAD_FILES) libsecond.so Workload.class)
workloads: $(addprefix $(BUILD)/workloads/,libcounted.so occurrences-static)

$(BUILD)/workloads/%.so: tests/workloads/native/%.c tests/workloads/native/workload.h
	@mkdir -p $(@D)
	$(WORKLOAD_COMPILE) -shared -fPIC -o $@ $<

$(BUILD)/workloads/libsecond.so: tests/workloads/native/libplugin.c
	@mkdir -p $(@D)
	$(WORKLOAD_COMPILE) -shared -fPIC -DPLUGIN_WORK=second_work -o $@ $<

$(BUILD)/workloads/libcounted.so: tests/workloads/cpp/counted.cpp
	@mkdir -p $(@D)
	$(CXX) -O2 -g -Wall -Wextra -Werror -shared -fPIC -o $@ $<

$(BUILD)/workloads/occurrences-static: tests/workloads/native/occurrences.c
	@mkdir -p $(@D)
	$(WORKLOAD_COMPILE) -static -pthread -DIS_STATIC -o $@ $<

$(BUILD)/workloads/libscatter.so: tests/workloads/aarch64/libscatter.c $(wildcard libshared/wire/*.h)
	@mkdir -p $(@D)
	$(WORKLOAD_COMPILE) -Ilibshared -shared -fPIC -o $@ $<

# It speaks the wire's format.
$(BUILD)/workloads/hostile: tests/workloads/native/hostile.c $(wildcard libshared/wire/*.h)
	@mkdir -p $(@D)
	$(WORKLOAD_COMPILE) -Ilibshared -pthread -o $@ $<

$(BUILD)/workloads/%: tests/workloads/native/%.c tests/workloads/native/workload.h
	@mkdir -p $(@D)
	$(WORKLOAD_COMPILE) -pthread -o $@ $<

$(BUILD)/workloads/Workload.class: $(wildcard tests/workloads/java/*.java)
	@mkdir -p $(@D)
	javac -source 8 -target 8 -Xlint:-options -XDignore.symbol.file -d $(@D) $^

# These use the APIs.
workloads: $(BUILD)/workloads/api/Requests.class $(BUILD)/workloads/api/requests

$(BUILD)/workloads/api/Requests.class: $(wildcard tests/workloads/api/*.java) $(JAR)
	@mkdir -p $(@D)
	javac -source 8 -target 8 -Xlint:-options -cp $(JAR) -d $(@D) $(filter %.java,$^)

$(BUILD)/workloads/api/requests: tests/workloads/api/requests.c libshared/api/prof.h
	@mkdir -p $(@D)
	$(WORKLOAD_COMPILE) -o $@ $<

export BUILD

check: all unit-tests workloads
	tests/run $(TESTS)

matrix: all unit-tests workloads
	tests/run $(or $(TESTS),matrix)

# The agent has no sanitizer, so by default only a few recordings are made.
SANITIZED := unit $(patsubst %,tests/cli/%.bats,all agent-alone attach-targets calls-report collapsed corpus \
    diff flame fuzz heat heat-stalls jfr objects perf-data perf-script-input pprof pstats record report \
    symbols waits)
# It compiles in half the time with less optimisation and only line tables.
WITH_SANITIZERS := BUILD=$(BUILD)/sanitize \
    SANITIZERS='-O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'

sanitize-build:
	$(MAKE) all unit-tests workloads $(WITH_SANITIZERS)

sanitize: export ASAN_OPTIONS := exitcode=99
sanitize: export UBSAN_OPTIONS := exitcode=99:print_stacktrace=1
sanitize:
	$(MAKE) check TESTS='$(or $(TESTS),$(SANITIZED))' JDKS= $(WITH_SANITIZERS)

# Reports go to files, since a test may never see the status of a collector in the background.
.PHONY: sanitize-threads
THREADED := tests/unit/lanes_test.c $(patsubst %,tests/cli/%.bats,agent-alone attach attach-native gauges lock \
    loop perf-events record sched trace wall)
RACES := $(abspath $(BUILD))/sanitize-threads/races

sanitize-threads: export TSAN_OPTIONS := exitcode=99:log_path=$(RACES)/report
sanitize-threads:
	@rm -rf $(RACES) && mkdir -p $(RACES)
	$(MAKE) check TESTS='$(or $(TESTS),$(THREADED))' JDKS= BUILD=$(BUILD)/sanitize-threads \
	    SANITIZERS=-fsanitize=thread; \
	status=$$?; ! grep -rh '' $(RACES) && exit $$status

# Rewrites man/ and completions/ from the tools' option tables.
manuals: all
	man/update

bench: all workloads
	tests/bench/run

gate-trial: all workloads
	tests/gate-trial

stall-trial: all workloads
	tests/stall-trial

loop-trial: all workloads
	tests/loop-trial

soak: all workloads
	tests/soak

# Fuzzing. One program holds every target. With clang it is a fuzzer, and it needs libclang-rt-dev.

.PHONY: fuzz
# The linker sends calls of these to stand-ins under tests/fuzz/.
FUZZ_WRAPPED := open fopen opendir stat access realpath glob dlopen fork posix_spawn kill exit \
                suggestions_print jvm_execute
FUZZ_SOURCES := $(filter-out tests/fuzz/seeds/% %/replay.c %/libfuzzer.c,$(call sources_in,tests/fuzz))
FUZZ_PARTS := $(call objects_of,$(FUZZ_SOURCES) $(call sources_in,libshared/agent/bytecode)) \
              $(patsubst %,$(BUILD)/obj/tests/fuzz/%-request.o,asprof jfrconv) $(LIBRARY)
FUZZ_LINK = $(LINK) $(FUZZ_WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(LIBRARIES)

# The two commands use the same names.
$(BUILD)/obj/tests/fuzz/%-request.o: cmd/compat/%/request.c
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZERS) $(foreach name,parse print_usage complete,-Drequest_$(name)=$*_$(name)) -c -o $@ $<

unit-tests: $(BUILD)/tests/fuzz-replay

$(BUILD)/tests/fuzz-replay: $(call objects_of,tests/fuzz/replay.c) $(FUZZ_PARTS)
	@mkdir -p $(@D)
	$(FUZZ_LINK)

$(BUILD)/fuzzer: $(call objects_of,tests/fuzz/libfuzzer.c) $(FUZZ_PARTS)
	$(FUZZ_LINK) -fsanitize=fuzzer

FUZZ_CC ?= clang
# Tracing comparisons gets a fuzzer past magic numbers. Outside the parsers it only costs time.
FUZZ_UNTRACED := $(foreach folder,analyze model render report,$(BUILD)/obj/libshared/$(folder)/%) \
                 %/base/map.o %/base/intern.o %/tally_table.o $(BUILD)/obj/tests/%
FUZZ_SANITIZERS = -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow -fno-sanitize-recover=all \
                  $(if $(filter $(FUZZ_UNTRACED),$@),-fno-sanitize-coverage=trace-cmp)

fuzz: all workloads $(BUILD)/tests/fuzz-replay
	$(MAKE) $(BUILD)/fuzz/fuzzer BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' WARNINGS= \
	    CFLAGS='-O1 -gline-tables-only' SANITIZERS='$$(FUZZ_SANITIZERS)'
	tests/fuzz/run $(BUILD)/fuzz/fuzzer $(BUILD)/fuzz/targets $(FUZZ_TARGETS)

# Linters

.PHONY: lint lint-format lint-c lint-java lint-shell lint-web lint-manuals format

files_named = $(sort $(shell find $(wildcard cmd libshared tests) -name node_modules -prune \
                                  -o -type f -name '$(1)' -print))
C_FILES = $(call files_named,*.[ch])
WEB_FILES = $(call files_named,*.js) $(call files_named,*.css)
SHELL_FILES = $(foreach pattern,*.bash *.bats *.bench,$(call files_named,$(pattern))) \
              $(wildcard completions/*.bash) \
              $(shell grep -rlIE --exclude-dir=node_modules --exclude='*.*' '^..\S*/(env )?(ba)?sh$$' \
                           $(wildcard .ci libshared/packaging man tests))
NODE_TOOLS := tests/browser/node_modules/.bin
PRETTIER := $(NODE_TOOLS)/prettier --log-level warn --tab-width 4 --print-width 100

lint: lint-format lint-c lint-java lint-shell lint-web lint-manuals

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)
	@$(PRETTIER) --check $(WEB_FILES)

# With its default of 225,000 steps for each function, the analyzer takes ten minutes.
TIDY_FLAGS := -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=30000
%/agent/java/hook_classes.tidy: TIDY_FLAGS += -DHOOK_BUNDLE='""'
$(BUILD)/lint/tests/workloads/python/%.tidy: SOURCE_FLAGS += -isystem $(lastword $(wildcard /usr/include/python3.*))
%/render/assets.tidy: TIDY_FLAGS += -DWEB_ASSETS='""'

# A stamp for each file lets make run clang-tidy in parallel, and only on what changed.
lint-c: $(patsubst %.c,$(BUILD)/lint/%.tidy,$(call sources_in,cmd libshared tests))

$(BUILD)/lint/%.tidy: %.c .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) $(JNI_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- --target=$(ARCHITECTURE)-linux-gnu $(filter --sysroot=%,$(CC)) \
	    $(SOURCE_FLAGS) $(JNI_FLAGS) $(TIDY_FLAGS)
	@touch $@

lint-java:
	@mkdir -p $(BUILD)/lint/java
	@javac --release 8 -Xlint:all,-options -Xdoclint:all,-missing -Werror -d $(BUILD)/lint/java \
	    $(JAR_SOURCES) $(COMPAT_JAR_SOURCES) $(CONVERTER_SOURCE)

lint-shell:
	@shellcheck --shell=bash --external-sources $(sort $(SHELL_FILES))

lint-web:
	@$(NODE_TOOLS)/eslint --config tests/browser/eslint.config.js $(filter %.js,$(WEB_FILES))
	@$(NODE_TOOLS)/tsc --project tests/browser

lint-manuals:
	@find man -name '*.[1-9]' -exec mandoc -T lint -W warning {} +

format:
	@clang-format -i $(C_FILES)
	@$(PRETTIER) --write $(WEB_FILES)

# First steps

.PHONY: setup demo

# Profiles javac as it compiles the workloads.
demo: all
	@mkdir -p $(BUILD)/demo
	$(BUILD)/bin/prof-record -F 1000 -o $(BUILD)/demo/javac.html -- \
	    javac -XDignore.symbol.file -d $(BUILD)/demo/classes tests/workloads/java/*.java
	@echo "Open file://$(abspath $(BUILD))/demo/javac.html in a browser."

# Make updates an included file before anything else and then starts again, so the goals after
# `setup` see what it installed, even with -j.
ifeq ($(filter setup,$(MAKECMDGOALS))$(MAKE_RESTARTS),setup)
include $(BUILD)/setup.mk
$(BUILD)/setup.mk: setup
	tests/setup
	@mkdir -p $(@D)
	@touch $@
endif

setup:
	@:

-include $(shell find $(wildcard $(BUILD)/*obj $(BUILD)/lint) /dev/null -name '*.d')
